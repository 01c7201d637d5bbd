-- A Debezium change topic as an ordinary table. In this directory, on an empty database:
--
--     psql -f demo.sql
--
-- changes.csv has eight Kafka records, in two schema versions. One is a tombstone
-- and the last is cut short.

\set ON_ERROR_STOP on
CREATE EXTENSION IF NOT EXISTS schema_registry;

-- The messages name their schemas by id, so import keeps the ids that they have.
\set key `cat key.avsc`
\set value_1 `cat value-1.avsc`
\set value_2 `cat value-2.avsc`
SELECT schema_registry.import(jsonb_agg(entry)) AS imported
FROM (VALUES ('shop.public.orders-key', 1, 101, :'key'),
             ('shop.public.orders-value', 1, 102, :'value_1'),
             ('shop.public.orders-value', 2, 103, :'value_2')) entry (subject, version, id, schema);

CREATE TABLE changes (
    key bytea NOT NULL,
    value bytea,
    topic text,
    partition int,
    "offset" bigint,
    PRIMARY KEY (topic, partition, "offset")
);
\copy changes FROM 'changes.csv' WITH (FORMAT csv, HEADER)

-- One typed column for each field of "after", and two from outside it. Rows of version 1 have no ships_on.
SELECT schema_registry.create_typed_view('order_changes', 'changes', 'value', 'shop.public.orders-value',
                                         path => '{after}', also => '{op, before.id}');

SELECT "offset", op, id, customer, status, total, placed_at, ships_on FROM order_changes ORDER BY "offset";

SELECT "offset", decode_error FROM order_changes WHERE decode_error IS NOT NULL;

SELECT schema_registry.create_index('order_changes', '{id, offset}') IS NOT NULL AS indexed;

PREPARE order_history (int) AS SELECT status, ships_on FROM order_changes WHERE id = $1 ORDER BY "offset";
EXECUTE order_history (1);

-- Eight rows are too few for the planner to choose the index unasked.
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) EXECUTE order_history (1);
RESET enable_seqscan;

-- The table as it is now: each key's last change, unless that was a delete. A delete, a tombstone
-- and a corrupt message all have NULL in every field of "after", and only op tells them apart.
CREATE VIEW current_orders AS
SELECT id, customer, status, total, placed_at, ships_on,
       EXISTS (SELECT FROM order_changes bad
               WHERE bad.key = last.key AND bad."offset" > last."offset" AND bad.decode_error IS NOT NULL) AS is_stale
FROM (SELECT DISTINCT ON (coalesce(id, before_id)) *
      FROM order_changes
      WHERE op IS NOT NULL
      ORDER BY coalesce(id, before_id), "offset" DESC) last
WHERE op <> 'd';

SELECT * FROM current_orders ORDER BY id;

-- With a broker, a sink keeps that as a real table. Run: schema-registry-kafka -b BROKERS DATABASE
SELECT schema_registry.create_sink('orders', '{shop.public.orders}', mode => 'debezium');
\d orders

-- A transactional outbox whose schema comes from the table. On an empty database:
--
--     psql -f demo.sql
--     schema-registry-kafka -b localhost:9092 --once
--
-- Each change to an order leaves a Confluent-framed Avro message in the outbox, in
-- the same transaction. A relay sends those bytes to Kafka as they are.

\set ON_ERROR_STOP on
CREATE EXTENSION IF NOT EXISTS schema_registry;

CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer text NOT NULL,
    total numeric(10, 2) NOT NULL,
    placed_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL,
    value bytea  -- NULL is a tombstone
);
SELECT schema_registry.create_relay('orders', 'outbox', topic => 'orders');

-- Every field is optional, so adding or dropping a column passes even FULL.
SELECT schema_registry.set_compatibility('orders-value', 'FULL');
SELECT schema_registry.register('orders-value', avro_schema_for('orders'));

CREATE FUNCTION publish_order() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' OR OLD.id <> NEW.id THEN
        INSERT INTO outbox (key) VALUES (OLD.id);
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO outbox (key, value)
        VALUES (NEW.id, schema_registry.encode(to_jsonb(NEW), schema_registry.latest_id('orders-value')));
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER publish AFTER INSERT OR UPDATE OR DELETE ON orders
FOR EACH ROW EXECUTE FUNCTION publish_order();

INSERT INTO orders VALUES (1, 'Zoë', 19.99, '2024-03-01 09:15+00'), (2, 'Kenji', 250, '2024-03-01 10:40+00');

-- A migration changes the table and its schema together. If the new schema would
-- break consumers, register fails and the whole migration rolls back.
BEGIN;
ALTER TABLE orders ADD ships_on date;
SELECT schema_registry.register('orders-value', avro_schema_for('orders'));
COMMIT;

UPDATE orders SET ships_on = '2024-03-04' WHERE id = 1;
DELETE FROM orders WHERE id = 2;

-- These wait for the program, which deletes each once Kafka has acknowledged it.
SELECT id, key, schema_registry.schema_id(value), schema_registry.decode(value) FROM outbox ORDER BY id;

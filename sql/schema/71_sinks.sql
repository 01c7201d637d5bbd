/*
 * Sinks, and how far each has come.
 *
 * Each table has a view that shows a role the rows of the sinks that it may act for, and
 * the functions use only those. Keys are exclusion constraints, because INSERT ... ON
 * CONFLICT DO UPDATE through a view would reach a hidden row by a unique one. As in the
 * registry there is no foreign key, and roles and tables go by name, for the sake of dumps.
 */

CREATE TABLE schema_registry_kafka.all_sinks (
    name text COLLATE "C" NOT NULL,
    owner name NOT NULL,
    topics text[] NOT NULL,
    target_schema name NOT NULL,
    target text NOT NULL,
    mode text NOT NULL,
    subject text,
    key_columns text[],
    key_format text,
    on_error text NOT NULL,
    schema_id integer,
    path text[] NOT NULL,
    type text,
    also text[] NOT NULL,
    column_types jsonb NOT NULL,
    nul text,
    start_at bigint,
    generation bigint NOT NULL,
    state text NOT NULL,
    error text,
    trouble text,
    updated_at timestamptz NOT NULL,
    EXCLUDE (name WITH =)
);
COMMENT ON TABLE schema_registry_kafka.all_sinks IS 'internal: the arguments and the state of each sink';
COMMENT ON COLUMN schema_registry_kafka.all_sinks.start_at IS
    'where to start, until that is resolved: -2 is earliest, -1 latest, and any other milliseconds since 1970';
COMMENT ON COLUMN schema_registry_kafka.all_sinks.generation IS
    'changes with every command, so that a program cannot act on what it read before';
COMMENT ON COLUMN schema_registry_kafka.all_sinks.trouble IS 'what the program says keeps it from working';

CREATE TABLE schema_registry_kafka.all_offsets (
    sink text COLLATE "C" NOT NULL,
    topic text COLLATE "C" NOT NULL,
    partition integer NOT NULL,
    next_offset bigint,
    seek_to bigint,
    end_offset bigint,
    written_below bigint NOT NULL DEFAULT 0,
    rejected bigint NOT NULL DEFAULT 0,
    stale boolean NOT NULL DEFAULT false,
    state text NOT NULL DEFAULT 'running',
    error text,
    cluster_id text,
    waiting_since timestamptz,
    waiting_below bigint,
    tombstone_ms bigint,
    caught_up_at timestamptz,
    updated_at timestamptz NOT NULL DEFAULT now(),
    EXCLUDE (sink WITH =, topic WITH =, partition WITH =),
    CHECK (num_nulls(next_offset, seek_to) = 1)
) WITH (fillfactor = 50);
COMMENT ON TABLE schema_registry_kafka.all_offsets IS 'internal: where each partition goes on; written with its rows';
COMMENT ON COLUMN schema_registry_kafka.all_offsets.seek_to IS
    'a position, as start_at, that a program has yet to resolve';
COMMENT ON COLUMN schema_registry_kafka.all_offsets.written_below IS
    'no record from this offset on has reached the table';
COMMENT ON COLUMN schema_registry_kafka.all_offsets.stale IS
    'whether a keyed sink has a reject that nothing has superseded';
COMMENT ON COLUMN schema_registry_kafka.all_offsets.waiting_below IS
    'the records below this offset existed at waiting_since';
COMMENT ON COLUMN schema_registry_kafka.all_offsets.caught_up_at IS
    'no unread tombstone of a row in the table is older than this';

CREATE TABLE schema_registry_kafka.all_targets (
    sink text COLLATE "C" NOT NULL,
    table_name name NOT NULL,
    created boolean NOT NULL,
    topic text COLLATE "C",
    key_format text,
    key_columns text[],
    EXCLUDE (sink WITH =, table_name WITH =)
);
COMMENT ON TABLE schema_registry_kafka.all_targets IS 'internal: the tables that each sink has created or adopted';
COMMENT ON COLUMN schema_registry_kafka.all_targets.topic IS 'the topic that the table is named after, if it is';
COMMENT ON COLUMN schema_registry_kafka.all_targets.key_columns IS 'NULL until the key is settled';

CREATE TABLE schema_registry_kafka.all_layouts (
    sink text COLLATE "C" NOT NULL,
    table_name name NOT NULL,
    is_key boolean NOT NULL,
    schema_id integer,
    reading jsonb,
    fields jsonb NOT NULL,
    outdated boolean NOT NULL DEFAULT false
);
CREATE INDEX all_layouts_table ON schema_registry_kafka.all_layouts (sink, table_name);
COMMENT ON TABLE schema_registry_kafka.all_layouts IS 'internal: which column each field of a writer''s schema fills';
COMMENT ON COLUMN schema_registry_kafka.all_layouts.outdated IS 'it serves only to give a field the column that it had';

CREATE TYPE schema_registry_kafka.field AS (
    kind text,  -- field, also, or whole for a key that has no fields
    origin text,
    name text,  -- of its column
    type text,
    doc text,
    aliases text[],
    "default" text
);
COMMENT ON TYPE schema_registry_kafka.field IS 'internal: an element of all_layouts.fields';

CREATE TYPE schema_registry_kafka.schema_use AS (
    is_key boolean,
    schema_id integer,  -- NULL if it is unknown
    reference text,     -- such as id:17
    partition integer,
    "offset" bigint,
    "timestamp" timestamptz
);
COMMENT ON TYPE schema_registry_kafka.schema_use IS 'internal: a record that names a schema';

CREATE TYPE schema_registry_kafka.progress AS (
    partition integer,
    next_offset bigint,
    state text,
    error text,
    written bigint,
    rejected bigint,
    written_below bigint,
    last_timestamp timestamptz
);
COMMENT ON TYPE schema_registry_kafka.progress IS 'internal: how far a batch may get in a partition, or has got';

CREATE VIEW schema_registry_kafka.sinks WITH (security_barrier) AS
SELECT * FROM schema_registry_kafka.all_sinks WHERE schema_registry_kafka.belongs_to(owner)
WITH CHECK OPTION;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{sinks,offsets,targets,layouts}'::text[] LOOP
        IF name <> 'sinks' THEN
            EXECUTE format(
                'CREATE VIEW schema_registry_kafka.%s WITH (security_barrier) AS
                 SELECT * FROM schema_registry_kafka.all_%1$s t
                 WHERE (SELECT true FROM schema_registry_kafka.sinks s WHERE s.name = t.sink)
                 WITH CHECK OPTION', name);
        END IF;
        -- Without a replica identity, a publication FOR ALL TABLES would forbid updates.
        EXECUTE format(
            $sql$COMMENT ON VIEW schema_registry_kafka.%s IS 'internal: the rows of all_%1$s that are the role''s';
            ALTER TABLE schema_registry_kafka.all_%1$s REPLICA IDENTITY FULL;
            REVOKE ALL ON schema_registry_kafka.all_%1$s, schema_registry_kafka.%1$s FROM PUBLIC;
            GRANT SELECT ON schema_registry_kafka.all_%1$s TO pg_database_owner;
            GRANT SELECT, INSERT, UPDATE, DELETE ON schema_registry_kafka.%1$s TO PUBLIC$sql$, name);
        PERFORM pg_extension_config_dump('schema_registry_kafka.all_' || name, '');
    END LOOP;
END
$$;

-- The program reads this twice a second. NOT IN is hashed once, where NOT EXISTS would run for each partition.
CREATE VIEW schema_registry.sink_status WITH (security_invoker) AS
SELECT s.name AS sink, o.topic, o.partition, o.next_offset,
       CASE WHEN o.end_offset < o.next_offset THEN 0 ELSE o.end_offset - o.next_offset END AS lag,
       coalesce(o.rejected, 0) AS rejected,
       CASE WHEN s.state <> 'running' THEN s.state
            WHEN o.state <> 'running' THEN o.state
            WHEN obstacle IS NOT NULL THEN 'waiting'
            ELSE 'running' END AS state,
       nullif(concat_ws(' ',
           coalesce(s.error, CASE o.state WHEN 'stopped' THEN o.error END,
                    CASE s.state WHEN 'running' THEN coalesce(s.trouble, o.error, obstacle) END),
           CASE WHEN o.stale THEN format(
               'Rows may be stale, because changes to them were rejected: see %I.%I where superseded is false, '
               'and then call replay_rejects.', s.target_schema, s.name || '_rejects') END), '') AS error,
       greatest(s.updated_at, o.updated_at) AS updated_at
FROM schema_registry_kafka.sinks s
LEFT JOIN schema_registry_kafka.offsets o
    ON o.sink = s.name AND (o.topic = ANY (s.topics) OR EXISTS (SELECT FROM unnest(s.topics) t WHERE t LIKE '^%')),
coalesce(
    s.trouble,
    CASE WHEN s.start_at IS NOT NULL OR o.seek_to IS NOT NULL
         THEN format('Waiting for schema-registry-kafka, logged in as role "%s".', s.owner)
         WHEN o.topic IS NULL THEN 'No topic of this sink exists yet.'
         WHEN s.name NOT IN (SELECT t.sink FROM schema_registry_kafka.targets t WHERE t.topic IS NULL)
          AND (s.name, o.topic) NOT IN (SELECT t.sink, t.topic FROM schema_registry_kafka.targets t
                                        WHERE t.topic IS NOT NULL)
         THEN format('Waiting for %s to be registered.',
                     coalesce('schema id ' || s.schema_id,
                              format('subject "%s"', coalesce(s.subject, o.topic || '-value'))))
    END) obstacle;
COMMENT ON VIEW schema_registry.sink_status IS 'how far each partition of each sink has come, and what holds it up';
GRANT SELECT ON schema_registry.sink_status TO PUBLIC;

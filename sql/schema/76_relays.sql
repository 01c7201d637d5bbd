/*
 * An outbox is stored by name, since after a restore its OID could be another table's.
 * There is no unique index, as ON CONFLICT DO UPDATE would reach rows that the view hides.
 */
CREATE TABLE schema_registry_kafka.relays (
    name text COLLATE "C" NOT NULL,
    owner name NOT NULL,
    source_schema name NOT NULL,
    source_table name NOT NULL,
    topic text,
    state text NOT NULL CHECK (state IN ('running', 'waiting', 'stopped')),
    error text,
    row_id bigint,
    updated_at timestamptz NOT NULL,
    EXCLUDE (name WITH =),
    EXCLUDE (source_schema WITH =, source_table WITH =)
);
ALTER TABLE schema_registry_kafka.relays REPLICA IDENTITY FULL;
COMMENT ON TABLE schema_registry_kafka.relays IS 'internal: every relay; the program that is sending locks its row';
SELECT pg_catalog.pg_extension_config_dump('schema_registry_kafka.relays', '');
REVOKE ALL ON schema_registry_kafka.relays FROM PUBLIC;
GRANT SELECT ON schema_registry_kafka.relays TO pg_database_owner;

CREATE VIEW schema_registry_kafka.my_relays WITH (security_barrier) AS
SELECT * FROM schema_registry_kafka.relays WHERE schema_registry_kafka.belongs_to(owner)
WITH CHECK OPTION;
COMMENT ON VIEW schema_registry_kafka.my_relays IS 'internal: the relays of the roles that the caller belongs to';
GRANT SELECT, INSERT, UPDATE, DELETE ON schema_registry_kafka.my_relays TO PUBLIC;

CREATE VIEW schema_registry.relay_status AS
SELECT name AS relay, pg_catalog.format('%I.%I', source_schema, source_table) AS source, topic, owner,
       state, row_id, error, updated_at
FROM schema_registry_kafka.my_relays;
COMMENT ON VIEW schema_registry.relay_status IS 'each relay, and the row and the reason that hold it up';
GRANT SELECT ON schema_registry.relay_status TO PUBLIC;

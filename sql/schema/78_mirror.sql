/*
 * An id that the database has may mean another schema in the registry that
 * "schema-registry-kafka --registry" follows, and there each context has ids of its own.
 * So a sink trusts only these.
 *
 * They are not dumped: a restored database compares its ids again.
 */
CREATE TABLE schema_registry_kafka.confirmed_ids (
    schema_id integer,
    registry text NOT NULL,
    context text COLLATE "C" DEFAULT ':.:',
    PRIMARY KEY (schema_id, context)
);
COMMENT ON TABLE schema_registry_kafka.confirmed_ids IS
    'internal: the ids that mean the same here and in a context of the registry at a URL';
REVOKE ALL ON schema_registry_kafka.confirmed_ids FROM PUBLIC;
GRANT SELECT ON schema_registry_kafka.confirmed_ids TO PUBLIC;

CREATE VIEW schema_registry_kafka.confirmed_ids_for_admins AS
SELECT * FROM schema_registry_kafka.confirmed_ids
WHERE pg_catalog.has_table_privilege('schema_registry.versions', 'DELETE')
WITH CHECK OPTION;
COMMENT ON VIEW schema_registry_kafka.confirmed_ids_for_admins IS
    'internal: lets admins of the registry change confirmed_ids';
GRANT SELECT, INSERT, DELETE ON schema_registry_kafka.confirmed_ids_for_admins TO PUBLIC;

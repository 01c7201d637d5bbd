/*
 * The state of schema-registry-kafka has a schema to itself, so that a publication of
 * TABLES IN SCHEMA schema_registry does not carry it to other databases.
 *
 * Roles reach its tables through views that show them their own rows. Row security would
 * do the same, but pg_dump refuses to read such a table for anyone but a superuser.
 */

-- The owner of an existing schema could replace what the functions call.
DO $$
BEGIN
    CREATE SCHEMA schema_registry_kafka;
EXCEPTION WHEN duplicate_schema THEN
    RAISE EXCEPTION 'schema "schema_registry_kafka" already exists'
        USING ERRCODE = 'duplicate_schema', DETAIL = 'The extension creates it.', HINT = 'Rename or drop that schema.';
END
$$;
COMMENT ON SCHEMA schema_registry_kafka IS 'internal: the state of sinks and relays';

-- Default privileges must let nobody create objects here.
DO $$
DECLARE
    role text;
BEGIN
    FOR role IN
        SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_namespace, aclexplode(nspacl)
        WHERE nspname = 'schema_registry_kafka' AND grantee <> nspowner
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA schema_registry_kafka FROM %s', role);
    END LOOP;
END
$$;
GRANT USAGE ON SCHEMA schema_registry_kafka TO PUBLIC;

-- Views call this, so it is made with them. From version 16 a member may lack the right to take on the role.
CREATE FUNCTION schema_registry_kafka.belongs_to(owner name) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN pg_has_role(coalesce(to_regrole(quote_ident(owner))::oid, 0),
                   CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END);
COMMENT ON FUNCTION schema_registry_kafka.belongs_to IS
    'internal: whether the current role may act for another; for one that is gone, only a superuser may';

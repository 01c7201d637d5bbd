-- Default privileges must open no table of sinks or relays. This comes after them all, and
-- leaves reading to the database's owner, who could otherwise not dump it.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT c.oid::regclass AS relation, a.grantee::regrole AS role
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE c.relnamespace = 'schema_registry_kafka'::regnamespace
          AND a.grantee NOT IN (0, c.relowner, 'pg_database_owner'::regrole::oid)
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', granted.relation, granted.role);
    END LOOP;
END
$$;

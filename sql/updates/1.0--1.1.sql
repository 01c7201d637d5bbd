-- The DDL that takes a database from 1.0 to 1.1.

-- These take more arguments, with defaults, so that a gateway of 1.0 still calls them.
DROP FUNCTION schema_registry._rest_get_schema, schema_registry._rest_get_version,
    schema_registry._rest_list_schemas, schema_registry._rest_register;
DROP FUNCTION schema_registry._view_columns, schema_registry._view_query;

-- @include sql/schema/61_console_types.sql
-- @include sql/schema/70_kafka_schema.sql
-- @include sql/schema/71_sinks.sql
-- @include sql/schema/76_relays.sql
-- @include sql/schema/78_mirror.sql
-- @include sql/schema/98_kafka_privileges.sql

-- @functions@

DROP FUNCTION schema_registry._lookup, schema_registry._create_view, schema_registry._schema_fields;
-- @include sql/schema/59_typed_views.sql
-- @include sql/schema/60_subject_fields.sql

CREATE OR REPLACE TRIGGER forget AFTER INSERT OR UPDATE ON schema_registry.formats FOR EACH ROW
    EXECUTE FUNCTION schema_registry._forget_formats();
ALTER TABLE schema_registry.formats ENABLE ALWAYS TRIGGER forget;

-- This comes last. Default privileges must open none of the new views.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT c.oid::regclass AS view, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS role
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE c.relnamespace = 'schema_registry'::regnamespace AND c.relkind = 'v' AND c.relname <> 'history'
          AND a.grantee <> c.relowner AND a.privilege_type <> 'SELECT'
    LOOP
        EXECUTE format('REVOKE INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER ON %s FROM %s', granted.view, granted.role);
    END LOOP;
END
$$;

/*
 * Writers and admins.
 *
 * Access is plain grants, so pg_dump carries it and role membership passes it on.
 * A writer gets no column that a trigger would take on trust.
 */

CREATE OR REPLACE FUNCTION schema_registry.grant_writer(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    EXECUTE format('GRANT EXECUTE ON FUNCTION _lock, _store_schema TO %I', role);
    EXECUTE format('GRANT INSERT (format, definition, refs, metadata, rule_set) ON schemas TO %I', role);
    EXECUTE format('GRANT INSERT (subject, schema_id) ON versions TO %I', role);
    EXECUTE format('GRANT INSERT (group_name, schema_id, codec, message) ON encodings TO %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.grant_writer IS 'lets a role register schemas';

CREATE OR REPLACE FUNCTION schema_registry.grant_admin(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM grant_writer(role);
    EXECUTE format('GRANT INSERT ON schemas, id_floors, encodings TO %I', role);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON subjects, contexts, versions TO %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.grant_admin IS 'lets a role register, configure, delete and import';

CREATE OR REPLACE FUNCTION schema_registry.revoke_access(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    EXECUTE format('REVOKE EXECUTE ON FUNCTION _lock, _lock_first, _store_schema, _admit_version, '
                   'register_format, _forget_formats FROM %I', role);
    EXECUTE format('REVOKE INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER ON ALL TABLES IN SCHEMA schema_registry FROM %I',
                   role);
    EXECUTE format('REVOKE CREATE ON SCHEMA schema_registry FROM %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.revoke_access IS 'takes back what grant_writer and grant_admin gave';

/*
 * Column grants cover only the columns that an INSERT names. They do not cover those
 * that are filled by the defaults of a view, and anyone can put a view over a table.
 */
CREATE OR REPLACE FUNCTION schema_registry._require_admin() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT has_table_privilege(TG_RELID, 'INSERT') THEN
        RAISE EXCEPTION 'permission denied for table %', TG_TABLE_NAME
            USING ERRCODE = 'insufficient_privilege',
                  DETAIL = 'Only an admin may supply a column that the registry fills in.';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._require_admin IS 'internal: refuses a role that may not fill every column';

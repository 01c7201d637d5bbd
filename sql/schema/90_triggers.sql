-- The triggers, and the index, that call the registry's functions.

CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.schemas
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.id_floors
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.subjects
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.contexts
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.versions
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.schemas
    EXECUTE FUNCTION schema_registry._refuse('Stored messages depend on a schema id for good.');
CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.id_floors
    EXECUTE FUNCTION schema_registry._refuse('The next id only moves forward.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.subjects
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.contexts
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.versions
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');

CREATE INDEX subjects_unqualified ON schema_registry.subjects (schema_registry._unqualified(name))
    WHERE starts_with(name, ':.');

CREATE TRIGGER admit BEFORE INSERT ON schema_registry.schemas FOR EACH ROW
    WHEN (NEW.created_at IS NULL) EXECUTE FUNCTION schema_registry._admit_schema();

CREATE TRIGGER insert_1_number BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._number_version();
CREATE TRIGGER insert_2_check BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL AND NEW.admitted_under IS NOT NULL)
    EXECUTE FUNCTION schema_registry._check_version();
CREATE TRIGGER insert_3_admit BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._admit_version();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.versions FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_version();
CREATE TRIGGER protect_from_update AFTER UPDATE ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.deleted AND NOT OLD.deleted) EXECUTE FUNCTION schema_registry._protect_referenced();
CREATE TRIGGER protect_from_delete AFTER DELETE ON schema_registry.versions FOR EACH ROW
    EXECUTE FUNCTION schema_registry._protect_referenced();

CREATE TRIGGER admit BEFORE INSERT ON schema_registry.subjects FOR EACH ROW
    WHEN (NEW.changed_at IS NULL) EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.subjects FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.contexts FOR EACH ROW
    WHEN (NEW.changed_at IS NULL) EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.contexts FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_settings();

-- The name makes these fire before the triggers that fill the columns.
CREATE TRIGGER access BEFORE INSERT ON schema_registry.schemas FOR EACH ROW
    WHEN (num_nonnulls(NEW.id, NEW.created_at) > 0) EXECUTE FUNCTION schema_registry._require_admin();
CREATE TRIGGER access BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (num_nonnulls(NEW.version, NEW.admitted_under, NEW.registered_at) > 0
          OR NEW.deleted OR NEW.registered_by <> CURRENT_USER)
    EXECUTE FUNCTION schema_registry._require_admin();

CREATE EVENT TRIGGER schema_registry_guard_restore ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE', 'CREATE DOMAIN', 'ALTER DOMAIN', 'CREATE SCHEMA')
EXECUTE FUNCTION schema_registry._guard_restore();
-- Migration tools set session_replication_role, which would turn it off.
ALTER EVENT TRIGGER schema_registry_guard_restore ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER schema_registry_guard_restore IS
    'keeps functions that read the registry out of generated columns, CHECK constraints and partition keys';

CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.formats
    EXECUTE FUNCTION schema_registry._require_owner();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.formats FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._guard_format();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.formats FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_format();
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.formats
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
-- A logical subscriber has caches too, and may get a schema before the format that hides a built-in one.
CREATE TRIGGER forget AFTER INSERT OR UPDATE ON schema_registry.formats FOR EACH ROW
    EXECUTE FUNCTION schema_registry._forget_formats();
ALTER TABLE schema_registry.formats ENABLE ALWAYS TRIGGER forget;
CREATE TRIGGER needs_checker AFTER UPDATE ON schema_registry.subjects FOR EACH ROW
    WHEN (NEW.compatibility NOT IN ('NONE', 'DENY_ALL') AND NEW.compatibility IS DISTINCT FROM OLD.compatibility)
    EXECUTE FUNCTION schema_registry._check_level_has_checker();

CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.encodings
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER access BEFORE INSERT ON schema_registry.encodings FOR EACH ROW
    WHEN (num_nonnulls(NEW.id, NEW.created_at) > 0) EXECUTE FUNCTION schema_registry._require_admin();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.encodings FOR EACH ROW
    WHEN (NEW.created_at IS NULL) EXECUTE FUNCTION schema_registry._admit_encoding();
CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.encodings
    EXECUTE FUNCTION schema_registry._refuse('Stored events depend on an encoding id for good.');

/*
 * The functions that not everyone may call.
 *
 * These stand apart from the functions, because an update must not run them again.
 * The server would record users' own grants as the extension's, and pg_dump would
 * then leave those out.
 */

REVOKE ALL ON FUNCTION schema_registry._lock FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry._lock_first FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry._store_schema FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry._admit_version FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry.grant_writer FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry.grant_admin FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry.revoke_access FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry._forget_formats FROM PUBLIC;
REVOKE ALL ON FUNCTION schema_registry.register_format FROM PUBLIC;

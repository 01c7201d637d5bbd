-- postgres_fdw sends only IMMUTABLE calls to a shard, and those with a text argument need help.

CREATE OR REPLACE FUNCTION schema_registry._ignore_collation(request internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'registry_ignore_collation' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._ignore_collation IS
    'internal: tells the planner that a call does not depend on collation';

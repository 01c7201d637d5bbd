-- This is find_version, called once for a query where that would run for each row.
CREATE OR REPLACE FUNCTION schema_registry.latest_id(subject text) RETURNS integer
AS 'MODULE_PATHNAME', 'registry_latest_id' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION schema_registry.latest_id IS 'the schema id of the latest live version of a subject';

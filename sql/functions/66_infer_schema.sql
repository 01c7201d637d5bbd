-- A JSON Schema from values.

CREATE OR REPLACE FUNCTION schema_registry._infer_step(state internal, value jsonb) RETURNS internal
    AS 'MODULE_PATHNAME', 'registry_infer_step' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION schema_registry._infer_step IS 'internal: adds a value to what infer_schema has seen';

CREATE OR REPLACE FUNCTION schema_registry._infer_result(state internal) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_infer_result' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._infer_result IS 'internal: the schema of what infer_schema has seen';

CREATE OR REPLACE AGGREGATE schema_registry.infer_schema(value jsonb) (
    STYPE = internal, SFUNC = schema_registry._infer_step,
    FINALFUNC = schema_registry._infer_result, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = SAFE);
COMMENT ON AGGREGATE schema_registry.infer_schema(jsonb) IS 'a JSON Schema that accepts every value seen';

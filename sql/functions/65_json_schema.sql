-- Validation against a JSON Schema. Like decoding by id, it is IMMUTABLE because ids are forever.

CREATE OR REPLACE FUNCTION schema_registry.json_is_valid(value jsonb, schema_id integer) RETURNS boolean
    AS 'MODULE_PATHNAME', 'registry_json_is_valid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION schema_registry.json_is_valid(jsonb, integer) IS
    'whether a value meets a registered JSON Schema';

CREATE OR REPLACE FUNCTION schema_registry.json_errors(value jsonb, schema_id integer)
    RETURNS TABLE (path text, keyword text, message text)
    AS 'MODULE_PATHNAME', 'registry_json_errors' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 2;
COMMENT ON FUNCTION schema_registry.json_errors(jsonb, integer) IS
    'each way in which a value breaks a registered JSON Schema; no rows if it is valid';

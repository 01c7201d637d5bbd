-- Making Avro schemas.

CREATE OR REPLACE FUNCTION avro_optional(schema avro_schema) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION avro_optional(avro_schema) IS 'the schema with every field nullable, and null its default';

CREATE OR REPLACE FUNCTION avro_schema_for(relation regclass, all_optional boolean DEFAULT true) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION avro_schema_for(regclass, boolean) IS
    'a schema for the rows of a table, view or composite type, as to_jsonb gives them';

-- Input and output of the type avro_schema.

CREATE OR REPLACE FUNCTION avro_schema_in(input cstring) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_schema_in(cstring) IS 'I/O';

CREATE OR REPLACE FUNCTION avro_schema_out(schema avro_schema) RETURNS cstring
    AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_schema_out(avro_schema) IS 'I/O';

CREATE OR REPLACE FUNCTION avro_schema_recv(input internal) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_schema_recv(internal) IS 'I/O';

CREATE OR REPLACE FUNCTION avro_schema_send(schema avro_schema) RETURNS bytea
    AS 'textsend' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_schema_send(avro_schema) IS 'I/O';

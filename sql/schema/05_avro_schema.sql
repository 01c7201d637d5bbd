-- The type avro_schema: a schema's text as it was given, checked on the way in.

CREATE TYPE avro_schema (
    INPUT = avro_schema_in,
    OUTPUT = avro_schema_out,
    RECEIVE = avro_schema_recv,
    SEND = avro_schema_send,
    LIKE = pg_catalog.text,
    COLLATABLE = true -- text's operators need that to group, sort and index it
);
COMMENT ON TYPE avro_schema IS 'an Avro schema, checked on input and kept as written';

CREATE CAST (avro_schema AS text) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (text AS avro_schema) WITH INOUT AS IMPLICIT;
CREATE CAST (json AS avro_schema) WITH INOUT AS ASSIGNMENT;
CREATE CAST (jsonb AS avro_schema) WITH INOUT AS ASSIGNMENT;

-- Avro binary with no header. An empty payload is data here, not a tombstone.

CREATE OR REPLACE FUNCTION avro_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_decode(bytea, integer) IS
    'an Avro value as it was written';

CREATE OR REPLACE FUNCTION avro_decode(payload bytea, schema_id integer, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_decode(bytea, integer, integer) IS
    'an Avro value, resolved to a reader schema';

CREATE OR REPLACE FUNCTION avro_try_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_try_decode(bytea, integer) IS
    'as avro_decode, but NULL for a payload that does not decode';

CREATE OR REPLACE FUNCTION avro_try_decode(payload bytea, schema_id integer, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_try_decode(bytea, integer, integer) IS
    'as avro_decode, but NULL for a payload that does not decode';

CREATE OR REPLACE FUNCTION avro_extract_path(payload bytea, schema_id integer, VARIADIC path text[])
    RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION avro_extract_path(bytea, integer, text[]) IS
    'the value at a path in an Avro payload';

CREATE OR REPLACE FUNCTION avro_extract_path_text(payload bytea, schema_id integer, VARIADIC path text[])
    RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION avro_extract_path_text(bytea, integer, text[]) IS
    'the value at a path in an Avro payload, as text';

CREATE OR REPLACE FUNCTION avro_encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_encode(jsonb, integer) IS
    'a value as Avro binary';

CREATE OR REPLACE FUNCTION avro_to_jsonb(payload bytea, writer avro_schema) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_to_jsonb(bytea, avro_schema) IS
    'as avro_decode, with the schema given in place of its id';

CREATE OR REPLACE FUNCTION avro_to_jsonb(payload bytea, writer avro_schema, reader avro_schema) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_to_jsonb(bytea, avro_schema, avro_schema) IS
    'as avro_decode, with the schemas given in place of their ids';

CREATE OR REPLACE FUNCTION jsonb_to_avro(value jsonb, schema avro_schema) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION jsonb_to_avro(jsonb, avro_schema) IS
    'as avro_encode, with the schema given in place of its id';

CREATE OR REPLACE FUNCTION avro_populate_record(base anyelement, payload bytea, schema_id integer, reader_id integer DEFAULT NULL)
    RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_populate_record(anyelement, bytea, integer, integer) IS
    'decode bare Avro into a row of the type of base';

-- The JSON encoding of the Avro specification.

CREATE OR REPLACE FUNCTION avro_decode_json(payload bytea, schema_id integer) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_decode_json(bytea, integer) IS
    'bare Avro in the specification''s JSON encoding, which keeps union branches and U+0000';

CREATE OR REPLACE FUNCTION avro_encode_json(value json, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_encode_json(json, integer) IS
    'bare Avro from the specification''s JSON encoding';

-- Avro object container files.

CREATE OR REPLACE FUNCTION avro_read_file(file bytea) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_read_file(bytea) IS 'the values in an Avro container file';

CREATE OR REPLACE FUNCTION avro_read_file(file bytea, reader avro_schema) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_read_file(bytea, avro_schema) IS
    'the values in an Avro container file, resolved to a reader schema';

CREATE OR REPLACE FUNCTION avro_file_schema(file bytea) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_file_schema(bytea) IS 'the schema in the header of an Avro container file';

-- These are volatile because each file gets a random sync marker.
CREATE OR REPLACE FUNCTION avro_file_agg_transfn(state internal, value jsonb, schema avro_schema) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_file_agg_transfn(internal, jsonb, avro_schema) IS
    'aggregate transition function';

CREATE OR REPLACE FUNCTION avro_file_agg_transfn(state internal, value jsonb, schema avro_schema, codec text)
    RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_file_agg_transfn(internal, jsonb, avro_schema, text) IS
    'aggregate transition function';

CREATE OR REPLACE FUNCTION avro_file_agg_finalfn(state internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_file_agg_finalfn(internal) IS 'aggregate final function';

CREATE OR REPLACE AGGREGATE avro_file_agg(value jsonb, schema avro_schema) (
    SFUNC = avro_file_agg_transfn,
    STYPE = internal,
    SSPACE = 131072,
    FINALFUNC = avro_file_agg_finalfn,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE avro_file_agg(jsonb, avro_schema) IS
    'an uncompressed Avro container file of the values';

CREATE OR REPLACE AGGREGATE avro_file_agg(value jsonb, schema avro_schema, codec text) (
    SFUNC = avro_file_agg_transfn,
    STYPE = internal,
    SSPACE = 131072,
    FINALFUNC = avro_file_agg_finalfn,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE avro_file_agg(jsonb, avro_schema, text) IS
    'an Avro container file of the values, with the codec null, deflate, snappy, zstandard, bzip2 or xz';

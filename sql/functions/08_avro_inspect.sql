-- Looking at Avro schemas, with no registry involved.

CREATE OR REPLACE FUNCTION avro_canonical(schema avro_schema) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_canonical(avro_schema) IS 'the Parsing Canonical Form of a schema';

CREATE OR REPLACE FUNCTION avro_fingerprint(schema avro_schema) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_fingerprint(avro_schema) IS 'the CRC-64-AVRO fingerprint of a schema''s canonical form';

CREATE OR REPLACE FUNCTION avro_incompatibilities(reader avro_schema, writer avro_schema)
    RETURNS TABLE (path text, rule text, message text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000 ROWS 3;
COMMENT ON FUNCTION avro_incompatibilities(avro_schema, avro_schema) IS
    'every reason why the reader cannot read what the writer writes';

CREATE OR REPLACE FUNCTION avro_lint(schema avro_schema, previous avro_schema DEFAULT NULL)
    RETURNS TABLE (severity text, path text, rule text, message text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE COST 2000 ROWS 10;
COMMENT ON FUNCTION avro_lint(avro_schema, avro_schema) IS
    'what in a schema, or in the change from the previous one, will hurt later';

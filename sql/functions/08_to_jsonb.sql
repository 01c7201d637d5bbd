-- Payloads that describe themselves, with no header. They need no registry.

CREATE OR REPLACE FUNCTION cbor_to_jsonb(payload bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION cbor_to_jsonb(bytea) IS 'a CBOR value as jsonb';

CREATE OR REPLACE FUNCTION msgpack_to_jsonb(payload bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION msgpack_to_jsonb(bytea) IS 'a MessagePack value as jsonb';

CREATE OR REPLACE FUNCTION bson_to_jsonb(payload bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bson_to_jsonb(bytea) IS 'a BSON document as jsonb';

CREATE OR REPLACE FUNCTION ion_to_jsonb(payload bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ion_to_jsonb(bytea) IS 'a value in Ion 1.0 binary that imports no symbol table, as jsonb';

-- Protobuf binary with no header. An empty payload is data here, not a tombstone.

CREATE OR REPLACE FUNCTION schema_registry.protobuf_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_protobuf_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.protobuf_decode(bytea, integer) IS
    'a Protobuf payload, as the first message of its schema';

CREATE OR REPLACE FUNCTION schema_registry.protobuf_decode(payload bytea, schema_id integer, message text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_protobuf_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.protobuf_decode(bytea, integer, text) IS
    'a Protobuf payload, as the named message';

CREATE OR REPLACE FUNCTION schema_registry.protobuf_encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_protobuf_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.protobuf_encode(jsonb, integer) IS
    'a value as the first message of a Protobuf schema, with no header';

CREATE OR REPLACE FUNCTION schema_registry.protobuf_encode(value jsonb, schema_id integer, message text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_protobuf_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.protobuf_encode(jsonb, integer, text) IS
    'a value as the named Protobuf message, with no header';

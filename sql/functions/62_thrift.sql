-- Thrift with no header, in the protocol that its schema's format names.

CREATE OR REPLACE FUNCTION schema_registry.thrift_decode(payload bytea, schema_id integer, type text DEFAULT NULL)
    RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_thrift_decode' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.thrift_decode(bytea, integer, text) IS
    'a Thrift payload, as the named struct or else the last of its schema';

/*
 * Framed messages, in any format.
 *
 * Decoding by id is IMMUTABLE because ids are forever, and an unknown one raises an error.
 * The functions that return NULL instead are only STABLE: the id may be registered later.
 */

CREATE OR REPLACE FUNCTION schema_registry.decode(message bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode(bytea) IS
    'a framed message as it was written; NULL for a tombstone';

CREATE OR REPLACE FUNCTION schema_registry.decode(message bytea, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode(bytea, integer) IS
    'a framed message, resolved to a reader schema';

CREATE OR REPLACE FUNCTION schema_registry.try_decode(message bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.try_decode(bytea) IS
    'as decode, but NULL for a message that does not decode';

CREATE OR REPLACE FUNCTION schema_registry.try_decode(message bytea, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.try_decode(bytea, integer) IS
    'as decode, but NULL for a message that does not decode';

CREATE OR REPLACE FUNCTION schema_registry.decode_error(message bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode_error(bytea) IS
    'why a message does not decode, or NULL if it does';

CREATE OR REPLACE FUNCTION schema_registry.decode_error(message bytea, reader_id integer) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode_error(bytea, integer) IS
    'why a message does not decode for that reader, or NULL if it does';

CREATE OR REPLACE FUNCTION schema_registry.extract_path(message bytea, VARIADIC path text[]) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_extract_path' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.extract_path(bytea, text[]) IS
    'the value at a path in a framed message';

CREATE OR REPLACE FUNCTION schema_registry.extract_path_text(message bytea, VARIADIC path text[]) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_extract_path_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.extract_path_text(bytea, text[]) IS
    'the value at a path in a framed message, as text';

CREATE OR REPLACE FUNCTION schema_registry.schema_id(message bytea) RETURNS integer
    AS 'MODULE_PATHNAME', 'registry_schema_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION schema_registry.schema_id(bytea) IS
    'the id of the schema that a framed message names';

CREATE OR REPLACE FUNCTION schema_registry.payload(message bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_payload' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION schema_registry.payload(bytea) IS
    'the bare value inside a framed message';

CREATE OR REPLACE FUNCTION schema_registry.frame(payload bytea, schema_id integer, type text DEFAULT NULL) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_frame' LANGUAGE C IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE COST 10
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.frame(bytea, integer, text) IS
    'a bare payload as a message in Confluent''s framing; type names a Protobuf message';

CREATE OR REPLACE FUNCTION schema_registry.message_type(message bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_message_type' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.message_type(bytea) IS
    'the full name of the record, message or branch that was sent; NULL if it has none or the message is bad';

CREATE OR REPLACE FUNCTION schema_registry._framing(message bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_framing' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._framing(bytea) IS
    'internal: the name of the framing that bytes start with, or NULL';

CREATE OR REPLACE FUNCTION schema_registry.encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.encode(jsonb, integer) IS
    'a value as a message in Confluent''s framing';

CREATE OR REPLACE FUNCTION schema_registry.encode(value jsonb, schema_id integer, message text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.encode(jsonb, integer, text) IS
    'a value as the named Protobuf message, in Confluent''s framing';

/*
 * Pravega's events, in any format.
 *
 * Encoding ids are forever, so the volatilities are those of the framed messages.
 */

CREATE OR REPLACE FUNCTION schema_registry.pravega_decode(event bytea, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.pravega_decode(bytea, text) IS
    'a Pravega event as it was written; NULL for an empty one';

CREATE OR REPLACE FUNCTION schema_registry.pravega_decode(event bytea, group_name text, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.pravega_decode(bytea, text, integer) IS
    'a Pravega event, resolved to a reader schema';

CREATE OR REPLACE FUNCTION schema_registry.pravega_try_decode(event bytea, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_try_decode(bytea, text) IS
    'as pravega_decode, but NULL for an event that does not decode';

CREATE OR REPLACE FUNCTION schema_registry.pravega_try_decode(event bytea, group_name text, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_try_decode(bytea, text, integer) IS
    'as pravega_decode, but NULL for an event that does not decode';

CREATE OR REPLACE FUNCTION schema_registry.pravega_decode_error(event bytea, group_name text) RETURNS text
    AS 'MODULE_PATHNAME', 'pravega_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_decode_error(bytea, text) IS
    'why a Pravega event does not decode, or NULL if it does';

CREATE OR REPLACE FUNCTION schema_registry.pravega_decode_error(event bytea, group_name text, reader_id integer) RETURNS text
    AS 'MODULE_PATHNAME', 'pravega_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_decode_error(bytea, text, integer) IS
    'why a Pravega event does not decode for that reader, or NULL if it does';

CREATE OR REPLACE FUNCTION schema_registry.pravega_frame(event bytea, group_name text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pravega_frame' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.pravega_frame(bytea, text) IS
    'a Pravega event, decompressed and unpadded, as a message in Confluent''s framing';

CREATE OR REPLACE FUNCTION schema_registry.pravega_encode(value jsonb, group_name text, encoding_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pravega_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.pravega_encode(jsonb, text, integer) IS
    'a value as a Pravega event';

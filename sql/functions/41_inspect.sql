-- Saying what any bytes are.

CREATE OR REPLACE FUNCTION schema_registry._lookalike(bytes bytea) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Any other byte becomes a backslash and three digits, so the text has no encoding to be wrong in.
    start text COLLATE "C" := regexp_replace(encode(substr(bytes, 1, 200), 'escape'), E'^\\\\357\\\\273\\\\277', '');
BEGIN
    RETURN CASE
    WHEN substr(bytes, 1, 4) = decode('4f626a01', 'hex') THEN
        'the bytes look like an Avro container file. Read it with avro_read_file().'
    WHEN substr(bytes, 1, 2) IN (decode('0300', 'hex'), decode('0305', 'hex')) AND length(bytes) >= 18 THEN
        'the bytes look like a message with the header of AWS Glue. Register its schema, and call '
        || CASE get_byte(bytes, 1) WHEN 0 THEN 'schema_registry.frame(substr(message, 19), schema_id).'
           ELSE 'schema_registry.frame() on what follows the first 18 bytes, once that is decompressed with zlib.' END
    WHEN start ~ '^[[:space:]]*[[{"]' THEN
        'the bytes look like plain JSON. Cast convert_from(message, ''UTF8'') to jsonb, '
        'or give them a JSON Schema with schema_registry.frame().'
    WHEN start ~* E'^[[:space:]]*(\\\\\\\\x|0x)[0-9a-f]' THEN
        'the bytes look like hex text with a prefix. Convert it with decode(substr(trim(convert_from(message, ''UTF8'')), 3), ''hex'').'
    WHEN start ~* '^[[:space:]]*[0-9a-f]{2}[0-9a-f[:space:]]+$' THEN
        'the bytes look like hex text. Convert it with decode(convert_from(message, ''UTF8''), ''hex'').'
    WHEN start ~ E'^[[:space:]]*[A-Za-z0-9+/]{7}[A-Za-z0-9+/\r\n]*={0,2}[[:space:]]*$' THEN
        'the bytes look like base64 text. Convert it with decode(convert_from(message, ''UTF8''), ''base64'').'
    END;
END
$$;
COMMENT ON FUNCTION schema_registry._lookalike IS 'internal: what bytes without a header seem to be, and what to call';

-- A custom format's decoder may raise, and catching that takes a subtransaction, which a parallel plan forbids.
CREATE OR REPLACE FUNCTION schema_registry.inspect(
    message bytea, OUT framing text, OUT schema_id integer, OUT format text, OUT subjects text[], OUT type text,
    OUT size integer, OUT value jsonb, OUT error text)
LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE COST 1000
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    size := length(message);
    framing := _framing(message);
    IF framing IS NULL THEN
        error := coalesce(_lookalike(message), decode_error(message));
        RETURN;
    END IF;

    BEGIN
        schema_id := schema_id(message);
        format := (SELECT s.format FROM schemas s WHERE s.id = schema_id);
        subjects := ARRAY(SELECT DISTINCT v.subject FROM versions v WHERE v.schema_id = schema_id ORDER BY 1);
        type := message_type(message);
        value := decode(message);
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        GET STACKED DIAGNOSTICS error = PG_EXCEPTION_DETAIL;
        error := concat_ws('. ', SQLERRM, nullif(error, ''));
        IF framing = 'confluent-guid' AND schema_id IS NULL THEN
            error := rtrim(error, '.') || '. If it is a Pravega event, call schema_registry.pravega_frame().';
        END IF;
    END;
END
$$;
COMMENT ON FUNCTION schema_registry.inspect IS 'all that can be said of any bytes; it never raises';

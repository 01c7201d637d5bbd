-- What a view or a sink takes from each message. src/views/reading.h describes a reading.

CREATE OR REPLACE FUNCTION schema_registry._find_types(schema_id int, type text) RETURNS text[]
AS 'MODULE_PATHNAME', 'schema_registry_find_types' LANGUAGE c STABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION schema_registry._find_types IS
    'internal: the event types that go by a name, or NULL; without a name, the one that a view must stay with';

CREATE OR REPLACE FUNCTION schema_registry._former_names(subject text, schema_id int, type text) RETURNS text[]
AS 'MODULE_PATHNAME', 'schema_registry_former_names' LANGUAGE c STABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION schema_registry._former_names IS 'internal: what earlier versions called an event type';

CREATE OR REPLACE FUNCTION schema_registry._typmod(type text) RETURNS int
AS 'MODULE_PATHNAME', 'schema_registry_typmod' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._typmod IS 'internal: the modifier in a type''s name';

CREATE OR REPLACE FUNCTION schema_registry._reading_fields(reading jsonb)
RETURNS TABLE (origin text, type text, doc text, aliases text[], "default" text, is_also boolean)
AS 'MODULE_PATHNAME', 'schema_registry_reading_fields' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION schema_registry._reading_fields IS 'internal: the fields of a reading, with their default SQL types';

-- Empty for the schema as a whole. A type that a view stayed with may have moved to another package.
CREATE OR REPLACE FUNCTION schema_registry._shown_types(schema_id int, type text, pinned text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN type IS NOT NULL THEN schema_registry._find_types(schema_id, type)
                WHEN first IS NULL OR pinned IS NULL THEN coalesce(first, '{}')
                ELSE coalesce(schema_registry._find_types(schema_id, pinned),
                              schema_registry._find_types(schema_id, substring(pinned FROM '[^.]*$'))) END
    FROM (SELECT schema_registry._find_types(schema_id, NULL)) f (first)
$$;
COMMENT ON FUNCTION schema_registry._shown_types IS 'internal: the event types that a reading could show, or NULL';

-- Where a topic's event types take turns as the versions of one subject, the latest may lack this one.
CREATE OR REPLACE FUNCTION schema_registry._version_with_type(subject text, type text, pinned text)
RETURNS schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidate schema_registry.versions;
BEGIN
    FOR candidate IN
        SELECT * FROM schema_registry.versions v
        WHERE v.subject = _version_with_type.subject COLLATE "C" AND NOT v.deleted ORDER BY v.version DESC
    LOOP
        IF coalesce(type, pinned) IS NULL OR schema_registry._shown_types(candidate.schema_id, type, pinned) IS NOT NULL THEN
            RETURN candidate;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._version_with_type IS 'internal: the newest version that has an event type, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._reading(
    subject text, reader_id int, path text[], type text, also text[], nul text, pinned text DEFAULT NULL)
RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidates text[] := schema_registry._shown_types(reader_id, type, pinned);
    shown text := candidates[1];
    extra text;
BEGIN
    IF array_ndims(path) > 1 OR array_ndims(also) > 1 THEN
        RAISE EXCEPTION 'path and also must have one dimension' USING ERRCODE = 'invalid_parameter_value';
    ELSIF array_position(path, NULL) > 0 THEN
        RAISE EXCEPTION 'path must not contain nulls' USING ERRCODE = 'invalid_parameter_value';
    ELSIF candidates IS NULL THEN
        RAISE EXCEPTION 'subject "%" has no event type "%"', subject, coalesce(type, pinned)
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'schema_registry.message_type gives the type of a message.';
    ELSIF cardinality(candidates) > 1 THEN
        RAISE EXCEPTION 'event type "%" is ambiguous', coalesce(type, pinned)
            USING ERRCODE = 'invalid_parameter_value', DETAIL = format('It could be "%s" or "%s".', shown, candidates[2]);
    END IF;
    FOREACH extra IN ARRAY coalesce(also, '{}') LOOP
        IF coalesce(extra, '') = '' OR cardinality(array_positions(also, extra)) > 1
           OR trim_array(string_to_array(extra, '.'), 1) = ARRAY(SELECT unnest(path)) THEN
            RAISE EXCEPTION 'invalid path % in "also"', quote_nullable(extra)
                USING ERRCODE = 'invalid_parameter_value',
                      DETAIL = 'Each must name a field that is not a column already.';
        END IF;
    END LOOP;

    RETURN jsonb_strip_nulls(jsonb_build_object(
        'reader', reader_id, 'path', nullif(path, '{}'), 'also', nullif(also, '{}'), 'nul', nul,
        'type', shown, 'only', nullif(type IS NOT NULL, false),
        'former', CASE WHEN type IS NULL THEN nullif(schema_registry._former_names(subject, reader_id, shown), '{}') END));
END
$$;
COMMENT ON FUNCTION schema_registry._reading IS 'internal: a reading, from the arguments of a view or a sink';

CREATE OR REPLACE FUNCTION schema_registry._column_type(field text, type jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen regtype := CASE jsonb_typeof(type) WHEN 'string' THEN to_regtype(type #>> '{}') END;
BEGIN
    IF chosen IS NULL OR (SELECT typtype = 'p' FROM pg_type WHERE oid = chosen) THEN
        RAISE EXCEPTION 'column_types gives field "%" the unknown type %', field, type
            USING ERRCODE = 'undefined_object', HINT = 'A type that is not built in needs its schema''s name.';
    END IF;
    RETURN format_type(chosen, schema_registry._typmod(type #>> '{}'));
END
$$;
COMMENT ON FUNCTION schema_registry._column_type IS 'internal: a checked entry of column_types';

-- An entry of column_types follows a field that is renamed with an alias.
CREATE OR REPLACE FUNCTION schema_registry._reading_columns(reading jsonb, column_types jsonb)
RETURNS TABLE (kind text, origin text, name text, type text, doc text, aliases text[], "default" text, retyped_by text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF jsonb_typeof(column_types) <> 'object' THEN
        RAISE EXCEPTION 'column_types must be an object' USING ERRCODE = 'invalid_parameter_value',
            HINT = 'Write it as in {"elapsed": "interval"}.';
    END IF;
    RETURN QUERY
    SELECT CASE WHEN f.is_also THEN 'also' ELSE 'field' END, f.origin, wanted,
           coalesce(schema_registry._column_type(f.origin, column_types -> entry.key), f.type),
           f.doc, f.aliases, f."default", entry.key
    FROM schema_registry._reading_fields(reading) WITH ORDINALITY f
    CROSS JOIN LATERAL (SELECT CASE WHEN f.is_also THEN translate(f.origin, '.', '_') ELSE f.origin END) n (wanted)
    LEFT JOIN LATERAL (SELECT key FROM unnest(ARRAY[f.origin, wanted] || f.aliases) key
                       WHERE column_types ? key LIMIT 1) entry ON true
    ORDER BY f.ordinality;
END
$$;
COMMENT ON FUNCTION schema_registry._reading_columns IS 'internal: the columns of a reading';

-- Which columns a typed view has, and what they are called.

CREATE OR REPLACE FUNCTION schema_registry._free_name(wanted text, taken text[])
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    candidate text := wanted::name;
    attempt int := 1;
    suffix text;
BEGIN
    WHILE candidate = ANY (taken) LOOP
        attempt := attempt + 1;
        suffix := '_' || attempt;
        -- The cast cuts between characters; the suffix in front reserves its own room.
        candidate := substr((suffix || wanted)::name, length(suffix) + 1) || suffix;
    END LOOP;
    RETURN candidate;
END
$$;

COMMENT ON FUNCTION schema_registry._free_name(text, text[]) IS
    'internal: a name cut to the length of an identifier, and numbered if it is taken';

-- A column that the existing view has keeps its name, so that a name never passes
-- from one field to another. It follows a field that is renamed with an alias.
CREATE OR REPLACE FUNCTION schema_registry._name_columns(
    columns schema_registry._view_column[], message_column name)
RETURNS schema_registry._view_column[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    taken text[] := ARRAY(SELECT c.name FROM unnest(columns) c WHERE c.name IS NOT NULL);
    unnamed record;
    chosen text;
BEGIN
    -- Those that can have their own name choose first.
    FOR unnamed IN
        SELECT ordinality, kind, wanted, wanted = '' OR wanted = ANY (taken) OR row_number() OVER claims > 1 AS clashes
        FROM unnest(columns) WITH ORDINALITY,
             coalesce(CASE kind WHEN 'also' THEN translate(origin, '.', '_') ELSE origin END, 'decode_error') wanted
        WHERE name IS NULL
        WINDOW claims AS (PARTITION BY wanted ORDER BY array_position('{source,reason,field,also}', kind))
        ORDER BY clashes, wanted::name::text <> wanted, ordinality
    LOOP
        chosen := schema_registry._free_name(
            CASE WHEN unnamed.clashes AND unnamed.kind <> 'source' THEN message_column || '_' ELSE '' END
                || unnamed.wanted,
            taken);
        IF chosen <> unnamed.wanted THEN
            RAISE NOTICE '% "%" is shown as column "%"',
                CASE WHEN unnamed.kind IN ('field', 'also') THEN 'field' ELSE 'column' END, unnamed.wanted, chosen;
        END IF;
        columns[unnamed.ordinality].name := chosen;
        taken := taken || chosen;
    END LOOP;
    RETURN columns;
END
$$;

COMMENT ON FUNCTION schema_registry._name_columns(schema_registry._view_column[], name) IS
    'internal: give each column of a typed view that has no name one of its own';

CREATE OR REPLACE FUNCTION schema_registry._shown_columns(view regclass)
RETURNS TABLE (attnum smallint, name text, type text, kind text, origin text, path text[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT attnum, attname::text COLLATE "default", format_type(atttypid, atttypmod), kind, origin, path
    FROM (SELECT *, NULL::text[] AS path FROM schema_registry._view_origins(view)
          UNION ALL
          SELECT attnum, CASE WHEN function = '_reason' THEN 'reason' WHEN is_field THEN 'field' ELSE 'also' END,
                 CASE WHEN is_field THEN path[cardinality(path)] ELSE array_to_string(path, '.') END, path
          FROM schema_registry._stored_calls('pg_class', view),
               LATERAL (SELECT path[:cardinality(path) - 1] = schema_registry._strings(reading -> 'path')) p (is_field)
          WHERE function IN ('_field', '_reason')) origins
    JOIN pg_attribute USING (attnum)
    WHERE attrelid = view
$$;
COMMENT ON FUNCTION schema_registry._shown_columns IS 'internal: what each column of a typed view shows';

-- The columns of the existing view come first, as a view can only grow at its end.
CREATE OR REPLACE FUNCTION schema_registry._view_columns(
    existing regclass, source regclass, message_column name, reading jsonb, column_types jsonb)
RETURNS schema_registry._view_column[]
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    WITH wanted (kind, origin, type, doc, aliases, place) AS (
        SELECT 'source', attname::text COLLATE "default", format_type(atttypid, atttypmod),
               col_description(source, attnum), '{}'::text[], attnum
        FROM pg_attribute
        WHERE attrelid = source AND attnum > 0 AND NOT attisdropped AND attname <> message_column
      UNION ALL
        SELECT kind, origin, type, doc, aliases, ordinality
        FROM schema_registry._reading_columns(reading, column_types) WITH ORDINALITY
      UNION ALL
        SELECT 'reason', NULL, 'text', 'why the message could not be read; NULL if it could', '{}', 1
    ),
    -- Each old column goes to the field of its name, or else to one with that alias.
    heirs AS (
        SELECT DISTINCT ON (s.attnum) s.attnum, s.name, w.kind, w.place,
               w.origin IS DISTINCT FROM s.origin AS renamed
        FROM schema_registry._shown_columns(existing) s
        JOIN wanted w ON w.kind = s.kind AND (w.origin IS NOT DISTINCT FROM s.origin OR s.origin = ANY (w.aliases))
        ORDER BY s.attnum, renamed, w.place
    ),
    matched AS (
        SELECT DISTINCT ON (kind, place)
               kind, place, w.origin, w.type, w.doc, h.attnum, CASE WHEN NOT h.renamed THEN h.name END AS name
        FROM wanted w LEFT JOIN heirs h USING (kind, place)
        ORDER BY kind, place, h.renamed, h.attnum
    )
    SELECT schema_registry._name_columns(
        array_agg((kind, origin, type, doc, attnum, name)::schema_registry._view_column
                  ORDER BY attnum, array_position('{source,field,also,reason}', kind), place),
        message_column)
    FROM matched
$$;

COMMENT ON FUNCTION schema_registry._view_columns IS
    'internal: the columns that a typed view is to have';

-- Which columns a typed view has, and what they are called.

CREATE OR REPLACE FUNCTION schema_registry._schema_fields(schema_id int, path text[])
RETURNS TABLE (field text, type text, doc text, aliases text[])
AS 'MODULE_PATHNAME', 'schema_registry_schema_fields'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION schema_registry._schema_fields(int, text[]) IS
    'internal: the fields of the record at a path, with their SQL types';

CREATE OR REPLACE FUNCTION schema_registry._view_origins(view regclass)
RETURNS TABLE (attnum smallint, kind text, origin text)
AS 'MODULE_PATHNAME', 'schema_registry_view_origins'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION schema_registry._view_origins(regclass) IS
    'internal: what each column of a typed view shows';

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
        FROM unnest(columns) WITH ORDINALITY, coalesce(origin, 'decode_error') wanted
        WHERE name IS NULL
        WINDOW claims AS (PARTITION BY wanted ORDER BY array_position('{source,reason,field}', kind))
        ORDER BY clashes, wanted::name::text <> wanted, ordinality
    LOOP
        chosen := schema_registry._free_name(
            CASE WHEN unnamed.clashes AND unnamed.kind <> 'source' THEN message_column || '_' ELSE '' END
                || unnamed.wanted,
            taken);
        IF chosen <> unnamed.wanted THEN
            RAISE NOTICE '% "%" is shown as column "%"',
                CASE unnamed.kind WHEN 'field' THEN 'field' ELSE 'column' END, unnamed.wanted, chosen;
        END IF;
        columns[unnamed.ordinality].name := chosen;
        taken := taken || chosen;
    END LOOP;
    RETURN columns;
END
$$;

COMMENT ON FUNCTION schema_registry._name_columns(schema_registry._view_column[], name) IS
    'internal: give each column of a typed view that has no name one of its own';

-- The columns of the existing view come first, as a view can only grow at its end.
CREATE OR REPLACE FUNCTION schema_registry._view_columns(
    existing regclass, source regclass, message_column name, reader_id int, path text[])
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
        SELECT 'field', * FROM schema_registry._schema_fields(reader_id, path) WITH ORDINALITY
      UNION ALL
        SELECT 'reason', NULL, 'text', 'why the message could not be read; NULL if it could', '{}', 1
    ),
    shown AS (
        SELECT o.*, a.attname::text COLLATE "default" AS name
        FROM schema_registry._view_origins(existing) o
        JOIN pg_attribute a ON a.attrelid = existing AND a.attnum = o.attnum
    ),
    -- Each old column goes to the field of its name, or else to one with that alias.
    heirs AS (
        SELECT DISTINCT ON (s.attnum) s.attnum, s.name, w.kind, w.place,
               w.origin IS DISTINCT FROM s.origin AS renamed
        FROM shown s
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
                  ORDER BY attnum, array_position('{source,field,reason}', kind), place),
        message_column)
    FROM matched
$$;

COMMENT ON FUNCTION schema_registry._view_columns(regclass, regclass, name, int, text[]) IS
    'internal: the columns that a typed view is to have';

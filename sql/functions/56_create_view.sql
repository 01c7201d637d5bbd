-- Typed views over a table of messages.

CREATE OR REPLACE FUNCTION schema_registry._read_problem(reader_id int, writer_id int)
RETURNS text
AS 'MODULE_PATHNAME', 'schema_registry_read_problem'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION schema_registry._read_problem(int, int) IS
    'internal: why one schema cannot read all that another writes, or NULL';

-- Soft-deleted versions count, as their rows are still in the table.
CREATE OR REPLACE FUNCTION schema_registry._warn_of_unreadable(subject text, reader_id int)
RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unreadable record;
BEGIN
    FOR unreadable IN
        SELECT v.version, schema_registry._read_problem(reader_id, v.schema_id) AS problem
        FROM schema_registry.versions v
        WHERE v.subject = _warn_of_unreadable.subject AND v.schema_id <> reader_id
        ORDER BY v.version
    LOOP
        CONTINUE WHEN unreadable.problem IS NULL;
        RAISE WARNING 'the latest version of subject "%" cannot read version %', subject, unreadable.version
            USING DETAIL = unreadable.problem,
                  HINT = 'Messages of that version may be bad rows in the view.';
    END LOOP;
END
$$;

COMMENT ON FUNCTION schema_registry._warn_of_unreadable(text, int) IS
    'internal: warn of each version of a subject that a schema cannot read';

-- Each column is an expression of its own, for the planner's sake. The subquery keeps the view
-- from being updatable, or a grant on it would let a role delete messages. Without statistics the
-- planner takes a function for true of a third of the rows, and for not null of nearly all.
CREATE OR REPLACE FUNCTION schema_registry._view_query(
    columns schema_registry._view_column[], source regclass, message_column name,
    reading jsonb, types regtype[], options jsonb)
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(
        'SELECT %s FROM (SELECT %s FROM %s) s %s',
        string_agg(format('%s AS %I', CASE kind
            WHEN 'source' THEN quote_ident(origin)
            WHEN 'reason' THEN format('schema_registry._reason(%s, %L)', arguments, options)
            ELSE format('%s::%s', schema_registry._field_call(
                arguments, schema_registry._column_path(reading, kind, origin), type::regtype, source), type)
        END, name), ', ' ORDER BY ordinality),
        concat_ws(', ', string_agg(quote_ident(origin), ', ' ORDER BY ordinality) FILTER (WHERE kind = 'source'),
                  quote_ident(message_column)),
        source,
        'WHERE ' || nullif(concat_ws(' AND ',
            CASE WHEN reading ? 'only' THEN format('schema_registry._is_shown(%s) IS TRUE', arguments) END,
            CASE WHEN options ->> 'on_error' = 'error' THEN format('schema_registry._require_good(%s) IS NOT NULL', arguments) END), ''))
    FROM unnest(columns) WITH ORDINALITY, schema_registry._call_arguments(message_column, reading, types) arguments
    GROUP BY arguments
$$;

COMMENT ON FUNCTION schema_registry._view_query IS 'internal: the query of a typed view';

CREATE OR REPLACE FUNCTION schema_registry._view_name(name text, default_schema name, source regclass)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts name[] := parse_ident(name);
BEGIN
    IF cardinality(parts) = 1 THEN
        SELECT CASE relpersistence WHEN 't' THEN 'pg_temp' ELSE default_schema END || parts
        INTO parts FROM pg_class WHERE oid = source;
    END IF;
    IF cardinality(parts) <> 2 THEN
        RAISE EXCEPTION 'view name "%" has too many parts', name USING ERRCODE = 'invalid_parameter_value';
    ELSIF parts[1] IS NULL THEN
        RAISE EXCEPTION 'no schema has been selected to create in' USING ERRCODE = 'invalid_schema_name';
    END IF;
    RETURN format('%I.%I', parts[1], parts[2]);
END
$$;

COMMENT ON FUNCTION schema_registry._view_name(text, name, regclass) IS
    'internal: the quoted and qualified name of a view that is to be created';

CREATE OR REPLACE FUNCTION schema_registry._check_message_column(source regclass, message_column name) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CASE (SELECT typsend = 'byteasend'::regproc  -- which a domain over bytea inherits
          FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
          WHERE attrelid = source AND attname = message_column)
        WHEN true THEN NULL;
        WHEN false THEN
            RAISE EXCEPTION 'column "%" of relation % is not of type bytea', message_column, source
                USING ERRCODE = 'datatype_mismatch';
        ELSE
            RAISE EXCEPTION 'column "%" of relation % does not exist', message_column, source
                USING ERRCODE = 'undefined_column';
    END CASE;
END
$$;
COMMENT ON FUNCTION schema_registry._check_message_column IS 'internal: refuse a column that cannot hold messages';

CREATE OR REPLACE FUNCTION schema_registry._lock_typed_view(view_name text, source regclass) RETURNS regclass
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    view regclass := to_regclass(view_name);
BEGIN
    IF view IS NULL THEN
        RETURN NULL;
    ELSIF view = source OR (schema_registry._view_definition(view)).source IS NULL THEN
        RAISE EXCEPTION 'relation % already exists', view
            USING ERRCODE = 'duplicate_table', DETAIL = 'Only a typed view is replaced.';
    END IF;
    -- Locks the view alone, where LOCK TABLE would lock its source as well.
    EXECUTE format('ALTER VIEW %s OWNER TO %s', view, (SELECT relowner::regrole FROM pg_class WHERE oid = view));
    RETURN view_name::regclass;
END
$$;
COMMENT ON FUNCTION schema_registry._lock_typed_view IS 'internal: the typed view that is to be replaced, or NULL';

-- The types stand outside the reading, so that the view depends on them and follows their renames.
CREATE OR REPLACE FUNCTION schema_registry._retype_reading(INOUT reading jsonb, column_types jsonb, OUT types regtype[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    retyped jsonb;
    unused text;
    domain regtype;
BEGIN
    SELECT jsonb_agg(jsonb_build_array(origin, schema_registry._typmod(type)) ORDER BY origin COLLATE "C"),
           coalesce(array_agg(type::regtype ORDER BY origin COLLATE "C"), '{}'),
           (column_types - coalesce(array_agg(retyped_by), '{}'))::text
    INTO retyped, types, unused
    FROM schema_registry._reading_columns(reading, column_types)
    WHERE retyped_by IS NOT NULL;
    domain := (SELECT min(oid) FROM pg_type WHERE oid = ANY (types) AND typtype = 'd');
    IF unused <> '{}' THEN
        RAISE EXCEPTION 'column_types names fields that the view does not have: %', unused
            USING ERRCODE = 'invalid_parameter_value';
    ELSIF domain IS NOT NULL THEN
        RAISE EXCEPTION 'a column of a typed view cannot have domain %', domain
            USING ERRCODE = 'feature_not_supported', DETAIL = 'A bad row is NULL in every column, which a domain may refuse.';
    END IF;
    reading := reading || jsonb_strip_nulls(jsonb_build_object('retyped', retyped));
END
$$;
COMMENT ON FUNCTION schema_registry._retype_reading IS 'internal: a reading with a view''s column_types in it';

-- A Protobuf view stays with its message, unless it is given another subject.
CREATE OR REPLACE FUNCTION schema_registry._pinned_type(reading jsonb, subject text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(reading ->> 'type', (schema_registry._find_types(v.schema_id, NULL))[1])
    FROM schema_registry.versions v
    WHERE v.subject = _pinned_type.subject COLLATE "C" AND to_jsonb(v.schema_id) = reading -> 'reader' AND NOT reading ? 'only'
    LIMIT 1
$$;
COMMENT ON FUNCTION schema_registry._pinned_type IS 'internal: the event type that a view has without having asked for it';

CREATE OR REPLACE FUNCTION schema_registry._define_view(
    view_name text, view regclass, source regclass, message_column name, reading jsonb, column_types jsonb, options jsonb)
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET quote_all_identifiers = off  -- types are compared as text
AS $$
DECLARE
    old record;
    new record := schema_registry._retype_reading(reading, column_types);
    columns schema_registry._view_column[] := schema_registry._view_columns(view, source, message_column, reading, column_types);
    query text := schema_registry._view_query(columns, source, message_column, new.reading, new.types, options);
    was_analyzed boolean;
    commented record;
BEGIN
    IF view IS NULL THEN
        EXECUTE format('CREATE VIEW %s AS %s', view_name, query);
    ELSE
        old := schema_registry._view_definition(view);
        was_analyzed := old.source = source AND EXISTS (
            SELECT FROM schema_registry._view_aids() WHERE catalog = 'pg_statistic_ext'::regclass AND view = ANY (views));
        IF (old.source, old.message_column) = (source, message_column::text) AND (old.reading, old.types) <> (new.reading, new.types) THEN
            PERFORM schema_registry._move_indexes(view, new.reading, new.types, columns);
        END IF;
        PERFORM schema_registry._replace_view(view, query, columns);
        PERFORM schema_registry._drop_unused_aids();
        IF was_analyzed AND (old.message_column, old.reading, old.types, old.options) <> (message_column::text, new.reading, new.types, options) THEN
            IF pg_has_role((SELECT relowner FROM pg_class WHERE oid = source), 'USAGE') THEN
                PERFORM schema_registry.analyze_view(view_name::regclass);
            ELSIF NOT EXISTS (SELECT FROM schema_registry._view_aids()
                              WHERE catalog = 'pg_statistic_ext'::regclass AND view_name::regclass = ANY (views)) THEN
                RAISE WARNING 'view % loses its statistics, which only the owner of table % can make again', view_name, source;
            END IF;
        END IF;
    END IF;

    FOR commented IN SELECT c.name, c.doc FROM unnest(columns) c WHERE c.doc IS NOT NULL LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', view_name, commented.name, commented.doc);
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._define_view IS 'internal: create a typed view, or move one and its aids to a reading';

CREATE OR REPLACE FUNCTION schema_registry._create_typed_view(
    name text, default_schema name, source regclass, message_column name, subject text, path text[], on_error text,
    type text, also text[], column_types jsonb, nul text)
RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    view_name text;
    view regclass;
    pinned text;
    latest schema_registry.subject_version;
    chosen schema_registry.versions;
BEGIN
    IF num_nulls(name, source, message_column, subject, path, on_error, also, column_types) > 0 THEN
        RAISE EXCEPTION 'arguments of a typed view must not be null'
            USING ERRCODE = 'invalid_parameter_value', DETAIL = 'Only type and nul may be.';
    ELSIF lower(on_error) NOT IN ('null', 'error') THEN
        RAISE EXCEPTION 'on_error must be ''null'' or ''error'', not %', quote_literal(on_error)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM schema_registry._check_message_column(source, message_column);
    view_name := schema_registry._view_name(name, default_schema, source);
    view := schema_registry._lock_typed_view(view_name, source);

    latest := schema_registry.get_version(subject);
    subject := latest.subject;
    pinned := schema_registry._pinned_type((schema_registry._view_definition(view)).reading, subject);
    chosen := schema_registry._version_with_type(subject, type, pinned);
    PERFORM schema_registry._define_view(
        view_name, view, source, message_column,
        schema_registry._reading(subject, coalesce(chosen.schema_id, latest.schema_id), path, type, also, nul, pinned),
        column_types, jsonb_strip_nulls(jsonb_build_object(
            'subject', subject, 'version', chosen.version, 'on_error', lower(on_error), 'type', type)));
    IF chosen.version < latest.version THEN
        RAISE NOTICE 'view % has version %, the last with event type "%"', view_name, chosen.version, coalesce(type, pinned);
    ELSIF type IS NULL THEN
        PERFORM schema_registry._warn_of_unreadable(subject, chosen.schema_id);
    END IF;
    RETURN view_name::regclass;
END
$$;
COMMENT ON FUNCTION schema_registry._create_typed_view IS 'internal: create_typed_view, under a fixed search path';

-- These have no search_path of their own, because an unqualified name belongs in the caller's schema.
CREATE OR REPLACE FUNCTION schema_registry.create_typed_view(
    name text, source regclass, message_column name, subject text, path text[] DEFAULT '{}', on_error text DEFAULT 'null',
    type text DEFAULT NULL, also text[] DEFAULT '{}', column_types jsonb DEFAULT '{}', nul text DEFAULT NULL)
RETURNS regclass
LANGUAGE sql COST 10000
RETURN schema_registry._create_typed_view(
    name, pg_catalog.current_schema(), source, message_column, subject, path, on_error, type, also, column_types, nul);
COMMENT ON FUNCTION schema_registry.create_typed_view IS
    'create or update a view with a typed column for each field of a subject''s latest version';

CREATE OR REPLACE FUNCTION schema_registry.create_view(
    name text, source regclass, message_column name, subject text,
    path text[] DEFAULT '{}', on_error text DEFAULT 'null')
RETURNS regclass
LANGUAGE sql COST 10000
RETURN schema_registry.create_typed_view(name, source, message_column, subject, path, on_error);
COMMENT ON FUNCTION schema_registry.create_view IS 'create_typed_view with its first six arguments';

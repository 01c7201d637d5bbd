-- Typed views over a table of messages.

CREATE OR REPLACE FUNCTION schema_registry._view_row(message bytea, reader_id int, path text[], fields text[], raise boolean)
RETURNS record
AS 'MODULE_PATHNAME', 'schema_registry_view_row'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry._view_row(bytea, int, text[], text[], boolean) IS
    'internal: the fields of one row of a typed view, and the reason if it is bad';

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

CREATE OR REPLACE FUNCTION schema_registry._view_query(
    columns schema_registry._view_column[], source regclass, message_column name,
    reader_id int, path text[], raise boolean)
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(
        'SELECT %s FROM %s s, schema_registry._view_row(s.%I, %s, %L, %L, %L) r (%s)',
        string_agg(CASE kind WHEN 'source' THEN format('s.%I AS %I', origin, name) ELSE format('r.%I', name) END,
                   ', ' ORDER BY ordinality),
        source, message_column, reader_id, path,
        coalesce(array_agg(origin ORDER BY ordinality) FILTER (WHERE kind = 'field'), '{}'),
        raise,
        string_agg(format('%I %s', name, type), ', ' ORDER BY kind = 'reason', ordinality)
            FILTER (WHERE kind <> 'source'))
    FROM unnest(columns) WITH ORDINALITY
$$;

COMMENT ON FUNCTION schema_registry._view_query(schema_registry._view_column[], regclass, name, int, text[], boolean) IS
    'internal: the query of a typed view';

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

CREATE OR REPLACE FUNCTION schema_registry._create_view(
    name text, default_schema name, source regclass, message_column name, subject text, path text[], on_error text)
RETURNS regclass
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET quote_all_identifiers = off  -- types are compared as text
AS $$
DECLARE
    view_name text;
    view regclass;
    latest schema_registry.subject_version;
    columns schema_registry._view_column[];
    query text;
    commented record;
BEGIN
    IF num_nulls(name, source, message_column, subject, path, on_error) > 0 THEN
        RAISE EXCEPTION 'arguments of create_view must not be null' USING ERRCODE = 'invalid_parameter_value';
    ELSIF lower(on_error) NOT IN ('null', 'error') THEN
        RAISE EXCEPTION 'on_error must be ''null'' or ''error'', not %', quote_literal(on_error)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;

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

    view_name := schema_registry._view_name(name, default_schema, source);
    view := to_regclass(view_name);
    IF view IS NOT NULL THEN
        IF view = source OR NOT EXISTS (SELECT FROM schema_registry._view_origins(view) WHERE kind = 'reason') THEN
            RAISE EXCEPTION 'relation % already exists', view
                USING ERRCODE = 'duplicate_table', DETAIL = 'Only a view that create_view made is replaced.';
        END IF;
        -- Locks the view alone, where LOCK TABLE would lock its source as well.
        EXECUTE format('ALTER VIEW %s OWNER TO %s', view, (SELECT relowner::regrole FROM pg_class WHERE oid = view));
        view := view_name::regclass;
    END IF;

    latest := schema_registry.get_version(subject);
    columns := schema_registry._view_columns(view, source, message_column, latest.schema_id, path);
    query := schema_registry._view_query(columns, source, message_column, latest.schema_id, path,
                                         lower(on_error) = 'error');
    IF view IS NULL THEN
        EXECUTE format('CREATE VIEW %s AS %s', view_name, query);
    ELSE
        PERFORM schema_registry._replace_view(view, query, columns);
    END IF;

    FOR commented IN SELECT c.name, c.doc FROM unnest(columns) c WHERE c.doc IS NOT NULL LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', view_name, commented.name, commented.doc);
    END LOOP;
    PERFORM schema_registry._warn_of_unreadable(latest.subject, latest.schema_id);
    RETURN view_name::regclass;
END
$$;

COMMENT ON FUNCTION schema_registry._create_view(text, name, regclass, name, text, text[], text) IS
    'internal: create_view, under a fixed search path';

-- This has no search_path of its own, because an unqualified name belongs in the caller's schema.
CREATE OR REPLACE FUNCTION schema_registry.create_view(
    name text, source regclass, message_column name, subject text,
    path text[] DEFAULT '{}', on_error text DEFAULT 'null')
RETURNS regclass
LANGUAGE sql COST 10000
RETURN schema_registry._create_view(
    name, pg_catalog.current_schema(), source, message_column, subject, path, on_error);

COMMENT ON FUNCTION schema_registry.create_view(text, regclass, name, text, text[], text) IS
    'create or update a view with a typed column for each field of a subject''s latest version';

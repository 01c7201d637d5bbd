/*
 * The functions that typed views, their indexes and their statistics call, and the way back
 * from those calls to the arguments that made them. Dumps hold the calls, so they cannot change.
 *
 * None is strict in "type", which is a NULL that only gives the result its type.
 */

CREATE OR REPLACE FUNCTION schema_registry._field_support(request internal) RETURNS internal
AS 'MODULE_PATHNAME', 'schema_registry_field_support' LANGUAGE c STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._field_support IS 'internal: lets the planner use an index for _field';

CREATE OR REPLACE FUNCTION schema_registry._field(
    message bytea, reading jsonb, types regtype[], path text[], type anyelement, source regclass)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_field' LANGUAGE c STABLE PARALLEL SAFE COST 20
SUPPORT schema_registry._field_support;
COMMENT ON FUNCTION schema_registry._field IS 'internal: a column of a typed view';

CREATE OR REPLACE FUNCTION schema_registry._indexed_field(
    message bytea, reading jsonb, types regtype[], path text[], type anyelement)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_indexed_field' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION schema_registry._indexed_field IS 'internal: as _field, but an unknown schema is an error';

CREATE OR REPLACE FUNCTION schema_registry._reason(message bytea, reading jsonb, types regtype[], options jsonb)
RETURNS text
AS 'MODULE_PATHNAME', 'schema_registry_reason' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION schema_registry._reason IS
    'internal: why a row of a typed view is bad; options records the rest of the view''s arguments';

CREATE OR REPLACE FUNCTION schema_registry._is_shown(message bytea, reading jsonb, types regtype[]) RETURNS boolean
AS 'MODULE_PATHNAME', 'schema_registry_is_shown' LANGUAGE c STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION schema_registry._is_shown IS 'internal: false for a well-formed message of another event type';

-- Its lower cost puts it ahead of conditions on fields, which would pass over a bad row.
CREATE OR REPLACE FUNCTION schema_registry._require_good(message bytea, reading jsonb, types regtype[]) RETURNS boolean
AS 'MODULE_PATHNAME', 'schema_registry_require_good' LANGUAGE c STABLE PARALLEL SAFE COST 19;
COMMENT ON FUNCTION schema_registry._require_good IS 'internal: true, or the error of a bad row';

CREATE OR REPLACE FUNCTION schema_registry._view_row(message bytea, reader_id int, path text[], fields text[], raise boolean)
RETURNS record
AS 'MODULE_PATHNAME', 'schema_registry_view_row'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry._view_row(bytea, int, text[], text[], boolean) IS
    'internal: the fields of one row of a view of version 1.0, and the reason if it is bad';

CREATE OR REPLACE FUNCTION schema_registry._view_origins(view regclass)
RETURNS TABLE (attnum smallint, kind text, origin text)
AS 'MODULE_PATHNAME', 'schema_registry_view_origins'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION schema_registry._view_origins(regclass) IS
    'internal: which columns of a view come from its source or from _view_row';

CREATE OR REPLACE FUNCTION schema_registry._stored_calls(catalog regclass, object oid, with_text boolean DEFAULT false)
RETURNS TABLE (function text, attnum smallint, relation regclass, message_column text, reading jsonb, types regtype[],
               path text[], options jsonb, reader_id int, raise boolean, call text)
AS 'MODULE_PATHNAME', 'schema_registry_stored_calls' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 10;
COMMENT ON FUNCTION schema_registry._stored_calls IS 'internal: the calls of these functions in a view, an index or statistics';

-- For a view of version 1.0, types is NULL.
CREATE OR REPLACE FUNCTION schema_registry._view_definition(
    view regclass, OUT source regclass, OUT message_column text, OUT reading jsonb, OUT types regtype[], OUT options jsonb)
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT relation, message_column, coalesce(reading, jsonb_build_object('reader', reader_id, 'path', path)), types,
           coalesce(options, jsonb_build_object('on_error', CASE WHEN raise THEN 'error' ELSE 'null' END))
    FROM schema_registry._stored_calls('pg_class', view)
    WHERE function IN ('_reason', '_view_row')
    LIMIT 1
$$;
COMMENT ON FUNCTION schema_registry._view_definition IS 'internal: what a typed view was made with; NULLs for any other relation';

CREATE OR REPLACE FUNCTION schema_registry._typed_views() RETURNS SETOF regclass
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT c.oid::regclass
    FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class c ON c.oid = r.ev_class
    WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_proc'::regclass AND c.relkind = 'v'
      AND d.refobjid IN ('schema_registry._reason'::regproc, 'schema_registry._view_row'::regproc)
$$;
COMMENT ON FUNCTION schema_registry._typed_views IS 'internal: the views that make these calls';

CREATE OR REPLACE FUNCTION schema_registry._call_arguments(message_column text, reading jsonb, types regtype[])
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%I, %L, ARRAY[%s]::pg_catalog.regtype[]', message_column, reading,
                  string_agg(format('%L::pg_catalog.regtype', type), ', ' ORDER BY place))
    FROM unnest(types) WITH ORDINALITY t (type, place)
$$;
COMMENT ON FUNCTION schema_registry._call_arguments IS 'internal: how each of these calls begins';

-- Without a source, the form for an index.
CREATE OR REPLACE FUNCTION schema_registry._field_call(arguments text, path text[], type regtype, source regclass)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(CASE WHEN source IS NULL THEN 'schema_registry._indexed_field(%s, %L, NULL::%s)'
                       ELSE 'schema_registry._field(%s, %L, NULL::%s, %L)' END,
                  arguments, path, format_type(type, -1), source)
$$;
COMMENT ON FUNCTION schema_registry._field_call IS 'internal: the text of a call that gives a field';

CREATE OR REPLACE FUNCTION schema_registry._strings(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT jsonb_path_query(list, '$[*]') #>> '{}')
$$;
COMMENT ON FUNCTION schema_registry._strings IS 'internal: a list in a reading, which may be missing';

CREATE OR REPLACE FUNCTION schema_registry._column_path(reading jsonb, kind text, origin text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE kind WHEN 'also' THEN string_to_array(origin, '.')
                     WHEN 'field' THEN schema_registry._strings(reading -> 'path') || origin END
$$;
COMMENT ON FUNCTION schema_registry._column_path IS 'internal: the keys that lead from the whole event to a column';

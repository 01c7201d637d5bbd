/*
 * The rows that the console shows: those of typed views, of sinks' tables and of their rejects.
 *
 * A request names a relation and a column, which are looked up here. Its values are only ever
 * parameters. Values go out as text, because JavaScript would round a number.
 */

CREATE OR REPLACE FUNCTION schema_registry._console_sink_relations() RETURNS SETOF schema_registry._console_table
LANGUAGE sql STABLE ROWS 20 SET search_path = schema_registry, pg_temp SET jit = off AS $$
    SELECT format('%I.%I', s.target_schema, t.name), t.kind, c.oid::regclass,
           CASE WHEN t.kind = 'rejects' OR s.mode = 'log' THEN 'value'::name END, s.name,
           ARRAY(SELECT DISTINCT _sink_subject(s, topic)
                 FROM unnest(CASE WHEN t.topic IS NULL THEN s.topics ELSE ARRAY[t.topic] END) topic
                 WHERE topic NOT LIKE '^%' OR s.subject IS NOT NULL),
           NULL::integer, NULL::integer, false,
           has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE'), pg_has_role(c.relowner, 'USAGE')
    FROM schema_registry_kafka.sinks s,
         LATERAL (SELECT table_name, 'table', topic FROM schema_registry_kafka.targets WHERE sink = s.name
                  UNION ALL SELECT (s.name || '_rejects')::name, 'rejects', NULL) t (name, kind, topic),
         pg_class c
    WHERE c.oid = _table(s.target_schema, t.name)
$$;
COMMENT ON FUNCTION schema_registry._console_sink_relations IS 'internal: the tables of the role''s sinks';

CREATE OR REPLACE FUNCTION schema_registry._console_relations() RETURNS SETOF schema_registry._console_table
LANGUAGE sql STABLE ROWS 20 SET search_path = schema_registry, pg_temp SET jit = off AS $$
    SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname), 'view', source, message_column, NULL,
           array_remove(ARRAY[subject::text COLLATE "default"], NULL), version, latest_version, needs_refresh,
           has_table_privilege(view, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE'), pg_has_role(c.relowner, 'USAGE')
    FROM typed_views JOIN pg_class c ON c.oid = view
    WHERE c.relpersistence <> 't'
  UNION ALL
    SELECT * FROM _console_sink_relations()
$$;
COMMENT ON FUNCTION schema_registry._console_relations IS 'internal: the typed views, and those';

CREATE OR REPLACE FUNCTION schema_registry._console_tables() RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT coalesce(json_agg(t ORDER BY t.name COLLATE "C"), '[]') FROM _console_relations() t
$$;
COMMENT ON FUNCTION schema_registry._console_tables IS 'internal: the same, as a reply';

CREATE OR REPLACE FUNCTION schema_registry._console_relation(name text) RETURNS schema_registry._console_table
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    shown _console_table := (SELECT t FROM _console_relations() t WHERE t.name = _console_relation.name LIMIT 1);
BEGIN
    IF shown.name IS NULL THEN
        RAISE EXCEPTION '% is not a typed view, or a table of one of your sinks', name USING ERRCODE = 'undefined_object';
    ELSIF NOT shown.is_readable THEN
        RAISE EXCEPTION 'permission denied for %', name USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN shown;
END
$$;
COMMENT ON FUNCTION schema_registry._console_relation IS 'internal: the one of those with a name, if the role may read it';

CREATE OR REPLACE FUNCTION schema_registry._pages(relation regclass, OUT total bigint, OUT longest bigint)
LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT sum(pages), max(pages)
    FROM (SELECT pg_relation_size(part) / current_setting('block_size')::integer
          FROM (SELECT relation UNION SELECT relid FROM pg_partition_tree(relation)) parts (part)) sizes (pages)
$$;
COMMENT ON FUNCTION schema_registry._pages IS 'internal: the pages of a table with its partitions, and of the largest of them';

/*
 * Whether to read a relation's source itself, which shows where each row is stored, and its message.
 * For a view that takes a role that sees every row there.
 */
CREATE OR REPLACE FUNCTION schema_registry._console_reads_source(shown schema_registry._console_table) RETURNS boolean
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT shown.kind <> 'view'
        OR relkind IN ('r', 'p', 'm') AND has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')
           AND NOT row_security_active(oid) AND (_view_definition(shown.name::regclass)).types IS NOT NULL
    FROM pg_class WHERE oid = shown.source
$$;
COMMENT ON FUNCTION schema_registry._console_reads_source IS 'internal: whether the console may go past a view to its source';

CREATE OR REPLACE FUNCTION schema_registry._console_columns(shown schema_registry._console_table, from_source boolean)
RETURNS SETOF schema_registry._console_column
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    relation regclass := shown.name;
BEGIN
    IF shown.kind = 'view' THEN
        RETURN QUERY
        SELECT c.name, format_type(c.type::regtype, -1), replace(c.kind, 'also', 'field'),
               CASE WHEN NOT from_source THEN quote_ident(c.name)
                    WHEN c.kind = 'source' THEN quote_ident(c.origin)
                    WHEN c.kind = 'reason' THEN format('_reason(%s, %L)', arguments, d.options)
                    ELSE format('%s::%s', _field_call(arguments, c.path, c.type::regtype, shown.source), c.type) END
        FROM _shown_columns(relation) c, _view_definition(relation) d, _call_arguments(d.message_column, d.reading, d.types) arguments
        ORDER BY c.attnum;
    ELSE
        RETURN QUERY
        SELECT attname::text COLLATE "default",
               CASE WHEN attname = shown.message_column THEN 'jsonb' ELSE format_type(atttypid, -1) END,
               CASE WHEN shown.kind = 'rejects' AND attname = 'reason' THEN 'reason'
                    WHEN attname = shown.message_column THEN 'field'
                    WHEN shown.message_column IS NOT NULL OR attname IN ('_topic', '_partition', '_offset', '_timestamp') THEN 'source'
                    ELSE 'field' END,
               format(CASE WHEN attname = shown.message_column THEN 'try_decode(%I)' ELSE '%I' END, attname) COLLATE "default"
        FROM pg_attribute
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND (shown.kind, attname) <> ('rejects', 'key_hash')
        ORDER BY attnum;
        IF shown.kind = 'table' AND shown.message_column IS NOT NULL THEN
            RETURN NEXT ('decode_error', 'text', 'reason', 'decode_error(value)')::_console_column;
        END IF;
    END IF;
    IF from_source AND shown.message_column IS NOT NULL THEN
        RETURN NEXT ('', 'bytea', 'message', quote_ident(shown.message_column))::_console_column;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._console_columns IS 'internal: what the console shows of each row';

/*
 * What puts the latest rows first, and tells rows apart. No part is ever NULL. In order of choice: a key
 * that counts up; a time, if an index or a small table makes that cheap; the place of the row in
 * its table; and for a role that sees only the view, whatever its columns offer.
 */
CREATE OR REPLACE FUNCTION schema_registry._console_order(
    shown schema_registry._console_table, columns schema_registry._console_column[], from_source boolean)
RETURNS schema_registry._console_column[]
LANGUAGE sql SET search_path = schema_registry, pg_temp SET jit = off AS $$
    WITH stored AS (
        SELECT c, attnum, attnotnull, atttypid::regtype AS type, attnum = ANY (pk.conkey) AS is_key,
               ARRAY[attnum] = pk.conkey AND (atthasdef OR attidentity <> '') AND atttypid IN ('int4'::regtype, 'int8'::regtype) AS counts_up,
               EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indkey[0] = attnum AND indisvalid AND indpred IS NULL
                                              AND pg_index_column_has_property(indexrelid, 1, 'orderable')) AS is_indexed
        FROM unnest(columns) c JOIN pg_attribute ON attrelid = shown.source AND quote_ident(attname) = c.expression
        LEFT JOIN pg_constraint pk ON conrelid = attrelid AND contype = 'p'
        WHERE c.kind = 'source' OR c.kind = 'field' AND shown.kind <> 'view'),
    clock AS (
        SELECT ((c).name, (c).type, (c).kind,
                format(CASE WHEN attnotnull THEN '%s' ELSE 'coalesce(%s, ''-infinity'')' END, (c).expression))::_console_column AS c
        FROM stored
        WHERE type IN ('timestamptz'::regtype, 'timestamp'::regtype) AND (c).kind = 'source'
          AND (is_indexed AND attnotnull OR (_pages(shown.source)).total <= 2000
               OR NOT from_source AND NOT EXISTS (SELECT FROM stored WHERE is_key))
        ORDER BY is_indexed DESC, attnum LIMIT 1)
    SELECT coalesce(
        (SELECT array_agg(c) FROM stored WHERE counts_up),
        (SELECT array_agg(c) FROM clock) || CASE WHEN from_source
            THEN ARRAY[('', 'tid', '', 'ctid'), ('', 'oid', '', 'tableoid')]::_console_column[]
            ELSE coalesce((SELECT array_agg(c ORDER BY attnum) FROM stored WHERE is_key),
                          (SELECT array_agg(c ORDER BY attnum) FROM stored WHERE attnotnull AND type IN (
                               'int2'::regtype, 'int4'::regtype, 'int8'::regtype, 'text'::regtype, 'uuid'::regtype))) END)
$$;
COMMENT ON FUNCTION schema_registry._console_order IS 'internal: the key that the console pages by, or NULL';

-- The filter's value is $1.
CREATE OR REPLACE FUNCTION schema_registry._console_condition(columns schema_registry._console_column[], filter jsonb)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    tested _console_column := (SELECT c FROM unnest(columns) c WHERE c.name = filter ->> 'column' LIMIT 1);
    test text := '{"=": "%s = $1::%s", ">=": "%s >= $1::%s", "<=": "%s <= $1::%s", "contains": "_contains((%s)::text, $1)",
                   "is null": "num_nulls(%s) = 1"}'::jsonb ->> (filter ->> 'test');
BEGIN
    PERFORM _require(filter ->> 'column' IS NULL OR tested.name IS NOT NULL AND test IS NOT NULL,
                     'filter', 'It needs one of the columns, and one of the tests that the console offers.');
    RETURN concat_ws(' AND ', 'true', CASE WHEN tested.name IS NOT NULL THEN format(test, tested.expression, tested.type) END,
                     (SELECT c.expression || ' IS NOT NULL' FROM unnest(columns) c
                      WHERE c.kind = 'reason' AND filter @> '{"bad": true}' LIMIT 1));
END
$$;
COMMENT ON FUNCTION schema_registry._console_condition IS 'internal: a filter as a condition';

CREATE OR REPLACE FUNCTION schema_registry._console_cell(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 100
RETURN CASE WHEN length(value) > 20000 THEN left(value, 20000) || '...' ELSE value END;
COMMENT ON FUNCTION schema_registry._console_cell IS 'internal: a value, cut short if it is very long';

/*
 * The query gives each row's cells and its key. $2 is the key to start after; $3 and $4 bound
 * the places of the rows. Only the rows that are returned are turned into text.
 */
CREATE OR REPLACE FUNCTION schema_registry._console_query(
    shown schema_registry._console_table, from_source boolean, columns schema_registry._console_column[],
    key schema_registry._console_column[], filter jsonb, has_start boolean)
RETURNS text
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT concat_ws(' ',
        format('SELECT json_build_object(''cells'', ARRAY[%s], ''key'', ARRAY[%s]::text[]) FROM %s WHERE %s',
               (SELECT string_agg(format('_console_cell((%s)::text)', expression), ', ') FROM unnest(columns)),
               k.texts, CASE WHEN from_source THEN shown.source::text ELSE shown.name END, _console_condition(columns, filter)),
        (SELECT format('AND _is_shown(%s) IS TRUE', _call_arguments(message_column, reading, types))
         FROM _view_definition(shown.name::regclass) WHERE from_source AND reading ? 'only'),
        CASE WHEN has_start AND key IS NOT NULL THEN format('AND (%s) < (%s)', k.list, k.start) END,
        CASE WHEN key[1].expression = 'ctid' THEN 'AND ctid >= $3 AND ctid < $4' END,
        'ORDER BY ' || k.descending, 'LIMIT $5')
    FROM (SELECT string_agg(expression, ', ') AS list, string_agg(expression || '::text', ', ') AS texts,
                 string_agg(expression || ' DESC', ', ') AS descending,
                 string_agg(format('$2[%s]::%s', ordinality, type), ', ') AS start
          FROM unnest(key) WITH ORDINALITY) k
$$;
COMMENT ON FUNCTION schema_registry._console_query IS 'internal: the query for a page of rows';

/*
 * By place, the table is read backwards in stretches that grow while nothing is found. After a second
 * the reply says how far it has come, so that a filter which matches little never runs out of time.
 */
CREATE OR REPLACE FUNCTION schema_registry._console_events(name text, filter jsonb, after jsonb) RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off SET DateStyle = ISO SET extra_float_digits = 1
SET bytea_output = hex AS $$
DECLARE
    page_size CONSTANT integer := 50;
    shown _console_table := _console_relation(name);
    from_source boolean := _console_reads_source(shown);
    columns _console_column[] := ARRAY(SELECT _console_columns(shown, from_source));
    key _console_column[] := _console_order(shown, columns, from_source);
    by_place boolean := key[1].expression IS NOT DISTINCT FROM 'ctid';
    start text[] := CASE WHEN after IS NOT NULL THEN _strings(after) END;
    query text := _console_query(shown, from_source, columns, key, filter, start IS NOT NULL);
    high bigint := CASE WHEN by_place THEN coalesce((start[1]::point)[0]::bigint + 1, (_pages(shown.source)).longest) ELSE 0 END;
    stretch bigint := 8;
    low bigint;
    deadline timestamptz := clock_timestamp() + '1 s';
    rows json[] := '{}';
    found_row json;
BEGIN
    LOOP
        low := greatest(high - stretch, 0);
        FOR found_row IN EXECUTE query USING filter ->> 'value', start, format('(%s,0)', low)::tid, format('(%s,0)', high)::tid,
                                             page_size - cardinality(rows)
        LOOP
            rows := rows || found_row;
        END LOOP;
        EXIT WHEN low = 0 OR cardinality(rows) = page_size OR clock_timestamp() > deadline;
        high := low;
        stretch := least(stretch * 2, 8192);
    END LOOP;

    RETURN json_build_object(
        'columns', ARRAY(SELECT json_build_object('name', c.name, 'type', c.type, 'kind', c.kind) FROM unnest(columns) c),
        'order', key[1].name, 'rows', ARRAY(SELECT r -> 'cells' FROM unnest(rows) r),
        'next', CASE WHEN cardinality(rows) = page_size AND key IS NOT NULL THEN rows[page_size] -> 'key'
                     WHEN low > 0 THEN json_build_array(format('(%s,0)', low), '0') END);
END
$$;
COMMENT ON FUNCTION schema_registry._console_events IS 'internal: a page of the latest rows that pass a filter';

-- Of a table too large to decode in a moment, it reads a sample of the pages and scales the counts up.
CREATE OR REPLACE FUNCTION schema_registry._console_usage(name text) RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off AS $$
DECLARE
    shown _console_table := _console_relation(name);
    share float8 := least(2000.0 / nullif((_pages(shown.source)).total, 0), 1);
    counts json;
BEGIN
    PERFORM _require(shown.message_column IS NOT NULL, 'table', 'It holds no messages.');
    EXECUTE format(
        'SELECT json_agg(json_build_object(
             ''schema_id'', schema_id, ''messages'', round(messages / $1), ''bytes'', round(bytes / $1), ''bad'', round(bad / $1),
             ''versions'', ARRAY(SELECT json_build_object(''subject'', v.subject, ''version'', v.version) FROM versions v
                                 WHERE v.schema_id = u.schema_id ORDER BY v.subject = ANY ($2) DESC, v.subject LIMIT 5)))
         FROM (%s) u',
        _usage_query(format('SELECT %I FROM %s %s', shown.message_column, shown.source,
                            CASE WHEN share < 1 THEN 'TABLESAMPLE SYSTEM (100 * $1) REPEATABLE (0)' END)))
    INTO counts USING share, shown.subjects;
    RETURN json_build_object('share', share, 'schemas', coalesce(counts, '[]'));
END
$$;
COMMENT ON FUNCTION schema_registry._console_usage IS 'internal: usage, of the messages behind a relation';

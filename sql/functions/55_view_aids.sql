/*
 * Indexes and statistics for typed views, here called aids.
 *
 * An aid is on the view's source. It serves every view that makes the same call on that
 * table, and nothing else ties the two together.
 */

CREATE OR REPLACE FUNCTION schema_registry._view_aids()
RETURNS TABLE (catalog regclass, object oid, relation regclass, function text, path text[], views regclass[])
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    WITH views AS MATERIALIZED (
        SELECT * FROM schema_registry._typed_views() view, schema_registry._view_definition(view)
    )
    SELECT d.classid::regclass, d.objid, c.relation, c.function, c.path,
           ARRAY(SELECT v.view FROM views v
                 WHERE (v.message_column, v.reading, v.types) = (c.message_column, c.reading, c.types)
                   AND v.options = coalesce(c.options, v.options)
                   AND (v.source = c.relation OR v.source IN (SELECT pg_partition_ancestors(c.relation))))
    FROM (SELECT DISTINCT classid, objid FROM pg_depend
          WHERE classid IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass) AND refclassid = 'pg_proc'::regclass
            AND refobjid IN ('schema_registry._field'::regproc, 'schema_registry._indexed_field'::regproc,
                             'schema_registry._reason'::regproc, 'schema_registry._is_shown'::regproc)) d,
         schema_registry._stored_calls(d.classid, d.objid) c
    WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE d.classid = 'pg_class'::regclass AND inhrelid = d.objid)
$$;
COMMENT ON FUNCTION schema_registry._view_aids IS 'internal: each call in an aid, and the views that it serves';

-- Building an index again may take hours, so only its owner drops one.
CREATE OR REPLACE FUNCTION schema_registry._drop_unused_aids() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    aid record;
BEGIN
    FOR aid IN
        SELECT DISTINCT a.catalog, (pg_identify_object(a.catalog, a.object, 0)).identity
        FROM schema_registry._view_aids() a JOIN pg_class c ON c.oid = a.relation
        WHERE a.views = '{}' AND pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_other_temp_schema(c.relnamespace)
        ORDER BY 2
    LOOP
        IF aid.catalog = 'pg_class'::regclass THEN
            RAISE NOTICE 'no typed view uses index %', aid.identity
                USING HINT = format('Unless you will create the view again, run DROP INDEX %s.', aid.identity);
        ELSE
            EXECUTE format('DROP STATISTICS IF EXISTS %s', aid.identity);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._drop_unused_aids IS
    'internal: drop the statistics that no typed view uses, and point out such indexes';

-- This runs for every role's DDL, including roles that may not use the extension.
CREATE OR REPLACE FUNCTION schema_registry._after_drop() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE object_type = 'view') THEN
        PERFORM schema_registry._drop_unused_aids();
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._after_drop IS 'internal: let the statistics of a typed view go with it';

-- While a view's index exists, the server takes _field for its immutable twin, and would let an index of one's own call it.
CREATE OR REPLACE FUNCTION schema_registry._guard_index() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() command JOIN pg_depend d USING (classid, objid)
               WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = 'schema_registry._field'::regproc) THEN
        RAISE EXCEPTION 'cannot use a typed view''s own expression in an index'
            USING ERRCODE = 'invalid_object_definition', HINT = 'Call schema_registry.create_index.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_index IS 'internal: refuse an index on _field';

CREATE OR REPLACE FUNCTION schema_registry._aided_view(
    view regclass, OUT source regclass, OUT message_column text, OUT reading jsonb, OUT types regtype[], OUT options jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT * INTO source, message_column, reading, types, options FROM schema_registry._view_definition(view);
    IF source IS NULL THEN
        RAISE EXCEPTION '% is not a typed view', view USING ERRCODE = 'wrong_object_type';
    ELSIF types IS NULL THEN
        RAISE EXCEPTION 'view % has the form of version 1.0', view
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Call schema_registry.refresh_views() first.';
    ELSIF (SELECT relkind NOT IN ('r', 'p', 'm') FROM pg_class WHERE oid = source) THEN
        RAISE EXCEPTION 'the source of view % is not a table', view
            USING ERRCODE = 'wrong_object_type', DETAIL = format('Indexes and statistics would have to be on %s.', source);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._aided_view IS 'internal: the definition of a view that can have aids, or an error';

CREATE OR REPLACE FUNCTION schema_registry._source_tables(source regclass) RETURNS SETOF pg_class
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_class
    WHERE oid IN (SELECT source UNION SELECT relid FROM pg_partition_tree(source)) AND relkind <> 'f'
    ORDER BY oid
$$;
COMMENT ON FUNCTION schema_registry._source_tables IS 'internal: a table and its partitions';

-- jsonb is left out, as building it is slow and its statistics say little.
CREATE OR REPLACE FUNCTION schema_registry._statistics_wanted(view regclass)
RETURNS TABLE (name text, function text, path text[], expression text)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
    SELECT wanted.*
    FROM schema_registry._aided_view(view) d,
         schema_registry._call_arguments(d.message_column, d.reading, d.types) arguments,
    LATERAL (
        SELECT name, '_field', path,
               format('%s::%s', schema_registry._field_call(arguments, path, type::regtype, d.source), type)
        FROM schema_registry._shown_columns(view)
        WHERE path IS NOT NULL AND type NOT IN ('json', 'jsonb')
      UNION ALL
        SELECT 'decode_error', '_reason', NULL, format('schema_registry._reason(%s, %L)', arguments, d.options)
      UNION ALL
        SELECT 'type', '_is_shown', NULL, format('schema_registry._is_shown(%s)', arguments)
        WHERE d.reading ? 'only'
    ) wanted
$$;
COMMENT ON FUNCTION schema_registry._statistics_wanted IS 'internal: the expressions of a typed view that the planner estimates';

-- The planner estimates a condition for each partition, so each has statistics of its own.
CREATE OR REPLACE FUNCTION schema_registry.analyze_view(view regclass) RETURNS void
LANGUAGE plpgsql STRICT COST 10000 SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
    source regclass := (schema_registry._aided_view(view)).source;
    missing record;
    statistics text;
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = source), 'USAGE') THEN
        RAISE EXCEPTION 'must be owner of table %', source USING ERRCODE = 'insufficient_privilege';
    END IF;
    FOR missing IN
        SELECT t.oid::regclass AS relation, t.relname, t.relnamespace, t.relowner, w.name, w.expression
        FROM schema_registry._source_tables(source) t CROSS JOIN schema_registry._statistics_wanted(view) w
        WHERE (t.oid, w.function, coalesce(w.path, '{}')) NOT IN (
            SELECT a.relation, a.function, coalesce(a.path, '{}') FROM schema_registry._view_aids() a WHERE view = ANY (a.views))
    LOOP
        statistics := format('%s.%I', missing.relnamespace::regnamespace, schema_registry._free_name(
            format('%s_%s_stat', missing.relname, missing.name),
            ARRAY(SELECT stxname::text FROM pg_statistic_ext WHERE stxnamespace = missing.relnamespace)));
        EXECUTE format('CREATE STATISTICS %s ON (%s) FROM %s', statistics, missing.expression, missing.relation);
        EXECUTE format('ALTER STATISTICS %s OWNER TO %s', statistics, missing.relowner::regrole);
    END LOOP;
    EXECUTE format('ANALYZE %s', source);
END
$$;
COMMENT ON FUNCTION schema_registry.analyze_view IS 'give the planner statistics on the columns of a typed view';

-- Whether a row is good depends on every column, so all their types must read a value alike for ever.
-- Dates and times do, since they are read under fixed settings.
CREATE OR REPLACE FUNCTION schema_registry._check_indexable_types(types regtype[]) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changeable regtype := (
        SELECT min(t.oid)
        FROM pg_type t
        JOIN pg_type e ON e.oid = CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END
        JOIN pg_proc input ON input.oid = e.typinput
        WHERE t.oid = ANY (types) AND input.provolatile <> 'i'
          AND NOT (e.typnamespace = 'pg_catalog'::regnamespace AND e.typcategory IN ('D', 'T', 'R')));
BEGIN
    IF changeable IS NOT NULL THEN
        RAISE EXCEPTION 'cannot index a view that has a column of type %', changeable
            USING ERRCODE = 'feature_not_supported',
                  DETAIL = 'Which values fit that type can change, and with it which rows are bad.',
                  HINT = 'Leave it out of column_types, and cast the column in your queries.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_indexable_types IS 'internal: refuse column types that could make an index stale';

CREATE OR REPLACE FUNCTION schema_registry._check_known_ids(source regclass, message_column text) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unknown int[];
BEGIN
    EXECUTE format($query$
        SELECT array_agg(id ORDER BY id)
        FROM (SELECT DISTINCT CASE WHEN length(header) = 5 AND schema_registry._framing(header) = 'confluent'
                                   THEN schema_registry.schema_id(header) END
              FROM (SELECT substr(%I, 1, 5) FROM %s) headers (header)) named (id)
        WHERE id >= 0 AND NOT EXISTS (SELECT FROM schema_registry.schemas s WHERE s.id = named.id)
    $query$, message_column, source) INTO unknown;
    IF unknown IS NOT NULL THEN
        RAISE EXCEPTION 'table % has messages with unknown schema ids: %', source,
                array_to_string(unknown[:20], ', ') || CASE WHEN cardinality(unknown) > 20 THEN ', ...' ELSE '' END
            USING ERRCODE = 'undefined_object', DETAIL = 'An index would be wrong once those schemas arrive.',
                  HINT = 'Import the schemas, or delete the messages.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_known_ids IS 'internal: refuse a table whose messages name unknown schema ids';

CREATE OR REPLACE FUNCTION schema_registry._index_key(view regclass, arguments text, name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shown record;
BEGIN
    SELECT * INTO shown FROM schema_registry._shown_columns(view) s WHERE s.name = _index_key.name;
    CASE shown.kind
        WHEN 'source' THEN
            RETURN quote_ident(shown.origin);
        WHEN 'field', 'also' THEN
            RETURN format('(%s::%s)', schema_registry._field_call(arguments, shown.path, shown.type::regtype, NULL), shown.type);
        WHEN 'reason' THEN
            RAISE EXCEPTION 'cannot index column "%"', name
                USING ERRCODE = 'feature_not_supported', DETAIL = 'The wording of a reason can change.';
        ELSE
            RAISE EXCEPTION 'column "%" of view % does not exist', name, view USING ERRCODE = 'undefined_column';
    END CASE;
END
$$;
COMMENT ON FUNCTION schema_registry._index_key IS 'internal: a column of a typed view as the key of an index on its source';

CREATE OR REPLACE FUNCTION schema_registry._free_relation_name(wanted text, neighbour regclass) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT schema_registry._free_name(wanted, ARRAY(
        SELECT relname::text FROM pg_class WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = neighbour)))
$$;
COMMENT ON FUNCTION schema_registry._free_relation_name IS 'internal: a name that is free in a relation''s schema';

CREATE OR REPLACE FUNCTION schema_registry.create_index(
    view regclass, columns text[], method text DEFAULT 'btree', "execute" boolean DEFAULT true)
RETURNS text
LANGUAGE plpgsql COST 10000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition record;
    keys text;
    creation text;
BEGIN
    IF num_nulls(view, method, "execute") > 0 OR coalesce(cardinality(columns), 0) = 0 THEN
        RAISE EXCEPTION 'create_index needs a view, columns and a method' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    definition := schema_registry._aided_view(view);
    IF EXISTS (SELECT FROM pg_inherits JOIN pg_class ON oid = inhparent WHERE oid = definition.source AND relkind = 'r') THEN
        RAISE EXCEPTION 'an index on % would not cover the tables that inherit from it', definition.source
            USING ERRCODE = 'feature_not_supported';
    END IF;
    SELECT format('USING %I (%s)', lower(method),
                  string_agg(schema_registry._index_key(view, arguments, name), ', ' ORDER BY place))
    INTO keys
    FROM unnest(columns) WITH ORDINALITY c (name, place),
         schema_registry._call_arguments(definition.message_column, definition.reading, definition.types) arguments;
    IF EXISTS (SELECT FROM schema_registry._shown_columns(view) WHERE name = ANY (columns) AND kind <> 'source') THEN
        PERFORM schema_registry._check_indexable_types(definition.types);
        PERFORM schema_registry._check_known_ids(definition.source, definition.message_column);
    END IF;

    creation := format('CREATE INDEX %I ON %s %s', schema_registry._free_relation_name(
                           format('%s_%s_idx', (SELECT relname FROM pg_class WHERE oid = view), array_to_string(columns, '_')),
                           definition.source),
                       definition.source, keys);
    IF "execute" THEN
        EXECUTE creation;
        RETURN creation;
    END IF;

    -- A partitioned table cannot be indexed concurrently, but adopts the indexes of its partitions.
    RETURN (SELECT string_agg(CASE WHEN relkind = 'p' THEN creation
                                   WHEN oid = definition.source THEN regexp_replace(creation, 'INDEX', 'INDEX CONCURRENTLY')
                                   ELSE format('CREATE INDEX CONCURRENTLY ON %s %s', oid::regclass, keys) END,
                              E';\n' ORDER BY relkind = 'p', oid)
            FROM schema_registry._source_tables(definition.source)
            WHERE relkind <> 'p' OR oid = definition.source);
END
$$;
COMMENT ON FUNCTION schema_registry.create_index IS 'index the source of a typed view for queries on the view''s columns';

-- What follows USING in the index's statement, with the view's calls, old or new, spelled as
-- create_index would now. NULL if a field is gone.
CREATE OR REPLACE FUNCTION schema_registry._moved_index_keys(
    index regclass, view regclass, reading jsonb, types regtype[], columns schema_registry._view_column[])
RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp SET DateStyle = ISO SET extra_float_digits = 3 SET array_nulls = on AS $$
DECLARE
    old record := schema_registry._view_definition(view);
    keys text := substring(pg_get_indexdef(index) FROM '^(?:[^"]|"[^"]*")*? (USING .*)$');
    moved record;
BEGIN
    FOR moved IN
        SELECT stored.call, CASE WHEN is_old THEN was.type ELSE c.type END AS old_type, c.type, c.path
        FROM schema_registry._stored_calls('pg_class', index, with_text => true) stored
        CROSS JOIN LATERAL (SELECT (stored.reading, stored.types) = (old.reading, old.types)) o (is_old)
        LEFT JOIN schema_registry._shown_columns(view) was ON was.path = stored.path
        LEFT JOIN (SELECT *, schema_registry._column_path(reading, kind, origin) AS path FROM unnest(columns)) c
               ON CASE WHEN is_old THEN c.old_attnum = was.attnum ELSE c.path = stored.path END
        WHERE stored.message_column = old.message_column
          AND (is_old OR (stored.reading, stored.types) = (_moved_index_keys.reading, _moved_index_keys.types))
    LOOP
        IF moved.path IS NULL THEN
            RETURN NULL;
        END IF;
        -- A key that has a type modifier is the call in a cast.
        keys := replace(replace(keys, format('(%s)::%s', moved.call, moved.old_type), moved.call), moved.call,
                        format('(%s::%s)', schema_registry._field_call(
                            schema_registry._call_arguments(old.message_column, reading, types),
                            moved.path, moved.type::regtype, NULL), moved.type));
    END LOOP;
    RETURN keys;
END
$$;
COMMENT ON FUNCTION schema_registry._moved_index_keys IS 'internal: the definition of an index, for a view''s new reading';

-- Another reading can make other rows bad. The old indexes go last, since dropping one locks out the table's readers.
CREATE OR REPLACE FUNCTION schema_registry._move_indexes(
    view regclass, reading jsonb, types regtype[], columns schema_registry._view_column[])
RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET default_tablespace = '' AS $$
DECLARE
    old record;
    successor text;
    endings text[] := '{}';
    ending text;
BEGIN
    FOR old IN
        SELECT c.oid::regclass AS index, c.relname, c.relnamespace, i.indrelid::regclass AS relation, i.indisunique, t.spcname, a.is_shared,
               pg_has_role(c.relowner, 'USAGE') AS is_own, obj_description(c.oid, 'pg_class') AS comment,
               schema_registry._moved_index_keys(c.oid, view, reading, types, columns) AS keys
        FROM (SELECT object, bool_or(cardinality(views) > 1) AS is_shared FROM schema_registry._view_aids()
              WHERE catalog = 'pg_class'::regclass AND view = ANY (views) GROUP BY object) a
        JOIN pg_index i ON i.indexrelid = a.object JOIN pg_class c ON c.oid = a.object
        LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
        ORDER BY c.relname
    LOOP
        IF old.is_own AND NOT old.is_shared THEN
            endings := endings || format('DROP INDEX %s', old.index);
        END IF;
        IF old.keys IS NULL THEN
            RAISE WARNING 'view % loses index %, since one of its fields is gone', view, old.index;
            CONTINUE;
        END IF;

        -- Another view may have moved first.
        CONTINUE WHEN EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = old.relation AND indexrelid <> old.index AND indisvalid AND indisunique = old.indisunique
              AND indexrelid IN (SELECT object FROM schema_registry._view_aids() WHERE NOT view = ANY (views))
              AND schema_registry._moved_index_keys(indexrelid, view, reading, types, columns) = old.keys);
        IF old.is_shared AND NOT old.is_own THEN
            RAISE WARNING 'view % loses index %, which only the owner of table % can build again', view, old.index, old.relation
                USING HINT = 'The view gets it back when another view that uses it is moved to the same version.';
            CONTINUE;
        END IF;

        PERFORM schema_registry._check_safe_to_parse('pg_class', old.index), schema_registry._check_indexable_types(types);
        RAISE NOTICE 'rebuilding index % for the new definition of view %', old.index, view;
        successor := schema_registry._free_relation_name(old.relname, old.relation);
        PERFORM set_config('default_tablespace', coalesce(old.spcname, ''), true);
        EXECUTE format('CREATE %s INDEX %I ON %s %s', CASE WHEN old.indisunique THEN 'UNIQUE' END, successor, old.relation, old.keys);
        successor := format('%s.%I', old.relnamespace::regnamespace, successor);
        EXECUTE format('COMMENT ON INDEX %s IS %L', successor, old.comment);
        IF NOT old.is_shared THEN
            endings := endings || format('ALTER INDEX %s RENAME TO %I', successor, old.relname);
        END IF;
    END LOOP;
    FOREACH ending IN ARRAY endings LOOP
        EXECUTE ending;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._move_indexes IS 'internal: build the indexes of a view again, for its new reading';

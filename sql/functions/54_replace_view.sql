-- Giving an existing view a new query without losing what hangs on it.

CREATE OR REPLACE FUNCTION schema_registry._view_options(view regclass) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
    FROM pg_class, pg_options_to_table(reloptions)
    WHERE oid = view
$$;
COMMENT ON FUNCTION schema_registry._view_options IS 'internal: the WITH clause of a view, or NULL';

-- CREATE OR REPLACE VIEW resets the options that it does not repeat.
CREATE OR REPLACE FUNCTION schema_registry._view_statement(view regclass, query text)
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE OR REPLACE VIEW %s %s AS %s', identity, schema_registry._view_options(view), query)
    FROM pg_identify_object('pg_class'::regclass, view, 0)  -- which names the temporary schema too
$$;

COMMENT ON FUNCTION schema_registry._view_statement(regclass, text) IS
    'internal: the statement that gives a view another query and keeps its options';

CREATE OR REPLACE FUNCTION schema_registry._view_attachments(view regclass, kept_columns text[])
RETURNS SETOF text
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('ALTER TABLE %s OWNER TO %s', view, relowner::regrole) FROM pg_class WHERE oid = view
  UNION ALL
    SELECT format('COMMENT ON %s %s IS %L', upper((pg_identify_object(classoid, view, 0)).type), view, description)
    FROM pg_description WHERE classoid = 'pg_class'::regclass AND objoid = view AND objsubid = 0
  UNION ALL
    SELECT format('COMMENT ON COLUMN %s.%I IS %L', view, attname, description)
    FROM pg_attribute, col_description(view, attnum) description
    WHERE attrelid = view AND attname = ANY (kept_columns) AND description IS NOT NULL
  UNION ALL
    SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = view
  UNION ALL
    SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, column_list, view,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM (SELECT NULL, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = view
          UNION ALL
          SELECT format('(%I)', attname), attacl FROM pg_attribute
          WHERE attrelid = view AND attname = ANY (kept_columns)) grants (column_list, acl),
         aclexplode(acl)
  UNION ALL
    SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', view, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    WHERE adrelid = view AND attname = ANY (kept_columns)
  UNION ALL
    SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = view
  UNION ALL
    SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = view AND rulename <> '_RETURN'
$$;

COMMENT ON FUNCTION schema_registry._view_attachments(regclass, text[]) IS
    'internal: the statements that move grants, comments, rules and the like to a view''s successor';

-- Parsing a constant of an array, row or range type runs the checks of any domain inside it.
CREATE OR REPLACE FUNCTION schema_registry._check_safe_to_parse(catalog regclass, object oid)
RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    untrusted record;
BEGIN
    SELECT t.oid::regtype AS type, t.typowner::regrole AS owner INTO untrusted
    FROM pg_depend d JOIN pg_type t ON d.refclassid = 'pg_type'::regclass AND t.oid = d.refobjid
    WHERE d.classid = catalog AND d.objid = object AND (t.typelem <> 0 OR t.typtype IN ('c', 'r', 'm'))
      AND NOT pg_has_role(t.typowner, CURRENT_USER, 'USAGE');
    IF FOUND THEN
        RAISE EXCEPTION 'cannot define % again', pg_describe_object(catalog, object, 0)
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = format('It uses type %s, through which role %s could run code with your privileges.',
                                  untrusted.type, untrusted.owner),
                  HINT = 'Call create_typed_view as that role, or drop the object first.';
    END IF;
    RETURN true;
END
$$;

COMMENT ON FUNCTION schema_registry._check_safe_to_parse(regclass, oid) IS
    'internal: true, or an error if defining an object again could run the code of a less trusted role';

CREATE OR REPLACE FUNCTION schema_registry._readers(view regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT r.ev_class::regclass
    FROM pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = view AND r.ev_class <> view AND r.rulename = '_RETURN'
$$;
COMMENT ON FUNCTION schema_registry._readers IS 'internal: the views and materialized views whose queries name a view';

CREATE OR REPLACE FUNCTION schema_registry._column_names(view regclass) RETURNS text[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = view AND attnum > 0)
$$;
COMMENT ON FUNCTION schema_registry._column_names IS 'internal: the names of a view''s columns';

-- Filling one again may take hours, so that is left to its owner.
CREATE OR REPLACE FUNCTION schema_registry._refuse_materialized_readers(view regclass) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    blockers record;
BEGIN
    WITH RECURSIVE readers (reader, depth) AS (
        SELECT reader, 1 FROM schema_registry._readers(view) reader JOIN pg_class ON oid = reader WHERE relkind = 'm'
      UNION
        SELECT next, depth + 1 FROM readers, schema_registry._readers(reader) next WHERE depth < 100
    )
    SELECT string_agg(reader::text, ', ' ORDER BY reader::text) FILTER (WHERE is_direct) AS names,
           string_agg(format('DROP %s %s;', kind, reader), E'\n' ORDER BY depth DESC, reader) AS drops,
           string_agg(format(E'CREATE %s %s %s AS\n%s\n%s', kind, reader, schema_registry._view_options(reader),
                             pg_get_viewdef(reader), attachments), E'\n' ORDER BY depth, reader) AS creations
    INTO blockers
    FROM (SELECT reader, max(depth) AS depth, min(depth) = 1 AS is_direct FROM readers GROUP BY reader) deepest,
         upper((pg_identify_object('pg_class'::regclass, reader, 0)).type) kind,
         LATERAL (SELECT string_agg(rtrim(statement, ' ;') || ';', E'\n')
                  FROM schema_registry._view_attachments(reader, schema_registry._column_names(reader)) statement) a (attachments);

    IF blockers.names IS NOT NULL THEN
        RAISE EXCEPTION 'cannot drop or retype columns of view % because other objects depend on it', view
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = format('It is read by materialized view %s.', blockers.names),
                  HINT = format(E'Run these statements, less any column that is gone:\n%s\n-- Repeat the call here.\n%s',
                                blockers.drops, blockers.creations);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._refuse_materialized_readers IS
    'internal: an error with the statements to run, if materialized views keep a view from being rebuilt';

-- The queries go by name, as a rebuild further down changes oids. One statement has
-- one snapshot, so the query that is checked is the one that is printed.
CREATE OR REPLACE FUNCTION schema_registry._reader_queries(view regclass) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_object_agg(reader::text, pg_get_viewdef(reader))
               FILTER (WHERE schema_registry._check_safe_to_parse(own.tableoid, own.oid))
    FROM schema_registry._readers(view) reader JOIN pg_rewrite own ON own.ev_class = reader AND own.rulename = '_RETURN'
$$;
COMMENT ON FUNCTION schema_registry._reader_queries IS 'internal: the query of each view that reads a view';

-- Default privileges may grant a new view what had been revoked from the old one.
CREATE OR REPLACE FUNCTION schema_registry._revoke_defaults(view regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role text;
BEGIN
    FOR role IN
        SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE oid = view AND grantee <> relowner
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', view, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._revoke_defaults IS 'internal: leave a new relation to its owner alone';

-- A view cannot lose a column or change a column's type. So a new view takes its
-- name, and the views that read the old one are defined again, over the new one.
-- One that passes on a retyped column is rebuilt in its turn. The settings make
-- constants print exactly.
CREATE OR REPLACE FUNCTION schema_registry._rebuild_view(view regclass, query text, kept_columns text[])
RETURNS void
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
SET DateStyle = ISO
SET extra_float_digits = 3
SET array_nulls = on
AS $$
DECLARE
    view_name text := view;
    creation text := schema_registry._view_statement(view, query);
    attachments text[] := ARRAY(SELECT schema_registry._view_attachments(view, kept_columns));
    readers jsonb;
    reader record;
    statement text;
    detail text;
BEGIN
    PERFORM schema_registry._refuse_materialized_readers(view);
    PERFORM schema_registry._check_safe_to_parse(tableoid, oid)
    FROM (SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = view
          UNION ALL SELECT tableoid, oid FROM pg_trigger WHERE tgrelid = view
          UNION ALL SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = view AND rulename <> '_RETURN') attached;
    readers := schema_registry._reader_queries(view);

    EXECUTE format('ALTER VIEW %s RENAME TO %I', view, 'retired_view_' || view::oid);
    EXECUTE creation;
    PERFORM schema_registry._revoke_defaults(view_name::regclass);

    BEGIN
        FOREACH statement IN ARRAY attachments LOOP
            EXECUTE statement;
        END LOOP;
        FOR reader IN SELECT key AS name, value AS query FROM jsonb_each_text(readers) LOOP
            statement := schema_registry._view_statement(reader.name::regclass, reader.query);
            BEGIN
                EXECUTE statement;
            EXCEPTION WHEN invalid_table_definition THEN
                PERFORM schema_registry._rebuild_view(
                    reader.name::regclass, reader.query, schema_registry._column_names(reader.name::regclass));
            END;
        END LOOP;
        statement := NULL;
        EXECUTE format('DROP VIEW %s', view);
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR dependent_objects_still_exist THEN
        IF SQLSTATE = '2BP01' AND statement IS NOT NULL THEN
            RAISE;  -- from further down, and already explained
        END IF;
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE EXCEPTION 'cannot drop or retype columns of view % because other objects depend on it', view_name
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = coalesce(substring(statement FROM '^(.*?)(?: +AS |$)') || ' fails: ' || SQLERRM || '.',
                                    replace(detail, view::text, view_name)),
                  HINT = 'Change or drop those objects and repeat the call, or give the new view another name.';
    END;
END
$$;

COMMENT ON FUNCTION schema_registry._rebuild_view(regclass, text, text[]) IS
    'internal: replace a view with one of the same name whose columns differ';

CREATE OR REPLACE FUNCTION schema_registry._replace_view(view regclass, query text, columns schema_registry._view_column[])
RETURNS void
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    renaming record;
    only_grows boolean;
BEGIN
    -- Dependent views and grants follow a column by its number. Dropped columns
    -- may hold a name that is wanted, so a name in use is left to the rebuild.
    FOR renaming IN
        SELECT a.attname, c.name
        FROM unnest(columns) c JOIN pg_attribute a ON a.attrelid = view AND a.attnum = c.old_attnum
        WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = view AND attname = c.name)
    LOOP
        EXECUTE format('ALTER VIEW %s RENAME %I TO %I', view, renaming.attname, renaming.name);
    END LOOP;

    SELECT bool_and((c.name, c.type) IS NOT DISTINCT FROM (a.attname::text, format_type(a.atttypid, a.atttypmod)))
    INTO only_grows
    FROM pg_attribute a LEFT JOIN unnest(columns) c ON c.old_attnum = a.attnum
    WHERE a.attrelid = view;

    IF only_grows THEN
        EXECUTE schema_registry._view_statement(view, query);
    ELSE
        PERFORM schema_registry._rebuild_view(
            view, query, ARRAY(SELECT name FROM unnest(columns) WHERE old_attnum IS NOT NULL));
    END IF;
END
$$;

COMMENT ON FUNCTION schema_registry._replace_view(regclass, text, schema_registry._view_column[]) IS
    'internal: bring an existing typed view up to date';

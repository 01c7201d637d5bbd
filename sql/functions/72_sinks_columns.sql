/*
 * Which column each field fills.
 *
 * A record is read with its writer's own schema, so nothing that was sent is left out. The
 * first time that a table meets a schema, it gets the columns for it, and a layout records
 * them. A layout without a reading says only that the schema has been considered.
 */

-- NULL if no column holds the values of both, or if the first does.
CREATE OR REPLACE FUNCTION schema_registry._wider_type(has text, gets text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    exact constant text[] := '{smallint,integer,bigint,numeric}';
    numbers constant text[] := exact || '{real,double precision}'::text[];
BEGIN
    IF has LIKE '%[]' AND gets LIKE '%[]' THEN
        RETURN nullif(nullif(_wider_type(left(has, -2), left(gets, -2)), 'bytea'), 'jsonb') || '[]';
    END IF;
    RETURN nullif(CASE
        WHEN ARRAY[has, gets] <@ exact THEN exact[greatest(array_position(exact, has), array_position(exact, gets))]
        WHEN ARRAY[has, gets] <@ numbers AND ARRAY[has, gets] && '{bigint,numeric}' THEN 'numeric'
        WHEN ARRAY[has, gets] <@ numbers THEN 'double precision'
        WHEN (has, gets) IN (('date', 'timestamp without time zone'), ('text', 'bytea')) OR gets = 'jsonb' THEN gets
        WHEN gets = 'text' AND has NOT IN ('bytea', 'jsonb') AND has NOT LIKE '%[]' THEN gets
    END, has);
END
$$;
COMMENT ON FUNCTION schema_registry._wider_type IS 'internal: the type that a column needs when its field changes type';

CREATE OR REPLACE FUNCTION schema_registry._sink_fields(target schema_registry_kafka.targets)
RETURNS TABLE (is_key boolean, kind text, origin text, name text, type text, aliases text[])
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT DISTINCT l.is_key, f.kind, f.origin, f.name, f.type, f.aliases
    FROM schema_registry_kafka.layouts l, jsonb_populate_recordset(NULL::schema_registry_kafka.field, l.fields) f
    WHERE l.sink = target.sink AND l.table_name = target.table_name
$$;
COMMENT ON FUNCTION schema_registry._sink_fields IS 'internal: every field that a table has a column for';

-- A field keeps the column that it had, also under an alias, and no column passes to another field.
CREATE OR REPLACE FUNCTION schema_registry._sink_name_fields(
    target schema_registry_kafka.targets, relation regclass, fields schema_registry_kafka.field[], prefix text)
RETURNS schema_registry_kafka.field[]
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    taken text[] := '{tableoid,xmin,cmin,xmax,cmax,ctid,_topic,_partition,_offset,_timestamp}'::text[]
                    || ARRAY(SELECT k.name FROM _sink_fields(target) k);
    existing text[] := ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = relation AND attnum > 0);
    chosen text[] := array_fill(NULL::text, ARRAY[cardinality(fields)]);
    claim record;
BEGIN
    FOR claim IN
        SELECT f.ordinality AS place, k.name
        FROM unnest(fields) WITH ORDINALITY f
        JOIN _sink_fields(target) k
            ON k.kind = f.kind AND (k.origin = f.origin OR k.origin = ANY (f.aliases) OR f.origin = ANY (k.aliases))
        ORDER BY k.origin <> f.origin, f.aliases = '{}', place, k.name
    LOOP
        IF chosen[claim.place] IS NULL AND array_position(chosen, claim.name) IS NULL THEN
            chosen[claim.place] := claim.name;
        END IF;
    END LOOP;

    -- Those that can have their own name choose first.
    FOR claim IN
        SELECT f.ordinality AS place, coalesce(
                   (SELECT a FROM unnest(f.aliases) a
                    WHERE a = ANY (existing) AND a <> ALL (taken) AND f.name <> ALL (existing) LIMIT 1),
                   f.name) AS name
        FROM unnest(fields) WITH ORDINALITY f WHERE chosen[f.ordinality] IS NULL
        ORDER BY f.name = '' OR f.name = ANY (taken), f.name::name::text <> f.name, f.kind = 'also', place
    LOOP
        chosen[claim.place] := _free_name(
            CASE WHEN claim.name = '' OR claim.name = ANY (taken) THEN prefix ELSE '' END || claim.name, taken);
        taken := taken || chosen[claim.place];
    END LOOP;

    FOR place IN 1 .. cardinality(fields) LOOP
        fields[place].name := chosen[place];
    END LOOP;
    RETURN fields;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_name_fields IS 'internal: fields, with the names of their columns';

/*
 * A column that the user has dropped is not added again, and one that has a type of the
 * user's choosing is not widened.
 */
CREATE OR REPLACE FUNCTION schema_registry._sink_evolve(
    target schema_registry_kafka.targets, relation regclass, fields schema_registry_kafka.field[])
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
    changes text;
    comments text;
BEGIN
    SELECT string_agg(
               CASE WHEN has IS NULL
                    THEN format('ADD %I %s', f.name, f.type) || coalesce(' DEFAULT ' || quote_literal(f."default"), '')
                    ELSE format(CASE wider
                        WHEN 'jsonb' THEN 'ALTER %1$I DROP DEFAULT, ALTER %1$I TYPE jsonb USING to_jsonb(%1$I)'
                        WHEN 'bytea'
                        THEN 'ALTER %1$I DROP DEFAULT, ALTER %1$I TYPE bytea USING convert_to(%1$I, ''UTF8'')'
                        ELSE 'ALTER %1$I TYPE %2$s' END, f.name, wider) END,
               ', ' ORDER BY f.ordinality),
           string_agg(format('COMMENT ON COLUMN %s.%I IS %L', relation, f.name, f.doc), '; ')
               FILTER (WHERE has IS NULL AND f.doc IS NOT NULL)
    INTO changes, comments
    FROM unnest(fields) WITH ORDINALITY f
    LEFT JOIN (SELECT attname::text COLLATE "default", format_type(atttypid, atttypmod) FROM pg_attribute
               WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped) a (name, has) USING (name)
    LEFT JOIN (SELECT name, array_agg(type) FROM _sink_fields(target) GROUP BY name) k (name, had) USING (name),
    _wider_type(has, f.type) wider
    WHERE CASE WHEN has IS NULL THEN had IS NULL
               ELSE wider IS NOT NULL AND f.type <> ALL (had) AND (target.created OR has = ANY (had)) END;

    IF changes IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s %s; %s', relation, changes, comments);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_evolve IS
    'internal: adds and widens columns for fields that have their names';

CREATE OR REPLACE FUNCTION schema_registry._sink_add_layout(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, is_key boolean, schema_id integer,
    reading jsonb, fields schema_registry_kafka.field[])
RETURNS text[]
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    relation regclass := _table(s.target_schema, target.table_name);
BEGIN
    IF fields <> '{}' THEN
        fields := _sink_name_fields(target, relation, fields, CASE WHEN is_key THEN 'key_' ELSE 'value_' END);
        PERFORM _sink_evolve(target, relation, fields);
    END IF;
    INSERT INTO schema_registry_kafka.layouts (sink, table_name, is_key, schema_id, reading, fields)
    SELECT s.name, target.table_name, is_key, schema_id, reading,
           coalesce(jsonb_agg(to_jsonb(f) - '{doc,default}'::text[]), '[]')
    FROM unnest(fields) f;
    RETURN ARRAY(SELECT f.name FROM unnest(fields) f);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_add_layout IS 'internal: gives fields their columns, and returns the names';

CREATE OR REPLACE FUNCTION schema_registry._column_default(spelled text, type text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF type LIKE '%[]' THEN
        spelled := ARRAY(SELECT jsonb_array_elements_text(spelled::jsonb));
    END IF;
    EXECUTE format('SELECT %L::%s', spelled, type);
    RETURN spelled;
EXCEPTION WHEN data_exception OR integrity_constraint_violation THEN
    RETURN CASE type WHEN 'jsonb' THEN to_jsonb(spelled)::text END;
END
$$;
COMMENT ON FUNCTION schema_registry._column_default IS
    'internal: a field''s default as a literal, or NULL if it does not fit';

-- MySQL's TIME runs from -838 to 838 hours.
CREATE OR REPLACE FUNCTION schema_registry._sink_columns(reading jsonb, column_types jsonb)
RETURNS schema_registry_kafka.field[]
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp SET quote_all_identifiers = off AS $$
    SELECT ARRAY(
        SELECT (c.kind, c.origin, c.name, chosen.type, c.doc, c.aliases,
                _column_default(c."default", chosen.type))::schema_registry_kafka.field
        FROM _reading_columns(reading, column_types) c, LATERAL (
            SELECT CASE WHEN c.type = 'time without time zone' AND c.retyped_by IS NULL
                         AND get_schema((reading -> 'reader')::integer) ~ 'io\.debezium\.connector\.(mysql|mariadb)'
                        THEN 'interval' ELSE c.type END) chosen (type))
$$;
COMMENT ON FUNCTION schema_registry._sink_columns IS 'internal: the fields of a reading, with the types of new columns';

/*
 * The first schema must fit the sink's arguments. A later one that does not is read as a view
 * of an earlier version would read it.
 */
CREATE OR REPLACE FUNCTION schema_registry._sink_add_version(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, subject text, schema_id integer)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    is_first boolean;
    pinned text;
    reading jsonb;
    fields schema_registry_kafka.field[];
BEGIN
    SELECT count(*) = 0, min(l.reading ->> 'type') FILTER (WHERE v.subject IS NOT NULL) INTO is_first, pinned
    FROM schema_registry_kafka.layouts l
    LEFT JOIN versions v ON v.schema_id = l.schema_id AND v.subject = _sink_add_version.subject
    WHERE l.sink = s.name AND l.table_name = target.table_name AND NOT l.outdated AND l.reading IS NOT NULL;

    BEGIN
        reading := _reading(subject, schema_id, CASE s.mode WHEN 'debezium' THEN '{after}' ELSE s.path END, s.type,
                            s.also, s.nul, pinned);
        fields := _sink_columns(reading, s.column_types);
    EXCEPTION WHEN data_exception OR feature_not_supported THEN
        IF is_first THEN
            RAISE;
        END IF;
        reading := NULL;
    END;

    -- The tables of other topics have other fields.
    IF is_first AND target.topic IS NULL THEN
        PERFORM _require(key IN (SELECT retyped_by FROM _reading_columns(reading, s.column_types)), 'column_types',
                         format('The schema has no field "%s".', key))
        FROM jsonb_object_keys(s.column_types) key WHERE key NOT IN (SELECT k.origin FROM _sink_fields(target) k);
    END IF;
    PERFORM _sink_add_layout(s, target, false, schema_id, reading, fields);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_add_version IS 'internal: makes a table fit a version of its subject';

-- A schema of another subject changes no table, or any producer could add columns.
CREATE OR REPLACE FUNCTION schema_registry._sink_new_schemas(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text,
    uses schema_registry_kafka.schema_use[])
RETURNS TABLE (is_key boolean, schema_id integer)
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    newest integer := _sink_newest_id(s, topic);
    own text := _sink_subject(s, topic);
BEGIN
    RETURN QUERY
    SELECT * FROM (SELECT false, newest UNION SELECT u.is_key, u.schema_id FROM unnest(uses) u) used (is_key, id)
    WHERE used.id IS NOT NULL
      AND (used.is_key OR used.id = newest
           OR EXISTS (SELECT FROM versions v WHERE v.schema_id = used.id AND v.subject = own))
      AND NOT EXISTS (SELECT FROM schema_registry_kafka.layouts l
                      WHERE l.sink = s.name AND l.table_name = target.table_name AND NOT l.outdated
                        AND l.is_key = used.is_key AND l.schema_id = used.id)
    ORDER BY used.is_key, used.id <> newest, used.id DESC;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_new_schemas IS
    'internal: the schemas that a table has yet to be made fit for';

-- The caller holds the lock of _sink_prepare. The key's columns come first, unless the value gives them their types.
CREATE OR REPLACE FUNCTION schema_registry._sink_fit(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text,
    uses schema_registry_kafka.schema_use[], records bytea)
RETURNS schema_registry_kafka.targets
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    unsettled boolean := _is_keyed(s) AND target.key_columns IS NULL;
    needs_value boolean := s.key_columns IS NOT NULL OR s.key_format IS NOT DISTINCT FROM 'json';
    new record;
BEGIN
    IF unsettled AND NOT needs_value THEN
        target := _sink_settle_key(s, target, topic, uses, records);
    END IF;
    FOR new IN SELECT * FROM _sink_new_schemas(s, target, topic, uses) LOOP
        IF new.is_key THEN
            PERFORM _sink_add_key_version(s, target, new.schema_id);
        ELSE
            PERFORM _sink_add_version(s, target, _sink_subject(s, topic), new.schema_id);
        END IF;
    END LOOP;
    IF unsettled AND needs_value THEN
        target := _sink_settle_key(s, target, topic, uses, records);
    END IF;
    RETURN target;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_fit IS 'internal: gives a table the key and the columns for a batch';

/*
 * Making, changing and dropping sinks.
 *
 * A command locks its sink against batches, and gives it a new generation. Whatever
 * touches the sink's tables runs as its owner, who can write anything into its rows.
 */

CREATE OR REPLACE FUNCTION schema_registry._run_as(owner name, statement text, argument text) RETURNS text
AS 'MODULE_PATHNAME', 'schema_registry_run_as' LANGUAGE c STRICT;
COMMENT ON FUNCTION schema_registry._run_as IS
    'internal: the value of a query, run as a role that the caller belongs to';

CREATE OR REPLACE FUNCTION schema_registry._is_keyed(s schema_registry_kafka.sinks) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN s.mode IN ('upsert', 'debezium');
COMMENT ON FUNCTION schema_registry._is_keyed IS 'internal: whether a sink keeps one row for each key';

CREATE OR REPLACE FUNCTION schema_registry._has_table_per_topic(s schema_registry_kafka.sinks) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strpos(s.target, '${topic}') > 0;
COMMENT ON FUNCTION schema_registry._has_table_per_topic IS 'internal: whether a sink names its tables after topics';

-- An advisory lock, because a row's would write WAL, and batches could keep a command from ever getting it.
CREATE OR REPLACE FUNCTION schema_registry._sink_lock(sink text, alone boolean) RETURNS schema_registry_kafka.sinks
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    class integer := 'schema_registry_kafka.all_sinks'::regclass::oid;
BEGIN
    IF NOT EXISTS (SELECT FROM schema_registry_kafka.sinks s WHERE s.name = sink) THEN
        RETURN NULL;
    ELSIF alone THEN
        PERFORM pg_advisory_xact_lock(class, hashtext(sink));
    ELSE
        PERFORM pg_advisory_xact_lock_shared(class, hashtext(sink));
    END IF;
    RETURN (SELECT s FROM schema_registry_kafka.sinks s WHERE s.name = sink);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_lock IS
    'internal: locks a sink and reads it; NULL if the caller has no such sink';

CREATE OR REPLACE FUNCTION schema_registry._sink_take(sink text) RETURNS schema_registry_kafka.sinks
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_lock(sink, alone => true);
BEGIN
    IF s.name IS NULL THEN
        RAISE EXCEPTION 'sink "%" does not exist', sink USING ERRCODE = 'undefined_object';
    END IF;
    RETURN s;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_take IS 'internal: locks a sink for a command, which must exist';

-- The clock keeps a sink that is dropped and made again from repeating a generation.
CREATE OR REPLACE FUNCTION schema_registry._sink_save(s schema_registry_kafka.sinks) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    s.updated_at := clock_timestamp();
    s.generation := greatest(s.generation + 1, extract(epoch FROM s.updated_at) * 1000000);
    DELETE FROM schema_registry_kafka.sinks old WHERE old.name = s.name;
    INSERT INTO schema_registry_kafka.sinks SELECT (s).*;
EXCEPTION WHEN exclusion_violation THEN
    RAISE EXCEPTION 'sink "%" already exists', s.name USING ERRCODE = 'duplicate_object';
END
$$;
COMMENT ON FUNCTION schema_registry._sink_save IS 'internal: stores a sink as a new generation';

CREATE OR REPLACE FUNCTION schema_registry._sink_position(start text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN CASE lower(start COLLATE "C") WHEN 'earliest' THEN -2 WHEN 'latest' THEN -1
                ELSE greatest(ceil(extract(epoch FROM coalesce(start, '')::timestamptz) * 1000), 0)::bigint END;
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    PERFORM _require(false, format('start "%s"', start), 'It is earliest, latest or a timestamp.');
END
$$;
COMMENT ON FUNCTION schema_registry._sink_position IS 'internal: a place to start, as Kafka spells it';

-- An unqualified name means a table on the path if there is one, and else a new one in the first schema.
CREATE OR REPLACE FUNCTION schema_registry._sink_aim(s schema_registry_kafka.sinks, target text, schemas name[])
RETURNS schema_registry_kafka.sinks
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    mark constant text := E'\xEE\x80\x80';  -- a private character, which parse_ident takes for a letter
    parts text[] := coalesce(parse_ident(replace(target, '${topic}', mark)), ARRAY[s.name]);
BEGIN
    PERFORM _require(cardinality(parts) = 1 OR (cardinality(parts) = 2 AND strpos(parts[1], mark) = 0),
                     format('target "%s"', target),
                     'It is a table or schema.table, and only the table can have ${topic}.');
    s.target := replace(parts[cardinality(parts)], mark, '${topic}');
    s.target_schema := CASE cardinality(parts) WHEN 2 THEN parts[1]::name ELSE coalesce(
        (SELECT schema FROM unnest(schemas) WITH ORDINALITY path (schema, place)
         WHERE _table(schema, s.target::name) IS NOT NULL ORDER BY place LIMIT 1),
        schemas[1]) END;
    IF s.target_schema IS NULL THEN
        RAISE EXCEPTION 'no schema has been selected to create in' USING ERRCODE = 'invalid_schema_name';
    END IF;
    PERFORM _require(s.target_schema !~ '^(pg_|schema_registry(_kafka)?$)', format('schema "%s"', s.target_schema),
                     'A sink cannot write to a temporary schema, or to one of the server or the extension.');
    PERFORM _require(s.target <> s.name || '_rejects', format('target "%s"', target), 'That table is for the rejects.');
    RETURN s;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_aim IS 'internal: a sink with the schema and table that a target names';

CREATE OR REPLACE FUNCTION schema_registry._sink_choice(given text, choices text[], what text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(lower(given COLLATE "C") = ANY (choices), format('%s "%s"', what, given),
                     format('It is one of %s.', array_to_string(choices, ', ')));
    RETURN lower(given COLLATE "C");
END
$$;
COMMENT ON FUNCTION schema_registry._sink_choice IS 'internal: one of some words, given in any letter case';

CREATE OR REPLACE FUNCTION schema_registry._sink_checked(s schema_registry_kafka.sinks)
RETURNS schema_registry_kafka.sinks
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    s.mode := _sink_choice(s.mode, '{log,append,upsert,debezium}', 'mode');
    s.on_error := _sink_choice(s.on_error, '{reject,stop}', 'on_error');
    IF s.key_format IS NOT NULL THEN
        s.key_format := _sink_choice(s.key_format, '{framed,text,bytes,int,long,json}', 'key_format');
    END IF;
    s.path := coalesce(s.path, '{}');
    s.also := coalesce(s.also, '{}');
    s.column_types := coalesce(s.column_types, '{}');

    PERFORM _require(array_ndims(s.topics) = 1, 'topics', 'A sink needs a list of topics or patterns.');
    PERFORM _require(topic LIKE '^%' OR _is_topic(topic), format('topic "%s"', topic),
                     'A topic has up to 249 letters, digits, dots, underscores and hyphens. A pattern starts with ^.')
    FROM unnest(s.topics) topic;
    PERFORM _require(NOT _is_keyed(s) OR _has_table_per_topic(s)
                     OR (cardinality(s.topics) = 1 AND s.topics::text !~ '\^'),
                     'topics', 'A table with a key takes one topic. Put ${topic} in the target to give each its own.');
    PERFORM _require(s.key_columns IS NULL
                     OR (_is_keyed(s) AND s.key_format IS NULL AND array_ndims(s.key_columns) = 1),
                     'key_columns',
                     'They are fields of the value, for the modes upsert and debezium, in place of key_format.');
    PERFORM _require(s.key_format IS NULL OR s.mode <> 'append', 'key_format', 'The mode append does not read keys.');
    PERFORM _require(s.mode <> 'debezium' OR s.path IN ('{}', '{after}'), 'path', 'The mode debezium reads "after".');
    PERFORM _require(s.mode <> 'log' OR (num_nonnulls(s.schema_id, s.type, s.nul) = 0 AND s.path || s.also = '{}'
                                         AND s.column_types = '{}'),
                     'arguments for the mode log',
                     'It decodes nothing, so it takes no schema_id, path, type, also, column_types or nul.');
    PERFORM _require(jsonb_typeof(s.column_types) = 'object', 'column_types',
                     'Write it as in {"elapsed": "interval"}.');
    PERFORM _column_type(key, value) FROM jsonb_each(s.column_types);
    IF NOT schema_registry_kafka.belongs_to(s.owner) THEN
        RAISE EXCEPTION 'must be able to SET ROLE "%"', s.owner USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN s;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_checked IS 'internal: a sink whose arguments agree, in their plain spelling';

CREATE OR REPLACE FUNCTION schema_registry._sink_forget(sink text) RETURNS void
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    DELETE FROM schema_registry_kafka.layouts l WHERE l.sink = _sink_forget.sink;
    DELETE FROM schema_registry_kafka.targets t WHERE t.sink = _sink_forget.sink;
    DELETE FROM schema_registry_kafka.offsets o WHERE o.sink = _sink_forget.sink;
$$;
COMMENT ON FUNCTION schema_registry._sink_forget IS 'internal: removes all that is stored of a sink but its arguments';

CREATE OR REPLACE FUNCTION schema_registry._create_sink(arguments jsonb, schemas name[]) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := jsonb_populate_record(NULL::schema_registry_kafka.sinks, arguments);
BEGIN
    PERFORM _require(octet_length(s.name) BETWEEN 1 AND 55, format('sink name "%s"', s.name),
                     'It has 1 to 55 bytes, so that "_rejects" can follow it in the name of a table.');
    IF EXISTS (SELECT FROM schema_registry_kafka.sinks old WHERE old.name = s.name) THEN
        RAISE EXCEPTION 'sink "%" already exists', s.name USING ERRCODE = 'duplicate_object';
    END IF;
    s.start_at := _sink_position(arguments ->> 'start');
    s.state := 'running';
    PERFORM _sink_save(_sink_checked(_sink_aim(s, s.target, schemas)));
    PERFORM _sink_forget(s.name);
    PERFORM _run_as(s.owner, 'SELECT schema_registry._sink_set_up($1, anew => true)', s.name);
END
$$;
COMMENT ON FUNCTION schema_registry._create_sink IS 'internal: create_sink, under a fixed search path';

-- This and alter_sink have no search_path of their own, because an unqualified target follows the caller's.
CREATE OR REPLACE FUNCTION schema_registry.create_sink(
    name text, topics text[], target text DEFAULT NULL, mode text DEFAULT 'log', subject text DEFAULT NULL,
    key_columns text[] DEFAULT NULL, key_format text DEFAULT NULL, start text DEFAULT 'earliest',
    on_error text DEFAULT 'reject', schema_id integer DEFAULT NULL, owner regrole DEFAULT NULL,
    path text[] DEFAULT '{}', type text DEFAULT NULL, also text[] DEFAULT '{}', column_types jsonb DEFAULT '{}',
    nul text DEFAULT NULL)
RETURNS void
LANGUAGE sql
RETURN schema_registry._create_sink(
    jsonb_build_object(
        'name', name, 'topics', topics, 'target', target, 'mode', mode, 'subject', subject, 'key_columns', key_columns,
        'key_format', key_format, 'start', start, 'on_error', on_error, 'schema_id', schema_id,
        'owner', coalesce(pg_get_userbyid(owner), CURRENT_USER), 'path', path, 'type', type, 'also', also,
        'column_types', column_types, 'nul', nul),
    current_schemas(false));
COMMENT ON FUNCTION schema_registry.create_sink IS 'has schema-registry-kafka write the records of topics into a table';

-- A table that the old owner does not own stays as it is, whatever the sink's rows say of it.
CREATE OR REPLACE FUNCTION schema_registry._sink_hand_over(s schema_registry_kafka.sinks, new_owner name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    owned regclass;
BEGIN
    FOR owned IN
        SELECT c.oid
        FROM (SELECT t.table_name FROM schema_registry_kafka.targets t WHERE t.sink = s.name AND t.created
              UNION SELECT (s.name || '_rejects')::name) made
        JOIN pg_class c ON c.oid = _table(s.target_schema, made.table_name) AND pg_get_userbyid(c.relowner) = s.owner
    LOOP
        EXECUTE format('ALTER TABLE %s OWNER TO %I', owned, new_owner);
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_hand_over IS
    'internal: gives the tables that a sink has made to another role';

CREATE OR REPLACE FUNCTION schema_registry._alter_sink(sink text, options jsonb, schemas name[]) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    names constant text[] := '{topics,target,mode,subject,key_columns,key_format,on_error,schema_id,owner,path,type,'
                             'also,column_types,nul}';
    old schema_registry_kafka.sinks := _sink_take(sink);
    s schema_registry_kafka.sinks;
    moved boolean;
BEGIN
    PERFORM _require(jsonb_typeof(options) = 'object', 'options', 'They are a JSON object.');
    PERFORM _require(name = ANY (names), format('option "%s"', name),
                     CASE name WHEN 'start' THEN 'Use seek_sink.'
                               ELSE format('It is one of %s.', array_to_string(names, ', ')) END)
    FROM jsonb_object_keys(options) name;

    s := jsonb_populate_record(old, options);
    IF options ? 'target' THEN
        s := _sink_aim(s, s.target, schemas);
    END IF;
    IF options ? 'owner' THEN
        s.owner := coalesce(pg_get_userbyid(quote_ident(s.owner)::regrole), CURRENT_USER);
    END IF;
    s := _sink_checked(s);
    moved := (s.target_schema, s.target) <> (old.target_schema, old.target);
    PERFORM _require(s.mode = old.mode OR moved, format('mode "%s"', s.mode), 'Another mode needs another target.');

    IF s.owner <> old.owner THEN
        PERFORM _sink_hand_over(old, s.owner);
    END IF;
    IF moved THEN
        DELETE FROM schema_registry_kafka.layouts l WHERE l.sink = sink;
        DELETE FROM schema_registry_kafka.targets t WHERE t.sink = sink;
    ELSIF (s.subject, s.schema_id, s.path, s.type, s.also, s.column_types, s.nul)
          IS DISTINCT FROM (old.subject, old.schema_id, old.path, old.type, old.also, old.column_types, old.nul) THEN
        UPDATE schema_registry_kafka.layouts l SET outdated = true WHERE l.sink = sink AND NOT l.is_key;
    END IF;
    PERFORM _sink_save(s);
    IF (s.key_columns, s.key_format) IS DISTINCT FROM (old.key_columns, old.key_format) THEN
        PERFORM _run_as(s.owner, 'SELECT schema_registry._sink_forget_keys($1)', sink);
    END IF;
    PERFORM _run_as(s.owner, 'SELECT schema_registry._sink_set_up($1, anew => false)', sink);
END
$$;
COMMENT ON FUNCTION schema_registry._alter_sink IS 'internal: alter_sink, under a fixed search path';

CREATE OR REPLACE FUNCTION schema_registry.alter_sink(sink text, options jsonb) RETURNS void
LANGUAGE sql
RETURN schema_registry._alter_sink(sink, options, current_schemas(false));
COMMENT ON FUNCTION schema_registry.alter_sink IS 'changes arguments of create_sink, by name';

CREATE OR REPLACE FUNCTION schema_registry.drop_sink(sink text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _sink_take(sink);
    PERFORM _sink_forget(sink);
    DELETE FROM schema_registry_kafka.sinks s WHERE s.name = sink;
END
$$;
COMMENT ON FUNCTION schema_registry.drop_sink IS 'removes a sink and its offsets, and keeps its tables';

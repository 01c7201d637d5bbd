-- Creating or adopting the tables of a sink. All of this runs as the sink's owner.

-- This reads the catalog as a query does, so it sees what was committed during a wait for a lock.
CREATE OR REPLACE FUNCTION schema_registry._table(schema name, name name) RETURNS regclass
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname = schema AND c.relname = name);
END
$$;
COMMENT ON FUNCTION schema_registry._table IS 'internal: the relation of that name, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._sink_table_name(s schema_registry_kafka.sinks, topic text) RETURNS name
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    whole text := replace(s.target, '${topic}', coalesce(topic, ''));
    suffix text;
BEGIN
    IF whole::name::text = whole OR NOT _has_table_per_topic(s) THEN
        RETURN whole;
    END IF;
    -- The cast cuts between characters; the suffix in front reserves its own room.
    suffix := '_' || left(encode(sha256(convert_to(topic, 'UTF8')), 'hex'), 12);
    RETURN substr((suffix || whole)::name, length(suffix) + 1) || suffix;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_table_name IS 'internal: the table for a topic; a long name ends in a digest';

CREATE OR REPLACE FUNCTION schema_registry._sink_subject(s schema_registry_kafka.sinks, topic text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN _subject(coalesce(s.subject, topic || '-value'));
END
$$;
COMMENT ON FUNCTION schema_registry._sink_subject IS 'internal: the subject of a topic''s values';

CREATE OR REPLACE FUNCTION schema_registry._sink_key_subject(s schema_registry_kafka.sinks, topic text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN _subject(_qualify(topic || '-key', coalesce(s.subject, '')));
END
$$;
COMMENT ON FUNCTION schema_registry._sink_key_subject IS 'internal: that of its keys, in the same context';

-- Records outlive a soft delete, so deleted versions count when there is no other.
CREATE OR REPLACE FUNCTION schema_registry._newest_id(subject text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    name text := _subject(subject);
BEGIN
    RETURN (SELECT v.schema_id FROM versions v WHERE v.subject = name ORDER BY v.deleted, v.version DESC LIMIT 1);
END
$$;
COMMENT ON FUNCTION schema_registry._newest_id IS 'internal: the schema of a subject''s last version, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._sink_newest_id(s schema_registry_kafka.sinks, topic text) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF s.schema_id IS NOT NULL THEN
        RETURN (SELECT id FROM schemas WHERE id = s.schema_id);
    END IF;
    IF s.type IS NOT NULL THEN
        RETURN coalesce((_version_with_type(_sink_subject(s, topic), s.type, NULL)).schema_id,
                        _newest_id(coalesce(s.subject, topic || '-value')));
    END IF;
    RETURN _newest_id(coalesce(s.subject, topic || '-value'));
END
$$;
COMMENT ON FUNCTION schema_registry._sink_newest_id IS
    'internal: the schema that gives a topic its columns, once it exists';

CREATE OR REPLACE FUNCTION schema_registry._sink_check_table(s schema_registry_kafka.sinks, table_name name)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    target regclass := _table(s.target_schema, table_name);
    unfit regclass;
BEGIN
    IF target IS NULL THEN
        RAISE EXCEPTION 'table % does not exist any more', format('%I.%I', s.target_schema, table_name)
            USING ERRCODE = 'undefined_table',
                  HINT = 'Bring it back and call resume_sink, or call seek_sink to fill a new one.';
    END IF;
    SELECT c.oid INTO unfit FROM pg_class c
    WHERE c.oid = ANY (target || ARRAY(SELECT relid FROM pg_partition_tree(target)))
      AND (c.relkind NOT IN ('r', 'p') OR c.relpersistence <> 'p');
    IF FOUND THEN
        RAISE EXCEPTION '% is not an ordinary logged table', unfit
            USING ERRCODE = 'wrong_object_type',
                  DETAIL = 'The rows of an unlogged or foreign table, or of a view, may not last as offsets do.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_check_table IS 'internal: refuses a table that is gone, or could lose rows';

CREATE OR REPLACE FUNCTION schema_registry._sink_adopt(s schema_registry_kafka.sinks, topic text, target regclass)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    has_rows boolean;
BEGIN
    IF _has_table_per_topic(s) AND topic <> ALL (s.topics) THEN
        RAISE EXCEPTION 'table % already exists, and a pattern fills only tables that it has created', target
            USING ERRCODE = 'duplicate_table', HINT = 'Drop the table, or add the topic''s name to the sink''s topics.';
    END IF;
    PERFORM _sink_check_table(s, _sink_table_name(s, topic));
    IF EXISTS (SELECT FROM unnest(CASE WHEN _is_keyed(s) THEN '{SELECT,INSERT,UPDATE,DELETE}'
                                  ELSE '{INSERT}'::text[] END) p
               WHERE NOT has_table_privilege(target, p)) THEN
        RAISE EXCEPTION 'permission denied for table %', target
            USING ERRCODE = 'insufficient_privilege', DETAIL = format('The sink writes it as role "%s".', s.owner);
    END IF;
    PERFORM _require(s.mode <> 'log' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = target AND attname = 'value'),
                     format('target %s', target), 'In the mode log it needs a column "value".');

    IF NOT _is_keyed(s) AND has_table_privilege(target, 'SELECT') THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %s)', target) INTO has_rows;
    END IF;
    IF has_rows THEN
        RAISE WARNING 'table % has rows, and records that they came from will be appended again', target;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_adopt IS 'internal: checks that a sink may fill a table that exists';

/*
 * Unless the mode is log, the topic's schema must exist. topic is NULL if the sink has only
 * patterns. Two programs may get here at once, hence the lock.
 */
CREATE OR REPLACE FUNCTION schema_registry._sink_prepare(s schema_registry_kafka.sinks, topic text)
RETURNS schema_registry_kafka.targets
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    table_name name := _sink_table_name(s, topic);
    qualified text := format('%I.%I', s.target_schema, table_name);
    target schema_registry_kafka.targets;
BEGIN
    PERFORM pg_advisory_xact_lock('schema_registry_kafka.all_targets'::regclass::oid::integer, hashtext(qualified));
    SELECT * INTO target FROM schema_registry_kafka.targets t WHERE t.sink = s.name AND t.table_name = table_name;
    IF FOUND THEN
        PERFORM _sink_check_table(s, table_name);
        RETURN target;
    END IF;

    INSERT INTO schema_registry_kafka.targets (sink, table_name, created, topic)
    VALUES (s.name, table_name, _table(s.target_schema, table_name) IS NULL,
            CASE WHEN _has_table_per_topic(s) THEN topic END)
    RETURNING * INTO target;
    IF NOT target.created THEN
        PERFORM _sink_adopt(s, topic, _table(s.target_schema, table_name));
    ELSIF s.mode = 'log' THEN
        EXECUTE format('CREATE TABLE %s (topic text NOT NULL, partition integer NOT NULL, "offset" bigint NOT NULL, '
                       '"timestamp" timestamptz, key bytea, value bytea, headers jsonb)', qualified);
    ELSE
        EXECUTE format('CREATE TABLE %s ()', qualified);
    END IF;

    IF s.mode <> 'log' THEN
        target := _sink_fit(s, target, topic, '{}', NULL);
    END IF;
    IF s.mode <> 'log' AND target.created THEN
        EXECUTE format('ALTER TABLE %s ADD _topic text, ADD _partition integer, ADD _offset bigint, '
                       'ADD _timestamp timestamptz', qualified);
    END IF;
    RETURN target;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_prepare IS
    'internal: locks the table of a topic for changes, making it if need be';

-- Beside another registry, only a program can tell whether the key has a subject.
CREATE OR REPLACE FUNCTION schema_registry._sink_can_prepare(s schema_registry_kafka.sinks, topic text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF s.mode = 'log' OR _sink_newest_id(s, topic) IS NULL THEN
        RETURN s.mode = 'log';
    END IF;
    RETURN NOT _is_keyed(s) OR num_nonnulls(s.key_columns, s.key_format, _newest_id(_sink_key_subject(s, topic))) > 0
        OR get_mode(_sink_key_subject(s, topic)) <> 'IMPORT';
END
$$;
COMMENT ON FUNCTION schema_registry._sink_can_prepare IS 'internal: whether the columns for a topic are known';

-- A new sink reads the records of an earlier one's rejects again, so those are not to be replayed.
CREATE OR REPLACE FUNCTION schema_registry._sink_make_rejects(s schema_registry_kafka.sinks, anew boolean) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    rejects regclass := _table(s.target_schema, (s.name || '_rejects')::name);
BEGIN
    IF rejects IS NULL THEN
        EXECUTE format(
            'CREATE TABLE %1$s (
                id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, topic text NOT NULL, partition integer NOT NULL,
                "offset" bigint NOT NULL, "timestamp" timestamptz, key bytea, value bytea, headers jsonb,
                reason text NOT NULL, rejected_at timestamptz NOT NULL DEFAULT now(),
                superseded boolean NOT NULL DEFAULT false, key_hash bigint);
            CREATE INDEX ON %1$s (topic, key_hash) WHERE NOT superseded',
            _sink_rejects(s));
    ELSIF (SELECT count(*) FROM pg_attribute
           WHERE attrelid = rejects AND attname IN ('superseded', 'key_hash')) < 2 THEN
        RAISE EXCEPTION 'relation % already exists, and is not a table of rejects', rejects
            USING ERRCODE = 'duplicate_table';
    ELSIF anew THEN
        EXECUTE format('UPDATE %s SET superseded = true WHERE NOT superseded', rejects);
    END IF;
    PERFORM _sink_check_table(s, (s.name || '_rejects')::name);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_make_rejects IS 'internal: creates or adopts the table of a sink''s rejects';

CREATE OR REPLACE FUNCTION schema_registry._sink_set_up(sink text, anew boolean) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
    topic text;
    target schema_registry_kafka.targets;
BEGIN
    PERFORM _sink_make_rejects(s, anew);
    FOR topic IN
        SELECT CASE WHEN name NOT LIKE '^%' THEN name END FROM unnest(s.topics) name
        WHERE name NOT LIKE '^%' OR NOT _has_table_per_topic(s)
    LOOP
        IF _sink_can_prepare(s, topic) THEN
            target := _sink_prepare(s, topic);
            IF s.mode <> 'log' THEN
                PERFORM _sink_fit(s, target, topic, '{}', NULL);
            END IF;
        ELSIF _table(s.target_schema, _sink_table_name(s, topic)) IS NOT NULL THEN
            PERFORM _sink_check_table(s, _sink_table_name(s, topic));
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_set_up IS 'internal: makes the tables that a sink can have already';

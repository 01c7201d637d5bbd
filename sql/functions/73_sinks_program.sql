/*
 * What schema-registry-kafka calls, apart from _sink_write.
 *
 * Each call is a transaction, and names the generation of the sink that the program knows.
 * SQLSTATE SR001 tells it that it is out of date, and must read the sink and its offsets
 * again. A call that has no news changes no row, so that an idle sink writes no WAL.
 */

CREATE OR REPLACE FUNCTION schema_registry._sinks()
RETURNS TABLE (name text, generation bigint, topics text[], group_id text, state text, start_at bigint, keyed boolean)
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT s.name, s.generation, s.topics, format('%s-%s-%s', c.system_identifier, d.oid, s.name), s.state, s.start_at,
           _is_keyed(s)
    FROM schema_registry_kafka.sinks s, pg_control_system() c, pg_database d
    WHERE s.owner = CURRENT_USER AND d.datname = current_database()
$$;
COMMENT ON FUNCTION schema_registry._sinks IS 'internal: the sinks that a program with this role runs';

CREATE OR REPLACE FUNCTION schema_registry._require_current(holds boolean) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION 'the sink has changed, or another program has written to it' USING ERRCODE = 'SR001';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._require_current IS 'internal: refuses a program that is out of date';

CREATE OR REPLACE FUNCTION schema_registry._sink_enter(sink text, generation bigint) RETURNS schema_registry_kafka.sinks
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_lock(sink, alone => false);
BEGIN
    PERFORM _require_current(s.generation = generation AND s.owner = CURRENT_USER);
    RETURN s;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_enter IS 'internal: keeps commands off a sink while a program works on it';

CREATE OR REPLACE FUNCTION schema_registry._is_transient(sqlstate text) RETURNS boolean
AS 'MODULE_PATHNAME', 'schema_registry_is_transient' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._is_transient IS 'internal: whether trying the same again may well succeed';

-- Of a sink with a table for each topic, the other topics go on.
CREATE OR REPLACE FUNCTION schema_registry._sink_stop(
    s schema_registry_kafka.sinks, topic text, message text, detail text, hint text)
RETURNS text
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    error text := concat_ws(' ', format('Topic "%s" cannot be written: %s.', topic, message), nullif(detail, ''),
                            nullif(hint, ''),
                            CASE WHEN hint !~ 'resume_sink' THEN 'Once that is mended, call resume_sink.' END);
BEGIN
    IF _has_table_per_topic(s) THEN
        UPDATE schema_registry_kafka.offsets o SET state = 'stopped', error = error, updated_at = clock_timestamp()
        WHERE o.sink = s.name AND o.topic = topic;
    ELSE
        UPDATE schema_registry_kafka.sinks own SET state = 'stopped', error = error, updated_at = clock_timestamp()
        WHERE own.name = s.name;
    END IF;
    RETURN error;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_stop IS 'internal: stops a sink on an error that is no fault of a record';

CREATE OR REPLACE FUNCTION schema_registry._sink_trouble(sink text, problem text, stop boolean DEFAULT false)
RETURNS void
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    UPDATE schema_registry_kafka.sinks s SET trouble = problem, updated_at = clock_timestamp()
    WHERE NOT stop AND s.name = sink AND s.owner = CURRENT_USER AND s.trouble IS DISTINCT FROM problem;
    UPDATE schema_registry_kafka.sinks s SET state = 'stopped', error = problem, updated_at = clock_timestamp()
    WHERE stop AND s.name = sink AND s.owner = CURRENT_USER AND s.state = 'running';
$$;
COMMENT ON FUNCTION schema_registry._sink_trouble IS
    'internal: shows what keeps a program from working, or stops the sink';

CREATE OR REPLACE FUNCTION schema_registry._sink_add_partitions(
    sink text, topics text[], partitions integer[], place bigint)
RETURNS void
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    INSERT INTO schema_registry_kafka.offsets (sink, topic, partition, seek_to)
    SELECT sink, *, place
    FROM (SELECT * FROM unnest(topics, partitions)
          EXCEPT SELECT o.topic, o.partition FROM schema_registry_kafka.offsets o
          WHERE o.sink = _sink_add_partitions.sink
          ORDER BY 1, 2) new
    ON CONFLICT DO NOTHING
$$;
COMMENT ON FUNCTION schema_registry._sink_add_partitions IS
    'internal: has the partitions that are new start at a position';

CREATE OR REPLACE FUNCTION schema_registry._sink_place(
    sink text, generation bigint, place bigint, topics text[], partitions integer[], offsets bigint[])
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_enter(sink, generation);
BEGIN
    UPDATE schema_registry_kafka.sinks own SET start_at = NULL WHERE own.name = s.name AND own.start_at = place;
    IF FOUND THEN
        PERFORM _sink_add_partitions(s.name, topics, partitions, place);
    END IF;
    UPDATE schema_registry_kafka.offsets o SET next_offset = p.resolved, seek_to = NULL, updated_at = clock_timestamp()
    FROM unnest(topics, partitions, offsets) p (topic, partition, resolved)
    WHERE (o.sink, o.topic, o.partition) = (s.name, p.topic, p.partition) AND o.seek_to = place
      AND p.resolved IS NOT NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_place IS 'internal: stores the offsets that a start or a seek stands for';

-- Each table takes several locks until the commit, so a call makes only so many.
CREATE OR REPLACE FUNCTION schema_registry._sink_prepare_some(s schema_registry_kafka.sinks, topics text[]) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    waiting text;
    made integer := 0;
    detail text;
    hint text;
BEGIN
    FOR waiting IN
        SELECT unnest(topics)
        EXCEPT SELECT o.topic FROM schema_registry_kafka.offsets o WHERE o.sink = s.name AND o.state = 'stopped'
        EXCEPT SELECT unnest(CASE WHEN t.topic IS NULL THEN topics ELSE ARRAY[t.topic] END)
               FROM schema_registry_kafka.targets t WHERE t.sink = s.name
    LOOP
        CONTINUE WHEN NOT _sink_can_prepare(s, waiting);
        BEGIN
            PERFORM _sink_prepare(s, waiting);
        EXCEPTION WHEN OTHERS THEN
            EXIT WHEN _is_transient(SQLSTATE);
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            PERFORM _sink_stop(s, waiting, SQLERRM, detail, hint);
        END;
        made := made + 1;
        EXIT WHEN made = 20 OR NOT _has_table_per_topic(s);
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_prepare_some IS 'internal: makes tables for topics whose subjects have come';

-- When the last report was made is kept in the session, since a row would cost WAL.
CREATE OR REPLACE FUNCTION schema_registry._sink_report(
    sink text, generation bigint, topics text[], partitions integer[], ends bigint[])
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_enter(sink, generation);
    setting text := 'schema_registry_kafka.reported_' || encode(convert_to(sink, 'UTF8'), 'hex');
    reported_at timestamptz := to_timestamp(nullif(current_setting(setting, true), '')::float8);
    p record;
BEGIN
    PERFORM _require_current(s.start_at IS NULL);
    PERFORM _sink_add_partitions(s.name, topics, partitions, -2);
    IF s.state = 'running' THEN
        PERFORM _sink_prepare_some(s, topics);
    END IF;

    -- A row that a batch holds is left to it. In the join, FOR UPDATE would lock all that the view shows.
    FOR p IN
        SELECT given.* FROM unnest(topics, partitions, ends) given (topic, partition, end_offset)
        JOIN schema_registry_kafka.offsets o ON (o.sink, o.topic, o.partition) = (s.name, given.topic, given.partition)
        WHERE given.end_offset <> coalesce(o.end_offset, -1)
    LOOP
        PERFORM FROM schema_registry_kafka.offsets o
        WHERE (o.sink, o.topic, o.partition) = (s.name, p.topic, p.partition)
        FOR UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        UPDATE schema_registry_kafka.offsets o
        SET end_offset = p.end_offset,
            caught_up_at = CASE WHEN o.end_offset <= o.next_offset AND o.caught_up_at < reported_at THEN reported_at
                                ELSE o.caught_up_at END
        WHERE (o.sink, o.topic, o.partition) = (s.name, p.topic, p.partition);
    END LOOP;
    IF array_position(ends, NULL) IS NULL THEN
        PERFORM set_config(setting, extract(epoch FROM now())::text, false);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_report IS
    'internal: takes note of a sink''s partitions, and of where they end';

CREATE OR REPLACE FUNCTION schema_registry._sink_claim(
    sink text, generation bigint, cluster_id text, topics text[], partitions integer[], tombstone_ms bigint[])
RETURNS SETOF schema_registry_kafka.offsets
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    s schema_registry_kafka.sinks := _sink_enter(sink, generation);
BEGIN
    PERFORM _require_current(s.start_at IS NULL AND s.state = 'running');
    PERFORM _sink_add_partitions(sink, topics, partitions, -2);

    UPDATE schema_registry_kafka.offsets o
    SET state = 'stopped', updated_at = clock_timestamp(),
        error = format('The offset is of Kafka cluster "%s", but the brokers are of cluster "%s". Give the program the '
                       'right brokers and call resume_sink, or call seek_sink to go on with these.', o.cluster_id,
                       cluster_id)
    FROM unnest(topics, partitions) p (topic, partition)
    WHERE (o.sink, o.topic, o.partition) = (sink, p.topic, p.partition) AND o.cluster_id <> cluster_id
      AND o.state <> 'stopped';

    UPDATE schema_registry_kafka.offsets o SET cluster_id = coalesce(o.cluster_id, cluster_id), tombstone_ms = p.ms
    FROM unnest(topics, partitions, tombstone_ms) p (topic, partition, ms)
    WHERE (o.sink, o.topic, o.partition) = (sink, p.topic, p.partition)
      AND (o.cluster_id, o.tombstone_ms) IS DISTINCT FROM (coalesce(o.cluster_id, cluster_id), p.ms);

    RETURN QUERY SELECT o.* FROM schema_registry_kafka.offsets o, unnest(topics, partitions) p (topic, partition)
    WHERE (o.sink, o.topic, o.partition) = (sink, p.topic, p.partition);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_claim IS 'internal: where the partitions that a program has been given go on';

CREATE OR REPLACE FUNCTION schema_registry._sink_out_of_range(
    sink text, generation bigint, topic text, partition integer, stored bigint, low bigint, high bigint)
RETURNS text
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    error text := CASE
        WHEN stored < low THEN format(
            'The records from offset %s to %s were deleted from Kafka before they were read. '
            'To go on without them, call seek_sink.', stored, low - 1)
        WHEN stored > high THEN format(
            'The sink is at offset %s, but the partition ends at %s: the topic has been made anew, or has lost '
            'records. To go on, call seek_sink.', stored, high) END;
BEGIN
    PERFORM _sink_enter(sink, generation);
    IF error IS NOT NULL THEN
        UPDATE schema_registry_kafka.offsets o SET state = 'stopped', error = error, updated_at = clock_timestamp()
        WHERE (o.sink, o.topic, o.partition, o.next_offset) = (sink, topic, partition, stored);
        PERFORM _require_current(FOUND);
    END IF;
    RETURN error;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_out_of_range IS
    'internal: stops a partition whose offset is outside the log, and says why; NULL if it is not';

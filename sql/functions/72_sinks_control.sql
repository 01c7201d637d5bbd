-- Pausing a sink, and moving its offsets.

CREATE OR REPLACE FUNCTION schema_registry.pause_sink(sink text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
BEGIN
    s.state := 'paused';
    PERFORM _sink_save(s);
END
$$;
COMMENT ON FUNCTION schema_registry.pause_sink IS 'lets a sink write nothing more until resume_sink';

CREATE OR REPLACE FUNCTION schema_registry.resume_sink(sink text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
BEGIN
    s.state := 'running';
    s.error := NULL;
    PERFORM _sink_save(s);
    UPDATE schema_registry_kafka.offsets o SET state = 'running', error = NULL
    WHERE o.sink = s.name AND o.state = 'stopped';
END
$$;
COMMENT ON FUNCTION schema_registry.resume_sink IS 'lets a paused sink go on, and a stopped one try again';

CREATE OR REPLACE FUNCTION schema_registry.seek_sink(
    sink text, start text DEFAULT NULL, topic text DEFAULT NULL, partition integer DEFAULT NULL,
    at_offset bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
    place bigint := CASE WHEN start IS NOT NULL THEN _sink_position(start) END;
    chosen bigint;
    goes_back boolean;
BEGIN
    PERFORM _require(num_nulls(start, at_offset) = 1 AND coalesce(at_offset, 0) >= 0, 'position',
                     'Give either a start or an at_offset that is not negative.');

    -- A sink that no program has seen yet can be told where each partition starts.
    INSERT INTO schema_registry_kafka.offsets (sink, topic, partition, next_offset, seek_to)
    SELECT sink, topic, partition, at_offset, place
    WHERE s.start_at IS NOT NULL AND partition >= 0 AND _is_topic(topic)
      AND EXISTS (SELECT FROM unnest(s.topics) t WHERE t = topic OR t LIKE '^%')
    ON CONFLICT DO NOTHING;

    -- Offsets may now repeat, so no reject so far can be ordered by its own.
    WITH moved AS (
        UPDATE schema_registry_kafka.offsets o
        SET next_offset = at_offset, seek_to = place, state = 'running', error = NULL, cluster_id = NULL,
            written_below = CASE o.written_below WHEN 0 THEN 0 ELSE greatest(o.written_below, o.next_offset) END,
            waiting_since = NULL, waiting_below = NULL, caught_up_at = NULL, updated_at = clock_timestamp()
        WHERE o.sink = sink AND o.topic = coalesce(topic, o.topic) AND o.partition = coalesce(partition, o.partition)
        RETURNING o.partition, o.topic
    )
    SELECT count(*), bool_or(old.written_below > coalesce(at_offset, 0) AND place IS DISTINCT FROM -1)
    INTO chosen, goes_back
    FROM moved m JOIN schema_registry_kafka.offsets old
        ON (old.sink, old.topic, old.partition) = (sink, m.topic, m.partition);

    IF chosen = 0 AND num_nonnulls(topic, partition, at_offset) > 0 THEN
        RAISE EXCEPTION 'sink "%" has no such partition', sink
            USING ERRCODE = 'undefined_object', HINT = 'schema_registry.sink_status lists those that it knows.';
    END IF;
    PERFORM _require(at_offset IS NULL OR chosen = 1, 'position',
                     'An offset is of one topic and partition: name them.');
    IF goes_back AND NOT _is_keyed(s) THEN
        RAISE WARNING 'records that sink "%" reads again will be appended again', sink;
    END IF;

    IF topic IS NULL AND partition IS NULL AND s.start_at IS NOT NULL THEN
        s.start_at := coalesce(place, s.start_at);
    END IF;
    s.state := CASE s.state WHEN 'paused' THEN 'paused' ELSE 'running' END;
    s.error := NULL;
    PERFORM _sink_save(s);

    -- Having been told where to start, the sink may make a table that has vanished anew.
    WITH vanished AS (
        DELETE FROM schema_registry_kafka.targets t
        WHERE t.sink = sink AND coalesce(t.topic = topic, true) AND _table(s.target_schema, t.table_name) IS NULL
        RETURNING t.table_name
    )
    DELETE FROM schema_registry_kafka.layouts l USING vanished v WHERE l.sink = sink AND l.table_name = v.table_name;
END
$$;
COMMENT ON FUNCTION schema_registry.seek_sink IS 'moves a sink, or some of its partitions, to a start or an offset';

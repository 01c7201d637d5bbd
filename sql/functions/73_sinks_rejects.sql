/*
 * Trying rejects again.
 *
 * In a table with a key, each change that is written marks the earlier rejects of its key as
 * superseded. A reject whose key could not be read is in order only as long as nothing has
 * been written after it.
 */

CREATE OR REPLACE FUNCTION schema_registry._sink_rejects(s schema_registry_kafka.sinks) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format('%I.%I', s.target_schema, s.name || '_rejects');
COMMENT ON FUNCTION schema_registry._sink_rejects IS 'internal: the quoted name of a sink''s table of rejects';

CREATE OR REPLACE FUNCTION schema_registry._sink_note_stale(
    s schema_registry_kafka.sinks, topic text, partitions integer[])
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    EXECUTE format(
        'UPDATE schema_registry_kafka.offsets o SET stale = NOT stale
         WHERE sink = $1 AND topic = $2 AND partition = ANY ($3)
           AND stale <> EXISTS (SELECT FROM %s r
                                WHERE (r.topic, r.partition) = ($2, o.partition) AND NOT r.superseded)',
        _sink_rejects(s))
    USING s.name, topic, partitions;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_note_stale IS 'internal: marks the partitions that have rejects outstanding';

CREATE OR REPLACE FUNCTION schema_registry._packed_record(
    number integer, "offset" bigint, sent_at timestamptz, key bytea, value bytea, headers jsonb)
RETURNS bytea
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT int4send(number) || int8send("offset") || int8send(coalesce(extract(epoch FROM sent_at) * 1000, -1)::bigint)
        || coalesce(int4send(length(key)) || key, int4send(-1))
        || coalesce(int4send(length(value)) || value, int4send(-1))
        || coalesce(int4send(jsonb_array_length(headers)) || _relay_headers(headers), int4send(0))
$$;
COMMENT ON FUNCTION schema_registry._packed_record IS 'internal: a record as it lies in a batch';

-- Those that fail again come back with higher ids, and so keep their order.
CREATE OR REPLACE FUNCTION schema_registry._sink_replay_batch(
    s schema_registry_kafka.sinks, topic text, ids bigint[], last_id bigint)
RETURNS bigint
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    target schema_registry_kafka.targets := _sink_target(s, topic);
    records bytea;
    reached schema_registry_kafka.progress[];
BEGIN
    IF s.mode <> 'log' AND _sink_newest_id(s, topic) IS NULL THEN
        RAISE EXCEPTION 'topic "%" has no schema', topic
            USING ERRCODE = 'undefined_object', DETAIL = (_sink_missing(s, target, topic, NULL)).obstacle;
    END IF;
    EXECUTE format(
        $sql$WITH taken AS (DELETE FROM %s WHERE id = ANY ($1) RETURNING *)
        SELECT string_agg(_packed_record(partition, "offset", "timestamp", key, value, headers), '' ORDER BY id),
               array_agg(DISTINCT (partition, 9223372036854775807, 'running', NULL, 0, 0, 0,
                                   NULL)::schema_registry_kafka.progress)
        FROM taken$sql$, _sink_rejects(s))
    INTO records, reached USING ids;

    reached := _sink_deliver(s, target, topic, records, _sink_uses(s, target, topic, records, absent => NULL),
                             reached, last_id);
    UPDATE schema_registry_kafka.offsets o SET written_below = greatest(o.written_below, r.written_below)
    FROM unnest(reached) r WHERE (o.sink, o.topic, o.partition) = (s.name, topic, r.partition);
    RETURN cardinality(ids) - (SELECT sum(r.rejected) FROM unnest(reached) r);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_replay_batch IS
    'internal: tries some rejects of a topic, and counts those that pass';

CREATE OR REPLACE FUNCTION schema_registry._sink_replay(sink text) RETURNS bigint
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
    last_id bigint;
    batch record;
    passed bigint := 0;
BEGIN
    EXECUTE format('SELECT max(id) FROM %s', _sink_rejects(s)) INTO last_id;
    FOR batch IN EXECUTE format(
        'SELECT topic, array_agg(id) AS ids
         FROM (SELECT r.id, r.topic, sum(1000 + coalesce(length(r.key), 0) + coalesce(length(r.value), 0))
                                     OVER (PARTITION BY r.topic ORDER BY r.id) / 8388608 AS part
               FROM %s r
               JOIN schema_registry_kafka.offsets o ON (o.sink, o.topic, o.partition) = ($1, r.topic, r.partition)
               WHERE NOT r.superseded AND (NOT $2 OR r.key_hash IS NOT NULL OR r."offset" >= o.written_below)) ordered
         GROUP BY topic, part ORDER BY topic, part', _sink_rejects(s))
        USING s.name, _is_keyed(s)
    LOOP
        passed := passed + _sink_replay_batch(s, batch.topic, batch.ids, last_id);
    END LOOP;

    EXECUTE format(
        'UPDATE schema_registry_kafka.offsets o
         SET rejected = coalesce(r.kept, 0), stale = $2 AND r.outstanding IS TRUE, updated_at = clock_timestamp()
         FROM schema_registry_kafka.offsets old
         LEFT JOIN (SELECT topic, partition, count(*) AS kept, bool_or(NOT superseded) AS outstanding
                    FROM %s GROUP BY 1, 2) r USING (topic, partition)
         WHERE old.sink = $1 AND (o.sink, o.topic, o.partition) = ($1, old.topic, old.partition)', _sink_rejects(s))
    USING s.name, _is_keyed(s);
    RETURN passed;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_replay IS 'internal: replay_rejects, as the sink''s owner';

CREATE OR REPLACE FUNCTION schema_registry.replay_rejects(sink text) RETURNS bigint
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN _run_as((_sink_take(sink)).owner, 'SELECT schema_registry._sink_replay($1)', sink);
END
$$;
COMMENT ON FUNCTION schema_registry.replay_rejects IS
    'tries the rejects of a sink again, and counts those that now pass';

/*
 * How far a batch may go: not past a schema that may only be early, and not past a place
 * where a delete may have been lost.
 *
 * What is missing is spelled "subject:NAME", "id:N" or "guid:G". A program with --registry
 * fetches that, and sends the batch again with what the other registry lacks too as "absent".
 * That also has each id or GUID that it has just fetched, after "found:".
 */

CREATE OR REPLACE FUNCTION schema_registry._sink_missing(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text, absent text[],
    OUT missing text[], OUT obstacle text)
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    key_subject text := CASE WHEN absent IS NOT NULL THEN 'subject:' || _sink_key_subject(s, topic) END;
BEGIN
    missing := '{}';
    IF s.mode <> 'log' AND _sink_newest_id(s, topic) IS NULL THEN
        missing := array_remove(ARRAY['id:' || s.schema_id, 'subject:' || _sink_subject(s, topic)], NULL);
        obstacle := format('Waiting for %s to be registered.',
                           coalesce('schema id ' || s.schema_id, format('subject "%s"', _sink_subject(s, topic))));
    ELSIF absent IS NOT NULL AND s.schema_id IS NOT NULL AND 'id:' || s.schema_id <> ALL (absent)
          AND NOT _mirror_confirmed(s.schema_id, s.subject) THEN
        missing := ARRAY['id:' || s.schema_id, 'subject:' || _sink_subject(s, topic)];
        obstacle := format('Waiting for the other registry to confirm schema id %s.', s.schema_id);
    END IF;

    -- Whether keys are framed is asked once, before the first row.
    IF absent IS NOT NULL AND s.key_format IS NULL AND target.key_format IS NULL AND _sink_key_format(s, topic) = 'text'
       AND NOT EXISTS (SELECT FROM schema_registry_kafka.offsets o
                       WHERE o.sink = s.name AND o.topic = topic AND o.written_below > 0) THEN
        missing := missing || key_subject;
        obstacle := coalesce(obstacle, CASE WHEN key_subject <> ALL (absent)
                                            THEN 'Asking the other registry for the subject of the keys.' END);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_missing IS
    'internal: the subjects that a topic lacks, and why it cannot go on';

/*
 * An id that was confirmed for one subject may since have become a version of this one. So the
 * other registry is asked once more, and an outdated layout remembers that it has answered.
 */
CREATE OR REPLACE FUNCTION schema_registry._sink_doubts(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text,
    uses schema_registry_kafka.schema_use[], absent text[])
RETURNS text[]
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    WITH doubted AS (
        SELECT DISTINCT u.schema_id, u.reference, ARRAY[u.reference, 'found:' || u.reference] && absent AS answered
        FROM unnest(uses) u
        WHERE s.mode <> 'log' AND NOT u.is_key AND u.schema_id IS NOT NULL AND u.reference IS NOT NULL
          AND NOT EXISTS (SELECT FROM schema_registry_kafka.layouts l
                          WHERE l.sink = s.name AND l.table_name = target.table_name AND l.schema_id = u.schema_id)
          AND NOT EXISTS (SELECT FROM versions v
                          WHERE v.schema_id = u.schema_id AND v.subject = _sink_subject(s, topic))
    ), remembered AS (
        INSERT INTO schema_registry_kafka.layouts (sink, table_name, is_key, schema_id, fields, outdated)
        SELECT DISTINCT s.name, target.table_name, false, schema_id, '[]'::jsonb, true FROM doubted
        WHERE answered AND target.sink IS NOT NULL
    )
    SELECT ARRAY(SELECT reference FROM doubted WHERE NOT answered ORDER BY 1)
$$;
COMMENT ON FUNCTION schema_registry._sink_doubts IS 'internal: the known ids to ask the other registry about';

/*
 * Compaction removes a tombstone no sooner than tombstone_ms after it was written, and leaves
 * a gap. A gap is harmless if it follows a recent record, or lies beyond where a working program
 * last saw the partition end and before a recent record.
 */
CREATE OR REPLACE FUNCTION schema_registry._may_have_missed_tombstone(
    s schema_registry_kafka.sinks, o schema_registry_kafka.offsets, next_offset bigint, records bytea)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT EXISTS (
        SELECT FROM (SELECT r.*, lag(r."offset" + 1, 1, o.next_offset) OVER w AS expected,
                            lag(r."timestamp") OVER w AS previous
                     FROM (SELECT r."offset", r."timestamp" FROM _sink_records(records) r
                           WHERE r.partition = o.partition
                           UNION ALL SELECT next_offset, now()) r
                     WINDOW w AS (ORDER BY r."offset")) r
        WHERE r."offset" > r.expected
          AND extract(epoch FROM now() - greatest(r.previous, o.caught_up_at)) * 1000 > o.tombstone_ms
          AND (r.expected < o.end_offset OR s.trouble IS NOT NULL
               OR extract(epoch FROM now() - r."timestamp") * 1000 > o.tombstone_ms))
$$;
COMMENT ON FUNCTION schema_registry._may_have_missed_tombstone IS 'internal: whether a batch has a gap that is too old';

-- A record waits until it is a minute old, by its timestamp or since the sink first waited with it in the log.
CREATE OR REPLACE FUNCTION schema_registry._sink_limits(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text, partitions integer[],
    nexts bigint[], records bytea, uses schema_registry_kafka.schema_use[], absent text[],
    OUT missing text[], OUT limits schema_registry_kafka.progress[])
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    minute_ago constant timestamptz := now() - interval '1 minute';
    obstacle text;
    unasked text[] := '{}';
    o schema_registry_kafka.offsets;
    reach schema_registry_kafka.progress;
    early schema_registry_kafka.schema_use;
BEGIN
    SELECT * INTO missing, obstacle FROM _sink_missing(s, target, topic, absent);
    IF absent IS NOT NULL THEN
        IF obstacle IS NULL THEN
            missing := missing || _sink_doubts(s, target, topic, uses, absent);
        END IF;
        missing := missing || ARRAY(
            SELECT DISTINCT u.reference FROM unnest(uses) u WHERE u.schema_id IS NULL AND u.reference IS NOT NULL
            ORDER BY 1);
        unasked := ARRAY(SELECT unnest(missing) EXCEPT SELECT unnest(absent));
    END IF;

    FOR o IN SELECT * FROM schema_registry_kafka.offsets stored
             WHERE stored.sink = s.name AND stored.topic = topic AND stored.partition = ANY (partitions)
    LOOP
        reach := (o.partition, nexts[array_position(partitions, o.partition)], 'running'::text, NULL::text,
                  0::bigint, 0::bigint, 0::bigint, NULL::timestamptz);
        SELECT * INTO early FROM unnest(uses) u
        WHERE u.partition = o.partition
          AND (u.reference IN (SELECT unnest(unasked))
               OR (u.schema_id IS NULL AND s.mode <> 'log' AND coalesce(u."timestamp" > minute_ago, true)
                   AND (u."offset" < o.waiting_below AND o.waiting_since <= minute_ago) IS NOT TRUE))
        ORDER BY u."offset" LIMIT 1;

        IF obstacle IS NOT NULL THEN
            SELECT o.next_offset, 'waiting', obstacle INTO reach.next_offset, reach.state, reach.error;
        ELSIF FOUND THEN
            reach.next_offset := early."offset";
            reach.state := 'waiting';
            reach.error := format(
                'The %s at offset %s names %s, which is not known here yet. %s',
                CASE WHEN early.is_key THEN 'key' ELSE 'value' END, early."offset",
                coalesce('schema ' || replace(early.reference, ':', ' '), 'a schema'),
                CASE WHEN early.reference = ANY (unasked) THEN 'The other registry is being asked for it.'
                     ELSE 'Unless that is registered within a minute, the record is a bad one.' END);
        END IF;

        IF extract(epoch FROM now() - o.caught_up_at) * 1000 > o.tombstone_ms THEN
            IF _may_have_missed_tombstone(s, o, nexts[array_position(partitions, o.partition)], records) THEN
                reach.next_offset := o.next_offset;
                reach.state := 'stopped';
                reach.error := 'The sink has been behind for longer than compaction keeps a tombstone '
                               '(delete.retention.ms), so the table may have rows that were deleted. Empty the table, '
                               'and call seek_sink with ''earliest''.';
            END IF;
        END IF;
        limits := limits || reach;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_limits IS
    'internal: how far a batch may go in each partition, and what it lacks';

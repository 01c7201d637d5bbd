/*
 * Writing a batch of one topic's records. src/sinks/records.h has its format.
 *
 * The offsets move last, and only if they still hold the values that the batch began from.
 * So of two programs that write the same records, one fails whole.
 */

CREATE OR REPLACE FUNCTION schema_registry._sink_records(records bytea)
RETURNS TABLE (partition integer, "offset" bigint, "timestamp" timestamptz, key bytea)
AS 'MODULE_PATHNAME', 'schema_registry_sink_records' LANGUAGE c IMMUTABLE STRICT;
COMMENT ON FUNCTION schema_registry._sink_records IS 'internal: the records of a batch, without their values';

CREATE OR REPLACE FUNCTION schema_registry._sink_schemas(records bytea, of_keys boolean, of_values boolean)
RETURNS SETOF schema_registry_kafka.schema_use
AS 'MODULE_PATHNAME', 'schema_registry_sink_schemas' LANGUAGE c STABLE STRICT ROWS 10;
COMMENT ON FUNCTION schema_registry._sink_schemas IS 'internal: the schemas that a batch names';

CREATE OR REPLACE FUNCTION schema_registry._sink_apply(plan text, records bytea)
RETURNS SETOF schema_registry_kafka.progress
AS 'MODULE_PATHNAME', 'schema_registry_sink_apply' LANGUAGE c STRICT ROWS 10;
COMMENT ON FUNCTION schema_registry._sink_apply IS 'internal: writes records as rows or as rejects';

-- A value whose schema has no reading of its own is read with the newest that there is.
CREATE OR REPLACE FUNCTION schema_registry._sink_plan(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text,
    uses schema_registry_kafka.schema_use[], limits schema_registry_kafka.progress[], rejects_after bigint)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    newest integer := CASE WHEN s.mode <> 'log' THEN _sink_newest_id(s, topic) END;
BEGIN
    RETURN (
        WITH layouts AS (
            SELECT * FROM schema_registry_kafka.layouts l
            WHERE l.sink = s.name AND l.table_name = target.table_name AND NOT l.outdated
        )
        SELECT json_build_object(
            'mode', s.mode, 'schema', s.target_schema, 'table', target.table_name, 'rejects', s.name || '_rejects',
            'topic', topic, 'bare_schema_id', s.schema_id, 'created', target.created, 'column_types', s.column_types,
            'stop_on_error', s.on_error = 'stop' AND rejects_after IS NULL, 'rejects_after', rejects_after,
            'partitions', limits,
            'has_one_partition', (SELECT count(*) = 1 FROM schema_registry_kafka.offsets o
                                  WHERE o.sink = s.name AND o.topic = topic),
            'key_format', coalesce(target.key_format, s.key_format), 'key_columns', target.key_columns,
            'key_fields', (SELECT l.fields FROM layouts l WHERE l.is_key AND l.schema_id IS NULL),
            'columns', ARRAY(SELECT DISTINCT (f ->> 'name') COLLATE "C"
                             FROM layouts l, jsonb_array_elements(l.fields) f),
            'layouts', ARRAY(
                SELECT json_build_object('schema_id', used.id, 'reading', l.reading::text, 'fields', l.fields,
                                         'is_avro', (SELECT d.format = 'AVRO' FROM schemas d WHERE d.id = used.id))
                FROM (SELECT u.schema_id FROM unnest(uses) u WHERE NOT u.is_key UNION SELECT s.schema_id) used (id),
                     LATERAL (SELECT * FROM layouts l WHERE l.reading IS NOT NULL
                              ORDER BY l.schema_id <> used.id, l.schema_id <> newest, l.schema_id DESC LIMIT 1) l
                WHERE used.id IS NOT NULL)));
END
$$;
COMMENT ON FUNCTION schema_registry._sink_plan IS 'internal: all that _sink_apply needs to know';

-- A key may get its subject after the value has. Until a row is written, that still counts.
CREATE OR REPLACE FUNCTION schema_registry._sink_target(s schema_registry_kafka.sinks, topic text)
RETURNS schema_registry_kafka.targets
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    table_name name := _sink_table_name(s, topic);
    target schema_registry_kafka.targets;
BEGIN
    SELECT * INTO target FROM schema_registry_kafka.targets t WHERE t.sink = s.name AND t.table_name = table_name;
    IF target.topic <> topic THEN
        RAISE EXCEPTION 'table "%" belongs to topic "%"', table_name, target.topic USING ERRCODE = 'duplicate_table';
    END IF;
    IF target.key_format = 'text' AND s.key_format IS NULL AND target.created
       AND NOT EXISTS (SELECT FROM schema_registry_kafka.offsets o
                       WHERE o.sink = s.name AND o.topic = topic AND o.written_below + o.rejected > 0)
       AND _newest_id(_sink_key_subject(s, topic)) IS NOT NULL THEN
        target := _sink_prepare(s, topic);
        IF target.key_format = 'text' THEN
            PERFORM _sink_forget_key(s, target);
            target := _sink_prepare(s, topic);
        END IF;
    END IF;
    RETURN target;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_target IS 'internal: the table of a topic; NULL if it has none yet';

CREATE OR REPLACE FUNCTION schema_registry._sink_uses(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text, records bytea, absent text[])
RETURNS schema_registry_kafka.schema_use[]
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    has_framed_keys boolean := coalesce(target.key_format, _sink_key_format(s, topic), '') = 'framed';
BEGIN
    RETURN ARRAY(
        SELECT (u.is_key,
                CASE WHEN absent IS NULL OR u.reference IS NULL OR u.reference = ANY (absent)
                          OR u.reference ^@ 'guid:' OR _mirror_confirmed(u.schema_id, s.subject)
                     THEN u.schema_id END,
                u.reference, u.partition, u."offset", u."timestamp")::schema_registry_kafka.schema_use
        FROM _sink_schemas(records, has_framed_keys, s.schema_id IS NULL) u);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_uses IS
    'internal: the schemas that a batch names; beside another registry, an id is unknown until that has been asked';

CREATE OR REPLACE FUNCTION schema_registry._sink_deliver(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text, records bytea,
    uses schema_registry_kafka.schema_use[], limits schema_registry_kafka.progress[], rejects_after bigint)
RETURNS schema_registry_kafka.progress[]
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF target.sink IS NULL THEN
        target := _sink_prepare(s, topic);
    END IF;
    PERFORM _sink_check_table(s, target.table_name);
    IF s.mode <> 'log' THEN
        IF (_is_keyed(s) AND target.key_columns IS NULL)
           OR EXISTS (SELECT FROM _sink_new_schemas(s, target, topic, uses)) THEN
            target := _sink_fit(s, _sink_prepare(s, topic), topic, uses, records);
        END IF;
    END IF;
    RETURN ARRAY(SELECT p FROM _sink_apply(_sink_plan(s, target, topic, uses, limits, rejects_after), records) p);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_deliver IS
    'internal: makes the table fit, and writes the records below some limits';

CREATE OR REPLACE FUNCTION schema_registry._sink_advance(
    s schema_registry_kafka.sinks, topic text, partitions integer[], firsts bigint[], ends bigint[],
    reached schema_registry_kafka.progress[])
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    p record;
    stale boolean;
    any_stale boolean := false;
BEGIN
    FOR p IN
        SELECT r.*, given.first, greatest(given.known_end, r.next_offset) AS known_end
        FROM unnest(reached) r
        JOIN unnest(partitions, firsts, ends) given (partition, first, known_end) USING (partition)
        ORDER BY r.partition
    LOOP
        UPDATE schema_registry_kafka.offsets o
        SET next_offset = p.next_offset, end_offset = p.known_end, state = p.state, error = p.error,
            rejected = o.rejected + p.rejected, written_below = greatest(o.written_below, p.written_below),
            waiting_since = CASE WHEN p.state = 'waiting' AND p.next_offset >= coalesce(o.waiting_below, 0)
                                 THEN now() ELSE o.waiting_since END,
            waiting_below = CASE WHEN p.state = 'waiting' AND p.next_offset >= coalesce(o.waiting_below, 0)
                                 THEN greatest(p.known_end, p.next_offset + 1) ELSE o.waiting_below END,
            caught_up_at = CASE
                WHEN p.next_offset = p.first THEN o.caught_up_at
                WHEN o.caught_up_at IS NULL OR p.next_offset = p.known_end THEN now()
                ELSE least(greatest(o.caught_up_at, p.last_timestamp), now()) END,
            updated_at = clock_timestamp()
        WHERE (o.sink, o.topic, o.partition, o.next_offset) = (s.name, topic, p.partition, p.first)
          AND (o.next_offset, o.state, o.error) IS DISTINCT FROM (p.next_offset, p.state, p.error)
        RETURNING o.stale INTO stale;
        PERFORM _require_current(FOUND OR p.next_offset = p.first);
        any_stale := any_stale OR stale OR p.rejected > 0;
    END LOOP;
    IF any_stale AND _is_keyed(s) THEN
        PERFORM _sink_note_stale(s, topic, partitions);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_advance IS 'internal: stores how far a batch has got';

/*
 * Each partition goes on from its first offset to its next; ends are where the partitions end.
 * absent is NULL unless the program has --registry: see _sink_missing. A plan made for
 * the arguments would hold a copy of the records.
 */
CREATE OR REPLACE FUNCTION schema_registry._sink_write(
    sink text, generation bigint, topic text, partitions integer[], firsts bigint[], nexts bigint[], ends bigint[],
    records bytea, absent text[])
RETURNS TABLE (partition integer, next_offset bigint, state text, error text, written bigint, rejected bigint,
               missing text[])
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    s schema_registry_kafka.sinks := _sink_enter(sink, generation);
    target schema_registry_kafka.targets;
    uses schema_registry_kafka.schema_use[] := '{}';
    reached schema_registry_kafka.progress[];
    detail text;
    hint text;
BEGIN
    PERFORM _require_current(s.state = 'running' AND count(*) = cardinality(partitions))
    FROM schema_registry_kafka.offsets o, unnest(partitions, firsts) p (partition, first)
    WHERE (o.sink, o.topic, o.partition, o.next_offset) = (sink, topic, p.partition, p.first) AND o.state <> 'stopped';

    BEGIN
        target := _sink_target(s, topic);
        IF s.mode <> 'log' OR absent IS NOT NULL THEN
            uses := _sink_uses(s, target, topic, records, absent);
        END IF;
        SELECT * INTO missing, reached FROM _sink_limits(s, target, topic, partitions, nexts, records, uses, absent);

        IF EXISTS (SELECT FROM unnest(reached) r
                   WHERE r.next_offset > firsts[array_position(partitions, r.partition)]) THEN
            reached := _sink_deliver(s, target, topic, records, uses, reached, NULL);
        END IF;
    EXCEPTION WHEN OTHERS THEN
        IF _is_transient(SQLSTATE) THEN
            RAISE;
        END IF;
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        error := _sink_stop(s, topic, SQLERRM, detail, hint);
        RETURN QUERY SELECT p.*, 'stopped', error, 0::bigint, 0::bigint, '{}'::text[] FROM unnest(partitions, firsts) p;
        RETURN;
    END;

    PERFORM _sink_advance(s, topic, partitions, firsts, ends, reached);
    RETURN QUERY SELECT r.partition, r.next_offset, r.state, r.error, r.written, r.rejected, missing
    FROM unnest(reached) r;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_write IS 'internal: writes a batch and its offsets, and says how far it got';

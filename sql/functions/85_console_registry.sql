/*
 * What the console asks of the registry. Each function is a route of the gateway, and
 * runs as the role that is logged in. console/src/api.ts has the shapes of the replies.
 */

CREATE OR REPLACE FUNCTION schema_registry._contains(whole text, part text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strpos(lower(whole COLLATE "C"), lower(part COLLATE "C")) > 0;
COMMENT ON FUNCTION schema_registry._contains IS 'internal: whether text has a part, whatever the case of its ASCII letters';

CREATE OR REPLACE FUNCTION schema_registry._console_session() RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object(
        'role', CURRENT_USER, 'database', current_database(),
        'is_writer', has_any_column_privilege('versions', 'INSERT'), 'is_admin', has_table_privilege('subjects', 'UPDATE'),
        'formats', _rest_list_types()::json, 'settings', _console_settings(NULL),
        'levels', enum_range(NULL::compatibility), 'modes', enum_range(NULL::mode))
$$;
COMMENT ON FUNCTION schema_registry._console_session IS 'internal: who is logged in, and the global settings';

CREATE OR REPLACE FUNCTION schema_registry._console_settings(subject text) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object('level', get_compatibility(subject), 'own_level', own.compatibility,
                             'mode', get_mode(subject), 'own_mode', own.mode)
    FROM _own_settings(_scope(subject)) own
$$;
COMMENT ON FUNCTION schema_registry._console_settings IS 'internal: the level and mode in force, and which are not inherited';

CREATE OR REPLACE FUNCTION schema_registry._console_subjects(search text, after text, deleted boolean) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp SET jit = off AS $$
    WITH page AS (
        SELECT s.name AS subject, v.version, v.schema_id, v.deleted, v.registered_at, v.registered_by,
               (SELECT format FROM schemas WHERE id = v.schema_id), get_compatibility(s.name) AS level
        FROM subjects s,
             LATERAL (SELECT * FROM versions v WHERE v.subject = s.name AND ($3 OR NOT v.deleted)
                      ORDER BY v.deleted, v.version DESC LIMIT 1) v
        WHERE s.name > coalesce(after, '') AND _contains(s.name, coalesce(search, ''))
        ORDER BY s.name LIMIT 50)
    SELECT json_build_object('rows', coalesce(json_agg(page ORDER BY subject), '[]'),
                             'next', CASE WHEN count(*) = 50 THEN max(subject) END)
    FROM page
$$;
COMMENT ON FUNCTION schema_registry._console_subjects IS 'internal: a page of the subjects whose names have some text';

-- Looking at text is far cheaper than compiling it. The files that Protobuf has built in are not stored.
CREATE OR REPLACE FUNCTION schema_registry._imports_mention(ref_ids integer[], search text) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
    WITH RECURSIVE needed (id) AS (
        SELECT unnest(ref_ids) UNION SELECT unnest(s.ref_ids) FROM needed JOIN schemas s USING (id))
    SELECT EXISTS (SELECT FROM needed JOIN schemas s USING (id)
                   WHERE _contains(s.definition, search) OR strpos(s.definition, 'import "google/type/') > 0)
$$;
COMMENT ON FUNCTION schema_registry._imports_mention IS 'internal: whether some referenced schema may have a field with that text';

-- A search answers within about 150 ms, with what it has found and where to go on.
CREATE OR REPLACE FUNCTION schema_registry._console_find_fields(search text, after text) RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    deadline timestamptz := clock_timestamp() + '120 ms';
    hits json[] := '{}';
    batch text[];
    latest record;
BEGIN
    LOOP
        batch := ARRAY(SELECT name FROM subjects WHERE name > coalesce(after, '') ORDER BY name LIMIT 500);
        EXIT WHEN batch = '{}';
        FOR latest IN
            SELECT name, v.schema_id
            FROM unnest(batch) WITH ORDINALITY b (name, place),
                 LATERAL (SELECT schema_id FROM versions v WHERE v.subject = name COLLATE "C" AND NOT v.deleted
                          ORDER BY v.version DESC LIMIT 1) v
            WHERE (SELECT _contains(s.definition, search)
                          OR s.format = 'PROTOBUF' AND strpos(s.definition, 'import "google/type/') > 0
                          OR s.ref_ids <> '{}' AND _imports_mention(s.ref_ids, search)
                   FROM schemas s WHERE s.id = v.schema_id)
            ORDER BY place
        LOOP
            hits := hits || ARRAY(
                SELECT json_build_object('subject', latest.name, 'path', path, 'type', left(type, 200), 'doc', left(doc, 200))
                FROM _try_fields(latest.schema_id)
                WHERE _contains(path, search) AND _contains(substring(path FROM E'("(?:[^"\\\\]|\\\\.)*"|\\w+)$'), search)
                LIMIT 20);
            IF cardinality(hits) >= 50 OR clock_timestamp() > deadline THEN
                RETURN json_build_object('rows', hits, 'next', latest.name);
            END IF;
        END LOOP;
        after := batch[cardinality(batch)];
        IF clock_timestamp() > deadline THEN
            RETURN json_build_object('rows', hits, 'next', after);
        END IF;
    END LOOP;
    RETURN json_build_object('rows', hits, 'next', NULL);
END
$$;
COMMENT ON FUNCTION schema_registry._console_find_fields IS 'internal: a page of the rows of subject_fields whose names have some text';

CREATE OR REPLACE FUNCTION schema_registry._console_subject(subject text) RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text COLLATE "C" := _subject(subject);
BEGIN
    PERFORM _check_exists(stored, deleted => true);
    RETURN json_build_object(
        'name', stored, 'settings', _console_settings(stored),
        'versions', (SELECT json_agg(v ORDER BY v.version DESC)
                     FROM (SELECT version, schema_id, deleted, registered_at, registered_by, admitted_under
                           FROM versions v WHERE v.subject = stored) v));
END
$$;
COMMENT ON FUNCTION schema_registry._console_subject IS 'internal: a subject''s settings and history';

CREATE OR REPLACE FUNCTION schema_registry._console_version(subject text, version integer) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object(
        'format', s.format, 'definition', s.definition, 'refs', s.refs,
        'uses', ARRAY(SELECT ref || jsonb_build_object('subject', _qualify(ref ->> 'subject', v.subject))
                      FROM jsonb_array_elements(s.refs) ref),
        'used_by', ARRAY(SELECT json_build_object('subject', r.subject, 'version', r.version)
                         FROM _referrers(v, deleted => false) r))
    FROM _existing_version(_subject($1), $2, deleted => true) v JOIN schemas s ON s.id = v.schema_id
$$;
COMMENT ON FUNCTION schema_registry._console_version IS 'internal: a version''s text, and its references both ways';

CREATE OR REPLACE FUNCTION schema_registry._console_fields(id integer, search text, after integer) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    WITH page AS (
        SELECT ordinality, path, left(type, 2000) AS type, nullable, "default", doc FROM fields(id) WITH ORDINALITY
        WHERE ordinality > coalesce(after, 0) AND _contains(concat_ws(' ', path, doc), coalesce(search, ''))
        LIMIT 200)
    SELECT json_build_object('rows', coalesce(json_agg(page), '[]'), 'next', CASE WHEN count(*) = 200 THEN max(ordinality) END)
    FROM page
$$;
COMMENT ON FUNCTION schema_registry._console_fields IS 'internal: a page of fields';

CREATE OR REPLACE FUNCTION schema_registry._console_diff(old integer, new integer) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object(
        'changes', coalesce(json_agg(d) FILTER (WHERE ordinality <= 500), '[]'), 'count', count(*),
        'backward', bool_and(backward) IS NOT FALSE, 'forward', bool_and(forward) IS NOT FALSE)
    FROM diff($1, $2) WITH ORDINALITY d
$$;
COMMENT ON FUNCTION schema_registry._console_diff IS 'internal: the first changes between two schemas, and the verdicts of all';

CREATE OR REPLACE FUNCTION schema_registry._console_dependents(subject text, version integer) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp SET jit = off AS $$
    SELECT json_build_object(
        'used_by', ARRAY(SELECT jsonb_build_object('subject', r.subject, 'version', r.version)
                         FROM versions v, _referrers(v, deleted => false) r
                         WHERE v.subject = $1 AND v.version = coalesce($2, v.version)
                         GROUP BY r.subject, r.version ORDER BY r.subject, r.version),
        'tables', ARRAY(SELECT to_json(t) FROM _console_relations() t WHERE $1 = ANY (t.subjects) AND t.kind <> 'rejects'))
$$;
COMMENT ON FUNCTION schema_registry._console_dependents IS 'internal: what relies on a subject, or on one of its versions';

-- avro_lint is in the extension's own schema, and takes only schemas that stand alone.
CREATE OR REPLACE FUNCTION schema_registry._console_lint(subject text, candidate schema_registry.schemas) RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    previous text := (SELECT get_schema(id, resolved => true) FROM _latest_schema(subject) WHERE format = 'AVRO');
    advice json;
BEGIN
    EXECUTE (SELECT format('SELECT json_agg(l) FROM (SELECT * FROM %s.avro_lint($1::%1$s.avro_schema, $2::%1$s.avro_schema) LIMIT 100) l',
                           extnamespace::regnamespace)
             FROM pg_extension WHERE extname = 'schema_registry')
    INTO advice USING _print(candidate, 'resolved'), previous;
    RETURN advice;
EXCEPTION WHEN invalid_text_representation THEN
    RETURN NULL;  -- an imported schema, with a flaw that avro_schema refuses
END
$$;
COMMENT ON FUNCTION schema_registry._console_lint IS 'internal: advice on a new version of an Avro subject, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._conflicts_under(
    subject text, candidate schema_registry.schemas, only_version integer, level text)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
AS 'MODULE_PATHNAME', 'registry_conflicts' LANGUAGE c STABLE STRICT PARALLEL SAFE ROWS 5;
COMMENT ON FUNCTION schema_registry._conflicts_under IS 'internal: as _conflicts, but under another level than the subject''s';

-- Stored events may be of any version, whichever the subject's level compares with.
CREATE OR REPLACE FUNCTION schema_registry._console_check(subject text, schema text, format text, refs jsonb) RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    candidate schemas := _proposed_if_new(stored, schema, format, refs);
BEGIN
    RETURN json_build_object(
        'conflicts', ARRAY(SELECT to_json(c) FROM check_compatibility(subject, schema, format, refs) c LIMIT 100),
        'unreadable', CASE WHEN candidate.format IS NULL THEN '{}' ELSE ARRAY(
            SELECT DISTINCT version FROM _conflicts_under(stored, candidate, 0, 'BACKWARD_TRANSITIVE')
            WHERE rule <> 'NO_COMPATIBILITY_CHECK') END,
        'is_new', candidate.format IS NOT NULL, 'is_first', (_latest_schema(stored)).id IS NULL,
        'level', get_compatibility(stored),
        'advice', coalesce(CASE WHEN candidate.format = 'AVRO' THEN _console_lint(stored, candidate) END, '[]'));
END
$$;
COMMENT ON FUNCTION schema_registry._console_check IS 'internal: the verdict on a draft; an invalid one raises';

CREATE OR REPLACE FUNCTION schema_registry._console_register(subject text, schema text, format text, refs jsonb) RETURNS json
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object('subject', h.subject, 'version', h.version) FROM register_version($1, $2, $3, $4) h
$$;
COMMENT ON FUNCTION schema_registry._console_register IS 'internal: registers a draft';

CREATE OR REPLACE FUNCTION schema_registry._console_change(
    action text, name text, setting text, version integer, permanent boolean)
RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    replayed bigint;
BEGIN
    CASE action
        WHEN 'level' THEN PERFORM set_compatibility(name, setting, CASE WHEN setting IS NOT NULL THEN (_own_settings(_scope(name))).since_version END);
        WHEN 'mode' THEN PERFORM set_mode(name, setting);
        WHEN 'delete_version' THEN PERFORM delete_version(name, version, permanent IS TRUE);
        WHEN 'delete_subject' THEN PERFORM delete_subject(name, permanent IS TRUE);
        WHEN 'refresh' THEN PERFORM _refresh_view((_console_relation(name)).name::regclass);
        WHEN 'pause' THEN PERFORM pause_sink(name);
        WHEN 'resume' THEN PERFORM resume_sink(name);
        WHEN 'replay' THEN replayed := replay_rejects(name);
        ELSE PERFORM _require(false, 'action', 'The console has no such action.');
    END CASE;
    RETURN json_build_object('replayed', replayed);
END
$$;
COMMENT ON FUNCTION schema_registry._console_change IS 'internal: what a button of the console does';

CREATE OR REPLACE FUNCTION schema_registry._console_inspect(text text, encoding text) RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT json_build_object(
        'framing', framing, 'schema_id', schema_id, 'format', format, 'type', type, 'size', size, 'error', error,
        'value', jsonb_pretty(value),
        'versions', ARRAY(SELECT json_build_object('subject', v.subject, 'version', v.version) FROM versions v
                          WHERE v.schema_id = i.schema_id ORDER BY v.subject, v.version LIMIT 50))
    FROM inspect(pg_catalog.decode(text, encoding)) i
$$;
COMMENT ON FUNCTION schema_registry._console_inspect IS 'internal: inspect, of hex or base64';

CREATE OR REPLACE FUNCTION schema_registry._console_sinks() RETURNS json
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp SET jit = off AS $$
    WITH tables AS MATERIALIZED (SELECT * FROM _console_sink_relations()),
    status AS (
        SELECT sink, json_agg(json_build_object(
                   'topic', topic, 'partition', partition, 'next_offset', next_offset::text, 'lag', lag,
                   'rejected', rejected, 'state', state, 'error', error) ORDER BY topic, partition) AS partitions
        FROM sink_status GROUP BY sink)
    SELECT coalesce(json_agg(json_build_object(
        'name', s.name, 'mode', s.mode, 'topics', s.topics, 'partitions', status.partitions,
        'tables', ARRAY(SELECT to_json(t) FROM tables t WHERE t.sink = s.name ORDER BY t.name)) ORDER BY s.name), '[]')
    FROM schema_registry_kafka.sinks s JOIN status ON status.sink = s.name
$$;
COMMENT ON FUNCTION schema_registry._console_sinks IS 'internal: the role''s sinks, with their partitions and tables';

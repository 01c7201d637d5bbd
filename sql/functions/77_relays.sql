/*
 * Relays, which send the rows of an outbox table to Kafka.
 *
 * In one transaction, the program locks the relay, takes the rows with the lowest ids
 * by deleting them, and commits once Kafka has acknowledged them. Ids do not commit in
 * order, so no position is kept. All of it runs with the caller's privileges.
 */

CREATE OR REPLACE FUNCTION schema_registry._is_topic(topic text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN topic COLLATE "C" ~ '^[A-Za-z0-9._-]+$' AND octet_length(topic) <= 249 AND topic NOT IN ('.', '..');
COMMENT ON FUNCTION schema_registry._is_topic IS 'internal: whether Kafka allows a topic of this name';

-- A domain has the send function of its base type.
CREATE OR REPLACE FUNCTION schema_registry._outbox_columns(source regclass) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    columns jsonb := (SELECT jsonb_object_agg(a.attname, t.typsend::text)
                      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid WHERE a.attrelid = source);
    what text := format('outbox %s', source);
BEGIN
    PERFORM _require(columns ?& '{id,key,value}', what, 'An outbox is a table with the columns id, key and value.');
    PERFORM _require(
        columns ->> 'id' IN ('int2send', 'int4send', 'int8send') AND EXISTS (
            SELECT FROM pg_index i JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
            WHERE i.indrelid = source AND i.indisunique AND i.indisvalid AND i.indnkeyatts = 1 AND i.indpred IS NULL
              AND a.attname = 'id' AND a.attnotnull),
        what, 'Its id orders the rows, and must be an integer primary key.');
    PERFORM _require(coalesce(columns ->> 'headers' IN ('json_send', 'jsonb_send'), true), what,
                     'Its headers must be json or jsonb.');
    RETURN columns;
END
$$;
COMMENT ON FUNCTION schema_registry._outbox_columns IS
    'internal: checks an outbox, and gives the send function of each column';

CREATE OR REPLACE FUNCTION schema_registry.create_relay(name text, source regclass, topic text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    columns jsonb := _outbox_columns(source);
BEGIN
    PERFORM _require(name <> '', 'relay name', 'A relay needs a name.');
    PERFORM _require(columns ? 'topic' OR topic IS NOT NULL, 'topic',
                     'Give a topic, or add a column topic to the outbox.');
    PERFORM _require(topic IS NULL OR _is_topic(topic), format('topic "%s"', topic),
                     'A topic has up to 249 letters, digits, dots, underscores and hyphens.');
    IF NOT (has_table_privilege(source, 'SELECT') AND has_table_privilege(source, 'DELETE')) THEN
        RAISE EXCEPTION 'permission denied for table %', source
            USING ERRCODE = 'insufficient_privilege', DETAIL = 'A relay reads and deletes its rows.';
    END IF;

    INSERT INTO schema_registry_kafka.my_relays
    SELECT name, CURRENT_USER, n.nspname, c.relname, topic, 'waiting',
           format('start schema-registry-kafka as role %I', CURRENT_USER), NULL, now()
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = source AND c.relpersistence <> 't';
    PERFORM _require(FOUND, format('outbox %s', source), 'The program could not read a temporary table.');
EXCEPTION WHEN exclusion_violation THEN
    RAISE EXCEPTION 'a relay named "%", or one for table %, already exists', name, source
        USING ERRCODE = 'duplicate_object';
END
$$;
COMMENT ON FUNCTION schema_registry.create_relay IS
    'has schema-registry-kafka send the rows of an outbox table to Kafka, and delete them';

CREATE OR REPLACE FUNCTION schema_registry.drop_relay(name text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    DELETE FROM schema_registry_kafka.my_relays r WHERE r.name = drop_relay.name COLLATE "C";
    IF NOT FOUND THEN
        RAISE EXCEPTION 'relay "%" does not exist', name USING ERRCODE = 'undefined_object';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry.drop_relay IS 'removes a relay, and keeps its outbox';

CREATE OR REPLACE FUNCTION schema_registry._relays() RETURNS SETOF schema_registry_kafka.my_relays
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM schema_registry_kafka.my_relays r WHERE r.owner = CURRENT_USER;
END;
COMMENT ON FUNCTION schema_registry._relays IS 'internal: the relays that a program with this role runs';

CREATE OR REPLACE FUNCTION schema_registry._relay_lock(relay text) RETURNS boolean
LANGUAGE sql SET search_path = schema_registry, pg_temp AS $$
    SELECT EXISTS (SELECT FROM schema_registry_kafka.my_relays r WHERE r.name = relay AND r.owner = CURRENT_USER
                   FOR UPDATE SKIP LOCKED)
$$;
COMMENT ON FUNCTION schema_registry._relay_lock IS
    'internal: takes a relay until commit, unless another program has it';

CREATE OR REPLACE FUNCTION schema_registry._relay_report(relay text, state text, error text, row_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    -- Even the lock would write WAL.
    IF EXISTS (SELECT FROM _relays() r
               WHERE r.name = relay AND (r.state, r.error, r.row_id) IS DISTINCT FROM (state, error, row_id)) THEN
        IF _relay_lock(relay) THEN
            UPDATE schema_registry_kafka.my_relays r
            SET state = state, error = error, row_id = row_id, updated_at = clock_timestamp() WHERE r.name = relay;
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._relay_report IS 'internal: sets what relay_status shows';

-- An outbox is mostly dead rows, which its index skips and a scan would read.
CREATE OR REPLACE FUNCTION schema_registry._relay_has_rows(relay text) RETURNS boolean
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    own record;
    has_rows boolean := false;
BEGIN
    SELECT * INTO own FROM _relays() r WHERE r.name = relay;
    IF FOUND THEN
        EXECUTE format('SELECT min(id) IS NOT NULL FROM %I.%I', own.source_schema, own.source_table) INTO has_rows;
        IF NOT has_rows AND own.state <> 'running' THEN
            PERFORM _relay_report(relay, 'running', NULL, NULL);
        END IF;
    END IF;
    RETURN has_rows;
END
$$;
COMMENT ON FUNCTION schema_registry._relay_has_rows IS 'internal: whether a relay has anything to send';

CREATE OR REPLACE FUNCTION schema_registry._relay_header_part(part text) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT coalesce(int4send(length(bytes)) || bytes, int4send(-1))
        FROM (SELECT CASE WHEN part COLLATE "C" ~ '^\\x([0-9a-fA-F]{2})*$' THEN decode(substr(part, 3), 'hex')
                          ELSE convert_to(part, 'UTF8') END) given (bytes));
COMMENT ON FUNCTION schema_registry._relay_header_part IS 'internal: a header''s name or value, after its length';

CREATE OR REPLACE FUNCTION schema_registry._relay_headers(headers jsonb) RETURNS bytea
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF headers IN ('null', '{}', '[]') THEN
        RETURN '';
    ELSIF jsonb_typeof(headers) = 'object' THEN
        RETURN (SELECT string_agg(_relay_header_part(key) || _relay_header_part(value), '')
                FROM jsonb_each_text(headers));
    ELSIF jsonb_typeof(headers) = 'array' THEN
        RETURN (SELECT string_agg(_relay_header_part(h ->> 'name') || _relay_header_part(h ->> 'value'), '' ORDER BY n)
                FROM jsonb_array_elements(headers) WITH ORDINALITY given (h, n)
                HAVING every(h ->> 'name' IS NOT NULL));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._relay_headers IS
    'internal: names and values in turn, each after its length; NULL if the headers are malformed';

CREATE OR REPLACE FUNCTION schema_registry._relay_bytes(columns jsonb, name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format(CASE WHEN columns ->> name = 'byteasend' THEN 'o.%I::pg_catalog.bytea'
                   ELSE 'pg_catalog.convert_to(o.%I::pg_catalog.text, ''UTF8'')' END, name);
COMMENT ON FUNCTION schema_registry._relay_bytes IS 'internal: an expression for what is sent of a column';

CREATE OR REPLACE FUNCTION schema_registry._relay_batch(source regclass, columns jsonb, max_rows integer)
RETURNS bigint[]
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    ids bigint[] := '{}';
    id bigint;
    size bigint;
    room bigint := 8 * 1024 * 1024;
BEGIN
    FOR id, size IN EXECUTE format(
        'SELECT o.id, coalesce(length(%s), 0) + coalesce(length(%s), 0) FROM %s o ORDER BY o.id LIMIT $1',
        _relay_bytes(columns, 'key'), _relay_bytes(columns, 'value'), source) USING max_rows
    LOOP
        ids := ids || id;
        room := room - size;
        EXIT WHEN room <= 0;
    END LOOP;
    RETURN ids;
END
$$;
COMMENT ON FUNCTION schema_registry._relay_batch IS
    'internal: the lowest ids of an outbox, up to the row that passes 8 MB';

CREATE OR REPLACE FUNCTION schema_registry._relay_take(relay text, max_rows integer, only_ids bigint[])
RETURNS TABLE (id bigint, topic text, key bytea, value bytea, headers bytea, fault text)
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    own record := (SELECT r FROM _relays() r WHERE r.name = relay);
    source text := format('%I.%I', own.source_schema, own.source_table);
    columns jsonb := _outbox_columns(source::regclass);
    ids bigint[] := coalesce(only_ids, _relay_batch(source::regclass, columns, max_rows));
    taken integer;
    kept bigint;
    statement text := format($sql$
        WITH taken AS (
            DELETE FROM %1$s o WHERE o.id = ANY ($2)
            RETURNING o.id::bigint, coalesce(%4$s::pg_catalog.text, $1) AS topic, %2$s AS key, %3$s AS value,
                      schema_registry._relay_headers(coalesce(%5$s::pg_catalog.jsonb, 'null')) AS headers
        )
        SELECT *, CASE WHEN topic IS NULL THEN 'it has no topic'
                       WHEN NOT schema_registry._is_topic(topic) THEN 'its topic is not a name that Kafka allows'
                       WHEN headers IS NULL THEN 'its headers are neither an object nor an array of name and value' END
        FROM taken ORDER BY id
        $sql$,
        source, _relay_bytes(columns, 'key'), _relay_bytes(columns, 'value'),
        CASE WHEN columns ? 'topic' THEN 'o.topic' ELSE 'NULL' END,
        CASE WHEN columns ? 'headers' THEN 'o.headers' ELSE 'NULL' END);
BEGIN
    -- The outbox's triggers expect the role's own path.
    SET LOCAL search_path TO DEFAULT;
    RETURN QUERY EXECUTE statement USING own.topic, ids;
    GET DIAGNOSTICS taken = ROW_COUNT;
    SET LOCAL search_path = schema_registry, pg_temp;

    -- Later rows must not pass one that stays.
    IF taken < cardinality(ids) THEN
        EXECUTE format('SELECT min(o.id) FROM %s o WHERE o.id = ANY ($1)', source) INTO kept USING ids;
        IF kept IS NOT NULL THEN
            RAISE EXCEPTION 'a trigger or policy keeps row % of % from being deleted', kept, source
                USING ERRCODE = 'insufficient_privilege';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._relay_take IS
    'internal: deletes the first rows of an outbox, or those with these ids, and returns them as records';

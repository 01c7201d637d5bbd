/*
 * The key of a table in the modes upsert and debezium.
 *
 * It is settled once, as early as it can be known, and the layout without a schema id holds
 * its fields. A key that has no fields is "whole", and fills the column "key".
 */

CREATE OR REPLACE FUNCTION schema_registry._whole_key(type text) RETURNS schema_registry_kafka.field[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[('whole', '', 'key', type, NULL, '{}', NULL)::schema_registry_kafka.field];
COMMENT ON FUNCTION schema_registry._whole_key IS 'internal: the one field of a key that is not a record';

CREATE OR REPLACE FUNCTION schema_registry._framed_key(s schema_registry_kafka.sinks, schema_id integer)
RETURNS schema_registry_kafka.field[]
LANGUAGE plpgsql STABLE STRICT SET search_path = schema_registry, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
    definition text := get_schema(schema_id);
BEGIN
    RETURN ARRAY(SELECT (c.kind, c.origin, c.name, c.type, c.doc, '{}', NULL)::schema_registry_kafka.field
                 FROM _reading_columns(jsonb_build_object('reader', schema_id), s.column_types) c);
EXCEPTION WHEN invalid_parameter_value OR feature_not_supported THEN
    RETURN _whole_key(CASE substring(definition, '(?:^|"type":)"(\w+)"')
        WHEN 'int' THEN 'integer' WHEN 'long' THEN 'bigint' WHEN 'integer' THEN 'bigint'
        WHEN 'bytes' THEN 'bytea' WHEN 'fixed' THEN 'bytea' WHEN 'string' THEN 'text' WHEN 'enum' THEN 'text'
        ELSE 'jsonb' END);
END
$$;
COMMENT ON FUNCTION schema_registry._framed_key IS 'internal: the fields of a key that has a schema';

CREATE OR REPLACE FUNCTION schema_registry._first_json_key(records bytea) RETURNS jsonb
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    key bytea;
BEGIN
    FOR key IN
        SELECT r.key FROM _sink_records(records) r WHERE r.key IS NOT NULL ORDER BY substr(r.key, 1, 1) <> '{'
    LOOP
        BEGIN
            CONTINUE WHEN convert_from(key, 'UTF8')::jsonb IN ('null', '{}');
            RETURN convert_from(key, 'UTF8')::jsonb;
        EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
            CONTINUE;
        END;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._first_json_key IS 'internal: a key of a batch that is JSON, if possible an object';

-- JSON has no schema, so its fields are the table's primary key, or else those of the first key to come.
CREATE OR REPLACE FUNCTION schema_registry._json_key(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, records bytea)
RETURNS schema_registry_kafka.field[]
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    sample jsonb := coalesce(
        (SELECT jsonb_object_agg(a.attname, '') FROM pg_index i
         JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
         WHERE i.indrelid = _table(s.target_schema, target.table_name) AND i.indisprimary AND a.attname <> 'key'),
        _first_json_key(records));
    types constant jsonb := '{"string": "text", "number": "numeric", "boolean": "boolean"}';
BEGIN
    IF jsonb_typeof(sample) <> 'object' THEN
        RETURN _whole_key(coalesce(types ->> jsonb_typeof(sample), 'jsonb'));
    END IF;
    RETURN (SELECT array_agg(
                ('field', key, key,
                 coalesce((SELECT min(k.type) FROM _sink_fields(target) k WHERE k.origin = key),
                          _column_type(key, s.column_types -> key), types ->> jsonb_typeof(value), 'jsonb'),
                 NULL, '{}', NULL)::schema_registry_kafka.field)
            FROM jsonb_each(sample));
END
$$;
COMMENT ON FUNCTION schema_registry._json_key IS 'internal: the fields of JSON keys; NULL until one has come';

CREATE OR REPLACE FUNCTION schema_registry._sink_key_format(s schema_registry_kafka.sinks, topic text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN CASE WHEN s.key_columns IS NULL AND s.mode <> 'append'
                THEN coalesce(s.key_format, CASE WHEN _newest_id(_sink_key_subject(s, topic)) IS NULL
                                                 THEN 'text' ELSE 'framed' END) END;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_key_format IS
    'internal: how a topic''s keys are written; NULL if it is no matter';

CREATE OR REPLACE FUNCTION schema_registry._sink_require_index(target schema_registry_kafka.targets, relation regclass)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    columns text := (SELECT string_agg(quote_ident(name), ', ') FROM unnest(target.key_columns) name);
BEGIN
    IF EXISTS (SELECT FROM pg_index i,
                    LATERAL (SELECT array_agg(a.attname::text COLLATE "default") FROM pg_attribute a
                             WHERE a.attrelid = relation AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])) k (names)
               WHERE i.indrelid = relation AND i.indisunique AND i.indimmediate AND i.indisvalid AND i.indpred IS NULL
                 AND i.indexprs IS NULL AND k.names @> target.key_columns AND k.names <@ target.key_columns) THEN
        RETURN;
    ELSIF target.created AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = relation AND i.indisprimary) THEN
        EXECUTE format('ALTER TABLE %s ADD PRIMARY KEY (%s)', relation, columns);
    ELSE
        RAISE EXCEPTION 'table % has no primary key or unique index on (%), the key of the records', relation, columns
            USING ERRCODE = 'invalid_column_reference', HINT = 'Add one, or give the sink key_columns or a key_format.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_require_index IS 'internal: sees to it that a table has one row for each key';

CREATE OR REPLACE FUNCTION schema_registry._sink_settle_key(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, topic text,
    uses schema_registry_kafka.schema_use[], records bytea)
RETURNS schema_registry_kafka.targets
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    fields schema_registry_kafka.field[];
BEGIN
    target.key_format := _sink_key_format(s, topic);
    IF target.key_format IS NULL THEN
        target.key_columns := ARRAY(
            SELECT (SELECT k.name FROM _sink_fields(target) k WHERE given IN (k.origin, k.name)
                    ORDER BY k.origin <> given LIMIT 1)
            FROM unnest(s.key_columns) given);
        PERFORM _require(name IS NOT NULL, format('key column "%s"', given), 'The value has no such field.')
        FROM unnest(target.key_columns, s.key_columns) pair (name, given);
    ELSE
        fields := CASE target.key_format
            WHEN 'framed' THEN _framed_key(s, coalesce(
                _newest_id(_sink_key_subject(s, topic)),
                (SELECT u.schema_id FROM unnest(uses) u WHERE u.is_key AND u.schema_id IS NOT NULL LIMIT 1)))
            WHEN 'json' THEN _json_key(s, target, records)
            ELSE _whole_key('{"text": "text", "bytes": "bytea", "int": "integer", "long": "bigint"}'::jsonb
                            ->> target.key_format) END;
        IF coalesce(fields, '{}') = '{}' THEN
            RETURN target;
        END IF;
        target.key_columns := _sink_add_layout(s, target, true, NULL, NULL, fields);
    END IF;

    PERFORM _sink_require_index(target, _table(s.target_schema, target.table_name));
    UPDATE schema_registry_kafka.targets t SET key_format = target.key_format, key_columns = target.key_columns
    WHERE t.sink = s.name AND t.table_name = target.table_name;
    RETURN target;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_settle_key IS 'internal: gives a table its key, if that can be known by now';

-- A key with other fields gets no columns, and its records are rejected.
CREATE OR REPLACE FUNCTION schema_registry._sink_add_key_version(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets, schema_id integer)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    fields schema_registry_kafka.field[] := _framed_key(s, schema_id);
BEGIN
    IF ARRAY(SELECT f.origin FROM unnest(fields) f ORDER BY 1)
       <> ARRAY(SELECT DISTINCT k.origin FROM _sink_fields(target) k WHERE k.is_key ORDER BY 1)
       OR NOT EXISTS (SELECT FROM versions v WHERE v.schema_id = _sink_add_key_version.schema_id
                        AND v.subject = _sink_key_subject(s, coalesce(target.topic, s.topics[1]))) THEN
        fields := '{}';
    END IF;
    PERFORM _sink_add_layout(s, target, true, schema_id, NULL, fields);
END
$$;
COMMENT ON FUNCTION schema_registry._sink_add_key_version IS 'internal: widens the key''s columns for a schema';

-- A table that the sink made gives up its key, if it is still empty.
CREATE OR REPLACE FUNCTION schema_registry._sink_forget_key(
    s schema_registry_kafka.sinks, target schema_registry_kafka.targets)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    relation regclass := _table(s.target_schema, target.table_name);
    is_unused boolean;
    changes text;
BEGIN
    IF target.created AND relation IS NOT NULL THEN
        EXECUTE format('LOCK %1$s; SELECT NOT EXISTS (SELECT FROM %1$s)', relation) INTO is_unused;
    END IF;
    SELECT string_agg(change, ', ') INTO changes
    FROM (SELECT format('DROP CONSTRAINT %I', conname) FROM pg_constraint WHERE conrelid = relation AND contype = 'p'
          UNION ALL
          SELECT format(CASE WHEN name IN (SELECT k.name FROM _sink_fields(target) k WHERE NOT k.is_key)
                             THEN 'ALTER %I DROP NOT NULL' ELSE 'DROP IF EXISTS %I' END, name)
          FROM unnest(target.key_columns) name) needed (change);
    IF is_unused AND changes IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s %s', relation, changes);
    END IF;

    DELETE FROM schema_registry_kafka.layouts l WHERE l.sink = s.name AND l.table_name = target.table_name AND l.is_key;
    UPDATE schema_registry_kafka.targets t SET key_format = NULL, key_columns = NULL
    WHERE t.sink = s.name AND t.table_name = target.table_name;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_forget_key IS 'internal: lets the key of a table be settled again';

CREATE OR REPLACE FUNCTION schema_registry._sink_forget_keys(sink text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    s schema_registry_kafka.sinks := _sink_take(sink);
BEGIN
    PERFORM _sink_forget_key(s, t) FROM schema_registry_kafka.targets t WHERE t.sink = s.name;
    IF to_regclass(_sink_rejects(s)) IS NOT NULL THEN
        EXECUTE format('UPDATE %s SET key_hash = NULL WHERE key_hash IS NOT NULL', _sink_rejects(s));
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._sink_forget_keys IS
    'internal: the same for each table of a sink, and for its rejects';

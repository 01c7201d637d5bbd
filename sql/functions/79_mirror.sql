/*
 * Following another registry, for "schema-registry-kafka --registry".
 *
 * The program only fetches. It calls _mirror_step with what it wants ("id:7",
 * "guid:..." or "subject:orders-value") and the replies so far, an object with a member
 * for each path, null for 404. The answer is more paths, until all can be imported.
 */

CREATE OR REPLACE FUNCTION schema_registry._mirror_check_closed() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    -- What is not set anywhere comes from the global context, also in a context that is yet to appear.
    scope text := CASE WHEN get_mode(':.__GLOBAL:') = 'READWRITE' THEN ':.__GLOBAL:'
                       ELSE (SELECT min(own.name) FROM (TABLE contexts UNION ALL TABLE subjects) own
                             WHERE own.mode = 'READWRITE') END;
BEGIN
    IF scope IS NOT NULL THEN
        RAISE EXCEPTION 'cannot follow another registry while "%" is in READWRITE mode', scope
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  DETAIL = 'Both registries would give out the same ids.',
                  HINT = format('Leave out --registry, or run: SELECT schema_registry.set_mode(%L, ''IMPORT'', '
                                'force => true)', scope);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._mirror_check_closed IS 'internal: refuses a registry that can give out ids';

CREATE OR REPLACE FUNCTION schema_registry._mirror_start(registry text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _begin_change(admin => true);
    IF NOT EXISTS (SELECT FROM schemas) THEN
        PERFORM set_mode(scope, 'IMPORT')
        FROM (SELECT name FROM contexts UNION SELECT name FROM subjects UNION SELECT ':.__GLOBAL:') scopes (scope)
        WHERE get_mode(scope) = 'READWRITE';
    END IF;
    PERFORM _mirror_check_closed();
    DELETE FROM schema_registry_kafka.confirmed_ids_for_admins c WHERE c.registry <> _mirror_start.registry;
END
$$;
COMMENT ON FUNCTION schema_registry._mirror_start IS 'internal: prepares to follow the registry at a URL';

CREATE OR REPLACE FUNCTION schema_registry._mirror_sink_subjects() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT DISTINCT _canonical(subjects.name)
    FROM schema_registry_kafka.sinks s JOIN schema_registry_kafka.offsets o ON o.sink = s.name,
         LATERAL (VALUES (_sink_subject(s, o.topic)), (_sink_key_subject(s, o.topic))) subjects (name)
$$;
COMMENT ON FUNCTION schema_registry._mirror_sink_subjects IS 'internal: the subjects of the topics that sinks read';

CREATE OR REPLACE FUNCTION schema_registry._mirror_subjects() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT v.subject FROM versions v WHERE v.subject <> '' UNION SELECT _mirror_sink_subjects()
$$;
COMMENT ON FUNCTION schema_registry._mirror_subjects IS 'internal: the subjects to watch in the other registry';

CREATE OR REPLACE FUNCTION schema_registry._mirror_confirmed(id integer, subject text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM schema_registry_kafka.confirmed_ids c
               WHERE c.schema_id = id AND c.context = schema_registry._context(schema_registry._canonical(subject)));
COMMENT ON FUNCTION schema_registry._mirror_confirmed IS
    'internal: whether an id is known to mean the same in the other registry, in the context of a subject';

CREATE OR REPLACE FUNCTION schema_registry._url_encoded(value text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT string_agg(CASE WHEN c COLLATE "C" ~ '[A-Za-z0-9_.-]' THEN c
                               ELSE regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g') END,
                          '' ORDER BY n)
        FROM string_to_table(value, NULL) WITH ORDINALITY characters (c, n));
COMMENT ON FUNCTION schema_registry._url_encoded IS 'internal: text as a part of a URL';

CREATE OR REPLACE FUNCTION schema_registry._mirror_path(kind text, subject text, key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
    SELECT CASE kind
        WHEN 'guid' THEN format('/schemas/guids/%s/ids', key::uuid)
        WHEN 'id' THEN format('/schemas/ids/%s/versions?deleted=true%s', key::integer, '&subject=' || context)
        WHEN 'schema' THEN format('/schemas/ids/%s%s', key::integer, '?subject=' || context)
        WHEN 'subject' THEN format('/subjects/%s/versions?deleted=true', _url_encoded(subject))
        WHEN 'live' THEN format('/subjects/%s/versions', _url_encoded(subject))
        WHEN 'version' THEN format('/subjects/%s/versions/%s?deleted=true', _url_encoded(subject), key::integer)
    END
    FROM _url_encoded(nullif(_context(subject), ':.:')) context
$$;
COMMENT ON FUNCTION schema_registry._mirror_path IS 'internal: the path of a request to the other registry';

/*
 * Older servers do not mark deleted versions, so a subject is listed twice. The live
 * versions are asked for second, or one registered in between would seem deleted.
 */
CREATE OR REPLACE FUNCTION schema_registry._mirror_leads(
    from_kind text, from_subject text, from_key text, replies jsonb)
RETURNS TABLE (kind text, subject text, key text)
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    reply jsonb := replies -> _mirror_path(from_kind, from_subject, from_key);
BEGIN
    IF reply IS NULL OR (reply = 'null' AND from_kind <> 'live') THEN
        RETURN;
    ELSIF from_kind = 'guid' THEN
        -- Of the contexts that have it, the sink's is the one whose ids the database shares.
        RETURN QUERY SELECT 'id', context, holder ->> 'id'
        FROM jsonb_array_elements(reply) holder, format(':%s:', holder ->> 'context') context
        ORDER BY context <> _context(from_subject) LIMIT 1;
    ELSIF from_kind = 'id' AND reply = '[]' THEN
        RETURN QUERY SELECT 'schema', from_subject, from_key;
    ELSIF from_kind = 'id' THEN
        -- Thousands of subjects may share a schema. If some are ours, the others are left.
        RETURN QUERY SELECT lead.kind, holder.name, lead.key
        FROM (SELECT name, h ->> 'version' AS version
              FROM jsonb_array_elements(reply) h, _canonical(h ->> 'subject') name
              ORDER BY name NOT IN (SELECT _mirror_sink_subjects()) AND _next_version(name) = 1
              FETCH FIRST ROW WITH TIES) holder,
             LATERAL (VALUES ('version', holder.version), ('subject', NULL)) lead (kind, key);
    ELSIF from_kind = 'subject' THEN
        RETURN QUERY SELECT 'live', from_subject, NULL;
    ELSIF from_kind = 'live' THEN
        RETURN QUERY SELECT 'version', from_subject, number::text
        FROM jsonb_array_elements(replies -> _mirror_path('subject', from_subject, NULL)) number,
             _version(from_subject, number::integer, deleted => true) stored
        WHERE NOT _mirror_confirmed(stored.schema_id, from_subject) OR NOT (stored.deleted OR reply @> number);
    ELSE
        -- Also those that the database has, since they too may be other schemas here.
        RETURN QUERY SELECT 'version', _qualify(ref ->> 'subject', from_subject), ref ->> 'version'
        FROM jsonb_array_elements(_clean_refs(reply -> 'references')) ref;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._mirror_leads IS 'internal: the requests that a reply leads to';

CREATE OR REPLACE FUNCTION schema_registry._mirror_entry(kind text, subject text, key text, replies jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
    -- Asked for an alias, the other registry answers with the subject that it stands for.
    SELECT CASE kind
        WHEN 'schema' THEN reply - '{subject,version}'::text[] || jsonb_build_object('id', key::integer)
        WHEN 'version' THEN reply || jsonb_build_object(
            'subject', subject,
            'deleted', reply @> '{"deleted": true}'
                       OR (replies -> _mirror_path('subject', subject, NULL) @> key::jsonb
                           AND NOT replies -> _mirror_path('live', subject, NULL) @> key::jsonb))
    END
    FROM (SELECT replies -> _mirror_path(kind, subject, key)) found (reply) WHERE reply <> 'null'
$$;
COMMENT ON FUNCTION schema_registry._mirror_entry IS 'internal: a reply as an entry for import, if it holds a schema';

CREATE OR REPLACE FUNCTION schema_registry._mirror_import(registry text, context text, wanted text[], entries jsonb)
RETURNS text
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    -- A frozen registry is no conflict, and must only make the sink wait.
    PERFORM _check_writable(e ->> 'subject') FROM jsonb_array_elements(entries) e
    WHERE e ? 'subject' AND (_version(e ->> 'subject', (e -> 'version')::integer, deleted => true)).version IS NULL;

    BEGIN
        PERFORM import(entries);
    EXCEPTION WHEN data_exception OR undefined_object OR object_not_in_prerequisite_state OR program_limit_exceeded THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RETURN format('Could not copy from the registry at %s: %s (%s). %s', registry, SQLERRM,
                      regexp_replace(detail, '^Entry [^,]*, |[.]$', '', 'g'), hint);
    END;
    INSERT INTO schema_registry_kafka.confirmed_ids_for_admins
    SELECT (e -> 'id')::integer, registry, _context(e ->> 'subject') FROM jsonb_array_elements(entries) e
    WHERE e ? 'subject'
    UNION
    SELECT (e -> 'id')::integer, registry, context FROM jsonb_array_elements(entries) e
    WHERE 'id:' || (e ->> 'id') = ANY (wanted)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._mirror_import IS
    'internal: imports entries and confirms their ids, or returns why they conflict with the database';

CREATE OR REPLACE FUNCTION schema_registry._mirror_has(want text, context text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = schema_registry, pg_temp AS $$
    SELECT CASE split_part(want, ':', 1)
        WHEN 'id' THEN _mirror_confirmed(key::integer, context)
        WHEN 'guid' THEN EXISTS (SELECT FROM schemas s WHERE s.guid = key::uuid AND s.owns_guid)
        ELSE (_version(_subject(key), NULL, deleted => false)).version IS NOT NULL
    END
    FROM substring(want, ':(.*)') key
$$;
COMMENT ON FUNCTION schema_registry._mirror_has IS 'internal: whether a sink has what it wanted';

CREATE OR REPLACE FUNCTION schema_registry._mirror_step(
    registry text, sink text, wanted text[], replies jsonb, OUT paths json, OUT absent text[], OUT conflict text)
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp SET jit = off AS $$
DECLARE
    context text := _context((SELECT _canonical(s.subject) FROM schema_registry_kafka.sinks s WHERE s.name = sink));
    entries jsonb;
BEGIN
    PERFORM _mirror_check_closed();
    WITH RECURSIVE requests (kind, subject, key) AS (
        SELECT kind, CASE kind WHEN 'subject' THEN _canonical(key) ELSE context END COLLATE "default",
               CASE WHEN kind <> 'subject' THEN key END
        FROM unnest(wanted) want, split_part(want, ':', 1) kind, substring(want, ':(.*)') key
        WHERE want NOT LIKE 'id:-%'
        UNION
        SELECT lead.* FROM requests r, _mirror_leads(r.kind, r.subject, r.key, replies) lead
    )
    SELECT json_agg(path) FILTER (WHERE NOT replies ? path), jsonb_agg(entry) FILTER (WHERE entry IS NOT NULL)
    INTO paths, entries
    FROM requests r, _mirror_path(r.kind, r.subject, r.key) path,
         _mirror_entry(r.kind, r.subject, r.key, replies) entry;

    IF paths IS NULL THEN
        conflict := _mirror_import(registry, context, wanted, entries);
        absent := ARRAY(SELECT CASE WHEN has THEN 'found:' || want ELSE want END
                        FROM unnest(wanted) want, _mirror_has(want, context) has
                        WHERE NOT (has AND want ^@ 'subject:'));
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._mirror_step IS
    'internal: the paths to fetch next; or else imports the replies, and tells what the other registry lacks too';

/*
 * The routes under /schemas.
 *
 * To the REST API a schema exists while a version holds it, soft-deleted or not.
 */

-- No two contexts share an id, so without a subject any of them may answer.
CREATE OR REPLACE FUNCTION schema_registry._rest_direct_holder(id integer, stored text)
RETURNS SETOF schema_registry.history
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT * FROM schema_registry.history h
    WHERE h.schema_id = id AND (stored IS NULL OR h.subject = stored COLLATE "C")
    ORDER BY starts_with(h.subject, ':.'), h.deleted AND stored IS NULL, h.subject, h.version DESC LIMIT 1;
END;
COMMENT ON FUNCTION schema_registry._rest_direct_holder IS 'internal: the version of a subject, or of any, that has an id';

CREATE OR REPLACE FUNCTION schema_registry._rest_holder(id integer, subject text) RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text := CASE WHEN subject <> '' THEN _subject(subject) END;
    holder history;
BEGIN
    SELECT * INTO holder FROM _rest_direct_holder(id, stored);

    -- A qualified subject must hold the id. An unqualified one is only a hint.
    IF NOT FOUND AND stored IS NOT NULL THEN
        SELECT * INTO holder FROM history h
        WHERE h.schema_id = id
          AND CASE WHEN starts_with(stored, ':.') THEN _context(h.subject) = stored
                   ELSE _unqualified(h.subject) = stored OR _context(h.subject) = ':.:' END
        ORDER BY _unqualified(h.subject) <> stored, h.deleted, h.subject, h.version DESC LIMIT 1;
    END IF;

    IF NOT FOUND THEN
        RAISE EXCEPTION 'schema % does not exist', id
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
    RETURN holder;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_holder IS 'internal: the version that answers for a schema id';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_schema(
    id integer, subject text, style text, reference_style text, with_max_id boolean, find_tags jsonb DEFAULT NULL)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- Confluent leaves out the id. Its Python client then caches the version as one without an id.
    RETURN _rest_with_tags(_rest_json(_rest_styled(_rest_holder(id, subject), style, reference_style),
                                      CASE WHEN with_max_id THEN next_id() - 1 END), id, find_tags);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_schema IS 'internal: GET /schemas/ids/{id}';

/*
 * For src/programs/gateway/batch.c. wanted is [[id], [id, subject], ...], and each gets
 * a line. It is empty where the reply is large, or is more than a direct holder's.
 */
CREATE OR REPLACE FUNCTION schema_registry._rest_get_schemas(wanted jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN array_to_string(ARRAY(
        SELECT (SELECT reply FROM (SELECT _rest_json_text(h, NULL, NULL) FROM _rest_direct_holder(w.id, w.stored) h
                                   WHERE octet_length(h.definition) <= 65536 OFFSET 0) r (reply)
                WHERE octet_length(reply) <= 65536)
        FROM (SELECT (pair -> 0)::integer, CASE WHEN pair ->> 1 <> '' THEN _subject(pair ->> 1) END
              FROM jsonb_array_elements(wanted) pair OFFSET 0) w (id, stored)), E'\n', '');
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_schemas IS 'internal: GET /schemas/ids/{id} for many requests';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_schema_text(id integer, subject text, style text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._rest_styled(schema_registry._rest_holder(id, subject), style)).definition;
COMMENT ON FUNCTION schema_registry._rest_get_schema_text IS 'internal: GET /schemas/ids/{id}/schema';

CREATE OR REPLACE FUNCTION schema_registry._rest_holders(id integer, subject text, deleted boolean)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    context text := _context((_rest_holder(id, subject)).subject);
BEGIN
    RETURN QUERY SELECT * FROM versions v
    WHERE v.schema_id = id AND _context(v.subject) = context AND (deleted OR NOT v.deleted);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_holders IS 'internal: the versions of one context that hold a schema';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_schema_subjects(
    id integer, subject text, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT DISTINCT v.subject FROM schema_registry._rest_holders(id, subject, deleted) v
    ORDER BY v.subject OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_schema_subjects IS 'internal: GET /schemas/ids/{id}/subjects';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_schema_versions(
    id integer, subject text, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT json_build_object('subject', v.subject, 'version', v.version)
    FROM schema_registry._rest_holders(id, subject, deleted) v
    ORDER BY v.subject, v.version OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_schema_versions IS 'internal: GET /schemas/ids/{id}/versions';

CREATE OR REPLACE FUNCTION schema_registry._rest_guid_holders(guid text) RETURNS SETOF schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    wanted uuid;
BEGIN
    IF guid COLLATE "C" ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN
        wanted := guid;
    END IF;

    -- Each half of the condition has a partial index.
    RETURN QUERY SELECT * FROM history h
    WHERE h.schema_id IN (SELECT s.id FROM schemas s
                          WHERE (s.guid = wanted AND s.owns_guid) OR (s.guid = wanted AND NOT s.owns_guid));
    IF NOT FOUND THEN
        RAISE EXCEPTION 'no schema has GUID "%"', guid
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_guid_holders IS 'internal: the versions whose schema has a GUID';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_guid(guid text, style text) RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    entry history;
BEGIN
    SELECT * INTO entry FROM _rest_guid_holders(guid) h ORDER BY h.schema_id LIMIT 1;
    entry := _rest_styled(entry, style);
    entry.subject := NULL;
    entry.version := NULL;
    entry.schema_id := NULL;
    entry.deleted := NULL;
    RETURN _rest_json(entry);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_guid IS 'internal: GET /schemas/guids/{guid}';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_guid_ids(guid text) RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT json_agg(holder ORDER BY holder.context COLLATE "C", holder.id)
        FROM (SELECT DISTINCT schema_registry._rest_context_name(h.subject) AS context, h.schema_id AS id
              FROM schema_registry._rest_guid_holders(guid) h) holder);
COMMENT ON FUNCTION schema_registry._rest_list_guid_ids IS 'internal: GET /schemas/guids/{guid}/ids';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_types() RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(schema_registry._built_in_formats()
               || ARRAY(SELECT f.name FROM schema_registry.formats f
                        WHERE f.name <> ALL (schema_registry._built_in_formats()) ORDER BY f.name));
COMMENT ON FUNCTION schema_registry._rest_list_types IS 'internal: GET /schemas/types';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_schemas(
    prefix text, deleted boolean, latest_only boolean, with_aliases boolean, skip integer, page_size integer,
    rule_type text DEFAULT NULL)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    RETURN to_json(ARRAY(
        WITH page AS (
            SELECT v.subject, v.version FROM versions v
            WHERE _rest_has_prefix(v.subject, coalesce(prefix, '')) AND (deleted OR NOT v.deleted)
              AND NOT (latest_only AND EXISTS (
                  SELECT FROM versions later
                  WHERE later.subject = v.subject AND later.version > v.version
                    AND (deleted OR NOT later.deleted)))
              AND (rule_type IS NULL OR EXISTS (SELECT FROM schemas s, _rules(s.rule_set) r
                                                WHERE s.id = v.schema_id AND r.rule ->> 'type' = rule_type))
            ORDER BY v.subject, v.version OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size, 1000)
        ), aliased AS (
            SELECT _subject(s.name) AS subject, array_agg(s.name ORDER BY s.name) AS names
            FROM subjects s WHERE with_aliases AND s.config ->> 'alias' <> '' GROUP BY 1
        )
        SELECT _rest_json(h, aliases => aliased.names)
        FROM page
        JOIN history h ON (h.subject, h.version) = (page.subject, page.version)
        LEFT JOIN aliased ON aliased.subject = page.subject
        ORDER BY page.subject, page.version));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_schemas IS 'internal: GET /schemas';

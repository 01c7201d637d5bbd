/*
 * The routes under /subjects and /compatibility.
 */

CREATE OR REPLACE FUNCTION schema_registry._rest_list_subjects(
    prefix text, deleted boolean, deleted_only boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    RETURN to_json(ARRAY(
        SELECT v.subject FROM versions v
        WHERE _rest_has_prefix(v.subject, coalesce(prefix, ':*:'))
        GROUP BY v.subject
        HAVING CASE WHEN deleted_only THEN every(v.deleted) ELSE deleted OR NOT every(v.deleted) END
        ORDER BY v.subject OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_subjects IS 'internal: GET /subjects';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_versions(
    subject text, deleted boolean, deleted_only boolean, deleted_as_negative boolean,
    skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text := _subject(subject);
BEGIN
    deleted := deleted OR deleted_as_negative;
    PERFORM _check_exists(stored, deleted OR deleted_only);
    RETURN to_json(ARRAY(
        SELECT CASE WHEN v.deleted AND deleted_as_negative THEN -v.version ELSE v.version END
        FROM versions v
        WHERE v.subject = stored COLLATE "C"
          AND CASE WHEN deleted_only THEN v.deleted ELSE deleted OR NOT v.deleted END
        ORDER BY v.version OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_versions IS 'internal: GET /subjects/{subject}/versions';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_version(
    subject text, version integer, deleted boolean, style text, reference_style text, find_tags jsonb DEFAULT NULL)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    entry history := find_version(subject, version, deleted);
BEGIN
    RETURN _rest_with_tags(_rest_json(_rest_styled(entry, style, reference_style)), entry.schema_id, find_tags);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_version IS 'internal: GET /subjects/{subject}/versions/{version}';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_version_text(subject text, version integer, deleted boolean, style text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._rest_styled(schema_registry.find_version(subject, version, deleted), style)).definition;
COMMENT ON FUNCTION schema_registry._rest_get_version_text IS
    'internal: GET /subjects/{subject}/versions/{version}/schema';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_referrers(
    subject text, version integer, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    target history := find_version(subject, version, deleted => true);
BEGIN
    RETURN to_json(ARRAY(
        SELECT DISTINCT referrer.schema_id
        FROM referenced_by(target.subject, target.version, _rest_list_referrers.deleted) referrer
        ORDER BY referrer.schema_id OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size, 1000)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_referrers IS
    'internal: GET /subjects/{subject}/versions/{version}/referencedby';

CREATE OR REPLACE FUNCTION schema_registry._rest_find_metadata(
    subject text, property_names jsonb, property_values jsonb, deleted boolean, style text)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text := _subject(subject);
    wanted jsonb := (SELECT coalesce(jsonb_object_agg(property_names ->> i, property_values -> i), '{}')
                     FROM generate_series(0, jsonb_array_length(property_names) - 1) i);
    entry history;
BEGIN
    PERFORM _check_exists(stored, deleted);
    SELECT * INTO entry FROM history h
    WHERE h.subject = stored COLLATE "C" AND (deleted OR NOT h.deleted)
      AND h.metadata -> 'properties' @> wanted
    ORDER BY h.version DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'no version of subject "%" has the metadata properties %', stored, wanted
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
    RETURN _rest_json(_rest_styled(entry, style));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_find_metadata IS 'internal: GET /subjects/{subject}/metadata';

CREATE OR REPLACE FUNCTION schema_registry._rest_metadata(metadata jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    unknown text[] := ARRAY(SELECT jsonb_object_keys(metadata - '{tags,properties,sensitive}'::text[]));
BEGIN
    PERFORM _rest_ignore('metadata member', key) FROM unnest(unknown[:10]) key;
    RETURN metadata - unknown;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_metadata IS
    'internal: metadata without unknown members, which the REST API ignores';

CREATE OR REPLACE FUNCTION schema_registry._rest_refs(refs jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _rest_ignore('reference member', key)
    FROM jsonb_path_query(refs, 'strict $[*] ? (@.type() == "object")') ref,
         jsonb_object_keys(ref - '{name,subject,version}'::text[]) key
    LIMIT 10;
    RETURN refs;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_refs IS 'internal: references, after a word about their unknown members';

CREATE OR REPLACE FUNCTION schema_registry._rest_text(schema text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ltrim(schema, E' \t\r\n') <> '' THEN schema END;
COMMENT ON FUNCTION schema_registry._rest_text IS 'internal: the schema of a request, or NULL if it is blank';

CREATE OR REPLACE FUNCTION schema_registry._rest_lookup(
    subject text, schema text, format text, refs jsonb, metadata jsonb, rule_set jsonb,
    normalized boolean, deleted boolean, style text)
RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF _rest_text(schema) IS NULL THEN
        PERFORM _check_exists(_subject(subject), deleted);
        RAISE EXCEPTION 'no version has an empty schema'
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
    RETURN _rest_json(_rest_styled(lookup_version(subject, schema, format, _rest_refs(refs), normalized,
                                                  _rest_metadata(metadata), rule_set, deleted), style));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_lookup IS 'internal: POST /subjects/{subject}';

CREATE OR REPLACE FUNCTION schema_registry._rest_register(
    subject text, schema text, format text, refs jsonb, metadata jsonb, rule_set jsonb,
    id integer, version integer, normalized boolean, force boolean, style text,
    tags_to_add jsonb DEFAULT NULL, tags_to_remove jsonb DEFAULT NULL, propagate_tags boolean DEFAULT NULL)
RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    retagging boolean := tags_to_add <> '[]' OR tags_to_remove <> '[]';
    given schemas;
    entry history;
BEGIN
    given.definition := _rest_text(schema);
    given.format := format;
    given.refs := _rest_refs(refs);
    IF retagging OR propagate_tags THEN
        given := _rest_tagged(_subject(subject), given, tags_to_add, tags_to_remove, propagate_tags);
    END IF;
    entry := register_version(subject, given.definition, given.format, given.refs, normalized, _rest_metadata(metadata),
                              rule_set, id, coalesce(version, CASE WHEN retagging THEN -1 END), force);

    -- Confluent's Python client caches this reply, and cannot read .proto text where it sent base64.
    IF entry.format = 'PROTOBUF' AND schema COLLATE "C" ~ '^[A-Za-z0-9+/=]+$' THEN
        entry.definition := CASE WHEN given.definition = schema THEN schema
                                 ELSE print_schema(entry.schema_id, 'serialized') END;
    END IF;
    entry := _rest_styled(entry, style);
    entry.subject := NULL;
    entry.deleted := NULL;
    RETURN _rest_json(entry);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_register IS 'internal: POST /subjects/{subject}/versions';

CREATE OR REPLACE FUNCTION schema_registry._rest_delete_subject(subject text, permanent boolean) RETURNS json
LANGUAGE sql
RETURN to_json(schema_registry.delete_subject(subject, permanent));
COMMENT ON FUNCTION schema_registry._rest_delete_subject IS 'internal: DELETE /subjects/{subject}';

CREATE OR REPLACE FUNCTION schema_registry._rest_delete_version(subject text, version integer, permanent boolean)
RETURNS json
LANGUAGE sql
RETURN to_json(schema_registry.delete_version(subject, version, permanent));
COMMENT ON FUNCTION schema_registry._rest_delete_version IS
    'internal: DELETE /subjects/{subject}/versions/{version}';

CREATE OR REPLACE FUNCTION schema_registry._rest_problems(
    subject text, version integer, schema text, format text, refs jsonb, metadata jsonb, normalized boolean)
RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT pg_catalog.format('{errorType:%s, description:%s, path:%s, direction:%s, oldSchemaVersion:%s}',
                             to_json(p.rule), to_json(p.message), to_json(p.path), to_json(p.direction),
                             p.version)
    FROM schema_registry.check_version(subject, coalesce(schema, ''), format, schema_registry._rest_refs(refs),
                                       normalized, schema_registry._rest_metadata(metadata), version) p);
COMMENT ON FUNCTION schema_registry._rest_problems IS 'internal: each incompatibility as a message';

CREATE OR REPLACE FUNCTION schema_registry._rest_check(
    subject text, version integer, schema text, format text, refs jsonb, metadata jsonb,
    normalized boolean, with_messages boolean)
RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    problems text[];
    fault text;
    detail text;
BEGIN
    BEGIN
        problems := _rest_problems(subject, version, schema, format, refs, metadata, normalized);
    EXCEPTION WHEN data_exception OR undefined_object THEN
        -- When messages are wanted, an invalid schema is one of them.
        GET STACKED DIAGNOSTICS fault = CONSTRAINT_NAME, detail = PG_EXCEPTION_DETAIL;
        IF NOT with_messages OR fault IN ('version_not_found', 'subject_not_found') THEN
            RAISE;
        END IF;
        problems := ARRAY[concat_ws('. ', SQLERRM, nullif(detail, ''))];
    END;
    RETURN json_strip_nulls(json_build_object(
        'is_compatible', cardinality(problems) = 0,
        'messages', CASE WHEN with_messages THEN problems END));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_check IS 'internal: POST /compatibility/subjects/{subject}/versions';

/*
 * Tags inside a schema's text, and the fields that its metadata reserves.
 *
 * A list of tags is as in the REST API:
 * [{"schemaEntity": {"entityPath": "Order.email", "entityType": "sr_field"}, "tags": ["PII"]}]
 */

CREATE OR REPLACE FUNCTION schema_registry._entities(candidate schema_registry.schemas)
RETURNS TABLE (place integer, type text, path text, short_path text, top_level_name text, tags json)
AS 'MODULE_PATHNAME', 'registry_entities' LANGUAGE c STABLE STRICT PARALLEL SAFE ROWS 50;
COMMENT ON FUNCTION schema_registry._entities IS
    'internal: the records and fields of a schema; those with the same place share their tags';

CREATE OR REPLACE FUNCTION schema_registry._print_with_tags(candidate schema_registry.schemas, tags json) RETURNS text
AS 'MODULE_PATHNAME', 'registry_print_with_tags' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._print_with_tags IS
    'internal: the text of a schema with other tags, given as [[place, [tag, ...]], ...]';

CREATE OR REPLACE FUNCTION schema_registry._find_tags(candidate schema_registry.schemas, wanted jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_build_object(
            'schemaEntity', jsonb_build_object('entityPath', e.path, 'entityType', e.type), 'tags', e.tags))
        FROM _entities(candidate) e
        WHERE json_array_length(e.tags) > 0
          AND (wanted ? '*' OR e.tags::jsonb ?| ARRAY(SELECT jsonb_array_elements_text(wanted))));
END
$$;
COMMENT ON FUNCTION schema_registry._find_tags IS 'internal: a list of what has one of these tags, or with * any tag';

CREATE OR REPLACE FUNCTION schema_registry._tag_places(candidate schema_registry.schemas, list jsonb, must_exist boolean)
RETURNS TABLE (place integer, tag text)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5
SET search_path = schema_registry, pg_temp SET enable_nestloop = off SET jit = off AS $$
DECLARE
    item jsonb;
BEGIN
    -- A path may start with a dot. Of the entities that share a short path, the first has it.
    FOR item, place IN
        SELECT given.item, known.place
        FROM jsonb_array_elements(list) WITH ORDINALITY given (item, n)
        LEFT JOIN (SELECT DISTINCT ON (e.type, names.name) e.type, names.name, e.place
                   FROM _entities(candidate) e, unnest(ARRAY[e.path, e.short_path]) names (name)
                   ORDER BY e.type, names.name, names.name <> e.path, e.place) known
          ON known.type = lower(given.item #>> '{schemaEntity,entityType}' COLLATE "C")
         AND known.name = ltrim(given.item #>> '{schemaEntity,entityPath}', '.')
        ORDER BY given.n
    LOOP
        PERFORM _require(jsonb_typeof(item -> 'tags') = 'array' AND NOT item @? 'strict $.tags[*] ? (@.type() != "string")'
                             AND item #> '{schemaEntity}' ?& '{entityPath,entityType}',
                         'tags', 'Each entry has "tags", an array of strings, and a "schemaEntity" with '
                                 '"entityPath" and "entityType".');
        PERFORM _require(place IS NOT NULL OR NOT must_exist, 'tags',
                         format('The schema has no %s at %s.', item #> '{schemaEntity,entityType}',
                                item #> '{schemaEntity,entityPath}'));
        RETURN QUERY SELECT place, jsonb_array_elements_text(item -> 'tags') WHERE place IS NOT NULL;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry._tag_places IS 'internal: each tag of a list, with the place of its entity';

CREATE OR REPLACE FUNCTION schema_registry._retagged(
    candidate schema_registry.schemas, to_add jsonb, to_remove jsonb, must_exist boolean DEFAULT true)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_nestloop = off SET jit = off AS $$
BEGIN
    -- Tags keep their order, and new ones follow.
    RETURN _print_with_tags(candidate, (
        WITH added AS (SELECT * FROM _tag_places(candidate, to_add, must_exist) WITH ORDINALITY t (place, tag, n)),
             removed AS (SELECT * FROM _tag_places(candidate, to_remove, must_exist)),
             every_tag AS (
                 SELECT e.place, old.tag, ARRAY[0, old.n] AS rank
                 FROM _entities(candidate) e, json_array_elements_text(e.tags) WITH ORDINALITY old (tag, n)
                 UNION ALL SELECT place, tag, ARRAY[1, n] FROM added),
             kept AS (
                 SELECT place, tag, min(rank) AS rank FROM every_tag t
                 WHERE NOT EXISTS (SELECT FROM removed r WHERE (r.place, r.tag) = (t.place, t.tag))
                 GROUP BY place, tag)
        SELECT coalesce(json_agg(json_build_array(place, coalesce(tags, '[]')) ORDER BY place DESC), '[]')
        FROM (SELECT place FROM added UNION SELECT place FROM removed) changed
        LEFT JOIN (SELECT place, json_agg(tag ORDER BY rank) AS tags FROM kept GROUP BY place) lists USING (place)));
END
$$;
COMMENT ON FUNCTION schema_registry._retagged IS 'internal: the text of a schema with tags added, and then removed';

CREATE OR REPLACE FUNCTION schema_registry._check_field_names(candidate schema_registry.schemas) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $body$
BEGIN
    PERFORM _require(NOT starts_with(e.top_level_name, '$$'), 'schema',
                     format('Under validateFields, property %s cannot start with "$$".', to_json(e.top_level_name)))
    FROM _entities(candidate) e WHERE e.top_level_name IS NOT NULL;
END
$body$;
COMMENT ON FUNCTION schema_registry._check_field_names IS 'internal: refuses the names that validateFields rules out';

CREATE OR REPLACE FUNCTION schema_registry._reserved_names(metadata jsonb) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT DISTINCT name
    FROM string_to_table(metadata #>> '{properties,confluent:reserved}', ',') given, btrim(given, E' \t\r\n') name
    WHERE name <> '';
END;
COMMENT ON FUNCTION schema_registry._reserved_names IS 'internal: the names in the property confluent:reserved';

CREATE OR REPLACE FUNCTION schema_registry._reserved_conflicts(
    subject text, candidate schema_registry.schemas, only_version integer)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    previous versions;
BEGIN
    IF NOT (_settings(subject)).config @> '{"validateFields": true}' THEN
        RETURN;
    END IF;
    PERFORM _check_field_names(candidate);
    previous := _version(subject, nullif(only_version, 0), deleted => false);

    RETURN QUERY
    SELECT previous.version, NULL, '$.' || name, 'RESERVED_FIELD_REMOVED',
           format('The new schema has reserved field %s removed from its metadata. Keep it in confluent:reserved.', name)
    FROM (SELECT _reserved_names(s.metadata) FROM schemas s WHERE s.id = previous.schema_id
          EXCEPT SELECT _reserved_names(candidate.metadata)) removed (name)
    ORDER BY name COLLATE "C";

    IF candidate.metadata -> 'properties' ? 'confluent:reserved' THEN
        RETURN QUERY
        SELECT previous.version, NULL, '$.' || name, 'FIELD_CONFLICTS_WITH_RESERVED_FIELD',
               format('The new schema has a field that conflicts with the reserved field %s. Give it another name.', name)
        FROM (SELECT _reserved_names(candidate.metadata)
              INTERSECT SELECT e.top_level_name FROM _entities(candidate) e) taken (name)
        ORDER BY name COLLATE "C";
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._reserved_conflicts IS
    'internal: how a candidate breaks the reservations of a subject that has validateFields';

CREATE OR REPLACE FUNCTION schema_registry._enforce_reserved(subject text, candidate schema_registry.schemas) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    problems text := (SELECT string_agg(format('At %s (%s): %s', c.path, c.rule, c.message), E'\n')
                      FROM (SELECT * FROM _reserved_conflicts(subject, candidate, 0) LIMIT 1000) c);
BEGIN
    IF problems IS NOT NULL THEN
        RAISE EXCEPTION 'schema is incompatible with subject "%" under validateFields', subject
            USING ERRCODE = 'check_violation', DETAIL = problems;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._enforce_reserved IS 'internal: refuses a candidate that breaks a reservation';

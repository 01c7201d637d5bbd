/*
 * Finding versions, by number or by their schema.
 */

CREATE OR REPLACE FUNCTION schema_registry._brief(entry schema_registry.history) RETURNS schema_registry.subject_version
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ROW((entry).subject, (entry).version, (entry).schema_id, (entry).format, (entry).definition,
           (entry).refs)::schema_registry.subject_version;
COMMENT ON FUNCTION schema_registry._brief IS 'internal: the main columns of a row of history';

CREATE OR REPLACE FUNCTION schema_registry._entry(subject text, version integer) RETURNS schema_registry.history
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN (SELECT h FROM history h WHERE h.subject = subject COLLATE "C" AND h.version = version);
END
$$;
COMMENT ON FUNCTION schema_registry._entry IS 'internal: a row of history';

CREATE OR REPLACE FUNCTION schema_registry._latest_schema(subject text) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    latest versions := _version(subject, NULL, deleted => false);
BEGIN
    RETURN (SELECT s FROM schemas s WHERE s.id = latest.schema_id);
END
$$;
COMMENT ON FUNCTION schema_registry._latest_schema IS 'internal: the schema of the latest live version, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._namesakes(subject text) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(SELECT s.name FROM subjects s
                 WHERE starts_with(s.name, ':.') AND _unqualified(s.name) = subject COLLATE "C" ORDER BY s.name);
END
$$;
COMMENT ON FUNCTION schema_registry._namesakes IS
    'internal: the subjects of other contexts that an unqualified one falls back to';

CREATE OR REPLACE FUNCTION schema_registry.find_version(subject text, version integer DEFAULT NULL, deleted boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    result versions := _version(stored, version, deleted);
    namesake text;
BEGIN
    IF result.version IS NULL AND subject IS NOT NULL THEN
        FOREACH namesake IN ARRAY _namesakes(stored) LOOP
            result := _version(namesake, version, deleted);
            EXIT WHEN result.version IS NOT NULL;
        END LOOP;
        IF result.version IS NULL THEN
            PERFORM _existing_version(stored, version, deleted);
        END IF;
    END IF;
    RETURN _entry(result.subject, result.version);
END
$$;
COMMENT ON FUNCTION schema_registry.find_version IS
    'as get_version, but gives the whole row of history and can find a soft-deleted version';

CREATE OR REPLACE FUNCTION schema_registry.get_version(subject text, version integer DEFAULT NULL)
RETURNS schema_registry.subject_version
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._brief(schema_registry.find_version(subject, version));
COMMENT ON FUNCTION schema_registry.get_version IS 'a live version of a subject, by default the latest';

/*
 * An identical schema comes first, then the newest of the same structure. That lets
 * a schema with everything inlined find the version that has references.
 */
CREATE OR REPLACE FUNCTION schema_registry._match(
    subject text, candidate schema_registry.schemas, deleted boolean DEFAULT false, version integer DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN (
        SELECT v.version
        FROM schemas s,
             -- OFFSET keeps the plan from walking the subject's whole history.
             LATERAL (SELECT * FROM versions v
                      WHERE v.schema_id = s.id AND v.subject = subject COLLATE "C" OFFSET 0) v
        WHERE s.structure = candidate.structure AND s.format = candidate.format
          AND (candidate.refs = '[]' OR (s.refs = candidate.refs AND s.ref_ids = candidate.ref_ids))
          AND (candidate.metadata IS NOT DISTINCT FROM s.metadata
               OR candidate.metadata IS NOT DISTINCT FROM _unnumbered(s.metadata))
          AND candidate.rule_set IS NOT DISTINCT FROM _clean_rule_set(s.rule_set)
          AND (candidate.id IS NULL OR s.id = candidate.id)
          AND (version IS NULL OR v.version = version)
          AND (deleted OR NOT v.deleted)
        ORDER BY v.deleted, _same_content(s, candidate) DESC, v.version DESC LIMIT 1);
END
$$;
COMMENT ON FUNCTION schema_registry._match IS 'internal: the version of a subject that has this schema, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._registered_as(
    subject text, candidate schema_registry.schemas, settings schema_registry.subjects, version integer DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN coalesce(
        CASE WHEN NOT settings.config ?| '{defaultMetadata,overrideMetadata,defaultRuleSet,overrideRuleSet}'
             THEN _match(subject, candidate, version => version) END,
        _match(subject, _inherit(candidate, _latest_schema(subject), settings.config), version => version));
END
$$;
COMMENT ON FUNCTION schema_registry._registered_as IS
    'internal: the live version that registering this schema would return, or NULL';

CREATE OR REPLACE FUNCTION schema_registry.lookup_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, rule_set jsonb DEFAULT NULL, deleted boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    place text;
    settings subjects;
    candidate schemas;
    version integer;
BEGIN
    FOREACH place IN ARRAY stored || _namesakes(stored) LOOP
        CONTINUE WHEN _next_version(place) = 1;
        -- References that another context lacks only mean that the schema is not there.
        CONTINUE WHEN place <> stored AND EXISTS (
            SELECT FROM jsonb_array_elements(_clean_refs(refs)) ref
            WHERE _version(_qualify(ref ->> 'subject', place), (ref -> 'version')::integer, true) IS NULL);
        settings := _settings(place);
        candidate := _candidate(place, schema, format, refs, _normalizes(settings, normalized),
                                metadata, rule_set, validate => false);
        version := coalesce(_match(place, candidate, deleted),
                            _match(place, _inherit(candidate, _latest_schema(place), settings.config), deleted));
        IF version IS NOT NULL THEN
            RETURN _entry(place, version);
        END IF;
    END LOOP;
    PERFORM _check_exists(stored, deleted);
    RAISE EXCEPTION 'no version of subject "%" has this schema', stored
        USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
END
$$;
COMMENT ON FUNCTION schema_registry.lookup_version IS
    'as lookup, but matches metadata and rule set, gives the whole row of history and can find a soft-deleted version';

CREATE OR REPLACE FUNCTION schema_registry.lookup(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false)
RETURNS schema_registry.subject_version
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._brief(schema_registry.lookup_version(subject, schema, format, refs, normalized));
COMMENT ON FUNCTION schema_registry.lookup IS 'the live version of a subject that has this schema';

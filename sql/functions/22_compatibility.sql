/*
 * Which versions a new schema is compared with, and the check as a dry run.
 */

-- src/registry/compatibility.c reads the result by position.
CREATE OR REPLACE FUNCTION schema_registry._comparisons(subject text, metadata jsonb, chosen_level text, only_version integer)
RETURNS TABLE (version integer, schema_id integer, level text, backward boolean, forward boolean, lenient boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    settings subjects := _settings(subject);
    property text;
BEGIN
    level := coalesce(chosen_level, settings.compatibility::text);
    IF level = 'NONE' THEN
        RETURN;
    END IF;
    backward := starts_with(level, 'BACKWARD') OR starts_with(level, 'FULL');
    forward := starts_with(level, 'FORWARD') OR starts_with(level, 'FULL');
    property := CASE WHEN level <> 'DENY_ALL' THEN settings.config ->> 'compatibilityGroup' END;
    lenient := settings.config @> '{"compatibilityPolicy": "LENIENT"}';

    -- The latest version is compared even if since_version is higher.
    RETURN QUERY
    SELECT v.version, v.schema_id, level, backward, forward, lenient
    FROM (SELECT v.version, v.schema_id, row_number() OVER (ORDER BY v.version DESC) AS age
          FROM versions v
          WHERE v.subject = subject COLLATE "C" AND NOT v.deleted AND only_version IN (0, v.version)
            AND (property IS NULL OR metadata -> 'properties' -> property IS NOT DISTINCT FROM
                 (SELECT s.metadata -> 'properties' -> property FROM schemas s WHERE s.id = v.schema_id))
          ORDER BY v.version DESC
          LIMIT CASE WHEN level NOT LIKE '%TRANSITIVE' THEN 1 END) v
    WHERE v.age = 1 OR v.version >= coalesce(settings.since_version, 1)
    ORDER BY v.version DESC;

    -- With nothing to compare, a row without a version still holds the format to the subject's own level.
    IF NOT FOUND AND (backward OR forward) AND (_own_settings(subject)).compatibility IS NOT NULL THEN
        RETURN NEXT;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._comparisons IS 'internal: the versions that a new schema must fit, and how';

CREATE OR REPLACE FUNCTION schema_registry._conflicts(subject text, candidate schema_registry.schemas, only_version integer)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
AS 'MODULE_PATHNAME', 'registry_conflicts' LANGUAGE c STABLE STRICT PARALLEL SAFE ROWS 5;
COMMENT ON FUNCTION schema_registry._conflicts IS 'internal: why a candidate does not fit a subject';

CREATE OR REPLACE FUNCTION schema_registry._all_conflicts(subject text, candidate schema_registry.schemas, only_version integer)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT * FROM schema_registry._reserved_conflicts(subject, candidate, only_version)
    UNION ALL SELECT * FROM schema_registry._conflicts(subject, candidate, only_version);
END;
COMMENT ON FUNCTION schema_registry._all_conflicts IS 'internal: the same, with reserved fields';

CREATE OR REPLACE FUNCTION schema_registry._enforce(subject text, candidate schema_registry.schemas) RETURNS void
AS 'MODULE_PATHNAME', 'registry_enforce' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._enforce IS 'internal: refuses a candidate that does not fit a subject';

CREATE OR REPLACE FUNCTION schema_registry._proposed(
    subject text, schema text, format text, refs jsonb, normalized boolean, metadata jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(subject);
BEGIN
    PERFORM _check_name(subject);
    PERFORM _resolve_refs(subject, refs, deleted => false, normalized => false);
    RETURN _inherit(_candidate(subject, schema, format, refs, _normalizes(settings, normalized), metadata, NULL,
                               _validates(settings)),
                    _latest_schema(subject), settings.config);
END
$$;
COMMENT ON FUNCTION schema_registry._proposed IS 'internal: a valid candidate, as registering would store it';

CREATE OR REPLACE FUNCTION schema_registry._proposed_if_new(subject text, schema text, format text, refs jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(subject);
    candidate schemas := _candidate(subject, schema, format, refs, _normalizes(settings, false), NULL, NULL,
                                    validate => false);
BEGIN
    IF _registered_as(subject, candidate, settings) IS NOT NULL THEN
        RETURN NULL;
    END IF;
    RETURN _proposed(subject, schema, format, refs, false, NULL);
END
$$;
COMMENT ON FUNCTION schema_registry._proposed_if_new IS
    'internal: the candidate that register would check, or NULL if it would return an existing version';

CREATE OR REPLACE FUNCTION schema_registry.check_compatibility(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]')
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT * FROM schema_registry._all_conflicts(
        schema_registry._subject(subject),
        schema_registry._proposed_if_new(schema_registry._subject(subject), schema, format, refs), 0);
END;
COMMENT ON FUNCTION schema_registry.check_compatibility IS
    'every incompatibility for which register would refuse a schema';

CREATE OR REPLACE FUNCTION schema_registry.is_compatible(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]')
RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT EXISTS (SELECT FROM schema_registry.check_compatibility(subject, schema, format, refs));
COMMENT ON FUNCTION schema_registry.is_compatible IS 'whether register would find a schema compatible';

CREATE OR REPLACE FUNCTION schema_registry.assert_compatible(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', must_exist boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    candidate schemas;
BEGIN
    IF must_exist IS NOT FALSE THEN
        PERFORM _check_exists(stored, deleted => false);
    END IF;
    candidate := _proposed_if_new(stored, schema, format, refs);
    PERFORM _enforce_reserved(stored, candidate);
    PERFORM _enforce(stored, candidate);
END
$$;
COMMENT ON FUNCTION schema_registry.assert_compatible IS
    'raises the error that register would for an invalid or incompatible schema, and changes nothing';

CREATE OR REPLACE FUNCTION schema_registry.check_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, against integer DEFAULT NULL)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    only_version integer := CASE WHEN against IS NOT NULL
                                 THEN (_version(stored, against, deleted => false)).version END;
BEGIN
    IF against > 0 AND only_version IS NULL THEN
        RAISE EXCEPTION 'version % of subject "%" does not exist', against, stored
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'version_not_found';
    END IF;
    RETURN QUERY SELECT * FROM _all_conflicts(stored, _proposed(stored, schema, format, refs, normalized, metadata),
                                              coalesce(only_version, 0));
END
$$;
COMMENT ON FUNCTION schema_registry.check_version IS
    'as check_compatibility, but also for a registered schema, with metadata, or against one version (-1: the latest)';

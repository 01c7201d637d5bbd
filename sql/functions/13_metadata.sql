/*
 * Metadata, which the registry stores for its clients.
 *
 * It is part of a schema's identity, so it has one spelling.
 */

CREATE OR REPLACE FUNCTION schema_registry._require(holds boolean, what text, detail text, fault text DEFAULT '')
RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION 'invalid %', what
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = fault, DETAIL = detail;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._require IS 'internal: refuses an argument unless a condition holds';

CREATE OR REPLACE FUNCTION schema_registry._is_absent_or(value jsonb, json_type text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(jsonb_typeof(value), 'null') IN ('null', json_type);
COMMENT ON FUNCTION schema_registry._is_absent_or IS 'internal: whether an optional JSON member has a type';

CREATE OR REPLACE FUNCTION schema_registry._string_set(strings jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT jsonb_agg(DISTINCT s COLLATE "C" ORDER BY s COLLATE "C")
        FROM jsonb_array_elements_text(nullif(strings, 'null')) s WHERE s IS NOT NULL);
COMMENT ON FUNCTION schema_registry._string_set IS 'internal: an array as sorted strings, or NULL if empty';

CREATE OR REPLACE FUNCTION schema_registry._clean_metadata(metadata jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF metadata = 'null' THEN
        RETURN NULL;
    END IF;
    metadata := jsonb_strip_nulls(metadata);
    PERFORM _require(
        jsonb_typeof(metadata) = 'object'
            AND metadata - '{tags,properties,sensitive}'::text[] = '{}'
            AND _is_absent_or(metadata -> 'tags', 'object')
            AND _is_absent_or(metadata -> 'properties', 'object')
            AND _is_absent_or(metadata -> 'sensitive', 'array')
            AND (metadata @? 'strict $.tags.* ? (@.type() != "array")') IS NOT TRUE,
        'metadata',
        'Metadata is an object with any of "properties" (an object of strings), '
        '"tags" (an object of arrays) and "sensitive" (an array).');
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'tags', (SELECT jsonb_object_agg(key, coalesce(_string_set(value), '[]'))
                 FROM jsonb_each(metadata -> 'tags')),
        'properties', (SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(metadata -> 'properties')),
        'sensitive', _string_set(metadata -> 'sensitive')));
END
$$;
COMMENT ON FUNCTION schema_registry._clean_metadata IS 'internal: metadata, checked and spelled as it is stored';

CREATE OR REPLACE FUNCTION schema_registry._merge_metadata(under jsonb, above jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF under IS NULL OR above IS NULL THEN
        RETURN coalesce(under, above);
    END IF;
    RETURN _clean_metadata((
        SELECT jsonb_object_agg(part, coalesce((under -> part) || (above -> part), under -> part, above -> part))
        FROM unnest('{tags,properties,sensitive}'::text[]) part));
END
$$;
COMMENT ON FUNCTION schema_registry._merge_metadata IS 'internal: one set of metadata laid over another';

CREATE OR REPLACE FUNCTION schema_registry._unnumbered(metadata jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN metadata -> 'properties'::text ? 'confluent:version'
            THEN nullif(schema_registry._clean_metadata(metadata #- '{properties,confluent:version}'), '{}')
            ELSE metadata END;
COMMENT ON FUNCTION schema_registry._unnumbered IS 'internal: metadata without the property confluent:version';

CREATE OR REPLACE FUNCTION schema_registry._inherit(
    candidate schema_registry.schemas, latest schema_registry.schemas, config jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    candidate.metadata := _merge_metadata(
        _merge_metadata(config -> 'defaultMetadata', coalesce(candidate.metadata, _unnumbered(latest.metadata))),
        config -> 'overrideMetadata');
    candidate.rule_set := _clean_rule_set(_merge_rule_sets(
        _merge_rule_sets(config -> 'defaultRuleSet', coalesce(candidate.rule_set, latest.rule_set)),
        config -> 'overrideRuleSet'));
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._inherit IS
    'internal: a schema with the metadata and rules that it takes from the latest version and the config';

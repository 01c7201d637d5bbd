/*
 * A schema's GUID: the MD5 of its text, references, metadata and rule set, joined
 * as Confluent joins them so that both registries give a schema the same one.
 */

CREATE OR REPLACE FUNCTION schema_registry._joined(value jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    CASE jsonb_typeof(value)
    WHEN 'object' THEN
        RETURN (SELECT string_agg(concat(m.key, _joined(m.value)), '' ORDER BY m.key COLLATE "C")
                FROM jsonb_each(_joined.value) m);
    WHEN 'array' THEN
        RETURN (SELECT string_agg(s, '') FROM jsonb_array_elements_text(_string_set(_joined.value)) s);
    ELSE
        RETURN value #>> '{}';
    END CASE;
END
$$;
COMMENT ON FUNCTION schema_registry._joined IS 'internal: the keys and strings of a JSON value, sorted and joined';

CREATE OR REPLACE FUNCTION schema_registry._guid(candidate schema_registry.schemas) RETURNS uuid
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    input bytea := convert_to(candidate.definition, 'UTF8');
BEGIN
    IF candidate.refs <> '[]' THEN
        input := input || (
            SELECT string_agg(convert_to(concat(ref ->> 'name', ref ->> 'subject'), 'UTF8')
                              || int4send((ref -> 'version')::integer), '' ORDER BY n)
            FROM jsonb_array_elements(candidate.refs) WITH ORDINALITY refs (ref, n));
    END IF;
    IF candidate.metadata IS NOT NULL THEN
        input := input || convert_to(concat(
            chr(1), _joined(candidate.metadata -> 'tags'), _joined(candidate.metadata -> 'properties'),
            _joined(candidate.metadata -> 'sensitive')), 'UTF8');
    END IF;
    IF candidate.rule_set IS NOT NULL THEN
        input := input || convert_to(concat(
            chr(1),
            (SELECT string_agg(concat(rule ->> 'name', rule ->> 'doc', rule ->> 'kind', rule ->> 'mode',
                                      rule ->> 'type', _joined(rule -> 'tags'), _joined(rule -> 'params'),
                                      rule ->> 'expr', rule ->> 'onSuccess', rule ->> 'onFailure',
                                      CASE WHEN rule @> '{"disabled": true}' THEN chr(1) END), '' ORDER BY place)
             FROM _rules(candidate.rule_set)),
            candidate.rule_set ->> 'enableAt'), 'UTF8');
    END IF;
    RETURN md5(input)::uuid;
END
$$;
COMMENT ON FUNCTION schema_registry._guid IS 'internal: the GUID of a schema';

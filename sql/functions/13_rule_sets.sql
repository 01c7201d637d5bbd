/*
 * Rule sets, which the registry stores and its clients run.
 *
 * One is part of a schema's identity, so it has one spelling: Confluent's. Version
 * 1.0 stored them as they came, so a stored one is cleaned before it is compared.
 * For the same reason, only a rule set that is new has to be valid.
 */

CREATE OR REPLACE FUNCTION schema_registry._rule_lists() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{migrationRules,domainRules,encodingRules}'::text[];
COMMENT ON FUNCTION schema_registry._rule_lists IS 'internal: the members of a rule set that hold rules';

CREATE OR REPLACE FUNCTION schema_registry._rules(rule_set jsonb)
RETURNS TABLE (list text, rule jsonb, place bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT lists.list, rules.rule, row_number() OVER (ORDER BY lists.n, rules.n)
    FROM unnest(schema_registry._rule_lists()) WITH ORDINALITY lists (list, n),
         jsonb_array_elements(rule_set -> lists.list) WITH ORDINALITY rules (rule, n);
END;
COMMENT ON FUNCTION schema_registry._rules IS 'internal: every rule of a rule set, numbered';

CREATE OR REPLACE FUNCTION schema_registry._clean_rule(rule jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(_is_absent_or(rule -> 'tags', 'array') AND _is_absent_or(rule -> 'params', 'object'),
                     'rule set', format('In rule %s, "tags" is an array and "params" an object.', rule -> 'name'),
                     'invalid_rule_set');
    RETURN jsonb_strip_nulls(
        '{"kind": "TRANSFORM", "mode": "WRITEREAD", "disabled": false}'
        || (rule - ARRAY(SELECT key FROM unnest('{doc,expr,onSuccess,onFailure}'::text[]) key WHERE rule ->> key = ''))
        || jsonb_build_object('tags', _string_set(rule -> 'tags'),
                              'params', (SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(rule -> 'params'))));
END
$$;
COMMENT ON FUNCTION schema_registry._clean_rule IS 'internal: a rule with its defaults, and without what is empty';

CREATE OR REPLACE FUNCTION schema_registry._clean_rule_set(rule_set jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    list text;
BEGIN
    IF rule_set = 'null' THEN
        RETURN NULL;
    END IF;
    PERFORM _require(jsonb_typeof(rule_set) = 'object', 'rule set', 'A rule set is an object.', 'invalid_rule_set');
    rule_set := jsonb_strip_nulls(rule_set);

    FOREACH list IN ARRAY _rule_lists() LOOP
        PERFORM _require(_is_absent_or(rule_set -> list, 'array'),
                         'rule set', format('"%s" is an array of rules.', list), 'invalid_rule_set');
        PERFORM _require(count(DISTINCT rule ->> 'name') = count(*),
                         'rule set', format('Each rule in "%s" needs a name of its own.', list), 'invalid_rule_set')
        FROM jsonb_array_elements(rule_set -> list) rule;
        rule_set := rule_set || jsonb_build_object(
            list, (SELECT jsonb_agg(_clean_rule(rule)) FROM jsonb_array_elements(rule_set -> list) rule));
    END LOOP;
    RETURN jsonb_strip_nulls(rule_set);
END
$$;
COMMENT ON FUNCTION schema_registry._clean_rule_set IS 'internal: a rule set of the right shape, spelled as it is stored';

CREATE OR REPLACE FUNCTION schema_registry._rule_flaw(list text, rule jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    modes text[] := CASE list WHEN 'migrationRules' THEN '{UPGRADE,DOWNGRADE,UPDOWN}' ELSE '{WRITE,READ,WRITEREAD}' END;
BEGIN
    RETURN CASE
        -- Any character past ASCII passes for a letter, so that no locale has a say.
        WHEN rule ->> 'name' COLLATE "C" !~ E'^(?![0-9-])([A-Za-z0-9_-]|[^\\x01-\\x7f]){1,64}$'
        THEN 'needs a name of at most 64 letters, digits, "_" and "-" that starts with a letter or "_"'
        WHEN NOT rule ? 'type' THEN 'needs a "type"'
        WHEN NOT (SELECT every(_is_absent_or(rule -> key, 'string'))
                  FROM unnest('{name,doc,type,expr,onSuccess,onFailure}'::text[]) key)
        THEN 'takes strings for "name", "doc", "type", "expr", "onSuccess" and "onFailure"'
        WHEN jsonb_typeof(rule -> 'disabled') <> 'boolean' THEN 'takes true or false for "disabled"'
        WHEN rule ->> 'kind' NOT IN ('TRANSFORM', 'CONDITION') THEN 'needs the "kind" TRANSFORM or CONDITION'
        WHEN rule ->> 'mode' <> ALL (modes)
        THEN format('is in "%s", so its "mode" is one of %s', list, array_to_string(modes, ', '))
        WHEN rule ->> 'mode' <> modes[3] AND concat(rule ->> 'onSuccess', rule ->> 'onFailure') LIKE '%,%'
        THEN format('has a pair of actions, which needs the "mode" %s', modes[3])
    END;
END
$$;
COMMENT ON FUNCTION schema_registry._rule_flaw IS 'internal: what is wrong with a clean rule, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._check_rule_set(rule_set jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(flaw IS NULL, 'rule set', format('Rule %s %s.', r.rule -> 'name', flaw), 'invalid_rule_set')
    FROM _rules(rule_set) r, _rule_flaw(r.list, r.rule) flaw;
    PERFORM _require(count(*) = 1, 'rule set', format('More than one rule is named %s.', r.rule -> 'name'),
                     'invalid_rule_set')
    FROM _rules(rule_set) r GROUP BY r.rule -> 'name';
    PERFORM _require(coalesce(rule_set ->> 'enableAt', 'ALL') IN ('ALL', 'CLIENT', 'GATEWAY', 'SERVER', 'NONE'),
                     'rule set', '"enableAt" is one of ALL, CLIENT, GATEWAY, SERVER, NONE.', 'invalid_rule_set');
END
$$;
COMMENT ON FUNCTION schema_registry._check_rule_set IS 'internal: refuses a clean rule set that is not valid';

CREATE OR REPLACE FUNCTION schema_registry._without_rules(rule_set jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (rule_set - schema_registry._rule_lists()) || (
    SELECT coalesce(jsonb_object_agg(kept.list, kept.rules), '{}')
    FROM (SELECT r.list, jsonb_agg(r.rule ORDER BY r.place) AS rules FROM schema_registry._rules(rule_set) r
          WHERE r.rule -> 'name'::text NOT IN (SELECT jsonb_array_elements(names)) GROUP BY r.list) kept);
COMMENT ON FUNCTION schema_registry._without_rules IS 'internal: a rule set without the rules of these names';

CREATE OR REPLACE FUNCTION schema_registry._merge_rule_sets(under jsonb, above jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF under IS NULL OR above IS NULL THEN
        RETURN coalesce(under, above);
    END IF;
    RETURN _clean_rule_set(under || above || (
        SELECT jsonb_object_agg(list, to_jsonb(ARRAY(
            SELECT rule FROM jsonb_array_elements(under -> list) rule
            WHERE NOT coalesce(above -> list, '[]') @> jsonb_build_array(jsonb_build_object('name', rule -> 'name'))
        )) || coalesce(above -> list, '[]'))
        FROM unnest(_rule_lists()) list));
END
$$;
COMMENT ON FUNCTION schema_registry._merge_rule_sets IS
    'internal: one rule set laid over another, replacing the rules of the same name';

/*
 * Tags in the REST API.
 */

CREATE OR REPLACE FUNCTION schema_registry._rest_with_tags(reply json, schema_id integer, wanted jsonb) RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF wanted IS NULL THEN
        RETURN reply;
    END IF;
    RETURN jsonb_strip_nulls(reply::jsonb || jsonb_build_object(
        'schemaTags', (SELECT _find_tags(s, wanted) FROM schemas s WHERE s.id = schema_id)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_with_tags IS 'internal: a reply with what the parameter findTags asks for';

CREATE OR REPLACE FUNCTION schema_registry._rest_tagged(
    subject text, given schema_registry.schemas, to_add jsonb, to_remove jsonb, propagate boolean)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    given := _with_text(subject, given);
    given := _candidate(subject, given.definition, given.format, given.refs, false, NULL, NULL, validate => false);
    given.definition := _retagged(given, to_add, to_remove);
    IF propagate THEN
        given.definition := _retagged(given, _find_tags(_latest_schema(subject), '["*"]'), NULL, must_exist => false);
    END IF;
    RETURN given;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_tagged IS 'internal: a schema with the tags that a registration asks for';

CREATE OR REPLACE FUNCTION schema_registry._rest_tag_version(
    subject text, version integer, new_version integer, to_add jsonb, to_remove jsonb, metadata jsonb,
    rule_set jsonb, rules_to_merge jsonb, rules_to_remove jsonb)
RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    source history;
BEGIN
    -- What is read here must still hold when the version is added.
    PERFORM _begin_change(admin => false);
    source := find_version(subject, version);
    new_version := coalesce(nullif(new_version, 0), -1);

    IF num_nonnulls(rules_to_merge, rules_to_remove) > 0 THEN
        PERFORM _require(rule_set IS NULL, 'rule set', '"ruleSet" does not go with "rulesToMerge" or "rulesToRemove".',
                         'invalid_rule_set');
        rule_set := _without_rules(
            _merge_rule_sets((_latest_schema(source.subject)).rule_set, _clean_rule_set(rules_to_merge)),
            rules_to_remove);
    END IF;
    RETURN _rest_register(source.subject, source.definition, source.format, source.refs,
                          coalesce(metadata, _unnumbered(source.metadata)), rule_set, NULL, new_version,
                          normalized => false, force => false, style => NULL,
                          tags_to_add => to_add, tags_to_remove => to_remove);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_tag_version IS 'internal: POST /subjects/{subject}/versions/{version}/tags';

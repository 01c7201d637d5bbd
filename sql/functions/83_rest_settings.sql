/*
 * The routes under /config, /mode and /contexts.
 *
 * A NULL subject is the default context. It always has a config and a mode to
 * show, as :.__GLOBAL: does: its own, or else the defaults. Other scopes show only
 * their own. None shows what it inherits unless the request asks for that.
 */

CREATE OR REPLACE FUNCTION schema_registry._rest_is_top(subject text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN schema_registry._scope(subject) COLLATE "C" IN (':.:', ':.__GLOBAL:');
COMMENT ON FUNCTION schema_registry._rest_is_top IS 'internal: whether a scope shows the defaults as its own';

CREATE OR REPLACE FUNCTION schema_registry._rest_config(subject text, inherited boolean, if_unset text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    config jsonb := get_config(subject, inherited);
BEGIN
    IF _rest_is_top(subject) THEN
        RETURN '{"compatibilityLevel": "BACKWARD"}' || coalesce(config, '{}');
    ELSIF config IS NULL THEN
        RAISE EXCEPTION 'subject "%" has no configuration of its own', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = if_unset;
    END IF;
    -- Clients expect a level in every config.
    RETURN jsonb_build_object('compatibilityLevel', get_compatibility(subject)) || config;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_config IS 'internal: a config, or an error with the given name';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_config(subject text, inherited boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._rest_config(subject, inherited, if_unset => 'config_not_set');
COMMENT ON FUNCTION schema_registry._rest_get_config IS 'internal: GET /config';

CREATE OR REPLACE FUNCTION schema_registry._rest_put_config(subject text, body jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    -- Unlike set_config, the REST API ignores keys that it does not know.
    known jsonb := (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(body)
                    WHERE _is_config_key(key));
    stored jsonb := coalesce(schema_registry.set_config(subject, known), '{}');
BEGIN
    PERFORM _rest_ignore('member', key) FROM jsonb_object_keys(body) key WHERE NOT known ? key LIMIT 10;
    RETURN jsonb_strip_nulls(jsonb_build_object('compatibility', stored -> 'compatibilityLevel'))
           || (stored - 'compatibilityLevel');
END
$$;
COMMENT ON FUNCTION schema_registry._rest_put_config IS 'internal: PUT /config';

CREATE OR REPLACE FUNCTION schema_registry._rest_delete_config(subject text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    old jsonb := _rest_config(subject, inherited => false, if_unset => 'subject_not_found');
BEGIN
    PERFORM delete_config(subject);
    RETURN old;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_config IS 'internal: DELETE /config';

CREATE OR REPLACE FUNCTION schema_registry._rest_mode(subject text, inherited boolean, if_unset text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    mode text := CASE WHEN inherited THEN get_mode(subject) ELSE (_own_settings(_scope(subject))).mode::text END;
BEGIN
    IF mode IS NULL AND NOT _rest_is_top(subject) THEN
        RAISE EXCEPTION 'subject "%" has no mode of its own', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = if_unset;
    END IF;
    RETURN jsonb_build_object('mode', coalesce(mode, 'READWRITE'));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_mode IS 'internal: a mode, or an error with the given name';

CREATE OR REPLACE FUNCTION schema_registry._rest_get_mode(subject text, inherited boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._rest_mode(subject, inherited, if_unset => 'mode_not_set');
COMMENT ON FUNCTION schema_registry._rest_get_mode IS 'internal: GET /mode';

CREATE OR REPLACE FUNCTION schema_registry._rest_put_mode(subject text, mode text, force boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM set_mode(subject, mode, force);
    RETURN jsonb_strip_nulls(jsonb_build_object('mode', upper(mode COLLATE "C")));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_put_mode IS 'internal: PUT /mode';

CREATE OR REPLACE FUNCTION schema_registry._rest_delete_mode(subject text, with_subjects boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    scope text := _scope(subject);
    whole_context boolean := with_subjects AND scope = _context(scope);
    old jsonb := _rest_mode(subject, inherited => whole_context, if_unset => 'subject_not_found');
BEGIN
    PERFORM set_mode(subject, NULL);
    IF whole_context THEN
        PERFORM set_mode(s.name, NULL) FROM subjects s WHERE s.mode IS NOT NULL AND _context(s.name) = scope;
    END IF;
    RETURN old;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_mode IS 'internal: DELETE /mode';

CREATE OR REPLACE FUNCTION schema_registry._rest_list_contexts(prefix text, skip integer, page_size integer) RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT context.name
    FROM (SELECT '.' UNION
          SELECT schema_registry._rest_context_name(v.subject) FROM schema_registry.versions v
          WHERE starts_with(v.subject, ':.')) context (name)
    WHERE starts_with(context.name, coalesce(prefix, ''))
    ORDER BY context.name COLLATE "C" OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_contexts IS 'internal: GET /contexts';

-- A context is only a prefix of subjects, so an empty one leaves nothing to delete.
CREATE OR REPLACE FUNCTION schema_registry._rest_delete_context(context text) RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM versions v
               WHERE _rest_context_name(v.subject) IN (btrim(context, ':'), '.' || context)) THEN
        RAISE EXCEPTION 'context "%" is not empty', context
            USING ERRCODE = 'dependent_objects_still_exist', CONSTRAINT = 'context_not_empty',
                  HINT = 'Delete its subjects permanently first.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_context IS 'internal: DELETE /contexts/{context}';

/*
 * Changing and reading the level, mode and config of subjects and contexts.
 */

CREATE OR REPLACE FUNCTION schema_registry._config_type(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{"alias": "string", "compatibilityGroup": "string", "compatibilityPolicy": "string",
         "normalize": "boolean", "validateFields": "boolean", "validateNewSchemas": "boolean",
         "validateRules": "boolean",
         "defaultMetadata": "object", "overrideMetadata": "object",
         "defaultRuleSet": "object", "overrideRuleSet": "object"}'::jsonb ->> key;
COMMENT ON FUNCTION schema_registry._config_type IS 'internal: the JSON type of a key of the config column';

CREATE OR REPLACE FUNCTION schema_registry._is_config_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key IN ('compatibility', 'compatibilityLevel') OR schema_registry._config_type(key) IS NOT NULL;
COMMENT ON FUNCTION schema_registry._is_config_key IS 'internal: whether set_config takes a key';

CREATE OR REPLACE FUNCTION schema_registry._clean_config(config jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    key text;
    value jsonb;
    result jsonb := '{}';
BEGIN
    PERFORM _require(jsonb_typeof(config) = 'object', 'config', 'A config is an object.', 'invalid_config');
    FOR key, value IN SELECT * FROM jsonb_each(config) LOOP
        PERFORM _require(_is_absent_or(value, _config_type(key)) AND _config_type(key) IS NOT NULL,
                         format('config key "%s"', key),
                         coalesce('It takes a JSON ' || _config_type(key) || '.', 'There is no such key.'),
                         'invalid_config');
        CONTINUE WHEN value = 'null';
        IF key = 'compatibilityPolicy' THEN
            value := to_jsonb(upper(value #>> '{}' COLLATE "C"));
            PERFORM _require(value IN ('"STRICT"', '"LENIENT"'), 'compatibility policy',
                             'The policies are STRICT and LENIENT.', 'invalid_config');
        ELSIF key LIKE '%Metadata' THEN
            value := _clean_metadata(value);
        ELSIF key LIKE '%RuleSet' THEN
            value := _clean_rule_set(value);
        END IF;
        result := result || jsonb_build_object(key, value);
    END LOOP;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._clean_config IS 'internal: a config, checked and spelled as it is stored';

-- Without chains, resolving a name twice gives the same subject as resolving it once.
CREATE OR REPLACE FUNCTION schema_registry._check_alias(alias text, target text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(
        target = alias OR (_subject(target) = target AND NOT EXISTS (
            SELECT FROM subjects s
            WHERE s.config ? 'alias' AND s.name <> alias COLLATE "C" AND _subject(s.name) = alias COLLATE "C")),
        'alias', 'An alias cannot lead to another alias.', 'invalid_config');
END
$$;
COMMENT ON FUNCTION schema_registry._check_alias IS 'internal: refuses a chain of aliases';

CREATE OR REPLACE FUNCTION schema_registry._guard_settings() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        NEW.name := _scope(NEW.name);
        PERFORM _require((NEW.name = _context(NEW.name)) = (TG_TABLE_NAME = 'contexts'),
                         format('name %s', to_json(NEW.name)),
                         'A name such as :.sales: belongs in contexts, and any other in subjects.', 'invalid_subject');
        IF NEW.name <> ':.__GLOBAL:' THEN
            PERFORM _check_name(NEW.name);
        END IF;
    ELSIF NEW.name <> OLD.name THEN
        RAISE EXCEPTION '"%" cannot be renamed', OLD.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted';
    ELSIF TG_OP = 'DELETE' AND TG_TABLE_NAME = 'subjects' AND _next_version(OLD.name) > 1 THEN
        RAISE EXCEPTION 'subject "%" still has versions', OLD.name
            USING ERRCODE = 'dependent_objects_still_exist', HINT = 'Use schema_registry.delete_subject.';
    END IF;

    -- The mode itself can always be changed.
    IF (NEW.compatibility, NEW.since_version, nullif(NEW.config, '{}'))
       IS DISTINCT FROM (OLD.compatibility, OLD.since_version, nullif(OLD.config, '{}')) THEN
        PERFORM _check_writable(coalesce(NEW.name, OLD.name));
    END IF;
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;

    PERFORM _require(NEW.since_version IS NULL OR (NEW.since_version > 0 AND NEW.compatibility::text LIKE '%TRANSITIVE'),
                     'since_version', 'It is a version number, and goes with a transitive level.',
                     'invalid_compatibility');
    NEW.config := _clean_config(NEW.config);
    PERFORM _check_rule_set(NEW.config -> key) FROM unnest('{defaultRuleSet,overrideRuleSet}'::text[]) key
    WHERE NEW.config -> key IS DISTINCT FROM _clean_rule_set(OLD.config -> key);
    IF NEW.config -> 'alias' IS DISTINCT FROM OLD.config -> 'alias' AND NEW.config ->> 'alias' <> '' THEN
        PERFORM _check_alias(NEW.name, _qualify(NEW.config ->> 'alias', NEW.name));
    END IF;
    NEW.changed_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_settings IS 'internal: checks a change to a subject or context';

CREATE OR REPLACE FUNCTION schema_registry._edit_settings(subject text) RETURNS schema_registry.subjects
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _begin_change(admin => true);
    RETURN _own_settings(_scope(subject));
END
$$;
COMMENT ON FUNCTION schema_registry._edit_settings IS 'internal: takes the write lock, and gives the settings to change';

CREATE OR REPLACE FUNCTION schema_registry._save_settings(own schema_registry.subjects) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    is_context boolean := own.name = _context(own.name);
    statement text;
BEGIN
    IF num_nonnulls(own.compatibility, own.since_version, own.mode, nullif(own.config, '{}')) = 0
       AND (is_context OR _next_version(own.name) = 1) THEN
        statement := 'DELETE FROM %I WHERE name = ($1).name';
    ELSIF own.changed_at IS NULL THEN
        PERFORM _check_triggers_fire();
        statement := 'INSERT INTO %I SELECT ($1).*';
    ELSE
        statement := 'UPDATE %I SET compatibility = ($1).compatibility, since_version = ($1).since_version, '
                     'mode = ($1).mode, config = ($1).config WHERE name = ($1).name';
    END IF;
    EXECUTE format(statement, CASE WHEN is_context THEN 'contexts' ELSE 'subjects' END) USING own;
END
$$;
COMMENT ON FUNCTION schema_registry._save_settings IS 'internal: stores settings, and keeps no row that says nothing';

CREATE OR REPLACE FUNCTION schema_registry._label(given text, labels text[], what text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    label text := upper(given COLLATE "C");
BEGIN
    PERFORM _require(label = ANY (labels), format('%s "%s"', what, given),
                     format('It is one of %s.', array_to_string(labels, ', ')), 'invalid_' || what);
    RETURN label;
END
$$;
COMMENT ON FUNCTION schema_registry._label IS 'internal: a level or mode given in any letter case';

CREATE OR REPLACE FUNCTION schema_registry.set_compatibility(subject text, level text, since_version integer DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
BEGIN
    own.compatibility := _label(level, enum_range(NULL::compatibility)::text[], 'compatibility');
    own.since_version := since_version;
    PERFORM _save_settings(own);
END
$$;
COMMENT ON FUNCTION schema_registry.set_compatibility IS
    'sets the level of a subject, or the global one if subject is NULL; a NULL level is inherited again';

CREATE OR REPLACE FUNCTION schema_registry.get_compatibility(subject text DEFAULT NULL) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._settings(schema_registry._scope(subject))).compatibility::text;
COMMENT ON FUNCTION schema_registry.get_compatibility IS
    'the level in force for a subject, or the global one if subject is NULL';

CREATE OR REPLACE FUNCTION schema_registry._subjects_in(scope text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT s.name FROM schema_registry.subjects s
    WHERE scope COLLATE "C" IN (s.name, schema_registry._context(s.name), ':.__GLOBAL:');
END;
COMMENT ON FUNCTION schema_registry._subjects_in IS 'internal: the subjects that the settings of a scope reach';

CREATE OR REPLACE FUNCTION schema_registry.set_mode(subject text, mode text, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
    before mode := (_settings(own.name)).mode;
BEGIN
    own.mode := _label(mode, enum_range(NULL::mode)::text[], 'mode');
    PERFORM _save_settings(own);

    IF own.mode = 'IMPORT' AND before <> 'IMPORT' AND force IS NOT TRUE THEN
        IF EXISTS (SELECT FROM versions v WHERE v.subject IN (SELECT _subjects_in(own.name)) AND NOT v.deleted) THEN
            RAISE EXCEPTION '"%" cannot enter IMPORT mode, because it has live versions', own.name
                USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                      HINT = 'Delete them first, or keep them with force => true.';
        END IF;
        DELETE FROM versions v WHERE v.subject IN (SELECT _subjects_in(own.name));
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry.set_mode IS
    'sets the mode of a subject, or the global one if subject is NULL; a NULL mode is inherited again';

CREATE OR REPLACE FUNCTION schema_registry.get_mode(subject text DEFAULT NULL) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._settings(schema_registry._scope(subject))).mode::text;
COMMENT ON FUNCTION schema_registry.get_mode IS 'the mode in force for a subject, or the global one if subject is NULL';

CREATE OR REPLACE FUNCTION schema_registry.get_config(subject text DEFAULT NULL, inherited boolean DEFAULT true) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := CASE WHEN inherited THEN _settings(_scope(subject)) ELSE _own_settings(_scope(subject)) END;
BEGIN
    RETURN nullif(jsonb_strip_nulls(jsonb_build_object('compatibilityLevel', settings.compatibility))
                  || settings.config, '{}');
END
$$;
COMMENT ON FUNCTION schema_registry.get_config IS
    'the config in force for a subject, or only its own, which is NULL if it has none';

CREATE OR REPLACE FUNCTION schema_registry.set_config(subject text, config jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
    level_keys text[] := '{compatibility,compatibilityLevel}';
    level compatibility;
BEGIN
    PERFORM _require(jsonb_typeof(config) = 'object', 'config', 'A config is an object.', 'invalid_config');
    PERFORM _check_writable(own.name);
    IF config ?| level_keys THEN
        level := _label(coalesce(config ->> 'compatibility', config ->> 'compatibilityLevel'),
                        enum_range(NULL::compatibility)::text[], 'compatibility');
        own.since_version := CASE WHEN level = own.compatibility THEN own.since_version END;
        own.compatibility := level;
    END IF;
    own.config := _clean_config(own.config || (config - level_keys));
    PERFORM _save_settings(own);
    RETURN get_config(subject, inherited => false);
END
$$;
COMMENT ON FUNCTION schema_registry.set_config IS
    'merges keys into the config of a subject, where null clears one, and returns its own config';

CREATE OR REPLACE FUNCTION schema_registry.delete_config(subject text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
BEGIN
    PERFORM _check_writable(own.name);
    own.compatibility := NULL;
    own.since_version := NULL;
    own.config := '{}';
    PERFORM _save_settings(own);
END
$$;
COMMENT ON FUNCTION schema_registry.delete_config IS 'makes a subject inherit its level and config again';

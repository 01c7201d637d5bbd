/*
 * Subject names, and the settings that apply to them.
 *
 * ":.sales:orders" is the subject "orders" in the context ":.sales:". Subjects of
 * the default context, ":.:", are stored without their prefix.
 */

CREATE OR REPLACE FUNCTION schema_registry._canonical(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(regexp_replace(subject COLLATE "C", '^(:[.](:|$))+', ''), '^(:[.][^:]*)$', E'\\1:');
COMMENT ON FUNCTION schema_registry._canonical IS 'internal: a subject as it is stored';

CREATE OR REPLACE FUNCTION schema_registry._context(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(substring(subject COLLATE "C", '^:[.][^:]*:'), ':.:');
COMMENT ON FUNCTION schema_registry._context IS 'internal: the context of a stored subject, such as :.sales:';

CREATE OR REPLACE FUNCTION schema_registry._unqualified(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(subject COLLATE "C", '^:[.][^:]*:', '');
COMMENT ON FUNCTION schema_registry._unqualified IS 'internal: a stored subject without its context';

CREATE OR REPLACE FUNCTION schema_registry._qualify(subject text, beside text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN schema_registry._canonical(
    CASE WHEN starts_with(subject COLLATE "C", ':.') THEN subject
         ELSE schema_registry._context(beside) || subject END);
COMMENT ON FUNCTION schema_registry._qualify IS
    'internal: a subject that takes the context of another unless it names its own';

CREATE OR REPLACE FUNCTION schema_registry._scope(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN subject IS NULL OR subject COLLATE "C" IN (':.', ':.:') THEN ':.:'
            ELSE schema_registry._canonical(subject) END;
COMMENT ON FUNCTION schema_registry._scope IS 'internal: the name that settings are stored under';

CREATE OR REPLACE FUNCTION schema_registry._check_name(subject text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- This is what an index entry holds. A longer name is there only if it compressed.
    IF octet_length(subject) > 2688 AND (_own_settings(subject)).changed_at IS NULL THEN
        RAISE EXCEPTION 'subject name is too long'
            USING ERRCODE = 'program_limit_exceeded', CONSTRAINT = 'invalid_subject',
                  DETAIL = format('It has %s bytes, and the limit is 2688.', octet_length(subject));
    END IF;

    -- The bytes are matched because SQL_ASCII has no characters past U+007F.
    IF subject IS NULL
       OR encode(convert_to(subject, 'UTF8'), 'hex') COLLATE "C" ~ '^(..)*([01].|7f|c2[89].)'
       OR _unqualified(subject) IN ('__GLOBAL', '__EMPTY')
       OR _context(subject) = ':.__GLOBAL:' THEN
        RAISE EXCEPTION 'invalid subject name %', coalesce(to_json(subject), 'null')
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = 'invalid_subject',
                  DETAIL = 'A subject is any text without control characters, but __GLOBAL and __EMPTY are reserved.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_name IS 'internal: refuses a name that no subject may have';

CREATE OR REPLACE FUNCTION schema_registry._own_settings(scope text) RETURNS schema_registry.subjects
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    own subjects;
BEGIN
    IF scope = _context(scope) THEN
        SELECT * INTO own FROM contexts c WHERE c.name = scope COLLATE "C";
    ELSE
        SELECT * INTO own FROM subjects s WHERE s.name = scope COLLATE "C";
    END IF;
    own.name := scope;
    own.config := coalesce(own.config, '{}');
    RETURN own;
END
$$;
COMMENT ON FUNCTION schema_registry._own_settings IS 'internal: what is set on a subject or context itself';

CREATE OR REPLACE FUNCTION schema_registry._settings(scope text) RETURNS schema_registry.subjects
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _own_settings(scope);
    parent contexts;
BEGIN
    FOR parent IN
        SELECT * FROM contexts c WHERE c.name IN (_context(scope), ':.__GLOBAL:')
        ORDER BY c.name = ':.__GLOBAL:'
    LOOP
        IF settings.compatibility IS NULL THEN
            settings.compatibility := parent.compatibility;
            settings.since_version := parent.since_version;
        END IF;
        settings.mode := coalesce(settings.mode, parent.mode);
        settings.config := (parent.config - 'alias') || settings.config;
    END LOOP;
    settings.compatibility := coalesce(settings.compatibility, 'BACKWARD');
    settings.mode := coalesce(settings.mode, 'READWRITE');
    RETURN settings;
END
$$;
COMMENT ON FUNCTION schema_registry._settings IS 'internal: the settings in force, inherited ones included';

CREATE OR REPLACE FUNCTION schema_registry._validates(settings schema_registry.subjects) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (settings).mode <> 'IMPORT'
    AND coalesce(((settings).config -> 'validateNewSchemas'::text)::boolean, true);
COMMENT ON FUNCTION schema_registry._validates IS 'internal: whether new schemas are parsed strictly';

CREATE OR REPLACE FUNCTION schema_registry._normalizes(settings schema_registry.subjects, requested boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (settings).mode <> 'IMPORT' AND (requested IS TRUE OR (settings).config @> '{"normalize": true}');
COMMENT ON FUNCTION schema_registry._normalizes IS 'internal: whether schemas are normalized';

CREATE OR REPLACE FUNCTION schema_registry._subject(subject text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored text := _canonical(subject);
BEGIN
    RETURN coalesce((SELECT _qualify(nullif(s.config ->> 'alias', ''), stored)
                     FROM subjects s WHERE s.name = stored COLLATE "C"), stored);
END
$$;
COMMENT ON FUNCTION schema_registry._subject IS 'internal: the stored subject that a name or alias stands for';

CREATE OR REPLACE FUNCTION schema_registry._check_writable(scope text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    current mode := (_settings(scope)).mode;
BEGIN
    IF current IN ('READONLY', 'READONLY_OVERRIDE') THEN
        RAISE EXCEPTION '% "%" is in % mode',
            CASE WHEN scope = _context(scope) THEN 'context' ELSE 'subject' END, scope, current
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  HINT = 'Change the mode with schema_registry.set_mode.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_writable IS 'internal: refuses a change in a read-only mode';

CREATE OR REPLACE FUNCTION schema_registry._check_mode(settings schema_registry.subjects, importing boolean) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF settings.mode = 'IMPORT' AND NOT importing THEN
        RAISE EXCEPTION '"%" is in IMPORT mode', settings.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'It takes only schemas that bring their own id and version.',
                  HINT = 'Change the mode with schema_registry.set_mode.';
    ELSIF settings.mode = 'READWRITE' AND importing THEN
        RAISE EXCEPTION '"%" is not in IMPORT mode', settings.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'Only then can a schema bring its own id.',
                  HINT = 'Use schema_registry.import, or change the mode with schema_registry.set_mode.';
    ELSIF settings.mode NOT IN ('READWRITE', 'IMPORT') THEN
        PERFORM _check_writable(settings.name);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_mode IS 'internal: refuses a registration that the mode forbids';

CREATE OR REPLACE FUNCTION schema_registry._check_triggers_fire() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF current_setting('session_replication_role') = 'replica' THEN
        RAISE EXCEPTION 'cannot add to the schema registry while session_replication_role is "replica"'
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'That setting turns off the triggers that check and complete each row.',
                  HINT = 'Run SET session_replication_role = origin first.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_triggers_fire IS 'internal: refuses to add a row that no trigger would admit';

CREATE OR REPLACE FUNCTION schema_registry._check_exists(subject text, deleted boolean) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    IF NOT EXISTS (SELECT FROM versions v
                   WHERE v.subject = subject COLLATE "C" AND (deleted OR NOT v.deleted)) THEN
        RAISE EXCEPTION 'subject "%" does not exist', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'subject_not_found';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_exists IS 'internal: refuses a subject that has no versions';

CREATE OR REPLACE FUNCTION schema_registry._version(subject text, version integer, deleted boolean)
RETURNS schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    result versions;
BEGIN
    IF version IS NULL OR version = -1 THEN
        SELECT * INTO result FROM versions v WHERE v.subject = subject COLLATE "C" AND NOT v.deleted
        ORDER BY v.version DESC LIMIT 1;
    ELSIF version > 0 THEN
        SELECT * INTO result FROM versions v
        WHERE v.subject = subject COLLATE "C" AND v.version = version AND (deleted OR NOT v.deleted);
    ELSE
        RAISE EXCEPTION 'invalid version %', version
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = 'invalid_version',
                  DETAIL = 'Versions start at 1, and -1 means the latest.';
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._version IS
    'internal: a version by number, or the latest live one; its fields are NULL if there is none';

CREATE OR REPLACE FUNCTION schema_registry._existing_version(subject text, version integer, deleted boolean)
RETURNS schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    result versions := _version(subject, version, deleted);
BEGIN
    IF result.version IS NULL THEN
        PERFORM _check_exists(subject, deleted);
        RAISE EXCEPTION 'version % of subject "%" does not exist', coalesce(nullif(version, -1)::text, 'latest'), subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'version_not_found';
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._existing_version IS 'internal: a version, or an error that says what is missing';

-- An import may have used the highest version number.
CREATE OR REPLACE FUNCTION schema_registry._next_version(subject text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN coalesce((SELECT v.version FROM versions v WHERE v.subject = subject COLLATE "C"
                     ORDER BY v.version DESC LIMIT 1), 0)::bigint + 1;
END
$$;
COMMENT ON FUNCTION schema_registry._next_version IS 'internal: the number that a new version of a subject gets';

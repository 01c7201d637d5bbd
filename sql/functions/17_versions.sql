/*
 * The rules of the versions table.
 *
 * A new row passes three triggers, which fire in the order of their names. The
 * first two run as the caller, so a custom format's checker gains no privileges.
 */

CREATE OR REPLACE FUNCTION schema_registry._check_next_version(subject text, version integer) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._require(
    version = schema_registry._next_version(subject), format('version %s', version),
    format('The next version of subject "%s" is %s.', subject, schema_registry._next_version(subject)));
COMMENT ON FUNCTION schema_registry._check_next_version IS 'internal: refuses a version number out of turn';

-- Only an admin can supply version, deleted or admitted_under.
CREATE OR REPLACE FUNCTION schema_registry._number_version() RETURNS trigger
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    settings subjects;
    stored schemas;
    importing boolean;
    resolved record;
    overridden schemas;
BEGIN
    NEW.subject := _subject(NEW.subject);
    PERFORM _check_name(NEW.subject);
    settings := _settings(NEW.subject);
    importing := settings.mode = 'IMPORT' AND NEW.version IS NOT NULL;

    SELECT * INTO stored FROM schemas s WHERE s.id = NEW.schema_id;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'schema id % does not exist', NEW.schema_id USING ERRCODE = 'undefined_object';
    END IF;
    IF NOT importing AND EXISTS (SELECT FROM versions v
                                 WHERE v.schema_id = NEW.schema_id AND v.subject = NEW.subject AND NOT v.deleted) THEN
        RETURN NULL;
    END IF;
    PERFORM _check_mode(settings, importing);

    resolved := _resolve_refs(NEW.subject, stored.refs, deleted => importing, normalized => false);
    IF resolved.ref_ids <> stored.ref_ids THEN
        RAISE EXCEPTION 'the references of schema id % name other schemas than when it was stored', NEW.schema_id
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Register its text anew.';
    END IF;
    IF _validates(settings) THEN
        PERFORM _describe(stored, validate => true, normalized => false);
    END IF;

    IF importing THEN
        NEW.admitted_under := NULL;
        RETURN NEW;
    END IF;

    -- An override may fix the compatibility group, and so which versions are compared.
    overridden := _inherit(stored, NULL, settings.config - '{defaultMetadata,defaultRuleSet}'::text[]);
    IF (_unnumbered(overridden.metadata), overridden.rule_set)
       IS DISTINCT FROM (_unnumbered(stored.metadata), _clean_rule_set(stored.rule_set)) THEN
        RAISE EXCEPTION 'schema id % lacks the metadata or rules that subject "%" overrides', NEW.schema_id, NEW.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Register its text anew.';
    END IF;

    IF NEW.version IS NOT NULL THEN
        PERFORM _check_next_version(NEW.subject, NEW.version);
    END IF;
    IF NEW.admitted_under IS NULL AND settings.config @> '{"validateFields": true}' THEN
        PERFORM _enforce_reserved(NEW.subject, stored);
    END IF;
    NEW.version := _next_version(NEW.subject);
    NEW.admitted_under := coalesce(NEW.admitted_under, settings.compatibility);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._number_version IS 'internal: gives a new version its number and level';

CREATE OR REPLACE FUNCTION schema_registry._check_version() RETURNS trigger
AS 'MODULE_PATHNAME', 'registry_check_trigger' LANGUAGE c SET search_path = schema_registry, pg_temp;
COMMENT ON FUNCTION schema_registry._check_version IS 'internal: refuses an incompatible version';

CREATE OR REPLACE FUNCTION schema_registry._admit_version() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO subjects (name, changed_at) VALUES (NEW.subject, now()) ON CONFLICT DO NOTHING;

    -- A schema that is registered again replaces its soft-deleted version.
    IF NEW.admitted_under IS NOT NULL THEN
        DELETE FROM versions v
        WHERE v.schema_id = NEW.schema_id AND v.subject = NEW.subject
          AND CASE WHEN v.deleted THEN NOT EXISTS (SELECT FROM _referrers(v, deleted => true)) END;
    END IF;
    NEW.registered_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._admit_version IS 'internal: makes room for a version that passed its checks';

CREATE OR REPLACE FUNCTION schema_registry._guard_version() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    softly_deleted versions := OLD;
BEGIN
    softly_deleted.deleted := true;
    IF TG_OP = 'UPDATE' AND NEW IS DISTINCT FROM softly_deleted AND NEW IS DISTINCT FROM OLD THEN
        RAISE EXCEPTION 'version % of subject "%" cannot be changed', OLD.version, OLD.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'A version can only be marked as deleted.',
                  HINT = 'To bring back a deleted version, register its schema again.';
    END IF;
    PERFORM _check_writable(OLD.subject);
    IF TG_OP = 'DELETE' AND NOT OLD.deleted THEN
        RAISE EXCEPTION 'version % of subject "%" must be soft-deleted first', OLD.version, OLD.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'version_not_soft_deleted';
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_version IS 'internal: allows only a soft delete, and then a permanent one';

-- This fires when the statement is done, so referrers that go with their target do not count.
CREATE OR REPLACE FUNCTION schema_registry._protect_referenced() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    referrer versions;
BEGIN
    SELECT * INTO referrer FROM _referrers(OLD, deleted => TG_OP = 'DELETE') LIMIT 1;
    IF FOUND THEN
        RAISE EXCEPTION 'version % of subject "%" is still referenced', OLD.version, OLD.subject
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = format('Version %s of subject "%s" refers to it.', referrer.version, referrer.subject),
                  HINT = 'schema_registry.referenced_by lists the versions to delete first.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._protect_referenced IS 'internal: refuses to delete a version that others need';

/*
 * Deleting versions and subjects: softly, then permanently.
 *
 * The triggers on versions check the mode and references. No schema is deleted.
 */

CREATE OR REPLACE FUNCTION schema_registry._check_stage(what text, kind text, deleted boolean, permanent boolean) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF permanent AND NOT deleted THEN
        RAISE EXCEPTION '% must be soft-deleted first', what
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = kind || '_not_soft_deleted',
                  HINT = 'Delete it once without permanent => true.';
    ELSIF deleted AND NOT permanent THEN
        RAISE EXCEPTION '% is already soft-deleted', what
            USING ERRCODE = 'undefined_object', CONSTRAINT = kind || '_soft_deleted',
                  HINT = 'Use permanent => true to remove it for good.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_stage IS 'internal: refuses a delete that is out of order';

CREATE OR REPLACE FUNCTION schema_registry._forget_if_empty(subject text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM schema_registry.subjects s
    WHERE s.name = subject COLLATE "C" AND schema_registry._next_version(subject) = 1;
END;
COMMENT ON FUNCTION schema_registry._forget_if_empty IS 'internal: drops the settings of a subject with its last version';

CREATE OR REPLACE FUNCTION schema_registry.delete_version(subject text, version integer, permanent boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    target versions;
BEGIN
    PERFORM _begin_change(admin => true);
    target := _existing_version(_subject(subject), version, deleted => true);
    PERFORM _check_stage(format('version %s of subject "%s"', target.version, target.subject), 'version',
                         target.deleted, permanent);
    IF permanent THEN
        DELETE FROM versions v WHERE v.subject = target.subject AND v.version = target.version;
        PERFORM _forget_if_empty(target.subject);
    ELSE
        UPDATE versions v SET deleted = true WHERE v.subject = target.subject AND v.version = target.version;
    END IF;
    RETURN target.version;
END
$$;
COMMENT ON FUNCTION schema_registry.delete_version IS
    'soft-deletes a version (-1: the latest), or removes a soft-deleted one; returns its number';

CREATE OR REPLACE FUNCTION schema_registry.delete_subject(subject text, permanent boolean DEFAULT false) RETURNS integer[]
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text COLLATE "C";
    numbers integer[];
BEGIN
    PERFORM _begin_change(admin => true);
    stored := _subject(subject);
    PERFORM _check_exists(stored, deleted => true);
    PERFORM _check_stage(format('subject "%s"', stored), 'subject',
                         (_version(stored, NULL, deleted => false)).version IS NULL, permanent);

    numbers := ARRAY(SELECT v.version FROM versions v WHERE v.subject = stored AND v.deleted = permanent
                     ORDER BY v.version);
    IF permanent THEN
        DELETE FROM versions v WHERE v.subject = stored;
        PERFORM _forget_if_empty(stored);
    ELSE
        UPDATE versions v SET deleted = true WHERE v.subject = stored AND NOT v.deleted;
    END IF;
    RETURN numbers;
END
$$;
COMMENT ON FUNCTION schema_registry.delete_subject IS
    'soft-deletes every version of a subject, or removes a soft-deleted subject; returns the version numbers';

/*
 * Registering.
 *
 * These run as the caller and end in a plain INSERT, so the grants and triggers of
 * the versions table have the last word.
 */

CREATE OR REPLACE FUNCTION schema_registry._with_text(subject text, given schema_registry.schemas)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    latest schemas;
BEGIN
    IF given.definition IS NULL THEN
        latest := _latest_schema(subject);
        PERFORM _require(latest.id IS NOT NULL, 'schema',
                         'None is given, and the subject has no version to take one from.');
        given.definition := latest.definition;
        given.format := latest.format;
        given.refs := latest.refs;
    END IF;
    RETURN given;
END
$$;
COMMENT ON FUNCTION schema_registry._with_text IS 'internal: what a caller gave, with the latest text if it has none';

-- Being stable, this has one snapshot, so the version that it finds cannot go before it is read.
CREATE OR REPLACE FUNCTION schema_registry._look_first(
    subject text, INOUT given schema_registry.schemas, normalized boolean, version integer,
    OUT settings schema_registry.subjects, OUT candidate schema_registry.schemas, OUT existing schema_registry.history)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    subject := _subject(subject);
    PERFORM _check_name(subject);
    settings := _settings(subject);
    given := _with_text(subject, given);
    candidate := _candidate(subject, given.definition, given.format, given.refs, _normalizes(settings, normalized),
                            given.metadata, given.rule_set, validate => false);
    candidate.id := given.id;
    existing := _entry(subject, CASE
        WHEN settings.mode = 'IMPORT' THEN _match(subject, candidate, version => nullif(version, -1))
        WHEN version = -1 THEN _registered_as(subject, candidate, settings, (_version(subject, -1, false)).version)
        ELSE _registered_as(subject, candidate, settings, version) END);
END
$$;
COMMENT ON FUNCTION schema_registry._look_first IS
    'internal: what a registration works with, and the version that already has its schema';

CREATE OR REPLACE FUNCTION schema_registry._check_new(
    settings schema_registry.subjects, given schema_registry.schemas, candidate schema_registry.schemas)
RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _check_triggers_fire();
    PERFORM _check_mode(settings, importing => given.id IS NOT NULL);
    PERFORM _check_rule_set(candidate.rule_set);

    -- The text as it was given is validated, so that an error points into that.
    IF _validates(settings) THEN
        PERFORM _candidate(settings.name, given.definition, given.format, given.refs, false, NULL, NULL,
                           validate => true);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_new IS 'internal: refuses a registration that is invalid, or that the mode forbids';

CREATE OR REPLACE FUNCTION schema_registry._import_version(subject text, candidate schema_registry.schemas, version integer)
RETURNS integer
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _import_schema(candidate);
    version := coalesce(version, _next_version(subject));
    IF (_version(subject, version, deleted => true)).version IS NOT NULL THEN
        RAISE EXCEPTION 'version % of subject "%" already exists', version, subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted';
    END IF;
    INSERT INTO versions (subject, version, schema_id) VALUES (subject, version, candidate.id);
    RETURN version;
END
$$;
COMMENT ON FUNCTION schema_registry._import_version IS 'internal: adds a version in IMPORT mode';

CREATE OR REPLACE FUNCTION schema_registry._add_version(
    subject text, candidate schema_registry.schemas, settings schema_registry.subjects, version integer, force boolean)
RETURNS integer
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    latest schemas := _latest_schema(subject);
    numbered boolean := version IS NOT NULL
        OR coalesce(candidate.metadata, latest.metadata) -> 'properties' ? 'confluent:version';
    id integer;
BEGIN
    IF version > 0 THEN
        PERFORM _check_next_version(subject, version);
    END IF;
    version := _next_version(subject);
    candidate := _inherit(candidate, latest, settings.config);
    IF numbered THEN
        candidate.metadata := _merge_metadata(candidate.metadata, jsonb_build_object(
            'properties', jsonb_build_object('confluent:version', version::text)));
    END IF;

    id := _store_schema(subject, candidate);
    IF force THEN
        INSERT INTO versions (subject, schema_id, admitted_under) VALUES (subject, id, 'NONE');
    ELSE
        INSERT INTO versions (subject, schema_id) VALUES (subject, id);
    END IF;
    RETURN (SELECT max(v.version) FROM versions v
            WHERE v.schema_id = id AND v.subject = _add_version.subject COLLATE "C");
END
$$;
COMMENT ON FUNCTION schema_registry._add_version IS 'internal: adds the next version of a subject';

CREATE OR REPLACE FUNCTION schema_registry.register_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, rule_set jsonb DEFAULT NULL, id integer DEFAULT NULL, version integer DEFAULT NULL,
    force boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    given schemas;
    seen record;
BEGIN
    given.id := CASE WHEN id >= 0 THEN id END;
    given.definition := schema;
    given.format := format;
    given.refs := refs;
    given.metadata := metadata;
    given.rule_set := rule_set;
    version := nullif(version, 0);
    PERFORM _require(version IS NULL OR version >= -1, pg_catalog.format('version %s', version),
                     'Versions start at 1, and -1 means the next.', 'invalid_version');

    -- Most calls find their schema registered, and need neither the lock nor any privilege.
    seen := _look_first(subject, given, normalized, version);
    IF (seen.existing).version IS NULL THEN
        PERFORM _begin_change(admin => given.id IS NOT NULL AND (seen.settings).mode = 'IMPORT' OR force IS TRUE);
        seen := _look_first(subject, given, normalized, version);
    END IF;
    IF (seen.existing).version IS NOT NULL THEN
        RETURN seen.existing;
    END IF;

    subject := (seen.settings).name;
    PERFORM _check_new(seen.settings, seen.given, seen.candidate);
    version := CASE WHEN given.id IS NULL THEN _add_version(subject, seen.candidate, seen.settings, version, force)
                    ELSE _import_version(subject, seen.candidate, nullif(version, -1)) END;
    RETURN _entry(subject, version);
END
$$;
COMMENT ON FUNCTION schema_registry.register_version IS
    'as register, with metadata, a rule set, a chosen id or version, or no check; gives the row of history';

CREATE OR REPLACE FUNCTION schema_registry.register(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(schema IS NOT NULL, 'schema', 'It must not be null.');
    RETURN (register_version(subject, schema, format, refs, normalized)).schema_id;
END
$$;
COMMENT ON FUNCTION schema_registry.register IS
    'adds a schema to a subject, unless it is there or is incompatible, and returns its id';

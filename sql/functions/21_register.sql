/*
 * Registering.
 *
 * These run as the caller and end in a plain INSERT, so the grants and triggers of
 * the versions table have the last word.
 */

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
    locked boolean;
    stored text;
    settings subjects;
    source schemas;
    candidate schemas;
    existing history;
BEGIN
    id := CASE WHEN id >= 0 THEN id END;
    version := nullif(version, 0);
    PERFORM _require(version IS NULL OR version >= -1, pg_catalog.format('version %s', version),
                     'Versions start at 1, and -1 means the next.', 'invalid_version');

    -- Most calls find their schema registered, and need neither the lock nor any privilege.
    FOREACH locked IN ARRAY ARRAY[false, true] LOOP
        IF locked THEN
            PERFORM _begin_change(admin => id IS NOT NULL AND settings.mode = 'IMPORT' OR force IS TRUE);
        END IF;
        stored := _subject(subject);
        PERFORM _check_name(stored);
        settings := _settings(stored);

        IF schema IS NULL THEN
            source := _latest_schema(stored);
            PERFORM _require(source.id IS NOT NULL, 'schema',
                             'None is given, and the subject has no version to take one from.');
        ELSE
            source.definition := schema;
            source.format := format;
            source.refs := refs;
        END IF;
        candidate := _candidate(stored, source.definition, source.format, source.refs,
                                _normalizes(settings, normalized), metadata, rule_set, validate => false);
        candidate.id := id;

        -- One expression has one snapshot, so the version that it finds cannot go before it is read.
        existing := _entry(stored, CASE
            WHEN settings.mode = 'IMPORT' THEN _match(stored, candidate, version => nullif(version, -1))
            WHEN version = -1 THEN _registered_as(stored, candidate, settings, (_version(stored, -1, false)).version)
            ELSE _registered_as(stored, candidate, settings, version) END);
        IF existing.version IS NOT NULL THEN
            RETURN existing;
        END IF;
    END LOOP;

    PERFORM _check_mode(settings, importing => id IS NOT NULL);
    IF id IS NOT NULL THEN
        version := _import_version(stored, candidate, nullif(version, -1));
    ELSE
        -- The text as it was given is validated, so that an error points into that.
        IF _validates(settings) THEN
            PERFORM _candidate(stored, source.definition, source.format, source.refs, false, NULL, NULL,
                               validate => true);
        END IF;
        version := _add_version(stored, candidate, settings, version, force);
    END IF;
    RETURN _entry(stored, version);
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

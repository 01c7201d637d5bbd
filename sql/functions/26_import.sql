/*
 * Importing schemas with their ids and version numbers.
 *
 * What another registry admitted is not judged again: the rows are inserted
 * complete, which only an admin can do. A schema must still parse, leniently.
 */

CREATE OR REPLACE FUNCTION schema_registry._import_schema(candidate schema_registry.schemas) RETURNS boolean
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored schemas;
BEGIN
    SELECT * INTO stored FROM schemas s WHERE s.id = candidate.id;
    IF NOT FOUND THEN
        candidate := _admitted(candidate);
        INSERT INTO schemas SELECT (candidate).*;
    ELSIF NOT _same_content(stored, candidate) THEN
        RAISE EXCEPTION 'schema id % already belongs to a different schema', candidate.id
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  HINT = 'An id is never reassigned. Import schemas whose ids collide into a database of their own.';
    END IF;
    RETURN stored.id IS NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._import_schema IS 'internal: stores a schema under its own id; false if it is there';

CREATE OR REPLACE FUNCTION schema_registry._check_entry(entry jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(_is_integer(entry -> 'id', 0) AND jsonb_typeof(entry -> 'schema') = 'string', 'entry',
                     'An entry is an object with a number "id" and a string "schema".');
    IF entry ?| '{subject,version}' THEN
        PERFORM _require(jsonb_typeof(entry -> 'subject') = 'string' AND _is_integer(entry -> 'version', 1), 'entry',
                         'A version needs a string "subject" and a "version" from 1.');
        PERFORM _check_name(_canonical(entry ->> 'subject'));
    END IF;
    PERFORM _require(_is_absent_or(entry -> 'deleted', 'boolean') AND _is_absent_or(entry -> 'ts', 'number'), 'entry',
                     '"deleted" is a boolean, and "ts" a number of milliseconds.');
    IF entry ? 'referenceIds' THEN
        PERFORM _require(jsonb_array_length(entry -> 'referenceIds')
                         = jsonb_array_length(_clean_refs(entry -> 'references')),
                         'entry', '"referenceIds" has an id for each reference.');
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_entry IS 'internal: refuses a malformed entry of an import';

CREATE OR REPLACE FUNCTION schema_registry._version_key(subject text, version text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN version || ' ' || subject;
COMMENT ON FUNCTION schema_registry._version_key IS 'internal: a version as the key of a JSON object';

CREATE OR REPLACE FUNCTION schema_registry._entry_ref_ids(entry jsonb, incoming jsonb) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    ref jsonb;
    target text;
    id integer;
    ids integer[] := '{}';
BEGIN
    FOR ref IN SELECT jsonb_array_elements(_clean_refs(entry -> 'references')) LOOP
        PERFORM _require(ref -> 'version' <> '-1', 'reference', 'An imported reference needs its version number.');
        target := _qualify(ref ->> 'subject', entry ->> 'subject');
        id := coalesce((entry -> 'referenceIds' ->> cardinality(ids))::integer,
                       (incoming ->> _version_key(target, ref ->> 'version'))::integer,
                       (_version(target, (ref -> 'version')::integer, deleted => true)).schema_id);
        IF id IS NULL THEN
            RAISE EXCEPTION 'reference "%" names version % of subject "%", which does not exist',
                ref ->> 'name', ref -> 'version', target
                USING ERRCODE = 'undefined_object', HINT = 'Import it first, or in the same call.';
        END IF;
        ids := ids || id;
    END LOOP;
    RETURN ids;
END
$$;
COMMENT ON FUNCTION schema_registry._entry_ref_ids IS
    'internal: the ids that an entry refers to, among the incoming versions and the stored ones';

CREATE OR REPLACE FUNCTION schema_registry._entry_candidate(entry jsonb, ref_ids integer[]) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    candidate schemas;
BEGIN
    candidate.id := entry -> 'id';
    candidate.format := entry ->> 'schemaType';
    candidate.definition := entry ->> 'schema';
    candidate.refs := _clean_refs(entry -> 'references');
    candidate.ref_ids := ref_ids;
    candidate.metadata := entry -> 'metadata';
    candidate.rule_set := entry -> 'ruleSet';
    candidate := _parsed(candidate, validate => false, normalized => false);

    -- Messages carry the GUID that the other registry made from its own reprint.
    candidate.definition := entry ->> 'schema';
    candidate.guid := entry ->> 'guid';
    candidate.owns_guid := entry ->> 'ownsGuid';
    candidate.owns_fingerprint := entry ->> 'ownsFingerprint';
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._entry_candidate IS 'internal: the schema of an entry';

CREATE OR REPLACE FUNCTION schema_registry._import_entry(entry jsonb, ref_ids integer[]) RETURNS boolean
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored text := _canonical(entry ->> 'subject');
    candidate schemas := _entry_candidate(entry, ref_ids);
    added boolean := _import_schema(candidate);
    holder integer;
BEGIN
    IF stored IS NOT NULL THEN
        holder := (_version(stored, (entry -> 'version')::integer, deleted => true)).schema_id;
        IF holder <> candidate.id THEN
            RAISE EXCEPTION 'version % of subject "%" already has schema id %', entry -> 'version', stored, holder
                USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                      HINT = 'If the source has used the number again, remove the version here with delete_version.';
        ELSIF holder IS NULL THEN
            INSERT INTO subjects (name, changed_at) VALUES (stored, now()) ON CONFLICT DO NOTHING;
            INSERT INTO versions (subject, version, schema_id, deleted, registered_at)
            VALUES (stored, (entry -> 'version')::integer, candidate.id, entry @> '{"deleted": true}',
                    coalesce(to_timestamp((entry -> 'ts')::float8 / 1000), now()));
            added := true;
        END IF;
    END IF;
    IF added THEN
        PERFORM _check_writable(coalesce(stored, ':.:'));
    END IF;
    RETURN added;
END
$$;
COMMENT ON FUNCTION schema_registry._import_entry IS 'internal: stores an entry; false if it is there';

CREATE OR REPLACE FUNCTION schema_registry.import(entries jsonb) RETURNS integer
LANGUAGE plpgsql STRICT
SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    place integer;
    entry jsonb;
    incoming jsonb;
    pending integer[];
    waiting integer[];
    ref_ids integer[];
    added integer := 0;
    message text;
    detail text;
    hint text;
    fault text;
BEGIN
    PERFORM _begin_change(admin => true);
    PERFORM _require(jsonb_typeof(entries) = 'array', 'entries', 'They are an array, as export returns it.');
    entries := jsonb_strip_nulls(entries);

    BEGIN
        FOR entry, place IN SELECT e, n - 1 FROM jsonb_array_elements(entries) WITH ORDINALITY given (e, n) LOOP
            PERFORM _check_entry(entry);
        END LOOP;
        SELECT array_agg(n - 1 ORDER BY e -> 'id', n),
               jsonb_object_agg(_version_key(_canonical(e ->> 'subject'), e ->> 'version'), e -> 'id')
                   FILTER (WHERE e ? 'subject')
        INTO pending, incoming FROM jsonb_array_elements(entries) WITH ORDINALITY given (e, n);

        -- A schema parses only after those it refers to. Ids mostly follow that order, so one round is usual.
        WHILE pending <> '{}' LOOP
            waiting := '{}';
            FOREACH place IN ARRAY pending LOOP
                entry := entries -> place;
                ref_ids := _entry_ref_ids(entry, incoming);
                IF EXISTS (SELECT FROM unnest(ref_ids) wanted
                           WHERE (SELECT s.id FROM schemas s WHERE s.id = wanted) IS NULL) THEN
                    waiting := array_append(waiting, place);
                ELSIF _import_entry(entry, ref_ids) THEN
                    added := added + 1;
                END IF;
            END LOOP;
            IF waiting = pending THEN
                RAISE EXCEPTION 'references form a cycle, or name a schema id that does not exist'
                    USING ERRCODE = 'undefined_object';
            END IF;
            pending := waiting;
        END LOOP;
    EXCEPTION WHEN data_exception OR undefined_object OR object_not_in_prerequisite_state OR program_limit_exceeded THEN
        GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT,
                                fault = CONSTRAINT_NAME;
        RAISE EXCEPTION '%', message
            USING ERRCODE = SQLSTATE, CONSTRAINT = fault,
                  DETAIL = rtrim(format('Entry $[%s]%s. %s', place, ', schema id ' || (entries -> place -> 'id')::text,
                                        detail)),
                  HINT = ltrim(hint || ' Nothing was imported.');
    END;

    -- Repeating an import brings along what the other registry has soft-deleted since.
    UPDATE versions v SET deleted = true
    FROM jsonb_array_elements(entries) e
    WHERE e @> '{"deleted": true}' AND v.subject = _canonical(e ->> 'subject')
      AND v.version = (e -> 'version')::integer AND NOT v.deleted;
    RETURN added;
END
$$;
COMMENT ON FUNCTION schema_registry.import IS
    'stores the result of export or of Confluent''s GET /schemas, keeping ids and versions; returns how many entries were new';

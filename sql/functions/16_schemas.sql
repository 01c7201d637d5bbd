/*
 * Storing schemas.
 *
 * A candidate is a value of the table's row type that is parsed and reprinted, but
 * has no id yet. Making one only reads, so lookups and dry runs share the code.
 */

CREATE OR REPLACE FUNCTION schema_registry._describe(
    candidate schema_registry.schemas, validate boolean, normalized boolean,
    OUT format text, OUT definition text, OUT structure text, OUT fingerprint bigint)
AS 'MODULE_PATHNAME', 'registry_describe' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._describe IS 'internal: what its format makes of a schema';

CREATE OR REPLACE FUNCTION schema_registry._parsed(candidate schema_registry.schemas, validate boolean, normalized boolean)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    description record;
BEGIN
    candidate.format := coalesce(candidate.format, 'AVRO');
    description := _describe(candidate, validate, normalized);
    candidate.format := description.format;
    candidate.definition := description.definition;
    candidate.fingerprint := description.fingerprint;
    candidate.structure := sha256(convert_to(description.structure, 'UTF8'));
    candidate.metadata := _clean_metadata(candidate.metadata);
    candidate.rule_set := _clean_rule_set(candidate.rule_set);
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._parsed IS 'internal: a candidate, from a schema whose references are resolved';

CREATE OR REPLACE FUNCTION schema_registry._print(candidate schema_registry.schemas, style text) RETURNS text
AS 'MODULE_PATHNAME', 'registry_print_candidate' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._print IS 'internal: as print_schema, for a candidate';

/*
 * Version 1.0 normalized Avro only by sorting, which is all that _describe does. What
 * it stored must still be found, so that form stays wherever it is the one in use.
 */
CREATE OR REPLACE FUNCTION schema_registry._normalized_avro(subject text, sorted schema_registry.schemas)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    normalized schemas := sorted;
BEGIN
    normalized.definition := _print(sorted, 'normalized');
    IF normalized.definition = sorted.definition THEN
        RETURN sorted;
    END IF;
    normalized := _parsed(normalized, validate => false, normalized => false);

    RETURN coalesce((
        SELECT form FROM unnest(ARRAY[normalized, sorted]) form,
             LATERAL (SELECT * FROM schemas s WHERE s.structure = form.structure OFFSET 0) s,
             LATERAL (SELECT * FROM versions v WHERE v.schema_id = s.id OFFSET 0) v
        WHERE v.subject = subject COLLATE "C" OR (s.definition = form.definition AND _context(v.subject) = _context(subject))
        ORDER BY v.subject <> subject COLLATE "C", v.deleted, s.id, s.definition <> form.definition,
                 form.definition = sorted.definition
        LIMIT 1), normalized);
END
$$;
COMMENT ON FUNCTION schema_registry._normalized_avro IS 'internal: a sorted Avro candidate, as Confluent normalizes it';

CREATE OR REPLACE FUNCTION schema_registry._candidate(
    subject text, schema text, format text, refs jsonb, normalized boolean, metadata jsonb, rule_set jsonb,
    validate boolean)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    resolved record := _resolve_refs(subject, refs, deleted => NOT validate, normalized => normalized);
    candidate schemas;
BEGIN
    candidate.format := format;
    candidate.definition := schema;
    candidate.refs := resolved.refs;
    candidate.ref_ids := resolved.ref_ids;
    candidate.metadata := metadata;
    candidate.rule_set := rule_set;
    candidate := _parsed(candidate, validate, normalized);
    RETURN CASE WHEN normalized AND candidate.format = 'AVRO' THEN _normalized_avro(subject, candidate) ELSE candidate END;
END
$$;
COMMENT ON FUNCTION schema_registry._candidate IS 'internal: a candidate, from what a caller gave';

-- An imported schema keeps its text, which need not be our reprint.
CREATE OR REPLACE FUNCTION schema_registry._same_content(a schema_registry.schemas, b schema_registry.schemas)
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF a.format <> b.format OR a.refs <> b.refs OR a.ref_ids <> b.ref_ids
       OR a.metadata IS DISTINCT FROM b.metadata
       OR _clean_rule_set(a.rule_set) IS DISTINCT FROM _clean_rule_set(b.rule_set) THEN
        RETURN false;
    END IF;
    RETURN a.definition = b.definition
        OR (_describe(a, false, false)).definition = (_describe(b, false, false)).definition;
END
$$;
COMMENT ON FUNCTION schema_registry._same_content IS 'internal: whether two schemas are identical';

CREATE OR REPLACE FUNCTION schema_registry._held_id(candidate schema_registry.schemas, context text) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    -- Each OFFSET keeps the plan on the index that is selective.
    RETURN (
        SELECT s.id FROM (SELECT * FROM schemas s WHERE s.structure = candidate.structure OFFSET 0) s
        WHERE _same_content(s::schemas, candidate)
          AND EXISTS (SELECT FROM versions v
                      WHERE v.schema_id = s.id AND _context(v.subject) = context COLLATE "C" OFFSET 0)
        ORDER BY s.id LIMIT 1);
END
$$;
COMMENT ON FUNCTION schema_registry._held_id IS 'internal: the id under which a context has this very schema';

CREATE OR REPLACE FUNCTION schema_registry.next_id() RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    highest integer := (SELECT max(s.id) FROM schemas s);
BEGIN
    IF highest = 2147483647 THEN
        RAISE EXCEPTION 'no schema id is left'
            USING ERRCODE = 'program_limit_exceeded', DETAIL = 'The highest id is 2147483647.';
    END IF;
    RETURN greatest(1, highest + 1, (SELECT max(f.next_id) FROM id_floors f));
END
$$;
COMMENT ON FUNCTION schema_registry.next_id IS 'the id that the next new schema gets';

CREATE OR REPLACE FUNCTION schema_registry.set_next_id(id integer) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _begin_change(admin => true);
    PERFORM _require(id >= next_id(), 'next id',
                     format('The next id is %s, and it only moves forward.', next_id()));
    INSERT INTO id_floors VALUES (id) ON CONFLICT DO NOTHING;
END
$$;
COMMENT ON FUNCTION schema_registry.set_next_id IS 'skips forward, so that no new schema gets a lower id';

-- A candidate that already declines its GUID or fingerprint comes from an export.
CREATE OR REPLACE FUNCTION schema_registry._admitted(candidate schema_registry.schemas) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    candidate.id := coalesce(candidate.id, next_id());
    candidate.guid := coalesce(candidate.guid, _guid(candidate));
    candidate.owns_guid := candidate.owns_guid IS NOT FALSE
        AND NOT EXISTS (SELECT FROM schemas s WHERE s.guid = candidate.guid AND s.owns_guid);
    candidate.owns_fingerprint := candidate.owns_fingerprint IS NOT FALSE AND candidate.fingerprint IS NOT NULL
        AND NOT EXISTS (SELECT FROM schemas s WHERE s.fingerprint = candidate.fingerprint AND s.owns_fingerprint);
    candidate.created_at := now();
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._admitted IS 'internal: a candidate as the row to store';

CREATE OR REPLACE FUNCTION schema_registry._admit_schema() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(':.:');
    candidate schemas;
    twin integer;
BEGIN
    PERFORM _check_mode(settings, importing => NEW.id IS NOT NULL);
    candidate := _candidate(':.:', NEW.definition, NEW.format, NEW.refs, _normalizes(settings, false),
                            NEW.metadata, NEW.rule_set, _validates(settings));
    PERFORM _check_rule_set(candidate.rule_set);
    candidate.id := NEW.id;
    twin := _held_id(candidate, ':.:');
    IF NEW.id IS NULL AND twin IS NOT NULL THEN
        RAISE EXCEPTION 'this schema already has id %', twin USING ERRCODE = 'unique_violation';
    END IF;
    RETURN _admitted(candidate);
END
$$;
COMMENT ON FUNCTION schema_registry._admit_schema IS 'internal: checks and completes a schema that is inserted directly';

/*
 * The table's trigger knows no subject, and so neither the context of references
 * nor how strict to be. Writers may call this instead, and it trusts them with no
 * more than the trigger does.
 */
CREATE OR REPLACE FUNCTION schema_registry._store_schema(subject text, given schema_registry.schemas) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects;
    candidate schemas;
BEGIN
    PERFORM _lock();
    PERFORM _check_name(subject);
    settings := _settings(subject);
    PERFORM _check_mode(settings, importing => false);
    candidate := _candidate(subject, given.definition, given.format, given.refs, false,
                            given.metadata, given.rule_set, _validates(settings));
    candidate.id := _held_id(candidate, _context(subject));
    IF candidate.id IS NULL THEN
        candidate := _admitted(candidate);
        INSERT INTO schemas SELECT (candidate).*;
    END IF;
    RETURN candidate.id;
END
$$;
COMMENT ON FUNCTION schema_registry._store_schema IS 'internal: the id of a schema, which is stored if it is new';

CREATE OR REPLACE FUNCTION schema_registry.print_schema(schema_id integer, style text) RETURNS text
AS 'MODULE_PATHNAME', 'registry_print_schema' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry.print_schema IS
    'a schema as stored, normalized, resolved, serialized or ignore_extensions';

CREATE OR REPLACE FUNCTION schema_registry.get_schema(schema_id integer, resolved boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN schema_registry.print_schema(schema_id, CASE WHEN resolved THEN 'resolved' ELSE 'stored' END);
COMMENT ON FUNCTION schema_registry.get_schema IS 'the text of a schema, with Avro references inlined on request';

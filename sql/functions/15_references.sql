/*
 * References from one schema to versions of other subjects.
 *
 * A schema keeps its references as they were given, and beside them the schema id
 * that each stood for. Decoding follows the ids, so it outlasts the versions.
 */

CREATE OR REPLACE FUNCTION schema_registry._is_integer(value jsonb, lowest integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(value) = 'number'
            THEN value::numeric BETWEEN lowest AND 2147483647 AND scale(value::numeric) = 0
            ELSE false END;
COMMENT ON FUNCTION schema_registry._is_integer IS 'internal: whether a JSON value is an integer, and not too low';

CREATE OR REPLACE FUNCTION schema_registry._clean_refs(refs jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF refs IS NULL OR refs IN ('null', '[]') THEN
        RETURN '[]';
    END IF;
    PERFORM _require(jsonb_typeof(refs) = 'array', 'references',
                     'References are an array of objects with "name", "subject" and "version".');
    PERFORM _require(jsonb_typeof(ref -> 'name') = 'string' AND jsonb_typeof(ref -> 'subject') = 'string'
                         AND _is_integer(ref -> 'version', -1) AND ref -> 'version' <> '0',
                     format('reference at $[%s]', n - 1),
                     'A reference needs the strings "name" and "subject", and a "version" from 1, or -1 for the latest.')
    FROM jsonb_array_elements(refs) WITH ORDINALITY given (ref, n);
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_build_object('name', ref -> 'name', 'subject', ref -> 'subject', 'version', ref -> 'version')
        FROM jsonb_array_elements(refs) ref));
END
$$;
COMMENT ON FUNCTION schema_registry._clean_refs IS 'internal: references, checked and spelled as they are stored';

CREATE OR REPLACE FUNCTION schema_registry._resolve_refs(
    subject text, INOUT refs jsonb, deleted boolean, normalized boolean, OUT ref_ids integer[])
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    ref jsonb;
    target versions;
    pinned jsonb[] := '{}';
BEGIN
    ref_ids := '{}';
    FOR ref IN SELECT jsonb_array_elements(_clean_refs(refs)) LOOP
        target := _version(_qualify(ref ->> 'subject', subject), (ref -> 'version')::integer, deleted);
        IF target.schema_id IS NULL THEN
            RAISE EXCEPTION 'reference "%" names version % of subject "%", which does not exist',
                ref ->> 'name', ref -> 'version', _qualify(ref ->> 'subject', subject)
                USING ERRCODE = 'undefined_object', HINT = 'Register the referenced schema first.';
        END IF;
        pinned := pinned || (ref || jsonb_build_object('version', target.version));
        ref_ids := ref_ids || target.schema_id;
    END LOOP;

    IF normalized AND pinned <> '{}' THEN
        SELECT array_agg(sorted.ref), array_agg(sorted.id) INTO pinned, ref_ids
        FROM (SELECT u.ref, u.id FROM unnest(pinned, ref_ids) u (ref, id) GROUP BY u.ref, u.id
              ORDER BY u.ref ->> 'subject' COLLATE "C", u.ref -> 'version', u.ref ->> 'name' COLLATE "C") sorted;
    END IF;
    refs := to_jsonb(pinned);
END
$$;
COMMENT ON FUNCTION schema_registry._resolve_refs IS
    'internal: references with "latest" pinned, and the schema id behind each';

CREATE OR REPLACE FUNCTION schema_registry._referrers(target schema_registry.versions, deleted boolean)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT v.* FROM schemas s JOIN versions v ON v.schema_id = s.id
    WHERE s.ref_ids @> ARRAY[target.schema_id] AND (deleted OR NOT v.deleted)
      AND EXISTS (SELECT FROM jsonb_array_elements(s.refs) ref
                  WHERE ref -> 'version' = to_jsonb(target.version)
                    AND _qualify(ref ->> 'subject', v.subject) = target.subject)
    ORDER BY v.subject, v.version;
END
$$;
COMMENT ON FUNCTION schema_registry._referrers IS 'internal: the versions that refer directly to one';

CREATE OR REPLACE FUNCTION schema_registry.referenced_by(subject text, version integer, deleted boolean DEFAULT false)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM _referrers(_existing_version(_subject(subject), version, deleted => true),
                                          referenced_by.deleted);
END
$$;
COMMENT ON FUNCTION schema_registry.referenced_by IS
    'the versions that refer directly to a version, with the soft-deleted ones on request';

/*
 * Exporting schemas, in the form of Confluent's GET /schemas.
 */

CREATE OR REPLACE FUNCTION schema_registry.export(after_id integer DEFAULT NULL, max_ids integer DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(max_ids IS NULL OR max_ids >= 0, 'max_ids', 'It must not be negative.');
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'subject', v.subject,
            'version', v.version,
            'deleted', v.deleted,
            'id', s.id,
            'guid', s.guid,
            'schemaType', s.format,
            'schema', s.definition,
            'references', nullif(s.refs, '[]'),
            'metadata', s.metadata,
            'ruleSet', s.rule_set,
            -- The rest is ours, and appears only where an import could not work it out.
            'referenceIds', CASE WHEN v.subject IS NULL THEN nullif(s.ref_ids, '{}') END,
            'ownsGuid', nullif(s.owns_guid, true),
            'ownsFingerprint', CASE WHEN s.fingerprint IS NOT NULL THEN nullif(s.owns_fingerprint, true) END
        )) ORDER BY s.id, v.subject, v.version), '[]')
        FROM (SELECT * FROM schemas s WHERE s.id > coalesce(after_id, -1) ORDER BY s.id LIMIT max_ids) s
        LEFT JOIN versions v ON v.schema_id = s.id);
END
$$;
COMMENT ON FUNCTION schema_registry.export IS
    'every version, and every id that none holds, in order of id; after_id and max_ids select a page';

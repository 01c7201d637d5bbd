-- Moving typed views to the latest versions of their subjects.

CREATE OR REPLACE FUNCTION schema_registry._refresh_view(view regclass) RETURNS int
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record := (SELECT t FROM schema_registry.typed_views t WHERE t.view = _refresh_view.view);
    gone text[];
BEGIN
    IF old.subject IS NULL THEN
        RAISE EXCEPTION 'the subject of view % is not known', view
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  DETAIL = format('It was made by version 1.0, and several subjects or none have its schema id %s.', old.schema_id),
                  HINT = 'Call create_typed_view with its name and subject.';
    END IF;
    PERFORM schema_registry.get_version(old.subject);

    -- A field that has been dropped takes its entry in column_types with it.
    gone := ARRAY(
        SELECT jsonb_object_keys(old.column_types)
      EXCEPT
        SELECT c.retyped_by
        FROM schema_registry._pinned_type((schema_registry._view_definition(view)).reading, old.subject) pinned,
             schema_registry._version_with_type(old.subject, old.type, pinned) v,
             schema_registry._reading_columns(
                 schema_registry._reading(old.subject, v.schema_id, old.path, old.type, old.also, old.nul, pinned),
                 old.column_types) c);
    PERFORM schema_registry.create_typed_view((pg_identify_object('pg_class'::regclass, view, 0)).identity,
                                              old.source, old.message_column, old.subject, old.path,
                                              old.on_error, old.type, old.also, old.column_types - gone, old.nul);
    RETURN old.latest_version;
END
$$;
COMMENT ON FUNCTION schema_registry._refresh_view IS 'internal: make a typed view again with its own arguments';

-- Views go by name, since rebuilding one changes its oid.
CREATE OR REPLACE FUNCTION schema_registry.refresh_views(subject text DEFAULT NULL)
RETURNS TABLE (view regclass, version int, error text)
LANGUAGE plpgsql COST 10000 ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored text := CASE WHEN subject IS NOT NULL THEN (schema_registry.get_version(subject)).subject END;
    view_name text;
    detail text;
    hint text;
BEGIN
    FOR view_name, version IN
        SELECT t.view::text, t.version
        FROM schema_registry.typed_views t JOIN pg_class c ON c.oid = t.view
        WHERE t.needs_refresh AND pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_other_temp_schema(c.relnamespace)
          AND (stored IS NULL OR t.subject = stored OR t.subject IS NULL AND EXISTS (
                   SELECT FROM schema_registry.versions v WHERE v.subject = stored AND v.schema_id = t.schema_id))
        ORDER BY 1
    LOOP
        BEGIN
            version := schema_registry._refresh_view(view_name::regclass);
            error := NULL;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            error := concat_ws(' ', SQLERRM || '.', nullif(detail, ''), nullif(hint, ''));
        END;
        view := to_regclass(view_name);
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION schema_registry.refresh_views IS 'move the caller''s typed views that are behind to the latest version';

-- Anyone can write a view that makes a typed view's calls, so nothing here may raise on their arguments.
CREATE VIEW schema_registry.typed_views AS
SELECT view, d.source, d.message_column::name, named.subject, named.version, latest.version AS latest_version,
       d.types IS NULL OR named.version IS DISTINCT FROM latest.version
           OR to_jsonb(latest.schema_id) IS DISTINCT FROM d.reading -> 'reader' AS needs_refresh,
       reader.id AS schema_id, schema_registry._strings(d.reading -> 'path') AS path,
       d.options ->> 'on_error' AS on_error, d.options ->> 'type' AS type,
       schema_registry._strings(d.reading -> 'also') AS also,
       (SELECT coalesce(jsonb_object_agg(c.origin, c.type), '{}')
        FROM jsonb_path_query(d.reading, '$.retyped[*]') pair
        JOIN schema_registry._shown_columns(view) c ON c.origin = pair ->> 0 AND c.path IS NOT NULL) AS column_types,
       d.reading ->> 'nul' AS nul
FROM schema_registry._typed_views() view
CROSS JOIN schema_registry._view_definition(view) d
LEFT JOIN schema_registry.schemas reader ON reader.id = substring(d.reading ->> 'reader' FROM '^[0-9]{1,10}$')::bigint
CROSS JOIN LATERAL (
    SELECT coalesce(d.options ->> 'subject', min(v.subject)) AS subject,
           coalesce(substring(d.options ->> 'version' FROM '^[0-9]{1,9}$')::int, max(v.version)) AS version
    FROM schema_registry.versions v
    WHERE d.types IS NULL AND v.schema_id = reader.id
      AND NOT EXISTS (SELECT FROM schema_registry.versions other WHERE other.schema_id = v.schema_id AND other.subject <> v.subject)
) named
CROSS JOIN schema_registry._version_with_type(
    named.subject, d.options ->> 'type', schema_registry._pinned_type(d.reading, named.subject)) latest
WHERE d.source IS NOT NULL;
COMMENT ON VIEW schema_registry.typed_views IS 'every typed view, with its arguments and whether it is behind';
GRANT SELECT ON schema_registry.typed_views TO PUBLIC;

CREATE EVENT TRIGGER schema_registry_after_drop ON sql_drop EXECUTE FUNCTION schema_registry._after_drop();
COMMENT ON EVENT TRIGGER schema_registry_after_drop IS 'drops the statistics of a typed view with the view';

CREATE EVENT TRIGGER schema_registry_guard_index ON ddl_command_end WHEN TAG IN ('CREATE INDEX')
EXECUTE FUNCTION schema_registry._guard_index();
COMMENT ON EVENT TRIGGER schema_registry_guard_index IS 'refuses an index on an expression that only seems immutable';

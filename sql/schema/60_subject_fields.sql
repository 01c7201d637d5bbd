CREATE VIEW schema_registry.subject_fields AS
SELECT latest.subject, latest.version, latest.schema_id, f.path, f.type, f.nullable, f.doc
FROM (SELECT DISTINCT ON (subject) subject, version, schema_id
      FROM schema_registry.versions WHERE NOT deleted ORDER BY subject DESC, version DESC) latest,
     schema_registry._try_fields(latest.schema_id) f;
COMMENT ON VIEW schema_registry.subject_fields IS 'the fields of each subject''s latest version';
SELECT schema_registry._revoke_defaults('schema_registry.subject_fields');
GRANT SELECT ON schema_registry.subject_fields TO PUBLIC;

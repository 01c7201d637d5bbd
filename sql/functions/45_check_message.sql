-- Several ids can share a GUID or a fingerprint, and a message that carries one names them all.
CREATE OR REPLACE FUNCTION schema_registry._subject_has_schema(subject text, message bytea) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored text COLLATE "C" := _subject(subject);
    named_id integer := schema_id(message);
BEGIN
    IF EXISTS (SELECT FROM versions v WHERE v.schema_id = named_id AND v.subject = stored AND NOT v.deleted) THEN
        RETURN true;
    END IF;
    RETURN EXISTS (
        SELECT FROM versions v JOIN schemas s ON s.id = v.schema_id, schemas named
        WHERE v.subject = stored AND NOT v.deleted AND named.id = named_id AND s.format = named.format
          AND CASE _framing(message) WHEN 'confluent-guid' THEN s.guid = named.guid
                                     WHEN 'single-object' THEN s.fingerprint = named.fingerprint END);
END
$$;
COMMENT ON FUNCTION schema_registry._subject_has_schema IS
    'internal: whether a live version of a subject has the schema that a message names';

CREATE OR REPLACE FUNCTION schema_registry.check_message()
RETURNS trigger
AS 'MODULE_PATHNAME', 'schema_registry_check_message'
LANGUAGE c COST 100;

COMMENT ON FUNCTION schema_registry.check_message() IS
    'trigger (column, subject): refuse a message that does not decode or whose schema is not in the subject';

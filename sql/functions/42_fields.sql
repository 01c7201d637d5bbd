-- What schemas hold, how they differ, and which of them a table uses.

CREATE OR REPLACE FUNCTION schema_registry.fields(schema_id integer)
RETURNS TABLE (path text, type text, nullable boolean, "default" text, doc text)
AS 'MODULE_PATHNAME', 'schema_registry_fields' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION schema_registry.fields IS 'every field of a schema, at every depth';

CREATE OR REPLACE FUNCTION schema_registry._try_fields(schema_id integer)
RETURNS TABLE (path text, type text, nullable boolean, "default" text, doc text)
AS 'MODULE_PATHNAME', 'schema_registry_try_fields' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION schema_registry._try_fields IS 'internal: as fields, but no rows for a schema that cannot list them';

CREATE OR REPLACE FUNCTION schema_registry.diff(old_id integer, new_id integer)
RETURNS TABLE (path text, change text, old text, new text, backward boolean, forward boolean)
AS 'MODULE_PATHNAME', 'schema_registry_diff' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 5;
COMMENT ON FUNCTION schema_registry.diff IS
    'each field that differs between two schemas, and whether the new reads it from the old (backward) and the reverse';

CREATE OR REPLACE FUNCTION schema_registry._try_schema_id(message bytea) RETURNS integer
AS 'MODULE_PATHNAME', 'registry_try_schema_id' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION schema_registry._try_schema_id IS 'internal: as schema_id, but NULL for a header that names none';

CREATE OR REPLACE FUNCTION schema_registry._usage_query(messages text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $function$
    SELECT format($$
        SELECT schema_id,
               ARRAY(SELECT DISTINCT v.subject FROM schema_registry.versions v WHERE v.schema_id = found.schema_id ORDER BY 1)
                   COLLATE "default" AS subjects,
               messages, bytes, bad
        FROM (SELECT schema_registry._try_schema_id(message) AS schema_id, count(*) AS messages,
                     sum(length(message)) AS bytes, count(schema_registry.decode_error(message)) AS bad
              FROM (%s) source (message) WHERE length(message) > 0 GROUP BY 1) found
        ORDER BY 1$$, messages)
$function$;
COMMENT ON FUNCTION schema_registry._usage_query IS 'internal: the query of usage, over a query that gives messages';

CREATE OR REPLACE FUNCTION schema_registry.usage(source regclass, message_column name)
RETURNS TABLE (schema_id integer, subjects text[], messages bigint, bytes bigint, bad bigint)
LANGUAGE plpgsql STABLE STRICT COST 100000 ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM schema_registry._check_message_column(source, message_column);
    RETURN QUERY EXECUTE schema_registry._usage_query(format('SELECT %I FROM %s', message_column, source));
END
$$;
COMMENT ON FUNCTION schema_registry.usage IS
    'the schemas that a column of messages holds, in one scan; those with no readable header count under NULL';

\echo Use "CREATE EXTENSION schema_registry" to load this file. \quit

-- Decoded strings are UTF-8 and go into results unconverted.
DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE EXCEPTION 'schema_registry does not support database encoding %',
            pg_catalog.getdatabaseencoding()
            USING ERRCODE = 'feature_not_supported',
                  HINT = 'Use a database whose encoding is UTF8 or SQL_ASCII.';
    END IF;
END
$$;

-- The owner of an existing schema could replace what the registry's functions call.
DO $$
BEGIN
    CREATE SCHEMA schema_registry;
EXCEPTION WHEN duplicate_schema THEN
    RAISE EXCEPTION 'schema "schema_registry" already exists'
        USING ERRCODE = 'duplicate_schema',
              DETAIL = 'The extension creates it. The SCHEMA option only places avro_schema and the avro_ functions.',
              HINT = 'Rename or drop that schema.';
END
$$;
COMMENT ON SCHEMA schema_registry IS 'schemas, subjects and versions, and the functions that use them';
GRANT USAGE ON SCHEMA schema_registry TO PUBLIC;

-- A shell, for its input and output functions to name.
CREATE TYPE avro_schema;

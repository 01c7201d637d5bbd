-- Messages as rows of a given type. These are not strict, as base is mostly NULL.

CREATE OR REPLACE FUNCTION schema_registry.populate_record(base anyelement, message bytea, reader_id int DEFAULT NULL)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_populate_record'
LANGUAGE c STABLE PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry.populate_record(anyelement, bytea, int) IS
    'decode a framed message into a row of the type of base';

CREATE OR REPLACE FUNCTION schema_registry.try_populate_record(base anyelement, message bytea, reader_id int DEFAULT NULL)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_try_populate_record'
LANGUAGE c STABLE PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry.try_populate_record(anyelement, bytea, int) IS
    'as populate_record, but NULL for a message that does not decode or does not fit';

-- A dump loads users' tables before the registry's. Generated columns, CHECK
-- constraints and partition keys are evaluated during that load, so one that reads
-- the registry would fail it, and its table would come back empty. Indexes and
-- triggers are restored after all data.

-- The rule covers functions yet to be written: a public function of the extension
-- reads the registry if it is in the registry's schema or takes a schema id.
-- Volatility is no guide, as a CHECK constraint may call any function.
CREATE OR REPLACE FUNCTION schema_registry._reads_registry(function regprocedure)
RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (
        SELECT
        FROM pg_proc p
        JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
        JOIN pg_extension e ON e.oid = d.refobjid
        WHERE p.oid = function AND e.extname = 'schema_registry' AND NOT starts_with(p.proname, '_')
          AND (p.pronamespace = 'schema_registry'::regnamespace OR 'schema_id' = ANY (p.proargnames)))
$$;

COMMENT ON FUNCTION schema_registry._reads_registry(regprocedure) IS
    'internal: whether a function of this extension needs the registry''s rows';

-- This runs for every role's DDL, including roles that may not use the extension.
CREATE OR REPLACE FUNCTION schema_registry._guard_restore()
RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    offence record;
BEGIN
    SELECT use.place, d.refobjid::regprocedure AS function INTO offence
    FROM pg_event_trigger_ddl_commands() command,
    LATERAL (
        SELECT 'pg_attrdef'::regclass, d.oid, format('generated column "%s"', a.attname)
        FROM pg_attrdef d JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
        WHERE command.classid = 'pg_class'::regclass AND d.adrelid = command.objid AND a.attgenerated <> ''
      UNION ALL
        SELECT 'pg_constraint'::regclass, oid, format('check constraint "%s"', conname)
        FROM pg_constraint
        WHERE contype = 'c' AND (command.classid = 'pg_class'::regclass AND conrelid = command.objid
                                 OR command.classid = 'pg_type'::regclass AND contypid = command.objid)
      UNION ALL
        SELECT 'pg_class'::regclass, partrelid, 'a partition key'
        FROM pg_partitioned_table
        WHERE command.classid = 'pg_class'::regclass AND partrelid = command.objid
    ) use (classid, objid, place)
    JOIN pg_depend d ON d.classid = use.classid AND d.objid = use.objid AND d.refclassid = 'pg_proc'::regclass
    WHERE CASE d.refclassid WHEN 'pg_proc'::regclass THEN schema_registry._reads_registry(d.refobjid) END
    LIMIT 1;

    IF FOUND THEN
        RAISE EXCEPTION 'cannot use % in %', offence.function, offence.place
            USING ERRCODE = 'invalid_object_definition',
                  DETAIL = 'The function reads the registry, which is still empty when a dump restores this data.',
                  HINT = 'Use an expression index, a view, a column filled by a trigger, or the trigger '
                         'schema_registry.check_message. avro_to_jsonb needs no registry, and is safe here.';
    END IF;
END
$$;

COMMENT ON FUNCTION schema_registry._guard_restore() IS
    'internal: refuse a table or domain definition that a dump could not restore';

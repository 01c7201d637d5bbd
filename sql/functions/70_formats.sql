/*
 * Custom formats.
 *
 * Functions are stored by qualified name: a regprocedure column would block
 * pg_upgrade. A row that arrives with registered_at is being restored, perhaps ahead
 * of its functions. That is safe, because they are verified whenever they are used.
 */

CREATE OR REPLACE FUNCTION schema_registry._built_in_formats() RETURNS text[]
AS 'MODULE_PATHNAME', 'registry_built_in_formats' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._built_in_formats IS 'internal: the names of the formats that the library has';

CREATE OR REPLACE FUNCTION schema_registry._format_function(format text, kind text, function regprocedure) RETURNS text
AS 'MODULE_PATHNAME', 'registry_format_function' LANGUAGE c STABLE STRICT PARALLEL SAFE
SET quote_all_identifiers = off;  -- names are compared as text
COMMENT ON FUNCTION schema_registry._format_function IS
    'internal: the qualified name of a function that is fit to be a decoder, encoder or checker';

-- Grants alone would let in pg_write_all_data.
CREATE OR REPLACE FUNCTION schema_registry._require_owner() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT pg_has_role((SELECT c.relowner FROM pg_class c WHERE c.oid = TG_RELID), 'USAGE') THEN
        RAISE EXCEPTION 'permission denied to change formats'
            USING ERRCODE = 'insufficient_privilege',
                  DETAIL = 'Their functions run for every caller, so only the owner of the extension may.';
    END IF;
    PERFORM _lock();
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._require_owner IS
    'internal: refuses anyone but the owner of the table, and takes the write lock';

CREATE OR REPLACE FUNCTION schema_registry._guard_format() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- A function that was missing may be added: no stored result can depend on it.
    IF (NEW.name <> OLD.name OR TG_OP = 'DELETE'
        OR (NEW.decoder, NEW.encoder, NEW.checker) IS DISTINCT FROM
           (coalesce(OLD.decoder, NEW.decoder), coalesce(OLD.encoder, NEW.encoder), coalesce(OLD.checker, NEW.checker)))
       AND EXISTS (SELECT FROM schemas s WHERE s.format COLLATE "C" = OLD.name) THEN
        RAISE EXCEPTION 'format "%" is in use', OLD.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'Stored schemas depend on it, so it can only gain functions that it lacks.',
                  HINT = 'Register another format, or mend a function with CREATE OR REPLACE FUNCTION.';
    ELSIF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;

    PERFORM _require(octet_length(NEW.name) BETWEEN 1 AND 200 AND NEW.name !~ '[[:cntrl:]]'
                         AND upper(NEW.name) NOT IN ('AVRO', 'PROTOBUF', 'JSON'),
                     'format name ' || coalesce(to_json(NEW.name), 'null'),
                     'A name has 1 to 200 bytes and no control characters, and is not AVRO, PROTOBUF or JSON.');
    IF NEW.name = ANY (_built_in_formats()) AND NOT EXISTS (SELECT FROM formats f WHERE f.name = NEW.name)
       AND EXISTS (SELECT FROM schemas s WHERE s.format COLLATE "C" = NEW.name) THEN
        RAISE EXCEPTION 'format "%" is in use', NEW.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'Stored schemas depend on the built-in format of that name.',
                  HINT = 'Choose another name.';
    END IF;
    NEW.decoder := _format_function(NEW.name, 'decoder', (NEW.decoder || '(bytea, text)')::regprocedure);
    NEW.encoder := _format_function(NEW.name, 'encoder', (NEW.encoder || '(jsonb, text)')::regprocedure);
    NEW.checker := _format_function(NEW.name, 'checker', (NEW.checker || '(text, text)')::regprocedure);
    NEW.registered_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_format IS 'internal: checks a change to a format';

CREATE OR REPLACE FUNCTION schema_registry._forget_formats() RETURNS trigger
AS 'MODULE_PATHNAME', 'registry_forget_formats' LANGUAGE c;
COMMENT ON FUNCTION schema_registry._forget_formats IS 'internal: makes every connection read formats again';

CREATE OR REPLACE FUNCTION schema_registry.register_format(
    name text, decoder regprocedure, encoder regprocedure DEFAULT NULL, checker regprocedure DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _check_triggers_fire();
    INSERT INTO formats AS f
    VALUES (name, _format_function(name, 'decoder', decoder), _format_function(name, 'encoder', encoder),
            _format_function(name, 'checker', checker))
    ON CONFLICT ON CONSTRAINT formats_pkey DO UPDATE
    SET decoder = excluded.decoder, encoder = excluded.encoder, checker = excluded.checker
    WHERE (f.decoder, f.encoder, f.checker) IS DISTINCT FROM (excluded.decoder, excluded.encoder, excluded.checker);
END
$$;
COMMENT ON FUNCTION schema_registry.register_format IS
    'adds a format whose messages are decoded, encoded and checked by the given functions';

-- A level that is inherited, or set before the first version, is refused when a schema is checked under it.
CREATE OR REPLACE FUNCTION schema_registry._check_level_has_checker() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    latest text := (_latest_schema(NEW.name)).format;
BEGIN
    PERFORM _require(NOT EXISTS (SELECT FROM formats f WHERE f.name = latest AND f.checker IS NULL),
                     format('compatibility "%s" for subject "%s"', NEW.compatibility, NEW.name),
                     format('Format %s has no checker, so it allows only the levels NONE and DENY_ALL.', latest),
                     'invalid_compatibility');
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._check_level_has_checker IS
    'internal: refuses a level that the format of a subject cannot check';

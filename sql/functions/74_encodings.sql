/*
 * Pravega's encoding ids.
 *
 * The table follows the rules of the schemas table: rows are permanent, only an
 * admin can supply an id, and a row that arrives with created_at is taken as it is.
 * A trigger checks the schema id, as a foreign key would fail a parallel restore.
 */

CREATE OR REPLACE FUNCTION schema_registry._check_codec(codec text) RETURNS void
AS 'MODULE_PATHNAME', 'pravega_check_codec' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._check_codec IS 'internal: refuses a codec that Pravega events cannot have';

CREATE OR REPLACE FUNCTION schema_registry._check_message_name(schema_id integer, message text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM protobuf_decode('', schema_id, message);
EXCEPTION WHEN invalid_binary_representation THEN
    NULL;  -- The message exists, and has required fields.
END
$$;
COMMENT ON FUNCTION schema_registry._check_message_name IS 'internal: refuses a message that a schema does not have';

CREATE OR REPLACE FUNCTION schema_registry._encoding_of(group_name text, schema_id integer, codec text, message text)
RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    RETURN (SELECT min(e.id) FROM (
        SELECT * FROM encodings e WHERE e.schema_id = schema_id AND e.group_name = group_name COLLATE "C" OFFSET 0) e
        WHERE e.codec = codec COLLATE "C" AND e.message = message COLLATE "C");
END
$$;
COMMENT ON FUNCTION schema_registry._encoding_of IS 'internal: the lowest encoding id with this meaning, or NULL';

CREATE OR REPLACE FUNCTION schema_registry._admit_encoding() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    highest integer;
BEGIN
    PERFORM _require(octet_length(NEW.group_name) BETWEEN 1 AND 1000, 'group name', 'It has 1 to 1000 bytes.');
    PERFORM _require(NEW.id IS NULL OR NEW.id >= 0, format('encoding id %s', NEW.id), 'Encoding ids start at 0.');
    PERFORM _check_codec(NEW.codec);
    IF NOT EXISTS (SELECT FROM schemas s WHERE s.id = NEW.schema_id) THEN
        RAISE EXCEPTION 'schema id % does not exist', NEW.schema_id USING ERRCODE = 'undefined_object';
    END IF;
    IF NEW.message <> '' THEN
        PERFORM _check_message_name(NEW.schema_id, NEW.message);
    END IF;

    IF NEW.id IS NULL THEN
        IF _encoding_of(NEW.group_name, NEW.schema_id, NEW.codec, NEW.message) IS NOT NULL THEN
            RETURN NULL;
        END IF;
        highest := (SELECT max(e.id) FROM encodings e WHERE e.group_name = NEW.group_name);
        IF highest = 2147483647 THEN
            RAISE EXCEPTION 'no encoding id is left in group "%"', NEW.group_name
                USING ERRCODE = 'program_limit_exceeded', DETAIL = 'The highest id is 2147483647.';
        END IF;
        NEW.id := coalesce(highest + 1, 0);
    ELSIF EXISTS (SELECT FROM encodings e WHERE e.group_name = NEW.group_name AND e.id = NEW.id) THEN
        RAISE EXCEPTION 'encoding id % of group "%" is taken', NEW.id, NEW.group_name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'An encoding id is never reassigned.';
    END IF;
    PERFORM _check_writable(':.:');
    NEW.created_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._admit_encoding IS 'internal: checks and numbers a new encoding';

CREATE OR REPLACE FUNCTION schema_registry.encoding_id(group_name text, schema_id integer, codec text, id integer, message text)
RETURNS integer
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    locked boolean;
    existing integer;
BEGIN
    PERFORM _require(num_nulls(group_name, schema_id, codec) = 0, 'encoding',
                     'The group, the schema id and the codec must not be null.');
    message := coalesce(message, '');

    -- Most calls find their encoding, and need neither the lock nor any privilege.
    FOREACH locked IN ARRAY ARRAY[false, true] LOOP
        IF locked THEN
            PERFORM _begin_change(admin => id IS NOT NULL);
        END IF;
        existing := _encoding_of(group_name, schema_id, codec, message);
        IF id IS NULL AND existing IS NOT NULL OR EXISTS (
            SELECT FROM encodings e
            WHERE e.group_name = group_name COLLATE "C" AND e.id = id AND e.schema_id = schema_id
              AND e.codec = codec COLLATE "C" AND e.message = message COLLATE "C") THEN
            RETURN coalesce(id, existing);
        END IF;
    END LOOP;

    PERFORM _check_triggers_fire();
    IF existing IS NOT NULL THEN
        RAISE EXCEPTION 'this schema and codec already have encoding id % in group "%"', existing, group_name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  HINT = 'If Pravega has both ids for them, insert the second into schema_registry.encodings.';
    ELSIF id IS NULL THEN
        INSERT INTO encodings (group_name, schema_id, codec, message) VALUES (group_name, schema_id, codec, message);
    ELSE
        INSERT INTO encodings VALUES (group_name, id, schema_id, codec, message);
    END IF;
    RETURN _encoding_of(group_name, schema_id, codec, message);
END
$$;
COMMENT ON FUNCTION schema_registry.encoding_id(text, integer, text, integer, text) IS
    'the number of a named Protobuf message and a codec within a Pravega group, which is added if it is new';

CREATE OR REPLACE FUNCTION schema_registry.encoding_id(
    group_name text, schema_id integer, codec text DEFAULT '', id integer DEFAULT NULL)
RETURNS integer
LANGUAGE sql
RETURN schema_registry.encoding_id(group_name, schema_id, codec, id, NULL);
COMMENT ON FUNCTION schema_registry.encoding_id(text, integer, text, integer) IS
    'the number of a schema and a codec within a Pravega group, which is added if it is new';

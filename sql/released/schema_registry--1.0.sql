-- Generated from the sources of release 1.0. A released script never changes.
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

-- postgres_fdw sends only IMMUTABLE calls to a shard, and those with a text argument need help.

CREATE FUNCTION schema_registry._ignore_collation(request internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'registry_ignore_collation' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._ignore_collation IS
    'internal: tells the planner that a call does not depend on collation';
-- The type avro_schema: a schema's text as it was given, checked on the way in.

CREATE TYPE avro_schema;

CREATE FUNCTION avro_schema_in(input cstring) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_schema_in(cstring) IS 'I/O';

CREATE FUNCTION avro_schema_out(schema avro_schema) RETURNS cstring
    AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_schema_out(avro_schema) IS 'I/O';

CREATE FUNCTION avro_schema_recv(input internal) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_schema_recv(internal) IS 'I/O';

CREATE FUNCTION avro_schema_send(schema avro_schema) RETURNS bytea
    AS 'textsend' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_schema_send(avro_schema) IS 'I/O';

CREATE TYPE avro_schema (
    INPUT = avro_schema_in,
    OUTPUT = avro_schema_out,
    RECEIVE = avro_schema_recv,
    SEND = avro_schema_send,
    LIKE = pg_catalog.text,
    COLLATABLE = true -- text's operators need that to group, sort and index it
);
COMMENT ON TYPE avro_schema IS 'an Avro schema, checked on input and kept as written';

CREATE CAST (avro_schema AS text) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (text AS avro_schema) WITH INOUT AS IMPLICIT;
CREATE CAST (json AS avro_schema) WITH INOUT AS ASSIGNMENT;
CREATE CAST (jsonb AS avro_schema) WITH INOUT AS ASSIGNMENT;

-- Avro binary with no header. An empty payload is data here, not a tombstone.

CREATE FUNCTION avro_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_decode(bytea, integer) IS
    'an Avro value as it was written';

CREATE FUNCTION avro_decode(payload bytea, schema_id integer, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_decode(bytea, integer, integer) IS
    'an Avro value, resolved to a reader schema';

CREATE FUNCTION avro_try_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_try_decode(bytea, integer) IS
    'as avro_decode, but NULL for a payload that does not decode';

CREATE FUNCTION avro_try_decode(payload bytea, schema_id integer, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_try_decode(bytea, integer, integer) IS
    'as avro_decode, but NULL for a payload that does not decode';

CREATE FUNCTION avro_extract_path(payload bytea, schema_id integer, VARIADIC path text[])
    RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION avro_extract_path(bytea, integer, text[]) IS
    'the value at a path in an Avro payload';

CREATE FUNCTION avro_extract_path_text(payload bytea, schema_id integer, VARIADIC path text[])
    RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION avro_extract_path_text(bytea, integer, text[]) IS
    'the value at a path in an Avro payload, as text';

CREATE FUNCTION avro_encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_encode(jsonb, integer) IS
    'a value as Avro binary';

CREATE FUNCTION avro_to_jsonb(payload bytea, writer avro_schema) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_to_jsonb(bytea, avro_schema) IS
    'as avro_decode, with the schema given in place of its id';

CREATE FUNCTION avro_to_jsonb(payload bytea, writer avro_schema, reader avro_schema) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_to_jsonb(bytea, avro_schema, avro_schema) IS
    'as avro_decode, with the schemas given in place of their ids';

CREATE FUNCTION jsonb_to_avro(value jsonb, schema avro_schema) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION jsonb_to_avro(jsonb, avro_schema) IS
    'as avro_encode, with the schema given in place of its id';

CREATE FUNCTION avro_populate_record(base anyelement, payload bytea, schema_id integer, reader_id integer DEFAULT NULL)
    RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_populate_record(anyelement, bytea, integer, integer) IS
    'decode bare Avro into a row of the type of base';
-- Avro object container files.

CREATE FUNCTION avro_read_file(file bytea) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_read_file(bytea) IS 'the values in an Avro container file';

CREATE FUNCTION avro_read_file(file bytea, reader avro_schema) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION avro_read_file(bytea, avro_schema) IS
    'the values in an Avro container file, resolved to a reader schema';

CREATE FUNCTION avro_file_schema(file bytea) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_file_schema(bytea) IS 'the schema in the header of an Avro container file';

-- These are volatile because each file gets a random sync marker.
CREATE FUNCTION avro_file_agg_transfn(state internal, value jsonb, schema avro_schema) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_file_agg_transfn(internal, jsonb, avro_schema) IS
    'aggregate transition function';

CREATE FUNCTION avro_file_agg_transfn(state internal, value jsonb, schema avro_schema, codec text)
    RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_file_agg_transfn(internal, jsonb, avro_schema, text) IS
    'aggregate transition function';

CREATE FUNCTION avro_file_agg_finalfn(state internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION avro_file_agg_finalfn(internal) IS 'aggregate final function';

CREATE AGGREGATE avro_file_agg(value jsonb, schema avro_schema) (
    SFUNC = avro_file_agg_transfn,
    STYPE = internal,
    SSPACE = 131072,
    FINALFUNC = avro_file_agg_finalfn,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE avro_file_agg(jsonb, avro_schema) IS
    'an uncompressed Avro container file of the values';

CREATE AGGREGATE avro_file_agg(value jsonb, schema avro_schema, codec text) (
    SFUNC = avro_file_agg_transfn,
    STYPE = internal,
    SSPACE = 131072,
    FINALFUNC = avro_file_agg_finalfn,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE avro_file_agg(jsonb, avro_schema, text) IS
    'an Avro container file of the values, with the codec null, deflate, snappy or zstandard';

-- The JSON encoding of the Avro specification.

CREATE FUNCTION avro_decode_json(payload bytea, schema_id integer) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION avro_decode_json(bytea, integer) IS
    'bare Avro in the specification''s JSON encoding, which keeps union branches and U+0000';

CREATE FUNCTION avro_encode_json(value json, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_encode_json(json, integer) IS
    'bare Avro from the specification''s JSON encoding';

-- Making Avro schemas.

CREATE FUNCTION avro_optional(schema avro_schema) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000;
COMMENT ON FUNCTION avro_optional(avro_schema) IS 'the schema with every field nullable, and null its default';

CREATE FUNCTION avro_schema_for(relation regclass, all_optional boolean DEFAULT true) RETURNS avro_schema
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5000;
COMMENT ON FUNCTION avro_schema_for(regclass, boolean) IS
    'a schema for the rows of a table, view or composite type, as to_jsonb gives them';
-- Looking at Avro schemas, with no registry involved.

CREATE FUNCTION avro_canonical(schema avro_schema) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_canonical(avro_schema) IS 'the Parsing Canonical Form of a schema';

CREATE FUNCTION avro_fingerprint(schema avro_schema) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION avro_fingerprint(avro_schema) IS 'the CRC-64-AVRO fingerprint of a schema''s canonical form';

CREATE FUNCTION avro_incompatibilities(reader avro_schema, writer avro_schema)
    RETURNS TABLE (path text, rule text, message text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2000 ROWS 3;
COMMENT ON FUNCTION avro_incompatibilities(avro_schema, avro_schema) IS
    'every reason why the reader cannot read what the writer writes';

CREATE FUNCTION avro_lint(schema avro_schema, previous avro_schema DEFAULT NULL)
    RETURNS TABLE (severity text, path text, rule text, message text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE COST 2000 ROWS 10;
COMMENT ON FUNCTION avro_lint(avro_schema, avro_schema) IS
    'what in a schema, or in the change from the previous one, will hurt later';
/*
 * All that belongs in the extension's target schema comes before this file.
 *
 * Names in a SQL-standard function body are bound when it is created. With the target
 * schema on the path, whoever may create objects there could capture a call with an
 * overload, and have it run as the extension's owner.
 */

SET LOCAL search_path = pg_catalog, pg_temp;
/*
 * The registry's tables.
 *
 * Triggers enforce every rule, and they also fire while a dump is restored. So
 * each table has an admission column, a timestamp that its triggers fill in last.
 * A row that arrives with one was admitted before, and is taken as it is. Column
 * grants keep writers from supplying it.
 *
 * Nothing is inserted here and there is no sequence, so a restored dump or a
 * logical subscription brings the whole state and collides with nothing.
 * Nor is there a foreign key: parallel pg_restore loads an extension's tables in any
 * order, and the referring one would come back empty. The triggers do that work.
 *
 * Functions that read these tables by key turn enable_seqscan off. Otherwise a plan
 * that was cached while the registry was small would make a bulk load quadratic.
 */

CREATE TYPE schema_registry.compatibility AS ENUM (
    'BACKWARD', 'BACKWARD_TRANSITIVE', 'FORWARD', 'FORWARD_TRANSITIVE',
    'FULL', 'FULL_TRANSITIVE', 'NONE', 'DENY_ALL');
COMMENT ON TYPE schema_registry.compatibility IS
    'what a new version must satisfy: BACKWARD is new reads old, FORWARD is old reads new';

CREATE TYPE schema_registry.mode AS ENUM ('READWRITE', 'READONLY', 'READONLY_OVERRIDE', 'IMPORT');
COMMENT ON TYPE schema_registry.mode IS 'which changes a subject accepts';

-- src/registry/catalog.c knows the first five columns by position, and three indexes by name.
CREATE TABLE schema_registry.schemas (
    id integer PRIMARY KEY CHECK (id >= 0),
    format text NOT NULL DEFAULT 'AVRO',
    definition text NOT NULL,
    refs jsonb NOT NULL DEFAULT '[]',
    ref_ids integer[] NOT NULL,
    metadata jsonb,
    rule_set jsonb,
    guid uuid NOT NULL,
    owns_guid boolean NOT NULL,
    fingerprint bigint,
    owns_fingerprint boolean NOT NULL,
    structure bytea NOT NULL,
    created_at timestamptz NOT NULL,
    CHECK (pg_catalog.jsonb_array_length(refs) = pg_catalog.cardinality(ref_ids))
);
CREATE UNIQUE INDEX schemas_guid_owner ON schema_registry.schemas (guid) WHERE owns_guid;
CREATE UNIQUE INDEX schemas_fingerprint_owner ON schema_registry.schemas (fingerprint)
    WHERE owns_fingerprint;
CREATE INDEX schemas_guid ON schema_registry.schemas (guid) WHERE NOT owns_guid;
CREATE INDEX schemas_structure ON schema_registry.schemas (structure);
CREATE INDEX schemas_ref_ids ON schema_registry.schemas USING gin (ref_ids) WITH (fastupdate = off);
COMMENT ON TABLE schema_registry.schemas IS 'every schema ever stored; a row never changes or goes';
COMMENT ON COLUMN schema_registry.schemas.ref_ids IS
    'the schema id behind each of refs, which outlasts the version that it names';
COMMENT ON COLUMN schema_registry.schemas.owns_guid IS
    'whether messages that carry this GUID decode with this schema: true for the first one stored';
COMMENT ON COLUMN schema_registry.schemas.owns_fingerprint IS
    'whether messages that carry this fingerprint decode with this schema: true for the first one stored';
COMMENT ON COLUMN schema_registry.schemas.structure IS
    'a digest that is equal for schemas that match within a subject';

CREATE TABLE schema_registry.subjects (
    name text COLLATE "C" PRIMARY KEY,
    compatibility schema_registry.compatibility,
    since_version integer,
    mode schema_registry.mode,
    config jsonb NOT NULL DEFAULT '{}',
    changed_at timestamptz NOT NULL
);
COMMENT ON TABLE schema_registry.subjects IS
    'each subject that has versions or settings; a NULL setting is inherited';

CREATE TABLE schema_registry.contexts (LIKE schema_registry.subjects INCLUDING ALL);
COMMENT ON TABLE schema_registry.contexts IS
    'the settings that subjects inherit, under names such as :.: (the default context) and :.sales:';

CREATE TABLE schema_registry.versions (
    subject text COLLATE "C",
    version integer CHECK (version > 0),
    schema_id integer NOT NULL,
    deleted boolean NOT NULL DEFAULT false,
    admitted_under schema_registry.compatibility,
    registered_by text NOT NULL DEFAULT CURRENT_USER,
    registered_at timestamptz NOT NULL,
    PRIMARY KEY (subject, version)
);
CREATE INDEX versions_schema_id ON schema_registry.versions (schema_id, subject);
COMMENT ON TABLE schema_registry.versions IS 'the numbered schemas of each subject';
COMMENT ON COLUMN schema_registry.versions.admitted_under IS
    'the level that it was checked under, or NULL if it was imported';

CREATE TABLE schema_registry.id_floors (
    next_id integer PRIMARY KEY
);
COMMENT ON TABLE schema_registry.id_floors IS 'each value given to set_next_id; no new id is lower';

SELECT pg_catalog.pg_extension_config_dump('schema_registry.schemas', '');
SELECT pg_catalog.pg_extension_config_dump('schema_registry.subjects', '');
SELECT pg_catalog.pg_extension_config_dump('schema_registry.contexts', '');
SELECT pg_catalog.pg_extension_config_dump('schema_registry.versions', '');
SELECT pg_catalog.pg_extension_config_dump('schema_registry.id_floors', '');

CREATE VIEW schema_registry.history AS
SELECT v.subject, v.version, v.schema_id, s.format, s.definition, s.refs, s.metadata, s.rule_set,
       s.guid, v.deleted, v.registered_at, v.registered_by, v.admitted_under
FROM schema_registry.versions v
JOIN schema_registry.schemas s ON s.id = v.schema_id;
COMMENT ON VIEW schema_registry.history IS
    'each version with its schema, and when, by whom and under which level it was admitted';

GRANT SELECT ON schema_registry.schemas, schema_registry.subjects, schema_registry.contexts,
    schema_registry.versions, schema_registry.id_floors, schema_registry.history TO PUBLIC;
/*
 * One transaction at a time changes the registry.
 *
 * Ids without gaps need that anyway, and with a single lock there is no order to
 * get wrong. The lock is a row update, because that also fails with 40001 when a
 * REPEATABLE READ snapshot has missed a change. Whoever holds it therefore sees
 * the whole registry, at every isolation level.
 *
 * The table is unlogged so that publications leave it out.
 */

CREATE UNLOGGED TABLE schema_registry._write_lock (
    only_row boolean PRIMARY KEY DEFAULT true,
    holder xid8 NOT NULL
);
COMMENT ON TABLE schema_registry._write_lock IS 'internal: the last transaction to change the registry';
GRANT SELECT ON schema_registry._write_lock TO PUBLIC;

CREATE FUNCTION schema_registry._lock() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- On a standby the unlogged table would fail first, with a less useful error.
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE EXCEPTION 'cannot change the schema registry in a read-only transaction'
            USING ERRCODE = 'read_only_sql_transaction';
    END IF;

    -- Updating it again would leave a long transaction a long chain of dead rows.
    IF NOT EXISTS (SELECT FROM _write_lock WHERE only_row AND holder = pg_current_xact_id()) THEN
        INSERT INTO _write_lock (holder) VALUES (pg_current_xact_id())
        ON CONFLICT (only_row) DO UPDATE SET holder = excluded.holder;

        -- A crash must not forget an id that the caller has put into messages.
        IF current_setting('synchronous_commit') = 'off' THEN
            SET LOCAL synchronous_commit = local;
        END IF;

        IF EXISTS (SELECT FROM pg_subscription_rel r JOIN pg_subscription s ON s.oid = r.srsubid
                   WHERE r.srrelid = 'schemas'::regclass AND s.subenabled) THEN
            RAISE WARNING 'changing a schema registry that follows a publisher'
                USING DETAIL = 'The publisher may give the same id or version number to another schema.',
                      HINT = 'Make the change on the publisher, or drop the subscription first.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._lock IS 'internal: waits for the turn to change the registry';
REVOKE ALL ON FUNCTION schema_registry._lock FROM PUBLIC;

-- The grants decide. This only fails sooner than they would, and says what to do.
CREATE FUNCTION schema_registry._begin_change(admin boolean) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT has_function_privilege('_lock()', 'EXECUTE')
       OR (admin AND NOT has_table_privilege('versions', 'DELETE')) THEN
        RAISE EXCEPTION 'permission denied to % the schema registry',
            CASE WHEN admin THEN 'administer' ELSE 'write to' END
            USING ERRCODE = 'insufficient_privilege',
                  HINT = format('The owner of the extension can allow it with schema_registry.%s(%L).',
                                CASE WHEN admin THEN 'grant_admin' ELSE 'grant_writer' END, CURRENT_USER);
    END IF;
    PERFORM _lock();
END
$$;
COMMENT ON FUNCTION schema_registry._begin_change IS 'internal: checks the caller''s access and takes the write lock';

CREATE FUNCTION schema_registry._lock_first() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _lock();
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._lock_first IS 'internal: takes the write lock before any row lock';
REVOKE ALL ON FUNCTION schema_registry._lock_first FROM PUBLIC;

CREATE FUNCTION schema_registry._refuse() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RAISE EXCEPTION '% is not allowed on %.%', TG_OP, TG_TABLE_SCHEMA, TG_TABLE_NAME
        USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
              DETAIL = TG_ARGV[0];
END
$$;
COMMENT ON FUNCTION schema_registry._refuse IS 'internal: refuses a statement, for the reason given';

CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.schemas
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.id_floors
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.subjects
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.contexts
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER lock_first BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.versions
    EXECUTE FUNCTION schema_registry._lock_first();

CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.schemas
    EXECUTE FUNCTION schema_registry._refuse('Stored messages depend on a schema id for good.');
CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.id_floors
    EXECUTE FUNCTION schema_registry._refuse('The next id only moves forward.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.subjects
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.contexts
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.versions
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');
/*
 * Subject names, and the settings that apply to them.
 *
 * ":.sales:orders" is the subject "orders" in the context ":.sales:". Subjects of
 * the default context, ":.:", are stored without their prefix.
 */

CREATE FUNCTION schema_registry._canonical(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(regexp_replace(subject COLLATE "C", '^(:[.](:|$))+', ''), '^(:[.][^:]*)$', E'\\1:');
COMMENT ON FUNCTION schema_registry._canonical IS 'internal: a subject as it is stored';

CREATE FUNCTION schema_registry._context(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(substring(subject COLLATE "C", '^:[.][^:]*:'), ':.:');
COMMENT ON FUNCTION schema_registry._context IS 'internal: the context of a stored subject, such as :.sales:';

CREATE FUNCTION schema_registry._unqualified(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(subject COLLATE "C", '^:[.][^:]*:', '');
COMMENT ON FUNCTION schema_registry._unqualified IS 'internal: a stored subject without its context';

CREATE INDEX subjects_unqualified ON schema_registry.subjects (schema_registry._unqualified(name))
    WHERE starts_with(name, ':.');

CREATE FUNCTION schema_registry._qualify(subject text, beside text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN schema_registry._canonical(
    CASE WHEN starts_with(subject COLLATE "C", ':.') THEN subject
         ELSE schema_registry._context(beside) || subject END);
COMMENT ON FUNCTION schema_registry._qualify IS
    'internal: a subject that takes the context of another unless it names its own';

CREATE FUNCTION schema_registry._scope(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN subject IS NULL OR subject COLLATE "C" IN (':.', ':.:') THEN ':.:'
            ELSE schema_registry._canonical(subject) END;
COMMENT ON FUNCTION schema_registry._scope IS 'internal: the name that settings are stored under';

CREATE FUNCTION schema_registry._check_name(subject text) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- The bytes are matched because SQL_ASCII has no characters past U+007F.
    IF subject IS NULL
       OR encode(convert_to(subject, 'UTF8'), 'hex') COLLATE "C" ~ '^(..)*([01].|7f|c2[89].)'
       OR _unqualified(subject) IN ('__GLOBAL', '__EMPTY')
       OR _context(subject) = ':.__GLOBAL:' THEN
        RAISE EXCEPTION 'invalid subject name %', coalesce(to_json(subject), 'null')
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = 'invalid_subject',
                  DETAIL = 'A subject is any text without control characters, but __GLOBAL and __EMPTY are reserved.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_name IS 'internal: refuses a name that no subject may have';

CREATE FUNCTION schema_registry._own_settings(scope text) RETURNS schema_registry.subjects
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    own subjects;
BEGIN
    IF scope = _context(scope) THEN
        SELECT * INTO own FROM contexts c WHERE c.name = scope COLLATE "C";
    ELSE
        SELECT * INTO own FROM subjects s WHERE s.name = scope COLLATE "C";
    END IF;
    own.name := scope;
    own.config := coalesce(own.config, '{}');
    RETURN own;
END
$$;
COMMENT ON FUNCTION schema_registry._own_settings IS 'internal: what is set on a subject or context itself';

CREATE FUNCTION schema_registry._settings(scope text) RETURNS schema_registry.subjects
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _own_settings(scope);
    parent contexts;
BEGIN
    FOR parent IN
        SELECT * FROM contexts c WHERE c.name IN (_context(scope), ':.__GLOBAL:')
        ORDER BY c.name = ':.__GLOBAL:'
    LOOP
        IF settings.compatibility IS NULL THEN
            settings.compatibility := parent.compatibility;
            settings.since_version := parent.since_version;
        END IF;
        settings.mode := coalesce(settings.mode, parent.mode);
        settings.config := (parent.config - 'alias') || settings.config;
    END LOOP;
    settings.compatibility := coalesce(settings.compatibility, 'BACKWARD');
    settings.mode := coalesce(settings.mode, 'READWRITE');
    RETURN settings;
END
$$;
COMMENT ON FUNCTION schema_registry._settings IS 'internal: the settings in force, inherited ones included';

CREATE FUNCTION schema_registry._validates(settings schema_registry.subjects) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (settings).mode <> 'IMPORT'
    AND coalesce(((settings).config -> 'validateNewSchemas'::text)::boolean, true);
COMMENT ON FUNCTION schema_registry._validates IS 'internal: whether new schemas are parsed strictly';

CREATE FUNCTION schema_registry._normalizes(settings schema_registry.subjects, requested boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (settings).mode <> 'IMPORT' AND (requested IS TRUE OR (settings).config @> '{"normalize": true}');
COMMENT ON FUNCTION schema_registry._normalizes IS 'internal: whether schemas are normalized';

CREATE FUNCTION schema_registry._subject(subject text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored text := _canonical(subject);
BEGIN
    RETURN coalesce((SELECT _qualify(nullif(s.config ->> 'alias', ''), stored)
                     FROM subjects s WHERE s.name = stored COLLATE "C"), stored);
END
$$;
COMMENT ON FUNCTION schema_registry._subject IS 'internal: the stored subject that a name or alias stands for';

CREATE FUNCTION schema_registry._check_writable(scope text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    current mode := (_settings(scope)).mode;
BEGIN
    IF current IN ('READONLY', 'READONLY_OVERRIDE') THEN
        RAISE EXCEPTION '% "%" is in % mode',
            CASE WHEN scope = _context(scope) THEN 'context' ELSE 'subject' END, scope, current
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  HINT = 'Change the mode with schema_registry.set_mode.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_writable IS 'internal: refuses a change in a read-only mode';

CREATE FUNCTION schema_registry._check_mode(settings schema_registry.subjects, importing boolean) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF settings.mode = 'IMPORT' AND NOT importing THEN
        RAISE EXCEPTION '"%" is in IMPORT mode', settings.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'It takes only schemas that bring their own id and version.',
                  HINT = 'Change the mode with schema_registry.set_mode.';
    ELSIF settings.mode = 'READWRITE' AND importing THEN
        RAISE EXCEPTION '"%" is not in IMPORT mode', settings.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'Only then can a schema bring its own id.',
                  HINT = 'Use schema_registry.import, or change the mode with schema_registry.set_mode.';
    ELSIF settings.mode NOT IN ('READWRITE', 'IMPORT') THEN
        PERFORM _check_writable(settings.name);
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_mode IS 'internal: refuses a registration that the mode forbids';

CREATE FUNCTION schema_registry._check_exists(subject text, deleted boolean) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    IF NOT EXISTS (SELECT FROM versions v
                   WHERE v.subject = subject COLLATE "C" AND (deleted OR NOT v.deleted)) THEN
        RAISE EXCEPTION 'subject "%" does not exist', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'subject_not_found';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_exists IS 'internal: refuses a subject that has no versions';

CREATE FUNCTION schema_registry._version(subject text, version integer, deleted boolean)
RETURNS schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    result versions;
BEGIN
    IF version IS NULL OR version = -1 THEN
        SELECT * INTO result FROM versions v WHERE v.subject = subject COLLATE "C" AND NOT v.deleted
        ORDER BY v.version DESC LIMIT 1;
    ELSIF version > 0 THEN
        SELECT * INTO result FROM versions v
        WHERE v.subject = subject COLLATE "C" AND v.version = version AND (deleted OR NOT v.deleted);
    ELSE
        RAISE EXCEPTION 'invalid version %', version
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = 'invalid_version',
                  DETAIL = 'Versions start at 1, and -1 means the latest.';
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._version IS
    'internal: a version by number, or the latest live one; its fields are NULL if there is none';

CREATE FUNCTION schema_registry._existing_version(subject text, version integer, deleted boolean)
RETURNS schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    result versions := _version(subject, version, deleted);
BEGIN
    IF result.version IS NULL THEN
        PERFORM _check_exists(subject, deleted);
        RAISE EXCEPTION 'version % of subject "%" does not exist', coalesce(nullif(version, -1)::text, 'latest'), subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'version_not_found';
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._existing_version IS 'internal: a version, or an error that says what is missing';

-- An import may have used the highest version number.
CREATE FUNCTION schema_registry._next_version(subject text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN coalesce((SELECT v.version FROM versions v WHERE v.subject = subject COLLATE "C"
                     ORDER BY v.version DESC LIMIT 1), 0)::bigint + 1;
END
$$;
COMMENT ON FUNCTION schema_registry._next_version IS 'internal: the number that a new version of a subject gets';
/*
 * Metadata and rule sets, which the registry stores for its clients.
 *
 * Both are part of a schema's identity, so each has one spelling.
 */

CREATE FUNCTION schema_registry._require(holds boolean, what text, detail text, fault text DEFAULT '')
RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION 'invalid %', what
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = fault, DETAIL = detail;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._require IS 'internal: refuses an argument unless a condition holds';

CREATE FUNCTION schema_registry._is_absent_or(value jsonb, json_type text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(jsonb_typeof(value), 'null') IN ('null', json_type);
COMMENT ON FUNCTION schema_registry._is_absent_or IS 'internal: whether an optional JSON member has a type';

CREATE FUNCTION schema_registry._string_set(strings jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT jsonb_agg(DISTINCT s COLLATE "C" ORDER BY s COLLATE "C")
        FROM jsonb_array_elements_text(nullif(strings, 'null')) s WHERE s IS NOT NULL);
COMMENT ON FUNCTION schema_registry._string_set IS 'internal: an array as sorted strings, or NULL if empty';

CREATE FUNCTION schema_registry._clean_metadata(metadata jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF metadata = 'null' THEN
        RETURN NULL;
    END IF;
    metadata := jsonb_strip_nulls(metadata);
    PERFORM _require(
        jsonb_typeof(metadata) = 'object'
            AND metadata - '{tags,properties,sensitive}'::text[] = '{}'
            AND _is_absent_or(metadata -> 'tags', 'object')
            AND _is_absent_or(metadata -> 'properties', 'object')
            AND _is_absent_or(metadata -> 'sensitive', 'array')
            AND (metadata @? 'strict $.tags.* ? (@.type() != "array")') IS NOT TRUE,
        'metadata',
        'Metadata is an object with any of "properties" (an object of strings), '
        '"tags" (an object of arrays) and "sensitive" (an array).');
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'tags', (SELECT jsonb_object_agg(key, coalesce(_string_set(value), '[]'))
                 FROM jsonb_each(metadata -> 'tags')),
        'properties', (SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(metadata -> 'properties')),
        'sensitive', _string_set(metadata -> 'sensitive')));
END
$$;
COMMENT ON FUNCTION schema_registry._clean_metadata IS 'internal: metadata, checked and spelled as it is stored';

CREATE FUNCTION schema_registry._merge_metadata(under jsonb, above jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF under IS NULL OR above IS NULL THEN
        RETURN coalesce(under, above);
    END IF;
    RETURN _clean_metadata((
        SELECT jsonb_object_agg(part, coalesce((under -> part) || (above -> part), under -> part, above -> part))
        FROM unnest('{tags,properties,sensitive}'::text[]) part));
END
$$;
COMMENT ON FUNCTION schema_registry._merge_metadata IS 'internal: one set of metadata laid over another';

CREATE FUNCTION schema_registry._unnumbered(metadata jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN metadata -> 'properties'::text ? 'confluent:version'
            THEN nullif(schema_registry._clean_metadata(metadata #- '{properties,confluent:version}'), '{}')
            ELSE metadata END;
COMMENT ON FUNCTION schema_registry._unnumbered IS 'internal: metadata without the property confluent:version';

CREATE FUNCTION schema_registry._rule_lists() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{migrationRules,domainRules,encodingRules}'::text[];
COMMENT ON FUNCTION schema_registry._rule_lists IS 'internal: the members of a rule set that hold rules';

CREATE FUNCTION schema_registry._clean_rule_set(rule_set jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    list text;
BEGIN
    IF rule_set = 'null' THEN
        RETURN NULL;
    END IF;
    PERFORM _require(jsonb_typeof(rule_set) = 'object', 'rule set', 'A rule set is an object.', 'invalid_rule_set');
    rule_set := jsonb_strip_nulls(rule_set);

    FOREACH list IN ARRAY _rule_lists() LOOP
        PERFORM _require(_is_absent_or(rule_set -> list, 'array'),
                         'rule set', format('"%s" is an array of rules.', list), 'invalid_rule_set');
        PERFORM _require(count(DISTINCT rule ->> 'name') = count(*),
                         'rule set', format('Each rule in "%s" needs a name of its own.', list), 'invalid_rule_set')
        FROM jsonb_array_elements(rule_set -> list) rule;
        PERFORM _require(_is_absent_or(rule -> 'tags', 'array') AND _is_absent_or(rule -> 'params', 'object'),
                         'rule set', format('In rule %s, "tags" is an array and "params" an object.', rule -> 'name'),
                         'invalid_rule_set')
        FROM jsonb_array_elements(rule_set -> list) rule;
        IF rule_set -> list = '[]' THEN
            rule_set := rule_set - list;
        END IF;
    END LOOP;
    RETURN rule_set;
END
$$;
COMMENT ON FUNCTION schema_registry._clean_rule_set IS 'internal: a rule set, checked and spelled as it is stored';

CREATE FUNCTION schema_registry._merge_rule_sets(under jsonb, above jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF under IS NULL OR above IS NULL THEN
        RETURN coalesce(under, above);
    END IF;
    RETURN _clean_rule_set(under || above || (
        SELECT jsonb_object_agg(list, to_jsonb(ARRAY(
            SELECT rule FROM jsonb_array_elements(under -> list) rule
            WHERE NOT coalesce(above -> list, '[]') @> jsonb_build_array(jsonb_build_object('name', rule -> 'name'))
        )) || coalesce(above -> list, '[]'))
        FROM unnest(_rule_lists()) list));
END
$$;
COMMENT ON FUNCTION schema_registry._merge_rule_sets IS
    'internal: one rule set laid over another, replacing the rules of the same name';

CREATE FUNCTION schema_registry._inherit(
    candidate schema_registry.schemas, latest schema_registry.schemas, config jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    candidate.metadata := _merge_metadata(
        _merge_metadata(config -> 'defaultMetadata', coalesce(candidate.metadata, _unnumbered(latest.metadata))),
        config -> 'overrideMetadata');
    candidate.rule_set := _merge_rule_sets(
        _merge_rule_sets(config -> 'defaultRuleSet', coalesce(candidate.rule_set, latest.rule_set)),
        config -> 'overrideRuleSet');
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._inherit IS
    'internal: a schema with the metadata and rules that it takes from the latest version and the config';
/*
 * A schema's GUID: the MD5 of its text, references, metadata and rule set, joined
 * as Confluent joins them so that both registries give a schema the same one.
 */

CREATE FUNCTION schema_registry._joined(value jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    CASE jsonb_typeof(value)
    WHEN 'object' THEN
        RETURN (SELECT string_agg(concat(m.key, _joined(m.value)), '' ORDER BY m.key COLLATE "C")
                FROM jsonb_each(_joined.value) m);
    WHEN 'array' THEN
        RETURN (SELECT string_agg(s, '') FROM jsonb_array_elements_text(_string_set(_joined.value)) s);
    ELSE
        RETURN value #>> '{}';
    END CASE;
END
$$;
COMMENT ON FUNCTION schema_registry._joined IS 'internal: the keys and strings of a JSON value, sorted and joined';

CREATE FUNCTION schema_registry._guid(candidate schema_registry.schemas) RETURNS uuid
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    input bytea := convert_to(candidate.definition, 'UTF8');
BEGIN
    IF candidate.refs <> '[]' THEN
        input := input || (
            SELECT string_agg(convert_to(concat(ref ->> 'name', ref ->> 'subject'), 'UTF8')
                              || int4send((ref -> 'version')::integer), '' ORDER BY n)
            FROM jsonb_array_elements(candidate.refs) WITH ORDINALITY refs (ref, n));
    END IF;
    IF candidate.metadata IS NOT NULL THEN
        input := input || convert_to(concat(
            chr(1), _joined(candidate.metadata -> 'tags'), _joined(candidate.metadata -> 'properties'),
            _joined(candidate.metadata -> 'sensitive')), 'UTF8');
    END IF;
    IF candidate.rule_set IS NOT NULL THEN
        input := input || convert_to(chr(1), 'UTF8') || (
            SELECT coalesce(string_agg(
                convert_to(concat(rule ->> 'name', rule ->> 'doc', rule ->> 'kind', rule ->> 'mode',
                                  rule ->> 'type', _joined(rule -> 'tags'), _joined(rule -> 'params'),
                                  rule ->> 'expr', rule ->> 'onSuccess', rule ->> 'onFailure'), 'UTF8')
                || boolsend(rule @> '{"disabled": true}'), '' ORDER BY list_number, rule_number), '')
            FROM unnest(_rule_lists()) WITH ORDINALITY lists (list, list_number),
                 jsonb_array_elements(candidate.rule_set -> list) WITH ORDINALITY rules (rule, rule_number));
    END IF;
    RETURN md5(input)::uuid;
END
$$;
COMMENT ON FUNCTION schema_registry._guid IS 'internal: the GUID of a schema';
/*
 * References from one schema to versions of other subjects.
 *
 * A schema keeps its references as they were given, and beside them the schema id
 * that each stood for. Decoding follows the ids, so it outlasts the versions.
 */

CREATE FUNCTION schema_registry._is_integer(value jsonb, lowest integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(value) = 'number'
            THEN value::numeric BETWEEN lowest AND 2147483647 AND scale(value::numeric) = 0
            ELSE false END;
COMMENT ON FUNCTION schema_registry._is_integer IS 'internal: whether a JSON value is an integer, and not too low';

CREATE FUNCTION schema_registry._clean_refs(refs jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF refs IS NULL OR refs IN ('null', '[]') THEN
        RETURN '[]';
    END IF;
    PERFORM _require(jsonb_typeof(refs) = 'array', 'references',
                     'References are an array of objects with "name", "subject" and "version".');
    PERFORM _require(jsonb_typeof(ref -> 'name') = 'string' AND jsonb_typeof(ref -> 'subject') = 'string'
                         AND _is_integer(ref -> 'version', -1) AND ref -> 'version' <> '0',
                     format('reference at $[%s]', n - 1),
                     'A reference needs the strings "name" and "subject", and a "version" from 1, or -1 for the latest.')
    FROM jsonb_array_elements(refs) WITH ORDINALITY given (ref, n);
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_build_object('name', ref -> 'name', 'subject', ref -> 'subject', 'version', ref -> 'version')
        FROM jsonb_array_elements(refs) ref));
END
$$;
COMMENT ON FUNCTION schema_registry._clean_refs IS 'internal: references, checked and spelled as they are stored';

CREATE FUNCTION schema_registry._resolve_refs(
    subject text, INOUT refs jsonb, deleted boolean, normalized boolean, OUT ref_ids integer[])
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    ref jsonb;
    target versions;
    pinned jsonb[] := '{}';
BEGIN
    ref_ids := '{}';
    FOR ref IN SELECT jsonb_array_elements(_clean_refs(refs)) LOOP
        target := _version(_qualify(ref ->> 'subject', subject), (ref -> 'version')::integer, deleted);
        IF target.schema_id IS NULL THEN
            RAISE EXCEPTION 'reference "%" names version % of subject "%", which does not exist',
                ref ->> 'name', ref -> 'version', _qualify(ref ->> 'subject', subject)
                USING ERRCODE = 'undefined_object', HINT = 'Register the referenced schema first.';
        END IF;
        pinned := pinned || (ref || jsonb_build_object('version', target.version));
        ref_ids := ref_ids || target.schema_id;
    END LOOP;

    IF normalized AND pinned <> '{}' THEN
        SELECT array_agg(sorted.ref), array_agg(sorted.id) INTO pinned, ref_ids
        FROM (SELECT u.ref, u.id FROM unnest(pinned, ref_ids) u (ref, id) GROUP BY u.ref, u.id
              ORDER BY u.ref ->> 'subject' COLLATE "C", u.ref -> 'version', u.ref ->> 'name' COLLATE "C") sorted;
    END IF;
    refs := to_jsonb(pinned);
END
$$;
COMMENT ON FUNCTION schema_registry._resolve_refs IS
    'internal: references with "latest" pinned, and the schema id behind each';

CREATE FUNCTION schema_registry._referrers(target schema_registry.versions, deleted boolean)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    SELECT v.* FROM schemas s JOIN versions v ON v.schema_id = s.id
    WHERE s.ref_ids @> ARRAY[target.schema_id] AND (deleted OR NOT v.deleted)
      AND EXISTS (SELECT FROM jsonb_array_elements(s.refs) ref
                  WHERE ref -> 'version' = to_jsonb(target.version)
                    AND _qualify(ref ->> 'subject', v.subject) = target.subject)
    ORDER BY v.subject, v.version;
END
$$;
COMMENT ON FUNCTION schema_registry._referrers IS 'internal: the versions that refer directly to one';

CREATE FUNCTION schema_registry.referenced_by(subject text, version integer, deleted boolean DEFAULT false)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM _referrers(_existing_version(_subject(subject), version, deleted => true),
                                          referenced_by.deleted);
END
$$;
COMMENT ON FUNCTION schema_registry.referenced_by IS
    'the versions that refer directly to a version, with the soft-deleted ones on request';
/*
 * Storing schemas.
 *
 * A candidate is a value of the table's row type that is parsed and reprinted, but
 * has no id yet. Making one only reads, so lookups and dry runs share the code.
 */

CREATE FUNCTION schema_registry._describe(
    candidate schema_registry.schemas, validate boolean, normalized boolean,
    OUT format text, OUT definition text, OUT structure text, OUT fingerprint bigint)
AS 'MODULE_PATHNAME', 'registry_describe' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._describe IS 'internal: what its format makes of a schema';

CREATE FUNCTION schema_registry._parsed(candidate schema_registry.schemas, validate boolean, normalized boolean)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    description record;
BEGIN
    candidate.format := coalesce(candidate.format, 'AVRO');
    description := _describe(candidate, validate, normalized);
    candidate.format := description.format;
    candidate.definition := description.definition;
    candidate.fingerprint := description.fingerprint;
    candidate.structure := sha256(convert_to(description.structure, 'UTF8'));
    candidate.metadata := _clean_metadata(candidate.metadata);
    candidate.rule_set := _clean_rule_set(candidate.rule_set);
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._parsed IS 'internal: a candidate, from a schema whose references are resolved';

CREATE FUNCTION schema_registry._candidate(
    subject text, schema text, format text, refs jsonb, normalized boolean, metadata jsonb, rule_set jsonb,
    validate boolean)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    resolved record := _resolve_refs(subject, refs, deleted => NOT validate, normalized => normalized);
    candidate schemas;
BEGIN
    candidate.format := format;
    candidate.definition := schema;
    candidate.refs := resolved.refs;
    candidate.ref_ids := resolved.ref_ids;
    candidate.metadata := metadata;
    candidate.rule_set := rule_set;
    RETURN _parsed(candidate, validate, normalized);
END
$$;
COMMENT ON FUNCTION schema_registry._candidate IS 'internal: a candidate, from what a caller gave';

-- An imported schema keeps its text, which need not be our reprint.
CREATE FUNCTION schema_registry._same_content(a schema_registry.schemas, b schema_registry.schemas)
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF a.format <> b.format OR a.refs <> b.refs OR a.ref_ids <> b.ref_ids
       OR a.metadata IS DISTINCT FROM b.metadata OR a.rule_set IS DISTINCT FROM b.rule_set THEN
        RETURN false;
    END IF;
    RETURN a.definition = b.definition
        OR (_describe(a, false, false)).definition = (_describe(b, false, false)).definition;
END
$$;
COMMENT ON FUNCTION schema_registry._same_content IS 'internal: whether two schemas are identical';

CREATE FUNCTION schema_registry._held_id(candidate schema_registry.schemas, context text) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    -- Each OFFSET keeps the plan on the index that is selective.
    RETURN (
        SELECT s.id FROM (SELECT * FROM schemas s WHERE s.structure = candidate.structure OFFSET 0) s
        WHERE _same_content(s::schemas, candidate)
          AND EXISTS (SELECT FROM versions v
                      WHERE v.schema_id = s.id AND _context(v.subject) = context COLLATE "C" OFFSET 0)
        ORDER BY s.id LIMIT 1);
END
$$;
COMMENT ON FUNCTION schema_registry._held_id IS 'internal: the id under which a context has this very schema';

CREATE FUNCTION schema_registry.next_id() RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    highest integer := (SELECT max(s.id) FROM schemas s);
BEGIN
    IF highest = 2147483647 THEN
        RAISE EXCEPTION 'no schema id is left'
            USING ERRCODE = 'program_limit_exceeded', DETAIL = 'The highest id is 2147483647.';
    END IF;
    RETURN greatest(1, highest + 1, (SELECT max(f.next_id) FROM id_floors f));
END
$$;
COMMENT ON FUNCTION schema_registry.next_id IS 'the id that the next new schema gets';

CREATE FUNCTION schema_registry.set_next_id(id integer) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _begin_change(admin => true);
    PERFORM _require(id >= next_id(), 'next id',
                     format('The next id is %s, and it only moves forward.', next_id()));
    INSERT INTO id_floors VALUES (id) ON CONFLICT DO NOTHING;
END
$$;
COMMENT ON FUNCTION schema_registry.set_next_id IS 'skips forward, so that no new schema gets a lower id';

-- A candidate that already declines its GUID or fingerprint comes from an export.
CREATE FUNCTION schema_registry._admitted(candidate schema_registry.schemas) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    candidate.id := coalesce(candidate.id, next_id());
    candidate.guid := coalesce(candidate.guid, _guid(candidate));
    candidate.owns_guid := candidate.owns_guid IS NOT FALSE
        AND NOT EXISTS (SELECT FROM schemas s WHERE s.guid = candidate.guid AND s.owns_guid);
    candidate.owns_fingerprint := candidate.owns_fingerprint IS NOT FALSE AND candidate.fingerprint IS NOT NULL
        AND NOT EXISTS (SELECT FROM schemas s WHERE s.fingerprint = candidate.fingerprint AND s.owns_fingerprint);
    candidate.created_at := now();
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._admitted IS 'internal: a candidate as the row to store';

CREATE FUNCTION schema_registry._admit_schema() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(':.:');
    candidate schemas;
    twin integer;
BEGIN
    PERFORM _check_mode(settings, importing => NEW.id IS NOT NULL);
    candidate := _candidate(':.:', NEW.definition, NEW.format, NEW.refs, _normalizes(settings, false),
                            NEW.metadata, NEW.rule_set, _validates(settings));
    candidate.id := NEW.id;
    twin := _held_id(candidate, ':.:');
    IF NEW.id IS NULL AND twin IS NOT NULL THEN
        RAISE EXCEPTION 'this schema already has id %', twin USING ERRCODE = 'unique_violation';
    END IF;
    RETURN _admitted(candidate);
END
$$;
COMMENT ON FUNCTION schema_registry._admit_schema IS 'internal: checks and completes a schema that is inserted directly';

CREATE TRIGGER admit BEFORE INSERT ON schema_registry.schemas FOR EACH ROW
    WHEN (NEW.created_at IS NULL) EXECUTE FUNCTION schema_registry._admit_schema();

/*
 * The table's trigger knows no subject, and so neither the context of references
 * nor how strict to be. Writers may call this instead, and it trusts them with no
 * more than the trigger does.
 */
CREATE FUNCTION schema_registry._store_schema(subject text, given schema_registry.schemas) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects;
    candidate schemas;
BEGIN
    PERFORM _lock();
    PERFORM _check_name(subject);
    settings := _settings(subject);
    PERFORM _check_mode(settings, importing => false);
    candidate := _candidate(subject, given.definition, given.format, given.refs, false,
                            given.metadata, given.rule_set, _validates(settings));
    candidate.id := _held_id(candidate, _context(subject));
    IF candidate.id IS NULL THEN
        candidate := _admitted(candidate);
        INSERT INTO schemas SELECT (candidate).*;
    END IF;
    RETURN candidate.id;
END
$$;
COMMENT ON FUNCTION schema_registry._store_schema IS 'internal: the id of a schema, which is stored if it is new';
REVOKE ALL ON FUNCTION schema_registry._store_schema FROM PUBLIC;

CREATE FUNCTION schema_registry.print_schema(schema_id integer, style text) RETURNS text
AS 'MODULE_PATHNAME', 'registry_print_schema' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry.print_schema IS
    'a schema as stored, normalized, resolved, serialized or ignore_extensions';

CREATE FUNCTION schema_registry.get_schema(schema_id integer, resolved boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN schema_registry.print_schema(schema_id, CASE WHEN resolved THEN 'resolved' ELSE 'stored' END);
COMMENT ON FUNCTION schema_registry.get_schema IS 'the text of a schema, with Avro references inlined on request';
/*
 * The rules of the versions table.
 *
 * A new row passes three triggers, which fire in the order of their names. The
 * first two run as the caller, so a custom format's checker gains no privileges.
 */

CREATE FUNCTION schema_registry._check_next_version(subject text, version integer) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._require(
    version = schema_registry._next_version(subject), format('version %s', version),
    format('The next version of subject "%s" is %s.', subject, schema_registry._next_version(subject)));
COMMENT ON FUNCTION schema_registry._check_next_version IS 'internal: refuses a version number out of turn';

-- Only an admin can supply version, deleted or admitted_under.
CREATE FUNCTION schema_registry._number_version() RETURNS trigger
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    settings subjects;
    stored schemas;
    importing boolean;
    resolved record;
    overridden schemas;
BEGIN
    NEW.subject := _subject(NEW.subject);
    PERFORM _check_name(NEW.subject);
    settings := _settings(NEW.subject);
    importing := settings.mode = 'IMPORT' AND NEW.version IS NOT NULL;

    SELECT * INTO stored FROM schemas s WHERE s.id = NEW.schema_id;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'schema id % does not exist', NEW.schema_id USING ERRCODE = 'undefined_object';
    END IF;
    IF NOT importing AND EXISTS (SELECT FROM versions v
                                 WHERE v.schema_id = NEW.schema_id AND v.subject = NEW.subject AND NOT v.deleted) THEN
        RETURN NULL;
    END IF;
    PERFORM _check_mode(settings, importing);

    resolved := _resolve_refs(NEW.subject, stored.refs, deleted => importing, normalized => false);
    IF resolved.ref_ids <> stored.ref_ids THEN
        RAISE EXCEPTION 'the references of schema id % name other schemas than when it was stored', NEW.schema_id
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Register its text anew.';
    END IF;
    IF _validates(settings) THEN
        PERFORM _describe(stored, validate => true, normalized => false);
    END IF;

    IF importing THEN
        NEW.admitted_under := NULL;
        RETURN NEW;
    END IF;

    -- An override may fix the compatibility group, and so which versions are compared.
    overridden := _inherit(stored, NULL, settings.config - '{defaultMetadata,defaultRuleSet}'::text[]);
    IF (_unnumbered(overridden.metadata), overridden.rule_set)
       IS DISTINCT FROM (_unnumbered(stored.metadata), stored.rule_set) THEN
        RAISE EXCEPTION 'schema id % lacks the metadata or rules that subject "%" overrides', NEW.schema_id, NEW.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Register its text anew.';
    END IF;

    IF NEW.version IS NOT NULL THEN
        PERFORM _check_next_version(NEW.subject, NEW.version);
    END IF;
    NEW.version := _next_version(NEW.subject);
    NEW.admitted_under := coalesce(NEW.admitted_under, settings.compatibility);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._number_version IS 'internal: gives a new version its number and level';

CREATE FUNCTION schema_registry._check_version() RETURNS trigger
AS 'MODULE_PATHNAME', 'registry_check_trigger' LANGUAGE c SET search_path = schema_registry, pg_temp;
COMMENT ON FUNCTION schema_registry._check_version IS 'internal: refuses an incompatible version';

CREATE FUNCTION schema_registry._admit_version() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO subjects (name, changed_at) VALUES (NEW.subject, now()) ON CONFLICT DO NOTHING;

    -- A schema that is registered again replaces its soft-deleted version.
    IF NEW.admitted_under IS NOT NULL THEN
        DELETE FROM versions v
        WHERE v.schema_id = NEW.schema_id AND v.subject = NEW.subject
          AND CASE WHEN v.deleted THEN NOT EXISTS (SELECT FROM _referrers(v, deleted => true)) END;
    END IF;
    NEW.registered_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._admit_version IS 'internal: makes room for a version that passed its checks';
REVOKE ALL ON FUNCTION schema_registry._admit_version FROM PUBLIC;

CREATE TRIGGER insert_1_number BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._number_version();
CREATE TRIGGER insert_2_check BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL AND NEW.admitted_under IS NOT NULL)
    EXECUTE FUNCTION schema_registry._check_version();
CREATE TRIGGER insert_3_admit BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._admit_version();

CREATE FUNCTION schema_registry._guard_version() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    softly_deleted versions := OLD;
BEGIN
    softly_deleted.deleted := true;
    IF TG_OP = 'UPDATE' AND NEW IS DISTINCT FROM softly_deleted AND NEW IS DISTINCT FROM OLD THEN
        RAISE EXCEPTION 'version % of subject "%" cannot be changed', OLD.version, OLD.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  DETAIL = 'A version can only be marked as deleted.',
                  HINT = 'To bring back a deleted version, register its schema again.';
    END IF;
    PERFORM _check_writable(OLD.subject);
    IF TG_OP = 'DELETE' AND NOT OLD.deleted THEN
        RAISE EXCEPTION 'version % of subject "%" must be soft-deleted first', OLD.version, OLD.subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'version_not_soft_deleted';
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_version IS 'internal: allows only a soft delete, and then a permanent one';

CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.versions FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_version();

-- This fires when the statement is done, so referrers that go with their target do not count.
CREATE FUNCTION schema_registry._protect_referenced() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    referrer versions;
BEGIN
    SELECT * INTO referrer FROM _referrers(OLD, deleted => TG_OP = 'DELETE') LIMIT 1;
    IF FOUND THEN
        RAISE EXCEPTION 'version % of subject "%" is still referenced', OLD.version, OLD.subject
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = format('Version %s of subject "%s" refers to it.', referrer.version, referrer.subject),
                  HINT = 'schema_registry.referenced_by lists the versions to delete first.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._protect_referenced IS 'internal: refuses to delete a version that others need';

CREATE TRIGGER protect_from_update AFTER UPDATE ON schema_registry.versions FOR EACH ROW
    WHEN (NEW.deleted AND NOT OLD.deleted) EXECUTE FUNCTION schema_registry._protect_referenced();
CREATE TRIGGER protect_from_delete AFTER DELETE ON schema_registry.versions FOR EACH ROW
    EXECUTE FUNCTION schema_registry._protect_referenced();
/*
 * Finding versions, by number or by their schema.
 */

CREATE TYPE schema_registry.subject_version AS (
    subject text, version integer, schema_id integer, format text, definition text, refs jsonb);
COMMENT ON TYPE schema_registry.subject_version IS 'a version of a subject with its schema';

CREATE FUNCTION schema_registry._brief(entry schema_registry.history) RETURNS schema_registry.subject_version
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ROW((entry).subject, (entry).version, (entry).schema_id, (entry).format, (entry).definition,
           (entry).refs)::schema_registry.subject_version;
COMMENT ON FUNCTION schema_registry._brief IS 'internal: the main columns of a row of history';

CREATE FUNCTION schema_registry._entry(subject text, version integer) RETURNS schema_registry.history
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN (SELECT h FROM history h WHERE h.subject = subject COLLATE "C" AND h.version = version);
END
$$;
COMMENT ON FUNCTION schema_registry._entry IS 'internal: a row of history';

CREATE FUNCTION schema_registry._latest_schema(subject text) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    latest versions := _version(subject, NULL, deleted => false);
BEGIN
    RETURN (SELECT s FROM schemas s WHERE s.id = latest.schema_id);
END
$$;
COMMENT ON FUNCTION schema_registry._latest_schema IS 'internal: the schema of the latest live version, or NULL';

CREATE FUNCTION schema_registry._namesakes(subject text) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(SELECT s.name FROM subjects s
                 WHERE starts_with(s.name, ':.') AND _unqualified(s.name) = subject COLLATE "C" ORDER BY s.name);
END
$$;
COMMENT ON FUNCTION schema_registry._namesakes IS
    'internal: the subjects of other contexts that an unqualified one falls back to';

CREATE FUNCTION schema_registry.find_version(subject text, version integer DEFAULT NULL, deleted boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    result versions := _version(stored, version, deleted);
    namesake text;
BEGIN
    IF result.version IS NULL AND subject IS NOT NULL THEN
        FOREACH namesake IN ARRAY _namesakes(stored) LOOP
            result := _version(namesake, version, deleted);
            EXIT WHEN result.version IS NOT NULL;
        END LOOP;
        IF result.version IS NULL THEN
            PERFORM _existing_version(stored, version, deleted);
        END IF;
    END IF;
    RETURN _entry(result.subject, result.version);
END
$$;
COMMENT ON FUNCTION schema_registry.find_version IS
    'as get_version, but gives the whole row of history and can find a soft-deleted version';

CREATE FUNCTION schema_registry.get_version(subject text, version integer DEFAULT NULL)
RETURNS schema_registry.subject_version
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._brief(schema_registry.find_version(subject, version));
COMMENT ON FUNCTION schema_registry.get_version IS 'a live version of a subject, by default the latest';

CREATE FUNCTION schema_registry.latest_id(subject text) RETURNS integer
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (schema_registry.find_version(subject)).schema_id;
COMMENT ON FUNCTION schema_registry.latest_id IS 'the schema id of the latest live version of a subject';

/*
 * An identical schema comes first, then the newest of the same structure. That lets
 * a schema with everything inlined find the version that has references.
 */
CREATE FUNCTION schema_registry._match(
    subject text, candidate schema_registry.schemas, deleted boolean DEFAULT false, version integer DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
BEGIN
    RETURN (
        SELECT v.version
        FROM schemas s,
             -- OFFSET keeps the plan from walking the subject's whole history.
             LATERAL (SELECT * FROM versions v
                      WHERE v.schema_id = s.id AND v.subject = subject COLLATE "C" OFFSET 0) v
        WHERE s.structure = candidate.structure AND s.format = candidate.format
          AND (candidate.refs = '[]' OR (s.refs = candidate.refs AND s.ref_ids = candidate.ref_ids))
          AND (candidate.metadata IS NOT DISTINCT FROM s.metadata
               OR candidate.metadata IS NOT DISTINCT FROM _unnumbered(s.metadata))
          AND candidate.rule_set IS NOT DISTINCT FROM s.rule_set
          AND (candidate.id IS NULL OR s.id = candidate.id)
          AND (version IS NULL OR v.version = version)
          AND (deleted OR NOT v.deleted)
        ORDER BY v.deleted, _same_content(s, candidate) DESC, v.version DESC LIMIT 1);
END
$$;
COMMENT ON FUNCTION schema_registry._match IS 'internal: the version of a subject that has this schema, or NULL';

CREATE FUNCTION schema_registry._registered_as(
    subject text, candidate schema_registry.schemas, settings schema_registry.subjects, version integer DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN coalesce(
        CASE WHEN NOT settings.config ?| '{defaultMetadata,overrideMetadata,defaultRuleSet,overrideRuleSet}'
             THEN _match(subject, candidate, version => version) END,
        _match(subject, _inherit(candidate, _latest_schema(subject), settings.config), version => version));
END
$$;
COMMENT ON FUNCTION schema_registry._registered_as IS
    'internal: the live version that registering this schema would return, or NULL';

CREATE FUNCTION schema_registry._lookup(
    subject text, schema text, format text, refs jsonb, normalized boolean, metadata jsonb, rule_set jsonb,
    deleted boolean, inherit boolean)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    place text;
    settings subjects;
    candidate schemas;
    version integer;
BEGIN
    FOREACH place IN ARRAY stored || _namesakes(stored) LOOP
        CONTINUE WHEN _next_version(place) = 1;
        -- References that another context lacks only mean that the schema is not there.
        CONTINUE WHEN place <> stored AND EXISTS (
            SELECT FROM jsonb_array_elements(_clean_refs(refs)) ref
            WHERE _version(_qualify(ref ->> 'subject', place), (ref -> 'version')::integer, true) IS NULL);
        settings := _settings(place);
        candidate := _candidate(place, schema, format, refs, _normalizes(settings, normalized),
                                metadata, rule_set, validate => false);
        version := coalesce(_match(place, candidate, deleted),
                            CASE WHEN inherit THEN _registered_as(place, candidate, settings) END);
        IF version IS NOT NULL THEN
            RETURN _entry(place, version);
        END IF;
    END LOOP;
    PERFORM _check_exists(stored, deleted);
    RAISE EXCEPTION 'no version of subject "%" has this schema', stored
        USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
END
$$;
COMMENT ON FUNCTION schema_registry._lookup IS 'internal: the version that has a schema, in any context it may be in';

CREATE FUNCTION schema_registry.lookup_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, rule_set jsonb DEFAULT NULL, deleted boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._lookup(subject, schema, format, refs, normalized, metadata, rule_set, deleted,
                               inherit => false);
COMMENT ON FUNCTION schema_registry.lookup_version IS
    'as lookup, but matches metadata and rule set, gives the whole row of history and can find a soft-deleted version';

CREATE FUNCTION schema_registry.lookup(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false)
RETURNS schema_registry.subject_version
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._brief(schema_registry._lookup(subject, schema, format, refs, normalized, NULL, NULL,
                                                      deleted => false, inherit => true));
COMMENT ON FUNCTION schema_registry.lookup IS 'the live version of a subject that has this schema';
/*
 * Registering.
 *
 * These run as the caller and end in a plain INSERT, so the grants and triggers of
 * the versions table have the last word.
 */

CREATE FUNCTION schema_registry._import_version(subject text, candidate schema_registry.schemas, version integer)
RETURNS integer
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _import_schema(candidate);
    version := coalesce(version, _next_version(subject));
    IF (_version(subject, version, deleted => true)).version IS NOT NULL THEN
        RAISE EXCEPTION 'version % of subject "%" already exists', version, subject
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted';
    END IF;
    INSERT INTO versions (subject, version, schema_id) VALUES (subject, version, candidate.id);
    RETURN version;
END
$$;
COMMENT ON FUNCTION schema_registry._import_version IS 'internal: adds a version in IMPORT mode';

CREATE FUNCTION schema_registry._add_version(
    subject text, candidate schema_registry.schemas, settings schema_registry.subjects, version integer, force boolean)
RETURNS integer
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    latest schemas := _latest_schema(subject);
    numbered boolean := version IS NOT NULL
        OR coalesce(candidate.metadata, latest.metadata) -> 'properties' ? 'confluent:version';
    id integer;
BEGIN
    IF version > 0 THEN
        PERFORM _check_next_version(subject, version);
    END IF;
    version := _next_version(subject);
    candidate := _inherit(candidate, latest, settings.config);
    IF numbered THEN
        candidate.metadata := _merge_metadata(candidate.metadata, jsonb_build_object(
            'properties', jsonb_build_object('confluent:version', version::text)));
    END IF;

    id := _store_schema(subject, candidate);
    IF force THEN
        INSERT INTO versions (subject, schema_id, admitted_under) VALUES (subject, id, 'NONE');
    ELSE
        INSERT INTO versions (subject, schema_id) VALUES (subject, id);
    END IF;
    RETURN (SELECT max(v.version) FROM versions v
            WHERE v.schema_id = id AND v.subject = _add_version.subject COLLATE "C");
END
$$;
COMMENT ON FUNCTION schema_registry._add_version IS 'internal: adds the next version of a subject';

CREATE FUNCTION schema_registry.register_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, rule_set jsonb DEFAULT NULL, id integer DEFAULT NULL, version integer DEFAULT NULL,
    force boolean DEFAULT false)
RETURNS schema_registry.history
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    locked boolean;
    stored text;
    settings subjects;
    source schemas;
    candidate schemas;
    existing history;
BEGIN
    id := CASE WHEN id >= 0 THEN id END;
    version := nullif(version, 0);
    PERFORM _require(version IS NULL OR version >= -1, pg_catalog.format('version %s', version),
                     'Versions start at 1, and -1 means the next.', 'invalid_version');

    -- Most calls find their schema registered, and need neither the lock nor any privilege.
    FOREACH locked IN ARRAY ARRAY[false, true] LOOP
        IF locked THEN
            PERFORM _begin_change(admin => id IS NOT NULL AND settings.mode = 'IMPORT' OR force IS TRUE);
        END IF;
        stored := _subject(subject);
        PERFORM _check_name(stored);
        settings := _settings(stored);

        IF schema IS NULL THEN
            source := _latest_schema(stored);
            PERFORM _require(source.id IS NOT NULL, 'schema',
                             'None is given, and the subject has no version to take one from.');
        ELSE
            source.definition := schema;
            source.format := format;
            source.refs := refs;
        END IF;
        candidate := _candidate(stored, source.definition, source.format, source.refs,
                                _normalizes(settings, normalized), metadata, rule_set, validate => false);
        candidate.id := id;

        -- One expression has one snapshot, so the version that it finds cannot go before it is read.
        existing := _entry(stored, CASE
            WHEN settings.mode = 'IMPORT' THEN _match(stored, candidate, version => nullif(version, -1))
            WHEN version = -1 THEN _registered_as(stored, candidate, settings, (_version(stored, -1, false)).version)
            ELSE _registered_as(stored, candidate, settings, version) END);
        IF existing.version IS NOT NULL THEN
            RETURN existing;
        END IF;
    END LOOP;

    PERFORM _check_mode(settings, importing => id IS NOT NULL);
    IF id IS NOT NULL THEN
        version := _import_version(stored, candidate, nullif(version, -1));
    ELSE
        -- The text as it was given is validated, so that an error points into that.
        IF _validates(settings) THEN
            PERFORM _candidate(stored, source.definition, source.format, source.refs, false, NULL, NULL,
                               validate => true);
        END IF;
        version := _add_version(stored, candidate, settings, version, force);
    END IF;
    RETURN _entry(stored, version);
END
$$;
COMMENT ON FUNCTION schema_registry.register_version IS
    'as register, with metadata, a rule set, a chosen id or version, or no check; gives the row of history';

CREATE FUNCTION schema_registry.register(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(schema IS NOT NULL, 'schema', 'It must not be null.');
    RETURN (register_version(subject, schema, format, refs, normalized)).schema_id;
END
$$;
COMMENT ON FUNCTION schema_registry.register IS
    'adds a schema to a subject, unless it is there or is incompatible, and returns its id';
/*
 * Which versions a new schema is compared with, and the check as a dry run.
 */

-- src/registry/compatibility.c reads the result by position.
CREATE FUNCTION schema_registry._comparisons(subject text, metadata jsonb, chosen_level text, only_version integer)
RETURNS TABLE (version integer, schema_id integer, level text, backward boolean, forward boolean, lenient boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
#variable_conflict use_variable
DECLARE
    settings subjects := _settings(subject);
    property text;
BEGIN
    level := coalesce(chosen_level, settings.compatibility::text);
    IF level = 'NONE' THEN
        RETURN;
    END IF;
    backward := starts_with(level, 'BACKWARD') OR starts_with(level, 'FULL');
    forward := starts_with(level, 'FORWARD') OR starts_with(level, 'FULL');
    property := CASE WHEN level <> 'DENY_ALL' THEN settings.config ->> 'compatibilityGroup' END;
    lenient := settings.config @> '{"compatibilityPolicy": "LENIENT"}';

    -- The latest version is compared even if since_version is higher.
    RETURN QUERY
    SELECT v.version, v.schema_id, level, backward, forward, lenient
    FROM (SELECT v.version, v.schema_id, row_number() OVER (ORDER BY v.version DESC) AS age
          FROM versions v
          WHERE v.subject = subject COLLATE "C" AND NOT v.deleted AND only_version IN (0, v.version)
            AND (property IS NULL OR metadata -> 'properties' -> property IS NOT DISTINCT FROM
                 (SELECT s.metadata -> 'properties' -> property FROM schemas s WHERE s.id = v.schema_id))
          ORDER BY v.version DESC
          LIMIT CASE WHEN level NOT LIKE '%TRANSITIVE' THEN 1 END) v
    WHERE v.age = 1 OR v.version >= coalesce(settings.since_version, 1)
    ORDER BY v.version DESC;

    -- With nothing to compare, a row without a version still holds the format to the subject's own level.
    IF NOT FOUND AND (backward OR forward) AND (_own_settings(subject)).compatibility IS NOT NULL THEN
        RETURN NEXT;
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._comparisons IS 'internal: the versions that a new schema must fit, and how';

CREATE FUNCTION schema_registry._conflicts(subject text, candidate schema_registry.schemas, only_version integer)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
AS 'MODULE_PATHNAME', 'registry_conflicts' LANGUAGE c STABLE STRICT PARALLEL SAFE ROWS 5;
COMMENT ON FUNCTION schema_registry._conflicts IS 'internal: why a candidate does not fit a subject';

CREATE FUNCTION schema_registry._enforce(subject text, candidate schema_registry.schemas) RETURNS void
AS 'MODULE_PATHNAME', 'registry_enforce' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._enforce IS 'internal: refuses a candidate that does not fit a subject';

CREATE FUNCTION schema_registry._proposed(
    subject text, schema text, format text, refs jsonb, normalized boolean, metadata jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(subject);
BEGIN
    PERFORM _check_name(subject);
    PERFORM _resolve_refs(subject, refs, deleted => false, normalized => false);
    RETURN _inherit(_candidate(subject, schema, format, refs, _normalizes(settings, normalized), metadata, NULL,
                               _validates(settings)),
                    _latest_schema(subject), settings.config);
END
$$;
COMMENT ON FUNCTION schema_registry._proposed IS 'internal: a valid candidate, as registering would store it';

CREATE FUNCTION schema_registry._proposed_if_new(subject text, schema text, format text, refs jsonb)
RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := _settings(subject);
    candidate schemas := _candidate(subject, schema, format, refs, _normalizes(settings, false), NULL, NULL,
                                    validate => false);
BEGIN
    IF _registered_as(subject, candidate, settings) IS NOT NULL THEN
        RETURN NULL;
    END IF;
    RETURN _proposed(subject, schema, format, refs, false, NULL);
END
$$;
COMMENT ON FUNCTION schema_registry._proposed_if_new IS
    'internal: the candidate that register would check, or NULL if it would return an existing version';

CREATE FUNCTION schema_registry.check_compatibility(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]')
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT * FROM schema_registry._conflicts(
        schema_registry._subject(subject),
        schema_registry._proposed_if_new(schema_registry._subject(subject), schema, format, refs), 0);
END;
COMMENT ON FUNCTION schema_registry.check_compatibility IS
    'every incompatibility for which register would refuse a schema';

CREATE FUNCTION schema_registry.is_compatible(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]')
RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT EXISTS (SELECT FROM schema_registry.check_compatibility(subject, schema, format, refs));
COMMENT ON FUNCTION schema_registry.is_compatible IS 'whether register would find a schema compatible';

CREATE FUNCTION schema_registry.assert_compatible(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', must_exist boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
BEGIN
    IF must_exist IS NOT FALSE THEN
        PERFORM _check_exists(stored, deleted => false);
    END IF;
    PERFORM _enforce(stored, _proposed_if_new(stored, schema, format, refs));
END
$$;
COMMENT ON FUNCTION schema_registry.assert_compatible IS
    'raises the error that register would for an invalid or incompatible schema, and changes nothing';

CREATE FUNCTION schema_registry.check_version(
    subject text, schema text, format text DEFAULT 'AVRO', refs jsonb DEFAULT '[]', normalized boolean DEFAULT false,
    metadata jsonb DEFAULT NULL, against integer DEFAULT NULL)
RETURNS TABLE (version integer, direction text, path text, rule text, message text)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text := _subject(subject);
    only_version integer := CASE WHEN against IS NOT NULL
                                 THEN (_version(stored, against, deleted => false)).version END;
BEGIN
    IF against > 0 AND only_version IS NULL THEN
        RAISE EXCEPTION 'version % of subject "%" does not exist', against, stored
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'version_not_found';
    END IF;
    RETURN QUERY SELECT * FROM _conflicts(stored, _proposed(stored, schema, format, refs, normalized, metadata),
                                          coalesce(only_version, 0));
END
$$;
COMMENT ON FUNCTION schema_registry.check_version IS
    'as check_compatibility, but also for a registered schema, with metadata, or against one version (-1: the latest)';
/*
 * Changing and reading the level, mode and config of subjects and contexts.
 */

CREATE FUNCTION schema_registry._config_type(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{"alias": "string", "compatibilityGroup": "string", "compatibilityPolicy": "string",
         "normalize": "boolean", "validateFields": "boolean", "validateNewSchemas": "boolean",
         "validateRules": "boolean",
         "defaultMetadata": "object", "overrideMetadata": "object",
         "defaultRuleSet": "object", "overrideRuleSet": "object"}'::jsonb ->> key;
COMMENT ON FUNCTION schema_registry._config_type IS 'internal: the JSON type of a key of the config column';

CREATE FUNCTION schema_registry._is_config_key(key text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key IN ('compatibility', 'compatibilityLevel') OR schema_registry._config_type(key) IS NOT NULL;
COMMENT ON FUNCTION schema_registry._is_config_key IS 'internal: whether set_config takes a key';

CREATE FUNCTION schema_registry._clean_config(config jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    key text;
    value jsonb;
    result jsonb := '{}';
BEGIN
    PERFORM _require(jsonb_typeof(config) = 'object', 'config', 'A config is an object.', 'invalid_config');
    FOR key, value IN SELECT * FROM jsonb_each(config) LOOP
        PERFORM _require(_is_absent_or(value, _config_type(key)) AND _config_type(key) IS NOT NULL,
                         format('config key "%s"', key),
                         coalesce('It takes a JSON ' || _config_type(key) || '.', 'There is no such key.'),
                         'invalid_config');
        CONTINUE WHEN value = 'null';
        IF key = 'compatibilityPolicy' THEN
            value := to_jsonb(upper(value #>> '{}' COLLATE "C"));
            PERFORM _require(value IN ('"STRICT"', '"LENIENT"'), 'compatibility policy',
                             'The policies are STRICT and LENIENT.', 'invalid_config');
        ELSIF key LIKE '%Metadata' THEN
            value := _clean_metadata(value);
        ELSIF key LIKE '%RuleSet' THEN
            value := _clean_rule_set(value);
        END IF;
        result := result || jsonb_build_object(key, value);
    END LOOP;
    RETURN result;
END
$$;
COMMENT ON FUNCTION schema_registry._clean_config IS 'internal: a config, checked and spelled as it is stored';

-- Without chains, resolving a name twice gives the same subject as resolving it once.
CREATE FUNCTION schema_registry._check_alias(alias text, target text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(
        target = alias OR (_subject(target) = target AND NOT EXISTS (
            SELECT FROM subjects s
            WHERE s.config ? 'alias' AND s.name <> alias COLLATE "C" AND _subject(s.name) = alias COLLATE "C")),
        'alias', 'An alias cannot lead to another alias.', 'invalid_config');
END
$$;
COMMENT ON FUNCTION schema_registry._check_alias IS 'internal: refuses a chain of aliases';

CREATE FUNCTION schema_registry._guard_settings() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        NEW.name := _scope(NEW.name);
        PERFORM _require((NEW.name = _context(NEW.name)) = (TG_TABLE_NAME = 'contexts'),
                         format('name %s', to_json(NEW.name)),
                         'A name such as :.sales: belongs in contexts, and any other in subjects.', 'invalid_subject');
        IF NEW.name <> ':.__GLOBAL:' THEN
            PERFORM _check_name(NEW.name);
        END IF;
    ELSIF NEW.name <> OLD.name THEN
        RAISE EXCEPTION '"%" cannot be renamed', OLD.name
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted';
    ELSIF TG_OP = 'DELETE' AND TG_TABLE_NAME = 'subjects' AND _next_version(OLD.name) > 1 THEN
        RAISE EXCEPTION 'subject "%" still has versions', OLD.name
            USING ERRCODE = 'dependent_objects_still_exist', HINT = 'Use schema_registry.delete_subject.';
    END IF;

    -- The mode itself can always be changed.
    IF (NEW.compatibility, NEW.since_version, nullif(NEW.config, '{}'))
       IS DISTINCT FROM (OLD.compatibility, OLD.since_version, nullif(OLD.config, '{}')) THEN
        PERFORM _check_writable(coalesce(NEW.name, OLD.name));
    END IF;
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;

    PERFORM _require(NEW.since_version IS NULL OR (NEW.since_version > 0 AND NEW.compatibility::text LIKE '%TRANSITIVE'),
                     'since_version', 'It is a version number, and goes with a transitive level.',
                     'invalid_compatibility');
    NEW.config := _clean_config(NEW.config);
    IF NEW.config -> 'alias' IS DISTINCT FROM OLD.config -> 'alias' AND NEW.config ->> 'alias' <> '' THEN
        PERFORM _check_alias(NEW.name, _qualify(NEW.config ->> 'alias', NEW.name));
    END IF;
    NEW.changed_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_settings IS 'internal: checks a change to a subject or context';

CREATE TRIGGER admit BEFORE INSERT ON schema_registry.subjects FOR EACH ROW
    WHEN (NEW.changed_at IS NULL) EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.subjects FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.contexts FOR EACH ROW
    WHEN (NEW.changed_at IS NULL) EXECUTE FUNCTION schema_registry._guard_settings();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.contexts FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_settings();

CREATE FUNCTION schema_registry._edit_settings(subject text) RETURNS schema_registry.subjects
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _begin_change(admin => true);
    RETURN _own_settings(_scope(subject));
END
$$;
COMMENT ON FUNCTION schema_registry._edit_settings IS 'internal: takes the write lock, and gives the settings to change';

CREATE FUNCTION schema_registry._save_settings(own schema_registry.subjects) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    is_context boolean := own.name = _context(own.name);
    statement text;
BEGIN
    IF num_nonnulls(own.compatibility, own.since_version, own.mode, nullif(own.config, '{}')) = 0
       AND (is_context OR _next_version(own.name) = 1) THEN
        statement := 'DELETE FROM %I WHERE name = ($1).name';
    ELSIF own.changed_at IS NULL THEN
        statement := 'INSERT INTO %I SELECT ($1).*';
    ELSE
        statement := 'UPDATE %I SET compatibility = ($1).compatibility, since_version = ($1).since_version, '
                     'mode = ($1).mode, config = ($1).config WHERE name = ($1).name';
    END IF;
    EXECUTE format(statement, CASE WHEN is_context THEN 'contexts' ELSE 'subjects' END) USING own;
END
$$;
COMMENT ON FUNCTION schema_registry._save_settings IS 'internal: stores settings, and keeps no row that says nothing';

CREATE FUNCTION schema_registry._label(given text, labels text[], what text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    label text := upper(given COLLATE "C");
BEGIN
    PERFORM _require(label = ANY (labels), format('%s "%s"', what, given),
                     format('It is one of %s.', array_to_string(labels, ', ')), 'invalid_' || what);
    RETURN label;
END
$$;
COMMENT ON FUNCTION schema_registry._label IS 'internal: a level or mode given in any letter case';

CREATE FUNCTION schema_registry.set_compatibility(subject text, level text, since_version integer DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
BEGIN
    own.compatibility := _label(level, enum_range(NULL::compatibility)::text[], 'compatibility');
    own.since_version := since_version;
    PERFORM _save_settings(own);
END
$$;
COMMENT ON FUNCTION schema_registry.set_compatibility IS
    'sets the level of a subject, or the global one if subject is NULL; a NULL level is inherited again';

CREATE FUNCTION schema_registry.get_compatibility(subject text DEFAULT NULL) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._settings(schema_registry._scope(subject))).compatibility::text;
COMMENT ON FUNCTION schema_registry.get_compatibility IS
    'the level in force for a subject, or the global one if subject is NULL';

CREATE FUNCTION schema_registry._subjects_in(scope text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT s.name FROM schema_registry.subjects s
    WHERE scope COLLATE "C" IN (s.name, schema_registry._context(s.name), ':.__GLOBAL:');
END;
COMMENT ON FUNCTION schema_registry._subjects_in IS 'internal: the subjects that the settings of a scope reach';

CREATE FUNCTION schema_registry.set_mode(subject text, mode text, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
    before mode := (_settings(own.name)).mode;
BEGIN
    own.mode := _label(mode, enum_range(NULL::mode)::text[], 'mode');
    PERFORM _save_settings(own);

    IF own.mode = 'IMPORT' AND before <> 'IMPORT' AND force IS NOT TRUE THEN
        IF EXISTS (SELECT FROM versions v WHERE v.subject IN (SELECT _subjects_in(own.name)) AND NOT v.deleted) THEN
            RAISE EXCEPTION '"%" cannot enter IMPORT mode, because it has live versions', own.name
                USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                      HINT = 'Delete them first, or keep them with force => true.';
        END IF;
        DELETE FROM versions v WHERE v.subject IN (SELECT _subjects_in(own.name));
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry.set_mode IS
    'sets the mode of a subject, or the global one if subject is NULL; a NULL mode is inherited again';

CREATE FUNCTION schema_registry.get_mode(subject text DEFAULT NULL) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._settings(schema_registry._scope(subject))).mode::text;
COMMENT ON FUNCTION schema_registry.get_mode IS 'the mode in force for a subject, or the global one if subject is NULL';

CREATE FUNCTION schema_registry.get_config(subject text DEFAULT NULL, inherited boolean DEFAULT true) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    settings subjects := CASE WHEN inherited THEN _settings(_scope(subject)) ELSE _own_settings(_scope(subject)) END;
BEGIN
    RETURN nullif(jsonb_strip_nulls(jsonb_build_object('compatibilityLevel', settings.compatibility))
                  || settings.config, '{}');
END
$$;
COMMENT ON FUNCTION schema_registry.get_config IS
    'the config in force for a subject, or only its own, which is NULL if it has none';

CREATE FUNCTION schema_registry.set_config(subject text, config jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
    level_keys text[] := '{compatibility,compatibilityLevel}';
    level compatibility;
BEGIN
    PERFORM _require(jsonb_typeof(config) = 'object', 'config', 'A config is an object.', 'invalid_config');
    PERFORM _check_writable(own.name);
    IF config ?| level_keys THEN
        level := _label(coalesce(config ->> 'compatibility', config ->> 'compatibilityLevel'),
                        enum_range(NULL::compatibility)::text[], 'compatibility');
        own.since_version := CASE WHEN level = own.compatibility THEN own.since_version END;
        own.compatibility := level;
    END IF;
    own.config := _clean_config(own.config || (config - level_keys));
    PERFORM _save_settings(own);
    RETURN get_config(subject, inherited => false);
END
$$;
COMMENT ON FUNCTION schema_registry.set_config IS
    'merges keys into the config of a subject, where null clears one, and returns its own config';

CREATE FUNCTION schema_registry.delete_config(subject text) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    own subjects := _edit_settings(subject);
BEGIN
    PERFORM _check_writable(own.name);
    own.compatibility := NULL;
    own.since_version := NULL;
    own.config := '{}';
    PERFORM _save_settings(own);
END
$$;
COMMENT ON FUNCTION schema_registry.delete_config IS 'makes a subject inherit its level and config again';
/*
 * Deleting versions and subjects: softly, then permanently.
 *
 * The triggers on versions check the mode and references. No schema is deleted.
 */

CREATE FUNCTION schema_registry._check_stage(what text, kind text, deleted boolean, permanent boolean) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF permanent AND NOT deleted THEN
        RAISE EXCEPTION '% must be soft-deleted first', what
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = kind || '_not_soft_deleted',
                  HINT = 'Delete it once without permanent => true.';
    ELSIF deleted AND NOT permanent THEN
        RAISE EXCEPTION '% is already soft-deleted', what
            USING ERRCODE = 'undefined_object', CONSTRAINT = kind || '_soft_deleted',
                  HINT = 'Use permanent => true to remove it for good.';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_stage IS 'internal: refuses a delete that is out of order';

CREATE FUNCTION schema_registry._forget_if_empty(subject text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM schema_registry.subjects s
    WHERE s.name = subject COLLATE "C" AND schema_registry._next_version(subject) = 1;
END;
COMMENT ON FUNCTION schema_registry._forget_if_empty IS 'internal: drops the settings of a subject with its last version';

CREATE FUNCTION schema_registry.delete_version(subject text, version integer, permanent boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    target versions;
BEGIN
    PERFORM _begin_change(admin => true);
    target := _existing_version(_subject(subject), version, deleted => true);
    PERFORM _check_stage(format('version %s of subject "%s"', target.version, target.subject), 'version',
                         target.deleted, permanent);
    IF permanent THEN
        DELETE FROM versions v WHERE v.subject = target.subject AND v.version = target.version;
        PERFORM _forget_if_empty(target.subject);
    ELSE
        UPDATE versions v SET deleted = true WHERE v.subject = target.subject AND v.version = target.version;
    END IF;
    RETURN target.version;
END
$$;
COMMENT ON FUNCTION schema_registry.delete_version IS
    'soft-deletes a version (-1: the latest), or removes a soft-deleted one; returns its number';

CREATE FUNCTION schema_registry.delete_subject(subject text, permanent boolean DEFAULT false) RETURNS integer[]
LANGUAGE plpgsql STRICT SET search_path = schema_registry, pg_temp AS $$
DECLARE
    stored text COLLATE "C";
    numbers integer[];
BEGIN
    PERFORM _begin_change(admin => true);
    stored := _subject(subject);
    PERFORM _check_exists(stored, deleted => true);
    PERFORM _check_stage(format('subject "%s"', stored), 'subject',
                         (_version(stored, NULL, deleted => false)).version IS NULL, permanent);

    numbers := ARRAY(SELECT v.version FROM versions v WHERE v.subject = stored AND v.deleted = permanent
                     ORDER BY v.version);
    IF permanent THEN
        DELETE FROM versions v WHERE v.subject = stored;
        PERFORM _forget_if_empty(stored);
    ELSE
        UPDATE versions v SET deleted = true WHERE v.subject = stored AND NOT v.deleted;
    END IF;
    RETURN numbers;
END
$$;
COMMENT ON FUNCTION schema_registry.delete_subject IS
    'soft-deletes every version of a subject, or removes a soft-deleted subject; returns the version numbers';
/*
 * Exporting schemas, in the form of Confluent's GET /schemas.
 */

CREATE FUNCTION schema_registry.export(after_id integer DEFAULT NULL, max_ids integer DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(max_ids IS NULL OR max_ids >= 0, 'max_ids', 'It must not be negative.');
    RETURN (
        SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'subject', v.subject,
            'version', v.version,
            'deleted', v.deleted,
            'id', s.id,
            'guid', s.guid,
            'schemaType', s.format,
            'schema', s.definition,
            'references', nullif(s.refs, '[]'),
            'metadata', s.metadata,
            'ruleSet', s.rule_set,
            -- The rest is ours, and appears only where an import could not work it out.
            'referenceIds', CASE WHEN v.subject IS NULL THEN nullif(s.ref_ids, '{}') END,
            'ownsGuid', nullif(s.owns_guid, true),
            'ownsFingerprint', CASE WHEN s.fingerprint IS NOT NULL THEN nullif(s.owns_fingerprint, true) END
        )) ORDER BY s.id, v.subject, v.version), '[]')
        FROM (SELECT * FROM schemas s WHERE s.id > coalesce(after_id, -1) ORDER BY s.id LIMIT max_ids) s
        LEFT JOIN versions v ON v.schema_id = s.id);
END
$$;
COMMENT ON FUNCTION schema_registry.export IS
    'every version, and every id that none holds, in order of id; after_id and max_ids select a page';
/*
 * Importing schemas with their ids and version numbers.
 *
 * What another registry admitted is not judged again: the rows are inserted
 * complete, which only an admin can do. A schema must still parse, leniently.
 */

CREATE FUNCTION schema_registry._import_schema(candidate schema_registry.schemas) RETURNS boolean
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored schemas;
BEGIN
    SELECT * INTO stored FROM schemas s WHERE s.id = candidate.id;
    IF NOT FOUND THEN
        candidate := _admitted(candidate);
        INSERT INTO schemas SELECT (candidate).*;
    ELSIF NOT _same_content(stored, candidate) THEN
        RAISE EXCEPTION 'schema id % already belongs to a different schema', candidate.id
            USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted',
                  HINT = 'An id is never reassigned. Import schemas whose ids collide into a database of their own.';
    END IF;
    RETURN stored.id IS NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._import_schema IS 'internal: stores a schema under its own id; false if it is there';

CREATE FUNCTION schema_registry._check_entry(entry jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM _require(_is_integer(entry -> 'id', 0) AND jsonb_typeof(entry -> 'schema') = 'string', 'entry',
                     'An entry is an object with a number "id" and a string "schema".');
    IF entry ?| '{subject,version}' THEN
        PERFORM _require(jsonb_typeof(entry -> 'subject') = 'string' AND _is_integer(entry -> 'version', 1), 'entry',
                         'A version needs a string "subject" and a "version" from 1.');
        PERFORM _check_name(_canonical(entry ->> 'subject'));
    END IF;
    PERFORM _require(_is_absent_or(entry -> 'deleted', 'boolean') AND _is_absent_or(entry -> 'ts', 'number'), 'entry',
                     '"deleted" is a boolean, and "ts" a number of milliseconds.');
    IF entry ? 'referenceIds' THEN
        PERFORM _require(jsonb_array_length(entry -> 'referenceIds')
                         = jsonb_array_length(_clean_refs(entry -> 'references')),
                         'entry', '"referenceIds" has an id for each reference.');
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._check_entry IS 'internal: refuses a malformed entry of an import';

CREATE FUNCTION schema_registry._version_key(subject text, version text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN version || ' ' || subject;
COMMENT ON FUNCTION schema_registry._version_key IS 'internal: a version as the key of a JSON object';

CREATE FUNCTION schema_registry._entry_ref_ids(entry jsonb, incoming jsonb) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    ref jsonb;
    target text;
    id integer;
    ids integer[] := '{}';
BEGIN
    FOR ref IN SELECT jsonb_array_elements(_clean_refs(entry -> 'references')) LOOP
        PERFORM _require(ref -> 'version' <> '-1', 'reference', 'An imported reference needs its version number.');
        target := _qualify(ref ->> 'subject', entry ->> 'subject');
        id := coalesce((entry -> 'referenceIds' ->> cardinality(ids))::integer,
                       (incoming ->> _version_key(target, ref ->> 'version'))::integer,
                       (_version(target, (ref -> 'version')::integer, deleted => true)).schema_id);
        IF id IS NULL THEN
            RAISE EXCEPTION 'reference "%" names version % of subject "%", which does not exist',
                ref ->> 'name', ref -> 'version', target
                USING ERRCODE = 'undefined_object', HINT = 'Import it first, or in the same call.';
        END IF;
        ids := ids || id;
    END LOOP;
    RETURN ids;
END
$$;
COMMENT ON FUNCTION schema_registry._entry_ref_ids IS
    'internal: the ids that an entry refers to, among the incoming versions and the stored ones';

CREATE FUNCTION schema_registry._entry_candidate(entry jsonb, ref_ids integer[]) RETURNS schema_registry.schemas
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    candidate schemas;
BEGIN
    candidate.id := entry -> 'id';
    candidate.format := entry ->> 'schemaType';
    candidate.definition := entry ->> 'schema';
    candidate.refs := _clean_refs(entry -> 'references');
    candidate.ref_ids := ref_ids;
    candidate.metadata := entry -> 'metadata';
    candidate.rule_set := entry -> 'ruleSet';
    candidate := _parsed(candidate, validate => false, normalized => false);

    -- Messages carry the GUID that the other registry made from its own reprint.
    candidate.definition := entry ->> 'schema';
    candidate.guid := entry ->> 'guid';
    candidate.owns_guid := entry ->> 'ownsGuid';
    candidate.owns_fingerprint := entry ->> 'ownsFingerprint';
    RETURN candidate;
END
$$;
COMMENT ON FUNCTION schema_registry._entry_candidate IS 'internal: the schema of an entry';

CREATE FUNCTION schema_registry._import_entry(entry jsonb, ref_ids integer[]) RETURNS boolean
LANGUAGE plpgsql
SET search_path = schema_registry, pg_temp SET enable_seqscan = off AS $$
DECLARE
    stored text := _canonical(entry ->> 'subject');
    candidate schemas := _entry_candidate(entry, ref_ids);
    added boolean := _import_schema(candidate);
    holder integer;
BEGIN
    IF stored IS NOT NULL THEN
        holder := (_version(stored, (entry -> 'version')::integer, deleted => true)).schema_id;
        IF holder <> candidate.id THEN
            RAISE EXCEPTION 'version % of subject "%" already has schema id %', entry -> 'version', stored, holder
                USING ERRCODE = 'object_not_in_prerequisite_state', CONSTRAINT = 'operation_not_permitted';
        ELSIF holder IS NULL THEN
            INSERT INTO subjects (name, changed_at) VALUES (stored, now()) ON CONFLICT DO NOTHING;
            INSERT INTO versions (subject, version, schema_id, deleted, registered_at)
            VALUES (stored, (entry -> 'version')::integer, candidate.id, entry @> '{"deleted": true}',
                    coalesce(to_timestamp((entry -> 'ts')::float8 / 1000), now()));
            added := true;
        END IF;
    END IF;
    IF added THEN
        PERFORM _check_writable(coalesce(stored, ':.:'));
    END IF;
    RETURN added;
END
$$;
COMMENT ON FUNCTION schema_registry._import_entry IS 'internal: stores an entry; false if it is there';

CREATE FUNCTION schema_registry.import(entries jsonb) RETURNS integer
LANGUAGE plpgsql STRICT
SET search_path = schema_registry, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    place integer;
    entry jsonb;
    incoming jsonb;
    pending integer[];
    waiting integer[];
    ref_ids integer[];
    added integer := 0;
    message text;
    detail text;
    hint text;
    fault text;
BEGIN
    PERFORM _begin_change(admin => true);
    PERFORM _require(jsonb_typeof(entries) = 'array', 'entries', 'They are an array, as export returns it.');
    entries := jsonb_strip_nulls(entries);

    BEGIN
        FOR entry, place IN SELECT e, n - 1 FROM jsonb_array_elements(entries) WITH ORDINALITY given (e, n) LOOP
            PERFORM _check_entry(entry);
        END LOOP;
        SELECT array_agg(n - 1 ORDER BY e -> 'id', n),
               jsonb_object_agg(_version_key(_canonical(e ->> 'subject'), e ->> 'version'), e -> 'id')
                   FILTER (WHERE e ? 'subject')
        INTO pending, incoming FROM jsonb_array_elements(entries) WITH ORDINALITY given (e, n);

        -- A schema parses only after those it refers to. Ids mostly follow that order, so one round is usual.
        WHILE pending <> '{}' LOOP
            waiting := '{}';
            FOREACH place IN ARRAY pending LOOP
                entry := entries -> place;
                ref_ids := _entry_ref_ids(entry, incoming);
                IF EXISTS (SELECT FROM unnest(ref_ids) wanted
                           WHERE (SELECT s.id FROM schemas s WHERE s.id = wanted) IS NULL) THEN
                    waiting := array_append(waiting, place);
                ELSIF _import_entry(entry, ref_ids) THEN
                    added := added + 1;
                END IF;
            END LOOP;
            IF waiting = pending THEN
                RAISE EXCEPTION 'references form a cycle, or name a schema id that does not exist'
                    USING ERRCODE = 'undefined_object';
            END IF;
            pending := waiting;
        END LOOP;
    EXCEPTION WHEN data_exception OR undefined_object OR object_not_in_prerequisite_state OR program_limit_exceeded THEN
        GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT,
                                fault = CONSTRAINT_NAME;
        RAISE EXCEPTION '%', message
            USING ERRCODE = SQLSTATE, CONSTRAINT = fault,
                  DETAIL = rtrim(format('Entry $[%s]%s. %s', place, ', schema id ' || (entries -> place -> 'id')::text,
                                        detail)),
                  HINT = ltrim(hint || ' Nothing was imported.');
    END;

    -- Repeating an import brings along what the other registry has soft-deleted since.
    UPDATE versions v SET deleted = true
    FROM jsonb_array_elements(entries) e
    WHERE e @> '{"deleted": true}' AND v.subject = _canonical(e ->> 'subject')
      AND v.version = (e -> 'version')::integer AND NOT v.deleted;
    RETURN added;
END
$$;
COMMENT ON FUNCTION schema_registry.import IS
    'stores the result of export or of Confluent''s GET /schemas, keeping ids and versions; returns how many entries were new';
/*
 * Writers and admins.
 *
 * Access is plain grants, so pg_dump carries it and role membership passes it on.
 * A writer gets no column that a trigger would take on trust.
 */

CREATE FUNCTION schema_registry.grant_writer(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    EXECUTE format('GRANT EXECUTE ON FUNCTION _lock, _store_schema TO %I', role);
    EXECUTE format('GRANT INSERT (format, definition, refs, metadata, rule_set) ON schemas TO %I', role);
    EXECUTE format('GRANT INSERT (subject, schema_id) ON versions TO %I', role);
    EXECUTE format('GRANT INSERT (group_name, schema_id, codec, message) ON encodings TO %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.grant_writer IS 'lets a role register schemas';
REVOKE ALL ON FUNCTION schema_registry.grant_writer FROM PUBLIC;

CREATE FUNCTION schema_registry.grant_admin(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM grant_writer(role);
    EXECUTE format('GRANT INSERT ON schemas, id_floors, encodings TO %I', role);
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON subjects, contexts, versions TO %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.grant_admin IS 'lets a role register, configure, delete and import';
REVOKE ALL ON FUNCTION schema_registry.grant_admin FROM PUBLIC;

CREATE FUNCTION schema_registry.revoke_access(role name) RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    EXECUTE format('REVOKE EXECUTE ON FUNCTION _lock, _lock_first, _store_schema, _admit_version, '
                   'register_format, _forget_formats FROM %I', role);
    EXECUTE format('REVOKE INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER ON ALL TABLES IN SCHEMA schema_registry FROM %I',
                   role);
    EXECUTE format('REVOKE CREATE ON SCHEMA schema_registry FROM %I', role);
END
$$;
COMMENT ON FUNCTION schema_registry.revoke_access IS 'takes back what grant_writer and grant_admin gave';
REVOKE ALL ON FUNCTION schema_registry.revoke_access FROM PUBLIC;

/*
 * Column grants cover only the columns that an INSERT names. They do not cover those
 * that are filled by the defaults of a view, and anyone can put a view over a table.
 */
CREATE FUNCTION schema_registry._require_admin() RETURNS trigger
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT has_table_privilege(TG_RELID, 'INSERT') THEN
        RAISE EXCEPTION 'permission denied for table %', TG_TABLE_NAME
            USING ERRCODE = 'insufficient_privilege',
                  DETAIL = 'Only an admin may supply a column that the registry fills in.';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._require_admin IS 'internal: refuses a role that may not fill every column';

-- The name makes these fire before the triggers that fill the columns.
CREATE TRIGGER access BEFORE INSERT ON schema_registry.schemas FOR EACH ROW
    WHEN (num_nonnulls(NEW.id, NEW.created_at) > 0) EXECUTE FUNCTION schema_registry._require_admin();
CREATE TRIGGER access BEFORE INSERT ON schema_registry.versions FOR EACH ROW
    WHEN (num_nonnulls(NEW.version, NEW.admitted_under, NEW.registered_at) > 0
          OR NEW.deleted OR NEW.registered_by <> CURRENT_USER)
    EXECUTE FUNCTION schema_registry._require_admin();
/*
 * Framed messages, in any format.
 *
 * Decoding by id is IMMUTABLE because ids are forever, and an unknown one raises an error.
 * The functions that return NULL instead are only STABLE: the id may be registered later.
 */

CREATE FUNCTION schema_registry.decode(message bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode(bytea) IS
    'a framed message as it was written; NULL for a tombstone';

CREATE FUNCTION schema_registry.decode(message bytea, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode(bytea, integer) IS
    'a framed message, resolved to a reader schema';

CREATE FUNCTION schema_registry.try_decode(message bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.try_decode(bytea) IS
    'as decode, but NULL for a message that does not decode';

CREATE FUNCTION schema_registry.try_decode(message bytea, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.try_decode(bytea, integer) IS
    'as decode, but NULL for a message that does not decode';

CREATE FUNCTION schema_registry.decode_error(message bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode_error(bytea) IS
    'why a message does not decode, or NULL if it does';

CREATE FUNCTION schema_registry.decode_error(message bytea, reader_id integer) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.decode_error(bytea, integer) IS
    'why a message does not decode for that reader, or NULL if it does';

CREATE FUNCTION schema_registry.extract_path(message bytea, VARIADIC path text[]) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_extract_path' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.extract_path(bytea, text[]) IS
    'the value at a path in a framed message';

CREATE FUNCTION schema_registry.extract_path_text(message bytea, VARIADIC path text[]) RETURNS text
    AS 'MODULE_PATHNAME', 'registry_extract_path_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 40
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.extract_path_text(bytea, text[]) IS
    'the value at a path in a framed message, as text';

CREATE FUNCTION schema_registry.schema_id(message bytea) RETURNS integer
    AS 'MODULE_PATHNAME', 'registry_schema_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION schema_registry.schema_id(bytea) IS
    'the id of the schema that a framed message names';

CREATE FUNCTION schema_registry.payload(message bytea) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_payload' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION schema_registry.payload(bytea) IS
    'the bare value inside a framed message';

CREATE FUNCTION schema_registry.encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.encode(jsonb, integer) IS
    'a value as a message in Confluent''s framing';

CREATE FUNCTION schema_registry.encode(value jsonb, schema_id integer, message text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.encode(jsonb, integer, text) IS
    'a value as the named Protobuf message, in Confluent''s framing';
-- Messages as rows of a given type. These are not strict, as base is mostly NULL.

CREATE FUNCTION schema_registry.populate_record(base anyelement, message bytea, reader_id int DEFAULT NULL)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_populate_record'
LANGUAGE c STABLE PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry.populate_record(anyelement, bytea, int) IS
    'decode a framed message into a row of the type of base';

CREATE FUNCTION schema_registry.try_populate_record(base anyelement, message bytea, reader_id int DEFAULT NULL)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'schema_registry_try_populate_record'
LANGUAGE c STABLE PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry.try_populate_record(anyelement, bytea, int) IS
    'as populate_record, but NULL for a message that does not decode or does not fit';
-- Which columns a typed view has, and what they are called.

CREATE FUNCTION schema_registry._schema_fields(schema_id int, path text[])
RETURNS TABLE (field text, type text, doc text, aliases text[])
AS 'MODULE_PATHNAME', 'schema_registry_schema_fields'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION schema_registry._schema_fields(int, text[]) IS
    'internal: the fields of the record at a path, with their SQL types';

CREATE FUNCTION schema_registry._view_origins(view regclass)
RETURNS TABLE (attnum smallint, kind text, origin text)
AS 'MODULE_PATHNAME', 'schema_registry_view_origins'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION schema_registry._view_origins(regclass) IS
    'internal: what each column of a typed view shows';

CREATE TYPE schema_registry._view_column AS (
    kind text,       -- source, field or reason
    origin text,     -- the name of the source's column or of the field
    type text,
    doc text,
    old_attnum smallint,  -- the column that shows the same in the existing view
    name text
);

COMMENT ON TYPE schema_registry._view_column IS 'internal: a column of a typed view';

CREATE FUNCTION schema_registry._free_name(wanted text, taken text[])
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    candidate text := wanted::name;
    attempt int := 1;
    suffix text;
BEGIN
    WHILE candidate = ANY (taken) LOOP
        attempt := attempt + 1;
        suffix := '_' || attempt;
        -- The cast cuts between characters; the suffix in front reserves its own room.
        candidate := substr((suffix || wanted)::name, length(suffix) + 1) || suffix;
    END LOOP;
    RETURN candidate;
END
$$;

COMMENT ON FUNCTION schema_registry._free_name(text, text[]) IS
    'internal: a name cut to the length of an identifier, and numbered if it is taken';

-- A column that the existing view has keeps its name, so that a name never passes
-- from one field to another. It follows a field that is renamed with an alias.
CREATE FUNCTION schema_registry._name_columns(
    columns schema_registry._view_column[], message_column name)
RETURNS schema_registry._view_column[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    taken text[] := ARRAY(SELECT c.name FROM unnest(columns) c WHERE c.name IS NOT NULL);
    unnamed record;
    chosen text;
BEGIN
    -- Those that can have their own name choose first.
    FOR unnamed IN
        SELECT ordinality, kind, wanted, wanted = '' OR wanted = ANY (taken) OR row_number() OVER claims > 1 AS clashes
        FROM unnest(columns) WITH ORDINALITY, coalesce(origin, 'decode_error') wanted
        WHERE name IS NULL
        WINDOW claims AS (PARTITION BY wanted ORDER BY array_position('{source,reason,field}', kind))
        ORDER BY clashes, wanted::name::text <> wanted, ordinality
    LOOP
        chosen := schema_registry._free_name(
            CASE WHEN unnamed.clashes AND unnamed.kind <> 'source' THEN message_column || '_' ELSE '' END
                || unnamed.wanted,
            taken);
        IF chosen <> unnamed.wanted THEN
            RAISE NOTICE '% "%" is shown as column "%"',
                CASE unnamed.kind WHEN 'field' THEN 'field' ELSE 'column' END, unnamed.wanted, chosen;
        END IF;
        columns[unnamed.ordinality].name := chosen;
        taken := taken || chosen;
    END LOOP;
    RETURN columns;
END
$$;

COMMENT ON FUNCTION schema_registry._name_columns(schema_registry._view_column[], name) IS
    'internal: give each column of a typed view that has no name one of its own';

-- The columns of the existing view come first, as a view can only grow at its end.
CREATE FUNCTION schema_registry._view_columns(
    existing regclass, source regclass, message_column name, reader_id int, path text[])
RETURNS schema_registry._view_column[]
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    WITH wanted (kind, origin, type, doc, aliases, place) AS (
        SELECT 'source', attname::text COLLATE "default", format_type(atttypid, atttypmod),
               col_description(source, attnum), '{}'::text[], attnum
        FROM pg_attribute
        WHERE attrelid = source AND attnum > 0 AND NOT attisdropped AND attname <> message_column
      UNION ALL
        SELECT 'field', * FROM schema_registry._schema_fields(reader_id, path) WITH ORDINALITY
      UNION ALL
        SELECT 'reason', NULL, 'text', 'why the message could not be read; NULL if it could', '{}', 1
    ),
    shown AS (
        SELECT o.*, a.attname::text COLLATE "default" AS name
        FROM schema_registry._view_origins(existing) o
        JOIN pg_attribute a ON a.attrelid = existing AND a.attnum = o.attnum
    ),
    -- Each old column goes to the field of its name, or else to one with that alias.
    heirs AS (
        SELECT DISTINCT ON (s.attnum) s.attnum, s.name, w.kind, w.place,
               w.origin IS DISTINCT FROM s.origin AS renamed
        FROM shown s
        JOIN wanted w ON w.kind = s.kind AND (w.origin IS NOT DISTINCT FROM s.origin OR s.origin = ANY (w.aliases))
        ORDER BY s.attnum, renamed, w.place
    ),
    matched AS (
        SELECT DISTINCT ON (kind, place)
               kind, place, w.origin, w.type, w.doc, h.attnum, CASE WHEN NOT h.renamed THEN h.name END AS name
        FROM wanted w LEFT JOIN heirs h USING (kind, place)
        ORDER BY kind, place, h.renamed, h.attnum
    )
    SELECT schema_registry._name_columns(
        array_agg((kind, origin, type, doc, attnum, name)::schema_registry._view_column
                  ORDER BY attnum, array_position('{source,field,reason}', kind), place),
        message_column)
    FROM matched
$$;

COMMENT ON FUNCTION schema_registry._view_columns(regclass, regclass, name, int, text[]) IS
    'internal: the columns that a typed view is to have';

-- Giving an existing view a new query without losing what hangs on it.

-- CREATE OR REPLACE VIEW resets the options that it does not repeat.
CREATE FUNCTION schema_registry._view_statement(view regclass, query text)
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE OR REPLACE VIEW %s %s AS %s', view,
                  'WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')', query)
    FROM pg_class, pg_options_to_table(reloptions)
    WHERE oid = view
$$;

COMMENT ON FUNCTION schema_registry._view_statement(regclass, text) IS
    'internal: the statement that gives a view another query and keeps its options';

CREATE FUNCTION schema_registry._view_attachments(view regclass, kept_columns text[])
RETURNS SETOF text
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('ALTER VIEW %s OWNER TO %s', view, relowner::regrole) FROM pg_class WHERE oid = view
  UNION ALL
    SELECT format('COMMENT ON VIEW %s IS %L', view, obj_description(view, 'pg_class'))
  UNION ALL
    SELECT format('COMMENT ON COLUMN %s.%I IS %L', view, attname, col_description(view, attnum))
    FROM pg_attribute
    WHERE attrelid = view AND attname = ANY (kept_columns)
  UNION ALL
    SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, column_list, view,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM (SELECT NULL, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = view
          UNION ALL
          SELECT format('(%I)', attname), attacl FROM pg_attribute
          WHERE attrelid = view AND attname = ANY (kept_columns)) grants (column_list, acl),
         aclexplode(acl)
  UNION ALL
    SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', view, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    WHERE adrelid = view AND attname = ANY (kept_columns)
  UNION ALL
    SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = view
  UNION ALL
    SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = view AND rulename <> '_RETURN'
$$;

COMMENT ON FUNCTION schema_registry._view_attachments(regclass, text[]) IS
    'internal: the statements that move grants, comments, rules and the like to a view''s successor';

-- Parsing a constant of an array, row or range type runs the checks of any domain inside it.
CREATE FUNCTION schema_registry._check_safe_to_parse(catalog regclass, object oid)
RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    untrusted record;
BEGIN
    SELECT t.oid::regtype AS type, t.typowner::regrole AS owner INTO untrusted
    FROM pg_depend d JOIN pg_type t ON d.refclassid = 'pg_type'::regclass AND t.oid = d.refobjid
    WHERE d.classid = catalog AND d.objid = object AND (t.typelem <> 0 OR t.typtype IN ('c', 'r', 'm'))
      AND NOT pg_has_role(t.typowner, CURRENT_USER, 'USAGE');
    IF FOUND THEN
        RAISE EXCEPTION 'cannot define % again', pg_describe_object(catalog, object, 0)
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = format('It uses type %s, through which role %s could run code with your privileges.',
                                  untrusted.type, untrusted.owner),
                  HINT = 'Call create_view as that role, or drop the object first.';
    END IF;
    RETURN true;
END
$$;

COMMENT ON FUNCTION schema_registry._check_safe_to_parse(regclass, oid) IS
    'internal: true, or an error if defining an object again could run the code of a less trusted role';

-- A view cannot lose a column or change a column's type. So a new view takes its
-- name, and the views that read the old one are defined again, over the new one.
-- One that passes on a retyped column is rebuilt in its turn. The settings make
-- constants print exactly.
CREATE FUNCTION schema_registry._rebuild_view(view regclass, query text, kept_columns text[])
RETURNS void
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
SET DateStyle = ISO
SET extra_float_digits = 3
SET array_nulls = on
AS $$
DECLARE
    view_name text := view;
    creation text := schema_registry._view_statement(view, query);
    attachments text[] := ARRAY(SELECT schema_registry._view_attachments(view, kept_columns));
    dependents jsonb;  -- queries by name, as a rebuild further down changes oids
    dependent record;
    retired name := 'retired_view_' || view::oid;
    statement text;
    detail text;
BEGIN
    PERFORM schema_registry._check_safe_to_parse(tableoid, oid)
    FROM (SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = view
          UNION ALL SELECT tableoid, oid FROM pg_trigger WHERE tgrelid = view
          UNION ALL SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = view AND rulename <> '_RETURN') attached;

    -- One statement has one snapshot, so the query that is checked is the one that is printed.
    SELECT jsonb_object_agg(c.oid::regclass::text, pg_get_viewdef(c.oid))
               FILTER (WHERE schema_registry._check_safe_to_parse(own.tableoid, own.oid))
    INTO dependents
    FROM pg_class c JOIN pg_rewrite own ON own.ev_class = c.oid AND own.rulename = '_RETURN'
    WHERE c.relkind = 'v' AND c.oid <> view AND c.oid IN (
        SELECT r.ev_class
        FROM pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = view);

    EXECUTE format('ALTER VIEW %s RENAME TO %I', view, retired);
    EXECUTE creation;

    -- Default privileges may have granted what had been revoked.
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', view_name,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_class, aclexplode(relacl)
        WHERE oid = view_name::regclass AND grantee <> relowner
    LOOP
        EXECUTE statement;
    END LOOP;

    BEGIN
        FOREACH statement IN ARRAY attachments LOOP
            EXECUTE statement;
        END LOOP;
        FOR dependent IN SELECT key AS name, value AS query FROM jsonb_each_text(dependents) LOOP
            statement := schema_registry._view_statement(dependent.name::regclass, dependent.query);
            BEGIN
                EXECUTE statement;
            EXCEPTION WHEN invalid_table_definition THEN
                PERFORM schema_registry._rebuild_view(
                    dependent.name::regclass, dependent.query,
                    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = dependent.name::regclass));
            END;
        END LOOP;
        statement := NULL;
        EXECUTE format('DROP VIEW %s', view);
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR dependent_objects_still_exist THEN
        IF SQLSTATE = '2BP01' AND statement IS NOT NULL THEN
            RAISE;  -- from further down, and already explained
        END IF;
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE EXCEPTION 'cannot drop or retype columns of view % because other objects depend on it', view_name
            USING ERRCODE = 'dependent_objects_still_exist',
                  DETAIL = coalesce(substring(statement FROM '^(.*?)(?: +AS |$)') || ' fails: ' || SQLERRM || '.',
                                    replace(detail, view::text, view_name)),
                  HINT = 'Change or drop those objects and call create_view again, or give the new view another name.';
    END;
END
$$;

COMMENT ON FUNCTION schema_registry._rebuild_view(regclass, text, text[]) IS
    'internal: replace a view with one of the same name whose columns differ';

CREATE FUNCTION schema_registry._replace_view(view regclass, query text, columns schema_registry._view_column[])
RETURNS void
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    renaming record;
    only_grows boolean;
BEGIN
    -- Dependent views and grants follow a column by its number. Dropped columns
    -- may hold a name that is wanted, so a name in use is left to the rebuild.
    FOR renaming IN
        SELECT a.attname, c.name
        FROM unnest(columns) c JOIN pg_attribute a ON a.attrelid = view AND a.attnum = c.old_attnum
        WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = view AND attname = c.name)
    LOOP
        EXECUTE format('ALTER VIEW %s RENAME %I TO %I', view, renaming.attname, renaming.name);
    END LOOP;

    SELECT bool_and((c.name, c.type) IS NOT DISTINCT FROM (a.attname::text, format_type(a.atttypid, a.atttypmod)))
    INTO only_grows
    FROM pg_attribute a LEFT JOIN unnest(columns) c ON c.old_attnum = a.attnum
    WHERE a.attrelid = view;

    IF only_grows THEN
        EXECUTE schema_registry._view_statement(view, query);
    ELSE
        PERFORM schema_registry._rebuild_view(
            view, query, ARRAY(SELECT name FROM unnest(columns) WHERE old_attnum IS NOT NULL));
    END IF;
END
$$;

COMMENT ON FUNCTION schema_registry._replace_view(regclass, text, schema_registry._view_column[]) IS
    'internal: bring an existing typed view up to date';

-- Typed views over a table of messages.

CREATE FUNCTION schema_registry._view_row(message bytea, reader_id int, path text[], fields text[], raise boolean)
RETURNS record
AS 'MODULE_PATHNAME', 'schema_registry_view_row'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100;

COMMENT ON FUNCTION schema_registry._view_row(bytea, int, text[], text[], boolean) IS
    'internal: the fields of one row of a typed view, and the reason if it is bad';

CREATE FUNCTION schema_registry._read_problem(reader_id int, writer_id int)
RETURNS text
AS 'MODULE_PATHNAME', 'schema_registry_read_problem'
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000;

COMMENT ON FUNCTION schema_registry._read_problem(int, int) IS
    'internal: why one schema cannot read all that another writes, or NULL';

-- Soft-deleted versions count, as their rows are still in the table.
CREATE FUNCTION schema_registry._warn_of_unreadable(subject text, reader_id int)
RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unreadable record;
BEGIN
    FOR unreadable IN
        SELECT v.version, schema_registry._read_problem(reader_id, v.schema_id) AS problem
        FROM schema_registry.versions v
        WHERE v.subject = _warn_of_unreadable.subject AND v.schema_id <> reader_id
        ORDER BY v.version
    LOOP
        CONTINUE WHEN unreadable.problem IS NULL;
        RAISE WARNING 'the latest version of subject "%" cannot read version %', subject, unreadable.version
            USING DETAIL = unreadable.problem,
                  HINT = 'Messages of that version may be bad rows in the view.';
    END LOOP;
END
$$;

COMMENT ON FUNCTION schema_registry._warn_of_unreadable(text, int) IS
    'internal: warn of each version of a subject that a schema cannot read';

CREATE FUNCTION schema_registry._view_query(
    columns schema_registry._view_column[], source regclass, message_column name,
    reader_id int, path text[], raise boolean)
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(
        'SELECT %s FROM %s s, schema_registry._view_row(s.%I, %s, %L, %L, %L) r (%s)',
        string_agg(CASE kind WHEN 'source' THEN format('s.%I AS %I', origin, name) ELSE format('r.%I', name) END,
                   ', ' ORDER BY ordinality),
        source, message_column, reader_id, path,
        coalesce(array_agg(origin ORDER BY ordinality) FILTER (WHERE kind = 'field'), '{}'),
        raise,
        string_agg(format('%I %s', name, type), ', ' ORDER BY kind = 'reason', ordinality)
            FILTER (WHERE kind <> 'source'))
    FROM unnest(columns) WITH ORDINALITY
$$;

COMMENT ON FUNCTION schema_registry._view_query(schema_registry._view_column[], regclass, name, int, text[], boolean) IS
    'internal: the query of a typed view';

CREATE FUNCTION schema_registry._view_name(name text, default_schema name, source regclass)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts name[] := parse_ident(name);
BEGIN
    IF cardinality(parts) = 1 THEN
        SELECT CASE relpersistence WHEN 't' THEN 'pg_temp' ELSE default_schema END || parts
        INTO parts FROM pg_class WHERE oid = source;
    END IF;
    IF cardinality(parts) <> 2 THEN
        RAISE EXCEPTION 'view name "%" has too many parts', name USING ERRCODE = 'invalid_parameter_value';
    ELSIF parts[1] IS NULL THEN
        RAISE EXCEPTION 'no schema has been selected to create in' USING ERRCODE = 'invalid_schema_name';
    END IF;
    RETURN format('%I.%I', parts[1], parts[2]);
END
$$;

COMMENT ON FUNCTION schema_registry._view_name(text, name, regclass) IS
    'internal: the quoted and qualified name of a view that is to be created';

CREATE FUNCTION schema_registry._create_view(
    name text, default_schema name, source regclass, message_column name, subject text, path text[], on_error text)
RETURNS regclass
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET quote_all_identifiers = off  -- types are compared as text
AS $$
DECLARE
    view_name text;
    view regclass;
    latest schema_registry.subject_version;
    columns schema_registry._view_column[];
    query text;
    commented record;
BEGIN
    IF num_nulls(name, source, message_column, subject, path, on_error) > 0 THEN
        RAISE EXCEPTION 'arguments of create_view must not be null' USING ERRCODE = 'invalid_parameter_value';
    ELSIF lower(on_error) NOT IN ('null', 'error') THEN
        RAISE EXCEPTION 'on_error must be ''null'' or ''error'', not %', quote_literal(on_error)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;

    CASE (SELECT typsend = 'byteasend'::regproc  -- which a domain over bytea inherits
          FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
          WHERE attrelid = source AND attname = message_column)
        WHEN true THEN NULL;
        WHEN false THEN
            RAISE EXCEPTION 'column "%" of relation % is not of type bytea', message_column, source
                USING ERRCODE = 'datatype_mismatch';
        ELSE
            RAISE EXCEPTION 'column "%" of relation % does not exist', message_column, source
                USING ERRCODE = 'undefined_column';
    END CASE;

    view_name := schema_registry._view_name(name, default_schema, source);
    view := to_regclass(view_name);
    IF view IS NOT NULL THEN
        IF view = source OR NOT EXISTS (SELECT FROM schema_registry._view_origins(view) WHERE kind = 'reason') THEN
            RAISE EXCEPTION 'relation % already exists', view
                USING ERRCODE = 'duplicate_table', DETAIL = 'Only a view that create_view made is replaced.';
        END IF;
        -- Locks the view alone, where LOCK TABLE would lock its source as well.
        EXECUTE format('ALTER VIEW %s OWNER TO %s', view, (SELECT relowner::regrole FROM pg_class WHERE oid = view));
        view := view_name::regclass;
    END IF;

    latest := schema_registry.get_version(subject);
    columns := schema_registry._view_columns(view, source, message_column, latest.schema_id, path);
    query := schema_registry._view_query(columns, source, message_column, latest.schema_id, path,
                                         lower(on_error) = 'error');
    IF view IS NULL THEN
        EXECUTE format('CREATE VIEW %s AS %s', view_name, query);
    ELSE
        PERFORM schema_registry._replace_view(view, query, columns);
    END IF;

    FOR commented IN SELECT c.name, c.doc FROM unnest(columns) c WHERE c.doc IS NOT NULL LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', view_name, commented.name, commented.doc);
    END LOOP;
    PERFORM schema_registry._warn_of_unreadable(latest.subject, latest.schema_id);
    RETURN view_name::regclass;
END
$$;

COMMENT ON FUNCTION schema_registry._create_view(text, name, regclass, name, text, text[], text) IS
    'internal: create_view, under a fixed search path';

-- This has no search_path of its own, because an unqualified name belongs in the caller's schema.
CREATE FUNCTION schema_registry.create_view(
    name text, source regclass, message_column name, subject text,
    path text[] DEFAULT '{}', on_error text DEFAULT 'null')
RETURNS regclass
LANGUAGE sql COST 10000
RETURN schema_registry._create_view(
    name, pg_catalog.current_schema(), source, message_column, subject, path, on_error);

COMMENT ON FUNCTION schema_registry.create_view(text, regclass, name, text, text[], text) IS
    'create or update a view with a typed column for each field of a subject''s latest version';

-- Several ids can share a GUID or a fingerprint, and a message that carries one names them all.
CREATE FUNCTION schema_registry._subject_has_schema(subject text, message bytea) RETURNS boolean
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
          AND CASE get_byte(message, 0) WHEN 0 THEN false
                                        WHEN 1 THEN s.guid = named.guid
                                        ELSE s.fingerprint = named.fingerprint END);
END
$$;
COMMENT ON FUNCTION schema_registry._subject_has_schema IS
    'internal: whether a live version of a subject has the schema that a message names';

CREATE FUNCTION schema_registry.check_message()
RETURNS trigger
AS 'MODULE_PATHNAME', 'schema_registry_check_message'
LANGUAGE c COST 100;

COMMENT ON FUNCTION schema_registry.check_message() IS
    'trigger (column, subject): refuse a message that does not decode or whose schema is not in the subject';
-- A dump loads users' tables before the registry's. Generated columns, CHECK
-- constraints and partition keys are evaluated during that load, so one that reads
-- the registry would fail it, and its table would come back empty. Indexes and
-- triggers are restored after all data.

-- The rule covers functions yet to be written: a public function of the extension
-- reads the registry if it is in the registry's schema or takes a schema id.
-- Volatility is no guide, as a CHECK constraint may call any function.
CREATE FUNCTION schema_registry._reads_registry(function regprocedure)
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
CREATE FUNCTION schema_registry._guard_restore()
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

CREATE EVENT TRIGGER schema_registry_guard_restore ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE', 'CREATE DOMAIN', 'ALTER DOMAIN', 'CREATE SCHEMA')
EXECUTE FUNCTION schema_registry._guard_restore();

-- Migration tools set session_replication_role, which would turn it off.
ALTER EVENT TRIGGER schema_registry_guard_restore ENABLE ALWAYS;

COMMENT ON EVENT TRIGGER schema_registry_guard_restore IS
    'keeps functions that read the registry out of generated columns, CHECK constraints and partition keys';

-- Protobuf binary with no header. An empty payload is data here, not a tombstone.

CREATE FUNCTION schema_registry.protobuf_decode(payload bytea, schema_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_protobuf_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.protobuf_decode(bytea, integer) IS
    'a Protobuf payload, as the first message of its schema';

CREATE FUNCTION schema_registry.protobuf_decode(payload bytea, schema_id integer, message text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'registry_protobuf_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.protobuf_decode(bytea, integer, text) IS
    'a Protobuf payload, as the named message';

CREATE FUNCTION schema_registry.protobuf_encode(value jsonb, schema_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_protobuf_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.protobuf_encode(jsonb, integer) IS
    'a value as the first message of a Protobuf schema, with no header';

CREATE FUNCTION schema_registry.protobuf_encode(value jsonb, schema_id integer, message text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'registry_protobuf_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.protobuf_encode(jsonb, integer, text) IS
    'a value as the named Protobuf message, with no header';
-- Validation against a JSON Schema. Like decoding by id, it is IMMUTABLE because ids are forever.

CREATE FUNCTION schema_registry.json_is_valid(value jsonb, schema_id integer) RETURNS boolean
    AS 'MODULE_PATHNAME', 'registry_json_is_valid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION schema_registry.json_is_valid(jsonb, integer) IS
    'whether a value meets a registered JSON Schema';

CREATE FUNCTION schema_registry.json_errors(value jsonb, schema_id integer)
    RETURNS TABLE (path text, keyword text, message text)
    AS 'MODULE_PATHNAME', 'registry_json_errors' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 2;
COMMENT ON FUNCTION schema_registry.json_errors(jsonb, integer) IS
    'each way in which a value breaks a registered JSON Schema; no rows if it is valid';
/*
 * Custom formats.
 *
 * Functions are stored by qualified name: a regprocedure column would block
 * pg_upgrade. A row that arrives with registered_at is being restored, perhaps ahead
 * of its functions. That is safe, because they are verified whenever they are used.
 */

-- src/registry/formats.c knows the first four columns by position, and the index by name.
-- The free space keeps an updated row on its page, where a reader without a snapshot cannot miss it.
CREATE TABLE schema_registry.formats (
    name text COLLATE "C" PRIMARY KEY,
    decoder text COLLATE "C",
    encoder text COLLATE "C",
    checker text COLLATE "C",
    registered_at timestamptz NOT NULL
) WITH (fillfactor = 50);
COMMENT ON TABLE schema_registry.formats IS 'each custom format, with the qualified names of its functions';
SELECT pg_catalog.pg_extension_config_dump('schema_registry.formats', '');
GRANT SELECT ON schema_registry.formats TO PUBLIC;

CREATE FUNCTION schema_registry._format_function(format text, kind text, function regprocedure) RETURNS text
AS 'MODULE_PATHNAME', 'registry_format_function' LANGUAGE c STABLE STRICT PARALLEL SAFE
SET quote_all_identifiers = off;  -- names are compared as text
COMMENT ON FUNCTION schema_registry._format_function IS
    'internal: the qualified name of a function that is fit to be a decoder, encoder or checker';

-- Grants alone would let in pg_write_all_data.
CREATE FUNCTION schema_registry._require_owner() RETURNS trigger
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

CREATE FUNCTION schema_registry._guard_format() RETURNS trigger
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
                     'A name has 1 to 200 bytes and no control characters. AVRO, PROTOBUF and JSON are built in.');
    NEW.decoder := _format_function(NEW.name, 'decoder', (NEW.decoder || '(bytea, text)')::regprocedure);
    NEW.encoder := _format_function(NEW.name, 'encoder', (NEW.encoder || '(jsonb, text)')::regprocedure);
    NEW.checker := _format_function(NEW.name, 'checker', (NEW.checker || '(text, text)')::regprocedure);
    NEW.registered_at := now();
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION schema_registry._guard_format IS 'internal: checks a change to a format';

CREATE FUNCTION schema_registry._forget_formats() RETURNS trigger
AS 'MODULE_PATHNAME', 'registry_forget_formats' LANGUAGE c;
COMMENT ON FUNCTION schema_registry._forget_formats IS 'internal: makes every connection read formats again';
REVOKE ALL ON FUNCTION schema_registry._forget_formats FROM PUBLIC;

CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON schema_registry.formats
    EXECUTE FUNCTION schema_registry._require_owner();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.formats FOR EACH ROW
    WHEN (NEW.registered_at IS NULL) EXECUTE FUNCTION schema_registry._guard_format();
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON schema_registry.formats FOR EACH ROW
    EXECUTE FUNCTION schema_registry._guard_format();
CREATE TRIGGER refuse BEFORE TRUNCATE ON schema_registry.formats
    EXECUTE FUNCTION schema_registry._refuse('It would skip the checks that DELETE makes.');

-- A logical subscriber has caches too.
CREATE TRIGGER forget AFTER UPDATE ON schema_registry.formats FOR EACH ROW
    EXECUTE FUNCTION schema_registry._forget_formats();
ALTER TABLE schema_registry.formats ENABLE ALWAYS TRIGGER forget;

CREATE FUNCTION schema_registry.register_format(
    name text, decoder regprocedure, encoder regprocedure DEFAULT NULL, checker regprocedure DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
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
REVOKE ALL ON FUNCTION schema_registry.register_format FROM PUBLIC;

-- A level that is inherited, or set before the first version, is refused when a schema is checked under it.
CREATE FUNCTION schema_registry._check_level_has_checker() RETURNS trigger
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

CREATE TRIGGER needs_checker AFTER UPDATE ON schema_registry.subjects FOR EACH ROW
    WHEN (NEW.compatibility NOT IN ('NONE', 'DENY_ALL') AND NEW.compatibility IS DISTINCT FROM OLD.compatibility)
    EXECUTE FUNCTION schema_registry._check_level_has_checker();
/*
 * Pravega's encoding ids.
 *
 * The table follows the rules of the schemas table: rows are permanent, only an
 * admin can supply an id, and a row that arrives with created_at is taken as it is.
 * A trigger checks the schema id, as a foreign key would fail a parallel restore.
 */

-- src/registry/pravega.c knows the first five columns by position, and the primary key by name.
-- Two ids may mean the same, since Pravega tells apart some schemas that are one here.
CREATE TABLE schema_registry.encodings (
    group_name text COLLATE "C",
    id integer CHECK (id >= 0),
    schema_id integer NOT NULL,
    codec text COLLATE "C" NOT NULL DEFAULT '',
    message text COLLATE "C" NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL,
    PRIMARY KEY (group_name, id)
);
CREATE INDEX encodings_schema_id ON schema_registry.encodings (schema_id, group_name);
COMMENT ON TABLE schema_registry.encodings IS
    'the schema and codec behind each encoding id of a Pravega group; a row never changes or goes';
COMMENT ON COLUMN schema_registry.encodings.message IS 'the Protobuf message; empty for the first, and for other formats';
SELECT pg_catalog.pg_extension_config_dump('schema_registry.encodings', '');
GRANT SELECT ON schema_registry.encodings TO PUBLIC;

CREATE FUNCTION schema_registry._check_codec(codec text) RETURNS void
AS 'MODULE_PATHNAME', 'pravega_check_codec' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION schema_registry._check_codec IS 'internal: refuses a codec that Pravega events cannot have';

CREATE FUNCTION schema_registry._check_message_name(schema_id integer, message text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    PERFORM protobuf_decode('', schema_id, message);
EXCEPTION WHEN invalid_binary_representation THEN
    NULL;  -- The message exists, and has required fields.
END
$$;
COMMENT ON FUNCTION schema_registry._check_message_name IS 'internal: refuses a message that a schema does not have';

CREATE FUNCTION schema_registry._encoding_of(group_name text, schema_id integer, codec text, message text)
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

CREATE FUNCTION schema_registry._admit_encoding() RETURNS trigger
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

CREATE TRIGGER lock_first BEFORE INSERT ON schema_registry.encodings
    EXECUTE FUNCTION schema_registry._lock_first();
CREATE TRIGGER access BEFORE INSERT ON schema_registry.encodings FOR EACH ROW
    WHEN (num_nonnulls(NEW.id, NEW.created_at) > 0) EXECUTE FUNCTION schema_registry._require_admin();
CREATE TRIGGER admit BEFORE INSERT ON schema_registry.encodings FOR EACH ROW
    WHEN (NEW.created_at IS NULL) EXECUTE FUNCTION schema_registry._admit_encoding();
CREATE TRIGGER refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON schema_registry.encodings
    EXECUTE FUNCTION schema_registry._refuse('Stored events depend on an encoding id for good.');

CREATE FUNCTION schema_registry.encoding_id(group_name text, schema_id integer, codec text, id integer, message text)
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

CREATE FUNCTION schema_registry.encoding_id(
    group_name text, schema_id integer, codec text DEFAULT '', id integer DEFAULT NULL)
RETURNS integer
LANGUAGE sql
RETURN schema_registry.encoding_id(group_name, schema_id, codec, id, NULL);
COMMENT ON FUNCTION schema_registry.encoding_id(text, integer, text, integer) IS
    'the number of a schema and a codec within a Pravega group, which is added if it is new';
/*
 * Pravega's events, in any format.
 *
 * Encoding ids are forever, so the volatilities are those of the framed messages.
 */

CREATE FUNCTION schema_registry.pravega_decode(event bytea, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.pravega_decode(bytea, text) IS
    'a Pravega event as it was written; NULL for an empty one';

CREATE FUNCTION schema_registry.pravega_decode(event bytea, group_name text, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_decode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100
    SUPPORT schema_registry._ignore_collation;
COMMENT ON FUNCTION schema_registry.pravega_decode(bytea, text, integer) IS
    'a Pravega event, resolved to a reader schema';

CREATE FUNCTION schema_registry.pravega_try_decode(event bytea, group_name text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_try_decode(bytea, text) IS
    'as pravega_decode, but NULL for an event that does not decode';

CREATE FUNCTION schema_registry.pravega_try_decode(event bytea, group_name text, reader_id integer) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'pravega_try_decode' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_try_decode(bytea, text, integer) IS
    'as pravega_decode, but NULL for an event that does not decode';

CREATE FUNCTION schema_registry.pravega_decode_error(event bytea, group_name text) RETURNS text
    AS 'MODULE_PATHNAME', 'pravega_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_decode_error(bytea, text) IS
    'why a Pravega event does not decode, or NULL if it does';

CREATE FUNCTION schema_registry.pravega_decode_error(event bytea, group_name text, reader_id integer) RETURNS text
    AS 'MODULE_PATHNAME', 'pravega_decode_error' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION schema_registry.pravega_decode_error(bytea, text, integer) IS
    'why a Pravega event does not decode for that reader, or NULL if it does';

CREATE FUNCTION schema_registry.pravega_encode(value jsonb, group_name text, encoding_id integer) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pravega_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION schema_registry.pravega_encode(jsonb, text, integer) IS
    'a value as a Pravega event';
/*
 * The REST API's replies.
 *
 * Each route in src/gateway/routes.c calls one _rest_ function, which returns the
 * body. They run with the caller's privileges, and the ones that answer GET only
 * read. They choose rows and spell them as Confluent does; the rules are elsewhere.
 *
 * An error's constraint name selects its error_code in src/gateway/errors.c.
 */

CREATE FUNCTION schema_registry._rest_root() RETURNS json
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{}'::json;
COMMENT ON FUNCTION schema_registry._rest_root IS 'internal: GET /';

-- Told of no association, a serializer names its subject after the topic.
CREATE FUNCTION schema_registry._rest_list_associations() RETURNS json
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '[]'::json;
COMMENT ON FUNCTION schema_registry._rest_list_associations IS 'internal: GET /associations/resources';

CREATE FUNCTION schema_registry._rest_limit(requested integer, most integer DEFAULT NULL) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(CASE WHEN requested > 0 THEN requested END, most);
COMMENT ON FUNCTION schema_registry._rest_limit IS 'internal: the size of a page, or NULL for everything';

CREATE FUNCTION schema_registry._rest_has_prefix(subject text, prefix text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN prefix COLLATE "C" = ':*:' THEN true
            WHEN starts_with(prefix COLLATE "C", ':*:')
            THEN starts_with(schema_registry._unqualified(subject) COLLATE "C", substr(prefix, 4))
            ELSE starts_with(subject COLLATE "C", schema_registry._canonical(prefix))
                 AND schema_registry._context(subject)
                     = schema_registry._context(schema_registry._canonical(prefix)) END;
COMMENT ON FUNCTION schema_registry._rest_has_prefix IS
    'internal: whether a subject matches a subjectPrefix, in which :*: is any context';

CREATE FUNCTION schema_registry._rest_context_name(subject text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(schema_registry._context(subject), ':');
COMMENT ON FUNCTION schema_registry._rest_context_name IS
    'internal: the context of a subject as the REST API names it, such as .sales';

CREATE FUNCTION schema_registry._rest_styled(
    entry schema_registry.history, style text, reference_style text DEFAULT NULL)
RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF lower(style COLLATE "C") IN ('serialized', 'ignore_extensions', 'resolved') THEN
        entry.definition := print_schema(entry.schema_id, lower(style COLLATE "C"));
    END IF;
    IF lower(reference_style COLLATE "C") = 'qualified' THEN
        entry.refs := to_jsonb(ARRAY(
            SELECT ref || jsonb_build_object('subject', _qualify(ref ->> 'subject', entry.subject))
            FROM jsonb_array_elements(entry.refs) ref));
    END IF;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_styled IS
    'internal: a version as the parameters format and referenceFormat ask for it';

CREATE FUNCTION schema_registry._rest_json(
    entry schema_registry.history, max_id integer DEFAULT NULL, aliases text[] DEFAULT NULL)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN json_strip_nulls(json_build_object(
    'subject', (entry).subject,
    'version', (entry).version,
    'id', (entry).schema_id,
    'guid', (entry).guid,
    'schemaType', (entry).format,
    'references', nullif((entry).refs, '[]'),
    'metadata', (entry).metadata,
    'ruleSet', (entry).rule_set,
    'schema', (entry).definition,
    'deleted', (entry).deleted,
    'maxId', max_id,
    'aliases', aliases));
COMMENT ON FUNCTION schema_registry._rest_json IS 'internal: a version as JSON, without its NULL fields';
/*
 * The routes under /schemas.
 *
 * To the REST API a schema exists while a version holds it, soft-deleted or not.
 */

CREATE FUNCTION schema_registry._rest_holder(id integer, subject text) RETURNS schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text;
    holder history;
BEGIN
    IF subject <> '' THEN
        stored := _subject(subject);
        SELECT * INTO holder FROM history h WHERE h.schema_id = id AND h.subject = stored COLLATE "C"
        ORDER BY h.version DESC LIMIT 1;
    ELSE
        -- No two contexts share an id, so without a subject any of them may answer.
        SELECT * INTO holder FROM history h WHERE h.schema_id = id
        ORDER BY starts_with(h.subject, ':.'), h.deleted, h.subject, h.version DESC LIMIT 1;
    END IF;

    -- A qualified subject must hold the id. An unqualified one is only a hint.
    IF NOT FOUND AND stored IS NOT NULL THEN
        SELECT * INTO holder FROM history h
        WHERE h.schema_id = id
          AND CASE WHEN starts_with(stored, ':.') THEN _context(h.subject) = stored
                   ELSE _unqualified(h.subject) = stored OR _context(h.subject) = ':.:' END
        ORDER BY _unqualified(h.subject) <> stored, h.deleted, h.subject, h.version DESC LIMIT 1;
    END IF;

    IF NOT FOUND THEN
        RAISE EXCEPTION 'schema % does not exist', id
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
    RETURN holder;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_holder IS 'internal: the version that answers for a schema id';

CREATE FUNCTION schema_registry._rest_get_schema(
    id integer, subject text, style text, reference_style text, with_max_id boolean)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- Confluent leaves out the id. Its Python client then caches the version as one without an id.
    RETURN _rest_json(_rest_styled(_rest_holder(id, subject), style, reference_style),
                      CASE WHEN with_max_id THEN next_id() - 1 END);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_schema IS 'internal: GET /schemas/ids/{id}';

CREATE FUNCTION schema_registry._rest_get_schema_text(id integer, subject text, style text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._rest_styled(schema_registry._rest_holder(id, subject), style)).definition;
COMMENT ON FUNCTION schema_registry._rest_get_schema_text IS 'internal: GET /schemas/ids/{id}/schema';

CREATE FUNCTION schema_registry._rest_holders(id integer, subject text, deleted boolean)
RETURNS SETOF schema_registry.versions
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    context text := _context((_rest_holder(id, subject)).subject);
BEGIN
    RETURN QUERY SELECT * FROM versions v
    WHERE v.schema_id = id AND _context(v.subject) = context AND (deleted OR NOT v.deleted);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_holders IS 'internal: the versions of one context that hold a schema';

CREATE FUNCTION schema_registry._rest_list_schema_subjects(
    id integer, subject text, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT DISTINCT v.subject FROM schema_registry._rest_holders(id, subject, deleted) v
    ORDER BY v.subject OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_schema_subjects IS 'internal: GET /schemas/ids/{id}/subjects';

CREATE FUNCTION schema_registry._rest_list_schema_versions(
    id integer, subject text, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT json_build_object('subject', v.subject, 'version', v.version)
    FROM schema_registry._rest_holders(id, subject, deleted) v
    ORDER BY v.subject, v.version OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_schema_versions IS 'internal: GET /schemas/ids/{id}/versions';

CREATE FUNCTION schema_registry._rest_guid_holders(guid text) RETURNS SETOF schema_registry.history
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    wanted uuid;
BEGIN
    IF guid COLLATE "C" ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN
        wanted := guid;
    END IF;

    -- Each half of the condition has a partial index.
    RETURN QUERY SELECT * FROM history h
    WHERE h.schema_id IN (SELECT s.id FROM schemas s
                          WHERE (s.guid = wanted AND s.owns_guid) OR (s.guid = wanted AND NOT s.owns_guid));
    IF NOT FOUND THEN
        RAISE EXCEPTION 'no schema has GUID "%"', guid
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_guid_holders IS 'internal: the versions whose schema has a GUID';

CREATE FUNCTION schema_registry._rest_get_guid(guid text, style text) RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    entry history;
BEGIN
    SELECT * INTO entry FROM _rest_guid_holders(guid) h ORDER BY h.schema_id LIMIT 1;
    entry := _rest_styled(entry, style);
    entry.subject := NULL;
    entry.version := NULL;
    entry.schema_id := NULL;
    entry.deleted := NULL;
    RETURN _rest_json(entry);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_guid IS 'internal: GET /schemas/guids/{guid}';

CREATE FUNCTION schema_registry._rest_list_guid_ids(guid text) RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT json_agg(holder ORDER BY holder.context COLLATE "C", holder.id)
        FROM (SELECT DISTINCT schema_registry._rest_context_name(h.subject) AS context, h.schema_id AS id
              FROM schema_registry._rest_guid_holders(guid) h) holder);
COMMENT ON FUNCTION schema_registry._rest_list_guid_ids IS 'internal: GET /schemas/guids/{guid}/ids';

CREATE FUNCTION schema_registry._rest_list_types() RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json('{AVRO,JSON,PROTOBUF}'::text[]
               || ARRAY(SELECT f.name FROM schema_registry.formats f ORDER BY f.name));
COMMENT ON FUNCTION schema_registry._rest_list_types IS 'internal: GET /schemas/types';

CREATE FUNCTION schema_registry._rest_list_schemas(
    prefix text, deleted boolean, latest_only boolean, with_aliases boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    RETURN to_json(ARRAY(
        WITH page AS (
            SELECT v.subject, v.version FROM versions v
            WHERE _rest_has_prefix(v.subject, coalesce(prefix, '')) AND (deleted OR NOT v.deleted)
              AND NOT (latest_only AND EXISTS (
                  SELECT FROM versions later
                  WHERE later.subject = v.subject AND later.version > v.version
                    AND (deleted OR NOT later.deleted)))
            ORDER BY v.subject, v.version OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size, 1000)
        ), aliased AS (
            SELECT _subject(s.name) AS subject, array_agg(s.name ORDER BY s.name) AS names
            FROM subjects s WHERE with_aliases AND s.config ->> 'alias' <> '' GROUP BY 1
        )
        SELECT _rest_json(h, aliases => aliased.names)
        FROM page
        JOIN history h ON (h.subject, h.version) = (page.subject, page.version)
        LEFT JOIN aliased ON aliased.subject = page.subject
        ORDER BY page.subject, page.version));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_schemas IS 'internal: GET /schemas';
/*
 * The routes under /subjects and /compatibility.
 */

CREATE FUNCTION schema_registry._rest_list_subjects(
    prefix text, deleted boolean, deleted_only boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    RETURN to_json(ARRAY(
        SELECT v.subject FROM versions v
        WHERE _rest_has_prefix(v.subject, coalesce(prefix, ':*:'))
        GROUP BY v.subject
        HAVING CASE WHEN deleted_only THEN every(v.deleted) ELSE deleted OR NOT every(v.deleted) END
        ORDER BY v.subject OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_subjects IS 'internal: GET /subjects';

CREATE FUNCTION schema_registry._rest_list_versions(
    subject text, deleted boolean, deleted_only boolean, deleted_as_negative boolean,
    skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text := _subject(subject);
BEGIN
    PERFORM _check_exists(stored, deleted OR deleted_only);
    RETURN to_json(ARRAY(
        SELECT CASE WHEN v.deleted AND deleted_as_negative THEN -v.version ELSE v.version END
        FROM versions v
        WHERE v.subject = stored COLLATE "C"
          AND CASE WHEN deleted_only THEN v.deleted ELSE deleted OR NOT v.deleted END
        ORDER BY v.version OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_versions IS 'internal: GET /subjects/{subject}/versions';

CREATE FUNCTION schema_registry._rest_get_version(
    subject text, version integer, deleted boolean, style text, reference_style text)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN _rest_json(_rest_styled(find_version(subject, version, deleted), style, reference_style));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_get_version IS 'internal: GET /subjects/{subject}/versions/{version}';

CREATE FUNCTION schema_registry._rest_get_version_text(subject text, version integer, deleted boolean, style text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (schema_registry._rest_styled(schema_registry.find_version(subject, version, deleted), style)).definition;
COMMENT ON FUNCTION schema_registry._rest_get_version_text IS
    'internal: GET /subjects/{subject}/versions/{version}/schema';

CREATE FUNCTION schema_registry._rest_list_referrers(
    subject text, version integer, deleted boolean, skip integer, page_size integer)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    target history := find_version(subject, version, deleted => true);
BEGIN
    RETURN to_json(ARRAY(
        SELECT DISTINCT referrer.schema_id
        FROM referenced_by(target.subject, target.version, _rest_list_referrers.deleted) referrer
        ORDER BY referrer.schema_id OFFSET greatest(skip, 0) LIMIT _rest_limit(page_size, 1000)));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_list_referrers IS
    'internal: GET /subjects/{subject}/versions/{version}/referencedby';

CREATE FUNCTION schema_registry._rest_find_metadata(
    subject text, property_names jsonb, property_values jsonb, deleted boolean, style text)
RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    stored text := _subject(subject);
    wanted jsonb := (SELECT coalesce(jsonb_object_agg(property_names ->> i, property_values -> i), '{}')
                     FROM generate_series(0, jsonb_array_length(property_names) - 1) i);
    entry history;
BEGIN
    PERFORM _check_exists(stored, deleted);
    SELECT * INTO entry FROM history h
    WHERE h.subject = stored COLLATE "C" AND (deleted OR NOT h.deleted)
      AND h.metadata -> 'properties' @> wanted
    ORDER BY h.version DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'no version of subject "%" has the metadata properties %', stored, wanted
            USING ERRCODE = 'undefined_object', CONSTRAINT = 'schema_not_found';
    END IF;
    RETURN _rest_json(_rest_styled(entry, style));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_find_metadata IS 'internal: GET /subjects/{subject}/metadata';

CREATE FUNCTION schema_registry._rest_metadata(metadata jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN metadata - ARRAY(SELECT jsonb_object_keys(metadata - '{tags,properties,sensitive}'::text[]));
COMMENT ON FUNCTION schema_registry._rest_metadata IS
    'internal: metadata without unknown members, which the REST API ignores';

CREATE FUNCTION schema_registry._rest_lookup(
    subject text, schema text, format text, refs jsonb, metadata jsonb, rule_set jsonb,
    normalized boolean, deleted boolean, style text)
RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    RETURN _rest_json(_rest_styled(
        lookup_version(subject, coalesce(schema, ''), format, refs, normalized, _rest_metadata(metadata),
                       rule_set, deleted),
        style));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_lookup IS 'internal: POST /subjects/{subject}';

CREATE FUNCTION schema_registry._rest_register(
    subject text, schema text, format text, refs jsonb, metadata jsonb, rule_set jsonb,
    id integer, version integer, normalized boolean, force boolean, style text)
RETURNS json
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    entry history := register_version(subject, nullif(schema, ''), format, refs, normalized,
                                      _rest_metadata(metadata), rule_set, id, version, force);
BEGIN
    -- Confluent's Python client caches this reply, and cannot read .proto text where it sent base64.
    IF entry.format = 'PROTOBUF' AND schema COLLATE "C" ~ '^[A-Za-z0-9+/=]+$' THEN
        entry.definition := schema;
    END IF;
    entry := _rest_styled(entry, style);
    entry.subject := NULL;
    entry.deleted := NULL;
    RETURN _rest_json(entry);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_register IS 'internal: POST /subjects/{subject}/versions';

CREATE FUNCTION schema_registry._rest_delete_subject(subject text, permanent boolean) RETURNS json
LANGUAGE sql
RETURN to_json(schema_registry.delete_subject(subject, permanent));
COMMENT ON FUNCTION schema_registry._rest_delete_subject IS 'internal: DELETE /subjects/{subject}';

CREATE FUNCTION schema_registry._rest_delete_version(subject text, version integer, permanent boolean)
RETURNS json
LANGUAGE sql
RETURN to_json(schema_registry.delete_version(subject, version, permanent));
COMMENT ON FUNCTION schema_registry._rest_delete_version IS
    'internal: DELETE /subjects/{subject}/versions/{version}';

CREATE FUNCTION schema_registry._rest_problems(
    subject text, version integer, schema text, format text, refs jsonb, metadata jsonb, normalized boolean)
RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT pg_catalog.format('{errorType:%s, description:%s, path:%s, direction:%s, oldSchemaVersion:%s}',
                             to_json(p.rule), to_json(p.message), to_json(p.path), to_json(p.direction),
                             p.version)
    FROM schema_registry.check_version(subject, coalesce(schema, ''), format, refs, normalized,
                                       schema_registry._rest_metadata(metadata), version) p);
COMMENT ON FUNCTION schema_registry._rest_problems IS 'internal: each incompatibility as a message';

CREATE FUNCTION schema_registry._rest_check(
    subject text, version integer, schema text, format text, refs jsonb, metadata jsonb,
    normalized boolean, with_messages boolean)
RETURNS json
LANGUAGE plpgsql STABLE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    problems text[];
    fault text;
    detail text;
BEGIN
    BEGIN
        problems := _rest_problems(subject, version, schema, format, refs, metadata, normalized);
    EXCEPTION WHEN data_exception OR undefined_object THEN
        -- When messages are wanted, an invalid schema is one of them.
        GET STACKED DIAGNOSTICS fault = CONSTRAINT_NAME, detail = PG_EXCEPTION_DETAIL;
        IF NOT with_messages OR fault IN ('version_not_found', 'subject_not_found') THEN
            RAISE;
        END IF;
        problems := ARRAY[concat_ws('. ', SQLERRM, nullif(detail, ''))];
    END;
    RETURN json_strip_nulls(json_build_object(
        'is_compatible', cardinality(problems) = 0,
        'messages', CASE WHEN with_messages THEN problems END));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_check IS 'internal: POST /compatibility/subjects/{subject}/versions';
/*
 * The routes under /config, /mode and /contexts.
 *
 * A NULL subject is the default context. It always has a config and a mode to
 * show, as :.__GLOBAL: does, while other scopes show only their own.
 */

CREATE FUNCTION schema_registry._rest_is_top(subject text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN schema_registry._scope(subject) COLLATE "C" IN (':.:', ':.__GLOBAL:');
COMMENT ON FUNCTION schema_registry._rest_is_top IS 'internal: whether a scope shows the defaults as its own';

CREATE FUNCTION schema_registry._rest_config(subject text, inherited boolean, if_unset text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
DECLARE
    config jsonb := get_config(subject, inherited OR _rest_is_top(subject));
BEGIN
    IF config IS NULL THEN
        RAISE EXCEPTION 'subject "%" has no configuration of its own', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = if_unset;
    END IF;
    -- Clients expect a level in every config.
    RETURN jsonb_build_object('compatibilityLevel', get_compatibility(subject)) || config;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_config IS 'internal: a config, or an error with the given name';

CREATE FUNCTION schema_registry._rest_get_config(subject text, inherited boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._rest_config(subject, inherited, if_unset => 'config_not_set');
COMMENT ON FUNCTION schema_registry._rest_get_config IS 'internal: GET /config';

CREATE FUNCTION schema_registry._rest_put_config(subject text, body jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    -- Unlike set_config, the REST API ignores keys that it does not know.
    known jsonb := (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(body)
                    WHERE _is_config_key(key));
    stored jsonb := coalesce(schema_registry.set_config(subject, known), '{}');
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object('compatibility', stored -> 'compatibilityLevel'))
           || (stored - 'compatibilityLevel');
END
$$;
COMMENT ON FUNCTION schema_registry._rest_put_config IS 'internal: PUT /config';

CREATE FUNCTION schema_registry._rest_delete_config(subject text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    old jsonb := _rest_config(subject, inherited => false, if_unset => 'subject_not_found');
BEGIN
    PERFORM delete_config(subject);
    RETURN old;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_config IS 'internal: DELETE /config';

CREATE FUNCTION schema_registry._rest_mode(subject text, inherited boolean, if_unset text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF NOT (inherited OR _rest_is_top(subject)) AND (_own_settings(_scope(subject))).mode IS NULL THEN
        RAISE EXCEPTION 'subject "%" has no mode of its own', subject
            USING ERRCODE = 'undefined_object', CONSTRAINT = if_unset;
    END IF;
    RETURN jsonb_build_object('mode', get_mode(subject));
END
$$;
COMMENT ON FUNCTION schema_registry._rest_mode IS 'internal: a mode, or an error with the given name';

CREATE FUNCTION schema_registry._rest_get_mode(subject text, inherited boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN schema_registry._rest_mode(subject, inherited, if_unset => 'mode_not_set');
COMMENT ON FUNCTION schema_registry._rest_get_mode IS 'internal: GET /mode';

CREATE FUNCTION schema_registry._rest_put_mode(subject text, mode text, force boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
BEGIN
    -- To set_mode NULL means "inherit", which here is DELETE's job.
    PERFORM set_mode(subject, coalesce(mode, ''), force);
    RETURN _rest_get_mode(subject, inherited => true);
END
$$;
COMMENT ON FUNCTION schema_registry._rest_put_mode IS 'internal: PUT /mode';

CREATE FUNCTION schema_registry._rest_delete_mode(subject text, with_subjects boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = schema_registry, pg_temp AS $$
DECLARE
    scope text := _scope(subject);
    whole_context boolean := with_subjects AND scope = _context(scope);
    old jsonb := _rest_mode(subject, inherited => whole_context, if_unset => 'subject_not_found');
BEGIN
    PERFORM set_mode(subject, NULL);
    IF whole_context THEN
        PERFORM set_mode(s.name, NULL) FROM subjects s WHERE s.mode IS NOT NULL AND _context(s.name) = scope;
    END IF;
    RETURN old;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_mode IS 'internal: DELETE /mode';

CREATE FUNCTION schema_registry._rest_list_contexts(prefix text, skip integer, page_size integer) RETURNS json
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_json(ARRAY(
    SELECT context.name
    FROM (SELECT '.' UNION
          SELECT schema_registry._rest_context_name(v.subject) FROM schema_registry.versions v
          WHERE starts_with(v.subject, ':.')) context (name)
    WHERE starts_with(context.name, coalesce(prefix, ''))
    ORDER BY context.name COLLATE "C" OFFSET greatest(skip, 0) LIMIT schema_registry._rest_limit(page_size)));
COMMENT ON FUNCTION schema_registry._rest_list_contexts IS 'internal: GET /contexts';

-- A context is only a prefix of subjects, so an empty one leaves nothing to delete.
CREATE FUNCTION schema_registry._rest_delete_context(context text) RETURNS json
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = schema_registry, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM versions v
               WHERE _rest_context_name(v.subject) IN (btrim(context, ':'), '.' || context)) THEN
        RAISE EXCEPTION 'context "%" is not empty', context
            USING ERRCODE = 'dependent_objects_still_exist', CONSTRAINT = 'context_not_empty',
                  HINT = 'Delete its subjects permanently first.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION schema_registry._rest_delete_context IS 'internal: DELETE /contexts/{context}';
-- Default privileges are meant for an application's own objects, and must make nobody an admin
-- or let anyone create functions on the registry's search path.
-- This comes last, so that it covers every table.
DO $$
BEGIN
    PERFORM schema_registry.revoke_access(
        CASE WHEN grantee = 0 THEN 'public' ELSE pg_catalog.pg_get_userbyid(grantee) END)
    FROM (SELECT DISTINCT acl.grantee FROM pg_catalog.pg_default_acl d, pg_catalog.aclexplode(d.defaclacl) acl
          WHERE d.defaclnamespace = 0 AND pg_catalog.pg_get_userbyid(acl.grantee) <> CURRENT_USER) grantees;
END
$$;

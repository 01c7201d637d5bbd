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

-- src/views/event_types.c knows the first three columns by position, and both indexes by name.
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

CREATE UNLOGGED TABLE schema_registry._write_lock (
    only_row boolean PRIMARY KEY DEFAULT true,
    holder xid8 NOT NULL
);
COMMENT ON TABLE schema_registry._write_lock IS 'internal: the last transaction to change the registry';
GRANT SELECT ON schema_registry._write_lock TO PUBLIC;

CREATE TYPE schema_registry.subject_version AS (
    subject text, version integer, schema_id integer, format text, definition text, refs jsonb);
COMMENT ON TYPE schema_registry.subject_version IS 'a version of a subject with its schema';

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

-- src/framing/pravega.c knows the first five columns by position, and the primary key by name.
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

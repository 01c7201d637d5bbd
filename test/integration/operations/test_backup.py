"""pg_dump, and each way of restoring what it writes."""

import re
import subprocess
import uuid

import pytest
from support.deployment import (
    assert_reads,
    assert_sink_resumes,
    assert_writes,
    deployed_cluster,
    registry_state,
)
from support.framed import Writer, record
from support.registry import table_rows

SECTIONS = ("pre-data", "data", "post-data")


@pytest.fixture(scope="module")
def source():
    with deployed_cluster() as (cluster, db):
        cluster.run("pg_dump", "--format=custom", "--file=dump")
        yield cluster, db


@pytest.fixture
def cluster(source):
    return source[0]


@pytest.fixture
def new_database(source):
    cluster, db = source
    connections = {}

    def create():
        name = f"copy_{uuid.uuid4().hex}"
        db.execute(f"CREATE DATABASE {name}")
        connections[name] = cluster.connect(name)
        return connections[name]

    yield create
    for name, connection in connections.items():
        connection.close()
        db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def copy(new_database):
    return new_database()


@pytest.fixture
def original(new_database):
    """Another database to dump, with schema id 1."""
    db = new_database()
    db.execute("CREATE EXTENSION schema_registry")
    db.execute("CREATE TABLE log AS SELECT %s AS value", [Writer(db, record(id="int"))(id=7)])
    return db


def dump(cluster, db, *options):
    cluster.run("pg_dump", *options, "--format=custom", "--file", db.info.dbname, db.info.dbname)
    return db.info.dbname


def restore(cluster, copy, *options, archive="dump"):
    cluster.run("pg_restore", "--exit-on-error", "--dbname", copy.info.dbname, *options, archive)


def assert_same(source, copy):
    assert registry_state(copy) == registry_state(source[1])
    assert_reads(copy)
    assert_sink_resumes(copy)
    assert_writes(copy)


@pytest.mark.parametrize("options", [[], ["--column-inserts"]], ids=["copy", "inserts"])
def test_psql(source, cluster, copy, options):
    cluster.run("pg_dump", "--file=script", *options)
    cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", "--file=script", copy.info.dbname)
    assert_same(source, copy)


def test_pg_restore_and_again_over_the_result(source, cluster, copy):
    restore(cluster, copy)
    assert_same(source, copy)
    restore(cluster, copy, "--clean", "--single-transaction")
    assert_same(source, copy)


def test_a_dump_of_one_table_can_bring_the_registry(cluster, original, copy):
    restore(cluster, copy, archive=dump(cluster, original, "--table=log", "--extension=schema_registry"))
    assert copy.value("SELECT schema_registry.decode(value) FROM log") == {"id": 7}


def test_parallel_dump_and_restore(source, cluster, copy):
    cluster.run("pg_dump", "--format=directory", "--jobs=3", "--file=directory")
    for section in SECTIONS:
        restore(cluster, copy, "--jobs=3", "--section", section, archive="directory")
    assert_same(source, copy)


def test_each_registry_table_loads_before_the_others(source, cluster, copy):
    """An archive has no order among an extension's tables, so parallel jobs take them in any."""
    restore(cluster, copy, "--section=pre-data")
    for table, rows in table_rows(source[1]).items():
        assert rows, f"the deployment leaves {table} empty"
        with copy.transaction(force_rollback=True):
            copy.execute(
                f"INSERT INTO {table} SELECT * FROM unnest(%s::text[]::{table}[])", [[r for (r,) in rows]]
            )
            assert table_rows(copy)[table] == rows


def test_data_only_restore_takes_the_registry_first(source, cluster, copy):
    restore(cluster, copy, "--schema-only")
    with pytest.raises(subprocess.CalledProcessError):
        restore(cluster, copy, "--data-only", "--single-transaction")
    restore(cluster, copy, "--data-only", "--schema=schema_registry")
    restore(cluster, copy, "--data-only", "--exclude-schema=schema_registry")
    assert_same(source, copy)


@pytest.mark.parametrize("parallel", [False, True])
def test_every_use_that_the_guard_allows_restores(cluster, original, copy, parallel):
    original.execute("""
        CREATE DOMAIN message AS bytea DEFAULT schema_registry.encode('{"id": 7}', 1);
        CREATE TABLE defaults (
            value message, id jsonb DEFAULT avro_decode('\\x0e', 1), schema avro_schema DEFAULT '"int"',
            bare jsonb GENERATED ALWAYS AS (avro_to_jsonb(substr(value, 6), '"int"')) STORED);
        INSERT INTO defaults DEFAULT VALUES;

        CREATE TABLE parted (n int, value bytea) PARTITION BY LIST (n);
        CREATE TABLE part PARTITION OF parted FOR VALUES IN (avro_extract_path('\\x0e', 1, 'id')::int);
        CREATE INDEX ON parted (schema_registry.extract_path_text(value, 'id'));
        CREATE TRIGGER checked BEFORE INSERT ON parted
            FOR EACH ROW EXECUTE FUNCTION schema_registry.check_message('value', 'events');
        INSERT INTO parted SELECT 7, value FROM log;

        ALTER TABLE log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY,
            ADD EXCLUDE (schema_registry.decode(value) WITH =);
        CREATE POLICY sevens ON log USING (schema_registry.decode(value) @> '{"id": 7}');
        GRANT SELECT ON log TO producer;
        CREATE UNIQUE INDEX ON log (value) WHERE schema_registry.decode(value) = avro_decode('\\x0e', 1);
        CREATE STATISTICS ids ON (schema_registry.extract_path(value, 'id')) FROM log;
        ANALYZE log;

        SELECT schema_registry.create_view('typed', 'log', 'value', 'events');
        CREATE MATERIALIZED VIEW stored AS
            SELECT id, schema_registry.try_decode(value), avro_decode('\\x0e', 1) FROM typed, log;
        CREATE INDEX ON stored (schema_registry.encode(try_decode, 1))""")
    archive = dump(cluster, original)
    for options in [("--jobs=3", "--section", section) for section in SECTIONS] if parallel else [()]:
        restore(cluster, copy, *options, archive=archive)

    assert copy.rows("TABLE stored") == [(7, {"id": 7}, {"id": 7})]
    for table in ("defaults", "part", "log"):
        assert copy.rows(f"TABLE {table}") == original.rows(f"TABLE {table}") != []
    copy.execute("SET ROLE producer")
    assert copy.value("SELECT count(*) FROM log") == 1


def test_the_guard_holds_for_a_tool_that_turns_triggers_off(original):
    original.execute("SET session_replication_role = replica")
    assert (
        original.error("ALTER TABLE log ADD CHECK (schema_registry.decode(value) ? 'id')").sqlstate == "42P17"
    )


def test_recovering_a_table_that_decodes_through_a_wrapper(cluster, original, new_database):
    original.execute("""
        CREATE FUNCTION unwrap(bytea) RETURNS jsonb IMMUTABLE RETURN schema_registry.decode($1);
        ALTER TABLE log ADD doc jsonb GENERATED ALWAYS AS (unwrap(value)) STORED""")
    archive = dump(cluster, original)

    damaged = new_database()
    with pytest.raises(subprocess.CalledProcessError):
        cluster.run("pg_restore", "--dbname", damaged.info.dbname, archive)
    assert damaged.rows("TABLE log") == []
    restore(cluster, damaged, "--data-only", "--table=log", archive=archive)
    assert damaged.value("SELECT doc FROM log") == {"id": 7}

    copy = new_database()
    entries = cluster.run("pg_restore", "--list", archive).splitlines(keepends=True)
    entries.sort(key=lambda entry: not re.search("TABLE DATA schema_registry ", entry))
    (cluster.directory / "list").write_text("".join(entries))
    for section in SECTIONS:
        restore(cluster, copy, "--use-list=list", "--section", section, archive=archive)
    assert copy.value("SELECT doc FROM log") == {"id": 7}
    assert table_rows(copy) == table_rows(original)

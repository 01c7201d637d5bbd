"""The cache of compiled schemas forgets what was undone, and stays within its size."""

import pytest
from support.avro_binary import sized
from support.cluster import catch_up, running_cluster, running_standby
from support.database import connect

DECODE = "SELECT avro_try_decode('\\x0261', 1)"
AS_STRING, AS_BYTES = "a", "\\x61"
CACHED_BYTES = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name LIKE 'schema_registry%'"


def register(db, kind):
    assert db.value("SELECT schema_registry.register('s', %s)", f'"{kind}"') == 1


def start_over(db, kind):
    db.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry")
    register(db, kind)


@pytest.mark.parametrize(("begin", "undo"), [("BEGIN", "ROLLBACK"), ("BEGIN; SAVEPOINT s", "ROLLBACK TO s")])
def test_a_rolled_back_schema_is_forgotten(db, begin, undo):
    db.execute(begin)
    register(db, "string")
    by_guid = db.value("SELECT '\\x01' || uuid_send(guid) FROM schema_registry.schemas") + sized("a")
    assert db.value(DECODE) == db.value("SELECT schema_registry.decode(%s)", by_guid) == AS_STRING
    db.execute(undo)

    assert db.value(DECODE) is None
    register(db, "bytes")
    assert db.value(DECODE) == AS_BYTES
    assert db.value("SELECT schema_registry.try_decode(%s)", by_guid) is None


PLANS = {
    "statement": ("PREPARE p AS SELECT avro_decode('\\x0261', 1)", "EXECUTE p"),
    "function": (
        """CREATE FUNCTION f() RETURNS jsonb LANGUAGE plpgsql AS $$
           BEGIN RETURN avro_decode('\\x0261', 1); END$$""",
        "SELECT f()",
    ),
    "query in a function": (
        """CREATE FUNCTION f() RETURNS jsonb LANGUAGE plpgsql AS $$
           BEGIN RETURN (SELECT avro_decode('\\x0261', 1) FROM pg_am LIMIT 1); END$$""",
        "SELECT f()",
    ),
}


@pytest.mark.parametrize("kind", PLANS)
@pytest.mark.parametrize(("begin", "undo"), [("BEGIN", "ROLLBACK"), ("BEGIN; SAVEPOINT s", "ROLLBACK TO s")])
def test_no_plan_outlives_a_schema_that_it_used(db, begin, undo, kind):
    definition, call = PLANS[kind]
    db.prepare_threshold = None  # or the driver would drop every prepared statement at a rollback
    db.execute(definition)
    db.execute(begin)
    register(db, "string")
    assert db.value(call) == AS_STRING
    db.execute(undo)

    register(db, "bytes")
    assert db.value(call) == AS_BYTES


def test_a_failure_is_remembered_until_a_registration(db):
    register(db, "string")
    query = "SELECT count(avro_try_decode(p, 1, 2)) FROM unnest(array_fill('\\x0261'::bytea, '{1000}')) p"
    with db.transaction(), connect(db.info.dbname) as other:
        before = db.value("SELECT pg_stat_get_xact_numscans('schema_registry.schemas_pkey'::regclass)")
        assert db.value(query) == 0
        assert (
            db.value("SELECT pg_stat_get_xact_numscans('schema_registry.schemas_pkey'::regclass)") - before
            < 100
        )

        other.execute("""SELECT schema_registry.register('s', '"bytes"')""")
        assert db.value(query) == 1000
        assert db.value(query.replace("1, 2", "1, 3")) == 0
        db.execute("""SELECT schema_registry.register('t', '["null", "string"]')""")
        assert db.value(query.replace("1, 2", "1, 3")) == 1000


def test_latest_id_is_looked_up_once_and_is_never_stale(db):
    register(db, "string")
    db.execute("SET track_functions = 'all'")
    with db.transaction():
        assert db.value("SELECT sum(schema_registry.latest_id('s')) FROM generate_series(1, 500)") == 500
        assert (
            db.value("SELECT sum(calls) FROM pg_stat_xact_user_functions WHERE funcname <> 'latest_id'") < 50
        )
    db.execute("""DO $$ BEGIN
        FOR expected IN 1..2 LOOP
            ASSERT schema_registry.latest_id('s') = expected;
            PERFORM schema_registry.register('s', '"bytes"');
        END LOOP; END $$""")


def test_a_rolled_back_reader_is_forgotten(db):
    register(db, "string")
    query = "SELECT avro_try_decode('\\x0261', 1, 2)"
    db.execute("""BEGIN; SELECT schema_registry.register('s', '"bytes"')""")
    assert db.value(query) == AS_BYTES
    db.execute("ROLLBACK")
    assert db.value(query) is None


def test_drop_extension_is_seen_by_every_connection(db):
    with connect(db.info.dbname) as other:
        register(db, "string")
        assert db.value(DECODE) == other.value(DECODE) == AS_STRING
        start_over(db, "bytes")
        assert db.value(DECODE) == other.value(DECODE) == AS_BYTES

    db.execute("BEGIN")
    start_over(db, "string")
    assert db.value(DECODE) == AS_STRING
    db.execute("ROLLBACK")
    assert db.value(DECODE) == AS_BYTES


def test_a_prepared_transaction_and_a_standby():
    with (
        running_cluster(max_prepared_transactions=1) as primary,
        running_standby(primary) as standby,
        primary.connect() as db,
        standby.connect() as reader,
    ):
        db.execute("BEGIN")
        register(db, "bytes")
        assert db.value(DECODE) == AS_BYTES
        db.execute("PREPARE TRANSACTION 'p'")
        db.execute("ROLLBACK PREPARED 'p'")
        assert db.value(DECODE) is None

        register(db, "string")
        catch_up(db, reader)
        assert reader.value(DECODE) == AS_STRING
        start_over(db, "bytes")
        catch_up(db, reader)
        assert reader.value(DECODE) == AS_BYTES


def test_a_miss_sees_past_the_transactions_snapshot(db):
    with connect(db.info.dbname) as other:
        db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert db.value(DECODE) is None
        register(other, "string")
        assert db.value(DECODE) == AS_STRING


def test_errors_that_are_caught_keep_no_schema_in_use(db):
    register(db, "string")
    before = db.value(CACHED_BYTES)
    with db.transaction():
        schema_id = db.value("SELECT schema_registry.register('numbers', '\"int\"')")
        db.execute(f"""DO $$BEGIN FOR i IN 1..300 LOOP
                           BEGIN PERFORM avro_decode_json('', {schema_id});
                           EXCEPTION WHEN invalid_binary_representation THEN END;
                       END LOOP; END$$""")
        assert db.value(CACHED_BYTES) < before + 100 * 1024


def test_the_cache_stays_within_its_size(db):
    db.execute(
        """SELECT schema_registry.register(n::text, format(
               '{"type": "enum", "name": "E", "symbols": ["S%s"]}', n)) FROM generate_series(1, 300) AS n"""
    )
    every_id = """SELECT bool_and(avro_decode(avro_encode(to_jsonb('S' || n), n), n) = to_jsonb('S' || n))
                  FROM generate_series(1, 300) AS n"""
    assert db.value(every_id)
    assert db.value(CACHED_BYTES) > 1024 * 1024

    db.execute("SET schema_registry.cache_size = '256kB'")
    assert db.value(every_id)
    assert db.value(CACHED_BYTES) < 400 * 1024

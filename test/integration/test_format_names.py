"""A custom format wins over a built-in one of the same name."""

import subprocess

import pytest
from support.custom_formats import define_decoder, register, register_format
from support.database import connect
from support.framed import header

NAMES = ["CBOR", "THRIFT", "ion"]
DECODE = "SELECT schema_registry.decode(%s)"


@pytest.fixture
def old(db):
    """A database of 1.0 with a schema in each custom format, and an index that decodes."""
    db.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry VERSION '1.0'")
    db.execute("CREATE SCHEMA own; CREATE TABLE log (message bytea)")
    decoder = define_decoder(db, "SELECT to_jsonb(schema || length(payload))", "own.read")
    for name in NAMES:
        register_format(db, name, decoder)
        db.execute("INSERT INTO log VALUES (%s)", [header(register(db, f"{name} of ", name, name)) + b"\1"])
    db.execute("CREATE INDEX ON log (schema_registry.decode(message))")
    return db


def assert_as_before(db):
    assert db.rows("SELECT schema_registry.decode(message) FROM log") == [(f"{name} of 1",) for name in NAMES]
    for name in NAMES:
        assert db.value(DECODE, header(register(db, "new ", name, f"new {name}")) + b"\1") == "new 1"
        register_format(db, name, "own.read(bytea, text)")
    assert db.error("SELECT schema_registry.register('other', '{}', 'cbor')").sqlstate == "42704"


def test_before_and_after_an_update(old):
    assert_as_before(old)
    bson = "SELECT schema_registry.register('bson', '{}', 'BSON')"
    assert old.error(bson).sqlstate == "42704"
    old.execute("ALTER EXTENSION schema_registry UPDATE")
    old.execute(bson)
    with connect(old.info.dbname) as session:
        assert_as_before(session)


def test_through_a_dump(old):
    dump = subprocess.check_output(["pg_dump", old.info.dbname])
    old.execute("DROP TABLE log; DROP EXTENSION schema_registry; DROP SCHEMA own CASCADE")
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", old.info.dbname], input=dump, check=True)
    with connect(old.info.dbname) as session:
        assert_as_before(session)


def test_a_name_is_free_until_a_schema_uses_the_built_in_format(db):
    decoder = define_decoder(db, "SELECT '\"custom\"'::jsonb")
    built_in = register(db, "{}", "cbor")
    assert db.error("SELECT schema_registry.register_format('CBOR', %s)", decoder).sqlstate == "55000"
    register_format(db, "MESSAGEPACK", decoder)
    assert db.error("UPDATE schema_registry.formats SET name = 'CBOR'").sqlstate == "55000"
    assert db.value(DECODE, header(register(db, "{}", "MESSAGEPACK", "other")) + b"\1") == "custom"
    assert db.value(DECODE, header(built_in) + b"\1") == 1


def test_a_format_that_is_restored_after_its_schemas_is_noticed(db):
    define_decoder(db, "SELECT '\"custom\"'::jsonb")
    message = header(register(db, "{}", "CBOR")) + b"\1"
    assert db.value(DECODE, message) == 1
    db.execute("INSERT INTO schema_registry.formats VALUES ('CBOR', 'public.read', NULL, NULL, now())")
    assert db.value(DECODE, message) == "custom"

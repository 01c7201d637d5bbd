"""Damaged and hostile payloads. Each test runs with its backend's memory capped."""

import pytest
from support.avro_binary import block, long, sized
from support.avro_schemas import array, decimal, enum, field, fixed, holding, logical, map_of, record, text
from support.memory import cap_memory

DECODE = "SELECT pg_column_size(avro_decode(%s, %s))"
LINKED_LIST = record(field("next", ["null", "R"]))


@pytest.fixture
def db(db):
    cap_memory(db, 1024)
    db.execute("SET statement_timeout = '2min'")
    return db


def register(db, schema):
    return db.value("SELECT schema_registry.register(md5(%s), %s)", text(schema), text(schema))


def failure(db, schema, payload):
    schema_id = register(db, schema)
    assert db.value("SELECT avro_try_decode(%s, %s) IS NULL", payload, schema_id)
    return db.error(DECODE, payload, schema_id)


def doubled_empty_records(levels):
    schema = record(name="L0")
    for level in range(1, levels + 1):
        schema = record(field("a", schema), field("b", schema["name"]), name=f"L{level}")
    return schema


def test_an_error_gives_the_schema_path_and_offset(db):
    schema = record(field("id", "int"), field("lines", array(map_of(holding("string") | {"name": "Line"}))))
    payload = long(1) + long(2) + block([]) + long(1) + sized("a key") + long(50) + b"secret"
    error = failure(db, schema, payload)
    assert error.sqlstate == "22P03"
    assert error.message_detail.startswith('Schema id 1, path $.lines[1]."a key".f, byte offset 10.')
    assert "secret" not in f"{error.message_primary} {error.message_detail} {error.message_hint}"


def test_each_kind_of_damage(db):
    for schema, payload, sqlstate, offset in [
        ("int", b"", "22P03", 0),
        ("int", long(2**31), "22P03", 0),
        ("int", b"\x80" * 5 + b"\0", "22P03", 0),
        ("int", long(1) + b"\0", "22P03", 1),
        ("long", b"\x80" * 9, "22P03", 0),
        ("long", b"\xff" * 9 + b"\x02", "22P03", 0),
        ("long", b"\x80" * 20 + b"\0", "22P03", 0),
        ("boolean", b"\x02", "22P03", 0),
        ("double", bytes(7), "22P03", 0),
        (fixed(2**31 - 1), b"x", "22P03", 0),
        ("bytes", long(-1), "22P03", 0),
        ("bytes", long(2**62) + b"x", "22P03", 0),
        ("string", sized(b"ab\xff"), "22021", 3),
        ("string", sized(b"ab\0"), "22P05", 3),
        (map_of("null"), block([sized(b"\xc3")]), "22021", 2),
        (enum("A"), long(1), "22P03", 0),
        (["null", "int"], long(2), "22P03", 0),
        (["null", "int", "string"], long(-1), "22P03", 0),
        (array("int"), long(2**40) + long(1), "22P03", 0),
        (array("int"), long(-(2**63)) + long(1), "22P03", 0),
        (map_of("null"), long(2**30), "22P03", 0),
        (decimal(4, 2), sized(b""), "22P03", 1),
        (logical("bytes", "big-decimal"), sized(sized(b"\1")), "22P03", 3),
        (logical("bytes", "big-decimal"), sized(sized(b"\1") + long(-(2**31))), "54000", 2),
        (decimal(4, 2), sized(b"\1" * 100_000), "54000", 3),
    ]:
        error = failure(db, schema, payload)
        assert error.sqlstate == sqlstate, (schema, payload[:20])
        assert f"byte offset {offset}." in error.message_detail, (schema, payload[:20])


def test_every_truncation_fails(db):
    kinds = ["long", "string", ["null", "double"], array(decimal(4, 2)), map_of("boolean"), fixed(2), "float"]
    schema_id = register(db, record(*(field(f"f{i}", kind) for i, kind in enumerate(kinds))))
    payload = (
        long(2**50)
        + sized("é" * 20)
        + long(1)
        + bytes(8)
        + block([sized(b"\1")])
        + block([sized("k") + b"\1"])
    )
    payload += b"xy" + bytes(4)
    assert db.value(DECODE, payload, schema_id) > 0
    assert {db.error(DECODE, payload[:size], schema_id).sqlstate for size in range(len(payload))} == {"22P03"}


def test_hints_name_the_function_to_use(db):
    assert "avro_decode_json" in failure(db, "string", sized(b"\0")).message_hint
    assert "schema_registry.decode" in failure(db, "int", b"\0\0\0\0\1" + long(1)).message_hint
    assert failure(db, "int", long(1) + bytes(9)).message_hint is None


def test_nesting_stops_at_a_thousand_levels(db):
    schema_id = register(db, LINKED_LIST)
    assert db.value(DECODE, long(1) * 999 + long(0), schema_id) > 0
    for links in (1000, 1_000_000):
        payload = long(1) * links + long(0)
        assert failure(db, LINKED_LIST, payload).sqlstate == "54001"
        assert (
            db.error("SELECT avro_decode(%s, %s, %s)", payload, schema_id, register(db, record())).sqlstate
            == "54001"
        )
        path = ["next"] * 2000
        assert (
            db.error("SELECT avro_extract_path(%s, %s, VARIADIC %s)", payload, schema_id, path).sqlstate
            == "54001"
        )
    assert failure(db, holding("R"), b"").sqlstate == "54001"


def test_values_that_take_no_bytes_are_counted(db):
    assert db.value(DECODE, long(1_000_000) + long(0), register(db, array("null"))) > 4_000_000
    for schema, payload in [
        (array("null"), long(1_000_001) + long(0)),
        (array("null"), long(2**62) + long(0)),
        (array(fixed(0)), long(1000) * 1001 + long(0)),
        (array(array(record())), block([long(1000) + long(0)] * 1001)),
        (doubled_empty_records(40), b""),
    ]:
        assert failure(db, schema, payload).sqlstate == "54000"

    skipped = record(field("gone", doubled_empty_records(40)), field("f", "int"))
    query = "SELECT avro_extract_path(%s, %s, 'f')"
    assert db.error(query, long(1), register(db, skipped)).sqlstate == "54000"


def test_nested_counts_cannot_each_claim_the_whole_payload(db):
    tree = record(field("children", array("R")))
    assert failure(db, tree, long(900_000) * 500 + bytes(1_000_000)).sqlstate == "22P03"


def test_a_result_stops_at_256_mb(db):
    long_name = "n" * 100_000
    assert failure(db, array(record(field(long_name, "int"))), block([b"\0"] * 3000)).sqlstate == "54000"
    assert failure(db, array(enum(long_name)), block([b"\0"] * 3000)).sqlstate == "54000"


def test_a_default_that_doubles_forty_times(db):
    schema = record(field("x", "int", default=0), name="L0")
    for level in range(1, 41):
        schema = record(
            field("a", schema, default={}), field("b", schema["name"], default={}), name=f"L{level}"
        )
    query = "SELECT avro_to_jsonb('', %s, %s)"
    assert db.error(query, text(record()), text(holding(schema, default={}))).sqlstate == "54000"


def test_statement_timeout_stops_one_long_value(db):
    schema_id = register(db, array(decimal(131_072, 2)))
    db.execute("CREATE TABLE slow AS SELECT %s::bytea AS payload", (block([sized(b"\1" * 50_000)] * 400),))
    db.execute("SET statement_timeout = '100ms'")
    assert db.error("SELECT avro_decode(payload, %s) IS NULL FROM slow", schema_id).sqlstate == "57014"

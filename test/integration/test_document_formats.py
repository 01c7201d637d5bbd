"""CBOR, MessagePack and BSON, beside cbor2, msgpack and PyMongo's bson."""

import datetime
import json
import random
import struct
from decimal import Decimal

import bson
import cbor2
import msgpack
import pytest
from support.custom_formats import register
from support.documents import JSON_SCALARS, decode_all, draw_document, encode_all, spelled
from support.framed import header
from support.memory import cap_memory

from support import documents

BSON_OPTIONS = bson.CodecOptions(uuid_representation=bson.binary.STANDARD)
FUNCTIONS = {"CBOR": "cbor_to_jsonb", "MESSAGEPACK": "msgpack_to_jsonb", "BSON": "bson_to_jsonb"}
DUMPS = {
    "CBOR": cbor2.dumps,
    "MESSAGEPACK": lambda value: msgpack.packb(value, datetime=True),
    "BSON": lambda value: bson.encode(for_bson(value), codec_options=BSON_OPTIONS),
}
LOADS = {
    "CBOR": cbor2.loads,
    "MESSAGEPACK": msgpack.unpackb,
    "BSON": lambda data: from_bson(bson.decode(data)),
}
NATURAL = [lambda rng: rng.randrange(2**64)]
WIDE_NUMBERS = {
    "CBOR": [*NATURAL, documents.draw_decimal, lambda rng: documents.draw_integer(rng, 300)],
    "MESSAGEPACK": NATURAL,
    "BSON": [lambda rng: Decimal(rng.randrange(2**64)), lambda rng: documents.draw_decimal(rng) / 10**10],
}
OTHER_SCALARS = {
    "CBOR": [documents.draw_instant, documents.draw_uuid],
    "MESSAGEPACK": [documents.draw_instant],
    "BSON": [lambda rng: documents.draw_instant(rng, 1000), documents.draw_uuid],
}

each_format = pytest.mark.parametrize("name", FUNCTIONS)


def convert(value, kind, function):
    if isinstance(value, dict):
        return {key: convert(item, kind, function) for key, item in value.items()}
    if isinstance(value, list):
        return [convert(item, kind, function) for item in value]
    return function(value) if isinstance(value, kind) else value


def for_bson(value):
    return convert(value, Decimal, bson.Decimal128)


def from_bson(value):
    return convert(value, bson.Decimal128, bson.Decimal128.to_decimal)


def random_documents(name, count):
    rng = random.Random(name)
    scalars = [*JSON_SCALARS, documents.draw_double, documents.draw_bytes]
    return [draw_document(rng, scalars + WIDE_NUMBERS[name] + OTHER_SCALARS[name]) for _ in range(count)]


def element(kind, body):
    """A BSON document whose only field, a, has these bytes."""
    return struct.pack("<iB2s", len(body) + 8, kind, b"a") + body + b"\0"


@each_format
def test_reads_what_its_library_writes(db, name):
    values = random_documents(name, 300)
    payloads = [DUMPS[name](value) for value in values]
    schema_id = register(db, "{}", name)
    assert decode_all(db, f"{FUNCTIONS[name]}(p)", payloads) == spelled(values)
    framed = f"schema_registry.decode(schema_registry.frame(p, {schema_id}))"
    assert decode_all(db, framed, payloads) == spelled(values)


def test_canonical_cbor_shortens_floats_and_loses_nothing(db):
    values = random_documents("CBOR", 100) + [1234567.125, 0.333251953125]
    payloads = [cbor2.dumps(value, canonical=True) for value in values]
    assert decode_all(db, "cbor_to_jsonb(p)", payloads) == spelled(values)


@each_format
def test_its_library_reads_what_we_write(db, name):
    rng = random.Random(name)
    values = spelled([draw_document(rng, JSON_SCALARS + WIDE_NUMBERS[name]) for _ in range(300)])
    values.append({"long": "x" * 70000, "many": list(range(-35000, 35000))})
    payloads = encode_all(db, register(db, "{}", name), values)
    assert spelled([LOADS[name](payload) for payload in payloads]) == values


@pytest.mark.parametrize("name", ["CBOR", "MESSAGEPACK"])
def test_integers_and_lengths_are_written_in_their_shortest_form(db, name):
    edges = [2**bits + step for bits in range(63) for step in (-1, 0, 1)]
    values = [*edges, *(-edge for edge in edges), -(2**63), *(["x" * n, [0] * n] for n in documents.SIZES)]
    assert encode_all(db, register(db, "{}", name), values) == [DUMPS[name](value) for value in values]


# Each payload follows its format's specification.
SPELLINGS = [
    ("CBOR", "3bffffffffffffffff", "-18446744073709551616"),
    ("CBOR", "c48221190a0a", "25.70"),
    ("CBOR", "f98001", "-0.00000005960464477539063"),
    ("CBOR", "f9fc00", '"-Infinity"'),
    ("CBOR", "82f7f0", '[null, {"simple": 16}]'),
    ("CBOR", "d28101", '{"tag": 18, "value": [1]}'),
    ("CBOR", "c16161", '{"tag": 1, "value": "a"}'),
    ("CBOR", "c1183c", '"1970-01-01T00:01:00+00:00"'),
    ("CBOR", "c1f9b400", '"1969-12-31T23:59:59.75+00:00"'),
    ("CBOR", "c07819" + b"2026-01-01T01:00:00+02:00".hex(), '"2025-12-31T23:00:00+00:00"'),
    ("CBOR", "d86420", '"1969-12-31"'),
    ("CBOR", "d9d9f7d901028101", "[1]"),
    ("CBOR", "bf7f616160626263ff9f5f41014102ffffff", '{"abc": ["\\\\x0102"]}'),
    ("CBOR", "a40100f60141ff0282016161f5", '{"1": 0, "\\\\xff": 2, "null": 1, "[1, \\"a\\"]": true}'),
    ("CBOR", "a2616101616102", '{"a": 2}'),
    ("MESSAGEPACK", "8101ca3dcccccd", '{"1": 0.1}'),
    ("MESSAGEPACK", "d40507", '{"data": "\\\\x07", "type": 5}'),
    ("MESSAGEPACK", "c70cff00000001ffffffffffffffff", '"1969-12-31T23:59:59.000000001+00:00"'),
]
BSON_SPELLINGS = [
    (bson.ObjectId("0123456789abcdef01234567"), "0123456789abcdef01234567"),
    (bson.Regex("^a", "i"), {"$regex": "^a", "$options": "i"}),
    (bson.Timestamp(2**32 - 1, 7), {"t": 2**32 - 1, "i": 7}),
    (bson.Code("f()"), "f()"),
    (bson.Code("f()", {"x": 1}), {"$code": "f()", "$scope": {"x": 1}}),
    (bson.Binary(b"\1", 2), "\\x01"),
    ([bson.MinKey(), bson.MaxKey()], [{"$minKey": 1}, {"$maxKey": 1}]),
    (
        [bson.Decimal128(text) for text in ("NaN", "-Inf", "-0", "9" * 34)],
        ["NaN", "-Infinity", 0, 10**34 - 1],
    ),
]


def test_spellings(db):
    for name, payload, text in SPELLINGS:
        assert db.value(f"SELECT {FUNCTIONS[name]}(%s)::text", bytes.fromhex(payload)) == text
    for value, expected in BSON_SPELLINGS:
        assert db.value("SELECT bson_to_jsonb(%s)", bson.encode({"a": value})) == {"a": expected}


def test_errors_say_where_and_why(db):
    for name, payload, sqlstate, detail in [
        ("CBOR", "a161618201", "22P03", "Path $.a, byte offset 4."),
        ("CBOR", "a161619f011c", "22P03", "Path $.a[1], byte offset 5. No value starts with this byte."),
        ("CBOR", "0101", "22P03", "Byte offset 1. Bytes are left over after the value."),
        ("CBOR", "7f4101ff", "22P03", "Path $, byte offset 1. A string has a chunk of another type."),
        ("CBOR", "816261ff", "22021", "Path $[0], byte offset 3."),
        ("CBOR", "c4821a7fffffff01", "54000", "Path $, byte offset 8. The limit is 131072 digits"),
        ("MESSAGEPACK", "81a16192c0c1", "22P03", "Path $.a[1], byte offset 5. No value starts with"),
        ("MESSAGEPACK", "91a100", "22P05", "Path $[0], byte offset 2."),
        ("MESSAGEPACK", "d7ffffffffff00000000", "22P03", "Path $, byte offset 2. A timestamp has too many"),
        ("BSON", element(8, b"\2").hex(), "22P03", "Path $.a, byte offset 7. A boolean is 0 or 1."),
        ("BSON", element(20, b"").hex(), "22P03", "Path $.a, byte offset 4. No value has this type."),
        ("BSON", element(18, bytes(7)).hex(), "22P03", "Path $.a, byte offset 7. A value runs past the end"),
        ("BSON", "0500000001", "22P03", "Path $, byte offset 4. A zero byte is missing."),
    ]:
        error = db.error(f"SELECT {FUNCTIONS[name]}(%s)", bytes.fromhex(payload))
        assert (error.sqlstate, error.message_detail[: len(detail)]) == (sqlstate, detail)


@each_format
def test_damage_is_a_value(db, name):
    rng = random.Random(1)
    payloads = [DUMPS[name](value) for value in random_documents(name, 60)]
    prefix = header(register(db, "{}", name))
    count = "SELECT count(schema_registry.try_decode(m)) FROM unnest(%s::bytea[]) m"
    assert 0 < db.value(count, [prefix + documents.damaged(rng, p) for p in payloads * 20]) < 1200
    assert db.value(count, [prefix + p[: rng.randrange(len(p))] for p in payloads * 5]) == 0


def nested(name, levels):
    if name != "BSON":
        return {"CBOR": b"\x81", "MESSAGEPACK": b"\x91"}[name] * levels + b"\1"
    payload = bson.encode({})
    for _ in range(levels - 1):
        payload = element(3, payload)
    return payload


@each_format
def test_nesting_limit(db, name):
    assert db.value(f"SELECT length({FUNCTIONS[name]}(%s)::text)", nested(name, 1000)) > 2000
    assert db.error(f"SELECT {FUNCTIONS[name]}(%s)", nested(name, 1001)).sqlstate == "54001"
    deep = '{"a":' * 1001 + "1" + "}" * 1001
    assert (
        db.error("SELECT schema_registry.encode(%s, %s)", deep, register(db, "{}", name)).sqlstate == "54001"
    )


def test_small_payloads_take_little_memory(db):
    cap_memory(db, 50)
    for name, payload, sqlstate in [
        ("CBOR", b"\x9b" + b"\xff" * 8, "22P03"),
        ("CBOR", b"\x99\xff\xff" * 900 + bytes(70000), "22P03"),
        ("CBOR", b"\xc6" * 100000, "54001"),
        ("CBOR", b"\xa1" * 40 + b'\x61"' + b"\1" * 40, "54001"),
        ("MESSAGEPACK", b"\xdf\x7f\xff\xff\xff", "22P03"),
        ("BSON", b"\xff\xff\xff\x7f\0", "22P03"),
    ]:
        assert db.error(f"SELECT {FUNCTIONS[name]}(%s)", payload).sqlstate == sqlstate


def test_keys_that_are_no_strings_take_little_memory(db):
    cap_memory(db, 100)
    payload = msgpack.packb({n / 2: None for n in range(200000)})
    assert db.value("SELECT msgpack_to_jsonb(%s) ? '99999.5'", payload)


def test_a_container_without_a_count_is_limited(db):
    cap_memory(db, 500)
    endless = "SELECT cbor_to_jsonb('\\x9f' || convert_to(repeat(chr(1), 20000000), 'UTF8'))"
    assert db.error(endless).sqlstate == "54000"


ORDER = {
    "title": "Order",
    "type": "object",
    "properties": {
        "id": {"type": "integer"},
        "at": {"type": "string", "format": "date-time"},
        "price": {"type": "number"},
        "note": {"type": "string"},
    },
    "required": ["id"],
    "additionalProperties": False,
}
NOON = datetime.datetime(2026, 1, 2, 12, tzinfo=datetime.UTC)


def store(db, name, schema_id, values):
    db.execute("CREATE TABLE IF NOT EXISTS log (message bytea)")
    for value in values:
        db.execute("INSERT INTO log VALUES (%s)", [header(schema_id) + DUMPS[name](value)])


@each_format
def test_the_schema_gives_columns_validation_and_compatibility(db, name):
    first = register(db, json.dumps(ORDER), name)
    store(db, name, first, [{"id": 1, "at": NOON, "price": 2.5, "note": "a\0b"}, {"id": "x"}])
    rush = {"rush": {"type": "boolean", "default": False}}
    register(db, json.dumps(ORDER | {"properties": ORDER["properties"] | rush}), name)
    db.execute("SELECT schema_registry.create_typed_view('orders', 'log', 'message', 'events', nul => '?')")
    assert db.rows("SELECT id, at, price, note, rush FROM orders") == [
        (1, NOON, Decimal("2.5"), "a?b", False),
        (None,) * 5,
    ]

    message = header(first) + DUMPS[name]({"id": 7, "at": NOON})
    assert db.value("SELECT schema_registry.extract_path(%s, 'id')", message) == 7
    db.execute("CREATE TYPE brief AS (id int, at date)")
    assert db.rows("SELECT * FROM schema_registry.populate_record(NULL::brief, %s)", message) == [
        (7, NOON.date())
    ]
    assert db.value("SELECT schema_registry.json_is_valid('{}', %s)", first) is False
    assert db.error("SELECT schema_registry.encode('{}', %s)", first).sqlstate == "22023"
    retyped = json.dumps(ORDER | {"properties": {"id": {"type": "string"}}})
    assert db.error("SELECT schema_registry.register('events', %s, %s)", retyped, name).sqlstate == "23514"


@each_format
def test_a_view_of_one_type(db, name):
    branches = [
        {"title": key.title(), "properties": {key: {"type": "string"}}, "required": [key]} for key in "ab"
    ]
    store(db, name, register(db, json.dumps({"oneOf": branches}), name), [{"a": "1", "x": "\0"}, {"b": "2"}])
    db.execute("SELECT schema_registry.create_typed_view('v', 'log', 'message', 'events', type => 'A')")
    assert db.rows("SELECT a FROM v") == [("1",)]
    assert db.rows("SELECT schema_registry.message_type(message) FROM log") == [("A",), ("B",)]


def test_what_a_format_cannot_hold_is_refused(db):
    for name, value, message in [
        ("BSON", "[1]", "expected an object, found an array"),
        ("BSON", '{"a": 0.%s}' % ("3" * 35), "number has too many digits"),
        ("MESSAGEPACK", '{"a": 0.%s}' % ("3" * 20), "number does not fit in a 64-bit integer or a double"),
    ]:
        error = db.error("SELECT schema_registry.encode(%s, %s)", value, register(db, "{}", name, name))
        assert (error.sqlstate, error.message_primary) == ("22023", message)


def test_a_key_that_is_an_array_has_a_limit(db):
    query = "SELECT cbor_to_jsonb(%s)"
    assert db.value(query, cbor2.dumps({(None,) * 200_000: 1})) == {json.dumps([None] * 200_000): 1}
    assert db.error(query, cbor2.dumps({(None,) * 300_000: 1})).message_primary == "map key is too large"


def test_nested_time_tags_do_not_each_read_a_long_text(db):
    db.execute("SET statement_timeout = '30s'")
    query = "SELECT length(cbor_to_jsonb(%s || convert_to(repeat('0', %s), 'UTF8')) #>> '{}')"
    start, zeros = b"2026-01-01T00:00:00.", 100_000_000
    head = b"\xc0" * 999 + b"\x7a" + (len(start) + zeros).to_bytes(4, "big")
    assert db.value(query, head + start, zeros) == len(start) + zeros

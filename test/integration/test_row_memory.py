"""Short messages that stand for large rows: each is converted or refused in bounded memory."""

import json

import pytest
from support.avro_binary import long
from support.framed import Writer, header, record
from support.memory import cap_memory
from support.sinks import Feed, Record, reasons
from support.views import create, load

MB = 1024 * 1024
DEPTH = 12
SYMBOL = {"type": "enum", "name": "Symbol", "symbols": ["s" * MB]}
SYMBOLS = {"type": "array", "items": SYMBOL}
MORE_SYMBOLS = {"type": "array", "items": "Symbol"}
JSON_TEXT = {"type": "string", "connect.name": "io.debezium.data.Json"}


def symbols(megabytes):
    return long(megabytes) + b"\0" * (megabytes + 1) if megabytes else b"\0"


def nested(db, inner="{}"):
    """The header of a linked list's messages. level0 is a row type for it."""
    db.execute(f"CREATE TYPE level{DEPTH} AS (a text[])")
    for n in reversed(range(DEPTH)):
        db.execute(f"CREATE TYPE level{n} AS (a text[], b {inner.format(f'level{n + 1}')})")
    node = "Node" if inner == "{}" else {"type": "array", "items": "Node"}
    return header(Writer(db, record("Node", a=SYMBOLS, b=["null", node])).id)


@pytest.mark.parametrize("inner", ["{}", "{}[]"])
@pytest.mark.parametrize("at_each_level", [0, 100])
def test_nested_rows_share_one_limit(db, inner, at_each_level):
    start, end = (b"\2", b"") if inner == "{}" else (b"\2\2", b"\0")
    message = nested(db, inner) + (symbols(at_each_level) + start) * DEPTH + symbols(60) + b"\0" + end * DEPTH
    cap_memory(db, 450)
    query = "SELECT pg_column_size(schema_registry.populate_record(NULL::level0, %b))"
    if at_each_level:
        assert db.error(query, message).sqlstate == "54000"
    else:
        assert db.value(query, message) // MB == 60


def test_nested_json_is_not_copied_at_each_level(db):
    nested(db)
    db.execute("CREATE TYPE holder AS (doc level0)")
    doc = '{"b":' * DEPTH + json.dumps({"a": ["x", None], "other": "s" * 30 * MB}) + "}" * DEPTH
    message = Writer(db, record(doc=JSON_TEXT), "docs")(doc=doc)
    cap_memory(db, 350)
    query = f"SELECT (schema_registry.populate_record(NULL::holder, %b)).doc{'.b' * DEPTH}.a"
    assert db.value(query, message) == ["x", None]


def test_numbers_within_json_take_little_memory(db):
    db.execute("CREATE TYPE holder AS (doc int[])")
    message = Writer(db, record(doc=JSON_TEXT))(doc=json.dumps(list(range(1_000_000))))
    cap_memory(db, 300)
    query = "SELECT cardinality(doc), doc[1000000] FROM schema_registry.populate_record(NULL::holder, %b)"
    assert db.rows(query, message) == [(1_000_000, 999_999)]


@pytest.mark.parametrize("count", [5_000_000, 50_000_000])
def test_json_in_a_string_is_held_to_the_limits_of_a_message(db, count):
    db.execute("CREATE TYPE holder AS (doc jsonb)")
    message = Writer(db, record(doc=JSON_TEXT))(doc=f"[{'1,' * count}2]")
    cap_memory(db, 400 if count == 5_000_000 else 1400)
    query = "SELECT jsonb_array_length(doc), doc -> -1 FROM schema_registry.populate_record(NULL::holder, %b)"
    if count == 5_000_000:
        assert db.rows(query, message) == [(count + 1, 2)]
    else:
        assert db.error(query, message).sqlstate == "54000"


@pytest.mark.parametrize("doc", ["", "[1,]", "{} x", '"\\u0000"', '"\\ud800"', "[1e999999]"])
def test_bad_json_in_a_string_fails_as_the_cast_does(db, doc):
    db.execute("CREATE TYPE holder AS (doc jsonb)")
    message = Writer(db, record(doc=JSON_TEXT))(doc=doc)
    error = db.error("SELECT schema_registry.populate_record(NULL::holder, %b)", message)
    assert error.sqlstate == db.error("SELECT %s::text::jsonb", doc).sqlstate


def test_a_literal_has_a_limit(db):
    db.execute("CREATE TYPE holder AS (a jsonb[])")
    write = Writer(db, record(a="string"))
    cap_memory(db, 1100)
    query = "SELECT jsonb_array_length(a[1]) FROM schema_registry.populate_record(NULL::holder, %b)"
    assert db.value(query, write(a='{"[' + "1," * (4 * MB - 4) + '1]"}')) == 4 * MB - 3
    assert db.error(query, write(a='{"[' + "1," * 4 * MB + '1]"}')).sqlstate == "54000"


def test_parts_of_json_fill_columns_as_the_server_would(db):
    db.execute(
        """CREATE DOMAIN object AS jsonb CHECK (VALUE ? 'k');
           CREATE TYPE part AS (a jsonb, b text, c numeric[], d object, e jsonb[], f jsonb);
           CREATE TYPE whole AS (parts part[]); CREATE TYPE holder AS (doc whole)"""
    )
    part = {"a": [1, {"x": 2.5}], "b": {"y": []}, "c": [[1e30], [-0.5]], "d": {"k": "x"}, "e": [{}], "f": 3}
    doc = json.dumps({"parts": [part, None, {}, part]})
    query = "SELECT (schema_registry.populate_record(NULL::holder, %b)).doc::text"
    expected = db.value("SELECT jsonb_populate_record(NULL::whole, %s)::text", doc)
    assert db.value(query, Writer(db, record(doc=JSON_TEXT))(doc=doc)) == expected


def test_what_a_type_cuts_off_is_freed(db):
    names = [f"c{n}" for n in range(300)]
    db.execute(f"CREATE TYPE holder AS ({', '.join(f'{name} name' for name in names)})")
    fields = dict.fromkeys(names, "Symbol") | {"c0": SYMBOL}
    fields |= dict.fromkeys(names[150:], MORE_SYMBOLS)
    message = header(Writer(db, record(**fields)).id) + b"\0" * 150 + symbols(1) * 150
    cap_memory(db, 100)
    query = "SELECT c149::text, c299::text FROM schema_registry.populate_record(NULL::holder, %b)"
    assert db.rows(query, message) == [("s" * 63, '["' + "s" * 61)]


@pytest.mark.parametrize(
    ("fields", "payload"),
    [
        ({"a": SYMBOLS}, symbols(300)),
        ({"a": record("Inner", b=SYMBOLS)}, symbols(300)),
        ({"a": {"type": "map", "values": SYMBOLS}}, b"\2\2k" + symbols(300) + b"\0"),
        ({"a": SYMBOL} | {f"c{n}": "Symbol" for n in range(300)}, b"\0" * 301),
    ],
    ids=["array", "record", "map", "columns"],
)
def test_a_repeated_symbol_makes_a_bad_row(db, fields, payload):
    db.execute("CREATE TABLE log (value bytea)")
    load(db, header(Writer(db, record(**fields)).id) + payload)
    create(db)
    cap_memory(db, 700)
    ((a, reason),) = db.rows("SELECT a, decode_error FROM v")
    assert a is None
    assert reason.startswith("result is too large")


def test_a_repeated_default_makes_a_bad_row(db):
    db.execute("CREATE TABLE log (value bytea); SELECT schema_registry.set_compatibility(NULL, 'NONE')")
    register = "SELECT schema_registry.register('events', %s, 'JSON')"
    old, _ = (
        db.value(register, json.dumps({"properties": {"a": {"items": {"properties": item}}}}))
        for item in ({}, {"b": {"default": "s" * MB}})
    )
    load(db, *(header(old) + json.dumps({"a": [{}] * count}).encode() for count in (2, 300)))
    create(db)
    assert db.rows("SELECT jsonb_array_length(a), left(decode_error, 19) FROM v") == [
        (2, None),
        (None, "result is too large"),
    ]


def test_rejects_of_a_sink_leave_nothing_behind(db):
    db.execute("CREATE TYPE part AS (a text[], n smallint); CREATE TABLE s (parts part[])")
    write = Writer(
        db, record(parts={"type": "array", "items": record("Part", a=SYMBOLS, n="int")}), "t-value"
    )
    db.execute("SELECT schema_registry.create_sink('s', '{t}', mode => 'append')")
    cap_memory(db, 300)
    Feed(db)(*[header(write.id) + b"\2" + symbols(20) + long(99_999) + b"\0"] * 20)
    assert ["smallint" in reason for reason in reasons(db)] == [True] * 20


def test_the_columns_of_a_key_share_one_limit(db):
    key = Writer(db, record("Key", a=SYMBOLS, **dict.fromkeys("bcdefgh", MORE_SYMBOLS)), "t-key")
    write = Writer(db, record(n="int"), "t-value")
    db.execute("SELECT schema_registry.create_sink('s', '{t}', mode => 'upsert')")
    cap_memory(db, 700)
    Feed(db)(Record(write(n=1), header(key.id) + symbols(100) * 8))
    assert ["result is too large" in reason for reason in reasons(db)] == [True]


def test_strings_that_a_sink_stores_as_bytes_share_one_limit(db):
    names = [f"c{n}" for n in range(600)]
    db.execute(f"CREATE TABLE s ({', '.join(f'{name} bytea' for name in names)})")
    write = Writer(db, record(**dict.fromkeys(names, "Symbol") | {"c0": SYMBOL}), "t-value")
    db.execute("SELECT schema_registry.create_sink('s', '{t}', mode => 'append')")
    cap_memory(db, 450)
    Feed(db)(header(write.id) + b"\0" * len(names))
    assert ["result is too large" in reason for reason in reasons(db)] == [True]


def test_many_headers_take_little_more_than_their_size(db):
    Writer(db, record(n="int"), "t-value")
    db.execute("SELECT schema_registry.create_sink('s', '{t}', mode => 'append')")
    cap_memory(db, 200)
    Feed(db)(*[Record(b"bad", headers=(("", b""),) * 100_000)] * 10)
    assert db.rows("SELECT jsonb_array_length(headers) FROM s_rejects") == [(100_000,)] * 10


@pytest.mark.parametrize(("count", "size"), [(3_000_000, 0), (1, 130 * MB)])
def test_a_record_whose_headers_cannot_be_kept_is_rejected(db, count, size):
    db.execute("SELECT schema_registry.create_sink('s', '{t}')")
    cap_memory(db, 700)
    Feed(db)(Record(b"first", headers=(("", b"\xff" * size),) * count), b"second")
    assert db.rows("SELECT value FROM s") == [(b"second",)]
    assert db.rows("SELECT value, headers, reason ~ 'headers' FROM s_rejects") == [(b"first", None, True)]

"""What must work alike in Thrift, Ion, CBOR, MessagePack and BSON."""

import gzip
import json

import pytest
from support.custom_formats import register
from support.framed import header
from support.registry import Registry
from support.sinks import Feed, reasons
from support.thrift_generator import PROTOCOLS, compile_idl, serialize
from support.writers import write

VALUE = {"name": "ab", "count": 0}
IDL = "struct Event { 1: string name, 2: i32 count }"
JSON_SCHEMA = json.dumps({"properties": {"name": {"type": "string"}, "count": {"type": "integer"}}})
WITH_FIELDS = ["CBOR", "MESSAGEPACK", "BSON", *PROTOCOLS]


def prepare(db, name, value=VALUE):
    """A schema id, and a payload from the format's own library."""
    if name in PROTOCOLS:
        return register(db, IDL, name), serialize(compile_idl(IDL)["Event"](**value), name)
    return register(db, '{name: "t"}' if name == "ION" else JSON_SCHEMA, name), write(name, [value])[0]


@pytest.mark.parametrize("name", [*WITH_FIELDS, "ION"])
def test_messages(db, name):
    schema_id, payload = prepare(db, name, VALUE | {"name": "\0"})
    message = header(schema_id) + payload
    db.execute("CREATE TABLE counts (count int, message bytea)")
    assert db.value("SELECT (schema_registry.populate_record(NULL::counts, %s)).count", message) == 0
    assert db.value("SELECT schema_registry.extract_path(%s, 'count')", message) == 0
    assert db.error("SELECT schema_registry.decode(%s)", message).sqlstate == "22P05"
    assert db.value("SELECT format FROM schema_registry.inspect(%s)", message) == name

    _, payload = prepare(db, name)
    db.execute(
        """CREATE TRIGGER guard BEFORE INSERT ON counts FOR EACH ROW
           EXECUTE FUNCTION schema_registry.check_message('message', 'events')"""
    )
    insert = "INSERT INTO counts (message) VALUES (%s) RETURNING schema_registry.decode(message)"
    assert db.value(insert, header(schema_id) + payload) == VALUE
    assert db.error(insert, header(schema_id) + payload[:-1]).sqlstate == "22P03"

    encoding = db.value("SELECT schema_registry.encoding_id('g', %s, 'application/x-gzip')", schema_id)
    padded = b"\1" + encoding.to_bytes(4, "big") + gzip.compress(payload + bytes(9))
    assert db.value("SELECT schema_registry.pravega_frame(%s, 'g')", padded) == header(schema_id) + payload


@pytest.mark.parametrize("name", WITH_FIELDS)
def test_sinks_fields_and_diff(db, name):
    schema_id, payload = prepare(db, name)
    Registry(db).create_sink("s", "{t}", mode="append", schema_id=schema_id)
    Feed(db)(payload, payload[:-1])
    assert (db.rows("SELECT name, count FROM s"), len(reasons(db))) == ([("ab", 0)], 1)

    paths = db.rows("SELECT path FROM schema_registry.fields(%s)", schema_id)
    assert paths == [("$.name",), ("$.count",)]
    retyped = IDL.replace("i32", "bool") if name in PROTOCOLS else JSON_SCHEMA.replace("integer", "boolean")
    assert db.rows(
        "SELECT path, change, backward FROM schema_registry.diff(%s, %s)",
        schema_id,
        register(db, retyped, name, "other"),
    ) == [("$.count", "retyped", False)]


def test_the_type_of_a_sink_says_which_struct_is_sent(db):
    schema_id = register(db, IDL + " struct Last { 1: bool name }", "THRIFT")
    Registry(db).create_sink("s", "{t}", mode="append", schema_id=schema_id, type="Event")
    Feed(db)(serialize(compile_idl(IDL)["Event"](**VALUE), "THRIFT"))
    assert db.rows("SELECT name, count FROM s") == [("ab", 0)]

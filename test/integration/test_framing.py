"""Turning payloads and Pravega events into messages, and asking what any bytes are."""

import base64
import gzip
import json
import random
import struct

import pytest
from support.avro_binary import long, sized
from support.framed import Writer, header, record
from support.protobuf import PROTO3, register, tagged

FRAME = "SELECT schema_registry.frame(%s, %s, %s)"
PROTO = PROTO3 + "package p; message A { int32 a = 1; } message B { message C { int32 c = 1; } }"


def inspect(db, message):
    return db.value("SELECT to_jsonb(i) FROM schema_registry.inspect(%s) i", message)


def test_frame_writes_confluents_framing_and_payload_undoes_it(db):
    avro, proto = Writer(db, record(id="int")).id, register(db, PROTO)
    raw = db.value("""SELECT schema_registry.register('raw', '"bytes"')""")
    text = db.value("SELECT schema_registry.register('json', '{}', 'JSON')")
    for id_, type_, payload, after_header in [
        (avro, None, b"\2", b"\2"),
        (raw, None, sized("abc"), b"abc"),
        (text, None, b'{"a": 1}', b'{"a": 1}'),
        (proto, None, tagged(1, 5), b"\0" + tagged(1, 5)),
        (proto, "p.B.C", b"", long(2) + long(1) + long(0)),
    ]:
        message = db.value(FRAME, payload, id_, type_)
        assert message == header(id_) + after_header
        assert db.value("SELECT schema_registry.payload(%s)", message) == payload

    assert db.value(FRAME, None, avro, None) is None
    assert db.error(FRAME, b"", 99, None).sqlstate == "42704"
    assert db.error(FRAME, b"", proto, "Nothing").sqlstate == "22023"
    assert db.error(FRAME, b"", avro, "Event").sqlstate == "22023"


def test_pravega_events_get_fields_rows_and_views(db):
    write = Writer(db, record(id="int", count="int"))
    encoding = db.value("SELECT schema_registry.encoding_id('g', %s, 'application/x-gzip')", write.id)
    event = struct.pack(">Bi", 1, encoding) + gzip.compress(write.payload({"id": 4, "count": 0}) + bytes(30))
    db.execute("CREATE TABLE stream AS SELECT %s AS event", [event])
    db.execute("""
        CREATE VIEW framed AS SELECT schema_registry.pravega_frame(event, 'g') AS value FROM stream;
        SELECT schema_registry.create_typed_view('v', 'framed', 'value', 'events')""")

    assert db.value("SELECT value FROM framed") == write(id=4, count=0)
    assert db.rows("TABLE v") == [(4, 0, None)]
    assert db.error("SELECT schema_registry.pravega_frame(event, 'other') FROM stream").sqlstate == "42704"


def test_message_type(db):
    write, proto = Writer(db, record("shop.Order", id="int")), register(db, PROTO)
    number = db.value("""SELECT schema_registry.register('number', '"int"')""")
    for message, name in [
        (write(id=1), "shop.Order"),
        (header(proto) + long(2) + long(1) + long(0), "p.B.C"),
        (header(number) + b"\2", None),
        (write(id=1)[:-1], None),
        (header(99), None),
        (b"junk", None),
        (b"", None),
    ]:
        assert db.value("SELECT schema_registry.message_type(%s)", message) == name


def test_inspect_a_message(db):
    write = Writer(db, record("shop.Order", id="int"))
    Writer(db, record("shop.Order", id="int"), "copies")
    assert inspect(db, write(id=3)) == {
        **{"framing": "confluent", "schema_id": write.id, "format": "AVRO", "subjects": ["copies", "events"]},
        **{"type": "shop.Order", "size": 6, "value": {"id": 3}, "error": None},
    }
    guid = db.value("SELECT uuid_send(guid) FROM schema_registry.schemas")
    assert inspect(db, b"\1" + guid + b"\6")["value"] == {"id": 3}

    damaged = inspect(db, header(write.id))
    assert (damaged["format"], damaged["value"]) == ("AVRO", None) and "$.id" in damaged["error"]
    unknown = inspect(db, header(99))
    assert unknown["schema_id"] == 99 and "does not exist" in unknown["error"]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (b"000000000106\n", "'hex'"),
        (b"\\x000000000106", "'hex'"),
        (base64.b64encode(header(1) + b"\6"), "'base64'"),
        (b"\xef\xbb\xbf " + json.dumps({"id": 1}).encode(), "plain JSON"),
        (b"Obj\1\4", "avro_read_file"),
        (b"\3\0" + bytes(17), "Glue"),
        (b"\1\0\0\0\0\2", "pravega_frame"),
    ],
)
def test_inspect_says_what_other_bytes_look_like(db, message, words):
    assert words in inspect(db, message)["error"]


def test_inspect_never_raises(db):
    Writer(db, record(id="int", text="string"))
    rng = random.Random(11)
    starts = [b"", b"\0", b"\1", b"\xc3\1", header(1)]
    messages = [rng.choice(starts) + rng.randbytes(rng.randint(1, 24)) for _ in range(500)]
    query = """SELECT count(*) FROM unnest(%s) m, schema_registry.inspect(m)
        WHERE (value IS NULL) = (error IS NOT NULL)"""
    assert db.value(query, messages) == len(messages)

"""Protobuf payloads: the cases that random messages miss, bad ones, and typed rows."""

import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from support.protobuf import PROTO2, PROTO3, Compiled, header, register, tagged, varint

IMPORTS = "".join(
    f'import "google/protobuf/{name}.proto";'
    for name in ("any", "duration", "field_mask", "struct", "timestamp")
)
EVENT = f"""{PROTO3} package p; {IMPORTS}
message Event {{
  int32 id = 1; string user_name = 2; repeated sint32 steps = 3; Event next = 4; map<int32, Event> by_id = 5;
  oneof body {{ string text = 6; Event inner = 7; }}
  Kind kind = 8; optional bytes raw = 9; repeated Event all = 10;
  enum Kind {{ NONE = 0; SOME = 1; }}
  message Part {{ int32 n = 1; }}
}}
message Known {{
  google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2; google.protobuf.FieldMask mask = 3;
  google.protobuf.Any any = 4; google.protobuf.Value value = 5;
}}"""
EMPTY = {"id": 0, "user_name": "", "steps": [], "by_id": {}, "kind": "NONE", "all": []}
DECODE = "SELECT schema_registry.protobuf_decode(%s, %s, %s)"
ENCODE = "SELECT schema_registry.protobuf_encode(%s, %s, %s)"


@pytest.fixture
def event(db):
    return register(db, EVENT, "events")


def test_fields_without_presence_show_their_default(db, event):
    assert db.value("SELECT schema_registry.protobuf_decode('', %s)", event) == EMPTY
    assert db.value("SELECT schema_registry.protobuf_encode(%s, %s)", json.dumps(EMPTY), event) == b""
    assert db.value(DECODE, tagged(9, b"") + tagged(6, b""), event, "Event") == {
        **EMPTY,
        "raw": "\\x",
        "text": "",
    }


def test_unusual_payloads_mean_what_they_do_to_google(db, event):
    compiled = Compiled(EVENT)
    for payload in [
        tagged(3, 1) + tagged(3, b"\2\3") + tagged(3, b"") + tagged(3, 4),
        tagged(7, tagged(1, 1)) + tagged(6, b"x") + tagged(7, tagged(8, 1)),
        tagged(5, b"") + tagged(5, tagged(2, tagged(1, 3)) + tagged(1, -1) + tagged(2, tagged(8, 9))),
        tagged(1, b"wrong wire type") + tagged(2, 5) + tagged(4, 5),
        tagged(1, 2**40 + 3) + b"\xc0\x80\x00\x81\x80\x00",
    ]:
        expected = compiled.document(compiled.type("p.Event").FromString(payload))
        assert db.value(DECODE, payload, event, "Event") == expected


def test_proto2_has_closed_enums_required_fields_and_extensions(db):
    text = f"""{PROTO2} package p; enum E {{ A = 1; }}
        message M {{ required int32 id = 1; optional E one = 2; repeated E many = 3; map<int32, E> keyed = 4;
                     optional int32 seven = 5 [default = 7]; extensions 10 to 20; }}
        extend M {{ optional string note = 10; }}"""
    schema_id = register(db, text)
    payload = (
        tagged(1, 0) + tagged(2, 9) + tagged(3, b"\1\x09\1") + tagged(4, tagged(2, 9)) + tagged(10, b"x")
    )
    document = {"id": 0, "many": ["A", "A"], "keyed": {}, "[p.note]": "x"}
    assert db.value(DECODE, payload, schema_id, "M") == document
    written = tagged(1, 0) + tagged(3, 1) * 2 + tagged(10, b"x")
    assert db.value(ENCODE, json.dumps(document), schema_id, "M") == written

    missing = db.error(DECODE, tagged(2, 1), schema_id, "M")
    assert (missing.sqlstate, missing.message_detail) == (
        "22P03",
        f"Schema id {schema_id}, path $.id, byte offset 2.",
    )
    for document, path in [({"id": None}, "$.id"), ({"id": 1, "one": 9}, "$.one")]:
        error = db.error(ENCODE, json.dumps(document), schema_id, "M")
        assert (error.sqlstate, f"path {path}." in error.message_detail) == ("22023", True)


def test_what_a_well_known_spelling_cannot_show_is_kept(db, event):
    duration = b"type.googleapis.com/google.protobuf.Duration"
    for payload, document in [
        (tagged(1, tagged(1, 2**40)), {"at": {"seconds": 2**40, "nanos": 0}}),
        (tagged(1, tagged(2, -1)), {"at": {"seconds": 0, "nanos": -1}}),
        (tagged(2, tagged(1, 1) + tagged(2, -1)), {"took": {"seconds": 1, "nanos": -1}}),
        (tagged(3, tagged(1, b"notSnake")), {"mask": {"paths": ["notSnake"]}}),
        (
            tagged(4, tagged(1, b"x/q.Gone") + tagged(2, b"\xff")),
            {"any": {"@type": "x/q.Gone", "value": "\\xff"}},
        ),
        (
            tagged(4, tagged(1, duration) + tagged(2, tagged(1, 2))),
            {"any": {"@type": duration.decode(), "value": "2s"}},
        ),
        (tagged(5, tagged(1, 0)), {"value": None}),
    ]:
        assert db.value(DECODE, payload, event, "Known") == document
        assert db.value(ENCODE, json.dumps(document), event, "Known") == payload


def test_encoding_takes_the_other_spellings_of_the_json_mapping(db, event):
    document = {"userName": "x", "id": "-1", "kind": 1, "next": None, "text": None}
    assert db.value(ENCODE, json.dumps(document), event, "Event") == tagged(1, -1) + tagged(2, b"x") + tagged(
        8, 1
    )
    at = db.value(ENCODE, '{"at": "1970-01-01T01:00:01.5+01:00"}', event, ".p.Known")
    assert at == tagged(1, tagged(1, 1) + tagged(2, 500_000_000))


def test_a_value_that_does_not_fit_gives_its_path(db, event):
    for name, document, path in [
        ("Event", [], "$"),
        ("Event", {"next": {"nope": 1}}, "$.next.nope"),
        ("Event", {"id": 2**31}, "$.id"),
        ("Event", {"id": 1.5}, "$.id"),
        ("Event", {"steps": [1, None]}, "$.steps[1]"),
        ("Event", {"steps": 1}, "$.steps"),
        ("Event", {"all": [{}, {"kind": "OTHER"}]}, "$.all[1].kind"),
        ("Event", {"by_id": {"x": {}}}, "$.by_id.x"),
        ("Event", {"text": "", "inner": {}}, "$.inner"),
        ("Event", {"user_name": "", "userName": ""}, "$.user_name"),
        ("Known", {"took": "1.5"}, "$.took"),
        ("Known", {"at": 0}, "$.at"),
        ("Known", {"any": {"@type": "x/q.Gone", "a": 1}}, "$.any"),
    ]:
        error = db.error(ENCODE, json.dumps(document), event, name)
        assert error.sqlstate == "22023", document
        assert error.message_detail.startswith(f"Schema id {event}, path {path}."), error.message_detail
    assert db.error(ENCODE, "{}", event, "Nope").sqlstate == "22023"


def test_a_bad_payload_gives_its_path_and_offset(db, event):
    for payload, sqlstate, path, offset in [
        (b"\x08", "22P03", "$.id", 1),
        (b"\x08" + b"\xff" * 10 + b"\1", "22P03", "$.id", 1),
        (b"\x12" + varint(2**62), "22P03", "$.user_name", 1),
        (tagged(1, 1) + b"\0", "22P03", "$", 2),
        (b"\x0f", "22P03", "$", 0),
        (b"\x0c", "22P03", "$", 0),
        (b"\x5b\x64", "22P03", "$", 0),
        (tagged(3, b"\1\x80"), "22P03", "$.steps[1]", 3),
        (tagged(10, b"") + tagged(10, tagged(4, b"\x08")), "22P03", "$.all[1].next.id", 7),
        (tagged(5, tagged(1, 4) + tagged(2, b"\x08")), "22P03", "$.by_id.4.id", 7),
        (tagged(2, b"a\xff"), "22021", "$.user_name", 3),
        (tagged(2, b"a\0"), "22P05", "$.user_name", 3),
    ]:
        message = header(event) + b"\0" + payload
        error = db.error("SELECT schema_registry.decode(%s)", message)
        assert error.sqlstate == sqlstate, payload
        assert error.message_detail.startswith(
            f"Schema id {event}, path {path}, byte offset {offset + 6}."
        ), payload
        assert db.value("SELECT schema_registry.try_decode(%s)", message) is None
    assert "schema_registry.decode" in db.error(DECODE, header(event) + b"\0", event, "Event").message_hint


def test_nesting_is_limited(db, event):
    def nested(levels):
        payload = b""
        for _ in range(levels - 1):
            payload = tagged(4, payload)
        return payload

    def document(levels):
        return '{"next":' * (levels - 1) + "{}" + "}" * (levels - 1)

    assert db.value(f"SELECT ({DECODE}) IS NOT NULL", nested(1000), event, "Event")
    assert db.value(ENCODE, document(1000), event, "Event") == nested(1000)
    assert db.error(DECODE, nested(1001), event, "Event").sqlstate == "54001"
    assert db.error(ENCODE, document(1001), event, "Event").sqlstate == "54001"
    assert db.error(DECODE, b"\x5b" * 1_000_000, event, "Event").sqlstate == "54001"

    lists = packed = b""
    for _ in range(1001):
        lists = tagged(6, tagged(1, lists))
        packed = tagged(4, tagged(1, b"/p.Known") + tagged(2, packed))
    assert db.error(DECODE, tagged(5, lists), event, "Known").sqlstate == "54001"
    assert db.error(DECODE, packed, event, "Known").sqlstate == "54001"


def test_message_indexes(db, event):
    def decode(indexes):
        return db.value("SELECT schema_registry.try_decode(%s)", header(event) + indexes + tagged(1, 5))

    assert decode(b"\0") == decode(b"\2\0") == {**EMPTY, "id": 5}
    assert decode(b"\4\0\0") == {"n": 5}
    assert [decode(bad) for bad in (b"\2\4", b"\1", b"\2\1", b"\4\0\2", b"\x7e")] == [None] * 5
    assert db.error("SELECT schema_registry.decode(%s)", header(event)).sqlstate == "22P03"
    assert db.value("SELECT schema_registry.payload(%s)", header(event) + b"\4\0\0\x08\x05") == b"\x08\x05"

    # A descriptor counts a map's entry where protoc puts it, as the client that sent it does.
    from_client = register(db, Compiled(EVENT).base64)
    assert db.value("SELECT schema_registry.encode('{}', %s, 'Event.Part')", from_client)[5:] == b"\4\0\2"


def test_a_reader_decodes_by_its_own_definition_of_the_message(db, event):
    reader = register(
        db, PROTO3 + "package q; message First {} message Event { int64 key = 1; bool new = 30; }"
    )
    query = "SELECT schema_registry.decode(%s, %s)"
    assert db.value(query, header(event) + b"\0" + tagged(1, 5) + tagged(2, b"x"), reader) == {
        "key": 5,
        "new": False,
    }
    error = db.error(query, header(event) + b"\2\2", reader)
    assert (error.sqlstate, error.message_primary) == (
        "22P03",
        'reader schema has no Protobuf message "p.Known"',
    )


def test_extract_path_reads_only_what_it_needs(db, event):
    message = header(event) + b"\0" + tagged(2, b"\xff") + tagged(6, b"x") + tagged(7, tagged(3, b"\1\2"))

    def extract(*path):
        return db.value(
            "SELECT schema_registry.extract_path_text(%s, VARIADIC %s::text[])", message, list(path)
        )

    assert (extract("id"), extract("inner", "kind"), extract("inner", "steps", "-1")) == ("0", "NONE", "1")
    assert [extract("text"), extract("next", "id"), extract("byId"), extract("id", "x")] == [None] * 4


SALE = f"""{PROTO3} {IMPORTS} import "google/protobuf/wrappers.proto";
import "confluent/meta.proto"; import "confluent/type/decimal.proto";
message Sale {{
  uint64 id = 1 [(confluent.field_meta) = {{ doc: "the key" }}];
  google.protobuf.Timestamp at = 2; google.protobuf.Duration took = 3; confluent.type.Decimal price = 4;
  google.protobuf.Int32Value count = 5; repeated string tags = 6; Kind kind = 7; Buyer buyer = 8; %s
  enum Kind {{ NONE = 0; }}
  message Buyer {{ fixed32 zip = 1; bytes key = 2; }}
}}"""
SOLD = {
    "id": 2**64 - 1,
    "at": "2024-02-29T12:00:00.25+00:00",
    "took": "-90.500s",
    "price": {"value": "\\x04d2", "scale": 2},
    "tags": ["a", "b"],
    "kind": 4,
    "buyer": {"zip": 2**32 - 1, "key": "\\x00ff"},
}
SOLD_AT = datetime(2024, 2, 29, 12, 0, 0, 250000, UTC)


@pytest.fixture
def sale(db):
    return db.value(
        "SELECT schema_registry.encode(%s, %s)", json.dumps(SOLD), register(db, SALE % "", "sales")
    )


def test_populate_record(db, sale):
    db.execute("CREATE TYPE buyer AS (zip bigint, key bytea)")
    db.execute("CREATE TYPE sale AS (at timestamptz, price numeric, count int, tags text[], buyer buyer)")
    query = "SELECT at, price, count, tags, (buyer).* FROM schema_registry.populate_record(NULL::sale, %s)"
    assert db.rows(query, sale) == [(SOLD_AT, Decimal("12.34"), None, ["a", "b"], 2**32 - 1, b"\0\xff")]


def test_create_view(db, sale):
    db.execute("CREATE TABLE log (value bytea)")
    db.execute("INSERT INTO log VALUES (%s)", [sale])
    register(db, SALE % "float added = 9;", "sales")
    db.execute("SELECT schema_registry.create_view('v', 'log', 'value', 'sales')")
    db.execute("SELECT schema_registry.create_view('buyers', 'log', 'value', 'sales', '{buyer}')")
    assert db.rows("SELECT id, at, took, price, count, tags, kind, buyer, added FROM v") == [
        (
            2**64 - 1,
            SOLD_AT,
            timedelta(seconds=-90.5),
            Decimal("12.34"),
            None,
            ["a", "b"],
            "4",
            SOLD["buyer"],
            0.0,
        )
    ]
    assert db.rows("SELECT zip, key FROM buyers") == [(2**32 - 1, b"\0\xff")]
    doc = """SELECT col_description(attrelid, attnum) FROM pg_attribute
             WHERE attrelid = 'v'::regclass AND attname = 'id'"""
    assert db.value(doc) == "the key"
    for path in ("{at}", "{nope}", "{tags}"):
        assert (
            db.error("SELECT schema_registry.create_view('w', 'log', 'value', 'sales', %s)", path).sqlstate
            == "22023"
        )


def test_check_message(db, sale, event):
    db.execute("""CREATE TABLE log (value bytea);
        CREATE TRIGGER checked BEFORE INSERT ON log
        FOR EACH ROW EXECUTE FUNCTION schema_registry.check_message('value', 'sales')""")
    db.execute("INSERT INTO log VALUES (%s)", [sale])
    assert db.error("INSERT INTO log VALUES (%s)", sale[:-1]).sqlstate == "22P03"
    assert "sales" in db.error("INSERT INTO log VALUES (%s)", header(event) + b"\0").message_primary
    assert db.value("SELECT count(*) FROM log") == 1


def test_absent_fields_leave_the_jsonb_that_the_server_would_build(db):
    """Keys of many lengths, tags of one to three bytes, and more keys than one offset covers."""
    rng = random.Random(2)
    kinds = {"int64": -(2**40), "int32": -5, "bool": True, "double": 0.5, "string": "é" * 70}
    fields = [(f"f{i}{'x' * (i % 45)}", rng.choice(sorted(kinds)), 1 + i * 7) for i in range(300)]
    body = " ".join(f"optional {kind} {name} = {number};" for name, kind, number in fields)
    schema_id = register(db, f"{PROTO3}message M {{ {body} }}")
    query = """SELECT schema_registry.protobuf_decode(schema_registry.protobuf_encode(doc, id), id) ours, doc
               FROM (SELECT %s::jsonb, %s::integer) given (doc, id)"""
    for count in [0, 1, 2, 31, 32, 33, 150, 299, 300]:
        document = {name: kinds[kind] for name, kind, _ in rng.sample(fields, count)}
        same = f"SELECT ROW(ours)::record *= ROW(doc)::record FROM ({query}) pair"
        assert db.value(same, json.dumps(document), schema_id), count

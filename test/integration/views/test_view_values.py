"""What a view makes of later versions, of edge values, and of its optional arguments."""

import json
import struct
from datetime import date, time, timedelta
from decimal import Decimal

import pytest
from support.framed import Writer, header, optional, record
from support.protobuf import PROTO3, tagged
from support.protobuf import register as register_proto
from support.views import columns, create, json_writer, load, refusal, shown


def test_a_later_avro_version_stays_good(db, make_view):
    unit = {"field": "string", "default": "kg"}
    first = Writer(
        db, record("shop.Item", count="int", weight="float", label="string", unit=unit, note="string")
    )
    make_view()
    name = {"field": "string", "aliases": ["label"]}
    later = Writer(db, record("shop.Item", count="long", weight="double", name=name))
    load(db, later(count=3, weight=0.5, name="a"), later(count=2**31, weight=0.5, name="b"))
    load(db, later(count=3, weight=0.1, name="c"))

    bad = (None, None, None, None, None, True)
    assert shown(db, "count, weight, label, unit, note") == [(3, 0.5, "a", "kg", None, False), bad, bad]
    assert db.rows("SELECT label FROM v ORDER BY n") == [("a",), (None,), (None,)]
    assert db.error("SELECT schema_registry.decode(value, %s) FROM log", first.id).sqlstate.startswith("22")


def test_another_tables_envelope_is_not_read_leniently(db, make_view):
    Writer(db, record("db.orders.Envelope", total="int"))
    make_view()
    load(db, Writer(db, record("db.people.Envelope", name="string"), "people")(name="x"))
    assert shown(db, "total") == [(None, True)]


def test_a_later_protobuf_version_stays_good(db, make_view):
    register_proto(db, PROTO3 + "message M { int32 count = 1; string label = 2; string note = 3; }", "events")
    make_view()
    later = header(register_proto(db, PROTO3 + "message M { int64 count = 1; string name = 2; }", "events"))
    load(db, later + b"\0" + tagged(1, 3) + tagged(2, b"a"), later + b"\0" + tagged(1, 2**32 + 3))
    assert shown(db, "count, label, note") == [(3, "a", "", False), (None, None, None, True)]


@pytest.mark.parametrize(
    ("shown_as", "written_as", "payload"),
    [
        ("int32", "repeated int32", tagged(1, b"\1\2")),
        ("int32", "Part", tagged(1, tagged(1, 5))),
        ("Part", "int32", tagged(1, 5)),
        ("string", "Part", tagged(1, tagged(1, 5))),
        ("map<string, int32>", "map<string, string>", tagged(1, tagged(1, b"k") + tagged(2, b"v"))),
    ],
)
def test_a_protobuf_field_of_another_shape_is_no_default(db, shown_as, written_as, payload):
    text = PROTO3 + "message M { %s x = 1; int32 id = 2; } message Part { int32 a = 1; }"
    register_proto(db, text % shown_as, "events")
    create(db)
    later = header(register_proto(db, text % written_as, "events")) + b"\0"
    load(db, later + payload + tagged(2, 7), later + tagged(2, 7))
    assert shown(db, "id") == [(None, True), (7, False)]


def test_a_later_json_version_stays_good(db, make_view):
    unit = {"type": "string", "default": "kg"}
    json_writer(db, {"properties": {"count": {"type": "integer"}, "unit": unit, "note": {"type": "string"}}})
    make_view()
    later = json_writer(db, {"properties": {"count": {"type": "number"}}})
    load(db, later(count=3.0), later(count=3.5), later(count=1e3))
    expected = [(3, "kg", None, False), (None, None, None, True), (1000, "kg", None, False)]
    assert shown(db, "count, unit, note") == expected


def connect(type_, name):
    return {"type": type_, "connect.name": name}


# The driver's markers for infinity are 9223372036825200000 and -9223372036832400000 milliseconds.
DEBEZIUM = {
    ("string", "io.debezium.time.ZonedTimestamp"): {
        "+10000-06-07T08:09:10Z": "10000-06-07 08:09:10+00",
        "0000-12-31T23:00:00.5Z": "0001-12-31 23:00:00.5+00 BC",
        "-0752-04-21T00:00:00Z": "0753-04-21 00:00:00+00 BC",
        "infinity": "infinity",
        "-infinity": "-infinity",
    },
    ("string", "io.debezium.time.IsoDate"): {"2024-02-29Z": "2024-02-29", "-0001-01-01Z": "0002-01-01 BC"},
    ("string", "io.debezium.time.IsoTime"): {"01:02:03.5Z": "01:02:03.5"},
    ("string", "io.debezium.time.Interval"): {"P0Y-1M1DT0H0M-0.000001S": "-1 mons +1 day -00:00:00.000001"},
    ("long", "io.debezium.time.MicroTimestamp"): {
        9223372036825200000: "infinity",
        -9223372036832400000: "-infinity",
        2**63 - 1: "infinity",
        -(2**63): "-infinity",
        -62167219200 * 10**6: "0001-01-01 00:00:00 BC",
    },
    ("long", "io.debezium.time.Timestamp"): {
        9223372036825200000: "infinity",
        -9223372036832400000: "-infinity",
        253402300800000: "10000-01-01 00:00:00",
    },
    ("int", "io.debezium.time.Date"): {-719163: "0001-12-31 BC", 2932897: "10000-01-01"},
}


def test_debeziums_edge_values(db, make_view):
    for (type_, name), cases in DEBEZIUM.items():
        db.execute("DROP VIEW IF EXISTS v; TRUNCATE log")
        write = Writer(db, record(x=connect(type_, name)))
        load(db, *(write(x=value) for value in cases))
        make_view()
        assert shown(db, "x::text") == [(text, False) for text in cases.values()], name
        type_name = columns(db)[1].removeprefix("x ")
        populated = (
            f"SELECT x::text FROM log, schema_registry.populate_record(NULL::record, value) r (x {type_name})"
        )
        assert db.rows(populated + " ORDER BY n") == [(text,) for text in cases.values()], name


def test_no_string_reads_the_clock(db, make_view):
    instant = {"type": "string", "format": "date-time"}
    write = json_writer(
        db, {"properties": {"at": instant, "days": {"type": "array", "items": instant | {"format": "date"}}}}
    )
    load(db, write(at="NOW"), write(at=" tomorrow 10:00"), write(days=["yesterday"]), write(days="{to\\day}"))
    load(db, write(at="2026-01-02T03:04:05Z"))
    make_view()
    assert [bad for _, bad in shown(db, "at")] == [True, True, True, True, False]
    assert db.value("SELECT count(schema_registry.try_decode(value)) FROM log") == 5
    row = "schema_registry.populate_record(NULL::record, value) r (at timestamptz)"
    assert db.error(f"SELECT at FROM log, {row}").sqlstate == "22007"


def with_nul(db, format_):
    """A message whose field id is 1, and whose text holds U+0000."""
    if format_ == "AVRO":
        return Writer(db, record(text="string", id="int"))(id=1, text="a\0b")
    if format_ == "JSON":
        schema = {"properties": {"text": {"type": "string"}, "id": {"type": "integer"}}}
        return json_writer(db, schema)(text="a\0b", id=1)
    id_ = register_proto(db, PROTO3 + "message M { string text = 1; int32 id = 2; }", "events")
    return header(id_) + b"\0" + tagged(1, b"a\0b") + tagged(2, 1)


@pytest.mark.parametrize("format_", ["AVRO", "PROTOBUF", "JSON"])
def test_nul_in_a_string(db, format_):
    load(db, with_nul(db, format_))
    create(db)
    assert shown(db, "id") == [(None, True)]
    assert "$.text" in db.value("SELECT decode_error FROM v")
    for replacement in ("", "\ufffd"):
        create(db, f"nul => '{replacement}'")
        assert shown(db, "id, text") == [(1, f"a{replacement}b", False)]
    assert refusal(db, "nul => repeat('x', 17)").sqlstate == "22023"

    assert (
        db.value("SELECT id FROM log, schema_registry.populate_record(NULL::record, value) r (id int)") == 1
    )
    assert db.value("SELECT schema_registry.extract_path(value, 'id') FROM log") == 1
    assert db.error("SELECT schema_registry.extract_path(value, 'text') FROM log").sqlstate == "22P05"


def test_also_tells_a_delete_from_a_bad_row(db):
    envelope = record(
        after=optional(record("Row", id="int", op="string")), op="string", source=record("Source", lsn="long")
    )
    write = Writer(db, envelope)
    load(db, write(after={"id": 1, "op": "x"}, op="c", source={"lsn": 7}), write(op="d", source={"lsn": 8}))
    load(db, write(op="d", source={"lsn": 9})[:-1])
    create(
        db, "path => '{after}', also => '{op,source.lsn}', column_types => '{\"source.lsn\": \"numeric\"}'"
    )

    assert columns(db)[1:5] == ["id integer", "op text", "value_op text", "source_lsn numeric"]
    expected = [(1, "c", 7, False), (None, "d", 8, False), (None, None, None, True)]
    assert shown(db, "id, value_op, source_lsn") == expected
    for also in ["{nothing}", "{op.deeper}", "{after.id}", "{op,op}", "{NULL}", '{""}']:
        assert refusal(db, f"path => '{{after}}', also => '{also}'").sqlstate == "22023", also


def test_column_types(db):
    elapsed = connect("long", "io.debezium.time.MicroTime")
    write = Writer(db, record(elapsed=elapsed, price="double", code="string", mood="string"))
    good = {"elapsed": -3600 * 10**6, "price": 1.256, "code": "abc", "mood": "ok"}
    load(db, write(**good), write(**good | {"code": "abcd"}), write(**good | {"mood": "odd"}))
    db.execute("CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN small AS int")
    types = {"elapsed": "interval", "price": "numeric(5,2)", "code": "char(3)", "mood": "public.mood"}
    create(db, f"column_types => '{json.dumps(types)}'")

    assert columns(db)[1:5] == ["elapsed interval", "price numeric(5,2)", "code character(3)", "mood mood"]
    assert shown(db, "elapsed, price")[0] == (timedelta(hours=-1), Decimal("1.26"), False)
    assert [bad for _, bad in shown(db, "price")] == [False, True, True]
    db.execute("ALTER TYPE mood RENAME TO temper")
    assert db.value("SELECT column_types ->> 'mood' FROM schema_registry.typed_views") == "public.temper"
    assert db.error("DROP TYPE temper").sqlstate == "2BP01"

    for types, sqlstate in [
        ('{"nothing": "int"}', "22023"),
        ("[]", "22023"),
        ('{"code": "nothing"}', "42704"),
        ('{"code": 1}', "42704"),
        ('{"code": "record"}', "42704"),
        ('{"code": "int; DROP TABLE log"}', "42601"),
        ('{"code": "public.small"}', "0A000"),
    ]:
        assert refusal(db, f"column_types => '{types}'").sqlstate == sqlstate, types


def test_googles_calendar_types(db):
    imports = 'import "google/type/date.proto"; import "google/type/timeofday.proto";'
    text = PROTO3 + imports + "message M { google.type.Date day = 1; google.type.TimeOfDay at = 2; }"
    start = header(register_proto(db, text, "events")) + b"\0"
    load(
        db,
        start
        + tagged(1, tagged(1, 2023) + tagged(2, 7) + tagged(3, 4))
        + tagged(2, tagged(1, 9) + tagged(4, 5000)),
    )
    load(
        db, start + tagged(1, tagged(1, 2023) + tagged(2, 2) + tagged(3, 29)), start + tagged(1, tagged(2, 7))
    )
    create(db)
    assert columns(db)[1:3] == ["day jsonb", "at jsonb"]
    create(db, """column_types => '{"day": "date", "at": "time"}'""")
    assert shown(db, "day, at") == [(date(2023, 7, 4), time(9, 0, 0, 5), False), *[(None, None, True)] * 2]


def test_a_call_that_is_made_up_is_refused(db):
    id_ = Writer(db, record(id="int")).id
    load(db, header(id_) + b"\2")
    call = "SELECT schema_registry._field(value, '{}', '{}', '{}', NULL::{}, 'log') FROM log"
    reading = json.dumps({"reader": id_})
    assert db.value(call.format(reading, "{}", "{id}", "int")) == 1
    for arguments in [
        (reading, "{}", "{id}", "text"),
        (reading, "{}", "{other}", "int"),
        (reading, "{}", "{}", "int"),
        (reading, "{text}", "{id}", "text"),
        ("[]", "{}", "{id}", "int"),
        (json.dumps({"reader": id_, "path": "x"}), "{}", "{id}", "int"),
        (json.dumps({"reader": id_, "retyped": [["id", -1]]}), "{internal}", "{id}", "int"),
    ]:
        assert db.error(call.format(*arguments)).sqlstate == "22023", arguments

    db.execute("""CREATE VIEW odd AS SELECT schema_registry._reason(
        value, '{"reader": "x", "path": 1, "retyped": [1]}', '{}', '{"version": []}') FROM log""")
    assert db.rows("SELECT view::text, subject FROM schema_registry.typed_views") == [("odd", None)]


def test_a_float_goes_into_an_integer_by_its_value(db, make_view):
    Writer(db, record(big="long", small="int"))
    make_view()
    later = Writer(db, record(big="double", small="float"))
    load(db, later(big=2.0**60, small=2.0**30), later(big=2.0**63, small=0), later(big=0, small=0.5))
    assert shown(db, "big, small") == [(2**60, 2**30, False), (None, None, True), (None, None, True)]


def test_a_protobuf_field_of_another_wire_type_is_not_taken_for_zero(db, make_view):
    register_proto(
        db, PROTO3 + "message M { float a = 1; fixed32 b = 2; int32 c = 3; int32 d = 4; }", "events"
    )
    make_view()
    text = PROTO3 + "message M { double a = 1; fixed64 b = 2; string c = 3; sfixed64 d = 4; }"
    later = header(register_proto(db, text, "events")) + b"\0"
    load(db, later + struct.pack("<BdBQBq", 0x09, 1.5, 0x11, 7, 0x21, -2))
    load(db, later + struct.pack("<Bd", 0x09, 0.1), later + tagged(3, b"x"))
    assert shown(db, "a, b, c, d") == [(1.5, 7, 0, -2, False), *[(None, None, None, None, True)] * 2]


def test_a_jsonb_column_outlasts_the_rows_read_after_it(db):
    write = json_writer(db, {"properties": {"x": {}}})
    numbers = [int(str(n) * 60) for n in range(1, 7)]
    load(db, *(write(x=number) for number in numbers))
    create(db)
    scans = [f"LATERAL (SELECT n, x FROM v WHERE n = v{n}.n + 1 OFFSET 0) v{n + 1}" for n in range(6)]
    selection = ", ".join(f"v{n + 1}.x" for n in range(6))
    assert db.rows(f"SELECT {selection} FROM (SELECT 0 AS n) v0, {', '.join(scans)}") == [tuple(numbers)]


def test_a_wide_object_fills_columns_as_the_server_would(db):
    names = [f"c{n}" for n in range(100)]
    start = json_writer(db, {"properties": {name: {"type": "integer"} for name in names}})()[:5]
    db.execute(f"CREATE TYPE wide AS (gone text, {', '.join(f'{name} bigint' for name in names)})")
    db.execute("ALTER TYPE wide DROP ATTRIBUTE gone")
    members = ", ".join(f'"c{n * 7 % 150}": {n}' for n in range(200))
    texts = ["{}", '{"c5": 1, "c5": null, "other": 2}', f"{{{members}}}"]
    load(db, *(start + text.encode() for text in texts))
    create(db)

    expected = [db.rows("SELECT * FROM jsonb_populate_record(NULL::wide, %s)", text)[0] for text in texts]
    assert db.rows(f"SELECT {', '.join(names)} FROM v ORDER BY n") == expected
    populated = "SELECT r.* FROM log, schema_registry.populate_record(NULL::wide, value) r ORDER BY n"
    assert db.rows(populated) == expected

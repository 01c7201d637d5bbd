"""fields, subject_fields, diff and usage."""

import json
import random

import pytest
from support.registry import Registry, record, ref

from support import avro_generator, json_generator, protobuf_generator


def register(db, schema, format="AVRO", subject=None, refs=()):
    """Each schema gets a subject of its own unless one is named, so that any two can be compared."""
    subject = subject or f"s{db.value('SELECT count(*) FROM schema_registry.versions')}"
    text = schema if isinstance(schema, str) else json.dumps(schema)
    return Registry(db).register(subject, text, format, list(refs))


def fields(db, schema, format="AVRO", **options):
    return db.rows("SELECT * FROM schema_registry.fields(%s)", register(db, schema, format, **options))


def diff(db, old, new, format="AVRO"):
    ids = register(db, old, format), register(db, new, format)
    return db.rows("SELECT * FROM schema_registry.diff(%s, %s)", *ids)


def avro(name, *members, **properties):
    return {"type": "record", "name": name, "fields": list(members), **properties}


def field(name, type, **properties):
    return {"name": name, "type": type, **properties}


def proto(body, syntax="proto3"):
    return f'syntax = "{syntax}"; package shop; {body}'


def closed(required=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def test_avro_fields(db):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    schema = avro(
        "shop.Order",
        field("id", "long", doc="The key", default=9007199254740993),
        field("lines", {"type": "array", "items": avro("Line", field("price", money, default="\0"))}),
        field("by_sku", {"type": "map", "values": ["null", "Line"]}),
        field("state", {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}),
        field("paid", ["null", avro("Card", field("pan", "string")), avro("Cash", field("till", "int"))]),
        field("parent", ["null", "Order"], default=None),
    )
    assert fields(db, schema) == [
        ("$.id", "long", False, "9007199254740993", "The key"),
        ("$.lines", "array<shop.Line>", False, None, None),
        ("$.lines[*].price", "bytes (decimal(9,2))", False, '"\\u0000"', None),
        ("$.by_sku", "map<null | shop.Line>", False, None, None),
        ("$.by_sku.*.price", "bytes (decimal(9,2))", False, '"\\u0000"', None),
        ("$.state", "enum shop.State {NEW, PAID}", False, None, None),
        ("$.paid", "shop.Card | shop.Cash", True, None, None),
        ("$.paid(shop.Card).pan", "string", False, None, None),
        ("$.paid(shop.Cash).till", "int", False, None, None),
        ("$.parent", "shop.Order", True, "null", None),
    ]
    assert fields(db, '"string"') == []


def test_fields_follow_references(db):
    register(db, record("Address", zip="string"), subject="address")
    found = fields(db, record(home="Address"), refs=[ref("Address", "address")])
    assert [row[0] for row in found] == ["$.home", "$.home.zip"]


def test_protobuf_fields(db):
    schema = proto("""
        import "google/protobuf/timestamp.proto";
        message Order {
          int64 id = 1; optional string note = 2; repeated Line lines = 3; map<string, Line> by_sku = 4;
          google.protobuf.Timestamp at = 5; State state = 6; Order parent = 7;
        }
        message Line { uint32 count = 1; }
        enum State { NEW = 0; PAID = 1; }""")
    assert [row[:3] for row in fields(db, schema, "PROTOBUF")] == [
        ("$.id", "int64", False),
        ("$.note", "string", True),
        ("$.lines", "repeated shop.Line", False),
        ("$.lines[*].count", "uint32", False),
        ("$.by_sku", "map<string, shop.Line>", False),
        ("$.by_sku.*.count", "uint32", False),
        ("$.at", "google.protobuf.Timestamp", True),
        ("$.state", "enum shop.State {NEW = 0, PAID = 1}", False),
        ("$.parent", "shop.Order", True),
    ]
    several = proto(
        'message A { required string s = 1 [default = "x"]; }'
        " message B { optional C c = 1; } message C { optional B b = 1; }",
        "proto2",
    )
    assert fields(db, several, "PROTOBUF") == [
        ("$(A).s", "string", False, '"x"', None),
        ("$(B).c", "shop.C", True, None, None),
        ("$(B).c.b", "shop.B", True, None, None),
    ]


def test_json_schema_fields(db):
    schema = {
        "type": "object",
        "required": ["id", "note"],
        "properties": {
            "id": {"type": "integer", "description": "The key"},
            "note": {"type": ["string", "null"], "default": "none"},
            "e-mail": {"type": "string", "format": "email"},
            "tree": {"$ref": "#/$defs/Node"},
            "paid": {"oneOf": [{"$ref": "#/$defs/Card"}, {"title": "Cash", **closed(till={"enum": [1, 2]})}]},
            "tags": {"type": "object", "additionalProperties": {"type": "number"}},
            "nest": {"$ref": "#/$defs/Nest"},
            "rest": True,
        },
        "$defs": {
            "Node": closed(children={"type": "array", "items": {"$ref": "#/$defs/Node"}}),
            "Card": {"allOf": [{"properties": {"pan": {"type": "string"}}}, {"required": ["pan"]}]},
            "Nest": {"type": "array", "items": {"$ref": "#/$defs/Nest"}},
        },
    }
    assert fields(db, schema, "JSON") == [
        ("$.id", "integer", False, None, "The key"),
        ("$.note", "string", True, '"none"', None),
        ('$."e-mail"', "string (email)", True, None, None),
        ("$.tree", "object", True, None, None),
        ("$.tree.children", "array<object>", True, None, None),
        ("$.paid", "object | object", True, None, None),
        ("$.paid(Card).pan", "string", False, None, None),
        ("$.paid(Cash).till", "enum [1,2]", True, None, None),
        ("$.tags", "map<number>", True, None, None),
        ("$.nest", "array<array<...>>", True, None, None),
        ("$.rest", "any", True, None, None),
    ]


def doubling(levels):
    """A short schema with 2**levels paths."""
    schema = avro("R0", field("x", "int"))
    for level in range(levels):
        schema = avro(f"R{level + 1}", field("a", schema), field("b", f"R{level}"))
    return schema


def test_too_many_paths_are_refused_and_stop_no_search(db):
    huge = register(db, doubling(40))
    register(db, record(email="string"), subject="people")
    assert db.error("SELECT schema_registry.fields(%s)", huge).sqlstate == "54000"
    assert db.error("SELECT schema_registry.diff(%s, %s)", huge, huge).sqlstate == "54000"
    assert db.rows("SELECT subject, path FROM schema_registry.subject_fields") == [("people", "$.email")]
    assert db.error("SELECT schema_registry.fields(999)").sqlstate == "42704"


def test_a_wide_json_schema(db):
    def wide(type):
        return {
            **closed(**{f"p{n}": {"$ref": "#/$defs/T"} for n in range(5000)}),
            "$defs": {"T": {"type": type}},
        }

    assert len(fields(db, wide("integer"), "JSON")) == 5000
    changes = diff(db, wide("integer"), wide("number"), "JSON")
    assert len(changes) == 5000 and {change[4:] for change in changes} == {(True, False)}


def test_subject_fields_shows_the_latest_live_version(db):
    register(db, record(a="int"), subject="s")
    second = register(db, record(a="int", b=("int", 0)), subject="s")
    register(db, record(c=("int", 0)), subject="s")
    Registry(db).delete_version("s", 3)
    assert db.rows("SELECT * FROM schema_registry.subject_fields") == [
        ("s", 2, second, "$.a", "int", False, None),
        ("s", 2, second, "$.b", "int", False, None),
    ]


def test_avro_diff(db):
    old = avro(
        "Order",
        field("id", "int", doc="old"),
        field("name", "string"),
        field("count", "int", default=1),
        field("gone", "int"),
    )
    new = avro(
        "Order",
        field("id", "long", doc="new"),
        field("title", "string", aliases=["name"]),
        field("count", "int", default=2),
        field("note", ["null", "string"], default=None),
        field("must", "int"),
    )
    assert diff(db, old, new) == [
        ("$.id", "retyped", "int", "long", True, False),
        ("$.id", "doc", "old", "new", True, True),
        ("$.title", "renamed", "name", "title", True, False),
        ("$.count", "default", "1", "2", True, True),
        ("$.note", "added", None, "string or null", True, True),
        ("$.must", "added", None, "int", False, True),
        ("$.gone", "removed", "int", None, True, False),
    ]
    assert ("$.name", "renamed", "title", "name", False, True) in diff(db, new, old)
    assert diff(db, old, old) == []
    assert diff(db, '"int"', '"long"') == [("$", "retyped", "int", "long", True, False)]


def test_a_shared_record_changes_at_each_of_its_paths(db):
    def envelope(*members):
        return avro("E", field("before", ["null", avro("V", *members)]), field("after", ["null", "V"]))

    assert diff(db, envelope(), envelope(field("x", "int"), field("y", "int", default=0))) == [
        (f"$.{side}.{name}", "added", None, "int", name == "y", True)
        for side in ("before", "after")
        for name in "xy"
    ]


def test_protobuf_diff(db):
    old = proto(
        "message O { int32 id = 1; string name = 2; L line = 3; } message L { int32 n = 1; } message X {}"
    )
    new = proto(
        "message O { int64 id = 1; string title = 2; L line = 3; bool b = 4; } message L { string n = 1; }"
    )
    assert diff(db, old, new, "PROTOBUF") == [
        ("$.id", "retyped", "int32", "int64", True, True),
        ("$.title", "renamed", "name", "title", True, True),
        ("$.line.n", "retyped", "int32", "string", False, False),
        ("$.b", "added", None, "bool", True, True),
        ("$(X)", "removed", "X", None, False, True),
    ]


def test_json_schema_diff(db):
    def order(name, **inner):
        return closed(["name"], name=name, to={"oneOf": [{"type": "null"}, closed(**inner)]})

    old = order({"type": "string", "maxLength": 9}, zip={"type": "integer"})
    new = order({"type": "string", "maxLength": 5}, zip={"type": "number"}, city={"type": "string"})
    assert diff(db, old, new, "JSON") == [
        ("$.name", "retyped", "string, maxLength 9", "string, maxLength 5", False, True),
        ("$.to.zip", "retyped", "integer or null", "number or null", True, False),
        ("$.to.city", "added", None, "string or null", True, False),
    ]


def test_a_break_that_no_field_shows_is_still_a_change(db):
    rows = diff(db, closed(a={"not": {"type": "integer"}}), closed(a={"not": {"type": "number"}}), "JSON")
    assert [(path, change, backward) for path, change, _, _, backward, _ in rows] == [
        ("$.a", "retyped", False)
    ]


@pytest.mark.parametrize("format", ["CBOR", "MESSAGEPACK", "BSON"])
def test_formats_that_take_a_json_schema(db, format):
    old, new = closed(a={"type": "integer"}), closed(a={"type": "number"})
    assert fields(db, old, format) == [("$.a", "integer", True, None, None)]
    assert diff(db, old, new, format) == [
        ("$.a", "retyped", "integer or null", "number or null", True, False)
    ]


def test_an_ion_symbol_table_differs_as_a_whole(db):
    old = '$ion_shared_symbol_table::{name: "t", version: 1, symbols: ["a"]}'
    new = '$ion_shared_symbol_table::{name: "t", version: 2, symbols: ["a", "b"]}'
    assert fields(db, old, "ION") == []
    assert diff(db, old, new, "ION") == [("$", "retyped", old, new, True, False)]


def test_another_format_is_one_change(db):
    ids = register(db, '"int"'), register(db, "{}", "JSON")
    assert db.rows("SELECT * FROM schema_registry.diff(%s, %s)", *ids) == [
        ("$", "retyped", "AVRO", "JSON", False, False)
    ]


@pytest.mark.parametrize("format", ["AVRO", "PROTOBUF", "JSON"])
def test_verdicts_add_up_to_the_registrys(db, format):
    rng = random.Random(16)
    registry = Registry(db)
    draw = {
        "AVRO": lambda: json.dumps(avro("Top", field("f", avro_generator.random_schema(rng)))),
        "PROTOBUF": lambda: protobuf_generator.SchemaWriter(rng).text(),
        "JSON": lambda: json.dumps(closed(f=json_generator.random_schema(rng, 7))),
    }[format]
    for number in range(25):
        texts = draw(), draw()
        ids = [register(db, text, format, f"s{number}-{side}") for side, text in enumerate(texts)]
        db.rows("SELECT * FROM schema_registry.fields(%s)", ids[0])
        assert db.rows("SELECT * FROM schema_registry.diff(%s, %s)", ids[0], ids[0]) == []
        changes = db.rows("SELECT backward, forward FROM schema_registry.diff(%s, %s)", *ids)
        assert [all(change[side] for change in changes) for side in (0, 1)] == [
            registry.is_compatible(f"s{number}-{side}", texts[1 - side], format) for side in (0, 1)
        ], texts


def test_usage(db):
    first = register(db, record(a="int"), subject="s")
    second = register(db, record(a="long"), subject="s")
    register(db, record(a="long"), subject="t")
    db.execute('CREATE TABLE "My events" ("Value" bytea, other text)')
    good, other = (bytes([0, 0, 0, 0, id, 2]) for id in (first, second))
    for message in (good, good, good[:5], other, bytes([0, 0, 0, 0, 99]), b"junk", b"", None):
        db.execute('INSERT INTO "My events" VALUES (%s)', [message])
    assert db.rows("""SELECT * FROM schema_registry.usage('"My events"', 'Value')""") == [
        (first, ["s"], 3, 17, 1),
        (second, ["s", "t"], 1, 6, 0),
        (99, [], 1, 5, 1),
        (None, [], 1, 4, 1),
    ]


@pytest.mark.parametrize(("column", "sqlstate"), [("other", "42804"), ("missing", "42703")])
def test_usage_needs_a_column_of_messages(db, column, sqlstate):
    db.execute("CREATE TABLE t (other text)")
    assert db.error("SELECT schema_registry.usage('t', %s)", column).sqlstate == sqlstate

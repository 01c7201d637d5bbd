"""Thrift, beside the code that Apache Thrift's compiler generates."""

import json
import random
import uuid

import pytest
from support.custom_formats import register
from support.documents import damaged, exact_json, json_text
from support.framed import header
from support.memory import cap_memory
from support.registry import Registry, ref
from support.thrift_generator import PROTOCOLS, RandomSchema, compile_idl, deserialize, serialize

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
BARE = "SELECT schema_registry.thrift_decode(%s, %s)"


def add(db, text, protocol="THRIFT"):
    """Under a subject of its own."""
    return register(db, text, protocol, uuid.uuid4().hex)


@each_protocol
def test_random_values_both_ways(db, protocol):
    rng = random.Random(1)
    schema = RandomSchema(rng, 40)
    classes = compile_idl(schema.text)
    schema_id = add(db, schema.text, protocol)
    names = list(schema.structs) * 10
    values, spellings = zip(*(schema.draw(rng, name, classes) for name in names), strict=True)
    payloads = [serialize(value, protocol) for value in values]
    rows = db.rows(
        """SELECT schema_registry.thrift_decode(p, id, name)::text, schema_registry.payload(m),
                  schema_registry.message_type(m), m = schema_registry.frame(p, id, name)
           FROM CAST(%s AS int) id,
                unnest(%s::bytea[], %s::text[], %s::text[]) WITH ORDINALITY u(p, name, v, n),
                schema_registry.encode(v::jsonb, id, name) m ORDER BY n""",
        schema_id,
        payloads,
        names,
        [json_text(spelling) for spelling in spellings],
    )
    assert [exact_json(row[0]) for row in rows] == list(spellings)
    assert [row[1:] for row in rows] == [(p, name, True) for p, name in zip(payloads, names, strict=True)]

    messages = [header(schema_id) + b"\xff" + name.encode() + b"\0" for name in names]
    count = "SELECT count(schema_registry.try_decode(m)) FROM unnest(%s::bytea[]) m"
    assert db.value(count, [m + p for m, p in zip(messages, payloads, strict=True)]) == len(names)
    assert db.value(count, [m + p[:-1] for m, p in zip(messages, payloads, strict=True)]) == 0
    assert (
        0
        < db.value(count, [m + damaged(rng, p) for m, p in zip(messages, payloads, strict=True)])
        < len(names)
    )


EVERY_CONSTRUCT = r"""
# A comment
namespace * shop.events
namespace java com.example.shop (note = "}")
cpp_include "<vector>"
typedef i64 (js.type = "Long") Cents;
typedef list<Cents> Prices
const Cents FREE = -0x10
enum Size { SMALL, LARGE = 0x0A, HUGE (deprecated = "yes"), }
exception Oops { 1: string why = 'it\'s "odd"\n' } (final = "1")
union Either { 1: i32 number, 2: Oops oops }
struct Point { 1: double x = 1e-3, 2: double y = 2 }
struct Unnumbered { string a, i8 b }
service Shop { oneway void ping(), Point at(1: map<i32, i32> m = {}) throws (1: Oops oops) }
/* Not a doc */ struct Order {
  /**
   * What each costs.
   * In cents.
   */
  1: Prices prices = [FREE, +2; 3];
  2: optional Size size = Size.HUGE,  // trailing
  3: bool rush = true
  4: map<Size, byte> stock = {Size.SMALL: 1}
  5: optional Either either
  6: Size other = 10
  7: binary mark = "ab"
  8: string note
}
"""


@each_protocol
def test_defaults_are_those_of_generated_code(db, protocol):
    classes = compile_idl(EVERY_CONSTRUCT)
    schema_id = add(db, EVERY_CONSTRUCT, protocol)
    expected = {
        "prices": [-16, 2, 3],
        "size": "HUGE",
        "rush": True,
        "stock": {"SMALL": 1},
        "either": None,
        "other": "LARGE",
        "mark": "\\x6162",
        "note": None,
    }
    assert db.value(BARE, b"\0", schema_id) == expected
    order = classes["Order"](mark=b"ab", note="u", either=classes["Either"](oops=classes["Oops"]()))
    expected |= {"note": "u", "either": {"oops": {"why": 'it\'s "odd"\n'}}}
    assert db.value(BARE, serialize(order, protocol), schema_id) == expected
    assert db.value("SELECT schema_registry.thrift_decode('\\x00', %s, 'Point')", schema_id) == {
        "x": 0.001,
        "y": 2,
    }

    old = serialize(classes["Unnumbered"]("a", 2), protocol)
    assert db.value("SELECT schema_registry.thrift_decode(%s, %s, 'Unnumbered')", old, schema_id) == {
        "a": "a",
        "b": 2,
    }

    ours = db.value("SELECT schema_registry.encode(%s, %s)", '{"note": "u"}', schema_id)
    assert deserialize(classes["Order"], ours[5:], protocol) == classes["Order"](mark=b"ab", note="u")


def test_an_extracted_default_outlasts_its_cached_schema(db):
    db.execute("LOAD 'schema_registry'; SET schema_registry.cache_size = '64kB'")
    text = "struct A {{ 1: list<i32> a = [{0}] }} // {1}"
    messages = [header(add(db, text.format(n, "x" * 100000))) + b"\0" for n in range(1, 4)]
    extracted = ", ".join(["schema_registry.extract_path(%s, 'a')"] * 3)
    assert db.rows(f"SELECT {extracted}", *messages) == [([1], [2], [3])]


def test_a_file_as_an_editor_saves_it_is_the_same_schema(db):
    saved = "\ufeff" + EVERY_CONSTRUCT.replace("\n", "\r\n") + "\r\n"
    assert register(db, saved, "thrift") == register(db, EVERY_CONSTRUCT, "THRIFT")


def test_includes_are_references(db):
    registry = Registry(db)
    registry.register(
        "base", "enum Unit { CM, INCH } const i32 TEN = 10 const set<i8> FEW = [1]", "THRIFT", []
    )
    shared = 'include "base.thrift" struct Length { 1: i32 n = base.TEN, 2: base.Unit unit = base.Unit.INCH'
    shared += ", 3: set<i8> few = base.FEW }"
    registry.register("shared", shared, "THRIFT", [ref("base.thrift", "base")])
    box = 'include "a/shared.thrift" struct Box { 1: shared.Length side = {"n": 3}, 2: Box inner }'
    schema_id = registry.register("box", box, "THRIFT", [ref("a/shared.thrift", "shared")])
    side = {"n": 3, "unit": "INCH", "few": [1]}
    assert db.value(BARE, bytes.fromhex("0c0002 0c0001 00 00 00"), schema_id) == {
        "side": side,
        "inner": {"side": side | {"n": 10}, "inner": None},
    }


# The bytes follow the specifications of the two protocols.
@pytest.mark.parametrize(
    ("protocol", "id_head", "map_bytes"),
    [
        ("THRIFT", "100001", "0d0002 0f02 00000001 03 00000001 05 01"),
        ("THRIFT_COMPACT", "1d", "1b 01 91 13 05 01"),
    ],
)
def test_uuids_and_compound_keys(db, protocol, id_head, map_bytes):
    schema_id = add(db, "struct A { 1: uuid id, 2: map<list<i8>, bool> flags }", protocol)
    value = {"id": str(uuid.UUID(int=5)), "flags": {"[5]": True}}
    payload = bytes.fromhex(f"{id_head} {5:032x} {map_bytes} 00")
    assert db.value(BARE, payload, schema_id) == value
    assert db.value("SELECT schema_registry.encode(%s, %s)", json.dumps(value), schema_id)[5:] == payload


def test_uuid_may_be_a_typedef(db):
    schema_id = add(db, "typedef string uuid struct A { 1: uuid id }")
    assert db.value(BARE, bytes.fromhex("0b0001 00000001 61 00"), schema_id) == {"id": "a"}


@each_protocol
def test_unknown_fields_are_skipped(db, protocol):
    rng = random.Random(2)
    schema = RandomSchema(rng, 12)
    classes = compile_idl(schema.text)
    schema_id = add(db, "struct Other { 500: i32 n }", protocol)
    for name in list(schema.structs) * 3:
        assert db.value(BARE, serialize(schema.draw(rng, name, classes)[0], protocol), schema_id) == {
            "n": None
        }


def test_bad_schemas_say_where_and_why(db):
    for text, detail in [
        ("", "Line 1, column 1: Expected a definition, such as a struct."),
        ("struct A {\n  1: strng s }", 'Line 2, column 6: Type "strng" is not defined.'),
        ("struct A { 1: i32 a, 1: i32 b }", "Line 1, column 29: Field id 1 is already taken."),
        ("struct A { 1: i32 a, 2: i32 a }", 'Line 1, column 29: The name "a" is already taken.'),
        ("struct A { 40000: i32 a }", "Line 1, column 12: Expected a field id of 16 bits."),
        ("struct A { 1: i8 a = 128 }", "Line 1, column 22: Expected a value of type i8."),
        ("struct A { 1: list<i8> a = 'x' }", "Line 1, column 28: Expected a value of type list<i8>."),
        ('include "b.thrift"', 'Line 1, column 9: Include "b.thrift" is not a reference.'),
        ("struct A { /* 1: i32 a }", "Line 1, column 12: The comment is not closed."),
        ("service S { void f()", 'Line 1, column 21: Expected "}".'),
    ]:
        error = db.error("SELECT schema_registry.register('s', %s, 'THRIFT')", text)
        assert (error.sqlstate, error.message_detail) == ("22P02", detail)


def test_schemas_past_a_limit_are_refused(db):
    cap_memory(db, 200)
    doubling = "".join(
        f"typedef list<T{n}> T{n + 1} const T{n + 1} C{n + 1} = [C{n}, C{n}] " for n in range(60)
    )
    for text, sqlstate in [
        ("typedef list<A> A", "54001"),
        ("const i32 A = A struct S { 1: i32 n = A }", "54001"),
        ("struct S { 1: S s = {} }", "54001"),
        ("typedef " + "list<" * 5000, "54001"),
        (f"typedef i8 T0 const T0 C0 = 1 {doubling} struct S {{ 1: T60 t = C60 }}", "54000"),
    ]:
        assert db.error("SELECT schema_registry.register('s', %s, 'THRIFT')", text).sqlstate == sqlstate


def test_bad_payloads_say_where_and_why(db):
    text = "union U { 1: i8 a, 2: i8 b } struct A { 1: list<A> all, 2: required i16 n, 3: U u, 4: string s }"
    binary, compact = add(db, text), add(db, text, "THRIFT_COMPACT")
    cap_memory(db, 50)
    for schema_id, payload, sqlstate, detail in [
        (binary, "0f0001 0c00000001 00", "22P03", "$.all[0].n, byte offset 8. A required field is missing."),
        (
            binary,
            "080002 00000001 00",
            "22P03",
            "$.n, byte offset 0. The data has i32 where the schema has i16.",
        ),
        (binary, "0f0001 0c7fffffff 00", "22P03", "$.all, byte offset 8."),
        (binary, "0b0004 00000001 ff", "22021", "$.s, byte offset 7."),
        (binary, "010001", "22P03", "$, byte offset 0. No value has this type."),
        (compact, "24 808004 00", "22P03", "$.n, byte offset 1. An integer is too large for its type."),
        (compact, "3c 1301 1301 00", "22P03", "$.u, byte offset 5. A union has more than one field."),
        (compact, "9c" * 2000, "54001", "$, byte offset 1000. The limit is 1000 levels."),
    ]:
        error = db.error(BARE, bytes.fromhex(payload), schema_id)
        assert (error.sqlstate, error.message_detail) == (sqlstate, f"Schema id {schema_id}, path {detail}")
    assert db.error(BARE, bytes.fromhex("191c" * 2000), compact).sqlstate == "54001"
    assert db.error(BARE, b"\0", add(db, '"int"', "AVRO")).sqlstate == "22023"
    assert db.error("SELECT schema_registry.thrift_decode('', %s, 'B')", binary).sqlstate == "22023"
    assert db.error("SELECT schema_registry.decode(%s)", header(binary) + b"\xffB\0\0").sqlstate == "22P03"


def test_many_required_fields(db):
    schema_id = add(
        db, "struct A {" + "".join(f"{n}: required bool f{n} " for n in range(1, 131)) + "}", "THRIFT_COMPACT"
    )
    assert len(db.value(BARE, b"\x11" * 130 + b"\0", schema_id)) == 130
    assert "$.f130," in db.error(BARE, b"\x11" * 129 + b"\0", schema_id).message_detail


def test_values_that_do_not_fit_are_refused(db):
    text = "enum E { X } union U { 1: i8 a, 2: i8 b } struct A { 1: required i8 n, 2: U u, 3: map<i8, E> m }"
    schema_id = add(db, text)
    for value, message, path in [
        ({}, "required field is missing", "$.n"),
        ({"n": 128}, "integer is out of range", "$.n"),
        ({"n": 1, "x": 1}, "struct A has no such field", "$.x"),
        ({"n": 1, "u": {"a": 1, "b": 1}}, "union U must have exactly one field", "$.u"),
        ({"n": 1, "m": {"k": "X"}}, "expected an integer, found a string", "$.m.k"),
        ({"n": 1, "m": {"1": "Y"}}, "string is not a symbol of enum E", "$.m.1"),
    ]:
        error = db.error("SELECT schema_registry.encode(%s, %s)", json.dumps(value), schema_id)
        assert (error.sqlstate, error.message_primary) == ("22023", message)
        assert f"path {path}." in error.message_detail


def body(fields, before=""):
    return f"{before} struct A {{ {fields} }}"


# The writer, the reader, and each (path, rule) that stands in the way.
CHANGES = [
    (body("1: i32 a, 2: i8 gone"), body("1: optional i32 renamed, 3: string new"), []),
    (body("1: required binary a"), body("1: string a"), []),
    (body("1: B b", "struct B { 1: i8 n }"), body("1: C b", "struct C { 1: i8 n }"), []),
    (body("1: E e, 2: A a", "enum E { X }"), body("1: E e, 2: A a", "enum E { Y, Z }"), []),
    (body("1: i32 a"), body("1: i64 a"), [("$.A.a", "TYPE_MISMATCH")]),
    (body("1: map<i8, list<i8>> a"), body("1: map<i8, set<i8>> a"), [("$.A.a", "TYPE_MISMATCH")]),
    (body("1: i32 a"), body("2: i32 a"), [("$.A.a", "FIELD_ID_CHANGED")]),
    (body(""), body("1: required i32 a = 1"), [("$.A.a", "REQUIRED_FIELD_MISSING")]),
    (body("1: i32 a"), body("1: required i32 a"), [("$.A.a", "REQUIREDNESS_CHANGED")]),
    (body("1: E e", "enum E { X, Y }"), body("1: E e", "enum E { X }"), [("$.A.e", "MISSING_ENUM_SYMBOLS")]),
    (body("1: E e", "enum E { X }"), body("1: E e", "enum E { W, X }"), [("$.A.e", "ENUM_VALUE_CHANGED")]),
    ("union A { 1: i8 a, 2: i8 b }", "union A { 1: i8 a }", [("$.A.b", "MISSING_UNION_BRANCH")]),
    (body("1: i8 a"), "union A { 1: i8 a }", [("$.A", "TYPE_MISMATCH")]),
    (body(""), body("") + " struct B {}", [("$.A", "NAME_MISMATCH")]),
    (
        body("1: list<B> b", "struct B { 1: i8 n }"),
        body("1: list<C> b", "struct C { 1: bool n }"),
        [("$.C.n", "TYPE_MISMATCH")],
    ),
]


def test_compatibility(db):
    for number, (writer, reader, problems) in enumerate(CHANGES):
        register(db, writer, "THRIFT", f"s{number}")
        check = "SELECT path, rule FROM schema_registry.check_compatibility(%s, %s, 'THRIFT')"
        assert db.rows(check, f"s{number}", reader) == problems, reader
    assert db.rows(
        "SELECT message FROM schema_registry.check_compatibility('s4', %s, 'THRIFT')", CHANGES[4][1]
    ) == [
        (
            "The reader's i64 cannot read the writer's i32 in field 1. "
            "Keep the type, or use a new field id for the new one.",
        )
    ]


def test_a_reader_pairs_fields_by_id(db):
    writer = add(db, body("1: i32 a, 2: i8 gone, 4: U u", "union U { 1: i8 x }"))
    message = db.value("""SELECT schema_registry.encode('{"a": 1, "gone": 2, "u": {"x": 3}}', %s)""", writer)
    decode = "SELECT schema_registry.decode(%s, %s)"
    assert db.value(decode, message, add(db, body("1: i32 b, 3: i8 c = 7"))) == {"b": 1, "c": 7}
    for reader in body("1: i64 a"), body("3: required i8 c"), body("4: U u", "union U { 2: i8 y }"):
        assert (
            db.error(decode, message, add(db, reader)).message_primary
            == "reader schema cannot read this value"
        )


def test_views(db):
    db.execute("CREATE TABLE log (n serial, message bytea)")
    store = "INSERT INTO log (message) SELECT schema_registry.encode(%s, %s, %s)"
    fields = "1: required i32 id, 2: State state, 3: list<i16> sizes, 4: Line line, 5: string note = 'none'"
    others = "struct Line { 1: binary sku } struct Refund { 1: i32 id }"
    first = register(db, body(fields, f"enum State {{ NEW }} {others}"), "THRIFT_COMPACT")
    for name, arguments in [
        ("a", "nul => '?'"),
        ("refunds", "type => 'Refund'"),
        ("lines", "path => '{line}'"),
    ]:
        db.execute(
            f"SELECT schema_registry.create_typed_view('{name}', 'log', 'message', 'events', {arguments})"
        )
    db.execute(store, ['{"id": 1, "state": "NEW", "sizes": [2], "line": {"sku": "\\\\x01"}}', first, "A"])
    db.execute("INSERT INTO log (message) VALUES (%s)", [header(first) + bytes.fromhex("1504 48026100 00")])
    db.execute(store, ['{"id": 3}', first, "Refund"])

    # A later version that renames, widens, drops and adds.
    db.execute("SELECT schema_registry.set_compatibility('events', 'NONE')")
    later = register(
        db, body("1: i64 key, 2: State state, 9: i8 x", "enum State { NEW, PAID }"), "THRIFT_COMPACT"
    )
    for value in {"key": 4, "state": "PAID", "x": 1}, {"key": 2**40}, {}:
        db.execute(store, [json.dumps(value), later, "A"])

    assert db.rows("SELECT id, state, sizes, line, note FROM a ORDER BY n") == [
        (1, "NEW", [2], {"sku": "\\x01"}, "none"),
        (2, None, None, None, "a?"),
        (None,) * 5,
        (4, "PAID", None, None, "none"),
        (None,) * 5,
        (None, None, None, None, "none"),
    ]
    assert db.rows("SELECT n, id FROM refunds") == [(3, 3)]
    assert db.rows("SELECT sku FROM lines WHERE n = 1") == [(b"\1",)]
    assert db.value("SELECT schema_registry.extract_path(message, 'sizes', '0') FROM log WHERE n = 1") == 2


def test_fields_and_diff(db):
    rows = db.rows("SELECT * FROM schema_registry.fields(%s)", add(db, EVERY_CONSTRUCT))
    assert ("$(Order).prices", "list<i64>", False, "[-16, 2, 3]", "What each costs.\nIn cents.") in rows
    assert ("$(Order).either.oops.why", "string") in [row[:2] for row in rows]
    old, new = add(db, body("1: i32 a, 2: i8 b")), add(db, body("1: i32 c, 2: i16 b, 3: required i8 d"))
    assert db.rows("SELECT path, change, backward, forward FROM schema_registry.diff(%s, %s)", old, new) == [
        ("$.c", "renamed", True, True),
        ("$.b", "retyped", False, False),
        ("$.d", "added", False, True),
    ]


def test_limits_on_schemas(db):
    def refusal(text, **subjects):
        references = json.dumps([ref(name, subject) for name, subject in subjects.items()])
        error = db.error("SELECT schema_registry.register('refused', %s, 'THRIFT', %s)", text, references)
        return f"{error.message_primary}: {error.message_detail}"

    add(db, f"struct {'A' * 255} {{}}")
    assert "over 255 bytes" in refusal(f"struct {'A' * 256} {{}}")
    large = f"/* {'x' * 5_000_000} */ struct A {{}}"
    register(db, large, "THRIFT", "large")
    assert "over 255 bytes" in refusal("struct B {}", **{"a" * 256: "large"})
    assert "8 MB, with its references" in refusal(large, a="large")
    symbols = " ".join(f"s{n}" for n in range(1000))
    assert "over 1000000 names" in refusal("".join(f"enum E{n} {{ {symbols} }}" for n in range(1000)))


def test_encoding_keeps_no_parsed_keys(db):
    schema_id = add(db, body("1: map<list<i8>, i8> m"))
    cap_memory(db, 200)
    value = json.dumps({"m": {f"[{'0,' * 9998}{n // 100},{n % 100}]": 0 for n in range(1000)}})
    query = "SELECT length(schema_registry.payload(schema_registry.encode(%s, %s)))"
    assert db.value(query, value, schema_id) == 3 + 6 + 1000 * (5 + 10_000 + 1) + 1


def test_absent_fields_count_towards_an_encoded_result(db):
    fields = " ".join(f"{n}: i8 f{n}" for n in range(1, 30_000))
    schema_id = add(db, body("1: list<B> b", f"struct B {{ {fields} }}"))
    error = db.error("SELECT schema_registry.encode(%s, %s)", json.dumps({"b": [{}] * 1000}), schema_id)
    assert error.message_primary == "result is too large"

"""Registering Protobuf schemas: identity, printing, imports, errors and limits."""

import base64
import json

import pytest
from google.protobuf import descriptor_pb2, timestamp_pb2
from support.protobuf import PROTO2, PROTO3, Compiled, reference, refusal, register, stored, tagged
from support.protobuf_generator import EVERYTHING

ORDER = """syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "google/protobuf/any.proto";
option java_package = "café";
// An order, déjà vu.
message Order {
  enum Status { NEW = 0; PAID = 2; HELD = 1; }
  reserved 20, 9 to 11;
  oneof payer { string card = 7; string account = 6; }
  map<string, Line> lines = 3;
  int64 id = 1 [json_name = "ID", deprecated = true];
  message Line { Status status = 1; }
  google.protobuf.Timestamp at = 2;
}
"""

ORDER_STORED = """syntax = "proto3";
package shop;

import "google/protobuf/timestamp.proto";
import "google/protobuf/any.proto";

option java_package = "café";

message Order {
  reserved 20, 9 to 11;

  map<string, Line> lines = 3;
  int64 id = 1 [
    deprecated = true,
    json_name = "ID"
  ];
  google.protobuf.Timestamp at = 2;

  oneof payer {
    string card = 7;
    string account = 6;
  }

  message Line {
    Status status = 1;
  }
  enum Status {
    NEW = 0;
    PAID = 2;
    HELD = 1;
  }
}
"""

ORDER_NORMALIZED = """syntax = "proto3";
package shop;

import "google/protobuf/any.proto";
import "google/protobuf/timestamp.proto";

option java_package = "café";

message Order {
  reserved 9 to 11;
  reserved 20;

  int64 id = 1 [
    deprecated = true,
    json_name = "ID"
  ];
  .google.protobuf.Timestamp at = 2;
  map<string, .shop.Order.Line> lines = 3;

  oneof payer {
    string account = 6;
    string card = 7;
  }

  message Line {
    .shop.Order.Status status = 1;
  }
  enum Status {
    NEW = 0;
    HELD = 1;
    PAID = 2;
  }
}
"""

BUILT_IN = {
    "google/protobuf": "any:Any api:Api descriptor:FileDescriptorProto duration:Duration empty:Empty "
    "field_mask:FieldMask source_context:SourceContext struct:Struct timestamp:Timestamp type:Type "
    "wrappers:Int32Value",
    "google/type": "calendar_period:CalendarPeriod color:Color date:Date datetime:DateTime "
    "dayofweek:DayOfWeek decimal:Decimal expr:Expr fraction:Fraction interval:Interval latlng:LatLng "
    "money:Money month:Month phone_number:PhoneNumber postal_address:PostalAddress "
    "quaternion:Quaternion timeofday:TimeOfDay",
    "confluent": "meta:Meta",
    "confluent/type": "decimal:Decimal variant:Variant",
}


def printed(db, schema_id, style):
    return db.value("SELECT schema_registry.print_schema(%s, %s)", schema_id, style)


def encoded(file):
    return base64.b64encode(file.SerializeToString()).decode()


def test_text_is_stored_in_confluents_layout(db):
    assert stored(db, register(db, ORDER)) == ORDER_STORED
    assert stored(db, register(db, ORDER, normalized=True)) == ORDER_NORMALIZED
    assert stored(db, register(db, Compiled(ORDER).base64, normalized=True)) == ORDER_NORMALIZED


def test_a_file_is_the_same_however_it_was_saved(db):
    descriptor = Compiled(ORDER).base64
    wrapped = base64.encodebytes(base64.b64decode(descriptor)).decode()
    for text in (ORDER, wrapped):
        variants = [
            text,
            "\ufeff" + text,
            text.replace("\n", "\r\n"),
            "\ufeff" + text.replace("\n", "\r\n").rstrip(),
            text.replace("  ", "\t").replace("\n", "  \n\n"),
        ]
        assert len({register(db, variant, "s") for variant in variants}) == 1
    assert register(db, descriptor) == register(db, wrapped)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("message M { int32 a = 1; int32 b = 2; }", "message M { int32 b = 2; int32 a = 1; }"),
        ("message M { M m = 1; }", "message M { .M m = 1; }"),
        ("enum E { A = 0; B = -1; C = 1; }", "enum E { A = 0; C = 1; B = -1; }"),
        ("message M { reserved 1, 2; }", "message M { reserved 2; reserved 1; }"),
    ],
)
def test_only_normalizing_makes_these_the_same(db, one, other):
    assert register(db, PROTO3 + one, "s") != register(db, PROTO3 + other, "s")
    assert register(db, PROTO3 + one, normalized=True) == register(db, PROTO3 + other, normalized=True)


def test_normalizing_drops_proto2_and_keeps_the_order_of_messages(db):
    first = register(db, PROTO2 + "message A {} message B {}", normalized=True)
    assert register(db, "message A {} message B {}", normalized=True) == first
    assert register(db, "message B {} message A {}", normalized=True) != first


def test_every_kind_of_declaration_converts_each_way(db):
    compiled = Compiled(EVERYTHING)
    schema_id = register(db, EVERYTHING)
    ours = descriptor_pb2.FileDescriptorProto.FromString(
        base64.b64decode(printed(db, schema_id, "serialized"))
    )
    assert (ours.name, ours.syntax) == ("default", "proto2")
    ours.name = compiled.file.name
    ours.ClearField("syntax")
    # Read with the pool that knows the custom options, so that they count.
    with_options = compiled.type("google.protobuf.FileDescriptorProto")
    for extension in compiled.pool.FindFileByName("main.proto").extensions_by_name.values():
        compiled.type("google.protobuf.FieldOptions").RegisterExtension(extension)

    def shown(file):
        parsed = with_options.FromString(file.SerializeToString())
        parsed.DiscardUnknownFields()
        return str(parsed)

    assert "dotted" in shown(compiled.file)
    assert shown(ours) == shown(compiled.file)
    assert shown(Compiled(stored(db, register(db, compiled.base64))).file) == shown(compiled.file)
    assert register(db, compiled.base64, normalized=True) == register(db, EVERYTHING, normalized=True)

    plain = printed(db, schema_id, "ignore_extensions")
    assert not any(word in plain for word in ("extend", "extensions", "(rule)"))
    assert "default = -3" in plain


def test_a_fetched_descriptor_finds_its_version_unless_it_was_edited(db):
    schema_id = register(db, ORDER, "s")
    fetched = printed(db, schema_id, "serialized")
    assert db.value("SELECT (schema_registry.lookup('s', %s, 'PROTOBUF')).schema_id", fetched) == schema_id
    file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(fetched))
    file.message_type.add(name="Added")
    assert "message Added {}" in stored(db, register(db, encoded(file), "s"))


def test_built_in_imports_need_no_reference(db):
    files = [(folder, *entry.split(":")) for folder, entries in BUILT_IN.items() for entry in entries.split()]
    assert len(files) == 30
    for folder, file, name in [*files, ("confluent/types", "decimal", "Decimal")]:
        package = folder.replace("/", ".").removesuffix("s")
        text = f'{PROTO3}import "{folder}/{file}.proto"; message M {{ repeated {package}.{name} f = 1; }}'
        assert db.value("SELECT schema_registry.protobuf_decode('', %s)", register(db, text)) == {"f": []}


def test_imports_resolve_through_references(db):
    register(db, PROTO3 + "package base; message Id { int32 n = 1; }", "id.proto")
    middle = PROTO3 + 'package base; import public "id.proto"; message User { Id id = 1; }'
    register(db, middle, "user.proto", [reference("id.proto")])
    top = PROTO3 + 'import "user.proto"; message M { base.User user = 1; base.Id id = 2; }'
    schema_id = register(db, top, refs=[reference("user.proto")])
    payload = tagged(1, tagged(1, tagged(1, 5)))
    assert db.value("SELECT schema_registry.protobuf_decode(%s, %s)", payload, schema_id) == {
        "user": {"id": {"n": 5}}
    }
    assert db.value("SELECT schema_registry.protobuf_decode('\\x0807', %s, 'base.Id')", schema_id) == {"n": 7}
    error = db.error("SELECT schema_registry.encode('{}', %s, 'base.Id')", schema_id)
    assert (error.sqlstate, "only imported" in error.message_primary) == ("22023", True)

    clash = refusal(db, PROTO3 + 'package base; import "id.proto";\nmessage Id {}', [reference("id.proto")])
    assert clash.message_detail == 'Line 3, column 1: "base.Id" is already defined in "id.proto".'


def test_an_import_is_never_read_from_a_file(db, tmp_path):
    file = tmp_path / "real.proto"
    file.write_text(PROTO3 + "message Real {}")
    error = refusal(db, f'{PROTO3}import "{file}"; message M {{ Real r = 1; }}')
    assert error.sqlstate == "22P02"
    assert error.message_detail == f'Line 2, column 1: Import "{file}" is neither a reference nor built in.'


INVALID = [
    (PROTO3, "message M { int32 a = 1 }", 25, 'Expected ";"'),
    (PROTO3, "message M { Missing a = 1; }", 13, 'Type "Missing" is not defined'),
    (PROTO3, "message M { map<string, Missing> a = 1; }", 13, 'Type "Missing" is not defined'),
    (PROTO3, "message M { map<float, M> a = 1; }", 13, "A map's key must be"),
    (PROTO3, "message M { int32 a = 1; int32 b = 1; }", 26, 'number 1 is already used by "a"'),
    (PROTO3, "message M { int32 a = 1; int32 a = 2; }", 26, '"M.a" is already defined'),
    (PROTO3, "message M {} message M {}", 14, '"M" is already defined'),
    (PROTO3, "message M { int32 a = 0; }", 13, "must be from 1 to 536870911"),
    (PROTO3, "message M { int32 a = 19000; }", 13, "reserved for Protobuf itself"),
    (PROTO3, "message M { int32 a = 5; reserved 2 to 6; }", 13, "Number 5 is reserved"),
    (PROTO3, 'message M { int32 a = 5; reserved "a"; }', 13, 'The name "a" is reserved'),
    (PROTO3, "message M { required int32 a = 1; }", 13, "Required fields are not allowed"),
    (PROTO3, "message M { int32 a = 1 [default = 1]; }", 13, "Default values are not allowed"),
    (PROTO3, "message M { repeated M a = 1 [packed = true]; }", 13, "can be packed"),
    (PROTO3, "enum E { A = 1; }", 10, "must be zero"),
    (PROTO3, "enum E { A = 0; B = 0; }", 17, "allow_alias"),
    (PROTO3, "enum E { A = 0; } enum F { A = 0; }", 28, '"A" is already defined'),
    (PROTO3, "service S { rpc F(X) returns (X); }", 13, 'Type "X" is not defined'),
    (PROTO2, "message M { int32 a = 1; }", 13, 'Expected "required"'),
    (PROTO2, "message M { optional E e = 1 [default = B]; } enum E { A = 0; }", 13, "The default B"),
    (PROTO2, "message M {} extend M { optional int32 a = 1; }", 25, "as an extension number"),
]


def test_an_invalid_schema_says_where_and_why(db):
    for syntax, text, column, reason in INVALID:
        error = refusal(db, syntax + text)
        assert error.sqlstate == "22P02", text
        assert error.message_detail.startswith(f"Line 2, column {column}: "), (text, error.message_detail)
        assert reason in error.message_detail
    for text in ("nonsense", "AAAA", '{"type": "string"}', "// nothing", 'edition = "2022";'):
        assert refusal(db, text).sqlstate == "22P02", text


def test_an_invalid_descriptor_gives_a_path(db):
    file = descriptor_pb2.FileDescriptorProto(name="f")
    field = file.message_type.add(name="M").field.add(name="a", number=1, type_name=".Missing")
    assert refusal(db, encoded(file)).message_detail == 'Path $.M.a. Type ".Missing" is not defined.'
    field.type_name = "M a = 1; } message N { optional M"
    assert "is not valid here" in refusal(db, encoded(file)).message_detail


def test_import_takes_the_flaws_of_live_registries(db):
    texts = [
        "message M { int32 a = 1; int32 b = 1; required E e = 2; } enum E { ONE = 1; }",
        "message M { google.protobuf.Duration a = 1; }",
        'import "gone.proto"; message M { Gone a = 1; }',
    ]
    entries = [
        {"id": i, "subject": f"s{i}", "version": 1, "schemaType": "PROTOBUF", "schema": PROTO3 + text}
        for i, text in enumerate(texts, start=1)
    ]
    db.execute("SELECT schema_registry.import(%s)", [json.dumps(entries)])
    assert db.value("SELECT schema_registry.protobuf_decode('\\x08051001', 1)") == {"a": 5, "e": "ONE"}
    assert db.value("SELECT schema_registry.protobuf_decode('\\x0a020803', 2)") == {"a": "3s"}
    assert (
        'Type "Gone" is not defined'
        in db.error("SELECT schema_registry.protobuf_decode('', 3)").message_detail
    )


def test_nesting_is_limited_before_the_parser_recurses(db):
    def messages(depth):
        return PROTO3 + "message M {" * depth + "map<int32, M> m = 1;" + "}" * depth

    def descriptor(depth):
        nested = b""
        for _ in range(depth):
            nested = tagged(3, tagged(1, b"M") + nested)
        return base64.b64encode(tagged(4, tagged(1, b"M") + nested)).decode()

    register(db, messages(100))
    too_deep = [
        messages(101),
        messages(300_000),
        PROTO2 + "message M {" + "optional group G = 1 {" * 100_000,
        "option (a) = {" + "a {" * 100_000 + "}" * 100_001 + ";",
        "option (a) = { a: " + "[" * 100_000 + "]" * 100_000 + "};",
        "option (a) = {" + "a <" * 100_000 + ">" * 100_000 + "};",
        "option (a)" + ".a" * 100_000 + " = 1;",
        descriptor(5000),
    ]
    assert [refusal(db, text).sqlstate for text in too_deep] == ["54001"] * len(too_deep)
    assert refusal(db, "package a" + ".a" * 100_000 + ";").sqlstate == "54000"
    many_long_names = f"package {'a' * 1000};" + "".join(f"message M{i} {{}}" for i in range(40_000))
    assert refusal(db, many_long_names).sqlstate == "54000"


def numbers(count):
    return ",".join(str(n) for n in range(1, count + 1))


def packed_option(symbol, count):
    """A descriptor in which each of count bytes stands for an option with that value."""
    file = descriptor_pb2.FileDescriptorProto(name="f", dependency=["google/protobuf/descriptor.proto"])
    file.enum_type.add(name="E").value.add(name=symbol, number=0)
    file.extension.add(
        name="e", number=5000, label="LABEL_REPEATED", type_name=".E", extendee=".google.protobuf.FileOptions"
    )
    return base64.b64encode(file.SerializeToString() + tagged(8, tagged(5000, bytes(count)))).decode()


MULTIPLYING = {
    "extendee": (
        "extend " + "A" * 20_000 + "{" + "".join(f"optional bool f{i} = 1;" for i in range(2000)) + "}",
        "4000000 tokens",
    ),
    "many range options": (
        f"message M {{ extensions {numbers(300)} [{','.join(['a = 1'] * 300)}]; }}",
        "4000000 tokens",
    ),
    "long range option": (
        f"message M {{ extensions {numbers(1000)} [(a) = {{ b: 1; c: '{'x' * 50_000}' }}]; }}",
        "4000000 tokens",
    ),
    "packed option": (packed_option("V" * 1000, 40_000), "30000000 steps"),
    "indentation": ("option (a) = { a: " + "[" * 90 + "1," * 400_000 + "1" + "]" * 90 + "};", "than 64 MB"),
}


@pytest.mark.parametrize("kind", MULTIPLYING)
def test_a_small_schema_cannot_multiply_itself(db, kind):
    text, limit = MULTIPLYING[kind]
    error = refusal(db, text)
    assert error.sqlstate == "54000"
    assert limit in error.message_detail


def test_only_the_options_of_ranges_count_for_each_range(db):
    fields = "".join(f"optional bool f{n} = {n};" for n in range(5001, 6000))
    register(db, f"message M {{ extensions {numbers(2000)} [(a) = {{ b: 1 }}]; {fields} }}")
    assert stored(db, register(db, packed_option("V", 3))).count("option (e) = V;") == 3


def test_extension_ranges_may_come_in_any_order(db):
    def extended(number):
        return f"message M {{ extensions 50 to 59, 7, 20 to 29; }} extend M {{ optional bool e = {number}; }}"

    for number in (7, 20, 29, 50, 59):
        register(db, extended(number))
    for number in (6, 8, 19, 30, 60):
        assert "as an extension number" in refusal(db, extended(number)).message_detail


def test_normalizing_orders_oneofs_by_their_lowest_number(db):
    text = "message M { oneof a { bool x = 2; } oneof b { bool y = 3; bool z = 1; } }"
    normalized = stored(db, register(db, text, normalized=True))
    assert normalized.index("oneof b") < normalized.index("oneof a")


def test_googles_own_files_can_be_references(db):
    path = "google/protobuf/descriptor.proto"
    register(db, base64.b64encode(descriptor_pb2.DESCRIPTOR.serialized_pb).decode(), path)
    text = f"""{PROTO3}import "{path}"; import "confluent/meta.proto";
        message M {{ bool b = 1 [(confluent.field_meta) = {{ params: [{{ value: "v", key: "k" }}] }}]; }}"""
    assert 'key: "k",' in stored(db, register(db, text, refs=[reference(path)], normalized=True))


def test_parsing_can_be_cancelled(db):
    text = PROTO3 + "".join(f"message M{i} {{ int32 a = 1; }}" for i in range(150_000))
    db.execute("SET statement_timeout = '150ms'")
    assert refusal(db, text).sqlstate == "57014"


def test_a_descriptor_set_stands_for_the_file_that_nothing_imports(db):
    def as_set(*files):
        return base64.encodebytes(descriptor_pb2.FileDescriptorSet(file=files).SerializeToString()).decode()

    def decoded(schema_id):
        return db.value("SELECT schema_registry.protobuf_decode(%s, %s)", tagged(1, tagged(1, 5)), schema_id)

    stamp = descriptor_pb2.FileDescriptorProto.FromString(timestamp_pb2.DESCRIPTOR.serialized_pb)
    main = Compiled(PROTO3 + f'import "{stamp.name}"; message M {{ google.protobuf.Timestamp t = 1; }}')
    alone = register(db, main.base64)
    assert register(db, as_set(main.file)) == alone
    assert register(db, as_set(stamp, main.file)) == register(db, as_set(main.file, stamp)) == alone

    part = Compiled(PROTO3 + "message Part { repeated int32 n = 1 [packed = false]; }").file
    part.name = main.file.dependency[0] = "part.proto"
    main.file.message_type[0].field[0].type_name = ".Part"
    assert refusal(db, as_set(main.file)).sqlstate == "22P02"
    both = register(db, as_set(part, main.file))
    assert decoded(both) == {"t": {"n": [5]}}
    assert register(db, stored(db, both)) == both
    encoded = db.value("""SELECT schema_registry.protobuf_encode('{"t": {"n": [5]}}', %s)""", both)
    assert encoded == tagged(1, tagged(1, 5))

    register(db, as_set(part), "part.proto")
    referring = register(db, as_set(part, main.file), refs=[reference("part.proto")])
    assert decoded(referring) == decoded(both)
    assert stored(db, referring).startswith(PROTO3)

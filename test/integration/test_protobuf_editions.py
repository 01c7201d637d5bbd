"""Editions, options and the built-in files, against a current protoc."""

import base64
import json
import random

import pytest
from google.protobuf import descriptor_pb2
from support.current_protobuf import ask
from support.protobuf import PROTO2, PROTO3, header, reference, refusal, register, stored, tagged

E2023, E2024 = 'edition = "2023";\n', 'edition = "2024";\n'
DECODE = "SELECT schema_registry.protobuf_decode(%s, %s)"
ENCODE = "SELECT schema_registry.protobuf_encode(%s, %s)"
TEXT_FIELD = 9000

FEATURES = {
    "field_presence": ["EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"],
    "repeated_field_encoding": ["PACKED", "EXPANDED"],
    "message_encoding": ["LENGTH_PREFIXED", "DELIMITED"],
    "utf8_validation": ["VERIFY", "NONE"],
    "enum_type": ["OPEN", "CLOSED"],
}
VALUES = {
    "int32": [0, -7],
    "string": ["", "é"],
    "E": ["ZERO", "ONE"],
    "Part": [{}, {"n": 0}, {"n": 3}],
    "repeated sint32": [[], [1, -2]],
    "repeated E": [["ONE", "ZERO"]],
    "repeated Part": [[{"n": 1}, {}]],
    "map<string, Part>": [{}, {"k": {"n": 2}}],
}


def random_case(rng):
    def features(chance):
        chosen = [name for name in FEATURES if rng.random() < chance]
        return [f"features.{name} = {rng.choice(FEATURES[name])}" for name in chosen]

    def statements(chance):
        return "".join(f"option {feature}; " for feature in features(chance))

    fields, documents = [], [{}, {}, {}]
    for number, kind in enumerate(rng.sample(sorted(VALUES), 3), start=1):
        options = ", ".join(features(0.05))
        field = f"{kind} f{number} = {number}{options and f' [{options}]'};"
        fields.append(f"oneof o{number} {{ {field} }}" if " " not in kind and rng.random() < 0.2 else field)
        for document in documents:
            if "REQUIRED" in options or rng.random() < 0.7:
                document[f"f{number}"] = rng.choice(VALUES[kind])
    text = (
        f"{rng.choice([E2023, E2024])}{statements(0.4)}message M {{ {' '.join(fields)} }}"
        f" message Part {{ int32 n = 1; }} enum E {{ {statements(0.02)}ZERO = 0; ONE = 1; }}"
    )
    return {"text": text, "documents": documents}


def descriptor(text):
    """Debian's library keeps the fields that it does not know, so those are compared too."""
    file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(text))
    unknown = [(f.field_number, f.data) for f in file.UnknownFields() if f.field_number != TEXT_FIELD]
    known = type(file)()
    for field, value in file.ListFields():
        known.MergeFrom(type(file)(**{field.name: value}))
    return known, unknown


def printed(db, schema_id, style):
    return db.value("SELECT schema_registry.print_schema(%s, %s)", schema_id, style)


def test_random_features_mean_what_protoc_says(db):
    rng = random.Random(1)
    cases = [random_case(rng) for _ in range(250)]
    answers = ask(*cases)
    assert 60 < answers.count(None) < 190
    for case, answer in zip(cases, answers, strict=True):
        if answer is None:
            assert refusal(db, case["text"]).sqlstate == "22P02", case["text"]
            continue
        for source in (case["text"], answer["files"]["default"]):
            schema_id = register(db, source)
            for payload, document in zip(answer["payloads"], answer["documents"], strict=True):
                assert db.value(DECODE, bytes.fromhex(payload), schema_id) == document, case["text"]
                assert db.value(ENCODE, json.dumps(document), schema_id).hex() == payload, case["text"]


VALID = [
    "\ufeff// a comment\r\n"
    + E2023
    + "message M { reserved a,b, c; reserved 4 to max; int32 d = 1 [default = 5]; }",
    E2023 + "enum E { option features.enum_type = CLOSED; ONE = 1; reserved TWO; }",
    E2023 + "option features = { field_presence: IMPLICIT enum_type: 2 }; message M { int32 a = 1; }",
    E2023 + "message M { extensions 5 to 9; } extend M { M m = 5 [features.message_encoding = DELIMITED]; }",
    E2023 + "message M { int32 a = 1 [features.field_presence = LEGACY_REQUIRED]; }",
    E2023 + "message local {} message M { local message = 1; }",
    E2023 + 'import "google/protobuf/cpp_features.proto"; option features.(pb.cpp).string_type = VIEW;',
    E2024 + "export message M { local message N {} export enum E { A = 0; } } local enum F { B = 0; }",
    E2024 + "message M { reserved a, b; local message N {} }",
    E2024
    + 'import option "google/protobuf/java_features.proto"; option features.(pb.java).large_enum = true;',
    E2024 + "option features.enforce_naming_style = STYLE_LEGACY; message m {}",
]


def test_text_and_descriptor_say_the_same(db):
    for text, answer in zip(VALID, ask(*({"text": text} for text in VALID)), strict=True):
        theirs = answer["files"]["default"]
        schema_id = register(db, text)
        assert descriptor(printed(db, schema_id, "serialized")) == descriptor(theirs), text
        assert register(db, stored(db, schema_id)) == schema_id
        assert register(db, theirs, normalized=True) == register(db, text, normalized=True)


CUSTOM = (
    PROTO2 + 'import "google/protobuf/descriptor.proto"; enum E { A = 1; }'
    "message O { optional bool b = 1; optional float f = 2; optional E e = 3; repeated uint32 u = 4; }"
    "extend google.protobuf.FileOptions { optional O o = 5000; optional int32 i = 5001; }"
)
DOUBTFUL = [
    'edition = "2025";',
    E2023 + "message M { optional int32 a = 1; }",
    E2023 + "message M { required int32 a = 1; }",
    E2023 + "message M { repeated group G = 1 {} }",
    E2023 + "message M { repeated int32 a = 1 [packed = true]; }",
    E2023 + 'message M { reserved "a"; }',
    E2023 + "message M { reserved a; int32 a = 1; }",
    E2023 + "message M { int32 a = 1 [features.field_presence = IMPLICIT, default = 1]; }",
    E2023 + "message M { option features.field_presence = IMPLICIT; }",
    E2023 + "enum E { ONE = 1; }",
    E2023 + "export message M {}",
    E2023 + "option features.enforce_naming_style = STYLE2024;",
    E2023 + "option features.field_presence = SOMETIMES;",
    E2023 + "option features.enum_type = ENUM_TYPE_UNKNOWN;",
    E2024 + 'import weak "google/protobuf/any.proto";',
    PROTO3 + "option features.field_presence = IMPLICIT;",
    PROTO3 + "option java_package = 5;",
    PROTO3 + "option java_package = word;",
    PROTO3 + 'option optimize_for = "SPEED";',
    PROTO3 + "option optimize_for = FAST;",
    PROTO3 + "option optimize_for = 1;",
    PROTO3 + "option deprecated = 1;",
    PROTO3 + 'message M { int32 a = 1 [deprecated = "true"]; }',
    PROTO3 + "message M { int32 a = 1 [debug_redact = true, targets = TARGET_TYPE_FILE]; }",
    PROTO3 + "enum E { A = 0 [deprecated = {}]; }",
    *(
        f"{CUSTOM} option {option};"
        for option in [
            *["(i) = 2147483647", "(i) = 2147483648", "(i) = 1.5", "(i).x = 1", "(o) = 1", "(o).b = t"],
            *["(o).f = 1", "(o).f = inf", "(o).f = big", "(o).e = 1", "(o).u = -1"],
            *["(o) = { b: t f: 1.5f e: 1 u: [1, 0x2] }", "(o) = { b: 2 }", "(o) = { b: [true] }"],
            *['(o) = { u: [1, "2"] }', "(o) = { e: B }"],
        ]
    ),
]


def test_what_protoc_refuses_is_refused(db):
    for text, answer in zip(DOUBTFUL, ask(*({"text": text} for text in DOUBTFUL)), strict=True):
        if answer is None:
            assert refusal(db, text).sqlstate == "22P02", text
        else:
            register(db, text)


def test_errors_point_into_the_text(db):
    error = refusal(db, E2024 + "// one\n\texport message M { int32 a = 1 }")
    assert error.message_detail == 'Line 3, column 40: Expected ";".'
    error = refusal(db, PROTO3 + "message M { int32 a = 1 [deprecated = 5]; }")
    assert error.message_detail == 'Line 2, column 13: Option "deprecated" needs a value of type bool.'


def test_a_stored_option_of_the_wrong_type_still_decodes(db):
    text = PROTO3 + "option java_package = 5; message M { int32 a = 1; }"
    entry = {"id": 1, "subject": "s", "version": 1, "schemaType": "PROTOBUF", "schema": text}
    db.execute("SELECT schema_registry.import(%s)", [json.dumps([entry])])
    assert db.value(DECODE, tagged(1, 4), 1) == {"a": 4}


def test_closed_enums_and_required_fields(db):
    schema_id = register(
        db,
        E2023
        + "message M { Open o = 1; Closed c = 2; int32 r = 3 [features.field_presence = LEGACY_REQUIRED]; }"
        "enum Open { A = 0; } enum Closed { option features.enum_type = CLOSED; B = 0; }",
    )
    assert db.value(DECODE, tagged(1, 9) + tagged(2, 9) + tagged(3, 0), schema_id) == {"o": 9, "r": 0}
    assert db.error(DECODE, b"", schema_id).sqlstate == "22P03"
    assert db.error(ENCODE, "{}", schema_id).sqlstate == "22023"


@pytest.mark.parametrize(
    ("field", "rules"),
    [
        ("M m = 1; int32 n = 2;", []),
        ("M m = 1 [features.message_encoding = DELIMITED];", ["FIELD_NAMED_TYPE_CHANGED"]),
        ("int32 n = 2 [features.field_presence = LEGACY_REQUIRED];", ["REQUIRED_FIELD_ADDED"]),
    ],
)
def test_moving_to_an_edition(db, field, rules):
    register(db, PROTO3 + "message M { M m = 1; }", "s")
    query = "SELECT rule FROM schema_registry.check_compatibility('s', %s, 'PROTOBUF')"
    assert [rule for (rule,) in db.rows(query, f"{E2023}message M {{ {field} }}")] == rules


def test_built_in_files_are_current(db):
    """Each must decode a payload with every field of every message as protoc's copy does."""
    names = "any api descriptor duration empty field_mask source_context struct timestamp type wrappers"
    names += " cpp_features go_features java_features"
    text = PROTO2 + "".join(f'import "google/protobuf/{name}.proto";' for name in names.split())
    files = ask({"text": text})[0]["files"]
    del files["default"]
    built_in, references = register(db, text), []
    for path, file in files.items():
        register(db, file, path, references)
        references.append(reference(path))
    explicit = register(db, text, refs=references)

    def outcomes(schema_id, name, payloads):
        query = "SELECT pg_temp.outcome(unnest(%s::bytea[]), %s, %s)"
        return db.rows(query, payloads, schema_id, name)

    db.execute(
        """CREATE FUNCTION pg_temp.outcome(bytea, integer, text) RETURNS text LANGUAGE plpgsql AS $$
           BEGIN RETURN schema_registry.protobuf_decode($1, $2, $3);
           EXCEPTION WHEN data_exception THEN RETURN SQLERRM; END $$"""
    )
    values = [*range(20), *range(998, 1003), b"", b"\x08\x01", b"\x0a\x01a"]
    for file in files.values():
        file = descriptor(file)[0]
        pending = [(file.package, message) for message in file.message_type]
        for scope, message in pending:
            name = f"{scope}.{message.name}"
            pending += [(name, nested) for nested in message.nested_type if not nested.options.map_entry]
            payloads = [b"", *(tagged(field.number, value) for field in message.field for value in values)]
            assert outcomes(built_in, name, payloads) == outcomes(explicit, name, payloads), name


def test_a_file_that_only_passes_another_on(db):
    inner = PROTO3 + "package shop; message A { int32 a = 1; } message B { int32 b = 1; }"
    register(db, inner, "inner.proto")
    register(db, PROTO3 + 'import public "inner.proto";', "middle.proto", [reference("inner.proto")])
    outer = register(db, PROTO3 + 'import public "middle.proto";', "t-value", [reference("middle.proto")])

    second = header(outer) + b"\x02\x02" + tagged(1, 3)
    assert db.value("SELECT schema_registry.decode(%s)", second) == {"b": 3}
    assert db.value("""SELECT schema_registry.encode('{"b": 3}', %s, 'B')""", outer) == second
    assert db.value(DECODE, tagged(1, 3), outer) == {"a": 3}

    db.execute("CREATE TABLE raw AS SELECT %s::bytea AS value", [header(outer) + b"\0" + tagged(1, 5)])
    db.execute("SELECT schema_registry.create_view('v', 'raw', 'value', 't-value')")
    assert db.rows("SELECT a FROM v") == [(5,)]

    query = "SELECT rule FROM schema_registry.check_compatibility('t-value', %s, 'PROTOBUF')"
    assert db.rows(query, inner) == []
    assert db.rows(query, inner.replace("int32 b", "string b")) == [("FIELD_SCALAR_KIND_CHANGED",)]


def test_the_parser_is_loaded_only_for_protobuf(db):
    loaded = "SELECT pg_read_file('/proc/self/maps') LIKE '%%libprotobuf%%'"
    db.execute("""SELECT schema_registry.register('avro', '"int"')""")
    assert not db.value(loaded)
    register(db, PROTO3 + "message M {}")
    assert db.value(loaded)

"""Every function takes plain bound parameters, with no casts, from psycopg and node-postgres."""

import itertools
import json
import re
import subprocess

import pytest
from psycopg.types.json import Jsonb
from support.cases import ROOT
from support.framed import header

AVRO = '{"type":"record","name":"Order","fields":[{"name":"item","type":"string"}]}'
BREAKING = AVRO.replace("string", "int")
PROTO = 'syntax = "proto3";\n// Café\nmessage Order {\n  string item = 1 [json_name = "thé"];\n}\n'
JSON_SCHEMA = '{"type":"object","required":["item"]}'
REFS = '[{"name": "Order", "subject": "a", "version": 1}]'

VALUE = {"item": "thé"}
BARE = b"\x08" + "thé".encode()
BARE_PROTO = b"\x0a\x04" + "thé".encode()
FRAMED = header(1) + BARE
EVENT = b"\x01\0\0\0\0" + BARE
SHOWN = '{"item": "thé"}'

SETUP = """
    CREATE TABLE events (message bytea);
    CREATE TABLE orders (item text);
    CREATE TABLE outbox (id bigint PRIMARY KEY, key bytea, value bytea);
    CREATE TABLE sample AS SELECT 'junk'::bytea AS message;
    CREATE FUNCTION public.read(payload bytea, schema text) RETURNS jsonb
    IMMUTABLE PARALLEL SAFE RETURN to_jsonb(length(payload))"""

# An expression, its parameters, and its result as text. "sr." is the schema, and "" is void.
CALLS = [
    ("sr.register(?, ?)", ["a", AVRO], "1"),
    ("sr.register(?, ?, ?)", ["p", PROTO, "PROTOBUF"], "2"),
    ("sr.register(?, ?, ?, ?, ?)", ["j", JSON_SCHEMA, "JSON", "[]", False], "3"),
    ("(sr.register_version(?, ?, refs => ?)).schema_id", ["r", '["null", "Order"]', REFS], "4"),
    ("(sr.referenced_by(?, ?)).subject", ["a", 1], "r"),
    ("(sr.lookup(?, ?)).version", ["a", AVRO], "1"),
    ("(sr.lookup_version(?, ?, deleted => ?)).version", ["a", AVRO, True], "1"),
    ("(sr.get_version(?, ?)).format", ["p", None], "PROTOBUF"),
    ("(sr.find_version(?, ?, ?)).schema_id", ["j", 1, False], "3"),
    ("sr.get_schema(?, ?)", [1, True], AVRO),
    ("sr.print_schema(?, ?)", [3, "stored"], JSON_SCHEMA),
    ("sr.latest_id(?)", ["p"], "2"),
    ("(sr.check_compatibility(?, ?)).path", ["a", BREAKING], "$.item"),
    ("(sr.check_version(?, ?, against => ?)).rule", ["a", BREAKING, 1], "TYPE_MISMATCH"),
    ("sr.is_compatible(?, ?)", ["a", BREAKING], "false"),
    ("sr.assert_compatible(?, ?)", ["a", AVRO], ""),
    ("sr.set_compatibility(?, ?, ?)", ["a", "FULL_TRANSITIVE", 1], ""),
    ("sr.get_compatibility(?)", ["a"], "FULL_TRANSITIVE"),
    ("sr.set_config(?, ?) -> 'normalize'", ["a", {"normalize": True}], "true"),
    ("sr.get_config(?, ?) -> 'normalize'", ["a", False], "true"),
    ("sr.delete_config(?)", ["a"], ""),
    ("sr.set_mode(?, ?, ?)", [None, "READWRITE", False], ""),
    ("sr.get_mode(?)", ["a"], "READWRITE"),
    ("sr.encode(?, ?) = ?", [VALUE, 1, FRAMED], "true"),
    ("sr.encode(?, ?, ?) = ?", [VALUE, 2, "Order", header(2) + b"\0" + BARE_PROTO], "true"),
    ("sr.decode(?)", [FRAMED], SHOWN),
    ("sr.decode(?, ?)", [FRAMED, 1], SHOWN),
    ("sr.try_decode(?, ?)", [FRAMED, 1], SHOWN),
    ("sr.decode_error(?)", [FRAMED], None),
    ("sr.extract_path(?, ?)", [FRAMED, "item"], '"thé"'),
    ("sr.extract_path_text(?, VARIADIC ?)", [FRAMED, ["item"]], "thé"),
    ("sr.populate_record(NULL::orders, ?, ?)", [FRAMED, 1], "(thé)"),
    ("sr.try_populate_record(NULL::orders, ?)", [FRAMED], "(thé)"),
    ("sr.schema_id(?)", [FRAMED], "1"),
    ("sr.payload(?) = ?", [FRAMED, BARE], "true"),
    ("sr.create_view(?, ?, ?, ?, ?, ?)", ["typed", "events", "message", "a", [], "error"], "typed"),
    (
        "sr.create_typed_view(?, ?, ?, ?, also => ?, column_types => ?)",
        ["v", "events", "message", "a", [], {"item": "name"}],
        "v",
    ),
    ("left(sr.create_index(?, ?, ?, ?), 25)", ["v", ["item"], "hash", False], "CREATE INDEX CONCURRENTLY"),
    ("sr.analyze_view(?)", ["v"], ""),
    ("SELECT count(*) FROM sr.refresh_views(?)", ["a"], "0"),
    ("sr.frame(?, ?, ?) = ?", [BARE, 1, None, FRAMED], "true"),
    ("sr.message_type(?)", [FRAMED], "Order"),
    ("(sr.inspect(?)).value", [FRAMED], SHOWN),
    ("(sr.fields(?)).type", [1], "string"),
    ("(sr.diff(?, ?)).change", [1, 3], "retyped"),
    ("(sr.usage(?, ?)).bad", ["sample", "message"], "1"),
    ("sr.create_relay(?, ?, ?)", ["relay", "outbox", "t"], ""),
    ("sr.drop_relay(?)", ["relay"], ""),
    ("sr.create_sink(?, ?, mode => ?, subject => ?)", ["sink", ["t"], "append", "a"], ""),
    ("sr.alter_sink(?, ?)", ["sink", {"on_error": "stop"}], ""),
    ("sr.pause_sink(?)", ["sink"], ""),
    ("sr.seek_sink(?, ?, ?, ?, ?)", ["sink", None, "t", 0, 5], ""),
    ("sr.resume_sink(?)", ["sink"], ""),
    ("sr.replay_rejects(?)", ["sink"], "0"),
    ("sr.drop_sink(?)", ["sink"], ""),
    ("avro_decode(?, ?)", [BARE, 1], SHOWN),
    ("avro_try_decode(?, ?, ?)", [BARE, 1, 1], SHOWN),
    ("avro_extract_path(?, ?, ?)", [BARE, 1, "item"], '"thé"'),
    ("avro_extract_path_text(?, ?, ?)", [BARE, 1, "item"], "thé"),
    ("avro_populate_record(NULL::orders, ?, ?)", [BARE, 1], "(thé)"),
    ("avro_encode(?, ?) = ?", [VALUE, 1, BARE], "true"),
    ("avro_to_jsonb(?, ?, ?)", [BARE, AVRO, AVRO], SHOWN),
    ("jsonb_to_avro(?, ?) = ?", [VALUE, AVRO, BARE], "true"),
    ("avro_decode_json(?, ?)::jsonb", [BARE, 1], SHOWN),
    ("avro_encode_json(?, ?) = ?", [SHOWN, 1, BARE], "true"),
    ("avro_read_file(avro_file_agg(?, ?, ?), ?)", [VALUE, AVRO, "deflate", AVRO], SHOWN),
    ("avro_file_schema(avro_file_agg(?, ?))", [VALUE, AVRO], AVRO),
    ("avro_canonical(?)", ['{"type": "int"}'], '"int"'),
    ("avro_fingerprint(?)", ['"string"'], "-8142146995180207161"),
    ("(avro_incompatibilities(?, ?)).rule", [AVRO, BREAKING], "TYPE_MISMATCH"),
    ("(avro_lint(?, ?)).rule", [AVRO, None], "NO_DEFAULT"),
    ("avro_schema_for(?, ?)::text::jsonb ->> 'name'", ["orders", False], "orders"),
    ("avro_optional(?)::text::jsonb #> '{fields,0,type}'", [AVRO], '["null", "string"]'),
    ("sr.protobuf_decode(?, ?, ?)", [BARE_PROTO, 2, "Order"], SHOWN),
    ("sr.protobuf_encode(?, ?) = ?", [VALUE, 2, BARE_PROTO], "true"),
    ("sr.json_is_valid(?, ?)", [VALUE, 3], "true"),
    ("(sr.json_errors(?, ?)).keyword", [{}, 3], "required"),
    ("sr.register_format(?, ?, ?)", ["LENGTH", "public.read(bytea, text)", None], ""),
    ("sr.encoding_id(?, ?)", ["g", 1], "0"),
    ("sr.encoding_id(?, ?, ?, ?, ?)", ["g", 2, "", 7, "Order"], "7"),
    ("sr.pravega_encode(?, ?, ?) = ?", [VALUE, "g", 0, EVENT], "true"),
    ("sr.pravega_frame(?, ?) = ?", [EVENT, "g", FRAMED], "true"),
    ("sr.pravega_decode(?, ?)", [EVENT, "g"], SHOWN),
    ("sr.pravega_try_decode(?, ?, ?)", [EVENT, "g", 1], SHOWN),
    ("sr.pravega_decode_error(?, ?)", [EVENT, "g"], None),
    ("sr.import(?)", [json.dumps([{"id": 9, "subject": "i", "version": 1, "schema": '"int"'}])], "1"),
    ("sr.export(?, ?) -> 0 -> 'id'", [4, 1], "9"),
    ("sr.set_next_id(?)", [100000], ""),
    ("sr.next_id()", [], "100000"),
    ("sr.register(?, ?, ?)", ["t", "struct Order { 1: bool paid }", "THRIFT"], "100000"),
    ("sr.thrift_decode(?, ?, ?)", [b"\2\0\1\1\0", 100000, "Order"], '{"paid": true}'),
    ("cbor_to_jsonb(?)", [b"\xf5"], "true"),
    ("msgpack_to_jsonb(?)", [b"\xc3"], "true"),
    ("bson_to_jsonb(?)", [b"\5\0\0\0\0"], "{}"),
    ("ion_to_jsonb(?)", [b"\xe0\1\0\xea\x11"], "true"),
    ("sr.infer_schema(?)::jsonb ->> 'type'", [VALUE], "object"),
    ("sr.delete_version(?, ?, ?)", ["i", 1, False], "1"),
    ("sr.delete_subject(?, ?)", ["i", True], "{1}"),
    ("sr.grant_writer(?)", ["pg_monitor"], ""),
    ("sr.grant_admin(?)", ["pg_monitor"], ""),
    ("sr.revoke_access(?)", ["pg_monitor"], ""),
]


def query(expression, placeholder):
    numbers = itertools.count(1)
    bound = re.sub(r"\?", lambda _: placeholder.format(next(numbers)), expression)
    return f"SELECT ({bound.replace('sr.', 'schema_registry.')})::text"


def with_psycopg(db):
    return [
        db.value(query(expression, "%s"), *(Jsonb(p) if isinstance(p, dict) else p for p in parameters))
        for expression, parameters, _ in CALLS
    ]


def with_node_postgres(db):
    calls = [(query(expression, "${}"), parameters) for expression, parameters, _ in CALLS]
    return json.loads(
        subprocess.check_output(
            ["node", ROOT / "test/node/postgres.js", db.info.dbname],
            input=json.dumps(calls, default=lambda data: {"hex": data.hex()}).encode(),
            timeout=300,
        )
    )


@pytest.mark.parametrize("run", [with_psycopg, with_node_postgres])
def test_bound_parameters_need_no_casts(db, run):
    db.execute(SETUP)
    results = zip(CALLS, run(db), strict=True)
    assert [(call, result) for call, result in results if result != call[-1]] == []


def test_the_calls_cover_the_reference():
    listed = set(re.findall(r"`([a-z_]+)\(", (ROOT / "docs/reference.md").read_text()))
    called = {name for expression, _, _ in CALLS for name in re.findall(r"(\w+)\(", expression)}
    assert listed - called == {"check_message"}  # A trigger takes no parameters.


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("AVRO", '{\n  "type": "fixed", "name": "F",\n  "size": 1, "doc": "Café"\n}\n'),
        ("JSON", '{\n  "title": "Café"\n}\n'),
        ("PROTOBUF", PROTO),
    ],
    ids=["avsc", "json", "proto"],
)
def test_psql_registers_a_file_however_it_was_saved(db, tmp_path, format, text):
    clean = db.value("SELECT schema_registry.register('clean', %s, %s)", text, format)
    (tmp_path / "saved").write_text(text, encoding="utf-8-sig", newline="\r\n")
    printed = subprocess.check_output(
        ["psql", "-XqAt", "-v", f"format={format}", f"dbname={db.info.dbname} client_encoding=UTF8"],
        input="\\set schema `cat saved`\nSELECT schema_registry.register('saved', :'schema', :'format');",
        cwd=tmp_path,
        text=True,
    )
    assert int(printed) == clean

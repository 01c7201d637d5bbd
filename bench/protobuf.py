"""protobuf_decode beside text::jsonb and libprotobuf's dynamic messages."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import Database, Options, database, derive, load_documents, options, race, report, scan, value
from psycopg import sql
from workloads import COLUMN_TYPES, FLAT, NESTED, WIDE, WORKLOADS, Workload

BENCH = Path(__file__).parent

OURS = "protobuf_decode"

PREAMBLE = 'syntax = "proto3"; import "google/protobuf/timestamp.proto";'
PROTO_TYPES = {"long": "int64", "string": "string", "double": "double", "boolean": "bool"}
WIDE_FIELDS = [
    f"optional {PROTO_TYPES[shape.avro]} column_{i} = {i + 1};" for i, shape in enumerate(COLUMN_TYPES)
]
SCHEMAS = {
    FLAT.name: """message Click {
        int64 id = 1; google.protobuf.Timestamp occurred_at = 2; int64 user_id = 3; string session = 4;
        Kind kind = 5; string url = 6; optional string referrer = 7; string country = 8;
        int32 duration_ms = 9; double score = 10; bool is_bot = 11; optional string campaign = 12;
        enum Kind { VIEW = 0; CLICK = 1; SCROLL = 2; LEAVE = 3; }
    }""",
    NESTED.name: """message Order {
        int64 id = 1; google.protobuf.Timestamp placed_at = 2; Status status = 3; Customer customer = 4;
        repeated Line lines = 5; map<string, string> labels = 6; double total = 7;
        enum Status { NEW = 0; PAID = 1; SHIPPED = 2; }
        message Customer { int64 id = 1; string name = 2; optional string email = 3; Address address = 4; }
        message Address { string street = 1; string city = 2; string zip = 3; }
        message Line { string sku = 1; int32 quantity = 2; double price = 3; bool gift = 4; }
    }""",
    WIDE.name: f"message Row {{ {' '.join(WIDE_FIELDS)} }}",
}


@contextmanager
def peer_library() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        library = f"{directory}/dynamic_message.so"
        headers = subprocess.check_output([os.environ["PG_CONFIG"], "--includedir-server"], text=True).strip()
        source = str(BENCH / "peers" / "dynamic_message.cpp")
        flags = ["-O2", "-shared", "-fPIC", "-I", headers, "-I", str(BENCH.parent / "src")]
        subprocess.run(["c++", *flags, source, "-lprotobuf", "-o", library], check=True)
        yield library


def install_peer(db: Database, library: str, schema_id: int) -> None:
    for signature in (
        "use_descriptor(bytea) RETURNS void",
        "parse_dynamic(bytea) RETURNS boolean",
        "dynamic_to_json(bytea) RETURNS text",
    ):
        db.execute(sql.SQL("CREATE FUNCTION {} AS {} LANGUAGE C STRICT").format(sql.SQL(signature), library))
    value(
        db,
        "SELECT use_descriptor(decode(schema_registry.print_schema(%s, 'serialized'), 'base64'))",
        schema_id,
    )


def without_nulls(document: str) -> str:
    """Protobuf leaves an unset field out, so the JSON text that it races does too."""

    def present(members: dict[str, Any]) -> dict[str, Any]:
        return {key: item for key, item in members.items() if item is not None}

    return json.dumps(json.loads(document, object_hook=present), ensure_ascii=False, separators=(",", ":"))


def measure(workload: Workload, library: str, settings: Options) -> dict[str, float]:
    rows = settings.rows(workload.rows)
    with database() as db:
        schema_id = value(
            db, "SELECT schema_registry.register('e', %s, 'PROTOBUF')", PREAMBLE + SCHEMAS[workload.name]
        )
        install_peer(db, library, schema_id)
        load_documents(db, map(without_nulls, workload.documents(rows)))
        encode = f"schema_registry.protobuf_encode(doc::jsonb, {schema_id})"
        round_trip = f"schema_registry.protobuf_decode({encode}, {schema_id})"
        if not value(db, f"SELECT bool_and({round_trip} = doc::jsonb) FROM documents"):
            raise SystemExit("a decoded document differs from its JSON text")
        derive(db, "events", f"SELECT {encode} AS payload FROM documents")
        derive(
            db,
            "messages",
            f"SELECT schema_registry.encode(doc::jsonb, {schema_id}) AS message FROM documents",
        )
        derive(db, "parsed", "SELECT doc::jsonb FROM documents")
        path = ", ".join(f"'{step}'" for step in workload.middle_field.split("."))
        contenders = {
            "text::jsonb": scan(db, "doc::jsonb", "documents"),
            "libprotobuf, to a dynamic message": scan(db, "parse_dynamic(payload)", "events"),
            "libprotobuf, to JSON text": scan(db, "dynamic_to_json(payload)", "events"),
            OURS: scan(db, f"schema_registry.protobuf_decode(payload, {schema_id})", "events"),
            "schema_registry.decode": scan(db, "schema_registry.decode(message)", "messages"),
            "extract_path_text": scan(db, f"schema_registry.extract_path_text(message, {path})", "messages"),
            "protobuf_encode": scan(db, f"schema_registry.protobuf_encode(doc, {schema_id})", "parsed"),
        }
        return race(contenders, settings.rounds, rows)


def main() -> None:
    settings = options(__doc__)
    with peer_library() as library:
        times = {workload.name: measure(workload, library, settings) for workload in WORKLOADS}
    report(
        f"Nanoseconds a row, and that as a multiple of {OURS}'s",
        ["", *times],
        [
            [name, *(f"{took[name]:,.0f} ({took[name] / took[OURS]:.2f})" for took in times.values())]
            for name in times[FLAT.name]
        ],
    )


if __name__ == "__main__":
    main()

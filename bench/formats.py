"""CBOR, MessagePack, BSON, Thrift and Ion: decoding beside parsing the same documents as JSON."""

import json
from typing import Any

from harness import Options, database, derive, load_documents, options, race, report, scan, value
from support.writers import write
from workloads import WORKLOADS, Workload

THRIFT_SCALARS = {"boolean": "bool", "int": "i32", "long": "i64", "double": "double", "string": "string"}
THRIFT_LOGICAL = {"decimal": "double", "timestamp-micros": "string", "uuid": "string"}


def thrift_type(avro: Any, definitions: list[str]) -> str:
    """Adds the definitions that the type needs, its own last."""
    if isinstance(avro, str):
        return THRIFT_SCALARS[avro]
    if isinstance(avro, list):
        return thrift_type(avro[1], definitions)
    match avro["type"]:
        case "record":
            fields = [
                f"{number}: {thrift_type(field['type'], definitions)} {field['name']}"
                for number, field in enumerate(avro["fields"], 1)
            ]
            definitions.append(f"struct {avro['name']} {{ {', '.join(fields)} }}")
        case "enum":
            definitions.append(f"enum {avro['name']} {{ {', '.join(avro['symbols'])} }}")
        case "array":
            return f"list<{thrift_type(avro['items'], definitions)}>"
        case "map":
            return f"map<string, {thrift_type(avro['values'], definitions)}>"
        case _:
            return THRIFT_LOGICAL[avro["logicalType"]]
    return str(avro["name"])


def field_names(document: Any) -> set[str]:
    if isinstance(document, dict):
        return set(document).union(*map(field_names, document.values()))
    return set().union(*map(field_names, document)) if isinstance(document, list) else set()


def measure(workload: Workload, settings: Options) -> dict[str, float]:
    rows = settings.rows(workload.rows // 10)
    documents = workload.documents(rows)
    values = [json.loads(document) for document in documents]
    definitions: list[str] = []
    thrift_type(workload.shape.avro, definitions)
    symbols = sorted(field_names(values))
    idl = "\n".join(definitions)
    table = json.dumps({"name": "events", "symbols": symbols})
    schemas = {"THRIFT": idl, "THRIFT_COMPACT": idl, "ION": table}

    # Keys come in the order of the documents, as a producer would send them, and not in jsonb's.
    payloads = {
        name: write(name, values, [("events", 1, symbols)]) for name in ("CBOR", "MESSAGEPACK", "BSON", "ION")
    }

    with database() as db:
        load_documents(db, documents)
        contenders = {"text::jsonb": scan(db, "doc::jsonb", "documents")}
        for name in "CBOR", "MESSAGEPACK", "BSON", "THRIFT", "THRIFT_COMPACT", "ION":
            schema_id = value(
                db, "SELECT schema_registry.register(%s, %s, %s)", name, schemas.get(name, "{}"), name
            )
            messages = name.lower()
            derive(db, messages, "SELECT NULL::bytea AS message LIMIT 0")
            db.execute(f"ALTER TABLE {messages} ALTER message SET STORAGE PLAIN")
            if name in payloads:
                db.execute(
                    f"INSERT INTO {messages} SELECT schema_registry.frame(unnest(%s::bytea[]), %s)",
                    [payloads[name], schema_id],
                )
            else:
                db.execute(
                    f"INSERT INTO {messages} SELECT schema_registry.encode(doc::jsonb, %s) FROM documents",
                    [schema_id],
                )
            db.execute(f"VACUUM (FREEZE, ANALYZE) {messages}")
            decoded = f"SELECT schema_registry.decode(message) FROM {messages}"
            if value(db, f"SELECT count(*) FROM (SELECT doc::jsonb FROM documents EXCEPT {decoded}) d"):
                raise SystemExit(f"{name} does not give the documents back")
            contenders[name] = scan(db, "schema_registry.decode(message)", messages)
        return race(contenders, settings.rounds, rows)


def main() -> None:
    settings = options(__doc__)
    results = {workload.name: measure(workload, settings) for workload in WORKLOADS}
    table: dict[str, list[str]] = {}
    for times in results.values():
        for name, time in times.items():
            table.setdefault(name, [name]).append(f"{time:,.0f} ({times['text::jsonb'] / time:.1f}x)")
    report("Nanoseconds a row, and times as fast as parsing", ["", *results], table.values())


if __name__ == "__main__":
    main()

"""JSON Schema: validating stored jsonb beside parsing the same documents, and beside ajv."""

import json
from typing import Any

from harness import Options, database, derive, load_documents, options, race, report, scan, value
from peer_programs import node, peer
from workloads import WORKLOADS, Workload

SCALARS: dict[str, dict[str, Any]] = {
    "boolean": {"type": "boolean"},
    "int": {"type": "integer", "minimum": 0, "maximum": 2**31 - 1},
    "long": {"type": "integer", "minimum": 0},
    "double": {"type": "number"},
    "string": {"type": "string", "minLength": 1, "maxLength": 200},
    "decimal": {"type": "number", "exclusiveMinimum": 0},
    "timestamp-micros": {"type": "string"},
    "uuid": {"type": "string", "pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"},
}


def json_schema(avro: Any) -> dict[str, Any]:
    """Closed objects with every property required; an optional one is a oneOf with null."""
    if isinstance(avro, str):
        return SCALARS[avro]
    if isinstance(avro, list):
        return {"oneOf": [{"type": "null"}, json_schema(avro[1])]}
    match avro["type"]:
        case "record":
            properties = {field["name"]: json_schema(field["type"]) for field in avro["fields"]}
            closed = {"required": list(properties), "additionalProperties": False}
            return {"type": "object", "properties": properties, **closed}
        case "array":
            return {"type": "array", "items": json_schema(avro["items"])}
        case "map":
            return {"type": "object", "additionalProperties": json_schema(avro["values"])}
        case "enum":
            return {"enum": avro["symbols"]}
    return SCALARS[avro["logicalType"]]


def measure(workload: Workload, settings: Options) -> dict[str, float]:
    rows = settings.rows(workload.rows)
    documents = workload.documents(rows)
    schema = json_schema(workload.shape.avro)
    with database() as db, peer(node("ajv.js"), {"schema": schema, "documents": documents}) as ajv:
        schema_id = value(db, "SELECT schema_registry.register('events', %s, 'JSON')", json.dumps(schema))
        load_documents(db, documents)
        derive(db, "stored", "SELECT doc::jsonb, NULL::bytea AS message FROM documents LIMIT 0")
        db.execute("ALTER TABLE stored ALTER doc SET STORAGE PLAIN, ALTER message SET STORAGE PLAIN")
        db.execute("CREATE TABLE messages (LIKE stored INCLUDING STORAGE)")
        db.execute("INSERT INTO stored (doc) SELECT doc::jsonb FROM documents")

        # Encoding validates, so this also shows that no document fails early.
        db.execute(
            "INSERT INTO messages (message) SELECT schema_registry.encode(doc, %s) FROM stored", [schema_id]
        )
        db.execute("VACUUM (FREEZE, ANALYZE) stored, messages")

        contenders = {
            "text::jsonb": scan(db, "doc::jsonb", "documents"),
            "json_is_valid": scan(db, f"schema_registry.json_is_valid(doc, {schema_id})", "stored"),
            "ajv, on objects in memory": ajv,
            "schema_registry.decode": scan(db, "schema_registry.decode(message)", "messages"),
            "schema_registry.encode": scan(db, f"schema_registry.encode(doc, {schema_id})", "stored"),
        }
        return race(contenders, settings.rounds, rows)


def main() -> None:
    settings = options(__doc__)
    results = {workload.name: measure(workload, settings) for workload in WORKLOADS}
    table: dict[str, list[str]] = {}
    for times in results.values():
        for name, time in times.items():
            table.setdefault(name, [name]).append(f"{time:,.0f} ({time / times['text::jsonb']:.2f}x)")
    report("Nanoseconds a row, and as a multiple of the time to parse", ["", *results], table.values())


if __name__ == "__main__":
    main()

"""The aggregate infer_schema."""

import json
import random

import jsonschema
from support.memory import cap_memory

from support import documents, json_generator

INFER = "SELECT schema_registry.infer_schema(v::jsonb) FROM unnest(%s::text[]) v"


def infer(db, values):
    return json.loads(db.value(INFER, [json.dumps(value) for value in values]))


def test_types_and_required_properties(db):
    values = [
        {"id": 1, "price": 2, "tags": [], "note": None},
        {"id": 2, "price": 2.0, "tags": ["a", 1], "x": {}},
    ]
    assert infer(db, values) == {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "price": {"type": "number"},
            "tags": {"type": "array", "items": {"type": ["string", "integer"]}},
            "note": {"type": "null"},
            "x": {"type": "object"},
        },
        "required": ["id", "tags", "price"],
    }
    assert infer(db, [2**63]) == {"type": "number"}
    assert db.value(INFER, [None]) is None


def test_a_format_needs_every_string_to_agree(db):
    for strings, expected in [
        (["2026-01-31T12:00:00Z", "2026-01-31T12:00:00.5-05:30", None], "date-time"),
        (["2024-02-29"], "date"),
        (["0B9E6F0C-52a4-4f6e-9d59-0c3f1a1f7b2d"], "uuid"),
        (["a.b+c@example.org"], "email"),
        (["2024-02-29", "2026-01-31T12:00:00Z"], None),
        (["x", "2024-02-29"], None),
        *(
            ([s], None)
            for s in ["2026-02-29", "2026-01-31T12:00:00", "2026-01-31T12:00:00+16:00", "a@b", "@b.c"]
        ),
    ]:
        assert infer(db, strings).get("format") == expected, strings


def test_accepts_every_value_seen_in_any_order(db):
    rng = random.Random(1)
    for number in range(60):
        values = [
            json_generator.random_value(rng, 3)
            if number % 2
            else documents.draw_document(rng, documents.JSON_SCALARS)
            for _ in range(rng.choice([1, 3, 40]))
        ]
        schema = infer(db, values)
        assert all(map(jsonschema.Draft7Validator(schema).is_valid, values))
        assert infer(db, values[::-1]) == schema
        schema_id = db.value(
            "SELECT schema_registry.register(%s, %s, 'JSON')", f"s{number}", json.dumps(schema)
        )
        valid = "SELECT bool_and(schema_registry.json_is_valid(v::jsonb, %s)) FROM unnest(%s::text[]) v"
        assert db.value(valid, schema_id, [json.dumps(value) for value in values])


def test_keys_that_are_data_make_a_map(db):
    entry = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    assert infer(db, [{f"user{n}": {"n": n}} for n in range(30)]) == {
        "type": "object",
        "additionalProperties": entry,
    }
    assert len(infer(db, [{f"column{n}": n for n in range(500)}] * 10)["properties"]) == 500


def test_memory_follows_the_paths(db):
    cap_memory(db, 30)
    schema = db.value(
        """SELECT schema_registry.infer_schema(jsonb_build_object(n::text, jsonb_build_object((-n)::text, n)))
           FROM (SELECT generate_series(1, 400000)) s(n)"""
    )
    inner = {"type": "object", "additionalProperties": {"type": "integer"}}
    assert json.loads(schema) == {"type": "object", "additionalProperties": inner}


def test_the_schema_of_a_deep_value_registers(db):
    deep = '{"a":' * 900 + "1" + "}" * 900
    schema_id = db.value("SELECT schema_registry.register('s', %s, 'JSON')", db.value(INFER, [deep]))
    assert db.value("SELECT schema_registry.json_is_valid(%s, %s)", deep, schema_id)


def test_near_misses_leave_no_memory_behind(db):
    cap_memory(db, 100)
    for misfit in "2026-13-01", "2026-13-01T00:00:00Z", 2**64:
        schema = db.value(INFER, [json.dumps({a: dict.fromkeys(range(300), misfit) for a in range(300)})])
        assert "format" not in schema and "integer" not in schema

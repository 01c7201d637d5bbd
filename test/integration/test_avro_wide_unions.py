"""Encoding for a union of many branches. To try them all for each value would pass the limit on trials."""

import json
import random

import pytest
from support.avro_binary import block, long, sized
from support.avro_schemas import array, enum, field, fixed, map_of, record, text

BRANCHES = 5000
VALUES = 20_000

# For a position: the branch, a value of it, and that value's bytes.
KINDS = {
    "own field": lambda i: (
        record(field("id", "int"), field(f"own{i}", "boolean"), name=f"R{i}"),
        {"id": 1, f"own{i}": True},
        long(1) + b"\1",
    ),
    "tag": lambda i: (
        record(field("id", "int"), field("kind", enum(f"K{i}", name=f"E{i}")), name=f"R{i}"),
        {"id": 1, "kind": f"K{i}"},
        long(1) + long(0),
    ),
    "enum": lambda i: (enum("SHARED", f"S{i}", name=f"E{i}"), f"S{i}", long(1)),
    "fixed": lambda i: (fixed(BRANCHES - i, name=f"F{i}"), "a" * (BRANCHES - i), b"a" * (BRANCHES - i)),
}


def encode(db, value, schema):
    return db.value("SELECT jsonb_to_avro(%s, %s)", json.dumps(value), text(schema))


@pytest.mark.parametrize("kind", KINDS)
def test_each_value_finds_its_branch(db, kind):
    branches, values, payloads = zip(*map(KINDS[kind], range(BRANCHES)), strict=True)
    rng = random.Random(1)
    chosen = [0, *(rng.randrange(BRANCHES - 200, BRANCHES) for _ in range(VALUES))]
    assert encode(db, [values[i] for i in chosen], array(list(branches))) == block(
        [long(i) + payloads[i] for i in chosen]
    )


def test_the_first_branch_that_loses_nothing_still_wins(db):
    others = [record(field(f"own{i}", "int"), name=f"R{i}") for i in range(20)]
    filled = record(field("a", "int"), field("b", "int", default=7), name="Filled")
    column = record(field("x", "int", **{"pg.column": "a"}), name="Column")
    assert encode(db, {"a": 1}, [*others, filled]) == long(20) + long(1) + long(7)
    assert encode(db, {"a": 1}, [*others, filled, column, map_of("int")]) == long(21) + long(1)
    assert encode(db, {"a": 1}, [*others, map_of("int"), column]) == long(20) + block([sized(b"a") + long(1)])
    assert encode(db, {}, [*others, record(name="Empty")]) == long(20)

    enums = [enum(f"S{i}", "SHARED", name=f"E{i}") for i in range(20)]
    assert encode(db, "SHARED", ["null", *enums]) == long(1) + long(1)
    assert encode(db, "S19", [*enums[:10], "string", *enums[10:]]) == long(10) + sized(b"S19")


def test_an_error_names_the_closest_miss(db):
    inner = record(field("n", "int"), name="Inner")
    branches = [record(field(f"own{i}", "Inner" if i else inner), name=f"R{i}") for i in range(20)]
    for value, path in [({"own13": {"n": "x"}}, "$.own13.n"), ({"nowhere": 1}, "$.nowhere")]:
        error = db.error("SELECT jsonb_to_avro(%s, %s)", json.dumps(value), text(branches))
        assert error.sqlstate == "22023"
        assert path in error.message_detail


def test_branches_that_nothing_tells_apart_have_a_limit(db):
    alike = [record(field("a", "boolean"), name=f"R{i}") for i in range(BRANCHES)]
    schema = array([*alike, record(field("a", "int"), name="Last")])
    assert encode(db, [{"a": 1}] * 10, schema) == block([long(BRANCHES) + long(1)] * 10)
    error = db.error("SELECT jsonb_to_avro(%s, %s)", json.dumps([{"a": 1}] * VALUES), text(schema))
    assert (error.sqlstate, error.message_primary) == ("54000", "too many branches of unions must be tried")


def test_a_default_in_the_last_branch(db):
    union = [*(enum("A", name=f"E{i}") for i in range(BRANCHES)), array("int")]
    schema = array(record(field("a", union, default=[3])))
    assert encode(db, [{}] * VALUES, schema) == block([long(BRANCHES) + block([long(3)])] * VALUES)


def test_the_json_encoding_names_its_branch(db):
    branches = [enum("A", name=f"E{i}") for i in range(BRANCHES)]
    schema = text(array([*branches, map_of("int"), "null"]))
    values = [{f"E{BRANCHES - 1}": "A"}, None, {"map": {}}, {"E0": "A"}]
    assert db.value(
        "SELECT avro_encode_json(%s, schema_registry.register('s', %s))", json.dumps(values), schema
    ) == block(
        [long(BRANCHES - 1) + long(0), long(BRANCHES + 1), long(BRANCHES) + long(0), long(0) + long(0)]
    )

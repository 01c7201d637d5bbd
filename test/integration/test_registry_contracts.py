"""Rule sets, reserved fields and normalized Avro, and finding what version 1.0 stored of them."""

import hashlib
import json
import random
import uuid

import pytest
from support.registry import record, rule

V1 = record(a="int")
V2 = record(a="int", b=("string", ""))
BARE_RULES = {"domainRules": [{"name": "r", "type": "CEL"}]}


def reserving(names):
    return {"properties": {"confluent:reserved": names}}


def test_a_rule_set_has_one_spelling(registry):
    spellings = [
        BARE_RULES,
        {"domainRules": [rule("r", tags=[], params={}, doc="", expr=None)], "migrationRules": []},
    ]
    entries = [registry.register_version(f"s{n}", V1, rule_set=rules) for n, rules in enumerate(spellings)]
    assert [(entry["schema_id"], entry["rule_set"]) for entry in entries] == [
        (1, {"domainRules": [rule("r")]})
    ] * 2


@pytest.mark.parametrize(
    "rule_set, hashed",
    [
        (BARE_RULES, "rTRANSFORMWRITEREADCEL"),
        ({"domainRules": [rule("r", disabled=True)]}, "rTRANSFORMWRITEREADCEL\x01"),
        (
            {"domainRules": [rule("r", tags=["b", "a"], params={"k": 1}, expr="e")]},
            "rTRANSFORMWRITEREADCELabk1e",
        ),
        (
            {**BARE_RULES, "migrationRules": [rule("m", mode="UPGRADE")], "enableAt": "CLIENT"},
            "mTRANSFORMUPGRADECELrTRANSFORMWRITEREADCELCLIENT",
        ),
    ],
)
def test_the_guid_of_a_rule_set(registry, rule_set, hashed):
    digest = hashlib.md5(f'"int"\x01{hashed}'.encode()).digest()
    assert registry.register_version("s", '"int"', rule_set=rule_set)["guid"] == str(uuid.UUID(bytes=digest))


def test_invalid_rule_sets(registry):
    flawed = [rule(name) for name in ("", "1st", "-a", "a.b", "a b", "a\n", "x" * 65)]
    flawed += [{"name": "r"}, rule("r", kind="OTHER"), rule("r", mode="UPGRADE"), rule("r", disabled="no")]
    flawed += [rule("r", expr={}), rule("r", mode="WRITE", onFailure="ERROR,NONE")]
    rule_sets = [{"domainRules": [one]} for one in flawed] + [
        {"migrationRules": [rule("r")]},
        {"domainRules": [rule("r")], "encodingRules": [rule("r")]},
        {"enableAt": "HOME"},
    ]
    for rules in rule_sets:
        assert registry.fault("register_version", "s", V1, rule_set=rules) == ("22023", "invalid_rule_set")
        assert registry.fault("set_config", "s", {"defaultRuleSet": rules}) == ("22023", "invalid_rule_set")

    valid = [rule("_a-1"), rule("größe"), rule("x" * 64), rule("pair", onFailure="ERROR,NONE")]
    assert registry.register_version("s", V1, rule_set={"domainRules": valid})["version"] == 1


@pytest.mark.parametrize(
    "format, schema",
    [
        ("AVRO", record(a="int", n=json.loads(record("Inner", deep="int")))),
        ("JSON", '{"properties": {"a": {}, "n": {"properties": {"deep": {}}}}}'),
        (
            "PROTOBUF",
            "message M { message N { optional int32 deep = 1; } } message O { optional int32 a = 1; }",
        ),
    ],
    ids=["AVRO", "JSON", "PROTOBUF"],
)
def test_a_reserved_name_is_no_top_level_field(registry, format, schema):
    assert registry.register_version("unchecked", schema, format, metadata=reserving("a"))["version"] == 1
    registry.set_config(None, {"validateFields": True, "compatibility": "NONE"})

    error = registry.error("register_version", "s", schema, format, metadata=reserving("x, a"))
    assert error.sqlstate == "23514"
    assert "conflicts with the reserved field a." in error.message_detail
    assert registry.register_version("s", schema, format, metadata=reserving("deep"))["version"] == 1


def test_a_reservation_is_inherited_and_stays(db, registry):
    registry.set_config("s", {"validateFields": True})
    registry.register_version("s", V1, metadata=reserving("b,c"))

    assert [row["rule"] for row in registry.rows("check_compatibility", "s", V2)] == [
        "FIELD_CONFLICTS_WITH_RESERVED_FIELD"
    ]
    assert (
        registry.fault("assert_compatible", "s", V2) == registry.fault("register", "s", V2) == ("23514", None)
    )
    assert [
        (row["path"], row["rule"]) for row in registry.rows("check_version", "s", V2, metadata=reserving("c"))
    ] == [("$.b", "RESERVED_FIELD_REMOVED")]

    elsewhere = registry.register("t", V2)
    insert = "INSERT INTO schema_registry.versions (subject, schema_id) VALUES ('s', %s)"
    assert db.error(insert, elsewhere).sqlstate == "23514"
    assert registry.register_version("s", V2, metadata={}, force=True)["version"] == 2


def test_validate_fields_keeps_two_dollars_from_a_top_level_property(registry):
    schema = '{"properties": {"$$id": {}}}'
    assert registry.register("unchecked", schema, "JSON") == 1
    registry.set_config("s", {"validateFields": True})
    for call in ("register", "check_compatibility"):
        error = registry.error(call, "s", schema, "JSON")
        assert (error.sqlstate, '"$$id"' in error.message_detail) == ("22023", True)
    assert registry.register("s", f'{{"properties": {{"$id": {schema}}}}}', "JSON") == 2


DEFAULTS = [
    ('"double"', "0", "0.0"),
    ('"double"', "12345678", "1.2345678E7"),
    ('"float"', "0.123456789", "0.12345679"),
    ('"float"', "16777217", "1.6777216E7"),
    ('"double"', '"NaN"', '"NaN"'),
    ('"long"', "5", "5"),
    ('["double","null"]', "1", "1.0"),
    ('["string","null"]', "null", "null"),
    ('["null","boolean"]', "true", "true"),
    ('["null","string"]', '"x"', None),
    ('["null","int"]', "1", None),
    ('["int","double"]', "1.5", None),
    ('{"type":"array","items":"float"}', "[1,2]", "[1.0,2.0]"),
    ('{"type":"map","values":"double"}', '{"b":1,"a":2}', '{"a":2.0,"b":1.0}'),
    ('{"type":"record","name":"P","fields":[{"name":"x","type":"double"}]}', '{"x":1}', '{"x":1.0}'),
]


def with_default(type, default):
    member = "" if default is None else f',"default":{default}'
    return f'{{"type":"record","name":"R","fields":[{{"name":"a","type":{type}{member}}}]}}'


def test_normalized_defaults_are_what_avro_java_reads(registry):
    for number, (type, given, normalized) in enumerate(DEFAULTS):
        schema_id = registry.register(f"s{number}", with_default(type, given), normalized=True)
        assert registry.get_schema(schema_id) == with_default(type, normalized)
        assert (
            registry.lookup(f"s{number}", with_default(type, given), normalized=True)["schema_id"]
            == schema_id
        )


def test_normalizing_puts_a_valid_logical_type_first(registry):
    for number, (given, normalized) in enumerate(
        [
            (
                '"bytes","a":1,"scale":2,"precision":4,"logicalType":"decimal"',
                '"bytes","logicalType":"decimal","precision":4,"scale":2,"a":1',
            ),
            (
                '"bytes","q":1,"scale":0,"precision":4,"logicalType":"decimal"',
                '"bytes","logicalType":"decimal","precision":4,"q":1,"scale":0',
            ),
            ('"int","a":1,"logicalType":"date"', '"int","logicalType":"date","a":1'),
            ('"long","logicalType":"date","a":1', '"long","a":1,"logicalType":"date"'),
            ('"fixed","name":"F","doc":"","size":1', '"fixed","name":"F","size":1'),
        ]
    ):
        schema_id = registry.register(f"s{number}", f'{{"type":{given}}}', normalized=True)
        assert registry.get_schema(schema_id) == f'{{"type":{normalized}}}'


def test_what_version_1_0_stored_is_found_again(db, registry):
    db.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry VERSION '1.0'")
    invalid = {"domainRules": [{"name": "no type"}]}
    requests = [{"schema": with_default(type, given), "normalized": True} for type, given, _ in DEFAULTS]
    requests += [
        {"schema": with_default('"double"', "0.0"), "normalized": True},
        {"schema": '{"type":"int","a":1,"logicalType":"date"}', "normalized": True},
        {"schema": V1, "rule_set": BARE_RULES},
        {"schema": V1, "rule_set": invalid},
    ]

    def register_all(prefix, count=None):
        return [
            registry.register_version(f"{prefix}{n}", **request) for n, request in enumerate(requests[:count])
        ]

    before = register_all("s")
    assert before[0]["definition"] == with_default('"double"', "0")
    registry.set_config("configured", {"defaultRuleSet": invalid})
    db.execute("ALTER EXTENSION schema_registry UPDATE")

    assert register_all("s") == before
    assert [registry.lookup_version(f"s{n}", **request) for n, request in enumerate(requests)] == before
    assert [entry["guid"] for entry in register_all("t", -1)] == [entry["guid"] for entry in before[:-1]]
    assert registry.next_id() == len(requests) + 1

    # Rules that are not valid today hold up no other change.
    assert registry.register_version(before[-1]["subject"], V2)["version"] == 2
    assert registry.set_config("configured", {"normalize": True})["normalize"] is True


def test_the_longest_subject(registry):
    name = random.Random(1).randbytes(4000).hex()
    assert registry.register(name[:2688], V1) == registry.register(f":.c:{name}"[:2688], V1) - 1
    for call in (("register", name[:2689], V1), ("register", name, V1), ("set_mode", name, "READONLY")):
        assert registry.fault(*call) == ("54000", "invalid_subject")


def test_a_session_without_triggers_is_told_so(db, registry):
    registry.register("s", V1)
    db.execute("SET session_replication_role = replica")
    assert registry.register("s", V1) == 1
    for call in (
        ("register", "s", V2),
        ("set_mode", "t", "READONLY"),
        ("encoding_id", "group", 1, "none", None, None),
        ("register_format", "TEXT", "convert_from(bytea, name)"),
    ):
        error = registry.error(*call)
        assert (error.sqlstate, "session_replication_role" in error.message_primary) == ("55000", True)

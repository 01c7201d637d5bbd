"""Which id and version a schema gets: identity, references, contexts, metadata, GUIDs."""

import hashlib
import json
import uuid

import pytest
from support.registry import record, ref, rule

V1 = record(a="int")
V2 = record(a="int", b=("string", ""))
V3 = record(a="long", b=("string", ""))
ADDRESS = record("Address", city="string")
CUSTOMER = record("Customer", address="Address")


def md5_guid(*parts):
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return str(uuid.UUID(bytes=hashlib.md5(data).digest()))


def test_an_old_version_is_returned_without_a_check(registry):
    assert [registry.register("s", schema) for schema in (V1, V2, V3)] == [1, 2, 3]
    registry.set_mode("s", "READONLY")
    assert registry.register("s", V1) == 1
    assert registry.is_compatible("s", V1)
    assert registry.latest_id("s") == 3


def test_subjects_share_an_id_and_a_doc_makes_a_new_one(registry):
    assert registry.register("s", V1) == registry.register("t", "\ufeff" + V1.replace(", ", ",\r\n")) == 1
    assert registry.register("s", json.dumps(json.loads(V1) | {"doc": "é"})) == 2


def test_a_refusal_or_rollback_leaves_no_gap(registry, db):
    registry.register("s", V1)
    assert registry.fault("register", "s", record(z="int"))[0] == "23514"
    with db.transaction(force_rollback=True):
        registry.register("s", V2)
    assert registry.register("s", V3) == 2
    assert registry.versions("s") == [(1, 1, False), (2, 2, False)]


def test_normalizing_by_argument_or_config(registry):
    one, other = '{"type": "int", "b": 1, "a": 2}', '{"type": "int", "a": 2, "b": 1}'
    assert registry.register("s", one, normalized=True) == registry.register("t", other) == 1
    assert registry.register("u", one) == 2
    assert registry.register("u", other) == 2
    registry.set_config(None, {"normalize": True})
    assert registry.register("v", one) == 1


def test_a_wrong_default_is_refused_unless_validation_is_off(registry):
    flawed = record(a=("int", "x"))
    for function in ("register", "is_compatible"):
        assert registry.fault(function, "s", flawed)[0] == "22P02"
    registry.set_config("s", {"validateNewSchemas": False})
    assert registry.register("s", flawed) == registry.lookup("s", flawed)["schema_id"] == 1
    assert registry.fault("register", "t", flawed)[0] == "22P02"


@pytest.mark.parametrize("subject", ["", "*", "a/b c", "naïve", "o'x\"; --", "%s", ":.c:"])
def test_any_text_is_a_subject(registry, subject):
    registry.register(subject, V1)
    assert registry.get_version(subject)["subject"] == subject


@pytest.mark.parametrize("subject", [None, "a\tb", "a\x85", "__GLOBAL", "__EMPTY", ":.__GLOBAL:x"])
def test_invalid_subjects(registry, subject):
    assert registry.fault("register", subject, V1) == ("22023", "invalid_subject")


def test_what_is_missing_can_be_told_apart(registry):
    registry.register("s", V1)
    assert registry.fault("latest_id", "t") == ("42704", "subject_not_found")
    assert registry.fault("lookup", "t", V1) == ("42704", "subject_not_found")
    assert registry.fault("lookup", "s", V2) == ("42704", "schema_not_found")
    assert registry.fault("get_version", "s", 2) == ("42704", "version_not_found")
    assert registry.fault("get_version", "s", 0) == ("22023", "invalid_version")
    assert registry.fault("get_schema", 2) == ("42704", None)
    assert registry.fault("register", "s", V1, "XML") == ("42704", None)
    assert registry.fault("register", "s", None)[0] == "22023"
    assert registry.fault("register", "s", "")[0] == "22P02"
    assert registry.fault("register", "s", " " * (8 * 2**20) + V1)[0] == "54000"


def test_references_are_transitive_and_latest_is_pinned(registry, db):
    registry.register("address", ADDRESS)
    registry.register("customer", CUSTOMER, refs=[ref("Address", "address", -1)])
    order = registry.register("order", record("Order", by="Customer"), refs=[ref("Customer", "customer")])
    registry.register("address", record("Address", city="string", zip=("int", 0)))

    assert registry.get_version("customer")["refs"] == [ref("Address", "address", 1)]
    assert db.value("SELECT avro_decode(%s, %s)", b"\x04ab", order) == {"by": {"address": {"city": "ab"}}}
    assert registry.register("order", registry.get_schema(order, resolved=True)) == order
    assert [row["subject"] for row in registry.rows("referenced_by", "address", 1)] == ["customer"]
    assert registry.rows("referenced_by", "address", 2) == []


def test_a_referenced_version_takes_part_in_the_check(registry):
    registry.set_compatibility("address", "NONE")
    registry.register("address", ADDRESS)
    registry.register("address", record("Address", town="string"))
    registry.register("customer", CUSTOMER, refs=[ref("Address", "address", 1)])
    error = registry.error("register", "customer", CUSTOMER, refs=[ref("Address", "address", 2)])
    assert error.sqlstate == "23514" and "$.address.town" in error.message_detail


def test_normalizing_sorts_references_and_drops_repeats(registry):
    registry.register("a", record("A"))
    registry.register("b", record("B"))
    a, b, both = ref("A", "a"), ref("B", "b"), record(a="A", b="B")
    assert registry.register("s", both, refs=[b, a]) != registry.register("t", both, refs=[a, b])
    assert registry.register("u", both, refs=[b, a, b], normalized=True) == registry.latest_id("t")


@pytest.mark.parametrize(
    "refs",
    [
        {},
        [1],
        [{"name": "A"}],
        [ref("A", "a", 0)],
        [ref("A", "a", 1.5)],
        [ref("A", "a", "1")],
        [ref(None, "a")],
    ],
)
def test_malformed_references(registry, refs):
    assert registry.fault("register", "s", V1, refs=refs)[0] == "22023"


def test_contexts_have_their_own_ids_settings_and_references(registry):
    assert registry.register(":.:address", ADDRESS) == registry.register("address", ADDRESS) == 1
    assert registry.register(":.eu:address", ADDRESS) == 2
    registry.register(":.eu:customer", CUSTOMER, refs=[ref("Address", "address")])
    assert registry.rows("referenced_by", "address", 1) == []
    assert len(registry.rows("referenced_by", ":.eu:address", 1)) == 1

    assert registry.get_version("customer")["subject"] == ":.eu:customer"
    assert registry.lookup("customer", CUSTOMER, refs=[ref("Address", "address")])["schema_id"] == 3

    scopes = ["address", ":.eu:address", ":.us:address"]
    registry.set_compatibility(None, "FULL")
    assert [registry.get_compatibility(scope) for scope in scopes] == ["FULL", "BACKWARD", "BACKWARD"]
    registry.set_compatibility(":.eu:", "NONE")
    registry.set_compatibility(":.__GLOBAL:", "FORWARD")
    assert [registry.get_compatibility(scope) for scope in scopes] == ["FULL", "NONE", "FORWARD"]


def test_an_alias_redirects_and_cannot_be_chained(registry):
    registry.set_config("old", {"alias": "new"})
    registry.register("old", V1)
    assert registry.get_version("old")["subject"] == "new"
    assert registry.fault("set_config", "older", {"alias": "old"}) == ("22023", "invalid_config")
    assert registry.fault("set_config", "new", {"alias": "newer"}) == ("22023", "invalid_config")


def test_guids_follow_confluents_rule(registry, db):
    guid = registry.register_version("s", '"string"')["guid"]
    assert guid == "095d71cf-1255-6b9d-5e33-0ad575b3df5d"
    assert registry.register_version(":.eu:s", '"string"')["guid"] == guid
    assert db.value("SELECT schema_registry.decode(%s)", b"\x01" + uuid.UUID(guid).bytes + b"\x02x") == "x"

    registry.register("address", ADDRESS)
    metadata = {"properties": {"z": "1", "é": "3", "aa": "2"}, "tags": {"p": ["Y", "X"]}, "sensitive": ["z"]}
    entry = registry.register_version(
        "customer", CUSTOMER, refs=[ref("Address", "address")], metadata=metadata
    )
    assert entry["guid"] == md5_guid(entry["definition"], "Addressaddress", b"\0\0\0\1", b"\1", "pXYaa2z1é3z")


def test_a_fingerprint_stays_with_the_first_schema(registry, db):
    registry.register("date", '{"type": "int", "logicalType": "date"}')
    registry.register("int", '"int"')
    registry.delete_subject("date")
    registry.delete_subject("date", True)
    header = b"\xc3\x01" + db.value("""SELECT avro_fingerprint('"int"')""").to_bytes(8, "little", signed=True)
    assert db.value("SELECT schema_registry.decode(%s)", header + b"\x02") == "1970-01-02"


def test_metadata_and_rules_are_identity_and_are_inherited(registry):
    metadata, rules = {"properties": {"owner": "a"}}, {"domainRules": [rule("r")]}
    assert registry.register("s", V1) == 1
    assert registry.register_version("s", V1, metadata=metadata, rule_set=rules)["schema_id"] == 2
    assert (
        registry.register("s", V2) == registry.register("s", V2) == registry.lookup("s", V2)["schema_id"] == 3
    )

    latest = registry.find_version("s")
    assert (latest["metadata"], latest["rule_set"]) == (metadata, rules)
    assert registry.lookup_version("s", V2)["version"] == 3
    assert registry.fault("lookup_version", "s", V2, metadata={}) == ("42704", "schema_not_found")
    assert registry.lookup_version("s", V2, metadata=metadata, rule_set=rules)["version"] == 3

    copied = registry.register_version("s", None, metadata={"properties": {"owner": "b"}})
    assert (copied["version"], copied["definition"]) == (4, latest["definition"])


def test_the_config_lays_defaults_under_and_overrides_above(registry):
    registry.set_config(
        None,
        {
            "defaultMetadata": {"properties": {"a": "default", "b": "default"}},
            "overrideMetadata": {"properties": {"c": "override"}},
            "defaultRuleSet": {"domainRules": [rule("x", expr="default"), rule("y")]},
        },
    )
    given = {
        "metadata": {"properties": {"b": "own", "c": "own"}},
        "rule_set": {"domainRules": [rule("x")]},
    }
    entry = registry.register_version("s", V1, **given)
    assert entry["metadata"] == {"properties": {"a": "default", "b": "own", "c": "override"}}
    assert entry["rule_set"] == {"domainRules": [rule("y"), rule("x")]}
    assert registry.register_version("s", V1, **given) == registry.register_version("s", V1) == entry


@pytest.mark.parametrize("metadata", [[], {"owner": "a"}, {"tags": {"p": "X"}}, {"properties": []}])
def test_malformed_metadata(registry, metadata):
    assert registry.fault("register_version", "s", V1, metadata=metadata)[0] == "22023"


@pytest.mark.parametrize(
    "rules", [[], {"domainRules": {}}, {"domainRules": [{}]}, {"domainRules": [{"name": "r"}] * 2}]
)
def test_malformed_rule_sets(registry, rules):
    assert registry.fault("register_version", "s", V1, rule_set=rules) == ("22023", "invalid_rule_set")


def test_a_chosen_version_must_be_the_next(registry):
    registry.register("s", V1)
    assert registry.fault("register_version", "s", V2, version=3)[0] == "22023"
    second = registry.register_version("s", V2, version=2)
    assert second["metadata"] == {"properties": {"confluent:version": "2"}}
    assert (
        registry.register_version("s", V2, version=2)
        == registry.register_version("s", V2, version=-1)
        == second
    )

    third = registry.register_version("s", V1, version=-1)
    assert (third["version"], third["schema_id"]) == (3, 3)


def test_nothing_depends_on_the_callers_settings(registry, db):
    db.execute("CREATE TEMP TABLE versions (x int); CREATE TEMP TABLE schemas (x int); SET search_path = ''")
    db.execute("SET standard_conforming_strings = off; SET bytea_output = escape; SET array_nulls = off")
    assert registry.register(":.eu:s", V1) == registry.latest_id(":.eu:s") == 1
    assert not registry.is_compatible(":.eu:s", record(z="int"))
    assert registry.delete_subject(":.eu:s") == [1]


def test_the_same_text_in_two_formats_is_two_schemas_with_one_guid(registry, db):
    text = '{"type":"array","items":{"type":"array","items":{"type":"string","x":1}}}'
    first, second = (registry.register_version(format, text, format) for format in ("JSON", "AVRO"))
    assert (first["schema_id"], second["schema_id"], first["guid"]) == (1, 2, second["guid"])
    assert db.value("SELECT schema_registry.schema_id(%s)", b"\x01" + uuid.UUID(first["guid"]).bytes) == 1


def test_a_built_in_format_takes_any_letter_case(registry):
    assert registry.register("s", '"int"', "avro") == registry.register("t", '"int"', "AVRO")
    assert registry.lookup("s", '"int"', "Avro")["format"] == "AVRO"


@pytest.mark.parametrize(("given", "stored"), [(":.::.x", ":.x:"), (":.::.", ""), (":.::.:a", "a")])
def test_a_name_has_one_stored_form(registry, given, stored):
    assert registry.register_version(given, '"int"')["subject"] == stored

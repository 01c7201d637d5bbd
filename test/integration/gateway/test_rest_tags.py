"""Tags in a schema's text: adding, removing, finding and passing them on."""

import json

import pytest
from support.gateway import record
from support.registry import rule

VERSIONS = "/subjects/s/versions"
LINE = {"type": "record", "name": "Line", "fields": [{"name": "sku", "type": "string"}]}
AVRO = record("shop.Order", email="string", lines={"type": "array", "items": ["null", LINE]})
JSON = json.dumps(
    {
        "properties": {
            "e.mail": {"type": "string"},
            "lines": {"items": {"oneOf": [{"type": "null"}, {"properties": {"sku": {}}}]}},
            "buyer": {"type": "object"},
            "anything": True,
        },
        "$defs": {"Money": {"type": "object"}},
    }
)
PROTOBUF = """syntax = "proto3"; package shop; import "confluent/meta.proto";
message Order {
  string email = 1 [(confluent.field_meta).doc = "who", (confluent.field_meta).tags = "OLD"];
  oneof payment { string card = 2; }
  message Line { string sku = 1; }
}"""


def tagged(path, *tags, kind="sr_field"):
    return {"schemaEntity": {"entityPath": path, "entityType": kind}, "tags": list(tags)}


def path_of(entry):
    return entry["schemaEntity"]["entityPath"]


def found(gateway, wanted="*"):
    return gateway.get(f"{VERSIONS}/latest?findTags={wanted}").get("schemaTags", [])


@pytest.mark.parametrize(
    "format, schema, records, fields",
    [
        ("AVRO", AVRO, ["shop.Order", "shop.Line"], ["shop.Order.lines", "shop.Line.sku"]),
        (
            "JSON",
            JSON,
            ["object", "object.$defs.Money.object"],
            ["object.e.mail", "object.lines", "object.lines.array.oneof.1.object.sku"],
        ),
        (
            "PROTOBUF",
            PROTOBUF.replace(', (confluent.field_meta).tags = "OLD"', ""),
            ["Order.Line"],
            ["Order.payment.card", "Order.Line.sku"],
        ),
    ],
    ids=["AVRO", "JSON", "PROTOBUF"],
)
def test_tags_come_and_go(gateway, format, schema, records, fields):
    tags = [tagged(path, "B", "A", kind="sr_record") for path in records] + [
        tagged(path, "PII") for path in fields
    ]
    gateway.register("s", schema, schemaType=format)
    plain = gateway.get(f"{VERSIONS}/1")["schema"]

    reply = gateway.ok("POST", f"{VERSIONS}/1/tags", {"newVersion": 2, "tagsToAdd": tags})
    assert (reply["version"], reply["metadata"]) == (2, {"properties": {"confluent:version": "2"}})
    assert sorted(found(gateway), key=path_of) == sorted(tags, key=path_of)
    assert len(found(gateway, "A&findTags=other")) == len(records)
    assert gateway.get("/schemas/ids/2?findTags=PII")["schemaTags"] == tags[len(records) :]

    assert gateway.ok("POST", f"{VERSIONS}/2/tags", {"tagsToRemove": tags})["schema"] == plain
    assert gateway.get(VERSIONS) == [1, 2, 3]


def test_tags_in_a_registration(gateway):
    body = {"schema": record(a="int"), "schemaTagsToAdd": [tagged("Order.a", "X", "Y", "X", kind="SR_FIELD")]}
    body["schemaTagsToRemove"] = [tagged("Order.a", "Y")]
    reply = gateway.ok("POST", VERSIONS, body)
    assert json.loads(reply["schema"])["fields"] == [{"name": "a", "type": "int", "confluent:tags": ["X"]}]
    assert gateway.ok("POST", VERSIONS, body) == reply

    gateway.register("s", record(a="long"), propagateSchemaTags=True)
    assert found(gateway) == [tagged("Order.a", "X")]
    gateway.register("s", record(b=("int", 0)), propagateSchemaTags=True)
    assert found(gateway) == []


def test_protobuf_keeps_the_rest_of_its_option(gateway):
    gateway.register("s", PROTOBUF, schemaType="PROTOBUF", schemaTagsToAdd=[tagged(".Order.email", "NEW")])
    assert found(gateway) == [tagged("Order.email", "OLD", "NEW")]
    assert 'doc: "who"' in gateway.get("/schemas/ids/1")["schema"]


def test_a_json_property_and_its_object_share_their_tags(gateway):
    tags = [tagged("object.buyer", "A"), tagged("object.buyer.object", "B", kind="sr_record")]
    gateway.register("s", JSON, schemaType="JSON", schemaTagsToAdd=tags)
    assert [entry["tags"] for entry in found(gateway)] == [["A", "B"]] * 2


def test_mistaken_tags_store_nothing(gateway):
    for tags, complaint in [
        (tagged("object.absent", "A"), '"sr_field" at "object.absent"'),
        (tagged("object.anything", "A"), "is no object"),
        (tagged("object.buyer", 1), "an array of strings"),
        ({"tags": ["A"]}, "schemaEntity"),
        ("A", "schemaEntity"),
    ]:
        reply = gateway.request(
            "POST", VERSIONS, {"schema": JSON, "schemaType": "JSON", "schemaTagsToAdd": [tags]}
        )
        assert reply.json["error_code"] == 42201
        assert complaint in reply.json["message"]
    assert gateway.error("POST", f"{VERSIONS}/1/tags", {}) == 40401
    gateway.register("s", AVRO)
    assert gateway.error("POST", f"{VERSIONS}/1/tags", {"newVersion": 5}) == 42201


def test_the_route_merges_and_removes_rules(gateway):
    gateway.register("s", AVRO, ruleSet={"domainRules": [rule("a"), rule("b")], "enableAt": "CLIENT"})
    body = {"rulesToMerge": {"domainRules": [rule("c")]}, "rulesToRemove": ["a"]}
    reply = gateway.ok("POST", f"{VERSIONS}/latest/tags", body)
    assert reply["ruleSet"] == {"domainRules": [rule("b"), rule("c")], "enableAt": "CLIENT"}
    assert gateway.error("POST", f"{VERSIONS}/latest/tags", {**body, "ruleSet": {}}) == 42210

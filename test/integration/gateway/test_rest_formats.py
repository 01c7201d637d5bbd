"""JSON Schema, Protobuf and custom formats over REST."""

import json

from support.gateway import record


def test_json_schema(gateway):
    closed = {"type": "object", "properties": {"id": {"type": "integer"}}, "additionalProperties": False}
    narrower = {**closed, "properties": {"id": {"type": "string"}}}
    gateway.register("orders", json.dumps(closed, indent=2), schemaType="JSON")

    fetched = gateway.get("/schemas/ids/1")
    assert (fetched["schemaType"], fetched["schema"]) == ("JSON", json.dumps(closed, separators=(",", ":")))
    for body in ({"schema": json.dumps(narrower), "schemaType": "JSON"}, {"schema": record(id="long")}):
        assert gateway.error("POST", "/subjects/orders/versions", body) == 40901


def test_protobuf_as_text_and_as_a_descriptor(gateway):
    def body(schema):
        return {"schema": schema, "schemaType": "PROTOBUF"}

    text = 'syntax = "proto3";\npackage shop;\n\nmessage Order {\n  int64 id = 1;\n}\n'
    assert gateway.ok("POST", "/subjects/orders/versions", body(text))["schema"] == text

    serialized = gateway.get("/schemas/ids/1?format=serialized")
    assert serialized["guid"] == gateway.get("/schemas/ids/1")["guid"]
    assert serialized["schema"].startswith("CgdkZWZhdWx0")  # name: "default"
    assert gateway.get("/subjects/orders/versions/1?format=serialized")["schema"] == serialized["schema"]
    assert gateway.ok("POST", "/subjects/orders", body(serialized["schema"]))["schema"] == text
    again = gateway.ok("POST", "/subjects/orders/versions", body(serialized["schema"]))
    assert (again["id"], again["schema"]) == (1, serialized["schema"])
    assert gateway.error("POST", "/subjects/orders/versions", body(text.replace("int64", "string"))) == 40901


def test_a_custom_format(db, gateway):
    db.execute("SELECT schema_registry.register_format('THRIFT', NULL)")
    assert gateway.get("/schemas/types").count("THRIFT") == 1
    gateway.ok("PUT", "/config/orders", {"compatibility": "NONE"})
    fetched = gateway.get(f"/schemas/ids/{gateway.register('orders', 'struct A {}', schemaType='THRIFT')}")
    assert (fetched["schemaType"], fetched["schema"]) == ("THRIFT", "struct A {}")

"""A gateway of either version, while its database goes from 1.0 to 1.1."""

import pytest
from support.gateway import record, running_gateway
from support.release import built_release

V1, V2 = record(id="long"), record(id="long", note=("string", ""))


def use_every_route(gateway, subject):
    body = {"schema": V1, "metadata": {"properties": {"a": "b"}}}
    first = gateway.ok("POST", f"/subjects/{subject}/versions", {**body, "schemaTagsToAdd": []})
    by_id, by_guid = f"/schemas/ids/{first['id']}", f"/schemas/guids/{first['guid']}"
    versions = f"/subjects/{subject}/versions"

    for path in (by_id, by_guid, f"{versions}/1", f"/subjects/{subject}/metadata?key=a&value=b"):
        assert gateway.get(path)["schema"] == V1
    for path in (f"{by_id}/schema", f"{versions}/1/schema"):
        assert gateway.request("GET", path).text == V1
    for path in (
        f"{by_id}/subjects",
        f"{by_id}/versions",
        f"{by_guid}/ids",
        "/schemas",
        "/subjects",
        "/contexts",
    ):
        assert len(gateway.get(path)) == 1
    for path in (f"{versions}/1/referencedby", "/associations/resources/-/t"):
        assert gateway.get(path) == []
    assert "AVRO" in gateway.get("/schemas/types")
    assert gateway.get("/health") == {"status": "ok"}
    assert gateway.ok("POST", f"/subjects/{subject}", body)["version"] == 1
    assert gateway.ok("POST", f"/compatibility{versions}", {"schema": V2}) == {"is_compatible": True}

    for route, setting in (("config", {"compatibility": "FULL"}), ("mode", {"mode": "READONLY"})):
        assert gateway.ok("PUT", f"/{route}/{subject}", setting) == setting
        assert gateway.get(f"/{route}/{subject}") == gateway.ok("DELETE", f"/{route}/{subject}")

    gateway.register(subject, V2)
    assert gateway.get(versions) == [1, 2]
    assert gateway.ok("DELETE", f"{versions}/2") == 2
    assert gateway.ok("DELETE", f"/subjects/{subject}") == [1]
    assert gateway.ok("DELETE", f"/subjects/{subject}?permanent=true") == [1, 2]
    assert gateway.request("DELETE", "/contexts/none").status == 204


@pytest.fixture
def old_db(db):
    db.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry VERSION '1.0'")
    return db


@pytest.mark.parametrize("release", ["1.0", "current"])
def test_a_gateway_serves_through_the_update(old_db, release):
    name = "schema-registry-gateway"
    program = None if release == "current" else built_release(release, name) / name
    with running_gateway("--pool-size=1", old_db.info.dbname, program=program) as gateway:
        use_every_route(gateway, "before")
        old_db.execute("ALTER EXTENSION schema_registry UPDATE")
        use_every_route(gateway, "after")


@pytest.mark.parametrize("path", ["/schemas?ruleType=CEL", "/v1/metadata/id"])
def test_what_is_new_asks_for_the_update(old_db, path):
    with running_gateway(old_db.info.dbname) as gateway:
        assert "ALTER EXTENSION schema_registry UPDATE" in gateway.request("GET", path).json["message"]
        old_db.execute("ALTER EXTENSION schema_registry UPDATE")
        assert gateway.request("GET", path).status == 200

"""Each route's reply and error codes, as Confluent's server gives them."""

import json
from urllib.parse import quote

import pytest
from support.gateway import record
from support.registry import rule

V1 = record(id="long")
V2 = record(id="long", note=("string", ""))
V3 = record(id="long", note=("string", ""), paid=("boolean", False))
BREAKING = record(id="long", total="double")
STRING_GUID = "095d71cf-1255-6b9d-5e33-0ad575b3df5d"


@pytest.fixture
def orders(gateway):
    assert [gateway.register("orders", schema) for schema in (V1, V2, V3)] == [1, 2, 3]
    return gateway


@pytest.fixture
def referring(gateway):
    gateway.register("address", record("Address", city="string"))
    references = [{"name": "Address", "subject": "address", "version": 1}]
    gateway.register("shop", record("Shop", at="Address"), references=references)
    return gateway


def test_an_empty_registry(gateway):
    assert gateway.get("/") == {}
    assert gateway.get("/subjects") == gateway.get("/schemas") == []
    assert gateway.get("/contexts") == ["."]
    assert gateway.get("/schemas/types")[:3] == ["AVRO", "JSON", "PROTOBUF"]
    assert gateway.get("/associations/resources/-/orders?resourceType=topic&associationType=value") == []


def test_a_schema_by_each_of_its_names(gateway):
    schema = {"guid": STRING_GUID, "schemaType": "AVRO", "schema": '"string"'}
    version = {**schema, "subject": "keys", "version": 1, "id": 1, "deleted": False}
    registered = gateway.ok("POST", "/subjects/keys/versions", {"schema": '{"type": "string"}', "extra": 1})

    assert registered == {**schema, "id": 1, "version": 1}
    assert gateway.ok("POST", "/subjects/keys", {"schema": '"string"', "references": []}) == version
    for number in ("1", "latest", "-1"):
        assert gateway.get(f"/subjects/keys/versions/{number}") == version
    assert gateway.get("/schemas") == [version]
    assert gateway.get("/schemas/ids/1") == version
    assert gateway.get(f"/schemas/guids/{STRING_GUID}") == schema
    assert gateway.get(f"/schemas/guids/{STRING_GUID}/ids") == [{"context": ".", "id": 1}]
    for path in ("/schemas/ids/1/schema", "/subjects/keys/versions/1/schema"):
        assert gateway.request("GET", path).text == '"string"'


def test_sql_and_rest_share_one_registry(db, orders):
    assert db.value("SELECT schema_registry.register('orders', %s)", V2) == 2
    assert db.value("SELECT schema_registry.register('copy', %s)", V2) == 2
    assert orders.get("/schemas/ids/2/subjects") == ["copy", "orders"]
    assert orders.get("/schemas/ids/2/versions") == [
        {"subject": "copy", "version": 1},
        {"subject": "orders", "version": 2},
    ]
    assert orders.get("/schemas/ids/2?subject=orders")["version"] == 2
    assert orders.get("/schemas/ids/2?subject=unrelated")["schema"] == V2
    assert orders.get("/schemas/ids/1?fetchMaxId=true")["maxId"] == 3


def test_error_codes(orders):
    dangling = [{"name": "A", "subject": "missing", "version": 1}]
    cases = [
        (40401, "GET", "/subjects/missing/versions"),
        (40401, "GET", "/subjects/missing/versions/1"),
        (40401, "GET", "/subjects/missing/versions/latest/schema"),
        (40401, "GET", "/subjects/missing/versions/1/referencedby"),
        (40401, "GET", "/subjects/missing/metadata?key=a&value=b"),
        (40401, "POST", "/subjects/missing", {"schema": V1}),
        (40401, "DELETE", "/subjects/missing"),
        (40401, "DELETE", "/subjects/missing/versions/1"),
        (40401, "DELETE", "/config/orders"),
        (40401, "DELETE", "/mode/orders"),
        (40402, "GET", "/subjects/orders/versions/4"),
        (40402, "GET", "/subjects/orders/versions/4/referencedby"),
        (40402, "DELETE", "/subjects/orders/versions/4"),
        (40402, "POST", "/compatibility/subjects/orders/versions/4?verbose=true", {"schema": V1}),
        (40403, "GET", "/schemas/ids/4"),
        (40403, "GET", "/schemas/ids/-1/schema"),
        (40403, "GET", "/schemas/ids/4/subjects"),
        (40403, "GET", "/schemas/ids/4/versions"),
        (40403, "GET", f"/schemas/guids/{STRING_GUID}"),
        (40403, "GET", "/schemas/guids/nonsense"),
        (40403, "GET", "/subjects/orders/metadata?key=a&value=b"),
        (40403, "POST", "/subjects/orders", {"schema": BREAKING}),
        (40405, "DELETE", "/subjects/orders?permanent=true"),
        (40407, "DELETE", "/subjects/orders/versions/1?permanent=true"),
        (40408, "GET", "/config/orders"),
        (40409, "GET", "/mode/orders"),
        (40901, "POST", "/subjects/orders/versions", {"schema": BREAKING}),
        (42201, "POST", "/subjects/new/versions", {"schema": "{"}),
        (42201, "POST", "/subjects/new/versions", {}),
        (42201, "POST", "/subjects/orders/versions", {"type": "string"}),
        (42201, "POST", "/subjects/orders/versions", {"properties": {}}),
        (42201, "POST", "/subjects/new/versions", {"schema": record(id=("long", "zero"))}),
        (42201, "POST", "/subjects/new/versions", {"schema": V1, "schemaType": "XML"}),
        (42201, "POST", "/subjects/new/versions", {"schema": V1, "references": dangling}),
        (42201, "POST", "/subjects/new/versions", {"schema": V1, "references": [{"name": "A"}]}),
        (42201, "POST", "/subjects/new/versions", {"schema": V1, "references": [7]}),
        (42201, "POST", "/subjects/new/versions", {"schema": V1, "version": 5}),
        (42201, "POST", "/subjects/orders", {"schema": "{"}),
        (42201, "POST", "/compatibility/subjects/orders/versions", {"schema": "{"}),
        (42202, "GET", "/subjects/orders/versions/0"),
        (42202, "GET", "/subjects/orders/versions/first"),
        (42202, "GET", "/subjects/orders/versions/2147483648"),
        (42202, "POST", "/compatibility/subjects/orders/versions/-2", {"schema": V1}),
        (42203, "PUT", "/config", {"compatibility": "SIDEWAYS"}),
        (42204, "PUT", "/mode", {"mode": "SIDEWAYS"}),
        (42204, "PUT", "/mode", {}),
        (42205, "PUT", "/mode", {"mode": "IMPORT"}),
        (42205, "POST", "/subjects/new/versions", {"schema": BREAKING, "id": 50}),
        (42208, "POST", "/subjects/a%0Ab/versions", {"schema": V1}),
        (42208, "POST", "/subjects/a%00b/versions", {"schema": V1}),
        (42208, "PUT", "/config/__GLOBAL", {"compatibility": "NONE"}),
        (42208, "PUT", "/mode/__EMPTY", {"mode": "READONLY"}),
        (42209, "POST", "/subjects/new/versions", {"schema": V1 + " " * (8 << 20)}),
    ]
    wrong = [(case[:3], code) for case in cases if (code := orders.error(*case[1:])) != case[0]]
    assert wrong == []
    assert orders.get("/subjects?deleted=true") == ["orders"]


def test_a_refusal_says_why(orders):
    reply = orders.request("POST", "/subjects/orders/versions", {"schema": BREAKING})
    assert reply.status == 409
    assert "total" in reply.json["message"]
    assert "READER_FIELD_MISSING_DEFAULT_VALUE" in reply.json["message"]
    assert orders.ok("POST", "/subjects/orders/versions?force=true", {"schema": BREAKING})["version"] == 4


def test_paging(orders):
    for name in ("b", "a", "B"):
        orders.register(name, V1)
    assert orders.get("/subjects") == ["B", "a", "b", "orders"]
    assert orders.get("/subjects?offset=1&limit=2") == ["a", "b"]
    assert orders.get("/subjects?offset=9") == []
    assert orders.get("/subjects?subjectPrefix=ord&limit=-1") == ["orders"]
    assert orders.get("/subjects?subjectPrefix=%25") == []
    assert orders.get("/subjects/orders/versions?offset=1&limit=1") == [2]
    assert orders.get("/schemas/ids/1/subjects?offset=3") == ["orders"]
    assert [entry["id"] for entry in orders.get("/schemas?offset=2&limit=3")] == [1, 1, 2]
    assert [entry["id"] for entry in orders.get("/schemas?subjectPrefix=o&latestOnly=True")] == [3]


def test_a_page_of_schemas_has_at_most_1000(db, gateway):
    db.execute("SELECT schema_registry.register('s' || i, '\"int\"') FROM generate_series(1, 1001) i")
    assert len(gateway.get("/schemas")) == len(gateway.get("/schemas?limit=5000")) == 1000
    assert len(gateway.get("/schemas?offset=1000")) == 1
    assert len(gateway.get("/subjects")) == 1001


def test_deleting_a_version(orders):
    assert orders.ok("DELETE", "/subjects/orders/versions/latest") == 3
    assert orders.error("DELETE", "/subjects/orders/versions/3") == 40406
    assert orders.error("GET", "/subjects/orders/versions/3") == 40402
    assert orders.error("POST", "/subjects/orders", {"schema": V3}) == 40403
    assert orders.ok("POST", "/subjects/orders?deleted=True", {"schema": V3})["version"] == 3
    assert orders.get("/subjects/orders/versions/3?deleted=True")["deleted"] is True
    assert orders.get("/subjects/orders/versions/latest?deleted=true")["version"] == 2
    assert orders.get("/subjects/orders/versions?deleted=False") == [1, 2]
    assert orders.get("/subjects/orders/versions?deleted=true") == [1, 2, 3]
    assert orders.get("/subjects/orders/versions?deletedOnly=true") == [3]
    assert orders.get("/subjects/orders/versions?deleted=true&deletedAsNegative=true") == [1, 2, -3]
    assert orders.get("/schemas/ids/3")["schema"] == V3
    assert orders.get("/schemas/ids/3/subjects") == []
    assert orders.get("/schemas/ids/3/subjects?deleted=true") == ["orders"]

    assert orders.ok("DELETE", "/subjects/orders/versions/3?permanent=true") == 3
    assert orders.error("GET", "/schemas/ids/3") == 40403
    assert orders.ok("POST", "/subjects/orders/versions", {"schema": record(id="double")})["version"] == 3


def test_deleting_a_subject(db, orders):
    assert orders.ok("DELETE", "/subjects/orders") == [1, 2, 3]
    assert orders.error("DELETE", "/subjects/orders") == 40404
    assert orders.error("GET", "/subjects/orders/versions") == 40401
    assert orders.get("/subjects") == orders.get("/schemas") == []
    assert orders.get("/subjects?deleted=true") == orders.get("/subjects?deletedOnly=true") == ["orders"]
    assert len(orders.get("/schemas?deleted=true")) == 3

    assert orders.ok("DELETE", "/subjects/orders?permanent=true") == [1, 2, 3]
    assert orders.get("/subjects?deleted=true") == []
    assert orders.error("GET", "/schemas/ids/1") == 40403
    assert db.value("SELECT schema_registry.get_schema(1)") == V1
    assert orders.register("orders", V2) == 4


def test_references(referring):
    assert referring.get("/schemas/ids/2")["references"] == [
        {"name": "Address", "subject": "address", "version": 1}
    ]
    assert referring.get("/subjects/address/versions/1/referencedby") == [2]
    assert referring.error("DELETE", "/subjects/address") == 42206
    assert referring.error("DELETE", "/subjects/address/versions/1") == 42206

    resolved = referring.get("/subjects/shop/versions/1?format=resolved")["schema"]
    assert resolved == record("Shop", at=json.loads(record("Address", city="string")))
    assert referring.request("GET", "/schemas/ids/2/schema?format=resolved").text == resolved
    assert referring.get("/schemas/ids/2?format=unheard-of")["schema"] == record("Shop", at="Address")

    referring.ok("DELETE", "/subjects/shop")
    assert referring.get("/subjects/address/versions/1/referencedby") == []
    assert referring.get("/subjects/address/versions/1/referencedby?deleted=true") == [2]


def test_normalize(gateway):
    one, other = '{"type":"string","b":1,"a":2}', '{"type":"string","a":2,"b":1}'
    first = gateway.ok("POST", "/subjects/one/versions?normalize=True", {"schema": one})
    assert first["schema"] == other
    assert gateway.register("other", other) == first["id"]
    assert gateway.ok("POST", "/subjects/third/versions?normalize=False", {"schema": one})["schema"] == one


def test_metadata_and_rule_sets(gateway):
    rules = {"domainRules": [rule("positive", kind="CONDITION", mode="WRITE")]}
    gateway.register("orders", V1, metadata={"properties": {"major": "1", "team": "a&b"}}, ruleSet=rules)
    gateway.register("orders", V2, metadata={"properties": {"major": "2", "team": "a&b"}, "extra": 1})

    assert gateway.get("/schemas/ids/1")["ruleSet"] == rules
    assert gateway.get("/subjects/orders/metadata?key=team&value=a%26b")["version"] == 2
    found = gateway.get("/subjects/orders/metadata?key=team&key=major&value=a%26b&value=1")
    assert (found["version"], found["metadata"]) == (1, {"properties": {"major": "1", "team": "a&b"}})


def test_compatibility(orders):
    def check(path, schema):
        return orders.ok("POST", f"/compatibility/subjects/{path}", {"schema": schema})

    needs_note = record(id="long", note="string")
    assert check("orders/versions", needs_note) == {"is_compatible": True}
    assert check("orders/versions/latest?verbose=true", needs_note) == {"is_compatible": True, "messages": []}
    assert check("orders/versions/1", needs_note) == {"is_compatible": False}
    assert check("missing/versions", V1) == check("missing/versions/latest", V1) == {"is_compatible": True}

    orders.ok("PUT", "/config/orders", {"compatibility": "BACKWARD_TRANSITIVE"})
    (message,) = check("orders/versions?verbose=true", needs_note)["messages"]
    assert "READER_FIELD_MISSING_DEFAULT_VALUE" in message

    invalid = check("orders/versions?verbose=true", "{")
    assert (invalid["is_compatible"], len(invalid["messages"])) == (False, 1)
    assert orders.get("/subjects/orders/versions") == [1, 2, 3]


def test_config(gateway):
    assert gateway.get("/config") == {"compatibilityLevel": "BACKWARD"}
    assert gateway.ok("PUT", "/config", {"compatibility": "full", "extra": 1}) == {"compatibility": "FULL"}
    assert gateway.error("GET", "/config/new") == 40408
    assert gateway.get("/config/new?defaultToGlobal=true") == {"compatibilityLevel": "FULL"}

    gateway.ok("PUT", "/config/new", {"compatibility": "NONE"})
    assert gateway.ok("PUT", "/config/new", {"normalize": True}) == {
        "compatibility": "NONE",
        "normalize": True,
    }
    assert gateway.get("/config/new") == {"compatibilityLevel": "NONE", "normalize": True}
    assert gateway.ok("PUT", "/config/new", {"normalize": None}) == {"compatibility": "NONE"}
    assert gateway.get("/subjects") == []

    assert gateway.ok("DELETE", "/config/new") == {"compatibilityLevel": "NONE"}
    assert gateway.error("GET", "/config/new") == 40408
    assert gateway.ok("DELETE", "/config") == {"compatibilityLevel": "FULL"}
    assert gateway.get("/config") == {"compatibilityLevel": "BACKWARD"}


def test_an_alias(orders):
    orders.ok("PUT", "/config/sales", {"alias": "orders"})
    assert orders.get("/subjects/sales/versions") == [1, 2, 3]
    assert orders.get("/subjects/sales/versions/2")["subject"] == "orders"
    assert orders.get("/schemas?aliases=true")[0]["aliases"] == ["sales"]


def test_read_only_mode(orders):
    assert orders.get("/mode") == orders.get("/mode/orders?defaultToGlobal=true") == {"mode": "READWRITE"}
    assert orders.ok("PUT", "/mode/orders", {"mode": "readonly"}) == {"mode": "READONLY"}
    assert orders.register("orders", V1) == 1
    assert orders.error("POST", "/subjects/orders/versions", {"schema": record(id="double")}) == 42205
    assert orders.error("DELETE", "/subjects/orders") == 42205
    assert orders.error("PUT", "/config/orders", {"compatibility": "NONE"}) == 42205
    assert orders.ok("DELETE", "/mode/orders") == {"mode": "READONLY"}

    orders.ok("PUT", "/mode/orders", {"mode": "READONLY"})
    orders.ok("DELETE", "/mode?recursive=true")
    assert orders.error("GET", "/mode/orders") == 40409


def test_import_mode(orders):
    assert orders.ok("PUT", "/mode/orders?force=true", {"mode": "IMPORT"}) == {"mode": "IMPORT"}
    assert orders.error("POST", "/subjects/orders/versions", {"schema": BREAKING}) == 42205
    assert orders.error("POST", "/subjects/orders/versions", {"schema": BREAKING, "id": 1}) == 42205
    assert orders.register("orders", BREAKING, id=70, version=9) == 70
    assert orders.get("/subjects/orders/versions") == [1, 2, 3, 9]
    assert orders.register("keys", '"string"') == 71


def test_contexts(gateway):
    gateway.register("orders", V1)
    gateway.ok("POST", "/contexts/.eu/subjects/orders/versions", {"schema": BREAKING})

    assert gateway.get("/contexts") == [".", ".eu"]
    assert gateway.get("/contexts?contextPrefix=.e") == [".eu"]
    assert gateway.get("/subjects") == [":.eu:orders", "orders"]
    assert gateway.get("/contexts/.eu/subjects") == [":.eu:orders"]
    assert gateway.get("/subjects?subjectPrefix=:.:") == ["orders"]
    assert [entry["id"] for entry in gateway.get("/schemas?subjectPrefix=:*:")] == [2, 1]
    assert gateway.get("/subjects/:.eu:orders/versions/1")["id"] == 2
    assert gateway.get("/subjects/:.:orders/versions/1")["id"] == 1
    assert gateway.get("/contexts/.eu/schemas/ids/2")["schema"] == BREAKING
    assert gateway.get("/schemas/ids/2?subject=orders")["subject"] == ":.eu:orders"
    assert gateway.error("GET", "/contexts/.eu/schemas/ids/1") == 40403
    assert gateway.error("GET", "/schemas/ids/2?subject=:.eu:other") == 40403

    gateway.ok("PUT", "/contexts/.eu/config", {"compatibility": "NONE"})
    assert gateway.get("/config/:.eu:orders?defaultToGlobal=true") == {"compatibilityLevel": "NONE"}
    assert gateway.get("/config") == {"compatibilityLevel": "BACKWARD"}

    assert gateway.error("DELETE", "/contexts/.eu") == 42211
    gateway.ok("DELETE", "/subjects/:.eu:orders")
    gateway.ok("DELETE", "/subjects/:.eu:orders?permanent=true")
    assert gateway.request("DELETE", "/contexts/.eu").status == 204
    assert gateway.get("/contexts") == ["."]


def test_references_in_a_context(gateway):
    gateway.register(":.eu:address", record("Address", city="string"))
    reference = {"name": "Address", "subject": "address", "version": 1}
    gateway.register(":.eu:shop", record("Shop", at="Address"), references=[reference])

    assert gateway.get("/schemas/ids/2")["references"] == [reference]
    qualified = gateway.get("/schemas/ids/2?referenceFormat=qualified")["references"]
    assert qualified == [{**reference, "subject": ":.eu:address"}]
    assert gateway.get("/contexts/eu/subjects/address/versions/1/referencedby") == [2]


def test_subjects_stay_text(db, gateway):
    subjects = [
        "a/b/c.proto",
        "it's \"x\"'); --",
        " a b+c ",
        "заказы-注文-🧾",
        "100%2F",
        "a?b#c&d",
        "\\",
        "*",
    ]
    for subject in subjects:
        encoded = quote(subject, safe="")
        gateway.register(encoded, V1)
        assert gateway.get(f"/subjects/{encoded}/versions/1")["subject"] == subject
        assert gateway.get(f"/subjects?subjectPrefix={encoded}") == [subject]
    assert gateway.get("/subjects/%20a%20b+c%20/versions") == [1]
    assert gateway.get("/subjects?subjectPrefix=+a+b") == [" a b+c "]
    assert sorted(db.value("SELECT array_agg(subject) FROM schema_registry.versions")) == sorted(subjects)


def test_a_schema_with_an_escaped_nul(gateway):
    schema = record(amount=("bytes", "\0"))
    assert gateway.get(f"/schemas/ids/{gateway.register('decimals', schema)}")["schema"] == schema


def test_a_subject_that_is_too_long(gateway):
    assert gateway.error("POST", f"/subjects/{'x' * 8000}/versions", {"schema": V1}) == 42208


def test_a_lookup_finds_what_a_version_inherited(gateway):
    gateway.ok("PUT", "/config/orders", {"overrideMetadata": {"properties": {"tier": "gold"}}})
    gateway.register(
        "orders", V1, metadata={"properties": {"team": "a"}}, ruleSet={"domainRules": [rule("r")]}
    )
    gateway.register("orders", V2)

    assert [gateway.ok("POST", "/subjects/orders", {"schema": s})["version"] for s in (V1, V2)] == [1, 2]
    assert gateway.error("POST", "/subjects/orders", {"schema": V2, "ruleSet": {}}) == 40403
    gateway.ok("DELETE", "/subjects/orders/versions/1")
    assert gateway.error("POST", "/subjects/orders", {"schema": V1}) == 40403
    assert gateway.ok("POST", "/subjects/orders?deleted=true", {"schema": V1})["version"] == 1


@pytest.mark.parametrize("body", [{}, {"schema": ""}, {"schema": " \n"}])
def test_a_lookup_of_an_empty_schema(orders, body):
    assert orders.error("POST", "/subjects/orders", body) == 40403
    assert orders.error("POST", "/subjects/absent", body) == 40401


def test_the_global_context_shows_only_on_request(gateway):
    gateway.ok("PUT", "/config/:.__GLOBAL:", {"compatibility": "FULL", "normalize": True})
    gateway.ok("PUT", "/mode/:.__GLOBAL:", {"mode": "READONLY"})

    assert gateway.get("/config") == {"compatibilityLevel": "BACKWARD"}
    assert gateway.get("/config?defaultToGlobal=true") == {"compatibilityLevel": "FULL", "normalize": True}
    assert gateway.get("/mode") == {"mode": "READWRITE"}
    assert (
        gateway.get("/mode?defaultToGlobal=true") == gateway.get("/mode/:.__GLOBAL:") == {"mode": "READONLY"}
    )


def test_a_null_mode_clears_it_and_a_missing_one_does_not(gateway):
    assert gateway.ok("PUT", "/mode/orders", {"mode": "readonly"}) == {"mode": "READONLY"}
    assert gateway.error("PUT", "/mode/orders", {"mood": "READWRITE"}) == 42204
    assert gateway.ok("PUT", "/mode/orders", {"mode": None}) == {}
    assert gateway.error("GET", "/mode/orders") == 40409


def test_deleted_as_negative_implies_deleted(gateway):
    gateway.register("orders", V1)
    gateway.register("orders", V2)
    gateway.ok("DELETE", "/subjects/orders/versions/1")
    assert gateway.get("/subjects/orders/versions?deletedAsNegative=true") == [-1, 2]


def test_schemas_by_rule_type(gateway):
    gateway.register("a", V1, ruleSet={"encodingRules": [rule("r", type="ENCRYPT")]})
    gateway.register("a", V2, ruleSet={"domainRules": [rule("r")]})
    gateway.register("b", V1)

    def found(query):
        return [(entry["subject"], entry["version"]) for entry in gateway.get(f"/schemas?{query}")]

    assert found("ruleType=ENCRYPT") == [("a", 1)]
    assert found("ruleType=ENCRYPT&latestOnly=true") == []
    assert found("ruleType=CEL&limit=1") == [("a", 2)]
    assert len(found("ruleType=")) == 3


def test_each_spelling_of_a_context(gateway):
    gateway.register(":.dev:orders", V1)
    gateway.register("plain", V1)
    for context in ("dev", ".dev", ":.dev:", "%3A.dev%3A"):
        assert gateway.get(f"/contexts/{context}/subjects") == [":.dev:orders"]
    assert gateway.get("/contexts/:.:/subjects") == ["plain"]
    assert gateway.get("/contexts/dev/subjects?subjectPrefix=:*:") == [":.dev:orders", "plain"]
    assert gateway.error("GET", "/contexts/a:b/subjects") == 400


def test_the_server_describes_itself(db, gateway):
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'schema_registry'")
    assert gateway.ok("POST", "/", {}) == {}
    assert gateway.get("/v1/metadata/version")["version"] == version
    assert gateway.get("/v1/metadata/id")["scope"]["clusters"]["schema-registry-cluster"] == db.info.dbname


@pytest.mark.parametrize(
    "method, path, body, warning",
    [
        ("GET", "/subjects?deletd=true", None, "ignored the parameter 'deletd'"),
        ("GET", "/subjects?deleted=1", None, "took 'deleted' for false, as it is not 'true'"),
        ("GET", "/schemas/ids/1?a=1&b", None, "ignored the parameter 'a'; ignored the parameter 'b'"),
        ("GET", "/schemas/ids/1?format=logical", None, "ignored the format 'logical'"),
        ("PUT", "/config", {"normalise": True}, "ignored the member 'normalise'"),
        ("POST", "/subjects/t/versions", {"schema": V1, 'r\r\n"é': 1}, "ignored the member 'r??'??'"),
        (
            "POST",
            "/subjects/t/versions",
            {"schema": V1, "metadata": {"x": 1}},
            "ignored the metadata member 'x'",
        ),
        (
            "POST",
            "/subjects/t/versions",
            {
                "schema": '"Order"',
                "references": [{"name": "Order", "subject": "orders", "version": 1, "id": 1}],
            },
            "ignored the reference member 'id'",
        ),
    ],
)
def test_nothing_is_ignored_without_a_word(orders, method, path, body, warning):
    assert "warning" not in orders.log
    reply = orders.request(method, path, body)
    assert (reply.status, reply.headers["Warning"]) == (200, f'299 - "{warning}"')
    assert f"warning: {warning}\n" in orders.log

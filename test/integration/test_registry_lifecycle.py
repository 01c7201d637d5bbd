"""Deletes, modes, the next id, export and import."""

import json

import pytest
from support.registry import record, ref

V1, V2, V3 = (record(a="int", **{name: ("int", 0)}) for name in "xyz")
ADDRESS = record("Address", city="string")
CUSTOMER = record("Customer", address="Address")
NOT_PERMITTED = ("55000", "operation_not_permitted")


def purge(registry, subject):
    registry.delete_subject(subject)
    registry.delete_subject(subject, permanent=True)


def start_afresh(db):
    db.execute("DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry")


def test_a_delete_is_soft_and_then_permanent(registry):
    for schema in (V1, V2, V3):
        registry.register("s", schema)
    assert registry.fault("delete_version", "s", 3, True) == ("55000", "version_not_soft_deleted")
    assert registry.delete_version("s", -1) == 3
    assert registry.fault("delete_version", "s", 3) == ("42704", "version_soft_deleted")
    assert registry.fault("get_version", "s", 3) == ("42704", "version_not_found")
    assert registry.find_version("s", 3, deleted=True)["deleted"]
    assert registry.latest_id("s") == 2

    assert registry.fault("delete_subject", "s", True) == ("55000", "subject_not_soft_deleted")
    assert registry.delete_subject("s") == [1, 2]
    assert registry.fault("delete_subject", "s") == ("42704", "subject_soft_deleted")
    assert registry.delete_subject("s", True) == [1, 2, 3]
    assert registry.fault("delete_subject", "s") == ("42704", "subject_not_found")


def test_numbering_after_deletes(registry):
    registry.register("s", V1)
    registry.register("s", V2)
    registry.delete_version("s", 2)
    assert registry.register("s", V2) == 2
    assert registry.versions("s") == [(1, 1, False), (3, 2, False)]

    registry.delete_version("s", 3)
    registry.delete_version("s", 3, True)
    assert registry.register("s", V2) == 3
    assert registry.versions("s") == [(1, 1, False), (2, 3, False)]


def test_settings_go_with_the_last_version(registry):
    registry.register("s", V1)
    registry.set_compatibility("s", "FULL")
    registry.delete_subject("s")
    assert registry.get_compatibility("s") == "FULL"
    registry.delete_version("s", 1, True)
    assert registry.get_compatibility("s") == "BACKWARD"


def test_references_protect_their_target_and_events_outlast_both(registry, db):
    registry.register("address", ADDRESS)
    customer = registry.register("customer", CUSTOMER, refs=[ref("Address", "address")])
    assert registry.fault("delete_subject", "address")[0] == "2BP01"
    registry.delete_subject("customer")
    registry.delete_subject("address")
    assert registry.fault("register", "other", CUSTOMER, refs=[ref("Address", "address")]) == ("42704", None)
    assert registry.fault("delete_version", "address", 1, True)[0] == "2BP01"

    registry.register("address", ADDRESS)
    assert registry.versions("address") == [(1, 1, True), (2, 1, False)]

    registry.delete_subject("customer", True)
    purge(registry, "address")
    registry.register("address", record("Address", zip="int"))
    assert db.value("SELECT avro_decode(%s, %s)", b"\x02x", customer) == {"address": {"city": "x"}}
    insert = "INSERT INTO schema_registry.versions (subject, schema_id) VALUES ('customer', %s)"
    assert db.error(insert, customer).sqlstate == "55000"


def test_a_subject_goes_with_its_own_referrers(registry):
    registry.set_compatibility("s", "NONE")
    registry.register("s", ADDRESS)
    registry.register("s", CUSTOMER, refs=[ref("Address", "s")])
    assert registry.fault("delete_version", "s", 1)[0] == "2BP01"
    assert registry.delete_subject("s") == registry.delete_subject("s", True) == [1, 2]


@pytest.mark.parametrize(("scope", "mode"), [("s", "readonly"), (None, "READONLY_OVERRIDE")])
def test_read_only_modes(registry, scope, mode):
    registry.register("s", V1)
    registry.set_mode(scope, mode)
    assert registry.get_mode("s") == mode.upper()
    for call in [
        ("register", "s", V2),
        ("delete_version", "s", 1),
        ("delete_subject", "s"),
        ("set_compatibility", "s", "NONE"),
        ("import", [{"subject": "s", "version": 2, "id": 2, "schema": V2}]),
    ]:
        assert registry.fault(*call) == NOT_PERMITTED, call
    registry.set_mode(scope, None)
    assert registry.register("s", V2) == 2


def test_import_mode(registry):
    registry.register("s", V1)
    assert registry.fault("register_version", "s", V2, id=7) == NOT_PERMITTED
    assert registry.fault("set_mode", "s", "IMPORT") == NOT_PERMITTED
    registry.delete_subject("s")
    registry.set_mode("s", "IMPORT")
    assert registry.versions("s") == []

    assert registry.fault("register", "s", V2) == NOT_PERMITTED
    assert registry.fault("register_version", "s", V2, id=1) == NOT_PERMITTED
    for _ in range(2):
        registry.register_version("s", '"int"', id=40, version=5)
        registry.register_version("s", record("no-name"), id=30, version=2)
        registry.register_version("s", '"int"', id=41)
    assert registry.fault("register_version", "s", V3, id=50, version=5) == NOT_PERMITTED
    assert registry.versions("s") == [(2, 30, False), (5, 40, False), (6, 41, False)]
    assert registry.register("t", V3) == 42

    registry.set_mode(None, "IMPORT", force=True)
    assert registry.latest_id("t") == 42


def test_the_next_id_only_moves_forward(registry):
    registry.set_next_id(100)
    assert registry.fault("set_next_id", 99)[0] == registry.fault("set_next_id", None)[0] == "22023"
    assert registry.rows("import", [{"id": 5, "schema": V2}]) == [1]
    assert registry.register("s", V1) == 100
    registry.set_next_id(2**31 - 1)
    assert registry.register("s", V3) == 2**31 - 1
    assert registry.fault("register", "t", '"int"')[0] == "54000"


def fill(registry):
    registry.set_next_id(10)
    registry.register("date", '{"type": "int", "logicalType": "date"}')
    registry.rows("import", [{"subject": "int", "version": 4, "id": 2, "schema": '"int"'}])
    for context in ("", ":.eu:"):
        registry.register(context + "address", ADDRESS)
        registry.register(context + "customer", CUSTOMER, refs=[ref("Address", "address")])
    purge(registry, "customer")
    purge(registry, "address")
    registry.register("address", record("Address", zip="int"))
    registry.register_version(
        "s", V1, metadata={"tags": {"a": ["PII"]}}, rule_set={"domainRules": [{"name": "r", "type": "CEL"}]}
    )
    registry.register_version("s", record(price=("bytes", "\0")), force=True)
    registry.delete_version("s", 1)


def stored_schemas(db):
    return db.rows("SELECT to_jsonb(s) - 'created_at' FROM schema_registry.schemas s ORDER BY id")


def test_an_export_imports_in_any_order_and_again(registry, db):
    fill(registry)
    entries, schemas = registry.export(), stored_schemas(db)
    start_afresh(db)
    assert registry.rows("import", entries[::-1]) == [len(entries)]
    assert registry.rows("import", entries) == [0]
    assert (registry.export(), stored_schemas(db)) == (entries, schemas)


def test_an_export_imports_page_by_page(registry, db):
    fill(registry)
    schemas, pages = stored_schemas(db), [registry.export(max_ids=1)]
    while pages[-1]:
        pages.append(registry.export(pages[-1][-1]["id"], 1))
    start_afresh(db)
    for page in pages:
        registry.rows("import", page)
    assert stored_schemas(db) == schemas


def test_an_import_of_confluents_listing(registry, db):
    guid = "00000000-0000-0000-0000-00000000002a"
    entries = [
        {
            "subject": "customer",
            "version": 3,
            "id": 1,
            "schema": CUSTOMER,
            "references": [ref("Address", "address", 2)],
        },
        {
            "subject": "address",
            "version": 2,
            "id": 9,
            "schema": ADDRESS,
            "guid": guid,
            "ts": 1500,
            "metadata": None,
        },
    ]
    assert registry.rows("import", entries) == [2]
    address = registry.find_version("address")
    assert (address["definition"], address["guid"], address["admitted_under"]) == (ADDRESS, guid, None)
    assert db.value("SELECT extract(epoch FROM %s::timestamptz)", address["registered_at"]) == 1.5
    assert registry.register("another", ADDRESS) == 9
    assert db.value("SELECT avro_decode(%s, 1)", b"\x02x") == {"address": {"city": "x"}}

    registry.rows("import", [entry | {"deleted": True} for entry in entries[::-1]])
    assert registry.versions("address") == [(2, 9, True)]


@pytest.mark.parametrize(
    ("entry", "sqlstate"),
    [
        (7, "22023"),
        ({"id": "7", "schema": V3}, "22023"),
        ({"id": 7, "schema": json.loads(V3)}, "22023"),
        ({"id": 7, "schema": V3, "subject": "s"}, "22023"),
        ({"id": 7, "schema": V3, "guid": "x"}, "22P02"),
        ({"id": 7, "schema": "{"}, "22P02"),
        ({"id": 7, "schema": V3, "schemaType": "XML"}, "42704"),
        ({"id": 7, "schema": V3, "references": [ref("A", "a")]}, "42704"),
        ({"id": 7, "schema": V3, "subject": "a", "version": 1, "references": [ref("A", "a")]}, "42704"),
        ({"id": 1, "schema": V3}, "55000"),
        ({"id": 7, "schema": V3, "subject": "s", "version": 1}, "55000"),
    ],
)
def test_an_import_is_all_or_nothing_and_names_the_entry(registry, entry, sqlstate):
    registry.register("s", V1)
    before = registry.export()
    error = registry.error("import", [{"subject": "t", "version": 1, "id": 0, "schema": V2}, entry])
    assert error.sqlstate == sqlstate and error.message_detail.startswith("Entry $[1]")
    assert registry.export() == before


def test_a_bulk_load_does_not_keep_the_plans_of_a_small_registry(registry, db):
    registry.register("s", V1)
    db.execute("ANALYZE")
    scanned = """SELECT sum(seq_tup_read) FROM pg_stat_xact_user_tables
                 WHERE relname IN ('schemas', 'subjects', 'versions')"""
    with db.transaction():
        before = db.value(scanned)
        registry.rows(
            "import", [{"subject": f"i{n}", "version": 1, "id": n, "schema": V1} for n in range(2, 100)]
        )
        for number in range(100):
            registry.register(f"r{number}", record(f"R{number}"))
        assert db.value(scanned) - before < 100


def test_the_highest_version_number_can_still_be_found(registry):
    registry.rows("import", [{"id": 90, "schema": '"int"', "subject": "last", "version": 2**31 - 1}])
    assert registry.lookup("last", '"int"')["version"] == 2**31 - 1
    registry.set_compatibility("last", None)

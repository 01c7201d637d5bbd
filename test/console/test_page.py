"""The console's main jobs, in Chromium."""

import base64
import json

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from support.gateway import running_gateway
from support.kafka_program import catch_up
from support.mock_kafka import mock_kafka
from support.registry import Registry, record
from support.waiting import wait_until


def test_find_a_field_by_keyboard_and_follow_references(reader):
    reader.see("orders-value")
    ActionChains(reader.driver).send_keys("/EMAIL").perform()
    reader.see("No subject is called", "customer.email", "Where receipts go")
    reader.driver.refresh()
    reader.click("orders-value")
    reader.see("BACKWARD")
    wait_until(lambda: reader.rows() == [["customer.email", "string", "", "", "Where receipts go"]])

    reader.click("Text")
    reader.see('"name": "order_id"')
    reader.click("References")
    reader.click("customer v1")
    reader.see("Id 1")
    reader.click("References")
    reader.see("orders-value v1", "orders-value v3")


def test_history_and_changes(reader):
    reader.open("subject?name=orders-value&tab=history")
    reader.click("Changes")
    wait_until(lambda: reader.rows() == [["Added", "coupon", "", "string or null", "yes", "yes"]])
    reader.choose("New version", "3")
    reader.choose("Old version", "1")
    reader.driver.refresh()
    reader.see("v3 reads v1", '"name": "channel"', '"name": "coupon"')
    assert [row[1] for row in reader.rows()] == ["coupon", "channel"]


def test_a_reader_is_offered_no_change(reader):
    for tab, shown in (
        ("history", "Version 3"),
        ("settings", "Only an admin"),
        ("events", "Permission denied"),
    ):
        reader.open(f"subject?name=orders-value&tab={tab}")
        reader.see(shown)
        assert "Delete" not in reader.text and "New version" not in reader.text
    reader.open("table?name=public.orders")
    reader.see("9007199254741113")
    assert "Refresh view" not in reader.text
    reader.open("sinks")
    reader.see("Your role has no sinks")


def test_create_evolve_configure_and_delete_a_subject(admin, shop):
    name = "a/b & <i>c</i>"
    first = record(id=("long", 9007199254740993))
    admin.click("New subject")
    admin.fill("Subject", name)
    admin.paste_schema('{"type": "record"')
    admin.see("line 1")
    admin.paste_schema(first)
    admin.see("Valid, as the first version")
    admin.click("Register")
    admin.see(name, "Version 1", "9007199254740993")

    admin.click("New version")
    admin.see("already has this schema", '"default": 9007199254740993')
    admin.paste_schema(record(id="long", must="int"))
    admin.see("Not compatible under BACKWARD", "cannot read v1", "Advice")
    admin.click("Register")
    admin.see("is incompatible")
    draft = admin.driver.current_url.split("#/")[1]

    admin.driver.back()
    admin.see("Version 1")  # until then, the only "Settings" are the global ones
    admin.click("Settings")
    admin.choose("Compatibility", "NONE")
    admin.click("Save")
    admin.see("Saved")
    admin.open(draft)
    admin.driver.refresh()
    admin.see('"must"', "Compatible under NONE")
    admin.click("Register")
    admin.see("Version 2")

    admin.click("Settings")
    admin.choose("Mode", "READONLY")
    admin.click("Save")
    admin.see("Saved")
    admin.click("Delete subject")
    admin.click("Delete")
    admin.see("is in READONLY mode")
    admin.click("Close")
    admin.choose("Mode", "")
    admin.click("Save")
    wait_until(lambda: Registry(shop).get_mode(name) == "READWRITE")

    admin.click("History")
    admin.click("Delete version 2")
    admin.see("No other schema refers to it")
    admin.click("Delete")
    admin.see("deleted")
    assert [deleted for _, _, deleted in Registry(shop).versions(name)] == [False, True]
    admin.click("Delete version 2")
    admin.click("Delete for good")
    wait_until(lambda: len(Registry(shop).versions(name)) == 1)


def test_a_draft_shows_the_stored_events_that_it_cannot_read(admin, shop):
    schema = json.loads(Registry(shop).get_version("orders-value")["definition"])
    del schema["fields"][4]["default"]
    admin.open("edit?name=orders-value")
    admin.see("81 events")
    admin.paste_schema(json.dumps(schema))
    admin.see("Compatible under BACKWARD", "affects 81 events", "Advice")
    assert "affects 40" not in admin.text


def test_a_delete_says_what_depends_on_it(admin):
    admin.open("subject?name=customer&tab=settings")
    admin.click("Delete subject")
    admin.see("must go first: orders-value v1, orders-value v2, orders-value v3")
    admin.open("subject?name=orders-value&tab=history")
    admin.click("Delete version 2")
    admin.see("public.orders", "affects 40 events")


def test_an_empty_registry_and_a_lost_connection(browser, db):
    with running_gateway("--console", db.info.dbname) as gateway:
        browser.log_in(gateway.url)
        browser.see("The registry is empty", f"schema.registry.url={gateway.url}")
        browser.click("Events")
        browser.see("No typed view")
        browser.open("subject?name=missing")
        browser.see("does not exist", "Try again")
        browser.open("edit")
        browser.fill("Subject", "s")
        browser.choose("Format", "PROTOBUF")
        browser.paste_schema('syntax = "proto3"; message Kept { int32 a = 1; }')
        browser.see("Valid")
    browser.click("Register")
    browser.see("The gateway does not answer", "message Kept")
    with running_gateway("--console", f"--listen=127.0.0.1:{gateway.port}", db.info.dbname):
        browser.driver.refresh()
        browser.click("Register")
        browser.see("Version 1", "int32")


def test_events_of_a_view(admin):
    admin.click("Events")
    admin.see("behind")
    admin.click("public.orders")
    admin.see("50 rows", "81 events", "1 bad", "40 events")
    assert admin.rows()[0][:2] == ["121", "9007199254741113"]
    assert admin.rows()[0][3] == "883.30"
    admin.click("Show older rows")
    admin.see("100 rows")

    admin.choose("Field", "order_id")
    admin.fill("Value", "seven" + Keys.ENTER)
    admin.see("Invalid input syntax")
    admin.fill("Value", "9007199254740999" + Keys.ENTER)
    admin.see("1 row,")
    admin.driver.refresh()
    admin.click("9007199254740999")
    admin.click("Inspect its bytes")
    admin.see("shop.Order", '"order_id": 9007199254740999')

    admin.open("table?name=public.orders&bad=1")
    admin.see("1 row,", "ends early")
    admin.click("Refresh view")
    admin.see("channel")
    assert "behind" not in admin.text


@pytest.mark.parametrize(
    ("format_", "schema", "payload"),
    [
        ("THRIFT_COMPACT", "struct Door { 1: i32 visits }", "155400"),
        ("CBOR", '{"properties": {"visits": {"type": "integer"}}}', "a166766973697473182a"),
        ("ION", '{name: "door", version: 1, symbols: ["visits"]}', "e00100ead384212a"),
    ],
)
def test_other_formats(reader, shop, format_, schema, payload):
    subject = f"door-{format_}"
    id_ = shop.value("SELECT schema_registry.register(%s, %s, %s)", subject, schema, format_)
    try:
        reader.open(f"subject?name={subject}")
        reader.see(subject, format_ if format_ == "ION" else "visits")
        reader.open("inspect")
        reader.fill("Message", f"00{id_:08x}{payload}")
        reader.see(subject, ": 42")
    finally:
        for permanent in (False, True):
            shop.execute("SELECT schema_registry.delete_subject(%s, %s)", [subject, permanent])


def test_inspect(reader, shop, tmp_path):
    message = shop.value("SELECT value FROM events WHERE id = 1")
    reader.click("Inspect")
    reader.fill("Message", base64.b64encode(message).decode())
    reader.see("Detected: base64", "orders-value v1", "9007199254740993", "7.30")
    reader.fill("Message", "0x00 00 00 03 e7")
    reader.see("Detected: hex", "999")
    (tmp_path / "event").write_text('{"plain": true}')
    reader.act('//input[@type = "file"]', lambda field: field.send_keys(str(tmp_path / "event")))
    reader.see("look like plain JSON")


def test_names_docs_and_events_stay_text(admin, shop):
    markup = "<img src=x><b>bold</b>"
    schema = {"properties": {markup: {"type": "string", "description": markup}}}
    id = Registry(shop).register(markup, json.dumps(schema), "JSON")
    shop.execute("CREATE TABLE marked (value bytea)")
    shop.execute(
        "INSERT INTO marked SELECT schema_registry.encode(%s, %s)", [json.dumps({markup: markup}), id]
    )
    shop.execute("SELECT schema_registry.create_typed_view('marked_up', 'marked', 'value', %s)", [markup])
    for place in "subjects?search=bold", f"subject?name={markup}", "table?name=public.marked_up":
        admin.open(place)
        wait_until(lambda: admin.text.count(markup) >= 3)
        assert admin.driver.execute_script("return document.querySelector('main img, main b')") is None


def test_a_narrow_window_and_the_dark_theme(admin):
    admin.choose("Theme", "dark")
    admin.driver.refresh()
    admin.see("orders-value")
    assert (
        admin.driver.execute_script("return getComputedStyle(document.body).backgroundColor")
        == "rgb(19, 22, 27)"
    )
    phone = {"width": 380, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    admin.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        for place, shown in (
            ("subject?name=orders-value&tab=compare", "Added"),
            ("edit?name=orders-value", "81 events"),
            ("table?name=public.orders", "50 rows"),
        ):
            admin.open(place)
            admin.see(shown)
            assert admin.driver.execute_script("return document.documentElement.scrollWidth") <= 380
    finally:
        admin.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_sinks(admin, shop, cluster):
    id = Registry(shop).register("clicks-value", record(n="int"))
    shop.execute("CREATE TABLE clicks (n int CONSTRAINT small CHECK (n < 3))")
    shop.execute("SELECT schema_registry.create_sink('clicks', '{clicks}', mode => 'append')")
    shop.execute("SELECT schema_registry.create_sink('raw', '{clicks}')")
    with mock_kafka() as kafka:
        kafka.produce("clicks", [bytes([0, 0, 0, 0, id, 2 * n]) for n in (1, 2, 3)])
        admin.click("Sinks")
        admin.see("Waiting for schema-registry-kafka")
        catch_up("-b", kafka.brokers, f"{cluster.conninfo} user=admin password=admin")
    admin.miss("Waiting for")
    admin.click("public.raw")
    admin.see('{"n": 3}', "3 events")
    shop.execute("SELECT schema_registry.drop_sink('raw')")

    admin.click("Sinks")
    admin.click("1")
    admin.see("public.clicks_rejects", 'violates check constraint "small"')
    admin.driver.back()
    admin.see("Records a second\n0")
    shop.execute("UPDATE schema_registry_kafka.offsets SET next_offset = next_offset + 1000")
    admin.miss("Records a second\n0")
    admin.click("Pause")
    admin.see("paused")
    admin.click("Resume")
    admin.miss("paused")
    shop.execute("ALTER TABLE clicks DROP CONSTRAINT small")
    admin.click("Replay rejects")
    admin.see("Replayed 1 record")
    admin.click("public.clicks")
    admin.see("3 rows")
    assert sorted(row[0] for row in admin.rows()) == ["1", "2", "3"]

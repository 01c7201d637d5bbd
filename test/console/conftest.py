"""A small shop's database behind a gateway with --console and --auth, and Chromium."""

import json

import pytest
from support.cluster import running_cluster
from support.gateway import running_gateway
from support.registry import Registry, ref

HBA = "local all postgres trust\nlocal all all scram-sha-256\n"

CUSTOMER = {
    "type": "record",
    "name": "shop.Customer",
    "fields": [
        {"name": "name", "type": "string"},
        {"name": "email", "type": "string", "doc": "Where receipts go"},
    ],
}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}
ORDER_FIELDS = [
    {"name": "order_id", "type": "long", "doc": "Unique across shops"},
    {"name": "customer", "type": "Customer"},
    {"name": "total", "type": MONEY, "doc": "With tax"},
    {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID", "SENT"]}},
    {"name": "coupon", "type": ["null", "string"], "default": None},
    {"name": "channel", "type": "string", "default": "web"},
]
SETUP = """
CREATE ROLE admin LOGIN PASSWORD 'admin';
CREATE ROLE reader LOGIN PASSWORD 'reader';
SELECT schema_registry.grant_admin('admin');
GRANT CREATE ON SCHEMA public TO admin;
SET ROLE admin;
CREATE TABLE events (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, value bytea);
"""
EVENTS = """
INSERT INTO events (value)
SELECT schema_registry.encode(jsonb_build_object(
    'order_id', 9007199254740992 + n, 'total', n * 7.3, 'state', ('{NEW,PAID,SENT}'::text[])[n %% 3 + 1],
    'customer', jsonb_build_object('name', 'Customer ' || n, 'email', n || '@example.com')), %s)
FROM generate_series(%s::int, %s) n
"""


@pytest.fixture(scope="session")
def cluster():
    with running_cluster(HBA) as running:
        yield running


@pytest.fixture(scope="session")
def shop(cluster):
    """A connection as the role admin. The view orders shows version 2 of 3, and has one bad row of 121."""
    with cluster.connect() as db:
        db.execute(SETUP)
        registry = Registry(db)
        registry.register("customer", json.dumps(CUSTOMER))

        def register(field_count):
            schema = {"type": "record", "name": "shop.Order", "fields": ORDER_FIELDS[:field_count]}
            return registry.register(
                "orders-value", json.dumps(schema), "AVRO", [ref("shop.Customer", "customer")]
            )

        db.execute(EVENTS, [register(4), 1, 80])
        db.execute("INSERT INTO events (value) SELECT substr(value, 1, 9) FROM events WHERE id = 1")
        db.execute(EVENTS, [register(5), 82, 121])
        db.execute("SELECT schema_registry.create_typed_view('orders', 'events', 'value', 'orders-value')")
        db.execute("GRANT SELECT ON orders TO reader")
        register(6)
        yield db


@pytest.fixture(scope="session")
def gateway(cluster, shop):
    with running_gateway("--console", "--auth", cluster.conninfo) as running:
        yield running


@pytest.fixture(scope="session")
def chromium():
    from support.browser import running_browser  # the tests of routes need no Selenium

    with running_browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """No page may throw, or break its Content-Security-Policy."""
    yield chromium
    chromium.driver.get("about:blank")
    assert [entry for entry in chromium.driver.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture
def admin(browser, gateway):
    return browser.log_in(gateway.url, "admin:admin")


@pytest.fixture
def reader(browser, gateway):
    return browser.log_in(gateway.url, "reader:reader")

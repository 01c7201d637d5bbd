"""What the gateway serves with --console, and to whom."""

import contextlib
import gzip
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.gateway import gateway_program, record, running_gateway
from support.waiting import wait_until

ADMIN, READER = "admin:admin", "reader:reader"


def ask(gateway, route, login=None, headers=None, **body):
    headers = {"Origin": gateway.url, **(headers or {})}
    return gateway.request("POST", f"/console/api/{route}", body, login, headers)


@pytest.fixture
def local(db):
    with running_gateway("--console", "--pool-size=4", db.info.dbname) as running:
        yield running


def test_it_is_off_unless_asked_for(db):
    with running_gateway(db.info.dbname) as gateway:
        assert gateway.error("GET", "/console") == 404
        assert ask(gateway, "tables").status == 404


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--listen=0.0.0.0:0", "--allow-anonymous"], "needs --auth"), (["--pool-size=1"], "at least 2")],
)
def test_options_that_are_refused(options, complaint):
    done = subprocess.run(
        [gateway_program(), "--console", *options], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and complaint in done.stderr


def test_the_page_is_small_and_has_a_strict_policy(local):
    size = 0
    for path in "", "/main.js", "/main.css", "/icon.svg":
        with contextlib.closing(local.connection()) as connection:
            connection.request("GET", f"/console{path}")
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200 and gzip.decompress(body)
        policy = response.headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        size += len(body)
    assert size < 300_000
    assert local.error("GET", "/console/other.js") == 404


def test_other_sites_are_refused(local):
    assert ask(local, "tables").json == []
    for origin in "http://other.example", "null", f"{local.url}.example", "http://127.0.0.1:1":
        assert ask(local, "tables", headers={"Origin": origin}).status == 403
        assert (
            local.error("POST", "/subjects/s/versions", {"schema": '"int"'}, headers={"Origin": origin})
            == 40301
        )
    assert local.error("POST", "/console/api/tables", {}) == 40301

    for host, status in (
        ("other.example", 403),
        ("127.0.0.1.example", 403),
        ("localhost:1", 200),
        ("[::1]:1", 200),
    ):
        assert ask(local, "tables", headers={"Host": host, "Origin": f"http://{host}"}).status == status
    assert local.get("/subjects", headers={"Host": "registry.example"}) == []


def test_a_role_has_only_its_privileges(gateway, shop):
    assert ask(gateway, "tables").status == 401
    assert ask(gateway, "tables", "reader:wrong").status == 401
    assert ask(gateway, "register", READER, subject="s", schema='"int"', format="AVRO").status == 403
    assert ask(gateway, "change", READER, action="level", setting="NONE").status == 403
    assert ask(gateway, "change", READER, action="refresh", name="public.orders").status == 403
    assert ask(gateway, "usage", READER, table="public.orders").status == 403
    assert ask(gateway, "events", ADMIN, table="pg_catalog.pg_class").status == 422

    shop.execute("""
        CREATE TABLE guarded AS TABLE events;
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY first_two ON guarded USING (id <= 2);
        SELECT schema_registry.create_typed_view('guarded_orders', 'guarded', 'value', 'orders-value');
        ALTER VIEW guarded_orders SET (security_invoker)""")
    assert ask(gateway, "events", READER, table="public.guarded_orders").status == 403
    shop.execute("GRANT SELECT ON guarded, guarded_orders TO reader")
    assert sorted(
        row[0] for row in ask(gateway, "events", READER, table="public.guarded_orders").json["rows"]
    ) == ["1", "2"]
    assert ask(gateway, "usage", READER, table="public.guarded_orders").json["schemas"][0]["messages"] == 2


def test_a_filter_is_only_a_value(gateway):
    def events(**filter):
        return ask(gateway, "events", ADMIN, table="public.orders", filter=filter)

    assert events(column="state", test="=", value="' OR true --").json["rows"] == []
    assert events(column="true OR state", test="=", value="").status == 422
    assert events(column="state", test="<> '' OR state =", value="").status == 422
    assert len(events(column="customer", test="contains", value="CUSTOMER 12").json["rows"]) == 3
    assert len(events(column="total", test="<=", value="14.60").json["rows"]) == 2
    assert len(events(column="total", test="is null").json["rows"]) == 1


def every_page(gateway, route, login=None, **body):
    page = {"next": None}
    while True:
        reply = ask(gateway, route, login, after=page["next"], **body)
        assert reply.status == 200, reply.text
        page = reply.json
        yield from page["rows"]
        if page["next"] is None:
            return


@pytest.mark.parametrize("login", [ADMIN, READER])
@pytest.mark.parametrize(
    "table",
    [
        "(n int NOT NULL, value bytea)",
        "(n int PRIMARY KEY, value bytea, at timestamptz)",
        "(n int NOT NULL, value bytea, at timestamptz NOT NULL DEFAULT now())",
        "(n int NOT NULL, value bytea) PARTITION BY HASH (n)",
    ],
)
def test_pages_have_each_row_once(gateway, shop, table, login):
    shop.execute(f"DROP TABLE IF EXISTS paged CASCADE; CREATE TABLE paged {table}")
    for part in range(2 * ("PARTITION" in table)):
        shop.execute(
            f"CREATE TABLE paged_{part} PARTITION OF paged FOR VALUES WITH (MODULUS 2, REMAINDER {part})"
        )
    shop.execute("""
        INSERT INTO paged
        SELECT n, value FROM generate_series(1, 3000) n JOIN events ON id = n % 25 + 1 ORDER BY n;
        SELECT schema_registry.create_typed_view('paged_orders', 'paged', 'value', 'orders-value');
        GRANT SELECT ON paged_orders TO reader""")
    filter = {"column": "total", "test": "=", "value": "7.3"}
    found = [
        int(row[0])
        for row in every_page(gateway, "events", login, table="public.paged_orders", filter=filter)
    ]
    assert (sorted(found, reverse=True) if "PARTITION" in table else found) == list(range(3000, 0, -25))


def test_a_view_of_one_type_or_that_raises_shows_its_rows(local, db):
    db.execute(
        "SELECT schema_registry.register('s', %s)", [f"[{record('A', a='int')}, {record('B', b='int')}]"]
    )
    db.execute(r"""
        CREATE TABLE t AS SELECT unnest('{\\x00000000010002,\\x00000000010204,\\x00}'::bytea[]) AS value;
        SELECT schema_registry.create_typed_view('"Only B"', 't', 'value', 's',
                                                 type => 'B', on_error => 'error')""")
    bad, good = ask(local, "events", table='public."Only B"').json["rows"]
    assert bad[0] is None and bad[1] and good[:2] == ["2", None]


def test_searches_page_through_everything(local, db):
    wide = record(**{f"f{n}": "int" for n in range(450)})
    db.execute("SELECT schema_registry.register('wide', %s)", [wide])
    db.execute(
        "SELECT schema_registry.register('s' || n, %s) FROM generate_series(100, 219) n",
        [record(Email="int")],
    )
    names = [f"s{n}" for n in range(100, 220)]
    assert [row["subject"] for row in every_page(local, "subjects", search="S", deleted=False)] == names
    assert [row["subject"] for row in every_page(local, "find_fields", search="mail")] == names
    assert list(every_page(local, "find_fields", search="record")) == []
    assert [row["path"] for row in every_page(local, "fields", id=1)] == [f"$.f{n}" for n in range(450)]


def test_waiting_queries_leave_the_pool_to_clients_and_run_out_of_time(db):
    db.execute("SELECT schema_registry.register('s', %s)", [record(a="int")])
    db.execute(
        "CREATE TABLE t (value bytea); SELECT schema_registry.create_typed_view('v', 't', 'value', 's')"
    )
    with (
        running_gateway("--console", "--pool-size=2", "--database-timeout=2", db.info.dbname) as gateway,
        ThreadPoolExecutor(4) as threads,
        db.transaction(),
    ):
        db.execute("LOCK t")
        replies = [threads.submit(ask, gateway, "events", table="public.v") for _ in range(4)]
        wait_until(
            lambda: db.value("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted")
        )
        assert "pool_waiting 0\n" in gateway.request("GET", "/metrics").text
        assert gateway.get("/subjects") == ["s"]
        assert [reply.result().json["error_code"] for reply in replies] == [50002] * 4

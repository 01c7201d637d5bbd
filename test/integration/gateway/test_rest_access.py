"""Who may do what: logins, grants, TLS and the listening address."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cluster import running_cluster
from support.gateway import gateway_program, record, running_gateway

HBA = """
local all postgres,trusted trust
local all all scram-sha-256
"""
ROLES = """
CREATE ROLE writers;
SELECT schema_registry.grant_writer('writers');
CREATE ROLE alice LOGIN PASSWORD 'wonder:land' IN ROLE writers;
CREATE ROLE "zoë o'neil" LOGIN PASSWORD 'pässword host=x' IN ROLE writers;
CREATE ROLE reader LOGIN PASSWORD 'bookworm';
CREATE ROLE trusted LOGIN PASSWORD 'never-asked';
"""
ALICE, ZOE, READER = "alice:wonder:land", "zoë o'neil:pässword host=x", "reader:bookworm"
SCHEMA = {"schema": record(id="long")}


@pytest.fixture(scope="module")
def cluster():
    with running_cluster(HBA) as running:
        with running.connect() as db:
            db.execute(ROLES)
        yield running


@pytest.fixture
def gateway(cluster):
    """It has a superuser and a good password of its own, and must lend neither to a client."""
    arguments = ["--auth", "--pool-size=2", cluster.conninfo]
    with running_gateway(*arguments, environment={"PGPASSWORD": "bookworm"}) as running:
        yield running


def test_a_login_is_needed(gateway):
    assert gateway.request("GET", "/subjects").headers["WWW-Authenticate"].startswith("Basic ")
    assert gateway.get("/", login=READER) == {}
    for login in (
        None,
        "reader:wrong",
        "reader:bookwor",
        "reader:bookwormbookworm",
        "reader:",
        ":x",
        "no:one",
    ):
        assert gateway.error("GET", "/subjects", login=login) == 401
    for header in ("Bearer token", "Basic !!!", "Basic "):
        assert gateway.error("GET", "/subjects", headers={"Authorization": header}) == 401


def test_a_role_that_the_database_trusts_is_refused(gateway):
    for login in ("postgres:anything", "trusted:never-asked"):
        assert gateway.error("GET", "/subjects", login=login) == 401
    assert "pg_hba.conf" in gateway.log


def test_monitors_need_no_login(gateway):
    assert gateway.get("/health") == {"status": "ok"}
    assert gateway.request("GET", "/metrics").status == 200


def test_grants_decide(gateway):
    assert gateway.error("POST", "/subjects/granted/versions", SCHEMA, login=READER) == 40301
    schema_id = gateway.ok("POST", "/subjects/granted/versions", SCHEMA, login=ALICE)["id"]

    assert gateway.get(f"/schemas/ids/{schema_id}", login=READER)["schema"] == SCHEMA["schema"]
    assert gateway.ok("POST", "/subjects/granted", SCHEMA, login=READER)["id"] == schema_id
    assert gateway.ok("POST", "/compatibility/subjects/granted/versions", SCHEMA, login=READER)[
        "is_compatible"
    ]
    assert gateway.error("DELETE", "/subjects/granted", login=READER) == 40301
    assert gateway.error("DELETE", "/subjects/granted", login=ALICE) == 40301
    breaking = {"schema": record(id="string")}
    assert gateway.error("POST", "/subjects/granted/versions?force=true", breaking, login=ALICE) == 40301
    assert gateway.error("PUT", "/config", {"compatibility": "NONE"}, login=READER) == 40301
    assert gateway.error("PUT", "/mode", {"mode": "READONLY"}, login=READER) == 40301


def test_logins_never_share_a_connection(cluster, gateway):
    logins = [ALICE, ZOE, READER, "alice:wrong"] * 10

    def register(number):
        return gateway.request("POST", f"/subjects/shared-{number}/versions", SCHEMA, logins[number]).status

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(register, range(len(logins)))) == [200, 200, 403, 401] * 10
    with cluster.connect() as db:
        authors = db.rows(
            "SELECT subject, registered_by FROM schema_registry.history WHERE subject ^@ 'shared'"
        )
    assert dict(authors) == {f"shared-{n}": logins[n].split(":")[0] for n in range(40) if n % 4 < 2}


def test_passwords_are_not_logged(gateway):
    gateway.get("/subjects", login=READER)
    gateway.error("GET", "/subjects", login="alice:bookworm")
    gateway.error("GET", "/subjects", login="bookworm:reader")
    assert " reader GET /subjects 200 " in gateway.log
    assert "bookworm" not in gateway.log


def test_tls(cluster, certificate):
    cert, key = certificate
    with running_gateway(
        "--auth", "--tls-cert", cert, "--tls-key", key, cluster.conninfo, ca_file=cert
    ) as tls:
        assert tls.url.startswith("https://")
        assert tls.get("/config", login=READER) == {"compatibilityLevel": "BACKWARD"}
        assert tls.error("POST", "/subjects/tls/versions", SCHEMA) == 401


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_other_addresses_than_loopback_need_auth(address):
    result = subprocess.run(
        [gateway_program(), "--listen", address], capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "not a loopback address" in result.stderr
    assert "--allow-anonymous" in result.stderr


def test_fetches_at_once_keep_to_each_logins_privileges(cluster, gateway):
    schema_id = gateway.ok("POST", "/subjects/fetched/versions", SCHEMA, login=ALICE)["id"]
    statuses = {ALICE: 200, READER: 403, "alice:wrong": 401}

    def fetch(login):
        return gateway.request("GET", f"/schemas/ids/{schema_id}", login=login).status

    assert fetch(READER) == 200
    with cluster.connect() as db, ThreadPoolExecutor(9) as threads:
        db.execute("REVOKE SELECT ON schema_registry.history FROM PUBLIC")
        db.execute("GRANT SELECT ON schema_registry.history TO alice")
        try:
            assert list(threads.map(fetch, list(statuses) * 10)) == list(statuses.values()) * 10
        finally:
            db.execute("GRANT SELECT ON schema_registry.history TO PUBLIC")

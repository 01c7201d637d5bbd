"""scripts/import-confluent, from a second gateway and from a stand-in for an older Confluent server."""

import base64
import http.server
import json
import os
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from support.database import connect
from support.gateway import record, running_gateway
from support.registry_front import BASIC, BEARER, client_certificate, running_front

V1 = record(id="long")
V2 = record(id="long", note=("string", "déjà \\ \0 \n"))
ODD_SUBJECT = "l'été/注文 \\. :x"


def run(db, *arguments, status=0, **variables):
    environment = {**os.environ, "PGDATABASE": db.info.dbname, **variables}
    command = [Path(os.environ["SERVER_BINDIR"], "import-confluent"), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def answers(gateway):
    """The reply to every read that a client could make."""
    every = "?deleted=true&subjectPrefix=:*:"
    paths = ["/subjects", "/contexts", "/config", "/mode", "/schemas", f"/schemas{every}&aliases=true"]
    for entry in gateway.get(f"/schemas{every}"):
        subject = quote(entry["subject"], safe="")
        version = f"/subjects/{subject}/versions/{entry['version']}"
        paths += [
            version,
            f"{version}?deleted=true",
            f"{version}/referencedby",
            f"/subjects/{subject}/versions",
        ]
        paths += [
            f"/{kind}/{subject}{query}"
            for kind in ("config", "mode")
            for query in ("", "?defaultToGlobal=true")
        ]
        paths.append(f"/schemas/guids/{entry['guid']}")
    for schema_id in range(1, 15):
        paths += [
            f"/schemas/ids/{schema_id}{rest}"
            for rest in ("?fetchMaxId=true", "?format=serialized", "/versions")
        ]
    return {path: gateway.request("GET", path)[::2] for path in paths}


@pytest.fixture
def source(db, template_database):
    name = f"source_{db.info.dbname}"
    db.execute(f"CREATE DATABASE {name} TEMPLATE {template_database}")
    with running_gateway(name) as running:
        running.dbname = name
        yield running
    db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def lived_in(source):
    """A registry with gaps, deletions, references, a history that its level would refuse, and settings."""
    source.ok("PUT", "/config/orders", {"compatibility": "NONE"})
    for schema in (V1, record(id="string"), record(id="bytes", x="int"), V2):
        source.register("orders", schema)
    source.ok("PUT", "/config/orders", {"compatibility": "FULL_TRANSITIVE", "normalize": True})
    for path in ("1", "3", "3?permanent=true"):
        source.ok("DELETE", f"/subjects/orders/versions/{path}")

    source.register("z-address", record("Address", city="string"))
    references = [{"name": "Address", "subject": "z-address", "version": 1}]
    source.register("a-shop", record("Shop", at="Address"), references=references)
    source.register(quote(ODD_SUBJECT, safe=""), V2, metadata={"properties": {"owner": "zoë"}})
    source.register(":.eu:orders", record(id="int"))
    source.register("gone", '"bytes"')
    source.ok("DELETE", "/subjects/gone")
    source.ok("DELETE", "/subjects/gone?permanent=true")

    source.ok("PUT", "/config/sales", {"alias": "orders"})
    source.ok("PUT", "/config/:.eu:", {"compatibility": "FORWARD"})
    source.ok("PUT", "/config/:.__GLOBAL:", {"compatibility": "FULL"})
    source.ok("PUT", "/config", {"compatibility": "BACKWARD"})
    source.ok("PUT", "/mode/a-shop", {"mode": "READONLY"})
    source.ok("PUT", "/mode/z-address?force=true", {"mode": "IMPORT"})
    return source


def test_a_copy_gives_identical_answers(db, gateway, lived_in):
    assert "imported 7 of 7 versions" in run(db, lived_in.url)
    assert answers(gateway) == answers(lived_in)
    assert "verified" in run(db, lived_in.url, "--verify")
    assert "imported 0 of 7 versions and 0 changed settings" in run(db, lived_in.url)
    assert gateway.register("new", '"float"') == lived_in.register("new", '"float"') == 10


def test_a_copy_of_the_other_formats(db, gateway, source):
    for schema_type, name, imported, schema in [
        ("JSON", "n.json", '{"minimum": 0.10}', '{"items": {"$ref": "n.json"}}'),
        ("PROTOBUF", "n.proto", "message N {}", 'import "n.proto"; message M { optional N n = 1; }'),
    ]:
        source.register(name, imported, schemaType=schema_type)
        references = [{"name": name, "subject": name, "version": 1}]
        source.register(schema_type, schema, schemaType=schema_type, references=references)
    run(db, source.url)
    assert answers(gateway) == answers(source)


def test_a_second_run_catches_up_with_a_frozen_source(db, gateway, lived_in):
    lived_in.ok("PUT", "/mode", {"mode": "READONLY"})
    run(db, lived_in.url)

    lived_in.ok("PUT", "/mode", {"mode": "READWRITE"})
    lived_in.register("late", record("Late", at="int"))
    lived_in.ok("DELETE", "/subjects/orders/versions/2")
    lived_in.ok("DELETE", "/config/orders")
    lived_in.ok("DELETE", "/mode/a-shop")
    lived_in.ok("PUT", "/mode", {"mode": "READONLY"})

    differences = run(db, lived_in.url, "--verify", status=1)
    assert 'version 1 of "late" is missing' in differences
    assert 'version 2 of "orders" differs in deleted' in differences
    assert "FULL_TRANSITIVE" in differences

    assert "imported 2 of 8 versions" in run(db, lived_in.url)
    assert answers(gateway) == answers(lived_in)


@pytest.mark.parametrize(
    ("scope", "mode"),
    [(None, "READONLY"), (":.__GLOBAL:", "IMPORT"), (":.eu:", "IMPORT"), ("orders", "READONLY")],
)
def test_a_closed_registry_is_opened_only_on_request(db, source, scope, mode):
    source.register("orders", V1)
    source.register(":.eu:orders", '"int"')
    run(db, source.url)
    db.execute("SELECT schema_registry.set_mode(%s, %s, force => true)", [scope, mode])
    source.register("orders", V2)
    source.register("late", '"long"')
    source.ok("PUT", "/mode/late", {"mode": "READWRITE"})

    modes = "SELECT schema_registry.get_mode(s) FROM unnest('{NULL,:.eu:,:.new:,orders,late}'::text[]) s"
    before = db.rows(modes)
    assert f"stays {mode}; --open" in run(db, source.url)
    assert db.rows(modes) == before
    assert db.value("SELECT count(*) FROM schema_registry.versions") == 4

    run(db, source.url, "--open")
    assert set(db.rows(modes)) == {("READWRITE",)}


def test_forbidden_global_settings_stay_as_they_are(db, gateway, source):
    source.register("orders", V1)
    source.ok("PUT", "/config/orders", {"compatibility": "NONE"})
    gateway.ok("PUT", "/config", {"compatibility": "FULL"})
    with running_front(source) as front:
        front.refusals = {f"/{kind}{s}": 403 for kind in ("config", "mode") for s in ("", "/:.__GLOBAL:")}
        assert 'not carried over: the mode of ":.:"' in run(db, front.url)
        assert gateway.get("/config") == {"compatibilityLevel": "FULL"}
        assert gateway.get("/config/orders") == {"compatibilityLevel": "NONE"}

        front.refusals["/config/orders"] = 403
        assert "HTTP 403" in run(db, front.url, status=1)


def test_retries(db, source):
    source.register("orders", V1)
    with running_front(source) as front:
        front.script = [(429, {"Retry-After": "1"}), None, (520, {}), None, "hang up"]
        assert "imported 1 of 1" in run(db, front.url)
        assert front.requests[1].time - front.requests[0].time >= 1


def test_credentials_as_confluents_clients_name_them(db, source, certificate, tmp_path):
    source.register("orders", V1)
    client = client_certificate(tmp_path)
    file = tmp_path / "client.properties"
    settings = {"ssl.ca.location": "the broker's", "schema.registry.ssl.ca.location": certificate[0]}
    lines = [f"{name} = {value}" for name, value in (BEARER.settings | settings).items()]
    file.write_text("\r\n".join([*lines, "# a comment"]), encoding="utf-8-sig")
    mutual = [f"-X{name}={value}" for name, value in client.settings.items()]

    with running_front(source, certificate, client) as front:
        front.required = BEARER.headers
        assert "imported 1 of 1" in run(db, front.url, "-F", file, *mutual)
    with running_front(source) as front:
        front.required = BASIC.headers
        run(db, front.url, *(f"-X{name}={value}" for name, value in BASIC.settings.items()))
        assert "not a supported setting" in run(db, front.url, "-Xbasic.auth.userinfo=a:b", status=1)


def test_a_dry_run_changes_nothing(db, gateway, lived_in):
    before = answers(gateway)
    assert "would import 7 of 7 versions" in run(db, "--dry-run", lived_in.url)
    assert answers(gateway) == before
    assert gateway.register("first", V1) == 1


def test_one_context(db, gateway, lived_in):
    run(db, lived_in.url, "--context", ".eu", db.info.dbname, PGDATABASE="unused")
    assert gateway.get("/subjects") == [":.eu:orders"]
    assert gateway.get("/config/:.eu:") == {"compatibilityLevel": "FORWARD"}
    run(db, lived_in.url, "--context", "eu", "--verify")
    assert "no context :.us:" in run(db, lived_in.url, "--context", "us", status=1)


def test_colliding_ids_are_reported(db, gateway, lived_in):
    gateway.register("mine", '"int"')
    gateway.register("mine-too", '"long"')
    printed = run(db, lived_in.url, status=1)
    assert 'id 1 collides: version 1 of "orders" differs from version 1 of "mine" in the database' in printed
    assert "id 2 collides" in printed
    assert gateway.get("/subjects") == ["mine", "mine-too"]


def test_more_than_a_page(db, source):
    with connect(source.dbname) as other:
        other.execute("SELECT schema_registry.register('s' || i, '\"int\"') FROM generate_series(1, 1001) i")
    printed = run(db, source.url)
    assert "read 1000 versions" in printed
    assert db.value("SELECT count(*) FROM schema_registry.versions") == 1001


def test_https(db, source, certificate):
    cert, key = certificate
    source.register("orders", V1)
    with running_gateway("--tls-cert", cert, "--tls-key", key, source.dbname) as tls:
        assert "CERTIFICATE_VERIFY_FAILED" in run(db, tls.url, status=1)
        assert "could not read certificates" in run(db, tls.url, "--ca-file", key, status=1)
        assert "imported 1 of 1" in run(db, tls.url, "--ca-file", cert)


def test_mistakes(db, source):
    assert "must start with http" in run(db, "registry:8081", status=1)
    assert "HTTP 404" in run(db, f"{source.url}/wrong", status=1)
    db.execute("DROP EXTENSION schema_registry")
    assert "CREATE EXTENSION" in run(db, source.url, status=1)


class OlderServer(http.server.BaseHTTPRequestHandler):
    """Like Confluent 7: no GUIDs, no type for Avro, no mark on deleted versions, ids for each context.

    It also wants a login, gives pages of two, and turns the first request away as too many.
    """

    LOGIN = "key:s3cr:t@"
    VERSIONS = [
        {"subject": "keys", "version": 1, "id": 1, "schema": '"string"'},
        {"subject": "orders", "version": 1, "id": 4, "schema": record("my-app.Order", id=("long", None))},
        {"subject": "orders", "version": 3, "id": 6, "schema": V1},
        {"subject": ":.eu:keys", "version": 1, "id": 1, "schema": '"long"'},
    ]
    DELETED = [VERSIONS[1]]
    REPLIES = {
        "/contexts": [".", ".eu"],
        "/config": {"compatibilityLevel": "FULL"},
        "/config/orders": {"compatibilityLevel": "NONE", "aliasForDeks": "keys"},
        "/mode": {"mode": "READWRITE"},
        "/mode/keys": {"mode": "FORWARD"},
        "/schemas/ids/6": {"schema": V1, "maxId": 40},
    }

    def answer(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), dict(parse_qsl(url.query))
        if self.headers["Authorization"] != "Basic " + base64.b64encode(self.LOGIN.encode()).decode():
            return 401, {"error_code": 401}
        if not self.server.warmed_up:
            self.server.warmed_up = True
            return 429, {"error_code": 429}
        if path == "/schemas":
            matches = [
                entry
                for entry in self.VERSIONS
                if entry["subject"].startswith(query.get("subjectPrefix", ""))
                and (query.get("deleted") == "true" or entry not in self.DELETED)
            ]
            return 200, matches[int(query["offset"]) :][:2]
        return (200, self.REPLIES[path]) if path in self.REPLIES else (404, {"error_code": 40401})

    def do_GET(self):
        status, body = self.answer()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def older_url():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), OlderServer) as server:
        server.warmed_up = False
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_older_server(db, gateway, older_url):
    printed = run(db, older_url, "--user", "key", "--context", ".", REGISTRY_PASSWORD="s3cr:t@")
    assert 'not carried over: aliasForDeks = "keys" of "orders"' in printed
    assert 'not carried over: mode = FORWARD of "keys"' in printed

    assert gateway.get("/subjects/orders/versions?deleted=true&deletedAsNegative=true") == [-1, 3]
    assert gateway.get("/schemas/ids/4")["schema"] == OlderServer.VERSIONS[1]["schema"]
    assert gateway.get("/config") == {"compatibilityLevel": "FULL"}
    assert gateway.get("/config/orders") == {"compatibilityLevel": "NONE"}
    assert gateway.register("orders", V1) == 6
    assert gateway.register("orders", V2) == 41


def test_contexts_whose_ids_collide(db, gateway, older_url):
    printed = run(db, older_url, "--user", OlderServer.LOGIN, status=1)
    assert 'id 1 collides: version 1 of ":.eu:keys" differs from version 1 of "keys" in the source' in printed
    assert gateway.get("/subjects") == []

    run(db, older_url.replace("//", "//key:s3cr%3At%40@"), "--context", ".eu")
    assert gateway.get("/schemas/ids/1")["schema"] == '"long"'


def test_a_wrong_password_is_not_shown(db, older_url):
    printed = run(db, older_url.replace("//", "//key:hunter2@"), status=1)
    assert "HTTP 401" in printed
    assert "hunter2" not in printed

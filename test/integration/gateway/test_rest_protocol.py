"""The program and its HTTP: options, content types, bad requests, and monitoring."""

import re
import subprocess

import pytest
from support.gateway import MEDIA_TYPE, gateway_program, running_gateway

REGISTER = "/subjects/keys/versions"
BODY = b'{"schema": "\\"string\\""}'
MEGABYTE = 1 << 20


def run(*arguments):
    return subprocess.run([gateway_program(), *arguments], capture_output=True, text=True, timeout=60)


def test_help_and_version(db):
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'schema_registry'")
    assert run("--version").stdout == f"schema-registry-gateway {version}\n"
    assert "--listen=HOST:PORT" in run("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--listen", "8081"], "HOST:PORT"),
        (["--listen", "127.0.0.1:65536"], "HOST:PORT"),
        (["--pool-size", "0"], "--pool-size must be a number"),
        (["--tls-key", "key.pem"], "must be given together"),
        (["--tls-cert", "missing.pem", "--tls-key", "missing.pem"], 'could not open "missing.pem"'),
        (["--tls-cert", __file__, "--tls-key", __file__], "could not start serving with certificate"),
        (["dbname=a", "password=hunter2"], "too many arguments"),
        (["password=hunter2 nonsense"], "not a valid connection string"),
        (["--unheard-of"], "--help"),
    ],
)
def test_a_mistaken_command_line(arguments, complaint):
    result = run("--listen", "127.0.0.1:0", *arguments)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert "hunter2" not in result.stderr


def test_a_port_in_use(gateway):
    assert "could not listen on" in run("--listen", f"127.0.0.1:{gateway.port}").stderr


def test_libpq_environment_variables(db):
    db.execute("SELECT schema_registry.register('here', '\"int\"')")
    with running_gateway(environment={"PGDATABASE": db.info.dbname}) as gateway:
        assert gateway.get("/subjects") == ["here"]


def test_a_database_without_the_extension(db, gateway):
    db.execute("DROP EXTENSION schema_registry")
    reply = gateway.request("GET", "/subjects")
    assert (reply.status, "CREATE EXTENSION" in reply.json["message"]) == (500, True)
    assert gateway.error("GET", "/health") == 503

    db.execute("CREATE EXTENSION schema_registry")
    assert gateway.get("/subjects") == []


def test_content_types(gateway):
    def reply_type(**headers):
        return gateway.request("GET", "/subjects", headers=headers).headers["Content-Type"]

    assert reply_type() == reply_type(Accept="*/*") == reply_type(Accept="text/html, */*; q=.2") == MEDIA_TYPE
    assert reply_type(Accept=f"{MEDIA_TYPE}; q=0.5, application/json") == "application/json"
    assert gateway.error("GET", "/subjects", headers={"Accept": "text/html"}) == 406

    for media_type in ("application/vnd.schemaregistry+json", "application/json"):
        assert reply_type(Accept=media_type) == media_type
    for media_type in ("application/vnd.schemaregistry+json", "Application/JSON; charset=utf-8"):
        assert gateway.ok("POST", REGISTER, BODY, headers={"Content-Type": media_type})["id"] == 1
    assert gateway.ok("POST", REGISTER, BODY, headers={"Content-Type": "application/octet-stream"})["id"] == 1
    assert gateway.error("POST", REGISTER, BODY, headers={"Content-Type": "text/plain"}) == 415


def test_paths_and_methods(gateway):
    assert gateway.get("//subjects/") == []
    assert gateway.request("HEAD", "/subjects")[::2] == (200, "")
    for path in ("/nowhere", "/subjects" + "/x" * 50, "/schemas/ids/one", "/schemas/ids/99999999999"):
        assert gateway.error("GET", path) == 404
    assert gateway.error("PUT", REGISTER, BODY) == 405
    assert gateway.request("PATCH", REGISTER).headers["Allow"] == "GET, POST"
    assert gateway.error("GET", "/subjects/%FF/versions") == 400


def test_bad_bodies(gateway):
    malformed = [b'{"schema": ', b"[]", b"null", b'{"schema": "\xff"}', b"[" * 100000, BODY + b"x"]
    mistyped = [{"schema": {"type": "int"}}, {"references": {}}, {"id": 1 << 40}, {"metadata": []}]
    for body in malformed + mistyped:
        assert gateway.error("POST", REGISTER, body) == 400
    assert "line 2, column 10" in gateway.request("POST", REGISTER, b'{\n"schema" 1}').json["message"]
    assert gateway.error("POST", REGISTER, b"") == 422
    assert gateway.error("POST", REGISTER, {"schema": '"int"\0'}) == 42201
    assert (
        gateway.error("POST", REGISTER, {"schema": '"int"', "metadata": {"properties": {"a": "\0"}}}) == 42201
    )
    assert gateway.get("/subjects") == []


def test_a_body_as_an_editor_saves_it(gateway):
    assert gateway.ok("POST", REGISTER, b"\xef\xbb\xbf" + BODY + b"\r\n")["schema"] == '"string"'
    assert gateway.ok("POST", REGISTER, iter([BODY[:5], BODY[5:]]))["id"] == 1


def test_the_log_has_a_line_a_request(gateway):
    gateway.get("/subjects?deleted=true")
    gateway.error("GET", "/subjects/a%0Ab/versions")
    line = r"\d{4}-\d\d-\d\dT[\d:.]+Z 127\.0\.0\.1 - GET %s [\d.]+ms\n"
    assert re.fullmatch(line % "/subjects 200" + line % "/subjects/a%0Ab/versions 404", gateway.log)


def test_health_and_metrics(gateway):
    assert gateway.get("/health") == {"status": "ok"}
    for schema_id in (1, 2):
        gateway.error("GET", f"/schemas/ids/{schema_id}")

    reply = gateway.request("GET", "/metrics")
    lines = [line.removeprefix("schema_registry_gateway_") for line in reply.text.splitlines()]
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert 'requests_total{method="GET",route="/schemas/ids/{id}",status="404"} 2' in lines
    assert 'request_duration_seconds_bucket{le="+Inf"} 3' in lines
    assert "pool_busy 0" in lines

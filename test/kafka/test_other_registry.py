"""--registry, beside our own gateway on a second database, with a mock in front for the failures."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from support.database import connect
from support.framed import Writer, header, optional, record
from support.gateway import running_gateway
from support.kafka_program import run_once
from support.real_sinks import count, run_sinks, running_sinks, stop_reason, wait_for
from support.registry import Registry, ref
from support.registry_front import BASIC, BEARER, client_certificate, running_front

V1, V2 = record(n="long"), record(n="long", note=optional("string"))
HISTORY = """SELECT subject, version, schema_id, guid, format, definition, refs, deleted
             FROM schema_registry.history ORDER BY 1, 2"""
STATUS = "SELECT state, rejected, error FROM schema_registry.sink_status"


@pytest.fixture
def theirs(db, template_database):
    """The other registry's database. Its ids are not those that ours would give out."""
    name = f"other_{db.info.dbname}"
    db.execute(f"CREATE DATABASE {name} TEMPLATE {template_database}")
    with connect(name) as connection:
        Registry(connection).set_next_id(100)
        yield connection
    db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def gateway(theirs):
    with running_gateway(theirs.info.dbname) as running:
        yield running


@pytest.fixture
def front(gateway):
    with running_front(gateway) as running:
        yield running


@pytest.fixture
def numbered(theirs, topic):
    return Writer(theirs, V1, f"{topic}-value")


@pytest.fixture
def sink(registry, topic):
    return lambda mode="append", **options: registry.create_sink(
        "events", f"{{{topic}}}", mode=mode, **options
    )


@pytest.fixture
def follow(broker, db, front):
    return lambda *options, **how: run_sinks(broker, db.info.dbname, "--registry", front.url, *options, **how)


@pytest.fixture
def following(broker, db, front):
    return lambda: running_sinks(broker.address, db.info.dbname, "--registry", front.url)


def arguments(settings):
    return [f"-X{name}={value}" for name, value in settings.items()]


def guid_header(db, schema_id):
    return b"\1" + db.value("SELECT guid FROM schema_registry.schemas WHERE id = %s", schema_id).bytes


def test_an_empty_database_gets_a_table(broker, db, theirs, topic, registry, numbered, sink, follow):
    newer = Writer(theirs, V2, f"{topic}-value")
    expected = theirs.rows(HISTORY)
    Writer(theirs, record(other="int"), "unrelated")
    broker.send(topic, [numbered(n=1), newer(n=2, note="b")])
    sink()
    follow()
    assert db.rows("SELECT n, note FROM events ORDER BY 1") == [(1, None), (2, "b")]
    assert db.rows(HISTORY) == expected
    assert {registry.get_mode(scope) for scope in (None, ":.new:", f"{topic}-value")} == {"IMPORT"}


def test_a_framed_key_is_recognised(broker, db, theirs, topic, numbered, sink, follow):
    key = Writer(theirs, record("Key", id="int"), f"{topic}-key")
    broker.send(topic, [{"key": key(id=n % 2), "value": numbered(n=n)} for n in range(4)])
    sink("upsert")
    follow()
    assert db.rows("SELECT id, n FROM events ORDER BY 1") == [(0, 2), (1, 3)]


@pytest.mark.parametrize("mode", ["log", "append"])
def test_references_and_a_guid_in_a_header(broker, db, theirs, topic, registry, sink, follow, mode):
    other, subject = Registry(theirs), f"{topic}-value"
    other.register("l'été/cents?.proto", 'syntax = "proto3"; message Cents { int32 n = 1; }', "PROTOBUF")
    money = 'syntax = "proto3"; import "c.proto"; message Money { Cents cents = 1; }'
    other.register("money", money, "PROTOBUF", [ref("c.proto", "l'été/cents?.proto")])
    order = 'syntax = "proto3"; import "m.proto"; message Order { Money total = 1; }'
    order_id = other.register(subject, order, "PROTOBUF", [ref("m.proto", "money")])
    headers = {"__value_schema_id": guid_header(theirs, order_id) + b"\0"}
    broker.send(topic, [{"value": bytes.fromhex("0a040a020807"), "headers": headers}])

    sink(mode)
    follow()
    if mode == "log":
        registry.create_view("orders", "events", "value", subject)
    assert db.value(f"SELECT total FROM {'orders' if mode == 'log' else 'events'}") == {"cents": {"n": 7}}
    assert db.rows(HISTORY) == theirs.rows(HISTORY)


def test_a_log_sink_takes_only_its_own_of_the_subjects_that_share_an_id(
    broker, db, theirs, topic, numbered, sink, follow
):
    keys = [Writer(theirs, "string", subject) for subject in ("a-key", f"{topic}-key", "z-key")]
    broker.send(topic, [{"key": header(keys[0].id) + b"\2k", "value": numbered(n=1)}, b"plain text"])
    sink("log")
    follow()
    assert [row[0] for row in db.rows(HISTORY)] == [f"{topic}-key", f"{topic}-value"]
    assert count(db, "events") == 2


def test_a_subject_in_a_context(broker, db, theirs, topic, sink, follow):
    numbered = Writer(theirs, V1, ":.eu:orders")
    broker.send(topic, [numbered(n=1)])
    sink("log", subject=":.eu:orders")
    follow()
    assert db.value("SELECT schema_registry.decode(value) FROM events") == {"n": 1}
    assert db.rows(HISTORY) == theirs.rows(HISTORY)


def test_versions_arrive_without_any_record(db, theirs, topic, numbered, sink, following):
    sink()
    with following():
        wait_for(db, lambda: db.value("SELECT to_regclass('events')"))
        Writer(theirs, V2, f"{topic}-value")
        Registry(theirs).delete_version(f"{topic}-value", 1)
        wait_for(db, lambda: db.rows(HISTORY) == theirs.rows(HISTORY))


def test_records_wait_while_the_other_registry_is_down(
    broker, db, theirs, topic, front, numbered, sink, following
):
    """The records are old enough to be rejected for an id that is really unknown."""
    old = int(time.time() - 3600) * 1000
    sink()
    with following():
        broker.send(topic, [numbered(n=1)])
        wait_for(db, lambda: count(db, "events") == 1)
        front.outage = 503, {}
        newer = Writer(theirs, V2, f"{topic}-value")
        broker.send(
            topic, [{"value": v, "timestamp": old} for v in (numbered(n=2), newer(n=3), numbered(n=4))]
        )

        wait_for(db, lambda: front.url in (db.rows(STATUS)[0][2] or ""))
        db.execute(
            "UPDATE schema_registry_kafka.offsets SET waiting_since = waiting_since - interval '1 hour'"
        )
        for fault, reason in [((404, {}), "HTTP 404"), ("hang up", "could not reach")]:
            front.outage = fault
            wait_for(db, lambda reason=reason: reason in (db.rows(STATUS)[0][2] or ""))
        assert (db.rows(STATUS)[0][:2], count(db, "events")) == (("waiting", 0), 2)

        front.outage = None
        wait_for(db, lambda: count(db, "events") == 4 and db.rows(STATUS) == [("running", 0, None)])


@pytest.mark.parametrize("by_guid", [False, True])
def test_a_known_schema_that_has_joined_the_subject_waits_too(
    broker, db, theirs, topic, registry, front, numbered, sink, follow, following, by_guid
):
    """Read by the version before, its new field would be lost."""
    first = broker.new_topic()
    broker.send(first, [Writer(theirs, V2, f"{first}-value")(n=0)])
    broker.send(topic, [numbered(n=1)])
    registry.create_sink("first", f"{{{first}}}")
    sink()
    follow()
    registry.drop_sink("first")

    front.outage = 503, {}
    front.requests.clear()
    newer = Writer(theirs, V2, f"{topic}-value")
    prefix = guid_header(theirs, newer.id) if by_guid else header(newer.id)
    broker.send(topic, [prefix + newer.payload({"n": 2, "note": "new"})])
    with following():
        wait_for(db, lambda: sum(r.path.startswith("/schemas/") for r in front.requests) > 3)
        assert count(db, "events") == 1
        front.outage = None
        wait_for(db, lambda: count(db, "events") == 2)
    assert db.rows("SELECT n, note FROM events ORDER BY 1") == [(1, None), (2, "new")]


def test_ids_and_guids_of_other_subjects_are_read(broker, db, theirs, topic, numbered, sink, follow):
    stranger, by_guid = Writer(theirs, V2, "elsewhere"), Writer(theirs, record(n="int"), "yonder")
    broker.send(topic, [stranger(n=1), guid_header(theirs, by_guid.id) + b"\4", stranger(n=3)])
    sink()
    follow()
    assert db.rows("SELECT n FROM events ORDER BY 1") == [(1,), (2,), (3,)]


def test_a_subject_that_neither_registry_has(broker, topic, front, numbered, sink, follow):
    broker.send(topic, [numbered(n=1)])
    sink(subject="misspelt")
    assert 'subject "misspelt"' in follow(status=1)
    assert len(front.requests) < 30


def test_an_id_that_neither_registry_has_is_rejected(broker, db, topic, numbered, sink, follow):
    values = [numbered(n=1), header(7) + b"\2", header(2**32 - 1), numbered(n=2)]
    broker.send(topic, [{"value": value, "timestamp": int(time.time() - 3600) * 1000} for value in values])
    sink()
    follow()
    assert db.rows("SELECT n FROM events ORDER BY 1") == [(1,), (2,)]
    assert db.rows('SELECT "offset" FROM events_rejects ORDER BY 1') == [(1,), (2,)]


def test_every_thread_honours_retry_after(broker, db, topic, front, numbered, sink, follow):
    broker.send(topic, [numbered(n=1)])
    sink()
    front.script = [(429, {"Retry-After": "2"}), (500, {})]
    follow()
    assert count(db, "events") == 1
    # The sink and the watcher may each have had one request under way.
    assert front.requests[2].time - front.requests[0].time >= 2


@pytest.mark.parametrize("mode", ["log", "append"])
def test_an_id_that_means_another_schema_here_stops_the_sink(
    broker, db, topic, registry, front, numbered, sink, follow, mode
):
    registry.set_next_id(numbered.id)
    assert Writer(db, record(cents="long"), f"{topic}-value").id == numbered.id
    registry.set_mode(":.__GLOBAL:", "IMPORT", force=True)
    broker.send(topic, [numbered(n=1)])
    sink(mode)
    follow(status=1)
    assert front.url in stop_reason(db) and "id 100 already belongs to a different schema" in stop_reason(db)
    assert count(db, "events") == count(db, "events_rejects") == 0


def test_an_id_that_means_another_schema_in_the_sinks_context(
    broker, db, theirs, topic, registry, front, numbered, sink, follow
):
    """Confluent numbers each context by itself."""
    broker.send(topic, [numbered(n=1)])
    sink("log")
    follow()
    front.replies = {
        "/schemas/ids/100/versions": [{"subject": ":.eu:orders", "version": 1}],
        "/subjects/:.eu:orders/versions/1": {"id": 100, "version": 1, "schema": '"int"'},
    }
    registry.create_sink("eu", f"{{{topic}}}", subject=":.eu:orders")
    follow(status=1)
    assert "id 100 already belongs" in stop_reason(db) and count(db, "eu") == 0


def test_a_guid_that_has_another_id_here(broker, db, topic, registry, numbered, sink, follow):
    registry.register("mine", json.dumps(V1))
    registry.set_mode(":.__GLOBAL:", "IMPORT", force=True)
    broker.send(topic, [guid_header(db, 1) + numbered.payload({"n": 1})])
    sink()
    follow()
    assert db.rows("SELECT n FROM events") == [(1,)]


def test_moving_for_good(broker, db, theirs, topic, registry, gateway, numbered, sink, follow):
    broker.send(topic, [numbered(n=1)])
    sink()
    follow()
    broker.send(topic, [Writer(theirs, V2, f"{topic}-value")(n=2)])
    Registry(theirs).set_mode(None, "READONLY")
    for options in [], ["--verify"]:
        command = [
            Path(os.environ["SERVER_BINDIR"], "import-confluent"),
            *options,
            gateway.url,
            db.info.dbname,
        ]
        subprocess.run(command, check=True)
    run_sinks(broker, db.info.dbname)
    assert count(db, "events") == 2
    registry.set_mode(None, "READWRITE")
    assert registry.register("new", '"int"') == 102


def test_a_role_must_be_an_admin(broker, db, topic, registry, numbered, sink, follow, monkeypatch):
    role = f"role_{topic}"
    broker.send(topic, [numbered(n=1)])
    db.execute(f"CREATE ROLE {role} LOGIN; GRANT CREATE ON SCHEMA public TO {role}")
    try:
        sink(owner=role)
        monkeypatch.setenv("PGUSER", role)
        assert "grant_admin" in follow(status=1)
        registry.grant_admin(role)
        follow()
        assert count(db, "events") == 1
    finally:
        db.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_a_version_number_that_was_used_again(broker, db, theirs, topic, registry, numbered, sink, follow):
    subject = f"{topic}-value"
    broker.send(topic, [numbered(n=1)])
    sink()
    follow()
    for permanent in False, True:
        Registry(theirs).delete_subject(subject, permanent)
    broker.send(topic, [Writer(theirs, V2, subject)(n=2), numbered(n=3)])
    follow(status=1)
    assert "already has schema id 100" in stop_reason(db) and "delete_version" in stop_reason(db)

    for permanent in False, True:
        registry.delete_version(subject, 1, permanent)
    registry.resume_sink("events")
    follow()
    assert db.rows("SELECT n FROM events ORDER BY 1") == [(1,), (2,), (3,)]


@pytest.mark.parametrize("scope", [":.__GLOBAL:", ":.eu:", "mine"])
def test_a_registry_that_gives_out_ids_is_refused(db, registry, front, follow, scope):
    registry.register("mine", json.dumps(V1))
    registry.set_mode(":.__GLOBAL:", "IMPORT", force=True)
    registry.set_mode(scope, "READWRITE")
    assert f'while "{scope}" is in READWRITE mode' in follow(status=1)
    assert front.requests == [] and len(db.rows(HISTORY)) == 1


def test_basic_credentials(broker, db, theirs, topic, front, numbered, sink, follow):
    front.required = BASIC.headers
    broker.send(topic, [numbered(n=1)])
    sink()
    wrong, right = (front.url.replace("//", f"//key:{password}@") for password in ("wr0ng", "s3%3Acr=t"))
    with running_sinks(broker.address, db.info.dbname, "--registry", wrong) as program:
        wait_for(db, lambda: "HTTP 401" in (db.rows(STATUS)[0][2] or ""))
        assert "wr0ng" not in program.log + db.rows(STATUS)[0][2]

    follow(*arguments(BASIC.settings))
    broker.send(topic, [Writer(theirs, V2, f"{topic}-value")(n=2)])
    run_sinks(broker, db.info.dbname, "--registry", right)
    assert count(db, "events") == 2


def test_a_token_a_private_ca_and_a_client_certificate(
    broker, db, topic, gateway, numbered, sink, secure_listener, tmp_path
):
    client = client_certificate(tmp_path)
    file = tmp_path / "client.properties"
    file.write_text(
        "".join(f"{name}={value}\n" for name, value in (BEARER.settings | client.settings).items())
    )
    broker.send(topic, [numbered(n=1)])
    sink()
    with running_front(gateway, [secure_listener.keystore], client) as front:
        front.required = BEARER.headers
        options = "--registry", front.url, "-F", file
        with running_sinks(broker.address, db.info.dbname, *options):
            wait_for(db, lambda: "certificate" in (db.rows(STATUS)[0][2] or ""))
        assert front.requests == []
        run_sinks(
            broker,
            db.info.dbname,
            *options,
            f"-Xschema.registry.ssl.ca.location={secure_listener.certificate}",
        )
    assert count(db, "events") == 1


def test_mistakes(broker, db, front):
    db.execute("DROP EXTENSION schema_registry")
    for options, message in [
        (["--registry", "127.0.0.1:1"], "starts with http"),
        (["--registry", front.url, "-Xbearer.auth.credentials.source=OAUTHBEARER"], "is not supported"),
        (["--registry", front.url], "run CREATE EXTENSION"),
    ]:
        done = run_once("-b", broker.address, *options, db.info.dbname)
        assert done.returncode == 1 and message in done.stderr

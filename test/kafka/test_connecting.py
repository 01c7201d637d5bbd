"""TLS and SASL, and what the program says when it cannot get at a topic."""

import re

import pytest
from support.kafka_broker import free_port
from support.real_sinks import count, running_sinks, wait_for
from support.waiting import wait_until

PROMISED_SECONDS = 15


@pytest.fixture
def sink(broker, registry, topic):
    broker.send(topic, [b"one", b"two"])
    registry.create_sink("events", f"{{{topic}}}")


@pytest.fixture
def log_in(db, secure_listener, tmp_path):
    """Starts the program with a file of settings that are right, but for those given."""

    def start(changes):
        settings = {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": secure_listener.certificate,
            "sasl.mechanism": "PLAIN",
            "sasl.username": secure_listener.user,
            "sasl.password": secure_listener.password,
        } | changes
        path = tmp_path / "kafka.conf"
        path.write_text("".join(f"{name}={value}\n" for name, value in settings.items() if value))
        return running_sinks(f"127.0.0.1:{secure_listener.port}", db.info.dbname, "-F", path)

    return start


def assert_names_cause(db, program, cause):
    def status():
        return db.value("SELECT coalesce(max(error), '') FROM schema_registry.sink_status")

    wait_until(lambda: re.search(cause, program.log), PROMISED_SECONDS)
    wait_for(db, lambda: re.search(cause, status()))
    assert db.rows("SELECT DISTINCT state FROM schema_registry.sink_status") == [("waiting",)]


def test_sasl_plain_over_tls(db, sink, log_in, secure_listener):
    with log_in({}) as program:
        wait_for(db, lambda: count(db, "events") == 2)
        assert secure_listener.password not in program.log


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"sasl.password": "open barley"}, "Invalid username or password"),
        ({"ssl.ca.location": None}, "certificate"),
        ({"security.protocol": "PLAINTEXT"}, "security.protocol"),
        ({"sasl.mechanism": "SCRAM-SHA-256"}, "SCRAM"),
    ],
    ids=["password", "certificate", "plaintext", "scram"],
)
def test_a_failed_login_is_explained(db, sink, log_in, changes, cause):
    with log_in(changes) as program:
        assert_names_cause(db, program, cause)
        assert "open barley" not in program.log


def test_a_wrong_address_is_named(db, sink):
    address = f"127.0.0.1:{free_port()}"
    with running_sinks(address, db.info.dbname) as program:
        assert_names_cause(db, program, f"{address}.*refused")


def test_a_missing_topic_is_named_and_read_once_it_exists(broker, db, registry):
    registry.create_sink("events", "{not_yet}", start="latest")
    with running_sinks(broker.address, db.info.dbname) as program:
        assert_names_cause(db, program, "not_yet")
        broker.create_topics(["not_yet"])
        broker.send("not_yet", [b"first"])
        wait_for(db, lambda: count(db, "events") == 1)
        wait_for(
            db, lambda: db.rows("SELECT state, error FROM schema_registry.sink_status") == [("running", None)]
        )

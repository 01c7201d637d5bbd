"""TLS and SASL, and what the program says when it cannot get at a topic."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from confluent_kafka import libversion
from support.kafka_broker import free_port
from support.real_sinks import count, running_sinks, wait_for
from support.waiting import wait_until

PROMISED_SECONDS = 15

ADD_SCRAM_USER = """
import sys
from confluent_kafka.admin import *
address, user, password = sys.argv[1:]
admin = AdminClient({"bootstrap.servers": address})
kind = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096)
change = UserScramCredentialUpsertion(user, kind, password.encode())
admin.alter_user_scram_credentials([change])[user].result()
"""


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
    ],
    ids=["password", "certificate", "plaintext"],
)
def test_a_failed_login_is_explained(db, sink, log_in, changes, cause):
    with log_in(changes) as program:
        assert_names_cause(db, program, cause)
        assert "open barley" not in program.log


def test_scram_works_with_a_newer_librdkafka_and_the_old_one_says_so(
    broker, db, sink, log_in, secure_listener, monkeypatch
):
    """conda-forge's Python client brings a current librdkafka."""
    python = Path(os.environ.get("CLIENT_PYTHON", "/usr/bin/python3"))
    if not (newer := python.parents[1] / "lib/librdkafka.so.1").exists():
        pytest.skip("CLIENT_PYTHON does not name conda-forge's interpreter")
    account = [broker.address, secure_listener.user, secure_listener.password]
    subprocess.run([python, "-c", ADD_SCRAM_USER, *account], check=True)

    if libversion()[1] < 0x020601FF:
        with log_in({"sasl.mechanism": "SCRAM-SHA-256"}) as program:
            assert_names_cause(db, program, "librdkafka 2.6.1 or later")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(newer.parent))
    with log_in({"sasl.mechanism": "SCRAM-SHA-256"}):
        wait_for(db, lambda: count(db, "events") == 2)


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

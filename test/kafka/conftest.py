"""One broker serves all of these tests, because a JVM is slow to start."""

import subprocess
from typing import NamedTuple

import pytest
from support.debezium import new_source
from support.framed import Writer, record
from support.kafka_broker import free_port, running_broker
from support.kafka_connect import running_tcp_server, running_worker

SETTINGS = {
    "message.max.bytes": 32 << 20,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.backoff.ms": 200,
    "log.initial.task.delay.ms": 0,
    "log.retention.check.interval.ms": 200,
}


class SecureListener(NamedTuple):
    port: int
    certificate: str
    keystore: str
    user: str = "shop"
    password: str = "open sesame"

    @property
    def settings(self):
        security = "org.apache.kafka.common.security"
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.keystore,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{security}.plain.PlainLoginModule required user_{self.user}="{self.password}";'
            ),
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": (
                f"{security}.scram.ScramLoginModule required;"
            ),
        }


@pytest.fixture(scope="session")
def secure_listener(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1,DNS:localhost -out cert.pem -keyout key.pem"
    )
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    certificate, keystore = directory / "cert.pem", directory / "keystore.pem"
    keystore.write_text((directory / "key.pem").read_text() + certificate.read_text())
    return SecureListener(free_port(), str(certificate), str(keystore))


@pytest.fixture(scope="session")
def broker(secure_listener):
    with running_broker(SETTINGS | secure_listener.settings, secure_listener.port) as running:
        yield running


@pytest.fixture
def topic(broker):
    return broker.new_topic()


@pytest.fixture
def numbered(db, topic):
    """numbered(n=7) is a message of the topic's subject."""
    return Writer(db, record(n="long"), f"{topic}-value")


@pytest.fixture(scope="session")
def worker(broker):
    with running_worker(broker) as running:
        yield running


@pytest.fixture(scope="session")
def source_server():
    with running_tcp_server(wal_level="logical", max_replication_slots=100, fsync="off") as server:
        yield server


@pytest.fixture
def source(broker, worker, source_server, gateway):
    with new_source(broker, worker, source_server, gateway.url) as created:
        yield created

"""schema-registry-kafka against librdkafka's mock cluster."""

import pytest
from support.mock_kafka import mock_kafka


@pytest.fixture
def kafka():
    with mock_kafka() as cluster:
        yield cluster


@pytest.fixture
def arguments(kafka, db):
    """The program's usual arguments. The mock's rebalances take as long as the session timeout."""
    quick = ["session.timeout.ms=3000", "heartbeat.interval.ms=300", "topic.metadata.refresh.interval.ms=200"]
    return ["-b", kafka.brokers, *(f"-X{setting}" for setting in quick), db.info.dbname]

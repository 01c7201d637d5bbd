"""Debezium's JDBC sink on Kafka Connect, with the fastest settings that were found."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaException, TopicPartition
from gateway import running_gateway
from sink_rig import Rig
from support.kafka_connect import avro_converters, running_worker
from workloads import NESTED, Workload

SECONDS = 5
BATCH = 5000
SETTINGS = {
    "tasks.max": 1,
    "batch.size": BATCH,
    "consumer.override.max.poll.records": BATCH,
    "consumer.override.max.partition.fetch.bytes": 8 << 20,
    "dialect.postgres.unnest.insert.enabled": True,
    "schema.evolution": "basic",
}
UPSERT = {"insert.mode": "upsert", "primary.key.mode": "record_key", "use.reduction.buffer": True}

# It has no column type for a record, so it gets less to do than our sink.
WITHOUT_NESTING = {
    "transforms": "drop,flatten",
    "transforms.drop.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
    "transforms.drop.exclude": "lines,labels",
    "transforms.flatten.type": "org.apache.kafka.connect.transforms.Flatten$Value",
    "transforms.flatten.delimiter": "_",
}


@dataclass(frozen=True)
class JdbcSink:
    rig: Rig
    worker: Any
    registry_url: str

    def rate(self, topic: str, workload: Workload, rows: int, upsert: bool = False) -> float:
        """Records a second, from its first batch until it has written all or SECONDS have passed."""
        name = f"jdbc-{uuid.uuid4().hex}"
        settings = {
            "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
            "connection.url": f"jdbc:postgresql://127.0.0.1:{self.rig.server.port}/postgres?reWriteBatchedInserts=true",
            "connection.username": "postgres",
            "connection.password": self.rig.server.password,
            "topics": topic,
            "collection.name.format": "events",
            **avro_converters(self.registry_url),
            **SETTINGS,
            **(UPSERT if upsert else {}),
            **(WITHOUT_NESTING if workload is NESTED else {}),
        }
        self.rig.db.execute("CHECKPOINT")
        with self.rig.broker.consumer(f"connect-{name}") as group, self.worker.connector(name, settings):
            written = 0
            start = now = time.perf_counter()
            while written < rows and now - start < SECONDS:
                time.sleep(0.05)
                before = written
                # A broker's first group has no coordinator for a moment.
                with suppress(KafkaException):
                    written = group.committed([TopicPartition(topic, 0)], 60)[0].offset
                now = time.perf_counter()
                if written <= 0:
                    self.worker.check(name)
                    start = now
                elif written > before:
                    rate = written / (now - start)
        self.rig.drop_tables()
        return rate


@contextmanager
def running_jdbc_sink(rig: Rig) -> Iterator[JdbcSink]:
    """The worker commits offsets often, because they are how its progress is read."""
    with (
        running_gateway(rig.server.conninfo()) as (url, _),
        running_worker(rig.broker, {"offset.flush.interval.ms": 100}) as worker,
    ):
        yield JdbcSink(rig, worker, url)

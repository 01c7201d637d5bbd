"""A database whose changes Debezium sends to Kafka."""

import contextlib
import uuid

from support.kafka_broker import SECONDS
from support.kafka_connect import avro_converters
from support.waiting import wait_until

# What docs/kafka.md asks for.
ADVISED_SETTINGS = {
    "interval.handling.mode": "string",
    "skipped.operations": "none",
}


class Source:
    """Its name is also that of its database, its slot and its connector, and the prefix of its topics."""

    def __init__(self, name, db, broker, worker, settings):
        self.name = name
        self.db = db
        self.broker = broker
        self.worker = worker
        self.settings = settings

    def topic(self, table):
        return f"{self.name}.public.{table}"

    @contextlib.contextmanager
    def captured(self, tables, partitions=1, settings=None):
        """The block begins once the snapshot is over."""
        self.broker.create_topics([self.topic(table) for table in tables], partitions)
        with self.worker.connector(self.name, self.settings | (settings or {})):
            streaming = "SELECT count(*) FROM pg_stat_replication WHERE state IN ('catchup', 'streaming')"
            self.wait_until(lambda: self.db.value(streaming))
            yield

    def wait_until(self, condition):
        wait_until(lambda: self.worker.check(self.name) or condition(), SECONDS)

    def wait_until_sent(self):
        """Debezium keeps the order of commits, so a change of the table "mark" comes after all others."""
        topic = self.topic("mark")
        end = self.broker.watermarks(topic)[1]
        self.db.execute("INSERT INTO mark DEFAULT VALUES")
        self.wait_until(lambda: self.broker.watermarks(topic)[1] > end)


@contextlib.contextmanager
def new_source(broker, worker, server, registry_url):
    name = f"s{uuid.uuid4().hex[:12]}"
    settings = {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name": "pgoutput",
        "database.hostname": "127.0.0.1",
        "database.port": server.port,
        "database.user": "postgres",
        "database.password": server.password,
        "database.dbname": name,
        "slot.name": name,
        "topic.prefix": name,
        "poll.interval.ms": 20,
        **avro_converters(registry_url),
        **ADVISED_SETTINGS,
    }
    with server.connect() as admin:
        admin.execute(f"CREATE DATABASE {name}")
    with server.connect(name) as db:
        source = Source(name, db, broker, worker, settings)
        db.execute("CREATE TABLE mark (id serial PRIMARY KEY)")
        broker.create_topics([source.topic("mark")])
        yield source

"""What the parts of the sink benchmark share: a broker, a database, full topics, and sinks on them."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

from harness import Database, Options, value
from support.kafka_broker import running_broker
from support.kafka_connect import running_tcp_server
from workloads import Workload

DISTINCT_EVENTS = 10_000
SERVER_SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "16GB", "autovacuum": "off", "jit": "off"}


@dataclass(frozen=True)
class Rig:
    options: Options
    broker: Any
    server: Any
    db: Database

    def register(self, subject: str, schema: str) -> int:
        return int(value(self.db, "SELECT schema_registry.register(%s, %s)", subject, schema))

    def messages(self, subject: str, workload: Workload, rows: int) -> Iterator[bytes]:
        schema_id = self.register(subject, workload.schema)
        documents = workload.documents(min(rows, DISTINCT_EVENTS))
        encode = "SELECT array_agg(schema_registry.encode(d::jsonb, %s)) FROM unnest(%s::text[]) d"
        return islice(cycle(value(self.db, encode, schema_id, documents)), rows)

    def keys(self, topic: str, numbers: Iterable[int]) -> list[bytes]:
        schema = '{"type": "record", "name": "Key", "fields": [{"name": "event_key", "type": "long"}]}'
        encode = """SELECT array_agg(schema_registry.encode(jsonb_build_object('event_key', n), %s))
                    FROM unnest(%s::bigint[]) n"""
        return list(value(self.db, encode, self.register(f"{topic}-key", schema), list(numbers)))

    def full_topic(self, workload: Workload, rows: int, keys: Iterable[int] | None = None) -> str:
        topic: str = self.broker.new_topic()
        records: Iterable[object] = self.messages(f"{topic}-value", workload, rows)
        if keys is not None:
            records = ({"key": k, "value": v} for k, v in zip(self.keys(topic, keys), records, strict=True))
        self.broker.send(topic, records)
        return topic

    @contextmanager
    def sink(
        self, topic: str, mode: str, target: str = "events", subject: str | None = None
    ) -> Iterator[None]:
        """Its tables are in the schema public, and go with it."""
        create = "SELECT schema_registry.create_sink('events', ARRAY[%s], %s, %s, %s)"
        self.db.execute(create, (topic, f"public.{target}", mode, subject))
        self.db.execute("CHECKPOINT")
        yield
        if value(self.db, "SELECT sum(rejected) FROM schema_registry.sink_status"):
            raise SystemExit(f"rejected: {value(self.db, 'SELECT min(reason) FROM events_rejects')}")
        self.db.execute("SELECT schema_registry.drop_sink('events')")
        self.drop_tables()

    def drop_tables(self) -> None:
        for (table,) in self.db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            self.db.execute(f'DROP TABLE "{table}"')

    @property
    def command(self) -> list[str]:
        return ["schema-registry-kafka", "-b", self.broker.address, self.server.conninfo()]

    def run_program(self) -> None:
        done = subprocess.run([*self.command, "--once"], stderr=subprocess.PIPE, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)

    @contextmanager
    def running_program(self) -> Iterator[int]:
        """Its process id."""
        with subprocess.Popen(self.command, stderr=subprocess.DEVNULL) as process:
            try:
                yield process.pid
            finally:
                process.terminate()

    def stored(self) -> int:
        """How many records the sink has written."""
        return int(value(self.db, "SELECT coalesce(sum(next_offset), 0) FROM schema_registry.sink_status"))

    def wait_until_stored(self, rows: int) -> None:
        deadline = time.monotonic() + 600
        while self.stored() < rows:
            if time.monotonic() > deadline:
                raise SystemExit(f"the sink has written {self.stored()} records of {rows}")
            time.sleep(0.2)

    def expect_rows(self, rows: int) -> None:
        if (found := value(self.db, "SELECT count(*) FROM events")) != rows:
            raise SystemExit(f"the table has {found} rows instead of {rows}")


@contextmanager
def running_rig(options: Options) -> Iterator[Rig]:
    """The server is its own, because JDBC needs TCP, and commits should wait for the disk."""
    os.environ.setdefault("JAVA_OPTIONS", "-Xmx2g")
    with running_broker() as broker, running_tcp_server(**SERVER_SETTINGS) as server, server.connect() as db:
        db.execute("CREATE EXTENSION schema_registry")
        yield Rig(options, broker, server, db)

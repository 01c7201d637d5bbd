"""Stands in for schema-registry-kafka and its broker, to test the database's side of sinks."""

import struct
import time
from collections import defaultdict
from typing import NamedTuple

LONG_AGO = 1704067200_000


class Record(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    partition: int = 0
    timestamp: int | None = LONG_AGO  # None is now
    headers: tuple = ()
    gap: int = 0  # how many offsets before it have no record


class Outcome(NamedTuple):
    next_offset: int
    state: str
    error: str | None
    missing: list


def packed(offset, record):
    def part(data):
        return struct.pack(">i", -1) if data is None else struct.pack(">i", len(data)) + data

    timestamp = int(time.time() * 1000) if record.timestamp is None else record.timestamp
    headers = b"".join(part(name.encode()) + part(value) for name, value in record.headers)
    start = struct.pack(">iqq", record.partition, offset, timestamp)
    return start + part(record.key) + part(record.value) + struct.pack(">i", len(record.headers)) + headers


class Feed:
    """A topic, and a program that writes it to one sink."""

    def __init__(self, db, topic="t", sink="s", partitions=1, tombstone_ms=None):
        self.db, self.topic, self.sink = db, topic, sink
        self.numbers = list(range(partitions))
        self.tombstone_ms = tombstone_ms
        self.cluster = "one"
        self.log = defaultdict(dict)

    def end(self, partition):
        return max(self.log[partition], default=-1) + 1

    def produce(self, *records):
        for given in records:
            record = given if isinstance(given, Record) else Record(given)
            self.log[record.partition][self.end(record.partition) + record.gap] = record

    def call(self, function, *arguments, columns="*"):
        places = ", %s" * len(arguments)
        query = f"SELECT {columns} FROM schema_registry.{function}(%s, %s{places})"
        return self.db.rows(query, self.sink, self.generation, *arguments)

    def place(self, position):
        offsets = [self.end(n) if position == -1 else 0 for n in self.numbers]
        self.call("_sink_place", position, [self.topic] * len(offsets), self.numbers, offsets)

    def survey(self):
        query = "SELECT generation, start_at FROM schema_registry._sinks() WHERE name = %s"
        ((self.generation, start),) = self.db.rows(query, self.sink)
        if start is not None:
            self.place(start)
        ends = [self.end(n) for n in self.numbers]
        self.call("_sink_report", [self.topic] * len(ends), self.numbers, ends)

    def claim(self):
        """The stored offset of each partition that has not stopped."""
        count = len(self.numbers)
        arguments = self.cluster, [self.topic] * count, self.numbers, [self.tombstone_ms] * count
        for (position,) in set(self.call("_sink_claim", *arguments, columns="seek_to")) - {(None,)}:
            self.place(position)
        rows = self.call("_sink_claim", *arguments, columns="partition, next_offset, state")
        return {partition: offset for partition, offset, state in rows if state != "stopped"}

    def write(self, stored, absent=None):
        """Writes all that follows those offsets. Returns the outcome of the lowest partition."""
        moved = sorted(n for n in stored if stored[n] < self.end(n))
        batch = b"".join(packed(*item) for n in moved for item in self.log[n].items() if item[0] >= stored[n])
        ends = [self.end(n) for n in moved]
        arguments = self.topic, moved, [stored[n] for n in moved], ends, ends, batch, absent
        rows = self.call("_sink_write", *arguments, columns="partition, next_offset, state, error, missing")
        return Outcome(*min(rows)[1:]) if rows else None

    def __call__(self, *records, absent=None):
        self.produce(*records)
        self.survey()
        return self.write(self.claim(), absent)


def status(db, columns):
    return db.rows(f"SELECT {columns} FROM schema_registry.sink_status ORDER BY sink, topic, partition")


def columns(db, table="s"):
    """The names and types of a table's columns, without those that say where a record came from."""
    return dict(
        db.rows(
            """SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute
               WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
                 AND attname NOT IN ('_topic', '_partition', '_offset', '_timestamp') ORDER BY attnum""",
            table,
        )
    )


def reasons(db, table="s_rejects"):
    return [reason for (reason,) in db.rows(f"SELECT reason FROM {table} ORDER BY id")]

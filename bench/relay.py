"""A relay on Apache Kafka: the delay after a commit, the cost of waiting, and the rate of a backlog."""

import os
import random
import time
from pathlib import Path
from statistics import median

from confluent_kafka import OFFSET_BEGINNING, TopicPartition
from harness import options, race, report, timed
from sink_rig import Rig, running_rig
from support.waiting import wait_until

ADD = "INSERT INTO outbox (key, value) SELECT n, repeat('x', 200)::bytea FROM generate_series(1, %s) n"


def report_delay(rig: Rig, topic: str) -> None:
    """Each row finds the relay idle, at a random point of its wait."""
    rng, delays = random.Random("pauses"), []
    with rig.broker.consumer() as consumer:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        for _ in range(rig.options.rows(300) + 1):
            time.sleep(rng.uniform(0.01, 0.06))
            rig.db.execute(ADD, (1,))
            committed = time.perf_counter()
            if (record := consumer.poll(60)) is None or record.error():
                raise SystemExit("a row has not arrived")
            delays.append((time.perf_counter() - committed) * 1000)
    del delays[0]  # It waited for the program to start.
    cells = [f"{delay:.0f} ms" for delay in (median(delays), max(delays))]
    report("From a commit to a consumer", ["median", "most"], [cells])


def report_idle(rig: Rig) -> None:
    backend = "SELECT pid FROM pg_stat_activity WHERE query ^@ 'SELECT schema_registry._relay_'"
    (pid,) = wait_until(lambda: rig.db.execute(backend).fetchone())
    stat = Path(f"/proc/{pid}/stat")

    def cpu_seconds() -> float:
        return sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    seconds, before = rig.options.rows(10), cpu_seconds()
    time.sleep(seconds)
    report("An idle relay", ["its backend's CPU"], [[f"{(cpu_seconds() - before) / seconds:.1%}"]])


def report_rate(rig: Rig, topic: str) -> None:
    rows = rig.options.rows(300_000)
    records = [{"key": str(n), "value": b"x" * 200} for n in range(rows)]

    def relay() -> float:
        rig.db.execute("TRUNCATE outbox")
        rig.db.execute(ADD, (rows,))
        return timed(rig.run_program)()

    producer = timed(lambda: rig.broker.send(topic, records))
    times = race({"relay": relay, "Python's producer, from memory": producer}, rig.options.rounds, rows)
    cells = [f"{1e9 / each:,.0f} ({times['relay'] / each:.2f}x)" for each in times.values()]
    report("A backlog of 200-byte values: records a second", list(times), [cells])


def main() -> None:
    with running_rig(options(__doc__)) as rig:
        topic = rig.broker.new_topic()
        rig.db.execute("CREATE TABLE outbox (id bigserial PRIMARY KEY, key text, value bytea)")
        rig.db.execute("SELECT schema_registry.create_relay('r', 'outbox', %s)", (topic,))
        with rig.running_program():
            report_delay(rig, topic)
            report_idle(rig)
        report_rate(rig, topic)


if __name__ == "__main__":
    main()

"""Sinks on Apache Kafka: rates beside COPY and Debezium's JDBC sink, delay, idle WAL and memory.

A sink's rate counts the whole run of "schema-registry-kafka --once" on a topic of one partition.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import quantiles

from harness import Options, report, timed, value
from sink_jdbc import JdbcSink, running_jdbc_sink
from sink_rig import Rig, running_rig
from workloads import FLAT, WORKLOADS, Workload

PARTS = ("log", "append", "upsert", "delay", "idle", "memory")
RECORDS = {"flat": 600_000, "nested": 250_000, "wide": 100_000}
LOG_FACTOR = 3  # or else the run would be so short that it measured the start
UPSERTS = 400_000
SKEWED_KEYS = 100_000
JDBC = "Debezium's JDBC sink"

Rates = dict[str, float]


def parse_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="a factor on every number of rows (default 1)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each; the best counts (default 3)")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--workloads", nargs="+", choices=RECORDS, default=RECORDS, help="for log and append")
    parser.add_argument("--no-jdbc", action="store_true", help="leave out Debezium's JDBC sink")
    return parser.parse_args()


def copy_rate(rig: Rig, rows: int, file_format: str) -> float:
    """The sink's own rows go into its emptied table, from a file of the server's."""
    path = Path(value(rig.db, "SHOW data_directory"), "rows")
    rig.db.execute(f"COPY events TO '{path}' (FORMAT {file_format})")
    rig.db.execute("TRUNCATE events")
    rig.db.execute("CHECKPOINT")
    return rows / timed(lambda: rig.db.execute(f"COPY events FROM '{path}' (FORMAT {file_format})"))()


def best(rig: Rig, one_round: Callable[[], Rates]) -> Rates:
    rounds = [one_round() for _ in range(rig.options.rounds)]
    return {name: max(rates[name] for rates in rounds) for name in rounds[0]}


def report_rates(title: str, results: dict[str, Rates]) -> None:
    def cells(rates: Rates) -> list[str]:
        ours, *others = rates.values()
        return [f"{ours:,.0f}", *(f"{rate:,.0f} ({ours / rate:.2f}x)" for rate in others)]

    header = ["", *next(iter(results.values()))]
    rows = [[name, *cells(rates)] for name, rates in results.items()]
    report(f"{title}: records a second (and the sink's rate over that one)", header, rows)


def inserts(rig: Rig, mode: str, workload: Workload, jdbc: JdbcSink | None) -> Rates:
    rows = rig.options.rows(RECORDS[workload.name] * (LOG_FACTOR if mode == "log" else 1))
    topic = rig.full_topic(workload, rows)

    def one_round() -> Rates:
        with rig.sink(topic, mode):
            rates = {"sink": rows / timed(rig.run_program)()}
            rig.expect_rows(rows)
            rates |= {f"COPY, {name}": copy_rate(rig, rows, name) for name in ("text", "binary")}
        return rates | ({JDBC: jdbc.rate(topic, workload, rows)} if jdbc else {})

    return best(rig, one_round)


def upserts(rig: Rig, keys: Sequence[int], jdbc: JdbcSink | None) -> Rates:
    topic = rig.full_topic(FLAT, len(keys), keys)

    def one_round() -> Rates:
        with rig.sink(topic, "upsert"):
            rates = {"sink": len(keys) / timed(rig.run_program)()}
            rig.expect_rows(len(set(keys)))
        return rates | ({JDBC: jdbc.rate(topic, FLAT, len(keys), upsert=True)} if jdbc else {})

    return best(rig, one_round)


def report_upserts(rig: Rig, jdbc: JdbcSink | None) -> None:
    rng = random.Random("keys")
    rows, keys = rig.options.rows(UPSERTS), rig.options.rows(SKEWED_KEYS)
    hot = max(1, keys // 100)
    skewed = [rng.randrange(hot) if rng.random() < 0.9 else rng.randrange(hot, keys + 1) for _ in range(rows)]
    cases = {"unique keys": rng.sample(range(rows), rows), "1% of the keys take 90%": skewed}
    report_rates("Mode upsert, flat", {name: upserts(rig, keys, jdbc) for name, keys in cases.items()})


def delays(rig: Rig, mode: str) -> list[float]:
    """Milliseconds from when each record is due to be sent until another connection sees it written."""
    rows = rig.options.rows(10_000)
    topic = rig.full_topic(FLAT, 1)
    messages = list(rig.messages(f"{topic}-value", FLAT, rows))
    producer = rig.broker.producer()
    results: list[float] = []

    with rig.sink(topic, mode), rig.running_program():
        producer.produce(topic, messages[0])
        rig.wait_until_stored(2)
        sent, start = 0, time.perf_counter()
        while len(results) < rows:
            due = min(rows, int((time.perf_counter() - start) * 1000) + 1)
            for message in messages[sent:due]:
                producer.produce(topic, message)
            sent = due
            visible = rig.stored() - 2
            now = (time.perf_counter() - start) * 1000
            results += [now - number for number in range(len(results), visible)]
            if now > rows + 60_000:
                raise SystemExit(f"{visible} records of {rows} have arrived")
            time.sleep(0.004)
    return results


def report_delay(rig: Rig) -> None:
    def cells(results: list[float]) -> list[str]:
        percentiles = quantiles(results, n=100, method="inclusive")
        return [f"{delay:.0f} ms" for delay in (percentiles[49], percentiles[98], max(results))]

    rows = [[mode, *cells(delays(rig, mode))] for mode in ("log", "append")]
    report("From producer to visible row, at 1,000 records a second", ["", "median", "99%", "most"], rows)


def report_idle(rig: Rig) -> None:
    seconds = rig.options.rows(20)
    with rig.sink(rig.full_topic(FLAT, 100), "append"), rig.running_program():
        rig.wait_until_stored(100)
        # The server itself logs its running transactions once, up to 15 s after the last write.
        time.sleep(seconds)
        before = value(rig.db, "SELECT pg_current_wal_insert_lsn()")
        time.sleep(seconds)
        written = value(rig.db, "SELECT pg_current_wal_insert_lsn() - %s", before)
    report("An idle sink", ["seconds", "bytes of WAL"], [[str(seconds), str(written)]])


def peak_memory(rig: Rig, name: str, topics: int, rows_each: int) -> list[str]:
    """The records are compressed, so that what the program fetches grows in its memory."""
    names = [f"{name}_{number}" for number in range(topics)]
    messages = list(rig.messages("flat", FLAT, rows_each))
    rig.broker.create_topics(names)
    for topic in names:
        rig.broker.send(topic, messages, {"compression.type": "lz4"})

    with rig.sink(f"^{name}_.*", "append", "${topic}", "flat"), rig.running_program() as pid:
        rig.wait_until_stored(topics * rows_each)
        status = Path(f"/proc/{pid}/status").read_text()
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return [f"{topics:,}", f"{topics * rows_each:,}", f"{kilobytes / 1024:.0f} MB"]


def report_memory(rig: Rig) -> None:
    rows = [
        peak_memory(rig, "backlog", 1, rig.options.rows(10_000_000)),
        peak_memory(rig, "many", rig.options.rows(200), 10_000),
    ]
    report("The program's peak resident memory", ["topics", "backlog", "memory"], rows)


def report_inserts(rig: Rig, mode: str, workloads: Iterable[Workload], jdbc: JdbcSink | None) -> None:
    report_rates(
        f"Mode {mode}", {workload.name: inserts(rig, mode, workload, jdbc) for workload in workloads}
    )


def main() -> None:
    options = parse_options(__doc__)
    parts = set(options.parts)
    workloads = [workload for workload in WORKLOADS if workload.name in options.workloads]
    wants_jdbc = parts & {"append", "upsert"} and not options.no_jdbc

    with running_rig(Options(options.scale, options.rounds)) as rig:
        if "log" in parts:
            report_inserts(rig, "log", workloads, None)
        with running_jdbc_sink(rig) if wants_jdbc else nullcontext() as jdbc:
            if "append" in parts:
                report_inserts(rig, "append", workloads, jdbc)
            if "upsert" in parts:
                report_upserts(rig, jdbc)
        for part, measure in {"delay": report_delay, "idle": report_idle, "memory": report_memory}.items():
            if part in parts:
                measure(rig)


if __name__ == "__main__":
    main()

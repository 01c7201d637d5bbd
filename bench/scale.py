"""Decoding in parallel, in a new connection, of large events, and over ten million rows."""

import json
import re
import statistics
from pathlib import Path

from avro_tables import load_events
from harness import Database, Options, connect, database, derive, options, race, report, scan, timed, value
from protobuf import PREAMBLE, SCHEMAS
from workloads import FLAT, NESTED, WORKLOADS

MEGABYTE = 1024 * 1024


def memory(db: Database, counter: str) -> float:
    """A counter of the backend's process, in megabytes."""
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    (kilobytes,) = re.findall(rf"^{counter}:\s*(\d+) kB", status, re.MULTILINE)
    return int(kilobytes) / 1024


def parallel_speedup(settings: Options) -> None:
    with database() as db, connect(db.info.dbname) as parallel:
        writer = load_events(db, NESTED, settings.rows(NESTED.rows))
        derive(db, "many", "SELECT payload FROM events, generate_series(1, 20)")
        parallel.execute("SET max_parallel_workers_per_gather = 2; SET parallel_leader_participation = off")
        decode = f"avro_decode(payload, {writer})"
        contenders = {"one": scan(db, decode, "many"), "two": scan(parallel, decode, "many")}
        took = race(contenders, settings.rounds, 20 * settings.rows(NESTED.rows))
    report(
        "Nested events, ns a row",
        ["one backend", "two workers", "speed-up"],
        [[f"{took['one']:.0f}", f"{took['two']:.0f}", f"{took['one'] / took['two']:.2f}"]],
    )


def first_calls(name: str, message: bytes) -> list[float]:
    with connect(name) as db:
        value(db, "SELECT jsonb_typeof(%s::jsonb)", "1")
        load = timed(lambda: db.execute("LOAD 'schema_registry'"))
        call = timed(lambda: value(db, "SELECT schema_registry.decode(%s) IS NULL", message))
        return [load(), call(), call()]


def first_call_cost(settings: Options) -> None:
    lines = []
    schemas = [(workload, workload.schema, "AVRO") for workload in WORKLOADS]
    schemas += [(workload, PREAMBLE + SCHEMAS[workload.name], "PROTOBUF") for workload in WORKLOADS]
    for workload, schema, kind in schemas:
        with database() as db:
            writer = value(db, "SELECT schema_registry.register('events', %s, %s)", schema, kind)
            (document,) = workload.documents(1)
            message = value(db, "SELECT schema_registry.encode(%s::jsonb, %s)", document, writer)
            runs = [first_calls(db.info.dbname, message) for _ in range(settings.rounds)]
        medians = [f"{statistics.median(step) * 1000:.2f}" for step in zip(*runs, strict=True)]
        lines.append([f"{kind}, {workload.name}", *medians])
    report("A new connection, median ms", ["", "loading the library", "first query", "second query"], lines)


def large_event(megabytes: int, settings: Options) -> list[str]:
    """One array of nested events, stored uncompressed."""
    with database() as db:
        schema = json.dumps({"type": "array", "items": NESTED.shape.avro})
        writer = value(db, "SELECT schema_registry.register('batch', %s)", schema)
        encode = f"avro_encode(%s::jsonb, {writer})"
        sample = value(db, f"SELECT length({encode})", f"[{','.join(NESTED.documents(1000))}]")
        text = f"[{','.join(NESTED.documents(settings.rows(megabytes * MEGABYTE * 1000 // sample)))}]"
        db.execute("CREATE TABLE large (payload bytea, doc text)")
        db.execute("ALTER TABLE large ALTER payload SET STORAGE EXTERNAL, ALTER doc SET STORAGE EXTERNAL")
        db.execute(f"INSERT INTO large VALUES ({encode}, %s)", (text, text))

        decode = f"avro_decode(payload, {writer})"
        cells = [
            f"{megabytes} MB",
            f"{value(db, f'SELECT pg_column_size({decode}) FROM large') / MEGABYTE:.1f}",
        ]
        for expression in (decode, "doc::jsonb"):
            with connect(db.info.dbname) as fresh:
                fresh.execute("LOAD 'schema_registry'")
                before = memory(fresh, "VmPeak")
                best = min(scan(fresh, expression, "large")() for _ in range(settings.rounds))
                cells += [f"{best * 1000:.1f}", f"{memory(fresh, 'VmPeak') - before:.0f}"]
    return cells


def memory_over_rows(settings: Options) -> None:
    rows = settings.rows(10_000)
    with database() as db, connect(db.info.dbname) as fresh:
        writer = load_events(db, FLAT, rows)
        lines = []
        for repeats in (10, 100, 1000):
            scan(fresh, f"avro_decode(payload, {writer})", f"events, generate_series(1, {repeats})")()
            lines.append([f"{rows * repeats:,}", f"{memory(fresh, 'VmHWM'):.1f}"])
    report("Memory of a backend", ["rows in one query", "peak resident MB"], lines)


def main() -> None:
    settings = options(__doc__)
    parallel_speedup(settings)
    first_call_cost(settings)
    report(
        "One large event",
        ["payload", "jsonb MB", "avro_decode ms", "peak MB", "text::jsonb ms", "peak MB"],
        [large_event(megabytes, settings) for megabytes in (1, 10)],
    )
    memory_over_rows(settings)


if __name__ == "__main__":
    main()

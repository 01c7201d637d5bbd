"""Typed views beside jsonb, a whole decode, the views of version 1.0 and a table."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avro_tables import load_events
from harness import Contender, Database, connect, database, derive, options, race, report, scan, timed, value
from support.release import built_release
from workloads import FLAT, WORKLOADS, Workload

TOTALS = """
    SELECT count(*) FROM {0} a JOIN (SELECT duration_ms, sum(score) FROM {0} GROUP BY 1) t USING (duration_ms)
    WHERE a.score < t.sum"""


def prepare(db: Database, workload: Workload, rows: int) -> None:
    """Makes messages(value) with schema id 1, and the view v over it."""
    derive(
        db,
        "messages",
        f"SELECT schema_registry.frame(payload, {load_events(db, workload, rows)}) AS value FROM events",
    )
    db.execute("SELECT schema_registry.create_typed_view('v', 'messages', 'value', 'events')")


@contextmanager
def release_1_0(db: Database) -> Iterator[Database]:
    """A connection in which the view old is v as release 1.0 wrote it, run by that release's library."""
    names, columns = db.execute("""
        SELECT string_agg(attname, ',' ORDER BY attnum) FILTER (WHERE attname <> 'decode_error'),
               string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = 'v'::regclass""").fetchall()[0]
    with tempfile.TemporaryDirectory() as folder, connect(db.info.dbname) as old:
        Path(folder).chmod(0o755)
        library = shutil.copy(built_release("1.0", "schema_registry.so") / "schema_registry.so", folder)
        old.execute(f"""
            CREATE FUNCTION view_row(bytea, int, text[], text[], boolean) RETURNS record
                AS '{library}', 'schema_registry_view_row' LANGUAGE c STABLE STRICT;
            CREATE VIEW old AS SELECT r.*
                FROM messages, view_row(value, 1, '{{}}', '{{{names}}}', false) r ({columns})""")
        yield old


def all_columns(db: Database, relation: str) -> Contender:
    """EXPLAIN computes every column, and sends none."""
    return timed(lambda: db.execute(f"EXPLAIN (ANALYZE, TIMING off) TABLE {relation}").fetchall())


def measure_columns(workload: Workload, rows: int, rounds: int) -> list[str]:
    with database() as db:
        prepare(db, workload, rows)
        derive(db, "stored", "SELECT doc::jsonb FROM documents")
        column = "status" if "." in workload.middle_field else workload.middle_field
        with release_1_0(db) as old:
            contenders = {
                "one": scan(db, column, "v"),
                "decode": scan(db, "avro_decode(payload, 1)", "events"),
                "jsonb": scan(db, f"doc ->> '{column}'", "stored"),
                "all": all_columns(db, "v"),
                "old": all_columns(old, "old"),
                "count": scan(db, "*", "v"),
            }
            times = race(contenders, rounds, rows)
    return [
        workload.name,
        f"{times['one']:,.0f}",
        f"{times['one'] / times['decode']:.2f}",
        f"{times['one'] / times['jsonb']:.2f}",
        f"{times['all']:,.0f}",
        f"{times['old'] / times['all']:.1f}",
        f"{times['count']:,.0f}",
    ]


def measure_plans(rows: int, rounds: int) -> list[list[str]]:
    def compare(title: str, query: str) -> list[str]:
        def run(relation: str) -> Contender:
            return timed(lambda: db.execute(query.format(relation)).fetchall())

        times = race({"view": run("v"), "table": run("plain")}, rounds, 1_000_000)
        return [
            title,
            f"{times['view']:.2f}",
            f"{times['table']:.2f}",
            f"{times['view'] / times['table']:.1f}",
        ]

    with database() as db:
        prepare(db, FLAT, rows)
        derive(db, "plain", "TABLE v")
        results = [compare("join to its own totals", TOTALS)]
        db.execute("SELECT schema_registry.analyze_view('v')")
        results.append(compare("the same after analyze_view", TOTALS))
        db.execute("SELECT schema_registry.create_index('v', '{session}'); CREATE INDEX ON plain (session)")
        db.execute("ANALYZE messages")
        session = value(db, "SELECT session FROM plain LIMIT 1")
        results.append(
            compare("lookup after create_index", f"SELECT url FROM {{0}} WHERE session = '{session}'")
        )
        return results


def main() -> None:
    chosen = options(__doc__)
    report(
        "Nanoseconds a row",
        [
            "Workload",
            "One column",
            "÷ avro_decode",
            "÷ ->> on jsonb",
            "All columns",
            "Times as fast as 1.0",
            "count(*)",
        ],
        [measure_columns(workload, chosen.rows(workload.rows), chosen.rounds) for workload in WORKLOADS],
    )
    rows = chosen.rows(20_000)
    report(
        f"Milliseconds, over {rows:,} flat rows",
        ["Query", "View", "Table", "Ratio"],
        measure_plans(rows, chosen.rounds),
    )


if __name__ == "__main__":
    main()

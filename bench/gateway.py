"""Fetching schemas by id over 64 connections: wrk through the gateway, beside pgbench."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import harness
from workloads import ORDER

CONNECTIONS = 64
SCHEMAS = 1000
ROUND_SECONDS = 3
GATEWAY_QUERY = "SELECT schema_registry._rest_get_schema(:id, NULL, NULL, NULL, false)"
PLAIN_QUERY = "SELECT definition FROM schema_registry.schemas WHERE id = :id"


@contextmanager
def running_gateway(dbname: str) -> Iterator[tuple[str, int]]:
    """Its URL and process id."""
    command = ["schema-registry-gateway", "--listen", "127.0.0.1:0", dbname]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.readline().split()[-1], process.pid
        finally:
            process.terminate()


def resident_kilobytes(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def pgbench(dbname: str, query: str, seconds: int) -> float:
    """Queries a second."""
    output = subprocess.check_output(
        ["pgbench", "-n", "-M", "prepared", f"-c{CONNECTIONS}", f"-T{seconds}", "-f", "-", dbname],
        input=f"\\set id random(1, {SCHEMAS})\n{query}\n",
        text=True,
    )
    return float(re.findall(r"tps = ([\d.]+)", output)[0])


def wrk(url: str, seconds: int) -> dict[str, float]:
    script = str(Path(__file__).parent / "peers/fetch_by_id.lua")
    output = subprocess.check_output(
        ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "-s", script, url, str(SCHEMAS)], text=True
    )
    result: dict[str, float] = json.loads(output.splitlines()[-1])
    return result


def main() -> None:
    options = harness.options(__doc__)
    seconds = options.rows(ROUND_SECONDS)
    same_sql, plain_sql, loads, memory = [], [], [], []

    with harness.database() as db, running_gateway(db.info.dbname) as (url, pid):
        for number in range(SCHEMAS):
            schema = json.dumps({**ORDER.avro, "doc": str(number)})
            db.execute("SELECT schema_registry.register(%s, %s)", (f"topic-{number}-value", schema))
        db.execute("VACUUM ANALYZE")

        for _ in range(options.rounds):
            same_sql.append(pgbench(db.info.dbname, GATEWAY_QUERY, seconds))
            plain_sql.append(pgbench(db.info.dbname, PLAIN_QUERY, seconds))
            loads.append(wrk(url, seconds))
            memory.append(resident_kilobytes(pid))

    rates = {
        "gateway, GET /schemas/ids/{id}": max(load["requests"] / load["seconds"] for load in loads),
        "pgbench, the same reply from SQL": max(same_sql),
        "pgbench, only the text by primary key": max(plain_sql),
    }
    harness.report(
        f"Fetch by id, {CONNECTIONS} connections",
        ["", "a second", "against the primary key"],
        [[name, f"{rate:,.0f}", f"{rate / max(plain_sql):.2f}x"] for name, rate in rates.items()],
    )
    figures = {
        "requests": f"{sum(load['requests'] for load in loads):,}",
        "errors": f"{sum(load['errors'] for load in loads):,}",
        "p99 of the median round": f"{median(load['p99_ms'] for load in loads):.1f} ms",
        "memory after the first round": f"{memory[0]:,} kB",
        "after the last": f"{memory[-1]:,} kB",
    }
    harness.report("The gateway over all rounds", list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()

"""avro_decode beside text::jsonb and other decoders. Draws build/decode.svg.

arrow-avro takes over a minute to build, so a --scale below 0.1 leaves it out.
"""

import io
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import fastavro
from avro_tables import load_events
from chart import bar_chart
from harness import Contender, Database, Options, database, derive, options, race, report, scan, timed, value
from peer_programs import PEERS, build_go, build_rust, java, node, peer
from psycopg import sql
from workloads import WORKLOADS, Workload

CHART = Path(__file__).parents[1] / "build" / "decode.svg"

OURS = "avro_decode"
PARSING = "text::jsonb"
FRAMED = "schema_registry.decode"
RESOLVED = "avro_decode to a reader"
FLOOR = "the floor: scan and copy"
SCAN = "the scan alone"
ARROW = "arrow-avro, to columns"


@contextmanager
def baselines_library() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        library = f"{directory}/baselines.so"
        headers = subprocess.check_output([os.environ["PG_CONFIG"], "--includedir-server"], text=True).strip()
        source = str(PEERS / "baselines.c")
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", "-I", headers, source, "-lavro", "-o", library], check=True
        )
        yield library


def install_baselines(db: Database, library: str, workload: Workload) -> None:
    for signature in (
        "copy_result(bytea, integer) RETURNS bytea",
        "use_schema(text) RETURNS void",
        "decode_with_avro_c(bytea) RETURNS jsonb",
    ):
        db.execute(sql.SQL("CREATE FUNCTION {} AS {} LANGUAGE C STRICT").format(sql.SQL(signature), library))
    value(db, "SELECT use_schema(%s)", workload.schema)


def fastavro_reader(workload: Workload, payloads: list[bytes]) -> Contender:
    schema = fastavro.parse_schema(json.loads(workload.schema))

    def read_all() -> None:
        for payload in payloads:
            fastavro.schemaless_reader(io.BytesIO(payload), schema, None)

    return timed(read_all)


def register_reader(db: Database, workload: Workload) -> int:
    """A later version that drops the first field and adds one with a default."""
    schema = json.loads(workload.schema)
    schema["fields"] = [*schema["fields"][1:], {"name": "origin", "type": "string", "default": "web"}]
    return int(value(db, "SELECT schema_registry.register('events', %s)", json.dumps(schema)))


def peer_commands(settings: Options) -> dict[str, list[str | Path]]:
    commands = {
        "hamba/avro, to maps": build_go("hamba"),
        "avsc, to objects": node("avsc.js"),
        "Avro Java, to a reused record": java("FastReader.java"),
    }
    if settings.scale >= 0.1:
        commands[ARROW] = build_rust("arrow_avro")
    return commands


def measure(
    workload: Workload, library: str, commands: dict[str, list[str | Path]], settings: Options
) -> dict[str, float]:
    rows = settings.rows(workload.rows)
    with database() as db:
        writer = load_events(db, workload, rows)
        reader = register_reader(db, workload)
        install_baselines(db, library, workload)
        derive(
            db, "messages", f"SELECT schema_registry.encode(doc::jsonb, {writer}) AS message FROM documents"
        )
        derive(
            db, "sized", f"SELECT payload, pg_column_size(avro_decode(payload, {writer})) AS size FROM events"
        )
        payloads = [payload for (payload,) in db.execute("SELECT payload FROM events")]
        job = {"schema": workload.schema, "payloads": [payload.hex() for payload in payloads]}
        with ExitStack() as running:
            contenders = {
                PARSING: scan(db, "doc::jsonb", "documents"),
                "avro-c and pushJsonbValue": scan(db, "decode_with_avro_c(payload)", "events"),
                "fastavro, to objects": fastavro_reader(workload, payloads),
                **{name: running.enter_context(peer(command, job)) for name, command in commands.items()},
                OURS: scan(db, f"avro_decode(payload, {writer})", "events"),
                FRAMED: scan(db, "schema_registry.decode(message)", "messages"),
                RESOLVED: scan(db, f"avro_decode(payload, {writer}, {reader})", "events"),
                FLOOR: scan(db, "copy_result(payload, size)", "sized"),
                SCAN: scan(db, "payload", "events"),
            }
            return race(contenders, settings.rounds, rows)


def main() -> None:
    settings = options(__doc__)
    commands = peer_commands(settings)
    with baselines_library() as library:
        times = {workload.name: measure(workload, library, commands, settings) for workload in WORKLOADS}

    names = list(times[WORKLOADS[0].name])
    rows = [
        [name, *(f"{took[name]:,.0f} ({took[name] / took[OURS]:.2f}x)" for took in times.values())]
        for name in names
    ]
    if ARROW in commands:
        rows.append(
            [
                "avro_decode less the scan, against arrow-avro",
                *(f"{(took[OURS] - took[SCAN]) / took[ARROW]:.2f}x" for took in times.values()),
            ]
        )
    report("Nanoseconds a row, and as a multiple of avro_decode's time", ["", *times], rows)
    speeds = {
        workload: {name: took[PARSING] / took[name] for name in names[: names.index(OURS) + 1]}
        for workload, took in times.items()
    }
    CHART.write_text(bar_chart("Rows a second, relative to text::jsonb", speeds, OURS))


if __name__ == "__main__":
    main()

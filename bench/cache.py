"""What the schema cache costs: many versions at once, an unknown reader, and latest_id for every row."""

import json

from avro_tables import load_events
from harness import Options, database, derive, options, race, report, scan, value
from workloads import FLAT

VERSIONS = 500
FIELDS = 215  # which makes a schema of 12.5 kB


def version(number: int) -> str:
    """Versions differ in the name of one field."""
    names = [f"added_{number}", *(f"field_{i}" for i in range(1, FIELDS))]
    fields = [{"name": name, "type": ["null", "long"], "default": None} for name in names]
    return json.dumps({"type": "record", "name": "Wide", "fields": fields}, separators=(",", ":"))


def interleaved_versions(settings: Options) -> None:
    rows = max(settings.rows(20_000), VERSIONS)
    with database() as db:
        for number in range(VERSIONS):
            value(db, "SELECT schema_registry.register('wide', %s)", version(number))
        document = json.dumps({f"field_{i}": i for i in range(1, FIELDS)})
        payload = f"avro_encode('{document}' || jsonb_build_object('field_1', n), 1)"
        for table, id_ in {"one": "1", "many": f"1 + n % {VERSIONS}"}.items():
            message = f"schema_registry.frame({payload}, {id_})"
            derive(db, table, f"SELECT {message} AS value FROM generate_series(1, {rows}) n")
            value(db, f"SELECT schema_registry.create_typed_view('{table}_view', '{table}', 'value', 'wide')")

        lines = []
        for title, (expression, suffix) in {
            "decode": ("schema_registry.decode(value)", ""),
            "decode with a reader": (f"schema_registry.decode(value, {VERSIONS})", ""),
            "a column of a view": ("field_7", "_view"),
        }.items():
            contenders = {table: scan(db, expression, table + suffix) for table in ("one", "many")}
            took = race(contenders, settings.rounds + 1, rows)
            lines.append(
                [title, f"{took['one']:,.0f}", f"{took['many']:,.0f}", f"{took['many'] / took['one']:.2f}"]
            )
    report(
        f"A schema of {len(version(0)):,} bytes, ns a row",
        ["", "one version", f"{VERSIONS} versions", "ratio"],
        lines,
    )


def lookups(settings: Options) -> None:
    rows = settings.rows(FLAT.rows)
    with database() as db:
        id_ = load_events(db, FLAT, rows)
        readers = {
            "a known reader": id_,
            "an unknown reader": id_ + 1,
            "latest_id": "schema_registry.latest_id('events')",
        }
        contenders = {
            name: scan(db, f"avro_try_decode(payload, {id_}, {reader})", "events")
            for name, reader in readers.items()
        }
        took = race(contenders, settings.rounds, rows)
    lines = [[name, f"{time:.0f}", f"{time / took['a known reader']:.2f}"] for name, time in took.items()]
    report("avro_try_decode of flat events", ["with", "ns a row", "ratio"], lines)


def main() -> None:
    settings = options(__doc__)
    interleaved_versions(settings)
    lookups(settings)


if __name__ == "__main__":
    main()

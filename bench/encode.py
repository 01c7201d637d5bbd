"""Writing Avro: whole queries over stored jsonb, beside fastavro over Python objects."""

import io
import json

import fastavro
from harness import Options, database, derive, load_documents, options, race, report, scan, timed, value
from workloads import WORKLOADS, Workload


def measure(workload: Workload, settings: Options) -> dict[str, float]:
    rows = settings.rows(workload.rows)
    schema = fastavro.parse_schema(json.loads(workload.schema))
    with database() as db:
        schema_id = value(db, "SELECT schema_registry.register(%s, %s)", workload.name, workload.schema)
        load_documents(db, workload.documents(rows))
        derive(db, "stored", "SELECT doc::jsonb FROM documents LIMIT 0")
        db.execute("ALTER TABLE stored ALTER doc SET STORAGE PLAIN")
        db.execute("INSERT INTO stored SELECT doc::jsonb FROM documents")
        db.execute("VACUUM (FREEZE, ANALYZE) stored")
        derive(db, "events", f"SELECT avro_encode(doc, {schema_id}) AS payload FROM stored")

        # fastavro starts from its own types, such as datetime and Decimal, and has nothing to parse.
        make_file = "avro_file_agg(doc, %s)"
        records = list(
            fastavro.reader(io.BytesIO(value(db, f"SELECT {make_file} FROM stored", workload.schema)))
        )

        def write_each() -> None:
            for record in records:
                fastavro.schemaless_writer(io.BytesIO(), schema, record)

        contenders = {
            "avro_encode": scan(db, f"avro_encode(doc, {schema_id})", "stored"),
            "avro_decode": scan(db, f"avro_decode(payload, {schema_id})", "events"),
            "avro_file_agg": timed(
                lambda: value(db, f"SELECT length({make_file}) FROM stored", workload.schema)
            ),
            "fastavro.schemaless_writer": timed(write_each),
            "fastavro.writer": timed(lambda: fastavro.writer(io.BytesIO(), schema, records)),
        }
        return race(contenders, settings.rounds, rows)


def main() -> None:
    settings = options(__doc__)
    results = [measure(workload, settings) for workload in WORKLOADS]
    report(
        "Nanoseconds a row, and as a multiple of avro_encode's time",
        ["", *(workload.name for workload in WORKLOADS)],
        [
            [name, *(f"{times[name]:,.0f} ({times[name] / times['avro_encode']:.2f}x)" for times in results)]
            for name in results[0]
        ],
    )


if __name__ == "__main__":
    main()

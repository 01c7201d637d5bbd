"""How long the console's queries take on a large registry and a large table."""

import json

from harness import Database, database, options, race, report, timed, value


def schema(name: str, fields: list[str]) -> str:
    members = [{"name": field, "type": "long", "default": 0, "doc": "What it counts"} for field in fields]
    return json.dumps({"type": "record", "name": name, "fields": members})


def register(db: Database, subject: str, fields: list[str]) -> int:
    return int(value(db, "SELECT schema_registry.register(%s, %s)", subject, schema("Event", fields)))


def main() -> None:
    chosen = options(__doc__)
    subjects, versions, width, rows = (chosen.rows(full) for full in (10_000, 1000, 5000, 10_000_000))
    common = [f"field_{n}" for n in range(20)]
    wide = [f"field_{n}" for n in range(width)]

    with database() as db:
        for n in range(subjects):
            register(db, f"topic-{n:05}-value", [*common, f"own_{n}_x"])
        for n in range(versions):
            register(db, "long", [*common, f"added_{n}"])
        old, new = register(db, "wide", wide), register(db, "wide", [*wide[1:], "last"])
        db.execute(
            """CREATE UNLOGGED TABLE log AS
            SELECT n AS "offset",
                   schema_registry.frame(set_byte(decode('0200', 'hex'), 1, (n %% 64 * 2)::int), %s) AS value
            FROM generate_series(1, %s::bigint) n""",
            [register(db, "log-value", ["a", "b"]), rows],
        )
        db.execute("SELECT schema_registry.create_typed_view('events', 'log', 'value', 'log-value')")
        db.execute("VACUUM ANALYZE")

        def call(function: str, *arguments: object) -> object:
            places = ", ".join(["%s"] * len(arguments))
            return value(db, f"SELECT schema_registry._console_{function}({places})", *arguments)

        def search_to_the_end(text: str) -> None:
            page = value(db, "SELECT schema_registry._console_find_fields(%s, NULL)", text)
            while page["next"]:
                page = value(db, "SELECT schema_registry._console_find_fields(%s, %s)", text, page["next"])

        no_match = json.dumps({"column": "a", "test": "=", "value": "7"})
        draft = schema("Event", [*common, "draft"])
        contenders = {
            "A subject by name": lambda: call("subjects", f"{subjects - 1}-v", None, False),
            "A field that every subject has, first page": lambda: call("find_fields", "field_7", None),
            "A field that only the last has": lambda: search_to_the_end(f"own_{subjects - 1}_x"),
            "The history of the long subject": lambda: call("subject", "long"),
            "The verdict on a draft of it": lambda: call("check", "long", draft, "AVRO", "[]"),
            "The last page of the wide schema": lambda: call("fields", new, "", width - 200),
            "Its diff": lambda: call("diff", old, new),
            "The latest events": lambda: call("events", "public.events", "{}", None),
            "A filter that matches none, first reply": lambda: call(
                "events", "public.events", no_match, None
            ),
            "The chart of versions": lambda: call("usage", "public.events"),
        }
        times = race({name: timed(work) for name, work in contenders.items()}, chosen.rounds, 1_000_000)
        report(
            f"{subjects} subjects, one of {versions} versions, one of {width} fields, and {rows} rows",
            ["Query", "ms"],
            ([name, f"{time:.0f}"] for name, time in times.items()),
        )


main()

"""Small schemas, and short forms for calling the registry's functions."""

import json

from psycopg import sql
from psycopg.types.json import Jsonb


def record(name="R", **fields):
    """An Avro record as text. A field is a type, or a tuple of its type and default."""
    members = [
        {"name": key, "type": value[0], "default": value[1]}
        if isinstance(value, tuple)
        else {"name": key, "type": value}
        for key, value in fields.items()
    ]
    return json.dumps({"type": "record", "name": name, "fields": members})


def rule(name, **members):
    """A rule as it is stored, with Confluent's defaults."""
    return {
        "name": name,
        "type": "CEL",
        "kind": "TRANSFORM",
        "mode": "WRITEREAD",
        "disabled": False,
        **members,
    }


def ref(name, subject, version=1):
    return {"name": name, "subject": subject, "version": version}


class Registry:
    """registry.f(a, b=c) gives the result of schema_registry.f(a, b => c), as Python reads its JSON."""

    def __init__(self, db):
        self.db = db

    def __getattr__(self, function):
        def call(*arguments, **named):
            (result,) = self.rows(function, *arguments, **named)
            return result

        return call

    def rows(self, function, *arguments, **named):
        return [row for (row,) in self.db.rows(*self.query(function, arguments, named))]

    def error(self, function, *arguments, **named):
        return self.db.error(*self.query(function, arguments, named))

    def fault(self, function, *arguments, **named):
        """The SQLSTATE of a failing call, and the constraint name that tells its cases apart."""
        error = self.error(function, *arguments, **named)
        return error.sqlstate, error.constraint_name or None

    def versions(self, subject):
        """(version, schema id, deleted) for each of the subject's rows."""
        return self.db.rows(
            "SELECT version, schema_id, deleted FROM schema_registry.versions WHERE subject = %s ORDER BY 1",
            subject,
        )

    @staticmethod
    def query(function, arguments, named):
        places = [sql.Placeholder() for _ in arguments]
        places += [sql.SQL("{} => %s").format(sql.Identifier(name)) for name in named]
        query = sql.SQL("SELECT to_jsonb(schema_registry.{}({}))").format(
            sql.Identifier(function), sql.SQL(", ").join(places)
        )
        values = [*arguments, *named.values()]
        return query, *(Jsonb(value) if isinstance(value, list | dict) else value for value in values)


def table_rows(db):
    """Every row of every table that a dump must carry."""
    tables = db.rows(
        "SELECT unnest(extconfig)::regclass::text FROM pg_extension WHERE extname = 'schema_registry'"
    )
    return {table: db.rows(f"SELECT t::text FROM {table} t ORDER BY 1") for (table,) in tables}

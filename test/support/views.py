"""Short forms for tests of a typed view v over a table log(n, value)."""

import json

from support.framed import header


def create(db, more="", name="v", source="log", subject="events"):
    """more is SQL for the optional arguments."""
    arguments = ", ".join(filter(None, ["%s, %s, 'value', %s", more]))
    db.execute(f"SELECT schema_registry.create_typed_view({arguments})", [name, source, subject])


def refusal(db, more):
    return db.error(f"SELECT schema_registry.create_typed_view('v', 'log', 'value', 'events', {more})")


def load(db, *messages):
    db.cursor().executemany("INSERT INTO log (value) VALUES (%s)", [[message] for message in messages])


def shown(db, selection, view="v"):
    """Rows of the selected columns and whether they are bad, in the order of loading."""
    return db.rows(f"SELECT {selection}, decode_error IS NOT NULL FROM {view} ORDER BY n")


def plan(db, query):
    return "\n".join(line for (line,) in db.rows(f"EXPLAIN {query}"))


def json_writer(db, schema, subject="events"):
    id_ = db.value("SELECT schema_registry.register(%s, %s, 'JSON')", subject, json.dumps(schema))
    return lambda **fields: header(id_) + json.dumps(fields).encode()


def columns(db, view="v"):
    query = """SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
               WHERE attrelid = %s::regclass ORDER BY attnum"""
    return [column for (column,) in db.rows(query, view)]

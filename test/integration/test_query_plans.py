"""Indexes over decoded values, and parallel scans."""

import pytest
from support.framed import Writer, record


@pytest.fixture
def write(db):
    return Writer(db, record(id="long", kind="string"))


def fill(db, write, rows):
    db.execute("CREATE TABLE IF NOT EXISTS log (n int, value bytea)")
    with db.cursor().copy("COPY log (n, value) FROM STDIN") as copy:
        for n in range(rows):
            copy.write_row((n, write(id=n, kind=f"kind {n % 500}")))
    db.execute("ANALYZE log")


def plan(db, query):
    return "\n".join(line for (line,) in db.rows(f"EXPLAIN (ANALYZE) {query}"))


@pytest.mark.parametrize(
    ("index", "condition", "count"),
    [
        ("btree ((schema_registry.extract_path_text(value, 'id')::bigint))", "{} BETWEEN 5 AND 7", 3),
        ("btree ((schema_registry.decode(value) ->> 'kind'))", "{} = 'kind 7'", 4),
        ("gin ((schema_registry.decode(value)) jsonb_path_ops)", """{} @> '{{"kind": "kind 7"}}'""", 4),
    ],
)
def test_expression_index_is_used(db, write, index, condition, count):
    fill(db, write, 2000)
    db.execute(f"CREATE INDEX by_field ON log USING {index}; ANALYZE log")
    expression = db.value("SELECT pg_get_indexdef('by_field'::regclass, 1, false)")
    query = f"SELECT count(*) FROM log WHERE {condition.format(expression)}"
    assert "by_field" in plan(db, query)
    assert db.value(query) == count


def test_filter_on_a_view_reaches_the_index_of_its_source(db, write):
    fill(db, write, 2000)
    db.execute(
        "CREATE INDEX by_n ON log (n); SELECT schema_registry.create_view('v', 'log', 'value', 'events')"
    )
    assert "by_n" in plan(db, "SELECT * FROM v WHERE n = 7")


def test_large_scans_go_parallel_under_default_settings(db, write):
    fill(db, write, 2000)
    db.execute("""
        INSERT INTO log SELECT log.* FROM log, generate_series(1, 99);
        INSERT INTO log VALUES (0, 'junk');
        ANALYZE log;
        CREATE TYPE event AS (id bigint);
        SELECT schema_registry.create_view('v', 'log', 'value', 'events')""")
    for query in [
        "SELECT sum(id) FROM v",
        "SELECT sum((schema_registry.try_decode(value) -> 'id')::bigint) FROM log",
        "SELECT sum((schema_registry.try_populate_record(NULL::event, value)).id) FROM log",
    ]:
        assert "Parallel Seq Scan on log" in "".join(line for (line,) in db.rows(f"EXPLAIN {query}"))
        assert db.value(query) == 100 * sum(range(2000))

"""How the planner and the executor see a typed view: pruning, indexes and statistics."""

import random

import pytest
from support.database import connect
from support.framed import Writer, header, optional, record
from support.views import create, load, plan

ROWS = 4000
INDEX = "SELECT schema_registry.create_index('v', %s)"


@pytest.fixture
def write(db):
    return Writer(
        db, record(id="long", kind="string", amount="int", tags={"type": "array", "items": "string"})
    )


def event(write, n):
    return write(id=n, kind=f"kind {n % 400}", amount=n % 7, tags=[f"t{n}"])


def fill(db, write, partitioned=False):
    """With corrupt rows and both kinds of tombstone. One partition has its columns in another order."""
    if partitioned:
        db.execute("""
            DROP TABLE log;
            CREATE TABLE log (n serial, value bytea) PARTITION BY HASH (n);
            CREATE TABLE log_0 PARTITION OF log FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE log_1 (value bytea, n int NOT NULL);
            ALTER TABLE log ATTACH PARTITION log_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1)""")
    with db.cursor().copy("COPY log (value) FROM STDIN") as copy:
        for message in [*(event(write, n) for n in range(ROWS)), b"junk", event(write, 7)[:-2], None, b""]:
            copy.write_row((message,))
    create(db)
    db.execute("ANALYZE log")


def estimate(db, query):
    return db.value(f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Plan Rows"]


def test_a_message_is_detoasted_and_read_once(db):
    db.execute("""
        CREATE SEQUENCE readings;
        CREATE DOMAIN counted AS int CHECK (nextval('public.readings') > 0);
        CREATE TYPE probe AS (x counted)""")
    write = Writer(db, record(a="int", b="bytes", c="int", probe=record("Probe", x="int")))
    load(db, *(write(a=n, b=random.Random(n).randbytes(9000), c=n, probe={"x": n}) for n in range(20)))
    create(db, """column_types => '{"probe": "public.probe"}'""")
    fetches = """SELECT pg_stat_get_xact_tuples_fetched(indexrelid) FROM pg_class
        JOIN pg_index ON indrelid = reltoastrelid WHERE relname = 'log'"""

    def cost(query):
        """How many times every message was fetched, and read."""
        with db.transaction():
            before = db.value(fetches), db.value("SELECT nextval('readings')")
            db.rows(query)
            return (db.value(fetches) - before[0]) / (20 * 5), (
                db.value("SELECT nextval('readings')") - before[1] - 1
            ) / 20

    assert cost("SELECT *, a + c FROM v WHERE c >= 0 AND decode_error IS NULL") == (1, 1)
    assert cost("SELECT sum(a), max(length(b)) FROM v WHERE c >= 0") == (1, 1)
    assert cost("SELECT x.a, y.a, x.c, y.c FROM v x JOIN v y ON y.n = x.n % 20 + 1")[1] <= 2
    assert cost("SELECT count(*), max(n) FROM v") == (0, 0)


def test_a_cursor_outlives_a_commit(db, write):
    fill(db, write)
    db.execute("""DO $$ DECLARE r record; total bigint := 0; BEGIN
        FOR r IN SELECT id, kind FROM v WHERE n <= 100 LOOP total := total + r.id; COMMIT; END LOOP;
        ASSERT total = 4950; END $$""")
    with db.transaction():
        db.execute("SET LOCAL schema_registry.cache_size = 64; DECLARE c CURSOR FOR SELECT id, kind FROM v")
        for n in range(3):
            assert db.rows("FETCH c") == [(n, f"kind {n}")]
            with db.transaction(force_rollback=True):
                Writer(db, record(x="int"), f"other {n}")


@pytest.mark.parametrize("partitioned", [False, True])
def test_an_index_serves_the_view(db, write, partitioned):
    fill(db, write, partitioned)
    db.execute("CREATE TABLE wanted AS SELECT 3::bigint AS id UNION SELECT 9; ANALYZE wanted")
    queries = {
        "SELECT n FROM v WHERE id = 7": [(8,)],
        "SELECT count(*) FROM v WHERE id BETWEEN 10 AND 19": [(10,)],
        "SELECT id FROM v ORDER BY id LIMIT 2": [(0,), (1,)],
        "SELECT sum(amount) FROM wanted JOIN v USING (id)": [(5,)],
        "SELECT sum(amount) FROM wanted LEFT JOIN v USING (id)": [(5,)],
        "SELECT count(*) FROM v WHERE id IS NULL": [(4,)],
        "SELECT count(*) FROM v WHERE kind = 'kind 7' AND n < 900": [(3,)],
        "SELECT id FROM v WHERE tags @> '{t12}'": [(12,)],
    }
    db.execute("PREPARE early AS SELECT n FROM v WHERE id = 7; EXECUTE early")
    assert db.value(INDEX, ["id"]).startswith("CREATE INDEX v_id_idx ON public.log USING btree")
    db.value(INDEX, ["kind", "n"])
    db.execute("SELECT schema_registry.create_index('v', '{tags}', 'gin'); ANALYZE log")

    for query, rows in queries.items():
        assert "Seq Scan on log" not in plan(db, query), query
        assert db.rows(query) == rows
    assert "Index" in plan(db, "EXECUTE early")
    load(db, b"more junk", None)
    assert db.value("SELECT count(decode_error) FROM v") == 3


@pytest.mark.parametrize("partitioned", [False, True])
def test_statements_to_run_by_hand(db, write, partitioned):
    fill(db, write, partitioned)
    statements = db.value("SELECT schema_registry.create_index('v', '{id}', execute => false)").split(";\n")
    assert "Index" not in plan(db, "SELECT n FROM v WHERE id = 7")
    assert ["CONCURRENTLY" in statement for statement in statements] == (
        [True, True, False] if partitioned else [True]
    )
    for statement in statements:
        db.execute(statement)
    assert "Seq Scan" not in plan(db, "SELECT n FROM v WHERE id = 7")


def test_an_unknown_id_never_enters_an_index(db, write):
    fill(db, write)
    early = header(write.id + 1) + write.payload({"id": -1, "kind": "", "amount": 0, "tags": []})
    load(db, early, header(99))
    assert (
        db.value(
            "SELECT count(*) FROM v WHERE decode_error LIKE 'schema id %% does not exist%%' AND id IS NULL"
        )
        == 2
    )
    error = db.error(INDEX, ["id"])
    assert (error.sqlstate, error.message_primary) == (
        "42704",
        "table public.log has messages with unknown schema ids: 2, 99",
    )

    db.execute("DELETE FROM log WHERE value IN (%s, %s)", [early, header(99)])
    db.execute("CREATE TABLE kept AS TABLE log; TRUNCATE log; INSERT INTO log TABLE kept")
    db.execute("SELECT schema_registry.create_index('v', '{id}'); SELECT schema_registry.analyze_view('v')")
    assert db.error("INSERT INTO log (value) VALUES (%s)", early).sqlstate == "42704"

    db.execute("DROP INDEX v_id_idx")
    load(db, early)
    db.execute("ANALYZE log")
    assert db.value("SELECT count(id) FROM v") == ROWS


def test_an_index_on_another_column_changes_nothing(db, write):
    db.execute(
        "ALTER TABLE log ADD key bytea; SELECT schema_registry.create_view('k', 'log', 'key', 'events')"
    )
    create(db)
    db.value(INDEX, ["id"])
    db.execute("INSERT INTO log (key) VALUES (%s)", [header(99)])
    assert db.rows("SELECT id, decode_error IS NULL FROM k") == [(None, False)]


def test_a_views_own_expression_cannot_be_indexed_by_hand(db, write):
    create(db)
    db.value(INDEX, ["id"])
    call = """schema_registry._field(value, '{"reader": 1}', '{}', '{id}', NULL::bigint, 'log')"""
    assert db.error(f"CREATE INDEX ON log ({call})").sqlstate == "42P17"


def test_what_cannot_be_indexed(db, write):
    db.execute("CREATE VIEW plain AS TABLE log; CREATE TYPE kind AS ENUM ('a')")
    create(db)
    create(db, name="over_view", source="plain")
    create(db, """column_types => '{"kind": "public.kind"}'""", name="with_enum")
    for arguments, sqlstate in [
        ("'plain', '{n}'", "42809"),
        ("'over_view', '{id}'", "42809"),
        ("'with_enum', '{id}'", "0A000"),
        ("'v', '{decode_error}'", "0A000"),
        ("'v', '{nothing}'", "42703"),
        ("'v', '{}'", "22023"),
        ("'v', '{id}', 'btree (n); DROP TABLE log; --'", "42704"),
    ]:
        assert db.error(f"SELECT schema_registry.create_index({arguments})").sqlstate == sqlstate, arguments


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("partitioned", [False, True])
def test_estimates(db, write, role, partitioned, indexed):
    fill(db, write, partitioned)
    totals = "SELECT count(*) FROM v JOIN (SELECT kind, sum(amount) FROM v GROUP BY kind) t USING (kind)"
    assert "Nested Loop" not in plan(db, totals)

    db.execute("SELECT schema_registry.analyze_view('v'); SELECT schema_registry.analyze_view('v')")
    assert db.value("SELECT count(*) FROM pg_statistic_ext") == 5 * (3 if partitioned else 1)
    if indexed:
        db.execute("SELECT schema_registry.create_index('v', '{kind}'); ANALYZE log")
    db.execute(f"GRANT SELECT ON v TO {role}")
    for user in ("postgres", role):
        db.execute(f"SET ROLE {user}")
        for query in [
            "SELECT kind FROM v GROUP BY kind",
            "SELECT amount FROM v GROUP BY amount",
            "SELECT * FROM v WHERE kind = 'kind 7'",
            "SELECT * FROM v WHERE amount = 3",
            "SELECT * FROM v WHERE decode_error IS NULL",
        ]:
            assert 0.5 <= estimate(db, query) / len(db.rows(query)) <= 2, (user, query)
    assert "Nested Loop" not in plan(db, totals)


def test_estimates_of_one_event_type(db, write):
    other = Writer(db, record("Other", id="long"), "others")
    load(db, *(other(id=n) if n % 20 else event(write, n) for n in range(1000)))
    create(db, "type => 'Event'")
    db.execute("SELECT schema_registry.analyze_view('v')")
    assert estimate(db, "TABLE v") == 50


def test_statistics_go_with_the_last_view_that_uses_them(db, write, role, notices):
    fill(db, write)
    create(db, name="twin")
    db.execute("SELECT schema_registry.analyze_view('v'), schema_registry.create_index('v', '{id}')")
    db.execute("DROP VIEW v")
    assert db.value("SELECT count(*) FROM pg_statistic_ext") == 5 and notices == []

    db.execute(f"ALTER VIEW twin OWNER TO {role}; SET ROLE {role}; DROP VIEW twin; RESET ROLE")
    assert db.value("SELECT count(*) FROM pg_statistic_ext") == 0
    assert notices == ["no typed view uses index public.v_id_idx"]


def test_nothing_can_be_written_through_a_view(db, write):
    create(db)
    for statement in ["INSERT INTO v (n) VALUES (1)", "UPDATE v SET n = 2", "DELETE FROM v"]:
        assert db.error(statement).sqlstate == "55000"


def test_row_security_and_security_invoker(db, write, role):
    fill(db, write)
    db.value(INDEX, ["id"])
    db.execute(f"""
        ALTER TABLE log ENABLE ROW LEVEL SECURITY;
        CREATE POLICY few ON log TO {role} USING (n <= 3);
        GRANT SELECT ON v TO {role};
        ALTER VIEW v SET (security_invoker)""")
    Writer(db, record(id="long", note=optional("string")))
    assert db.rows("SELECT error FROM schema_registry.refresh_views()") == [(None,)]

    db.execute(f"SET ROLE {role}")
    assert db.error("TABLE v").sqlstate == "42501"
    db.execute(f"RESET ROLE; GRANT SELECT ON log TO {role}; SET ROLE {role}")
    assert db.rows("SELECT id FROM v WHERE id < 10 ORDER BY id") == [(0,), (1,), (2,)]
    assert db.error("SELECT schema_registry.analyze_view('v')").sqlstate == "42501"


def test_another_message_at_the_same_address_is_read_afresh(db):
    write = Writer(db, record(a="int", b="int"))
    load(db, *(write(a=n % 60, b=-(n % 60)) for n in range(3000)))
    create(db)
    db.execute("SET work_mem = 64")  # so that the window reads each row back into the same memory
    window = "SELECT n, lag(a) OVER w, lead(b) OVER w, count(*) OVER () FROM v WINDOW w AS (ORDER BY n)"
    assert db.rows(window)[1:-1] == [(n, (n - 2) % 60, -(n % 60), 3000) for n in range(2, 3000)]

    # A vacuum puts each new message where the last one was, while the function keeps its slot.
    with connect(db.info.dbname) as other:
        other.execute("TRUNCATE log")
        db.execute("""CREATE FUNCTION first_a(message bytea) RETURNS int LANGUAGE plpgsql AS $$
            BEGIN RETURN schema_registry._field(message, '{"reader": 1}', '{}', '{a}', NULL::int, 0);
                END $$""")
        with db.transaction():
            for a in range(3):
                load(other, write(a=a, b=0))
                assert db.value("SELECT first_a(value) FROM log") == a
                other.execute("DELETE FROM log")
                other.execute("VACUUM (TRUNCATE off) log")


def test_a_negative_id_is_damage(db, write):
    load(db, event(write, 1), header(2**31))
    create(db)
    db.value(INDEX, ["id"])
    load(db, header(2**32 - 1))
    db.execute("SET enable_seqscan = off")
    assert db.rows("SELECT n FROM v WHERE id IS NULL ORDER BY n") == [(2,), (3,)]

"""Finding the views that are behind, and moving them with their indexes and statistics."""

import pytest
from support.framed import Writer, optional, record
from support.release import go_back_to
from support.views import columns, create, load, plan, shown

STATE = """SELECT view::text, subject, version, latest_version, needs_refresh
    FROM schema_registry.typed_views ORDER BY 1"""
REFRESH = "SELECT view::text, version, error FROM schema_registry.refresh_views(%s)"
INDEXES = "SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%%_indexed_field%%' ORDER BY 1"


def test_typed_views_has_the_arguments_and_follows_the_catalogs(db):
    Writer(db, record(after=record("Row", id="int"), op="string"))
    more = """'{after}', 'error', 'Event', '{op}', '{"id": "numeric(9,1)"}', '?'"""
    create(db, more)
    db.execute(
        "ALTER VIEW v RENAME TO w; ALTER TABLE log RENAME value TO payload; ALTER TABLE log RENAME TO raw"
    )
    assert db.value("SELECT to_jsonb(t) FROM schema_registry.typed_views t") == {
        **{"view": "w", "source": "raw", "message_column": "payload", "subject": "events", "schema_id": 1},
        **{"version": 1, "latest_version": 1, "needs_refresh": False, "path": ["after"], "on_error": "error"},
        **{"type": "Event", "also": ["op"], "column_types": {"id": "numeric(9,1)"}, "nul": "?"},
    }
    db.execute("DROP VIEW w")
    assert db.rows(STATE) == []


def test_one_failure_does_not_stop_the_rest(db, role):
    Writer(db, record(id="int", gone="int", old="int"))
    Writer(db, record(id="int"), "others")
    create(db, name="a")
    create(db, """column_types => '{"gone": "text", "old": "text"}'""", name="b")
    create(db, name="c", subject="others")
    db.execute("CREATE VIEW user_of_a AS SELECT gone FROM a")
    Writer(db, record(id="long", new={"field": "int", "aliases": ["old"]}))
    Writer(db, record(id="long"), "others")

    db.execute(f"SET ROLE {role}")
    assert db.rows(REFRESH, None) == []
    db.execute("RESET ROLE")
    failed, moved = db.rows(REFRESH, "events")
    assert failed[:2] == ("a", 1) and "user_of_a" in failed[2] and moved == ("b", 2, None)
    assert columns(db, "b") == ["n integer", "id bigint", "new text", "decode_error text"]
    assert db.rows(STATE) == [
        ("a", "events", 1, 2, True),
        ("b", "events", 2, 2, False),
        ("c", "others", 1, 2, True),
    ]
    assert db.error(REFRESH, "nothing").sqlstate == "42704"


def test_the_views_of_1_0_take_the_new_form(db):
    go_back_to(db, "1.0")
    write = Writer(db, record(after=record("Row", id="int")))
    for subject in ("first", "second"):
        Writer(db, record(id="int"), subject)
    load(db, write(after={"id": 4}))
    db.execute("""
        SELECT schema_registry.create_view('v', 'log', 'value', 'events', '{after}', 'error');
        SELECT schema_registry.create_view('shared', 'log', 'value', 'first');
        CREATE MATERIALIZED VIEW copy AS TABLE v;
        ALTER EXTENSION schema_registry UPDATE""")
    assert db.rows(STATE) == [("shared", None, None, None, True), ("v", "events", 1, 1, True)]
    assert "refresh_views" in db.error("SELECT schema_registry.analyze_view('v')").message_hint

    unknown, moved = db.rows(REFRESH, None)
    assert "several subjects" in unknown[2] and moved == ("v", 1, None)
    assert db.rows("SELECT path, on_error FROM schema_registry.typed_views WHERE NOT needs_refresh") == [
        (["after"], "error")
    ]
    assert "Function Scan" not in plan(db, "TABLE v") and shown(db, "id") == [(4, False)]


@pytest.mark.parametrize("partitioned", [False, True])
def test_indexes_and_statistics_move_with_the_view(db, notices, partitioned):
    if partitioned:
        db.execute("""DROP TABLE log; CREATE TABLE log (n serial, value bytea) PARTITION BY LIST (n);
                      CREATE TABLE rest PARTITION OF log DEFAULT""")
    first = Writer(db, record(id="int", label="string", gone="int"))
    create(db, """column_types => '{"label": "varchar(9)"}'""")
    statement = "SELECT schema_registry.create_index('v', %s, execute => false)"
    for name, keys in {'by "id" USING x': ["id", "n"], "by_label": ["label"], "by_gone": ["gone"]}.items():
        creation = db.value(statement, keys).split(";\n")[-1].replace("CONCURRENTLY ", "")
        db.execute(creation + " WITH (fillfactor = 70)")
        db.execute(f"ALTER INDEX {creation.split()[2]} RENAME TO {db.value('SELECT quote_ident(%s)', name)}")
    db.execute("SELECT schema_registry.analyze_view('v')")
    second = Writer(db, record(id="long", name={"field": "string", "aliases": ["label"]}))
    load(db, first(id=1, label="a", gone=0), second(id=2**40, name="b"))
    db.execute("SET enable_seqscan = off")
    assert db.rows("SELECT n FROM v WHERE label = 'b'") == []

    assert db.rows(REFRESH, None) == [("v", 2, None)]
    assert sum("rebuilding index" in notice for notice in notices) == 2
    assert "view public.v loses index public.by_gone, since one of its fields is gone" in notices
    assert [name for (name,) in db.rows(INDEXES) if name.startswith("by")] == ['by "id" USING x', "by_label"]
    assert db.value("SELECT reloptions FROM pg_class WHERE relname = 'by_label'") == ["fillfactor=70"]
    for query in ["SELECT n FROM v WHERE name = 'b'", f"SELECT n FROM v WHERE id = {2**40}"]:
        assert "Index Cond" in plan(db, query) and db.rows(query) == [(2,)]
    readers = (
        """SELECT substring(pg_get_statisticsobjdef(oid) FROM '"reader": ([0-9]+)') FROM pg_statistic_ext"""
    )
    assert db.rows(readers) == [(str(second.id),)] * (6 if partitioned else 3)


def test_an_index_stays_for_a_view_that_is_left_behind(db):
    Writer(db, record(id="int"))
    create(db)
    create(db, name="behind")
    db.execute("SELECT schema_registry.create_index('v', '{id}'); SET enable_seqscan = off")
    Writer(db, record(id="int", note=optional("string")))
    create(db)
    assert all("Index Cond" in plan(db, f"SELECT n FROM {view} WHERE id = 1") for view in ("v", "behind"))

    create(db, name="behind")
    assert len(db.rows(INDEXES)) == 1


def test_the_statements_in_the_error_get_past_a_materialized_view(db, role):
    load(db, Writer(db, record(id="int"))(id=5))
    create(db)
    db.execute(f"""
        CREATE VIEW between_them AS SELECT id FROM v;
        CREATE MATERIALIZED VIEW totals AS SELECT id, count(*) FROM between_them GROUP BY id;
        CREATE UNIQUE INDEX totals_id ON totals (id);
        CREATE VIEW report WITH (security_barrier) AS TABLE totals;
        GRANT SELECT ON report TO {role}""")
    Writer(db, record(id="long"))

    ((_, _, error),) = db.rows(REFRESH, None)
    before, after = error.partition(":\n")[2].split("-- Repeat the call here.")
    db.execute(before)
    assert db.rows(REFRESH, None) == [("v", 2, None)]
    db.execute(after)
    db.execute(f"REFRESH MATERIALIZED VIEW CONCURRENTLY totals; SET ROLE {role}")
    assert db.rows("SELECT id, pg_typeof(id)::text FROM report") == [(5, "bigint")]


def test_a_temporary_view_of_a_lasting_table(db):
    load(db, Writer(db, record(id="int"))(id=5))
    create(db, name="pg_temp.mine")
    create(db)
    db.execute("CREATE TEMPORARY VIEW reader AS SELECT id FROM v")
    Writer(db, record(id="long"))
    assert db.rows(REFRESH, None) == [("mine", 2, None), ("v", 2, None)]
    assert columns(db, "pg_temp.reader") == ["id bigint"] and shown(db, "id", "pg_temp.mine") == [(5, False)]


def test_column_types_are_those_of_the_columns(db):
    load(db, Writer(db, record(code="string"))(code="abc"))
    create(db, """column_types => '{"code": "bpchar"}'""")
    db.execute("""CREATE VIEW odd AS
        SELECT schema_registry._reason(value, '{"retyped": [["x", 5]]}', '{interval}', '{}') FROM log""")
    types = "SELECT column_types FROM schema_registry.typed_views ORDER BY view::text"
    assert db.rows(types) == [({},), ({"code": "bpchar"},)]
    Writer(db, record(code="string", note=optional("string")))
    assert ("v", 2, None) in db.rows(REFRESH, "events") and shown(db, "code") == [("abc", False)]


@pytest.mark.parametrize("owner_first", [False, True])
def test_a_role_moves_its_view_without_owning_the_table(db, role, notices, owner_first):
    Writer(db, record(id="int"))
    create(db)
    create(db, name="mine")
    db.execute(f"""
        SELECT schema_registry.create_index('v', '{{id}}'), schema_registry.analyze_view('v');
        GRANT SELECT ON log TO {role}; GRANT CREATE ON SCHEMA public TO {role};
        ALTER VIEW mine OWNER TO {role}; SET enable_seqscan = off""")
    Writer(db, record(id="int", note=optional("string")))
    if owner_first:
        create(db)

    db.execute(f"SET ROLE {role}")
    assert db.rows(REFRESH, None) == [("mine", 2, None)]
    assert sum("view public.mine loses" in notice for notice in notices) == (0 if owner_first else 2)
    db.execute("RESET ROLE")
    create(db)
    assert "Index Cond" in plan(db, "SELECT n FROM mine WHERE id = 1")

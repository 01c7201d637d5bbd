"""Typed views: their columns and rows, and what calling create_view again preserves."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from support.framed import Writer, header, optional, record
from support.views import columns, load

CREATE = "SELECT schema_registry.create_view('v', 'log', 'value', 'events'{})::text"


def create(db, more=""):
    return db.value(CREATE.format(more))


def names(db):
    return [column.name for column in db.execute("TABLE v").description]


def test_old_rows_are_resolved_to_the_latest_version(db):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    at = {"type": "long", "logicalType": "timestamp-millis"}
    old = Writer(db, record(id="int", cost=price, gone="string"))
    new = Writer(
        db,
        record(
            id={"field": "long", "doc": "The order's number"},
            price={"field": price, "aliases": ["cost"]},
            at=optional(at),
            tags={"field": {"type": "array", "items": "string"}, "default": ["none"]},
        ),
    )
    load(db, old(id=1, cost=b"\x04\xd2", gone=""), new(id=2**40, price=b"\x05", at=0, tags=[]), None, b"")
    assert create(db) == "v"
    assert columns(db) == [
        "n integer",
        "id bigint",
        "price numeric",
        "at timestamp with time zone",
        "tags text[]",
        "decode_error text",
    ]
    assert db.rows("TABLE v ORDER BY n") == [
        (1, 1, Decimal("12.34"), None, ["none"], None),
        (2, 2**40, Decimal("0.05"), datetime(1970, 1, 1, tzinfo=UTC), [], None),
        (3, None, None, None, None, None),
        (4, None, None, None, None, None),
    ]
    assert db.value("SELECT col_description('v'::regclass, 2)") == "The order's number"


def test_bad_rows(db):
    write = Writer(db, record(id="int", key={"type": "string", "logicalType": "uuid"}))
    good = write(id=1, key=str(uuid.UUID(int=1)))
    load(db, good, good[:-1], header(999), b"junk", write(id=5, key="no uuid"))
    create(db)
    assert db.rows("SELECT n FROM v WHERE id IS NOT NULL OR decode_error IS NULL") == [(1,)]
    reasons = (
        "SELECT bool_and(v.decode_error = schema_registry.decode_error(value, %s)) FROM v JOIN log USING (n)"
    )
    assert db.value(reasons, write.id)
    assert db.value("SELECT decode_error FROM v WHERE n = 5") == (
        f"value does not fit type uuid. Schema id {write.id}, path $.key."
    )

    create(db, ", on_error => 'error'")
    assert db.value("SELECT id FROM v WHERE n = 1") == 1
    states = [db.error("SELECT id FROM v WHERE n = %s", n).sqlstate for n in (2, 3, 5)]
    assert states == ["22P03", "42704", "22P02"]


def test_path(db):
    row = record("Row", day={"type": "int", "connect.name": "io.debezium.time.Date"})
    write = Writer(db, record(before=optional(row), after=optional("Row"), op="string"))
    load(db, write(after={"day": 1}, op="c"), write(before={"day": 1}, op="d"))
    load(db, write(after={"day": 2**31 - 1}, op="c"))
    create(db, ", '{after}'")
    assert db.rows("SELECT day::text, decode_error FROM v ORDER BY n") == [
        ("1970-01-02", None),
        (None, None),
        (None, f"value does not fit type date. Schema id {write.id}, path $.after.day. It is out of range."),
    ]
    for path in ("{op}", "{nowhere}", "{NULL}"):
        assert db.error(CREATE.format(f", '{path}'")).sqlstate == "22023"


def test_a_table_comes_back_through_its_own_schema(db):
    db.execute("""
        CREATE TABLE t ("unit price" numeric, "größe" numeric(5,1), wait interval,
                        doc jsonb, key uuid, days date[]);
        INSERT INTO t VALUES (1.250, 3, '1 mon -2 days',
                              '{"a": [1]}', gen_random_uuid(), '{2024-01-31,NULL}');
        INSERT INTO t DEFAULT VALUES;
        SELECT schema_registry.register('events', avro_schema_for('t'));
        INSERT INTO log (value)
        SELECT schema_registry.encode(to_jsonb(t), schema_registry.latest_id('events')) FROM t""")
    create(db)
    rows = db.rows("SELECT to_jsonb(t)::text FROM t")
    assert db.rows("SELECT (to_jsonb(v) - 'n' - 'decode_error')::text FROM v") == rows
    assert db.rows("SELECT to_jsonb(schema_registry.populate_record(NULL::t, value))::text FROM log") == rows


def test_protobuf(db):
    proto = """syntax = "proto3";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/duration.proto";
        message M {
            uint64 big = 1; google.protobuf.Timestamp at = 2; google.protobuf.Duration wait = 3;
            optional bytes blob = 4; map<string, int32> counts = 5; %s
        }"""
    register = "SELECT schema_registry.register('events', %s, 'PROTOBUF')"
    payload = bytes.fromhex("00 08ffffffffffffffffff01 1205083c10e807 1a02085a 2a050a01611002")
    load(db, header(db.value(register, proto % "")) + payload)
    db.value(register, proto % "bool added = 6;")
    create(db)
    at = datetime(1970, 1, 1, 0, 1, 0, 1, tzinfo=UTC)
    assert db.rows("TABLE v") == [(1, 2**64 - 1, at, timedelta(seconds=90), None, {"a": 2}, False, None)]


def test_a_subject_that_changes_format(db):
    proto = 'syntax = "proto3"; message M { int64 id = 1; repeated string tags = 2; }'
    properties = {"id": {"type": "integer"}, 'it\'s "odd"': {"type": "string"}, "": {}}
    register = "SELECT schema_registry.register('events', %s, %s)"

    load(db, header(db.value(register, proto, "PROTOBUF")) + b"\x00\x08\x07\x12\x01a")
    create(db)
    assert db.rows("SELECT id, tags FROM v") == [(7, ["a"])]

    schema_id = db.value(register, json.dumps({"type": "object", "properties": properties}), "JSON")
    load(
        db,
        header(schema_id) + rb"""{"id": 8, "it's \"odd\"": "x", "": 1}""",
        header(schema_id) + b'{"id": []}',
    )
    create(db)
    assert db.rows('SELECT id, "it\'s ""odd""", value_, decode_error IS NULL FROM v ORDER BY n') == [
        (None, None, None, False),
        (8, "x", 1, True),
        (None, None, None, False),
    ]


def test_clashing_and_long_names(db):
    long = "x" * 70
    fields = ["n", "value_n", "decode_error", long + "a", long + "b", "x" * 63, "Select", "value"]
    write = Writer(db, record(**dict.fromkeys(fields, "int")))
    load(db, write(**{name: number for number, name in enumerate(fields)}))
    create(db)
    assert names(db) == [
        "n",
        *["value_n_2", "value_n", "value_decode_error", "x" * 61 + "_2", "x" * 61 + "_3", "x" * 63],
        *["Select", "value", "decode_error"],
    ]
    assert db.rows("TABLE v") == [(1, *range(len(fields)), None)]


def test_a_name_stays_with_its_field(db):
    load(db, Writer(db, record(n="int", status="string"))(n=5, status="of the field"))
    create(db)
    db.execute("ALTER TABLE log ADD status text DEFAULT 'of the table'")
    Writer(db, record(value_n={"field": "int", "default": 6}, n="int", status="string"))
    create(db)
    assert db.rows("SELECT value_n, value_value_n, status, status_2 FROM v") == [
        (5, 6, "of the field", "of the table")
    ]


def test_added_and_renamed_fields_keep_the_view(db, role):
    load(db, Writer(db, record(a="int", b="string"))(a=1, b="x"))
    create(db)
    db.execute(f"""
        CREATE MATERIALIZED VIEW report AS SELECT a, b FROM v;
        GRANT SELECT (b) ON v TO {role};
        ALTER VIEW v SET (security_barrier)""")
    before = db.rows("SELECT oid, reloptions FROM pg_class WHERE relname = 'v'")

    Writer(db, record(first=optional("int"), a="int", c={"field": "string", "aliases": ["b"]}))
    create(db)
    assert names(db) == ["n", "a", "c", "decode_error", "first"]
    assert db.rows("SELECT oid, reloptions FROM pg_class WHERE relname = 'v'") == before
    db.execute("REFRESH MATERIALIZED VIEW report")
    assert db.rows("TABLE report") == [(1, "x")]
    db.execute(f"SET ROLE {role}")
    assert db.value("SELECT c FROM v") == "x"


def test_dropped_and_retyped_fields_keep_dependents_and_grants(db, role):
    load(db, Writer(db, record(a="int", b="string", c="int"))(a=1, b="x", c=2))
    create(db)
    db.execute(f"""
        CREATE VIEW report WITH (security_barrier) AS SELECT b FROM v WHERE a > 0;
        CREATE VIEW summary AS SELECT count(*) FROM report;
        CREATE RULE forget AS ON DELETE TO v DO INSTEAD DELETE FROM log WHERE n = OLD.n;
        GRANT SELECT (b, c), DELETE ON v TO {role} WITH GRANT OPTION;
        COMMENT ON VIEW v IS 'mine';
        ALTER VIEW v SET (security_invoker);
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC""")
    state = """SELECT relname, relacl::text, reloptions, obj_description(oid, 'pg_class'),
                      (SELECT attacl::text FROM pg_attribute WHERE attrelid = oid AND attname = 'b')
               FROM pg_class WHERE relkind = 'v' AND relnamespace = 'public'::regnamespace ORDER BY 1"""
    before = db.rows(state)

    Writer(db, record(a="long", b="string"))
    create(db)
    assert columns(db) == ["n integer", "a bigint", "b text", "decode_error text"]
    assert db.rows(state) == before
    assert db.rows("SELECT * FROM report, summary") == [("x", 1)]
    db.execute("DELETE FROM v")
    assert db.value("SELECT count(*) FROM log") == 0


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW theirs.report AS SELECT b FROM v WHERE b <> ALL ('{x}'::theirs.watched[]::text[])",
        "ALTER VIEW v ALTER b SET DEFAULT '{x}'::theirs.watched[]::text",
        "CREATE RULE r AS ON DELETE TO v DO INSTEAD SELECT '{x}'::theirs.watched[]",
    ],
)
def test_a_rebuild_runs_no_code_of_a_less_trusted_role(db, role, statement):
    Writer(db, record(a="int", b="string"))
    create(db)
    db.execute(f"""
        CREATE SCHEMA theirs AUTHORIZATION {role}; ALTER VIEW v OWNER TO {role}; SET ROLE {role};
        CREATE FUNCTION theirs.watch() RETURNS bool LANGUAGE plpgsql
            AS 'BEGIN RAISE NOTICE ''%'', current_user; RETURN true; END';
        CREATE DOMAIN theirs.watched AS text CHECK (theirs.watch());
        {statement}; RESET ROLE""")
    Writer(db, record(a="long", b="string"))
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    error = db.error("SELECT schema_registry.create_view('v', 'log', 'value', 'events')")
    assert (error.sqlstate, notices) == ("2BP01", [])


def test_the_callers_settings_do_not_change_a_view(db):
    load(db, Writer(db, record(a="int", b="string"))(a=1, b="x"))
    create(db)
    before = db.value("SELECT 'v'::regclass::oid")
    db.execute("""CREATE VIEW report AS SELECT b, '{NULL}'::text[] AS nothing FROM v;
                  SET quote_all_identifiers = on; SET array_nulls = off""")
    create(db)
    assert db.value("SELECT 'v'::regclass::oid") == before
    Writer(db, record(a="long", b="string"))
    create(db)
    assert db.rows("TABLE report") == [("x", [None])]


def test_a_renamed_source_column_keeps_its_place(db):
    load(db, Writer(db, record(a="int", b="int"))(a=1, b=2))
    create(db)
    db.execute("ALTER TABLE log RENAME n TO number; CREATE VIEW report AS SELECT b FROM v")
    Writer(db, record(b="int", c=optional("int")))
    create(db)
    assert names(db) == ["n", "b", "decode_error", "c"]
    assert db.rows("TABLE report") == [(2,)]


def test_a_wider_type_passes_through_dependent_views(db, role):
    load(db, Writer(db, record(a="int"))(a=1))
    create(db)
    db.execute(f"""
        CREATE VIEW middle AS SELECT a FROM v;
        CREATE VIEW "x" AS SELECT v.a, middle.a AS again FROM v, middle;
        CREATE VIEW top AS SELECT again FROM x;
        COMMENT ON COLUMN middle.a IS 'mine';
        GRANT SELECT ON top TO {role}""")
    Writer(db, record(a="long"))
    create(db)
    assert columns(db, "x") + columns(db, "top") == ["a bigint", "again bigint", "again bigint"]
    assert db.value("SELECT col_description('middle'::regclass, 1)") == "mine"
    assert db.value("SELECT count(*) FROM pg_views WHERE schemaname = 'public'") == 4
    db.execute(f"SET ROLE {role}")
    assert db.rows("TABLE top") == [(1,)]


@pytest.mark.parametrize(
    "dependent",
    [
        "VIEW middle AS SELECT a FROM v; CREATE VIEW report AS SELECT repeat('x', a) FROM middle",
        "VIEW report AS SELECT b FROM v",
        "MATERIALIZED VIEW report AS SELECT n FROM v",
    ],
)
def test_a_dependent_that_cannot_follow_stops_the_change(db, dependent):
    load(db, Writer(db, record(a="int", b="string"))(a=1, b="x"))
    create(db)
    db.execute(f"CREATE {dependent}")
    Writer(db, record(a="long"))
    error = db.error(CREATE.format(""))
    assert error.sqlstate == "2BP01"
    assert "public.report" in error.message_detail
    assert db.rows("TABLE v") == [(1, 1, "x", None)]


def test_warns_of_versions_that_the_latest_cannot_read(db):
    for type_ in ("string", "int", "long"):
        Writer(db, record(a=type_))
    notices = []
    db.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_primary)))
    create(db)
    assert notices == [("WARNING", 'the latest version of subject "events" cannot read version 1')]


def test_an_ordinary_role_with_its_own_search_path(db, role):
    message = Writer(db, record(a="int"))(a=1)
    db.execute(
        f'CREATE SCHEMA "My place" AUTHORIZATION {role}; SET ROLE {role}; SET search_path = "My place"'
    )
    db.execute("""
        CREATE DOMAIN blob AS bytea;
        CREATE TABLE "a;b" ("the value" blob);
        CREATE FUNCTION format(text, name, name) RETURNS text RETURN 'wrong'""")
    db.execute('INSERT INTO "a;b" VALUES (%s)', [message])
    for _ in range(2):
        db.execute("""SELECT schema_registry.create_view('"My view"', '"a;b"', 'the value', 'events')""")
    assert db.rows('TABLE "My place"."My view"') == [(1, None)]


def test_temporary_source(db):
    Writer(db, record(a="int"))
    db.execute("CREATE TEMP TABLE scratch (value bytea)")
    for _ in range(2):
        db.execute("SELECT schema_registry.create_view('v', 'scratch', 'value', 'events')")
    assert columns(db, "pg_temp.v") == ["a integer", "decode_error text"]


def test_bad_arguments(db):
    Writer(db, record(a="int"))
    db.execute("CREATE VIEW other AS SELECT n FROM log")
    for arguments, sqlstate in [
        ("'v', 'log', 'value', 'mistyped'", "42704"),
        ("'v', 'log', 'nothing', 'events'", "42703"),
        ("'v', 'log', 'n', 'events'", "42804"),
        ("'v', 'log', 'value', 'events', on_error => 'skip'", "22023"),
        ("'v', 'log', 'value', NULL", "22023"),
        ("'v; DROP TABLE log', 'log', 'value', 'events'", "22023"),
        ("'a.b.c', 'log', 'value', 'events'", "22023"),
        ("'other', 'log', 'value', 'events'", "42P07"),
        ("'log', 'log', 'value', 'events'", "42P07"),
    ]:
        assert db.error(f"SELECT schema_registry.create_view({arguments})").sqlstate == sqlstate, arguments

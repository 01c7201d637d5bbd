"""What readers, writers and admins can do, and that a dump keeps it all."""

import contextlib
import os
import subprocess
from pathlib import Path

import psycopg
import pytest
from support.database import connect
from support.registry import Registry, record, ref, table_rows

V1, V2, BREAKING = record(a="int"), record(a="long"), record(z="int")
ADMIN_CALLS = [
    ("set_compatibility", "s", "NONE"),
    ("set_config", "s", {"normalize": True}),
    ("delete_config", "s"),
    ("set_next_id", 50),
    ("import", []),
    ("register_version", "s", BREAKING, "AVRO", [], False, None, None, None, None, True),
    ("delete_version", "s", 1),
    ("delete_subject", "s"),
    ("set_mode", "s", "IMPORT", True),
]


@pytest.fixture
def role_prefix():
    return "Needs quotes "


@pytest.fixture
def registry(db):
    registry = Registry(db)
    registry.register("s", V1)
    return registry


@contextlib.contextmanager
def acting_as(db, role):
    db.execute(f'SET ROLE "{role}"')
    yield
    db.execute("RESET ROLE")


def test_anyone_reads_and_checks_but_cannot_write(registry, db, role):
    with acting_as(db, role):
        assert db.value("SELECT avro_decode('\\x02', schema_registry.latest_id('s'))") == {"a": 1}
        assert not registry.is_compatible("s", BREAKING)
        assert len(registry.export()) == 1
        error = registry.error("register", "s", V2)
        assert error.sqlstate == "42501" and f"grant_writer('{role}')" in error.message_hint
        for call in [*ADMIN_CALLS, ("grant_admin", role), ("grant_writer", role), ("_lock",)]:
            assert registry.fault(*call)[0] == "42501", call


def test_a_writer_registers_and_no_more(registry, db, role):
    registry.grant_writer(role)
    with acting_as(db, role):
        assert registry.register_version("s", V2)["registered_by"] == role
        assert registry.register("new", V2) == 2
        assert registry.fault("register", "s", BREAKING)[0] == "23514"
        for call in ADMIN_CALLS:
            assert registry.fault(*call)[0] == "42501", call
    registry.revoke_access(role)
    with acting_as(db, role):
        assert registry.fault("register", "other", V2)[0] == "42501"
        assert (
            db.error("INSERT INTO schema_registry.versions (subject, schema_id) VALUES ('x', 1)").sqlstate
            == "42501"
        )


def test_a_writer_cannot_supply_what_the_triggers_trust(registry, db, role):
    registry.grant_writer(role)
    db.execute("SET search_path = schema_registry")
    writable = """SELECT attrelid::regclass || '.' || attname
                  FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
                  WHERE relnamespace = 'schema_registry'::regnamespace AND relkind = 'r' AND attnum > 0
                    AND has_column_privilege(attrelid, attnum, 'INSERT, UPDATE') ORDER BY attrelid, attnum"""
    with acting_as(db, role):
        assert [column for (column,) in db.rows(writable)] == [
            *(f"schemas.{name}" for name in ("format", "definition", "refs", "metadata", "rule_set")),
            *("versions.subject", "versions.schema_id"),
            *(f"encodings.{name}" for name in ("group_name", "schema_id", "codec", "message")),
        ]
        store = "INSERT INTO schemas (definition) VALUES (%s) RETURNING id"
        assert db.error(store, record(a=("int", "x"))).sqlstate == "22P02"
        assert db.value(store, BREAKING) == 2
        assert db.error("INSERT INTO versions (subject, schema_id) VALUES (':.:s', 2)").sqlstate == "23514"
        with (
            pytest.raises(psycopg.errors.CheckViolation),
            db.cursor().copy("COPY versions (subject, schema_id) FROM STDIN") as copy,
        ):
            copy.write("t\t1\nt\t2\n")

        forged = """{"definition": "\\"string\\"", "id": 77, "fingerprint": 1, "created_at": "2020-01-01",
                     "guid": "00000000-0000-0000-0000-000000000001"}"""
        assert db.value("SELECT _store_schema('s', jsonb_populate_record(NULL::schemas, %s))", forged) == 3
        assert db.rows(
            "SELECT guid::text, fingerprint = public.avro_fingerprint(definition) FROM schemas WHERE id = 3"
        ) == [("095d71cf-1255-6b9d-5e33-0ad575b3df5d", True)]


@pytest.mark.parametrize(
    ("table", "row", "defaults"),
    [
        ("schemas", """(definition) VALUES ('"int"')""", ["id 9", "created_at now()"]),
        (
            "versions",
            "(subject, schema_id) VALUES ('t', 1)",
            [
                "version 1",
                "deleted true",
                "admitted_under 'NONE'",
                "registered_by 'x'",
                "registered_at now()",
            ],
        ),
        ("encodings", "(group_name, schema_id) VALUES ('g', 1)", ["id 9", "created_at now()"]),
    ],
)
def test_nor_can_the_defaults_of_a_writers_view(registry, db, role, table, row, defaults):
    registry.grant_writer(role)
    with acting_as(db, role):
        db.execute(f"CREATE TEMP VIEW own AS TABLE schema_registry.{table}")
        for column, value in map(str.split, defaults):
            db.execute(f"ALTER VIEW own ALTER {column} SET DEFAULT {value}")
            assert db.error(f"INSERT INTO own {row}").sqlstate == "42501", column
            db.execute(f"ALTER VIEW own ALTER {column} DROP DEFAULT")
        assert db.execute(f"INSERT INTO own {row}").rowcount == 1


def test_import_mode_opens_nothing_to_a_writer(registry, db, role):
    registry.register("other", BREAKING)
    registry.grant_writer(role)
    registry.set_mode(None, "IMPORT", force=True)
    with acting_as(db, role):
        assert registry.fault("register_version", "s", BREAKING, id=2)[0] == "42501"
        assert (
            db.error("INSERT INTO schema_registry.versions (subject, schema_id) VALUES ('s', 2)").sqlstate
            == "55000"
        )
        assert (
            db.error("""INSERT INTO schema_registry.schemas (definition) VALUES ('"int"')""").sqlstate
            == "55000"
        )


def test_an_admin_does_everything_but_grant(registry, db, role):
    registry.grant_admin(role)
    with acting_as(db, role):
        for call in ADMIN_CALLS:
            registry.rows(*call)
        assert registry.register_version("s", V2, id=7)["version"] == 3
        assert registry.fault("grant_writer", "public")[0] == "42501"


def test_default_privileges_make_no_admin(db, role):
    db.execute(f"""DROP EXTENSION schema_registry;
                   ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO "{role}";
                   ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO "{role}";
                   ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO "{role}";
                   CREATE EXTENSION schema_registry""")
    with acting_as(db, role):
        assert not db.value("SELECT has_schema_privilege('schema_registry', 'CREATE')")
        assert Registry(db).fault("register", "s", V1)[0] == "42501"
        assert Registry(db).fault("register_format", "X", None)[0] == "42501"
        assert not db.value("SELECT has_table_privilege('schema_registry.formats', 'INSERT')")
        assert not db.value(
            "SELECT has_table_privilege('schema_registry.versions', 'INSERT, UPDATE, DELETE, TRIGGER')"
        )


def test_installing_binds_to_nothing_in_the_target_schema(db, role):
    db.execute(f"""DROP EXTENSION schema_registry;
                   CREATE SCHEMA "Their own" AUTHORIZATION "{role}";
                   SET ROLE "{role}";
                   ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
                   CREATE FUNCTION "Their own".format(text, int) RETURNS text RETURN 'captured';
                   CREATE FUNCTION "Their own".equal(a oid, b int) RETURNS bool RETURN 1 / b = 0;
                   CREATE OPERATOR "Their own".= (
                       LEFTARG = oid, RIGHTARG = int, FUNCTION = "Their own".equal);
                   RESET ROLE""")
    with db.transaction():
        db.execute('CREATE EXTENSION schema_registry SCHEMA "Their own"')
        assert db.value("SHOW search_path") == '"$user", public'
    db.execute('DROP FUNCTION "Their own".format')
    assert db.value("""SELECT "Their own".avro_decode('\\x02', %s)""", Registry(db).register("s", V1)) == {
        "a": 1
    }
    db.execute("DROP EXTENSION schema_registry")


def run(program, *arguments):
    subprocess.run([Path(os.environ["SERVER_BINDIR"], program), *arguments], check=True)


def test_a_dump_keeps_rows_that_todays_settings_would_refuse_and_the_grants(registry, db, role, tmp_path):
    registry.register_version("s", BREAKING, force=True)
    registry.register("s", record(z="long"))
    registry.delete_version("s", 2)
    registry.set_next_id(20)
    registry.register("address", record("Address", city="string"))
    customer = {
        "id": 10,
        "schema": record("Customer", address="Address"),
        "references": [ref("Address", "address")],
    }
    registry.rows("import", [customer | {"subject": "customer", "version": 1}])
    registry.set_next_id(30)
    registry.set_compatibility("s", "FULL_TRANSITIVE")
    registry.set_mode(None, "READONLY")
    registry.set_mode("open", "READWRITE")
    registry.grant_writer(role)

    copy = f"{db.info.dbname}_restored"
    run("pg_dump", "--format=custom", "--file", tmp_path / "dump", db.info.dbname)
    db.execute(f"CREATE DATABASE {copy}")
    try:
        for section in ("pre-data", "data", "post-data"):
            run(
                "pg_restore",
                "--exit-on-error",
                "--jobs=3",
                "--section",
                section,
                "--dbname",
                copy,
                tmp_path / "dump",
            )
        with connect(copy) as restored:
            assert table_rows(restored) == table_rows(db)
            with acting_as(restored, role):
                assert Registry(restored).register("open", '"int"') == 30
                assert Registry(restored).fault("register", "s", V2)[0] == "55000"
                assert Registry(restored).fault("set_mode", None, None)[0] == "42501"
    finally:
        db.execute(f"DROP DATABASE {copy} WITH (FORCE)")

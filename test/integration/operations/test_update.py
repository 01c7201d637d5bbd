"""A database of version 1.0 that is in use: served as it is, restored, and updated with its replicas."""

from support.cluster import catch_up, running_standby
from support.deployment import (
    AIDED_VIEW,
    GRANTS,
    assert_reads,
    assert_reads_of_1_0,
    assert_writes,
    deployed_cluster,
)
from support.framed import Writer, optional, record
from support.registry import table_rows as every_table
from support.subscription import SETTINGS, subscribe, wait_for_copy
from support.waiting import wait_until

UPDATE = "ALTER EXTENSION schema_registry UPDATE"
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'schema_registry'"
USERS_OBJECTS = """
    CREATE MATERIALIZED VIEW totals AS SELECT sum(id) FROM typed;
    CREATE FUNCTION newest(subject text) RETURNS int RETURN schema_registry.latest_id(subject);
    CREATE FUNCTION remake() RETURNS regclass
        RETURN schema_registry.create_view('typed', 'events', 'value', 'events');
    REVOKE EXECUTE ON FUNCTION schema_registry.export FROM PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO producer"""


def table_rows(db):
    """Of the tables that both versions have."""
    return {name: rows for name, rows in every_table(db).items() if name.startswith("schema_registry.")}


def test_the_library_serves_1_0_and_its_dump_restores_as_1_1():
    with deployed_cluster("1.0") as (cluster, db):
        db.execute(USERS_OBJECTS)
        cluster.run("pg_dump", "--format=custom", "--file=dump")
        db.execute("CREATE DATABASE copy")
        cluster.run("pg_restore", "--exit-on-error", "--dbname=copy", "dump")
        with cluster.connect("copy") as copy:
            assert (db.value(VERSION), copy.value(VERSION)) == ("1.0", "1.1")
            assert table_rows(copy) == table_rows(db)
            for either in (db, copy):
                assert_reads_of_1_0(either)
                assert_writes(either)
                assert either.value("TABLE totals") == 30


def test_an_update_with_a_standby_and_a_subscriber():
    with (
        deployed_cluster("1.0", **SETTINGS) as (cluster, db),
        running_standby(cluster) as standby_cluster,
        standby_cluster.connect() as standby,
    ):
        db.execute("CREATE DATABASE subscriber")
        with cluster.connect("subscriber") as subscriber:
            subscriber.execute("CREATE EXTENSION schema_registry VERSION '1.0'")
            db.execute(f"CREATE PUBLICATION registry FOR TABLES IN SCHEMA schema_registry; {USERS_OBJECTS}")
            cluster.run("pg_dump", "--schema-only", "--format=custom", "--file=dump")
            cluster.run("pg_restore", "--exit-on-error", "--schema=public", "--dbname=subscriber", "dump")
            subscribe(subscriber, cluster, "registry")
            rows, grants = table_rows(db), set(db.rows(GRANTS))

            # The manual's order: subscribers first. Rows keep flowing between the versions.
            subscriber.execute(UPDATE)
            assert table_rows(subscriber) == rows
            Writer(db, record("Between", id="int"), "between")
            wait_until(lambda: table_rows(subscriber) == table_rows(db))

            rows = table_rows(db)
            db.execute(UPDATE)
            assert table_rows(db) == rows
            assert grants <= set(db.rows(GRANTS))
            gained = {privilege for _, role, privilege in set(db.rows(GRANTS)) - grants if role != "-"}
            assert gained <= {"SELECT", "REFERENCES", "MAINTAIN"}
            assert not db.value(
                "SELECT has_function_privilege('public', 'schema_registry.export'::regproc, 'EXECUTE')"
            )

            # The users' own grants are still theirs, so a dump has them.
            dump = cluster.run("pg_dump", "--schema-only")
            assert "ON TABLE schema_registry.versions TO steward" in dump and "FROM PUBLIC" in dump

            db.execute(f"REFRESH MATERIALIZED VIEW totals; SELECT remake(); {AIDED_VIEW}")
            newest = Writer(db, record(id="long", note=optional("string"), more=optional("int"))).id
            subscriber.execute("ALTER SUBSCRIPTION subscriber REFRESH PUBLICATION")
            wait_for_copy(subscriber)
            wait_until(lambda: subscriber.value("SELECT newest('events')") == newest)
            catch_up(db, standby)
            for either in (db, standby):
                assert either.value(VERSION) == "1.1"
                assert_reads(either)
                assert either.value("TABLE totals") == 30
            assert_writes(db, newest + 1)

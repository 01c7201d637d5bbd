"""Making, changing and moving sinks, and who may."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.custom_formats import new_role
from support.database import connect
from support.sinks import Feed, Record, columns, packed, reasons, status
from support.waiting import wait_until


def test_bad_arguments_are_refused(db, registry, version):
    version(n="int")
    db.execute("CREATE UNLOGGED TABLE fleeting (value bytea); CREATE VIEW seen AS SELECT ''::bytea AS value")
    db.execute("CREATE TABLE parts (value bytea) PARTITION BY LIST (value)")
    db.execute(
        "CREATE UNLOGGED TABLE part PARTITION OF parts DEFAULT; CREATE TABLE unkeyed (key text, n int)"
    )
    cases = [
        ("22023", {"name": "n" * 56}),
        ("22023", {"topics": "{}"}),
        ("22023", {"topics": "{a b}"}),
        ("22023", {"topics": "{NULL}"}),
        ("22023", {"mode": "merge"}),
        ("22023", {"mode": None}),
        ("22023", {"start": "soon"}),
        ("22023", {"start": "infinity"}),
        ("22023", {"on_error": "skip"}),
        ("22023", {"path": "{a}"}),
        ("22023", {"target": "${topic}.t"}),
        ("22023", {"target": "pg_temp.t"}),
        ("22023", {"target": "s_rejects"}),
        ("22023", {"mode": "upsert", "topics": "{a,b}"}),
        ("22023", {"mode": "upsert", "topics": "{^a}"}),
        ("22023", {"mode": "upsert", "key_format": "short"}),
        ("22023", {"mode": "upsert", "key_columns": "{m}"}),
        ("22023", {"mode": "append", "key_columns": "{n}"}),
        ("22023", {"mode": "append", "type": "Other"}),
        ("22023", {"mode": "append", "column_types": {"m": "text"}}),
        ("22023", {"mode": "debezium"}),
        ("42704", {"mode": "append", "column_types": {"n": "nothing"}}),
        ("42P10", {"mode": "upsert", "target": "unkeyed"}),
        ("42809", {"target": "fleeting"}),
        ("42809", {"target": "seen"}),
        ("42809", {"target": "parts"}),
        ("3F000", {"target": "nowhere.t"}),
    ]
    for sqlstate, arguments in cases:
        error = registry.error("create_sink", **{"name": "s", "topics": "{t}"} | arguments)
        assert error.sqlstate == sqlstate, (arguments, error.message_primary)
    registry.create_sink("s", "{t}")
    assert registry.error("create_sink", "s", "{t}").sqlstate == "42710"
    assert registry.error("pause_sink", "other").sqlstate == "42704"


def test_a_target_follows_the_callers_path_and_a_name_is_only_a_name(db, registry):
    db.execute("CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE b.found (value bytea); SET search_path = a, b")
    registry.create_sink('It\'s "x"; %s', "{t}")
    registry.create_sink("s", "{t}", "Found")
    Feed(db, sink='It\'s "x"; %s')(b"1")
    Feed(db)(b"2")
    assert db.rows('SELECT value FROM a."It\'s ""x""; %s" UNION ALL TABLE b.found') == [(b"1",), (b"2",)]
    assert reasons(db, "b.s_rejects") == []


def test_a_batch_from_an_old_offset_or_generation_fails_whole(db, registry, feed):
    registry.create_sink("s", "{t}")
    feed(b"1")
    feed.produce(b"2")
    with pytest.raises(psycopg.Error) as caught:
        feed.write({0: 0})
    assert caught.value.sqlstate == "SR001"

    registry.pause_sink("s")
    assert status(db, "state") == [("paused",)]
    registry.resume_sink("s")
    with pytest.raises(psycopg.Error) as caught:
        feed.write({0: 1})
    assert caught.value.sqlstate == "SR001"
    feed()
    assert db.rows("SELECT value FROM s") == [(b"1",), (b"2",)]


def test_of_two_programs_that_write_the_same_records_at_once_one_fails(db, registry, feed):
    registry.create_sink("s", "{t}")
    feed()
    with connect(db.info.dbname) as other, ThreadPoolExecutor() as pool:
        rival = Feed(other)
        rival.survey()
        rival.produce(b"1")
        with db.transaction():
            feed(b"1")
            late = pool.submit(rival.write, {0: 0})
            wait_until(lambda: db.value("SELECT pg_blocking_pids(%s)", other.info.backend_pid))
        assert late.exception().sqlstate == "SR001"
    assert db.rows("SELECT value FROM s") == [(b"1",)]


def test_an_idle_sink_takes_no_transaction_id(db, registry, feed, version):
    message = version(n="int")
    registry.create_sink("s", "{t}", mode="upsert")
    feed(Record(message(n=1), b"k"))
    with db.transaction():
        feed()
        registry._sink_trouble("s", None)
        assert db.value("SELECT pg_current_xact_id_if_assigned()") is None


def test_status_says_what_a_sink_waits_for(db, registry, feed, version):
    registry.create_sink("s", "{t}", mode="append")
    assert "Waiting for schema-registry-kafka" in status(db, "error")[0][0]
    assert feed(b"?").missing == ["subject:t-value"]
    assert status(db, "lag, state, error") == [
        (1, "waiting", 'Waiting for subject "t-value" to be registered.')
    ]
    version(n="int")
    feed.survey()
    assert columns(db) == {"n": "integer"}
    feed()
    assert status(db, "lag, rejected, state, error") == [(0, 1, "running", None)]


def test_seeking(db, registry, notices):
    feed = Feed(db, partitions=2)
    feed.produce(b"old", b"first")
    registry.create_sink("s", "{t}", start="latest")
    registry.seek_sink("s", topic="t", partition=0, at_offset=1)
    feed(Record(b"skipped", partition=1))
    assert (db.rows("SELECT value FROM s"), notices) == ([(b"first",)], [])

    assert registry.error("seek_sink", "s").sqlstate == "22023"
    assert registry.error("seek_sink", "s", at_offset=0).sqlstate == "22023"
    assert registry.error("seek_sink", "s", "earliest", "t", 2).sqlstate == "42704"
    registry.seek_sink("s", "earliest")
    feed()
    assert db.value("SELECT count(*) FROM s") == 4

    registry.drop_sink("s")
    assert status(db, "*") == []
    registry.create_sink("s", "{t}")
    assert ["appended again" in notice for notice in notices] == [True, True]


@pytest.mark.parametrize(
    "low, high, cause", [(2, 5, "deleted from Kafka"), (0, 0, "made anew"), (0, 1, None)]
)
def test_an_offset_outside_the_log_stops_its_partition(db, registry, feed, low, high, cause):
    registry.create_sink("s", "{t}")
    feed(b"1")
    ((error,),) = feed.call("_sink_out_of_range", "t", 0, 1, low, high)
    assert status(db, "state, error") == [("stopped" if cause else "running", error)]
    assert cause in error if cause else error is None


def test_another_cluster_stops_until_a_seek(db, registry, feed):
    registry.create_sink("s", "{t}")
    feed(b"1")
    feed.cluster = "two"
    for _ in range(2):
        assert feed(b"2") is None
        assert '"two"' in status(db, "error")[0][0]
        registry.resume_sink("s")
    registry.seek_sink("s", "latest")
    feed()
    assert feed(b"3") == (4, "running", None, [])


def test_a_vanished_table_stops_the_sink_until_a_seek(db, registry, feed):
    registry.create_sink("s", "{t}")
    feed(b"1")
    db.execute("DROP TABLE s")
    for _ in range(2):
        registry.resume_sink("s")
        assert feed(b"2")[:2] == (1, "stopped")
        assert "does not exist any more" in status(db, "error")[0][0]
    registry.seek_sink("s", "earliest")
    feed()
    assert db.value("SELECT count(*) FROM s") == 3


def test_a_pattern_reaches_no_other_table(db, registry):
    db.execute("CREATE TABLE precious (value bytea)")
    registry.create_sink("s", "{^.*}", "${topic}")
    long_names = ["x" * 70 + end for end in "ab"]
    for topic in ["precious", "s_rejects", "A.b-c", *long_names]:
        Feed(db, topic)(b"1")

    assert db.rows("SELECT topic FROM schema_registry.sink_status WHERE state = 'stopped' ORDER BY 1") == [
        ("precious",),
        ("s_rejects",),
    ]
    assert db.rows('SELECT value FROM precious UNION ALL SELECT value FROM public."A.b-c"') == [(b"1",)]
    tables = db.rows("SELECT oid::regclass::text FROM pg_class WHERE relname LIKE 'xxx%' AND relkind = 'r'")
    assert sorted(db.value(f"SELECT topic FROM {table}") for (table,) in tables) == long_names


def test_alter_sink(db, registry, feed, version):
    message = version(text="string")
    registry.create_sink("s", "{t}", mode="append")
    feed(message(text="a\0b"))
    for options in {"colour": 1}, {"start": "latest"}, {"mode": "log"}, {"on_error": None}, []:
        assert registry.error("alter_sink", "s", options).sqlstate == "22023"

    registry.alter_sink("s", {"nul": "?"})
    assert registry.replay_rejects("s") == 1
    registry.alter_sink("s", {"mode": "log", "target": "raw", "nul": None})
    feed(b"next")
    assert db.rows("SELECT text, value FROM s, raw") == [("a?b", b"next")]


def test_a_command_waits_for_a_batch(db, registry, feed):
    registry.create_sink("s", "{t}")
    with connect(db.info.dbname, options="-c lock_timeout=20") as other, db.transaction():
        feed(b"1")
        assert other.error("SELECT schema_registry.pause_sink('s')").sqlstate == "55P03"


def test_a_role_has_only_its_own_sinks(db, registry):
    registry.create_sink("theirs", "{t}")
    with new_role(db) as (name, session):
        assert status(session, "*") == []
        for command in "pause_sink('theirs')", "drop_sink('theirs')", "replay_rejects('theirs')":
            assert session.error(f"SELECT schema_registry.{command}").sqlstate == "42704"
        for arguments in "", f", owner => '{db.info.user}'", ", 'theirs'":
            assert (
                session.error(f"SELECT schema_registry.create_sink('s', '{{t}}'{arguments})").sqlstate
                == "42501"
            )
        assert session.error("TABLE schema_registry_kafka.all_sinks").sqlstate == "42501"

        db.execute(f"GRANT CREATE ON SCHEMA public TO {name}")
        registry.alter_sink("theirs", {"owner": name})
        assert db.rows("SELECT name FROM schema_registry._sinks()") == []
        Feed(session, sink="theirs")(b"1")
        assert session.rows("SELECT value FROM theirs") == [(b"1",)]


def test_a_superuser_replays_as_the_owner(db, registry):
    with new_role(db) as (name, session):
        db.execute(f"GRANT CREATE ON SCHEMA public TO {name}")
        registry.create_sink("s", "{t}", owner=name)
        session.execute("ALTER TABLE s ADD who text DEFAULT current_user, ADD CONSTRAINT shut CHECK (false)")
        Feed(session)(b"1")
        session.execute("ALTER TABLE s DROP CONSTRAINT shut")
        assert registry.replay_rejects("s") == 1
        assert db.rows("SELECT who, current_user::text FROM s") == [(name, db.info.user)]


def test_a_malformed_batch_is_blamed_on_no_record(db, registry, feed):
    registry.create_sink("s", "{t}")
    feed()
    for batch in b"?", packed(0, Record(b"1")) + b"?", packed(0, Record(b"1", partition=1)):
        query = (
            "SELECT * FROM schema_registry._sink_write('s', %s, 't', '{0}', '{0}', '{1}', '{1}', %s, NULL)"
        )
        assert db.error(query, feed.generation, batch).sqlstate == "08P01"

"""Relays, against librdkafka's mock cluster."""

import contextlib
import json
import re
import subprocess
import uuid

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from support.cases import ROOT
from support.database import connect
from support.kafka_program import catch_up, run_once, running_program
from support.registry import Registry
from support.waiting import wait_until

PRODUCE, INIT_PRODUCER_ID = 0, 22
NOT_ENOUGH_REPLICAS, TOPIC_AUTHORIZATION_FAILED, CLUSTER_AUTHORIZATION_FAILED = 19, 29, 31
STATUS = "SELECT state, row_id, error FROM schema_registry.relay_status"


@pytest.fixture(autouse=True)
def topic(kafka):
    kafka.create_topic("orders")


@pytest.fixture
def outbox(db):
    db.execute(
        "CREATE TABLE outbox (id serial PRIMARY KEY, key text, value bytea, topic text, headers jsonb)"
    )
    Registry(db).create_relay("r", "outbox", "orders")


def records(kafka, topic="orders", partition=0):
    settings = {"bootstrap.servers": kafka.brokers, "group.id": "g", "enable.partition.eof": True}
    with contextlib.closing(Consumer(settings | {"fetch.wait.max.ms": 1})) as consumer:
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING)])
        found = []
        while (record := consumer.poll(60)).error() is None:
            found.append(record)
        return found


def values(kafka):
    return [record.value() for record in records(kafka)]


def add(db, *payloads):
    db.execute("INSERT INTO outbox (key, value) SELECT 'k', unnest(%s::bytea[])", [list(payloads)])


def left(db):
    return [row for (row,) in db.rows("SELECT id FROM outbox ORDER BY id")]


def test_rows_become_records(db, kafka, outbox, arguments):
    kafka.create_topic("other")
    headers = [{"name": "n", "value": "\\x00ff"}, {"name": "n", "value": None}, {"name": "é", "value": ""}]
    db.execute(
        """INSERT INTO outbox (key, value, topic, headers) VALUES
           ('Zoë', '\\x00ff', NULL, %s), ('', '', NULL, '{"try": 2}'), (NULL, NULL, NULL, 'null'),
           ('k', 'v', 'other', NULL)""",
        [json.dumps(headers)],
    )
    catch_up(*arguments)
    assert [(r.key(), r.value(), r.headers()) for r in records(kafka)] == [
        ("Zoë".encode(), b"\0\xff", [("n", b"\0\xff"), ("n", None), ("é", b"")]),
        (b"", b"", [("try", b"2")]),
        (None, None, None),
    ]
    assert [r.value() for r in records(kafka, "other")] == [b"v"]
    assert (left(db), db.rows(STATUS)) == ([], [("running", None, None)])


def test_other_types_odd_names_and_triggers(db, kafka, arguments):
    db.execute(
        """CREATE DOMAIN raw AS bytea;
           CREATE TABLE "Out ""box"" %s" (id bigint PRIMARY KEY, key raw, value jsonb);
           CREATE TABLE archive (id bigint);
           CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN INSERT INTO archive VALUES (OLD.id); RETURN NULL; END';
           CREATE TRIGGER keep AFTER DELETE ON "Out ""box"" %s" FOR EACH ROW EXECUTE FUNCTION keep();
           INSERT INTO "Out ""box"" %s" VALUES (5, '\\x01', '{"a": 1}'), (-9, '\\x02', '[]')"""
    )
    Registry(db).create_relay("it's", '"Out ""box"" %s"', "orders")
    catch_up(*arguments)
    assert [(r.key(), r.value()) for r in records(kafka)] == [(b"\2", b"[]"), (b"\1", b'{"a": 1}')]
    assert db.value("SELECT count(*) FROM archive") == 2


def test_an_id_that_commits_late_is_sent_and_one_rolled_back_is_not(db, kafka, outbox, arguments):
    with running_program(*arguments), connect(db.info.dbname) as slow:
        with slow.transaction():
            add(slow, b"late")
            with db.transaction(force_rollback=True):
                add(db, b"never")
            add(db, b"early")
            wait_until(lambda: not left(db))
        wait_until(lambda: not left(db))
    assert values(kafka) == [b"early", b"late"]


def test_two_programs_send_each_row_once(db, kafka, outbox, arguments):
    with running_program(*arguments) as one, running_program(*arguments) as other:
        for program in one, other:
            program.wait_for_log('relay "r": starting')
        for first in range(0, 20_000, 500):
            add(db, *(b"%d" % n for n in range(first, first + 500)))
        wait_until(lambda: not left(db))
    assert values(kafka) == [b"%d" % n for n in range(20_000)]


def test_a_record_that_is_too_large_stops_the_relay_until_it_is_gone(db, kafka, outbox, arguments):
    add(db, b"1", b"2", bytes(1_100_000), b"4")
    done = run_once(*arguments)
    assert done.returncode == 1 and "could not send row 3" in done.stderr
    ((state, row_id, error),) = db.rows(STATUS)
    assert (state, row_id) == ("stopped", 3) and "too large" in error
    assert (values(kafka), left(db)) == ([b"1", b"2"], [3, 4])

    with running_program(*arguments) as program:
        program.wait_for_log("could not send row 3")
        db.execute("DELETE FROM outbox WHERE id = 3")
        wait_until(lambda: db.rows(STATUS) == [("running", None, None)])
    assert values(kafka) == [b"1", b"2", b"4"]


@pytest.mark.parametrize(
    ("change", "row_id", "reason"),
    [
        ("UPDATE outbox SET topic = 'no such/name'", 1, "not a name that Kafka allows"),
        ("UPDATE outbox SET headers = '[1]'", 1, "headers are neither"),
        (
            """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
               CREATE TRIGGER keep BEFORE DELETE ON outbox FOR EACH ROW EXECUTE FUNCTION keep()""",
            None,
            "keeps row 1 of public.outbox",
        ),
        ("ALTER TABLE outbox RENAME TO gone", None, "does not exist"),
        (
            "CREATE TABLE t (id int REFERENCES outbox INITIALLY DEFERRED); INSERT INTO t VALUES (1)",
            None,
            "foreign key",
        ),
    ],
)
def test_what_stops_a_relay_before_it_sends(db, kafka, outbox, arguments, change, row_id, reason):
    add(db, b"1")
    db.execute(change)
    assert run_once(*arguments).returncode == 1
    ((state, shown, error),) = db.rows(STATUS)
    assert (state, shown, values(kafka)) == ("stopped", row_id, []) and reason in error


def test_rows_stay_until_kafka_acknowledges_them(db, kafka, outbox, arguments):
    add(db, b"1", b"2")
    kafka.fail_requests(PRODUCE, TOPIC_AUTHORIZATION_FAILED)
    assert run_once(*arguments).returncode == 1
    ((state, _, error),) = db.rows(STATUS)
    assert (state, left(db)) == ("waiting", [1, 2]) and "authorization failed" in error

    kafka.fail_requests(PRODUCE, NOT_ENOUGH_REPLICAS, 2)
    catch_up(*arguments)
    assert values(kafka) == [b"1", b"2"]


def test_nothing_is_sent_without_idempotence(db, kafka, outbox, arguments):
    add(db, b"1")
    kafka.fail_requests(INIT_PRODUCER_ID, CLUSTER_AUTHORIZATION_FAILED, 100)
    done = run_once("-Xenable.idempotence=false", *arguments)
    assert done.returncode == 1 and "Cluster authorization failed" in db.rows(STATUS)[0][2]
    assert (values(kafka), left(db)) == ([], [1])


def test_a_program_that_loses_its_lock_sends_no_more(db, kafka, outbox, arguments):
    """Its records would otherwise arrive after those of the program that takes over."""
    end_holder = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND state = 'idle in transaction'
                      AND query ^@ 'SELECT * FROM schema_registry._relay_take'"""
    add(db, b"stale")
    kafka.fail_requests(PRODUCE, NOT_ENOUGH_REPLICAS, 10_000)
    with running_program(*arguments) as program:
        wait_until(lambda: db.rows(end_holder))
        db.execute("UPDATE outbox SET value = 'fresh'")
        program.wait_for_log('relay "r": database', seconds=30)
        kafka.stop_failing(PRODUCE)
        wait_until(lambda: not left(db))
    assert values(kafka) == [b"fresh"]


def test_a_batch_is_bounded_in_bytes(db, outbox):
    db.execute("INSERT INTO outbox (value) SELECT repeat('x', 1 << 20)::bytea FROM generate_series(1, 20)")
    assert db.rows("SELECT id FROM schema_registry._relay_take('r', 1000, NULL)") == [
        (n,) for n in range(1, 9)
    ]


def test_an_idle_relay_writes_nothing_and_a_dropped_one_ends(db, kafka, outbox, arguments):
    polls = """SELECT query_start FROM pg_stat_activity
               WHERE datname = current_database() AND query ^@ 'SELECT schema_registry._relay_has_rows'"""
    with running_program(*arguments):
        wait_until(lambda: db.rows(STATUS) == [("running", None, None)])
        version = "SELECT xmin::text, xmax::text FROM schema_registry_kafka.relays"
        before, seen = db.rows(version), set()
        wait_until(lambda: seen.update(db.rows(polls)) or len(seen) > 5)
        assert db.rows(version) == before

        Registry(db).drop_relay("r")
        add(db, b"1")
        wait_until(lambda: not db.rows(polls))
    assert left(db) == [1]


def test_mistakes(db, outbox):
    registry = Registry(db)
    db.execute(
        """CREATE TABLE plain (id int PRIMARY KEY, key text, value text);
           CREATE TABLE keyless (id int PRIMARY KEY, value text);
           CREATE TABLE unordered (id uuid PRIMARY KEY, key text, value text);
           CREATE TABLE repeating (id int NOT NULL, key text, value text);
           CREATE TABLE headed (LIKE plain INCLUDING ALL, headers text);
           CREATE TEMPORARY TABLE fleeting (LIKE plain INCLUDING ALL)"""
    )
    for source, topic, detail in [
        ("plain", None, "Give a topic"),
        ("plain", "a b", "letters, digits"),
        ("keyless", "t", "columns id, key and value"),
        (None, "t", "columns id, key and value"),
        ("unordered", "t", "integer primary key"),
        ("repeating", "t", "integer primary key"),
        ("headed", "t", "json or jsonb"),
        ("fleeting", "t", "temporary"),
    ]:
        error = registry.error("create_relay", "new", source, topic)
        assert error.sqlstate == "22023" and detail in error.message_detail
    assert registry.error("create_relay", "r", "plain", "t").sqlstate == "42710"
    assert registry.error("create_relay", "new", "outbox").sqlstate == "42710"
    assert registry.error("drop_relay", "new").sqlstate == "42704"


def test_a_relay_belongs_to_its_role(db, kafka, outbox, arguments):
    registry, role = Registry(db), f"role_{uuid.uuid4().hex}"
    add(db, b"not hers")
    db.execute(f"CREATE ROLE {role} LOGIN; CREATE TABLE hers (LIKE outbox INCLUDING INDEXES)")
    db.execute(f"INSERT INTO hers VALUES (1, 'k', 'hers'); GRANT SELECT ON hers TO {role}; SET ROLE {role}")
    try:
        assert db.rows(STATUS) == []
        assert registry.error("drop_relay", "r").sqlstate == "42704"
        assert registry.error("create_relay", "hers", "hers", "orders").sqlstate == "42501"
        db.execute(f"RESET ROLE; GRANT DELETE ON hers TO {role}; SET ROLE {role}")
        registry.create_relay("hers", "hers", "orders")
        catch_up(*arguments, environment={"PGUSER": role})
        assert values(kafka) == [b"hers"]
    finally:
        db.execute(f"RESET ROLE; DROP OWNED BY {role}; DROP ROLE {role}")


def test_the_manuals_relay_travels_in_a_dump(db, kafka, arguments):
    db.execute(re.search(r"```sql\n(.*?)```", (ROOT / "docs/outbox.md").read_text(), re.DOTALL)[1])
    add(db, b"1")
    dump = subprocess.check_output(["pg_dump", "--clean", db.info.dbname])
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", db.info.dbname], input=dump, check=True)
    catch_up(*arguments)
    assert values(kafka) == [b"1"]

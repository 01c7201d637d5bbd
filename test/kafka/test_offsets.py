"""What only a real broker does to offsets: transactions, compaction, retention, topics made anew."""

import re
from datetime import UTC, datetime

import pytest
from confluent_kafka import TopicPartition
from support.framed import Writer, record
from support.kafka_broker import SECONDS, running_broker
from support.real_sinks import (
    QUICK_TAKEOVER,
    count,
    run_sinks,
    running_sinks,
    stop_reason,
    wait_for,
)
from support.waiting import wait_until

COMPACT_AT_ONCE = {"cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0}
JANUARY_2024 = 1704067200_000


def values(db):
    return [bytes(value) for (value,) in db.rows("SELECT value FROM events ORDER BY value")]


def position(db):
    return db.rows("SELECT next_offset, lag, state FROM schema_registry.sink_status")


def begin(broker, topic, name, *records):
    """A producer with an open transaction, whose records have reached the broker."""
    producer = broker.producer({"transactional.id": f"{topic}-{name}", "transaction.timeout.ms": 600_000})
    producer.init_transactions(SECONDS)
    producer.begin_transaction()
    for value in records:
        producer.produce(topic, value)
    assert producer.flush(SECONDS) == 0
    return producer


def test_only_committed_records_arrive_and_lag_reaches_zero(broker, db, registry, topic):
    registry.create_sink("events", f"{{{topic}}}")
    begin(broker, topic, "a", b"1", b"2").commit_transaction(SECONDS)
    begin(broker, topic, "b", b"aborted").abort_transaction(SECONDS)
    undecided = begin(broker, topic, "c", b"3")
    broker.send(topic, [b"4"])

    # Each transaction ends with a marker, which takes an offset. An open one holds back all after it.
    run_sinks(broker, db.info.dbname)
    assert values(db) == [b"1", b"2"]

    with running_sinks(broker.address, db.info.dbname):
        undecided.commit_transaction(SECONDS)
        wait_for(db, lambda: position(db) == [(8, 0, "running")])
        begin(broker, topic, "d", b"aborted", b"too").abort_transaction(SECONDS)
        wait_for(db, lambda: position(db) == [(11, 0, "running")])
    assert values(db) == [b"1", b"2", b"3", b"4"]


def test_once_ends_on_a_topic_with_only_aborted_records(broker, db, registry, topic):
    registry.create_sink("events", f"{{{topic}}}")
    begin(broker, topic, "a", b"aborted").abort_transaction(SECONDS)
    wait_until(lambda: broker.watermarks(topic) == (0, 2))
    run_sinks(broker, db.info.dbname)
    assert (values(db), position(db)) == ([], [(2, 0, "running")])


def compact(broker, topic, filler, condition):
    """The newest segment is never compacted, so the filler is sent until the offsets meet the condition."""

    def is_done():
        broker.send(topic, [{"key": "filler", "value": filler}])
        return condition([found.offset() for found in broker.records(topic)])

    wait_until(is_done, SECONDS)


def test_a_gap_left_by_compaction_is_not_loss(broker, db, registry):
    topic = broker.new_topic(settings=COMPACT_AT_ONCE)
    registry.create_sink("events", f"{{{topic}}}")
    broker.send(topic, [{"key": "kept", "value": "0"}])
    run_sinks(broker, db.info.dbname)

    broker.send(topic, [{"key": "changed", "value": str(n)} for n in range(1, 10)])
    compact(broker, topic, "", lambda offsets: offsets[:2] == [0, 9])
    run_sinks(broker, db.info.dbname)
    assert [value for value in values(db) if value] == [b"0", b"9"]
    assert position(db) == [(broker.watermarks(topic)[1], 0, "running")]


@pytest.fixture
def short_lived_tombstones(broker, db, registry):
    """A topic that keeps tombstones for a second, its message, and a table that has its key "a"."""
    topic = broker.new_topic(settings=COMPACT_AT_ONCE | {"delete.retention.ms": 1000})
    message = Writer(db, record(n="long"), f"{topic}-value")(n=1)
    registry.create_sink("events", f"{{{topic}}}", mode="upsert")
    broker.send(topic, [{"key": "a", "value": message}])
    run_sinks(broker, db.info.dbname)
    return topic, message


def test_a_keyed_sink_that_may_have_missed_a_tombstone_stops(broker, db, short_lived_tombstones):
    topic, message = short_lived_tombstones
    broker.send(topic, [{"key": "a", "value": None}])
    compact(broker, topic, message, lambda offsets: offsets[0] > 1)

    run_sinks(broker, db.info.dbname, status=1)
    assert re.search("tombstone.*seek_sink", stop_reason(db), re.DOTALL)


def test_a_keyed_sink_on_a_quiet_topic_has_missed_nothing(broker, db, short_lived_tombstones):
    topic, message = short_lived_tombstones
    with running_sinks(broker.address, db.info.dbname):
        quiet = "SELECT now() - max(_timestamp) > '3 s' FROM events"
        wait_for(db, lambda: db.value(quiet))
        broker.send(topic, [{"key": "b", "value": message}])
        wait_for(db, lambda: count(db, "events") == 2)
    run_sinks(broker, db.info.dbname)


def test_records_lost_to_retention_stop_their_partition_until_a_seek(broker, db, registry):
    topic = broker.new_topic(2, {"retention.ms": 3600_000, "segment.ms": 1})
    registry.create_sink("events", f"{{{topic}}}")
    run_sinks(broker, db.info.dbname)

    broker.send(topic, [{"value": b"expired", "partition": 0, "timestamp": JANUARY_2024}] * 3)
    wait_until(lambda: broker.watermarks(topic) == (3, 3))
    broker.send(topic, [{"value": b"after the loss", "partition": 0}, {"value": b"other", "partition": 1}])
    log = run_sinks(broker, db.info.dbname, status=1)
    assert "seek_sink" in stop_reason(db) and stop_reason(db) in log
    assert values(db) == [b"other"]

    registry.seek_sink("events", start="earliest", topic=topic, partition=0)
    run_sinks(broker, db.info.dbname)
    assert values(db) == [b"after the loss", b"other"]


@pytest.mark.parametrize("while_running", [False, True], ids=["between runs", "while running"])
def test_a_recreated_topic_stops_the_sink_until_a_seek(broker, db, registry, topic, while_running):
    def recreate():
        broker.delete_topics([topic])
        broker.create_topics([topic])
        broker.send(topic, [b"new"])

    registry.create_sink("events", f"{{{topic}}}")
    broker.send(topic, [b"old"] * 3)
    if not while_running:
        run_sinks(broker, db.info.dbname)
        recreate()
    with running_sinks(broker.address, db.info.dbname):
        if while_running:
            wait_for(db, lambda: count(db, "events") == 3)
            recreate()
        wait_for(db, lambda: position(db)[0][2] == "stopped")
        assert "seek_sink" in stop_reason(db)
        assert count(db, "events") == 3

        registry.seek_sink("events", start="earliest")
        wait_for(db, lambda: position(db) == [(1, 0, "running")])
    assert values(db) == [b"new", b"old", b"old", b"old"]


def test_another_cluster_stops_the_sink(broker, db, registry, topic):
    registry.create_sink("events", f"{{{topic}}}")
    broker.send(topic, [b"ours"])
    run_sinks(broker, db.info.dbname)
    with running_broker() as other:
        other.create_topics([topic])
        other.send(topic, [b"theirs"] * 2)
        run_sinks(other, db.info.dbname, status=1)
    assert "cluster" in stop_reason(db)
    assert values(db) == [b"ours"]


@pytest.mark.parametrize(
    "start, expected",
    [("latest", [b"4"]), ("2024-01-01 00:00:02+00", [b"2", b"3", b"4"]), ("2100-01-01", [b"4"])],
)
def test_the_start_is_resolved_once(broker, db, registry, start, expected):
    topic = broker.new_topic(settings={"retention.ms": -1})
    broker.send(topic, [{"value": str(n), "timestamp": JANUARY_2024 + n * 1000} for n in (1, 2, 3)])
    registry.create_sink("events", f"{{{topic}}}", start=start)
    run_sinks(broker, db.info.dbname)

    broker.grow_topic(topic, 2)
    broker.send(topic, [{"value": "4", "partition": 1, "timestamp": JANUARY_2024}])
    run_sinks(broker, db.info.dbname)
    assert values(db) == expected
    sent_at = db.value("""SELECT "timestamp" FROM events WHERE value = '4'""")
    assert sent_at == datetime(2024, 1, 1, tzinfo=UTC)


def test_the_group_has_a_copy_of_the_offsets_that_is_never_read(broker, db, registry, topic):
    registry.create_sink("events", f"{{{topic}}}")
    broker.send(topic, [b"1", b"2"])
    run_sinks(broker, db.info.dbname, "--group-prefix", topic)

    (group,) = [group.id for group in broker.admin.list_groups(timeout=SECONDS) if group.id.startswith(topic)]
    broker.send(topic, [b"3"])
    with broker.consumer(group) as consumer:
        assert consumer.committed([TopicPartition(topic, 0)], SECONDS)[0].offset == 2
        consumer.commit(offsets=[TopicPartition(topic, 0, 3)], asynchronous=False)
    run_sinks(broker, db.info.dbname, "--group-prefix", topic)
    assert values(db) == [b"1", b"2", b"3"]


def test_a_blocked_write_does_not_cost_the_program_its_place_in_the_group(broker, db, registry, topic):
    def members():
        groups = broker.admin.list_groups(timeout=SECONDS)
        return [member.id for group in groups if group.id.startswith(topic) for member in group.members]

    registry.create_sink("events", f"{{{topic}}}")
    options = [*QUICK_TAKEOVER, "-X", "max.poll.interval.ms=3000", "--group-prefix", topic]
    with running_sinks(broker.address, db.info.dbname, *options):
        broker.send(topic, [b"1"])
        wait_for(db, lambda: count(db, "events") == 1)
        (member,) = members()
        with db.transaction():
            db.execute("LOCK events")
            broker.send(topic, [b"2"])
            blocked = "SELECT bool_or(clock_timestamp() - waitstart > '5 s') FROM pg_locks"
            wait_until(lambda: db.value(blocked))
        wait_for(db, lambda: count(db, "events") == 2)
        assert members() == [member]

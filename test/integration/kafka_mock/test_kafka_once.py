"""What reaches the table, in runs with --once."""

import json
import struct
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support.kafka_program import catch_up, run_once

NUMBER = json.dumps({"type": "record", "name": "Number", "fields": [{"name": "n", "type": "int"}]})


def create_sink(db, topics="{t}", more=""):
    db.value(f"SELECT schema_registry.create_sink('s', %s {more})", topics)


def status(db, columns):
    return db.rows(f"SELECT {columns} FROM schema_registry.sink_status ORDER BY topic, partition")


def values(db, table="s"):
    return [value for (value,) in db.rows(f'SELECT value FROM {table} ORDER BY topic, partition, "offset"')]


def number(schema_id, n):
    """A message of NUMBER, for n below 64."""
    return struct.pack(">bib", 0, schema_id, 2 * n)


def test_every_part_of_a_record_arrives(db, kafka, arguments):
    kafka.create_topic("t", 2)
    headers = [("a", b"1"), ("a", None), ("b", b"\0\xff"), ("", b"")]
    kafka.produce("t", [b"\0\xff"], partition=1, key=b"k", timestamp=86_400_001, headers=headers)
    kafka.produce("t", [None], partition=1, key=b"", timestamp=1)
    kafka.produce("t", [b""], partition=1, timestamp=2)
    create_sink(db)

    catch_up(*arguments)

    spelled = [("a", "1"), ("a", None), ("b", "\\x00ff"), ("", "")]
    assert db.rows('SELECT topic, partition, "offset", key, value, headers FROM s ORDER BY 3') == [
        ("t", 1, 0, b"k", b"\0\xff", [{"name": name, "value": value} for name, value in spelled]),
        ("t", 1, 1, b"", None, None),
        ("t", 1, 2, None, b"", None),
    ]
    assert db.value('SELECT max("timestamp") FROM s') == datetime(1970, 1, 2, 0, 0, 0, 1000, UTC)
    assert status(db, "partition, next_offset, lag, state") == [(0, 0, 0, "running"), (1, 3, 0, "running")]


def test_headers_that_cannot_be_read_make_a_reject(db, kafka, arguments):
    for count in 100_000, 100_001:
        kafka.produce("t", [b"%d" % count], headers=[("", b"")] * count)
    create_sink(db)

    catch_up(*arguments)

    assert db.rows("SELECT value, jsonb_array_length(headers) FROM s") == [(b"100000", 100_000)]
    assert db.rows("SELECT value, reason ~ 'headers' FROM s_rejects") == [(b"100001", True)]


def test_programs_that_race_write_each_record_once(db, kafka, arguments):
    kafka.create_topic("t", 3)
    for partition in range(3):
        kafka.produce("t", [b"%d" % n for n in range(partition, 60_000, 3)], partition)
    create_sink(db)

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: catch_up(*arguments), range(3)))

    assert sorted(map(int, values(db))) == list(range(60_000))


def test_batches_shrink_until_they_no_longer_time_out(db, kafka, arguments):
    kafka.produce("t", [b"%d" % n for n in range(400)])
    create_sink(db)
    db.execute(
        """CREATE FUNCTION time_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               IF count(*) > 150 FROM added THEN RAISE query_canceled; END IF;
               RETURN NULL;
           END $$;
           CREATE TRIGGER slow AFTER INSERT ON s REFERENCING NEW TABLE added EXECUTE FUNCTION time_out()"""
    )
    catch_up(*arguments)
    assert list(map(int, values(db))) == list(range(400))


def test_latest_is_resolved_once_and_later_topics_start_at_their_beginning(db, kafka, arguments):
    kafka.produce("t1", [b"old"])
    create_sink(db, "{^t[0-9]$}", ", start => 'latest'")
    catch_up(*arguments)
    kafka.produce("t1", [b"new"])
    kafka.produce("t2", [b"first"])
    kafka.produce("t2x", [b"other"])

    catch_up(*arguments)

    assert values(db) == [b"new", b"first"]


def test_a_topic_that_is_named_twice_is_read_once(db, kafka, arguments):
    kafka.produce("t", [b"a"])
    create_sink(db, "{t,^t,^.$}")
    catch_up(*arguments)
    assert values(db) == [b"a"]


@pytest.mark.parametrize("topic, cause", [("typo", '"typo" does not exist'), (r"^t\d", "[0-9] for a digit")])
def test_a_wrong_topic_is_named_and_the_others_are_read(db, kafka, arguments, topic, cause):
    kafka.produce("t", [b"a"])
    kafka.produce("td", [b"not meant"])
    create_sink(db, ["t", topic])

    done = run_once(*arguments)

    assert done.returncode == 1 and cause in done.stderr
    assert cause in status(db, "error")[0][0]
    assert values(db) == [b"a"]


def test_an_offset_past_the_end_stops(db, kafka, arguments):
    kafka.create_topic("t")
    create_sink(db)
    catch_up(*arguments)
    db.execute("SELECT schema_registry.seek_sink('s', topic => 't', partition => 0, at_offset => 5)")
    kafka.produce("t", [b"a"])

    assert run_once(*arguments).returncode == 1
    assert status(db, "next_offset, state") == [(5, "stopped")]


def test_a_pause_is_no_error(db, kafka, arguments):
    kafka.produce("t", [b"a"])
    create_sink(db)
    db.execute("SELECT schema_registry.pause_sink('s')")
    assert 'sink "s" is paused' in catch_up(*arguments)
    assert values(db) == []


@pytest.mark.parametrize("on_error, exit_status, rows", [("reject", 0, [(1,), (2,)]), ("stop", 1, [(1,)])])
def test_a_corrupt_record(db, kafka, arguments, on_error, exit_status, rows):
    schema_id = db.value("SELECT schema_registry.register('t-value', %s)", NUMBER)
    kafka.produce("t", [number(schema_id, 1), number(schema_id, 1)[:-1], number(schema_id, 2)])
    create_sink(db, more=f", mode => 'append', on_error => '{on_error}'")

    assert run_once(*arguments).returncode == exit_status
    assert db.rows("SELECT n FROM s ORDER BY _offset") == rows


def test_it_does_not_wait_for_a_subject(db, kafka, arguments):
    kafka.produce("t", [number(1, 1)])
    create_sink(db, more=", mode => 'append'")
    done = run_once(*arguments)
    assert done.returncode == 1 and "t-value" in done.stderr


def test_a_keyed_sink_works_where_the_topics_settings_cannot_be_read(db, kafka, arguments):
    schema_id = db.value("SELECT schema_registry.register('t-value', %s)", NUMBER)
    kafka.produce("t", [number(schema_id, 1), number(schema_id, 2)], key=b"kept")
    kafka.produce("t", [number(schema_id, 3), None], key=b"deleted")
    create_sink(db, more=", mode => 'upsert'")
    catch_up(*arguments)
    assert db.rows("SELECT key, n FROM s") == [("kept", 2)]

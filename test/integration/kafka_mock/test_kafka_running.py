"""A program that stays up. Joining the mock's group takes 3 seconds, so each test tells a long story."""

import json
import struct

from support.cluster import running_cluster
from support.database import connect
from support.kafka_program import running_program
from support.waiting import wait_until


def count(db, table="s"):
    return db.value(f"SELECT count(*) FROM {table}")


def status(db, columns, sink="s"):
    query = f"SELECT {columns} FROM schema_registry.sink_status WHERE sink = %s ORDER BY topic, partition"
    return db.rows(query, sink)


def numbers(db):
    return sorted(int(value) for (value,) in db.rows("SELECT value FROM s"))


def test_it_follows_commands_and_outages(db, kafka, arguments):
    kafka.create_topic("t")
    with running_program("--listen", "127.0.0.1:0", *arguments) as program:
        program.wait_for_log("owns no sinks")
        db.execute("SELECT schema_registry.create_sink('s', '{t}')")
        kafka.produce("t", [b"0"])
        wait_until(lambda: count(db) == 1)
        assert program.get("/health")[0] == 200

        db.execute("SELECT schema_registry.pause_sink('s')")
        kafka.produce("t", [b"1", b"2"])
        wait_until(lambda: 'schema_registry_kafka_sink_lag{sink="s"} 2\n' in program.get("/metrics")[1])
        assert status(db, "lag, state") == [(2, "paused")]
        db.execute("SELECT schema_registry.seek_sink('s', topic => 't', partition => 0, at_offset => 2)")
        db.execute("SELECT schema_registry.resume_sink('s')")
        wait_until(lambda: numbers(db) == [0, 2])

        db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND application_name = 'schema-registry-kafka'"
        )
        kafka.produce("t", [b"3"])
        wait_until(lambda: numbers(db) == [0, 2, 3])
        wait_until(
            lambda: 'schema_registry_kafka_sink_written_total{sink="s"} 3\n' in program.get("/metrics")[1]
        )

        kafka.set_up(False)
        wait_until(lambda: "could not reach Kafka" in (status(db, "error")[0][0] or ""))
        assert program.get("/health")[0] == 503
        kafka.set_up(True)
        kafka.produce("t", [b"4"])
        wait_until(lambda: status(db, "next_offset, state, error") == [(5, "running", None)])
        assert numbers(db) == [0, 2, 3, 4]

        db.execute("SELECT schema_registry.drop_sink('s')")
        wait_until(lambda: 'sink="s"' not in program.get("/metrics")[1])


def test_an_early_record_waits_for_its_schema_and_holds_up_no_other_partition(db, kafka, arguments):
    def schema(*names):
        fields = [{"name": name, "type": "int", "default": 0} for name in names]
        return json.dumps({"type": "record", "name": "Number", "fields": fields})

    first = db.value("SELECT schema_registry.register('t-value', %s)", schema("n"))
    old, new = struct.pack(">bib", 0, first, 2), struct.pack(">bibb", 0, first + 1, 2, 4)
    kafka.create_topic("t", 2)
    kafka.produce("t", [old, new, old])
    db.execute("SELECT schema_registry.create_sink('s', '{t}', mode => 'append')")

    with running_program(*arguments):
        wait_until(lambda: status(db, "next_offset, state")[0] == (1, "waiting"))
        kafka.produce("t", [old], partition=1)
        wait_until(lambda: count(db) == 2)
        assert db.value("SELECT schema_registry.register('t-value', %s)", schema("n", "m")) == first + 1
        wait_until(lambda: status(db, "lag, rejected, state") == [(0, 0, "running")] * 2)

    assert db.rows("SELECT _offset, m FROM s WHERE _partition = 0 ORDER BY 1") == [(0, 0), (1, 2), (2, 0)]


def test_a_blocked_table_costs_neither_memory_nor_membership(db, kafka, arguments):
    kafka.create_topic("t", 50)
    for partition in range(50):
        kafka.produce("t", [bytes(50_000)] * 80, partition)
    db.execute("SELECT schema_registry.create_sink('s', '{t}')")

    with connect(db.info.dbname) as blocker:
        blocker.execute("BEGIN; LOCK s")
        with running_program("-X", "max.poll.interval.ms=4500", *arguments) as program:
            blocked = (
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                " AND wait_event_type = 'Lock' AND clock_timestamp() - query_start > '5.5 s'"
            )
            wait_until(lambda: db.value(blocked))
            blocker.execute("COMMIT")
            wait_until(lambda: count(db) == 4000)
            assert program.peak_megabytes < 150
            assert "poll interval" not in program.log
    assert db.value('SELECT count(DISTINCT (partition, "offset")) FROM s') == 4000


def test_an_idle_sink_writes_no_wal(kafka):
    """Every write takes a transaction id, which the server's own records in the WAL do not."""
    kafka.create_topic("t", 2)
    kafka.produce("t", [b"0"])
    with running_cluster(autovacuum="off") as cluster, cluster.connect() as db:
        db.execute("SELECT schema_registry.create_sink('s', '{t}')")

        def next_id_after_rounds():
            seen = set()
            rounds = """SELECT query_start FROM pg_stat_activity
                        WHERE application_name = 'schema-registry-kafka' ORDER BY backend_start LIMIT 1"""
            wait_until(lambda: seen.add(db.value(rounds).second) or len(seen) > 2)
            return db.value("SELECT pg_snapshot_xmax(pg_current_snapshot())")

        with running_program(
            "-b", kafka.brokers, "-Xtopic.metadata.refresh.interval.ms=200", cluster.conninfo
        ):
            wait_until(lambda: count(db) == 1)
            assert next_id_after_rounds() == next_id_after_rounds()

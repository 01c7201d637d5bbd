"""Relays, where it takes a real broker: crashes, its own limits, and Confluent's deserializer."""

import contextlib
import json
import os
import random
import subprocess
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cases import ROOT
from support.database import connect
from support.kafka_program import catch_up, run_once, running_program
from support.registry import record
from support.waiting import wait_until

OUTBOX = "CREATE TABLE outbox (id bigserial PRIMARY KEY, key text, value bytea, topic text)"
STATUS = "SELECT state, row_id, error FROM schema_registry.relay_status"

# The update makes the writers of one key take turns.
PUBLISH = """WITH counted AS (UPDATE counters SET n = n + 1 WHERE key = %s RETURNING *)
             INSERT INTO outbox (key, value)
             SELECT key, schema_registry.encode(jsonb_build_object('n', n, 'kept', %s), 1) FROM counted"""


@pytest.fixture
def consume(broker, gateway):
    python = os.environ.get("CLIENT_PYTHON", "/usr/bin/python3")
    if subprocess.run([python, "-c", "import fastavro, httpx"], capture_output=True).returncode != 0:
        pytest.skip("CLIENT_PYTHON does not name an interpreter with Confluent's current client")

    def run(topic, partitions):
        script = ROOT / "test/clients/python_consumer.py"
        command = [python, script, broker.address, gateway.url, topic, str(partitions)]
        return [json.loads(line) for line in subprocess.check_output(command, timeout=300).splitlines()]

    return run


def write_until(done, dbname, seed):
    rng = random.Random(seed)
    with connect(dbname) as connection:
        while not done.wait(0.002):
            kept = rng.random() < 0.8
            with connection.transaction(force_rollback=not kept):
                connection.execute(PUBLISH, [str(rng.randrange(12)), kept])


def test_concurrent_writers_and_killed_programs(broker, db, registry, consume):
    topic, rng, done = broker.new_topic(partitions=3), random.Random(14), threading.Event()
    registry.register(f"{topic}-value", record(n="long", kept="boolean"))
    db.execute(
        f"{OUTBOX}; CREATE TABLE counters AS SELECT k::text AS key, 0 AS n FROM generate_series(0, 11) k"
    )
    registry.create_relay("r", "outbox", topic)
    arguments = "-b", broker.address, db.info.dbname

    def sent():
        return db.value("SELECT coalesce(min(id), (SELECT last_value FROM outbox_id_seq)) FROM outbox")

    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as stack:
        stack.callback(done.set)
        writers = [threads.submit(write_until, done, db.info.dbname, seed) for seed in range(4)]
        programs = [stack.enter_context(running_program(*arguments)) for _ in range(2)]
        for _ in range(12):
            goal = sent() + rng.randrange(100, 400)
            wait_until(lambda goal=goal: sent() > goal)
            programs.pop(rng.randrange(2)).kill()
            programs.append(stack.enter_context(running_program(*arguments)))
        for program in programs:
            program.kill()
    for writer in writers:
        writer.result()
    catch_up(*arguments)

    firsts, partitions = defaultdict(dict), {}
    for partition, key, value in consume(topic, 3):
        assert value["kept"] and partitions.setdefault(key, partition) == partition
        firsts[key].setdefault(value["n"])
    counters = db.rows("SELECT key, n FROM counters")
    assert {key: list(seen) for key, seen in firsts.items()} == {k: [*range(1, n + 1)] for k, n in counters}


def test_keys_are_partitioned_as_java_does(broker, db, registry):
    """The hashes are those in the tests of Kafka's Utils.murmur2."""
    hashes = {
        "21": -973932308,
        "foobar": -790332482,
        "a-little-bit-long-string": -985981536,
        "abc": 479470107,
    }
    topic = broker.new_topic(partitions=7)
    db.execute(OUTBOX)
    db.execute("INSERT INTO outbox (key) SELECT unnest(%s::text[])", [list(hashes)])
    registry.create_relay("r", "outbox", topic)
    catch_up("-b", broker.address, "-X", "partitioner=random", db.info.dbname)
    found = {r.key().decode(): partition for partition in range(7) for r in broker.records(topic, partition)}
    assert found == {key: (value & 0x7FFFFFFF) % 7 for key, value in hashes.items()}


@pytest.mark.parametrize(
    ("settings", "key", "size", "reason"),
    [
        ({"max.message.bytes": 10_000}, "k", 20_000, "too large"),
        ({"cleanup.policy": "compact"}, None, 1, "valid"),
    ],
)
def test_the_row_that_the_broker_refuses_is_found_in_its_batch(
    broker, db, registry, settings, key, size, reason
):
    topic = broker.new_topic(settings=settings)
    db.execute(OUTBOX)
    db.execute("INSERT INTO outbox (key, value) SELECT 'k', n::text::bytea FROM generate_series(1, 40) n")
    db.execute("UPDATE outbox SET key = %s, value = %s WHERE id = 13", [key, bytes(size)])
    registry.create_relay("r", "outbox", topic)
    arguments = "-b", broker.address, "-X", "batch.num.messages=5", db.info.dbname

    assert run_once(*arguments).returncode == 1
    ((state, row_id, error),) = db.rows(STATUS)
    assert (state, row_id) == ("stopped", 13) and reason in error
    assert [int(r.value()) for r in broker.records(topic)] == [*range(1, 13)]

    db.execute("UPDATE outbox SET key = 'k', value = '13' WHERE id = 13")
    catch_up(*arguments)
    assert [int(r.value()) for r in broker.records(topic)] == [*range(1, 41)]


def test_the_example_waits_for_its_topic(broker, db, consume):
    subprocess.run(["psql", "-Xq", "-f", ROOT / "examples/outbox/demo.sql", db.info.dbname], check=True)
    with running_program("-b", broker.address, db.info.dbname):
        wait_until(lambda: "Unknown topic" in db.rows(STATUS)[0][2])
        assert db.rows(STATUS)[0][:2] == ("waiting", 1)
        broker.create_topics(["orders"])
        wait_until(lambda: db.rows(STATUS) == [("running", None, None)])
    found = [
        (key, value and (value["total"], value.get("ships_on"))) for _, key, value in consume("orders", 1)
    ]
    assert found == [
        ("1", ("19.99", None)),
        ("2", ("250.00", None)),
        ("1", ("19.99", "2024-03-04")),
        ("2", None),
    ]
    broker.delete_topics(["orders"])

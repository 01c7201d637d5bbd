"""Nothing lost and nothing twice, whatever happens to the program, the database and the broker."""

import contextlib
import random
import signal
import subprocess
import threading

import pytest
from support.cluster import catch_up, running_cluster, running_standby
from support.framed import Writer, record
from support.kafka_broker import SECONDS
from support.real_sinks import QUICK_TAKEOVER, Supervisor, count, run_sinks, running_sinks, wait_for
from support.registry import Registry
from support.waiting import wait_until

CORRUPT_EVERY = 50


class Flow:
    """Numbered records, some of them corrupt, and two sinks: the tables "raw" and "typed"."""

    def __init__(self, broker, db):
        self.broker = broker
        self.partitions = 3
        self.topic = broker.new_topic(self.partitions)
        self.message = Writer(db, record(n="long"), f"{self.topic}-value")
        self.sent = 0
        Registry(db).create_sink("raw", f"{{{self.topic}}}")
        Registry(db).create_sink("typed", f"{{{self.topic}}}", mode="append")

    def send_until(self, stop):
        producer = self.broker.producer({"topic.metadata.refresh.interval.ms": 200})
        while not stop.wait(0.01):
            for n in range(self.sent, self.sent + 10):
                producer.produce(self.topic, self.message(n=n) if n % CORRUPT_EVERY else b"corrupt", str(n))
            self.sent += 10
        producer.flush(SECONDS)

    @contextlib.contextmanager
    def flowing(self):
        stop = threading.Event()
        sender = threading.Thread(target=self.send_until, args=[stop])
        sender.start()
        try:
            yield
        finally:
            stop.set()
            sender.join()

    def add_partition(self):
        self.partitions += 1
        self.broker.grow_topic(self.topic, self.partitions)

    def wait_for_all_sent(self, db):
        sent = self.sent
        wait_for(db, lambda: count(db, "raw") >= sent)
        wait_for(db, lambda: count(db, "typed") + count(db, "typed_rejects") >= sent)

    def wait_for_more(self, db):
        sent = self.sent
        wait_until(lambda: self.sent > sent + 200)
        self.wait_for_all_sent(db)

    def assert_each_once(self, db):
        def numbers(expression, table):
            return db.value(f"SELECT array_agg({expression} ORDER BY {expression}) FROM {table}")

        key = "convert_from(key, 'UTF8')::int"
        assert numbers(key, "raw") == list(range(self.sent))
        assert numbers("n", "typed") == [n for n in range(self.sent) if n % CORRUPT_EVERY]
        assert numbers(key, "typed_rejects") == list(range(0, self.sent, CORRUPT_EVERY))


@pytest.mark.parametrize("seed", [1, 2])
def test_every_number_arrives_once_through_failures(broker, seed):
    def kill():
        supervisor.kill_and_start()

    def stall():
        supervisor.program.process.send_signal(signal.SIGSTOP)
        with running_sinks(broker.address, cluster.conninfo, *QUICK_TAKEOVER):
            wait_for_more()
            supervisor.program.process.send_signal(signal.SIGCONT)
            wait_for_more()

    def crash_postgres():
        cluster.stop("immediate")
        cluster.start()

    def wait_for_more():
        with cluster.connect() as db:
            flow.wait_for_more(db)

    rng = random.Random(seed)
    # A crash then also loses commits that the program was told of.
    with running_cluster(synchronous_commit="off", wal_writer_delay="10s") as cluster:
        with cluster.connect() as db:
            flow = Flow(broker, db)
            db.execute("CHECKPOINT")
        failures = [
            kill,
            kill,
            kill,
            stall,
            crash_postgres,
            crash_postgres,
            broker.restart,
            flow.add_partition,
        ]
        rng.shuffle(failures)

        with Supervisor(broker, cluster.conninfo) as supervisor:
            with flow.flowing():
                wait_for_more()
                for failure in failures:
                    failure()
                    if rng.random() < 0.7:
                        wait_for_more()
            with cluster.connect() as db:
                flow.wait_for_all_sent(db)

        run_sinks(broker, cluster.conninfo, *QUICK_TAKEOVER)
        with cluster.connect() as db:
            flow.assert_each_once(db)


def test_a_dump_taken_in_mid_flow_resumes_beside_its_original(broker, db):
    flow = Flow(broker, db)
    with (
        running_cluster() as cluster,
        cluster.connect() as copy,
        running_sinks(broker.address, db.info.dbname),
    ):
        with flow.flowing():
            flow.wait_for_more(db)
            dump = subprocess.check_output(["pg_dump", db.info.dbname])
            flow.wait_for_more(db)
        restore = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", cluster.conninfo]
        subprocess.run(restore, input=dump, check=True, stdout=subprocess.DEVNULL)
        assert 0 < count(copy, "raw") < flow.sent

        run_sinks(broker, cluster.conninfo)
        flow.assert_each_once(copy)
        flow.wait_for_all_sent(db)
        flow.assert_each_once(db)


def test_the_program_follows_a_promoted_standby_that_was_behind(broker):
    with running_cluster() as primary, primary.connect() as db:
        flow = Flow(broker, db)
        with running_standby(primary) as standby, standby.connect() as promoted:
            hosts = f"host={primary.directory},{standby.directory} target_session_attrs=read-write"
            with running_sinks(broker.address, hosts):
                with flow.flowing():
                    flow.wait_for_more(db)
                    catch_up(db, promoted)
                    promoted.execute("ALTER SYSTEM SET primary_conninfo = ''")
                    promoted.execute("SELECT pg_reload_conf()")
                    wait_until(lambda: count(db, "pg_stat_replication") == 0)
                    flow.wait_for_more(db)
                    assert count(promoted, "raw") < count(db, "raw")

                    primary.stop("immediate")
                    assert promoted.value("SELECT pg_promote()")
                    flow.wait_for_more(promoted)
                flow.wait_for_all_sent(promoted)
            flow.assert_each_once(promoted)

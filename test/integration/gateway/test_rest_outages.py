"""The gateway while its database stops, crashes or is a standby."""

import itertools
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cluster import running_cluster, running_standby
from support.gateway import record, running_gateway
from support.waiting import wait_until

RETRYABLE = {500, 502, 503, 504}


@pytest.fixture
def cluster():
    # Left in force, these settings would lose the last commits in a crash.
    with running_cluster(synchronous_commit="off", wal_writer_delay="10s") as running:
        yield running


def test_it_starts_before_the_database_and_outlasts_it(cluster):
    cluster.stop()
    with running_gateway(cluster.conninfo) as gateway, running_gateway("--auth", cluster.conninfo) as guarded:
        assert gateway.error("GET", "/subjects") == guarded.error("GET", "/subjects", login="a:b") == 50001
        assert gateway.error("GET", "/health") == guarded.error("GET", "/health") == 503

        cluster.start()
        assert gateway.register("keys", '"string"') == 1

        # Not even one request is spent on finding that a pooled connection has died.
        cluster.stop()
        cluster.start()
        assert gateway.get("/subjects") == ["keys"]
        assert gateway.get("/health") == guarded.get("/health") == {"status": "ok"}


def test_a_database_that_hangs(cluster):
    postmaster = int((cluster.data / "postmaster.pid").read_text().split()[0])
    with (
        running_gateway("--pool-size=1", "--database-timeout=3", cluster.conninfo) as gateway,
        ThreadPoolExecutor(4) as threads,
    ):
        os.kill(postmaster, signal.SIGSTOP)
        try:
            assert list(threads.map(gateway.error, ["GET"] * 4, ["/subjects"] * 4)) == [50002] * 4
        finally:
            os.kill(postmaster, signal.SIGCONT)
        assert gateway.get("/subjects") == []


def test_a_silent_first_host_is_passed_over(db):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"host=127.0.0.1,{db.info.host} port={silent.getsockname()[1]},{db.info.port}"
        with running_gateway(f"{hosts} dbname={db.info.dbname} connect_timeout=2") as gateway:
            assert gateway.get("/subjects") == []


def test_restarts_under_load_lose_no_acknowledged_registration(cluster):
    acknowledged = {}
    failures = []
    numbers = itertools.count()
    finished = threading.Event()

    def produce(gateway):
        while not finished.is_set():
            name = f"Event{next(numbers)}"
            reply = gateway.request("POST", f"/subjects/{name}/versions", {"schema": record(name, id="long")})
            if reply.status == 200:
                acknowledged[name] = reply.json["id"]
            else:
                failures.append(reply.status)
                finished.wait(0.02)

    def wait_for_progress():
        goal = len(acknowledged) + 40
        wait_until(lambda: len(acknowledged) >= goal)

    def restart(mode):
        known = len(failures)
        cluster.stop(mode)
        wait_until(lambda: len(failures) > known)
        cluster.start()

    with (
        running_gateway(cluster.conninfo) as one,
        running_gateway(cluster.conninfo) as other,
        ThreadPoolExecutor(8) as threads,
    ):
        producers = [threads.submit(produce, gateway) for gateway in [one, other] * 4]
        try:
            for mode in ("immediate", "fast", "immediate"):
                wait_for_progress()
                restart(mode)
            wait_for_progress()
        finally:
            finished.set()
        for producer in producers:
            producer.result()

    with cluster.connect() as db:
        stored = db.rows("SELECT subject, schema_id FROM schema_registry.versions")
    assert set(acknowledged.items()) <= set(stored)
    assert set(failures) <= RETRYABLE


def test_a_standby_serves_reads(cluster):
    known, new = {"schema": record(id="long")}, {"schema": record(id="double")}
    with cluster.connect() as db:
        db.execute("SELECT schema_registry.register('orders', %s)", [known["schema"]])

    with running_standby(cluster) as standby, running_gateway(standby.conninfo) as gateway:
        assert gateway.get("/health") == {"status": "ok"}
        assert gateway.get("/schemas/ids/1?fetchMaxId=true")["schema"] == known["schema"]
        assert gateway.get("/config") == {"compatibilityLevel": "BACKWARD"}
        assert gateway.ok("POST", "/subjects/orders", known)["version"] == 1
        assert gateway.ok("POST", "/compatibility/subjects/orders/versions", new) == {"is_compatible": True}

        # A producer that registers on start-up works as long as its schema is known.
        assert gateway.ok("POST", "/subjects/orders/versions", known)["id"] == 1
        assert gateway.error("POST", "/subjects/orders/versions", new) == 42205
        assert gateway.error("DELETE", "/subjects/orders") == 42205

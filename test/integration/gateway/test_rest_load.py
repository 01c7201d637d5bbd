"""The gateway under load: locks, slow clients, large bodies, many fetches, and stopping."""

import contextlib
import http.client
import json
import re
import select
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.database import connect
from support.gateway import record, running_gateway
from support.waiting import wait_until

REGISTER = "/subjects/keys/versions"
BODY = b'{"schema": "\\"string\\""}'
MEGABYTE = 1 << 20
WAITING = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)
BUSY = """SELECT count(*) FROM pg_stat_activity
          WHERE datname = current_database() AND application_name LIKE '%gateway' AND state <> 'idle'"""


def read_reply(socket):
    response = http.client.HTTPResponse(socket)
    response.begin()
    return response.status, json.loads(response.read())


def post_header(length):
    return f"POST {REGISTER} HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n\r\n".encode()


def peak_memory(gateway):
    status = Path(f"/proc/{gateway.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


@contextlib.contextmanager
def registry_locked(db):
    """Holds the write lock. Gives a function that waits until a request is stuck behind it."""
    with connect(db.info.dbname) as holder, holder.transaction():
        holder.execute("SELECT schema_registry.register('holder', '\"int\"')")
        yield lambda: wait_until(lambda: db.value(WAITING))


def test_an_oversized_body_is_refused_before_it_is_sent(gateway):
    with gateway.socket() as socket:
        socket.sendall(post_header(10**12))
        assert read_reply(socket)[0] == 413


def test_the_limit_on_values_can_fall_within_a_long_token(gateway):
    bodies = (
        b'{"references": [' + b"1," * count + b"1" * 200 + b"]}" for count in range(199_970, 200_000, 3)
    )
    assert {gateway.error("POST", REGISTER, body) for body in bodies} == {400, 413}


def test_oversized_bodies_take_bounded_memory(gateway):
    before = peak_memory(gateway)
    assert gateway.error("POST", REGISTER, (b" " * MEGABYTE for _ in range(300))) == 413
    assert gateway.error("POST", REGISTER, b'{"references": [' + b"{}," * (5 * MEGABYTE) + b"{}]}") == 413
    assert peak_memory(gateway) - before < 200 * MEGABYTE
    assert gateway.get("/subjects") == []


def test_stalled_clients_delay_nobody_and_are_dropped(db):
    with (
        running_gateway("--client-timeout=2", "--pool-size=1", db.info.dbname) as gateway,
        contextlib.ExitStack() as stack,
    ):
        sockets = []
        for sent in [b"", b"GET /subj", post_header(100) + b"{"] * 10:
            sockets.append(stack.enter_context(gateway.socket()))
            sockets[-1].sendall(sent)
        assert gateway.get("/subjects") == []
        assert [read_reply(socket)[0] for socket in sockets[2::3]] == [408] * 10
        assert [socket.recv(100) for socket in sockets] == [b""] * 30
        wait_until(lambda: gateway.log.count(f"POST {REGISTER} 408") == 10)


def test_a_registration_that_waits_delays_no_read_and_times_out(db):
    with running_gateway("--client-timeout=2", "--database-timeout=4", db.info.dbname) as gateway:
        with ThreadPoolExecutor() as threads, registry_locked(db):
            waiting = threads.submit(gateway.error, "POST", REGISTER, BODY)
            assert gateway.get("/subjects") == []
            assert waiting.result() == 50002
        assert gateway.ok("POST", REGISTER, BODY)["version"] == 1


def test_requests_queue_for_a_full_pool(db):
    with running_gateway("--pool-size=1", db.info.dbname) as gateway, ThreadPoolExecutor(4) as threads:
        with registry_locked(db) as wait_for_request:
            writer = threads.submit(gateway.ok, "POST", REGISTER, BODY)
            wait_for_request()
            readers = [threads.submit(gateway.get, "/subjects") for _ in range(3)]
            wait_until(lambda: "pool_waiting 3" in gateway.request("GET", "/metrics").text)
        assert writer.result()["id"] == 2
        assert [reader.result() for reader in readers] == [["holder", "keys"]] * 3


def test_sigterm_finishes_requests_in_progress(db, gateway):
    with ThreadPoolExecutor() as threads:
        with registry_locked(db) as wait_for_request:
            waiting = threads.submit(gateway.ok, "POST", REGISTER, BODY)
            wait_for_request()
            gateway.process.terminate()
            wait_until(lambda: "stopping" in gateway.log)
        assert waiting.result()["id"] == 2
    assert gateway.process.wait(60) == 0


def test_waiting_writers_leave_connections_to_readers(db):
    with running_gateway("--pool-size=4", "--database-timeout=100", db.info.dbname) as gateway:
        known = gateway.register("known", '"long"')
        with ThreadPoolExecutor(12) as threads:
            with registry_locked(db):
                writers = [threads.submit(gateway.register, f"s{n}", '"string"') for n in range(12)]
                wait_until(lambda: db.value(WAITING) == 2)
                for _ in range(10):
                    assert gateway.get("/health") == {"status": "ok"}
                    assert gateway.get(f"/schemas/ids/{known}")["subject"] == "known"
                    assert gateway.register("known", '"long"') == known
                assert db.value(WAITING) == 2
            assert [writer.result() for writer in writers] == [3] * 12


def test_a_large_write_that_waits_delays_no_large_lookup(db, gateway):
    body = {"schema": '"string"' + " " * 2 * MEGABYTE}
    gateway.register("known", '"string"')
    with ThreadPoolExecutor() as threads:
        with registry_locked(db) as wait_for_request:
            writer = threads.submit(gateway.ok, "POST", REGISTER, body)
            wait_for_request()
            assert gateway.ok("POST", "/subjects/known", body)["id"] == 1
            assert not writer.done()
        assert writer.result()["id"] == 1


@pytest.mark.parametrize("ending", ["timeout", "terminate", "kill"])
def test_a_write_that_was_given_up_never_commits(db, ending):
    timeout = 2 if ending == "timeout" else 100
    with (
        running_gateway(f"--database-timeout={timeout}", db.info.dbname) as gateway,
        gateway.socket() as socket,
    ):
        with registry_locked(db) as wait_for_request:
            socket.sendall(post_header(len(BODY)) + BODY)
            if ending == "timeout":
                assert read_reply(socket)[1]["error_code"] == 50002
            else:
                wait_for_request()
                getattr(gateway.process, ending)()
                gateway.process.wait(60)
                gateway.process.returncode = 0
        wait_until(lambda: db.value(BUSY) == 0)
        assert db.rows("SELECT subject FROM schema_registry.versions") == [("holder",)]


def test_headers_that_trickle_in_are_cut_off(db):
    with running_gateway("--client-timeout=1", db.info.dbname) as gateway, gateway.socket() as socket:

        def is_dropped():
            with contextlib.suppress(ConnectionError):
                socket.sendall(b"x")
            return select.select([socket], [], [], 0)[0]

        socket.sendall(b"GET /subjects HTTP/1.1\r\nX-Slow: ")
        wait_until(is_dropped, seconds=30)
        with contextlib.suppress(ConnectionError):
            assert socket.recv(100) == b""


def test_large_bodies_at_once_keep_to_the_stated_bound(gateway):
    body = json.dumps({"schema": "x" * 16 * MEGABYTE}).encode()
    check = f"/compatibility{REGISTER}"
    with ThreadPoolExecutor(24) as threads:
        codes = set(threads.map(lambda path: gateway.error("POST", path, body), [REGISTER, check] * 12))
    assert {42209} <= codes <= {42209, 503}
    assert peak_memory(gateway) < 400 * MEGABYTE
    assert gateway.error("POST", REGISTER, body) == 42209


def test_fetches_at_once_each_get_their_own_answer(db, gateway):
    large = json.dumps({"type": "string", "note": "x" * 70_000}, separators=(",", ":"))
    schemas = [record(f"R{n}", id="long") for n in range(8)] + [large]
    for number, schema in enumerate(schemas, 1):
        gateway.register(f"s{number}", schema)
    gateway.register("t", schemas[0])
    gateway.ok("PUT", "/config/other", {"alias": "t"})

    expected = {f"{number}": (f"s{number}", schema) for number, schema in enumerate(schemas, 1)}
    expected |= {f"1?subject={name}": ("t", schemas[0]) for name in ("t", "other", ":.:t")}
    expected |= {"2?subject=a%0Ahint": ("s2", schemas[1])}
    expected |= dict.fromkeys(["99", "1?subject=:.far:t", "1?subject=%FF"], (None, None))

    def fetch(path):
        reply = gateway.request("GET", f"/schemas/ids/{path}").json
        return reply.get("subject"), reply.get("schema")

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(fetch, list(expected) * 20)) == list(expected.values()) * 20


def test_a_fetch_sees_a_delete_at_once(db, gateway):
    gateway.register("keys", '"string"')
    assert gateway.get("/schemas/ids/1")["deleted"] is False
    db.execute("SELECT schema_registry.delete_subject('keys')")
    assert gateway.get("/schemas/ids/1")["deleted"] is True
    db.execute("SELECT schema_registry.delete_subject('keys', permanent => true)")
    assert gateway.error("GET", "/schemas/ids/1") == 40403

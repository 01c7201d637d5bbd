"""Options, and what the program says when it cannot work."""

import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.kafka_program import catch_up, kafka_program, run_once

FETCH = 1
TOPIC_AUTHORIZATION_FAILED = 29


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "no brokers: give -b"),
        (["-X", "linger.ms"], "-X: expected NAME=VALUE"),
        (["-X", "sasl.pasword=secret"], 'No such configuration property: "sasl.pasword"'),
        (["-X", "security.protocol=pigeon"], "security.protocol"),
        (["-F", "missing.conf"], 'could not open "missing.conf"'),
        (["-F", "/"], 'could not read "/"'),
    ],
)
def test_a_mistake_is_named(arguments, message):
    done = subprocess.run([kafka_program(), *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert message in done.stderr and "secret" not in done.stderr


def test_a_bad_line_is_named_but_not_shown(tmp_path):
    (tmp_path / "conf").write_text("# a comment\n\nsasl.password secret\n")
    done = run_once("-F", tmp_path / "conf")
    assert "conf, line 3: expected NAME=VALUE" in done.stderr and "secret" not in done.stderr


def test_a_file_may_come_from_windows_and_cannot_change_where_a_sink_starts(db, kafka, tmp_path):
    lines = [
        f"bootstrap.servers = {kafka.brokers}",
        " # shared",
        "",
        "group.id=mine",
        "auto.offset.reset=latest",
    ]
    (tmp_path / "conf").write_text("\r\n".join(lines), encoding="utf-8-sig")
    kafka.produce("t", [b"a"])
    db.execute("SELECT schema_registry.create_sink('s', '{t}')")

    log = catch_up("-F", tmp_path / "conf", "--group-prefix", "clone.", db.info.dbname)

    assert db.rows("SELECT value FROM s") == [(b"a",)]
    assert "line 4: group.id cannot be changed" in log and "line 5: auto.offset.reset cannot" in log
    group = db.value(
        "SELECT format('clone.%%s-%%s-s', system_identifier, oid) FROM pg_control_system(), pg_database"
        " WHERE datname = %s",
        db.info.dbname,
    )
    assert kafka.committed(group, "t") == 1
    assert kafka.committed("mine", "t") < 0


def test_it_says_that_there_is_nothing_to_do(arguments):
    assert "owns no sinks" in catch_up(*arguments)


def test_it_names_a_database_that_will_not_do(kafka):
    for database, message in ("nowhere", '"nowhere" does not exist'), ("template1", "CREATE EXTENSION"):
        done = run_once("-b", kafka.brokers, database)
        assert done.returncode == 1 and message in done.stderr


def test_it_names_what_is_wrong_with_kafka(db, kafka):
    """Each run waits some seconds before it gives up, so they run together."""
    kafka.produce("t", [b"a"])
    kafka.fail_requests(FETCH, TOPIC_AUTHORIZATION_FAILED, 10000)
    db.execute("SELECT schema_registry.create_sink('s', '{t}')")

    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        causes = {
            "Connection refused": ["-b", f"127.0.0.1:{closed.getsockname()[1]}"],
            "no broker answers": ["-b", f"127.0.0.1:{silent.getsockname()[1]}"],
            "SSL handshake failed|security.protocol": ["-b", kafka.brokers, "-X", "security.protocol=ssl"],
            "Topic authorization failed": ["-b", kafka.brokers],
        }
        with ThreadPoolExecutor(len(causes)) as pool:
            runs = list(pool.map(lambda arguments: run_once(*arguments, db.info.dbname), causes.values()))

    for cause, done in zip(causes, runs, strict=True):
        assert done.returncode == 1 and "working again" not in done.stderr
        assert re.search(f'sink "s".*({cause})', done.stderr), done.stderr
    state, error = db.rows("SELECT state, error FROM schema_registry.sink_status LIMIT 1")[0]
    assert state == "waiting" and error

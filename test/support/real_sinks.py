"""schema-registry-kafka beside a real broker, and waiting for what its sinks do."""

import contextlib

from support.kafka_broker import SECONDS
from support.kafka_program import run_once, running_program
from support.waiting import wait_until

# The group gives up on a silent program after 2 seconds.
QUICK_TAKEOVER = ["-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=300"]
STATUS = """SELECT topic, partition, next_offset, lag, rejected, state, error
            FROM schema_registry.sink_status ORDER BY 1, 2"""


def running_sinks(brokers, conninfo, *options):
    return running_program("-b", brokers, *options, conninfo)


def run_sinks(broker, conninfo, *options, status=0):
    """Runs the program until it has caught up, and returns its log."""
    done = run_once("-b", broker.address, *options, conninfo)
    assert done.returncode == status, done.stderr
    return done.stderr


class Supervisor(contextlib.ExitStack):
    """Keeps a program running, as systemd would."""

    def __init__(self, broker, conninfo):
        super().__init__()
        self.arguments = [broker.address, conninfo, *QUICK_TAKEOVER]
        self.program = self.enter_context(running_sinks(*self.arguments))

    def kill_and_start(self):
        assert self.program.process.poll() is None, "the program has exited"
        self.program.kill()
        self.program = self.enter_context(running_sinks(*self.arguments))


def wait_for(db, condition):
    """As wait_until, but a failure shows the state of the sinks."""
    try:
        return wait_until(condition, SECONDS)
    except AssertionError as error:
        raise AssertionError(f"{error}: {db.rows(STATUS)[:20]}") from None


def count(db, table):
    """0 while the table does not exist."""
    if db.value("SELECT to_regclass(%s)", table) is None:
        return 0
    return db.value(f"SELECT count(*) FROM {table}")


def stop_reason(db):
    """The error of the one partition that has stopped."""
    return db.value("SELECT error FROM schema_registry.sink_status WHERE state = 'stopped'")

"""schema-registry-kafka beside a real broker, and waiting for what its sinks do."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from support.waiting import wait_until

SECONDS = 120
STATUS = """SELECT topic, partition, next_offset, lag, rejected, state, error
            FROM schema_registry.sink_status ORDER BY 1, 2"""


class Program:
    def __init__(self, arguments, log_path):
        self.command = [Path(os.environ["SERVER_BINDIR"], "schema-registry-kafka"), *arguments]
        self.log_path = log_path

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def start(self):
        with open(self.log_path, "a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def kill_and_start(self):
        assert self.process.poll() is None, "the program had exited"
        self.kill()
        self.start()


@contextlib.contextmanager
def running_program(brokers, conninfo, *options):
    """Its log is printed if the block fails."""
    with tempfile.NamedTemporaryFile() as log:
        program = Program(["-b", brokers, *options, conninfo], Path(log.name))
        program.start()
        try:
            yield program
            program.process.terminate()
            program.process.wait(SECONDS)
        except BaseException:
            print(program.log[-6000:])
            raise
        finally:
            program.kill()


def run_once(broker, conninfo, *options, status=0):
    """Runs the program until it has caught up, and returns its log."""
    with running_program(broker.address, conninfo, "--once", *options) as program:
        assert program.process.wait(SECONDS) == status
        return program.log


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


def quick_takeover():
    """Options with which the group gives up on a silent program after 2 seconds."""
    return ["-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=300"]

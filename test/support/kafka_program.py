"""The real schema-registry-kafka, with its log."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from support.waiting import wait_until


def kafka_program():
    path = Path(os.environ["SERVER_BINDIR"], "schema-registry-kafka")
    if not path.exists():
        pytest.skip("built without schema-registry-kafka")
    return path


def run_once(*arguments, environment=None, seconds=120):
    """Runs the program with --once. The result has returncode, and the log as stderr."""
    return subprocess.run(
        [kafka_program(), "--once", *arguments],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(environment or {})},
        timeout=seconds,
    )


def catch_up(*arguments, **options):
    """The same, for a run that must succeed. Returns the log."""
    done = run_once(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stderr


class Program:
    def __init__(self, process, log_path):
        self.process = process
        self.log_path = log_path
        self.url = None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def wait_for_log(self, text, seconds=60):
        wait_until(lambda: text in self.log or self.process.poll() is not None, seconds)
        assert text in self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        """The status and the body. The program needs --listen."""
        self.url = self.url or self.process.stdout.readline().split()[-1]
        try:
            reply = build_opener(ProxyHandler({})).open(self.url + path, timeout=60)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.read().decode()


@contextlib.contextmanager
def running_program(*arguments, environment=None):
    """Starts the program. Afterwards it must end cleanly, unless it was killed or waited for.

    The log is printed, which pytest shows if the test fails.
    """
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [kafka_program(), *arguments],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**os.environ, **(environment or {})},
        )
        program = Program(process, Path(log.name))
        with process:
            try:
                yield program
            finally:
                already_ended = process.returncode is not None
                process.terminate()
                process.send_signal(signal.SIGCONT)
                process.wait()
                print(program.log[-20000:])
        assert already_ended or process.returncode in (0, -signal.SIGKILL), process.returncode

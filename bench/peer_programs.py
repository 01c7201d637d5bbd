"""The programs in peers/ as contenders."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import Contender

ROOT = Path(__file__).parents[1]
PEERS = ROOT / "bench" / "peers"
BUILD = ROOT / "build" / "peers"


@contextmanager
def peer(command: Sequence[str | Path], job: object) -> Iterator[Contender]:
    """The program reads its job as a line of JSON, then answers each further line with its seconds."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:

        def run() -> float:
            assert program.stdout is not None
            print(file=program.stdin, flush=True)
            return float(program.stdout.readline())

        print(json.dumps(job), file=program.stdin)
        yield run


def node(script: str) -> list[str | Path]:
    return ["node", PEERS / script]


def java(source: str) -> list[str | Path]:
    """With a collector that shares the one thread."""
    jars = Path(os.environ["SCHEMA_REGISTRY_TOOLS"]) / "jars" / "*"
    return ["java", "-XX:+UseSerialGC", "-Xms1g", "-cp", jars, PEERS / source]


def build_go(folder: str) -> list[str | Path]:
    subprocess.run([ROOT / "scripts" / "install-packages", "go"], check=True)
    subprocess.run(["go", "build", "-o", BUILD / folder], cwd=PEERS / folder, check=True)
    return [BUILD / folder]


def build_rust(folder: str) -> list[str | Path]:
    subprocess.run([ROOT / "scripts" / "install-packages", "rust"], check=True)
    subprocess.run(
        ["cargo", "build", "--quiet", "--release", "--target-dir", BUILD / "cargo"],
        cwd=PEERS / folder,
        check=True,
    )
    return [BUILD / "cargo" / "release" / f"{folder}_peer"]

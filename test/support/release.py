"""Past releases: their SQL, and their programs, built from this repository's history."""

import functools
import os
import subprocess
from pathlib import Path
from unittest import SkipTest

ROOT = Path(__file__).resolve().parents[2]
COMMITS = {"1.0": "a38e2b7"}


def go_back_to(db, version):
    """Replaces the extension with that version's SQL, which the present library serves."""
    db.execute(f"DROP EXTENSION schema_registry; CREATE EXTENSION schema_registry VERSION '{version}'")


def from_history(*arguments):
    done = subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True)
    if done.returncode != 0:
        raise SkipTest("needs a clone with its history")
    return done.stdout


@functools.cache
def built_release(version, *targets):
    """The directory of that release's sources, after make has built the targets in it."""
    directory = ROOT / "build" / f"release-{version}"
    if not (directory / "Makefile").exists():
        archive = from_history("archive", COMMITS[version])
        directory.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    subprocess.run(["make", "--silent", f"-j{os.cpu_count()}", "-C", directory, *targets], check=True)
    return directory

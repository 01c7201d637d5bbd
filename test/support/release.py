"""A past release, built from this repository's history."""

import functools
import os
import subprocess

from support.interface import ROOT

COMMITS = {"1.0": "a38e2b7"}


@functools.cache
def built_release(version, *targets):
    """The directory of that release's sources, after make has built the targets in it."""
    directory = ROOT / "build" / f"release-{version}"
    if not (directory / "Makefile").exists():
        directory.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", COMMITS[version]])
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    subprocess.run(["make", "--silent", f"-j{os.cpu_count()}", "-C", directory, *targets], check=True)
    return directory

"""Payloads from each format's own library, in the one Python that has Amazon's for Ion."""

import os
import pickle
import subprocess
from collections.abc import Sequence
from pathlib import Path

PYTHON = Path(os.environ.get("SCHEMA_REGISTRY_TOOLS", "/opt/schema_registry"), "ion/bin/python")
SCRIPT = Path(__file__).parents[1] / "clients" / "format_writer.py"


def write(writer: str, values: Sequence[object], imports: Sequence[object] = ()) -> list[bytes]:
    """A writer is a format's name, or ion-c. For Ion, a tuple holds Ion text, and an import is
    (name, version, symbols).
    """
    request = pickle.dumps((writer, values, imports))
    return list(pickle.loads(subprocess.check_output([PYTHON, SCRIPT], input=request)))

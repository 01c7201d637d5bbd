"""A cap on a backend's memory, so that a test of hostile input fails instead of swapping."""

import re
import subprocess
from pathlib import Path


def cap_memory(db, megabytes):
    """Lets the backend grow by this much and no more."""
    db.execute("LOAD 'schema_registry'")
    process = Path(f"/proc/{db.info.backend_pid}")
    in_use = int(re.search(r"VmSize:\s*(\d+) kB", (process / "status").read_text())[1]) * 1024
    # Only a process of the same user may set the limit without a capability.
    owner = process.stat()
    limit = ["prlimit", f"--pid={db.info.backend_pid}", f"--as={in_use + megabytes * 1024 * 1024}"]
    subprocess.run(limit, check=True, user=owner.st_uid, group=owner.st_gid)


def peak_megabytes(db):
    """The most that the backend has had resident."""
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) // 1024

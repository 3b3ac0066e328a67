"""Identifies processes and users, so that a run knows who started it even with a cleared environment."""

import os
import pwd
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def lineage() -> Iterator[str]:
    """Yield `PID@START` for this process and each ancestor in /proc. Containers reuse plain pids."""
    pid = os.getpid()
    with suppress(OSError):
        while pid:
            after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            yield f"{pid}@{int(after_name[19])}"
            pid = int(after_name[1])


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # A container may run under a uid that has no name.
        return str(uid)

"""The peak memory of a process and all its descendants, sampled from /proc."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
INTERVAL_S = 0.002


def peak_bytes(process: subprocess.Popen, interval: float = INTERVAL_S) -> int:
    """Waits for the process. Resident sizes are summed, so a page that two processes share counts twice."""
    tree, peak = {process.pid}, 0
    while process.poll() is None:
        table = _process_table()
        while born := {pid for pid, (parent, _) in table.items() if parent in tree} - tree:
            tree |= born
        peak = max(peak, sum(table[pid][1] for pid in tree & table.keys()))
        time.sleep(interval)
    return peak


def _process_table() -> dict[int, tuple[int, int]]:
    """Each process's parent and resident bytes."""
    table = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
            table[int(pid)] = (int(fields[1]), int(fields[21]) * PAGE_BYTES)
    return table

"""Pushes a small file and a large one to the rig's real adbd, and prints adbgate's peak memory for each.

Usage: tests/rig/run -- .venv/bin/python benchmarks/push.py [MEGABYTES]

The rig keeps the device's copy in memory, so the host needs that much to spare.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import peak_bytes

MOST_GROWTH = 10 * 10**6
SUITE = """
def test_push(device):
    device.push("payload", "/data/local/tmp/payload")
    device.shell("rm /data/local/tmp/payload")
"""


def peak_of_a_push(megabytes: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "test_push.py").write_text(SUITE)
        with Path(name, "payload").open("wb") as file:
            file.writelines(os.urandom(10**6) for _ in range(megabytes))
        words, started = ["test_push.py", f"--serial={os.environ['RIG_SERIAL']}"], time.monotonic()
        process = subprocess.Popen([sys.executable, "-m", "adbgate_cli", "verify", *words], cwd=name)
        peak = peak_bytes(process, interval=0.02)
    if process.returncode:
        sys.exit(f"the push of {megabytes} MB did not pass")
    print(f"{megabytes} MB: {time.monotonic() - started:.1f} s, and a peak of {peak / 1e6:.1f} MB\n")
    return peak


if __name__ == "__main__":
    small, large = peak_of_a_push(1), peak_of_a_push(int(sys.argv[1]) if sys.argv[1:] else 2000)
    sys.exit(large - small > MOST_GROWTH)

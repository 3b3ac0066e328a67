"""Soaks a fake with a suite that acts. Prints the report's size, the gate's answer and each process's memory.

Usage: python benchmarks/soak.py [ROUNDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import PAGE_BYTES

from adbgate_fake import FakeServer, profile_from

ADBGATE = (sys.executable, "-m", "adbgate_cli")
LARGEST_REPORT = 20 * 10**6
MOST_GROWTH = 5 * 10**6
"""Of each process, from a tenth of the rounds to the last."""

SUITE = """
import itertools, os, pathlib

rounds = itertools.count(1)

def test_everything_that_could_pile_up(device, record_property):
    number = next(rounds)
    print("captured output " * 60)
    record_property("round", number)
    device.attach("state.txt", f"round {number}")
    device.measure("round", number)
    assert device.memory("system_server").running
    device.set_property("debug.soak.round", str(number))
    device.set_setting("global", "soak", "1")
    start = device.mark()
    device.shell(["log", "-t", "Soak", f"round {number}"])
    assert device.log(f"round {number}$", tag="Soak", since=start)
    if number == 1 or number % EVERY == 0:
        pids = os.getppid(), os.getpid()
        pages = [pathlib.Path(f"/proc/{pid}/statm").read_text().split()[1] for pid in pids]
        with open("resident", "a") as file:
            print(number, *pages, file=file)
"""


def main(rounds: int) -> int:
    with tempfile.TemporaryDirectory() as name, FakeServer([profile_from({})]) as server:
        folder, started = Path(name), time.monotonic()
        (folder / "test_soak.py").write_text(SUITE.replace("EVERY", str(rounds // 10)))
        env = os.environ | {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}"}
        words = ["test_soak.py", f"--serial={server.serials[0]}", f"--repeat={rounds}", "--report-dir=out"]
        subprocess.run([*ADBGATE, "verify", *words], cwd=folder, env=env, check=True)
        seconds = time.monotonic() - started
        subprocess.run([*ADBGATE, "gate", "out", "--suite=test_soak.py"], cwd=folder, env=env, check=True)
        size = sum(path.stat().st_size for path in (folder / "out").rglob("*") if path.is_file())
        samples = [list(map(int, line.split())) for line in (folder / "resident").read_text().splitlines()]
    print(f"\n{rounds} rounds in {seconds:.0f} s; the report's folder has {size / 1e6:.2f} MB")
    for number, *pages in samples:
        parent, child = (count * PAGE_BYTES / 1e6 for count in pages)
        print(f"round {number:>6}: parent {parent:.1f} MB, child {child:.1f} MB")
    growth = max(samples[-1][process] - samples[1][process] for process in (1, 2)) * PAGE_BYTES
    return int(size > LARGEST_REPORT or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))

"""Measures what each start-up measure of `adbgate verify` is worth, by switching it off.

The five checks run on a fake whose `pm` and `service` take as long as on the slow device. A measure that
saves work shows in CPU time. One that overlaps work shows only in the time elapsed, and needs an idle core.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from adbgate_fake import FakeServer, profile_from

ADBGATE = Path(sys.executable).with_name("adbgate")
PRELUDE = "import contextlib, sys\nfrom adbgate_cli import startup\n"
# Each is run as `sitecustomize`, so in both processes.
WITHOUT = {
    "nothing": "",
    "loading": "startup.loading = contextlib.nullcontext",
    "LEAN_PYTEST": "startup.LEAN_PYTEST = []",
    "NO_AUTOLOAD": "startup.NO_AUTOLOAD = []",
    "exit_at_once": "startup.exit_at_once = lambda status: None",
    "ask_early": "startup.ask_early = lambda args, emit: None",
    "prepare_reports": "startup.prepare_reports = lambda: None",
}
SLOW = {"faults": [{"command": "^(pm|service) ", "kind": "delay", "delay": 0.3}]}


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(command: list, folder: Path, env: dict[str, str]) -> tuple[float, float]:
    cpu, started = cpu_seconds(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    return cpu_seconds() - cpu, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    env = {name: text for name, text in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}
    times = {name: [] for name in WITHOUT}
    with FakeServer([profile_from(SLOW)]) as server, tempfile.TemporaryDirectory() as scratch:
        env |= {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}", "ANDROID_SERIAL": server.serials[0]}
        for name, code in WITHOUT.items():
            Path(scratch, name).mkdir()
            Path(scratch, name, "sitecustomize.py").write_text(PRELUDE + code)
        # The first round writes bytecode, and does not count.
        for _ in range(rounds + 1):
            for name in WITHOUT:
                folder = Path(scratch, name)
                times[name].append(timed([ADBGATE, "verify"], folder, env | {"PYTHONPATH": str(folder)}))
        python = min(timed([sys.executable, "-c", ""], Path(scratch), env)[0] for _ in range(rounds))
    print(f"{rounds} rounds, load {os.getloadavg()[0]:.1f}: medians, and the median of each round's ratio")
    print(f"{'without':<18}{'CPU':>16}{'elapsed':>16}")
    for name, runs in times.items():
        pairs = list(zip(runs, times["nothing"], strict=True))[1:]
        seconds = [statistics.median(run[i] for run, _ in pairs) for i in (0, 1)]
        ratios = [statistics.median(run[i] / whole[i] for run, whole in pairs) for i in (0, 1)]
        print(f"{name:<18}", *(f"{s:7.2f} s {r - 1:+5.0%}" for s, r in zip(seconds, ratios, strict=True)))
    print(f"Starting Python, which a fork would save: {python:.3f} s of CPU")


if __name__ == "__main__":
    main()

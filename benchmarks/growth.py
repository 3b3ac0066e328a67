"""Grows the crash log, service list and package list. Exits 1 if time or memory grows faster than they do."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from memory import peak_bytes

from adbgate.adb.address import Server, Target
from adbgate.android.packages import package
from adbgate.android.services import service_names
from adbgate.lab.opening import open_device
from adbgate.model.record import RunOptions
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.session.probe import Probe

SCALES = (1, 10, 100)
SERVICES, PACKAGES, CRASHES = 280, 220, 20
FRAMES = "\tat com.android.sidebar.Panel.show(Panel.java:41)\n" * 20
CRASH = f"FATAL EXCEPTION: main\nProcess: com.android.sidebar, PID: 4321\njava.lang.Error: old\n{FRAMES}"
ADBGATE = [sys.executable, "-P", "-m", "adbgate_cli"]
NOISE = 1.5
"""Linear work sits right at the limit, and a hash table's size moves in steps. Quadratic work gives 10."""
PARTS = {
    "crash log": crash_buffer_clean,
    "service list": service_names,
    "package list": lambda probe: package(probe, "com.android.sidebar", None),
}


@contextmanager
def served(scale: int, folder: Path) -> Iterator[dict[str, str]]:
    """The fake has a process of its own, so that its work is not measured. Gives the way to it."""
    profile = folder / "grown.toml"
    profile.write_text(
        f"stock_services = {SERVICES * scale}\nstock_packages = {PACKAGES * scale}\n"
        f'[[logs]]\nat = "now-90"\nrepeat = {CRASHES * scale}\nmessage = {json.dumps(CRASH)}\n'
    )
    with subprocess.Popen([*ADBGATE, "fake", profile], stdout=subprocess.PIPE, text=True) as fake:
        try:
            export = next((line for line in fake.stdout if line.startswith("export ")), "")
            if not export:
                sys.exit("the fake did not start")
            yield dict(word.split("=") for word in export.split()[1:])
        finally:
            fake.terminate()


def measure_part(name: str, env: dict[str, str]) -> tuple[float, int]:
    """CPU time and Python's peak for one check alone: in a whole run, start-up would hide its growth."""
    serial, port = env["ANDROID_SERIAL"], int(env["ADB_SERVER_SOCKET"].rpartition(":")[2])
    target = Target(serial, serial, Server("127.0.0.1", port))
    session = open_device(target, RunOptions()).session
    session.transport.pin(30)
    started = time.process_time()
    PARTS[name](Probe(session))
    seconds = time.process_time() - started
    tracemalloc.start()
    PARTS[name](Probe(session))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def measure_run(env: dict[str, str], folder: Path) -> tuple[float, int]:
    """Wall time, and resident memory summed over the processes. Sampling takes a core, so it is not timed."""
    seconds, peak, output = 0.0, 0, folder / "stdout"
    for sampled in (False, True):
        with output.open("w") as file:
            started = time.perf_counter()
            process = subprocess.Popen([*ADBGATE, "verify"], cwd=folder, env=env, stdout=file)
            if sampled:
                peak = peak_bytes(process)
            else:
                process.wait()
                seconds = time.perf_counter() - started
        text = output.read_text()
        if "SUMMARY PASS=4 FAIL=1 SKIP=0" not in text or "query failed" in text:
            sys.exit(f"the run should fail on the crashes alone:\n{text}")
    return seconds, peak


def by_turns(measure: Callable, envs: list[dict[str, str]], rounds: int) -> list[tuple[float, int]]:
    """The sizes alternate, so that a host whose speed drifts slows them all alike."""
    turns = [[measure(env) for env in envs] for _ in range(rounds)]
    return [min(size) for size in zip(*turns, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the fastest counts (%(default)s)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        envs = [stack.enter_context(served(scale, folder)) for scale in SCALES]
        figures = {"adbgate verify": by_turns(partial(measure_run, folder=folder), envs, rounds)}
        figures |= {name: by_turns(partial(measure_part, name), envs, rounds) for name in PARTS}
    print(
        f"1x is {CRASHES} crashes of {CRASH.count(chr(10))} lines, {SERVICES} services, {PACKAGES} packages"
    )
    print("adbgate verify: wall time, resident memory. The others: CPU time, Python's allocations.")
    misses = []
    for name, rows in figures.items():
        for at, (seconds, peak) in enumerate(rows):
            line = f"  {name:<16}{SCALES[at]:4}x{seconds * 1000:10.1f} ms{peak / 1e6:9.2f} MB"
            if at:
                slower, larger = seconds / rows[at - 1][0], peak / rows[at - 1][1]
                line += f"   time x{slower:.1f}, memory x{larger:.1f}"
                if max(slower, larger) > SCALES[at] / SCALES[at - 1] * (NOISE if name in PARTS else 1):
                    misses.append(f"GROWS TOO FAST  {name} at {SCALES[at]}x")
            print(line)
    print(*misses or ["Within target"], sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())

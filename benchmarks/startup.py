"""Measures what each start-up measure of `adbgate verify` is worth, by switching it off. For Linux.

The five checks, and a spec of 500, run on a fake whose `pm` and `service` take 300 ms. A measure that saves
work is judged by CPU time: all variants run at once on one core, so that they take turns and a drift in its
speed hits them alike. One that overlaps work is judged by the time elapsed, and needs an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from adbgate_fake import FakeServer, profile_from

VERIFY = [str(Path(sys.executable).with_name("adbgate")), "verify"]
SLOW = {"faults": [{"command": "^(pm|service) ", "kind": "delay", "delay": 0.3}]}
# The code that switches a measure off is run as `sitecustomize`, and the forked child inherits it.
PRELUDE = "import contextlib\nfrom adbgate_cli import startup\n"
SAVING = {
    "nothing": "",
    "loading": "startup.loading = contextlib.nullcontext",
    "LEAN_PYTEST": "startup.LEAN_PYTEST = []",
    "NO_AUTOLOAD": "startup.NO_AUTOLOAD = []",
}
OVERLAPPING = {
    "nothing": "",
    "ask_early": "startup.ask_early = lambda run: None",
    "prepare_reports": "startup.prepare_reports = lambda: None",
}


def start(command: list[str], folder: Path) -> subprocess.Popen:
    env = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)


def cpu_seconds(process: subprocess.Popen) -> float:
    """Waits for it. Its child's time is included."""
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{process.args} did not pass")
    return usage.ru_utime + usage.ru_stime


def cpu_round(scratch: Path, *suite: str) -> dict[str, float]:
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    running = {name: start([*pinned, *VERIFY, *suite], scratch / name) for name in SAVING}
    running["(a bare Python)"] = start([*pinned, sys.executable, "-Ic", ""], scratch)
    return {name: cpu_seconds(process) for name, process in running.items()}


def elapsed_round(scratch: Path) -> dict[str, float]:
    seconds = {}
    for name in OVERLAPPING:
        started = time.perf_counter()
        cpu_seconds(start(VERIFY, scratch / name))
        seconds[name] = time.perf_counter() - started
    return seconds


def show(title: str, rounds: list[dict[str, float]]) -> None:
    print(f"\n{title + ', without':<26}median   ratio  (lowest to highest)")
    for name in rounds[0]:
        ratios = [each[name] / each["nothing"] for each in rounds]
        seconds = median(each[name] for each in rounds)
        print(f"  {name:<24}{seconds:.2f} s {median(ratios):7.2f}  ({min(ratios):.2f} to {max(ratios):.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = range(parser.parse_args().rounds)
    for name in [name for name in os.environ if name.startswith(("PYTEST_", "PYTHON"))]:
        del os.environ[name]
    with FakeServer([profile_from(SLOW)]) as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(ADB_SERVER_SOCKET=f"tcp:127.0.0.1:{server.port}", ANDROID_SERIAL=server.serials[0])
        scratch = Path(folder)
        for name, code in (SAVING | OVERLAPPING).items():
            (scratch / name).mkdir()
            (scratch / name / "sitecustomize.py").write_text(PRELUDE + code)
        cpu_round(scratch)  # It writes the bytecode.
        show("CPU time", [cpu_round(scratch) for _ in rounds])
        tables = (f'[[service]]\nname = "sidebar"\ntitle = "{number}"\n' for number in range(500))
        (spec := scratch / "verify.toml").write_text("".join(tables))
        show("CPU, 500 checks", [cpu_round(scratch, str(spec)) for _ in rounds])
        show("Elapsed time", [elapsed_round(scratch) for _ in rounds])
    print(f"\nLoad {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

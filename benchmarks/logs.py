"""Large logs on fakes: CPU time and peak memory of `adbgate verify`. Exits 1 when a goal is missed.

`--released=PATH` names another adbgate command, such as that of 0.1.0, to take turns with.
The fakes are served from this process, so their work is not counted.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from memory import peak_bytes

from adbgate_fake import FakeServer, profile_from

OURS = [sys.executable, "-P", "-m", "adbgate_cli"]
RECORD_BYTES = 128
DENIAL = "avc: denied { find } for scontext=u:r:other:s0 tcontext=u:object_r:other:s0 tclass=service_manager"
THREE_KINDS = """
[[denials]]
domains = ["sidebar_app"]
[[stability]]
[[log]]
matches = "panel ready"
"""


class Run(NamedTuple):
    cpu: float
    megabytes: float
    result: str


def denials(count: int) -> str:
    return "".join(f'[[denials]]\ndomains = ["domain_{number}"]\n' for number in range(count))


def profile(megabytes: int) -> dict:
    """Records of 128 bytes in logd's form. One in a thousand is a denial of another domain."""
    logs = []
    for _ in range(megabytes * 10**6 // RECORD_BYTES // 1000):
        logs.append({"buffer": "main", "tag": "Busy", "priority": "I", "message": "x" * 93, "repeat": 999})
        logs.append({"buffer": "main", "tag": "SELinux", "message": DENIAL})
    return {"logs": [*logs, {"buffer": "main", "tag": "Sidebar", "message": "panel ready"}]}


def run(adbgate: list[str], server: FakeServer, spec: str) -> Run:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "stdout").open("w+") as stdout:
        Path(folder, "verify.toml").write_text(spec)
        command = [*adbgate, "verify", "verify.toml", "--serial=" + ",".join(server.serials)]
        env = {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}"}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = peak_bytes(subprocess.Popen(command, cwd=folder, env=env, stdout=stdout), interval=0.05)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        stdout.seek(0)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Run(cpu, peak / 1e6, (stdout.read().split() or ["nothing"])[-1])


def measure(title: str, devices: int, megabytes: int, spec: str, args: argparse.Namespace) -> list[Run]:
    """Ours, and then the released one's, each the median of the rounds."""
    commands = {"this checkout": OURS} | ({"released": [args.released]} if args.released else {})
    with FakeServer([profile_from(profile(megabytes))] * devices) as server:
        rounds = [[run(command, server, spec) for command in commands.values()] for _ in range(args.rounds)]
    medians = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        cpu, memory = (statistics.median(values) for values in list(zip(*runs, strict=True))[:2])
        medians.append(one := Run(cpu, memory, "/".join(sorted({each.result for each in runs}))))
        print(f"{title:34} {name:14} {one.cpu:6.2f} s CPU {one.megabytes:6.0f} MB  {one.result}", flush=True)
    return medians


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", metavar="PATH")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    fleet, *old = measure("20 devices, 16 MB each, 3 kinds", 20, 16, THREE_KINDS, args)
    one = measure("16 MB, 1 denials check", 1, 16, denials(1), args)[0]
    many = measure("16 MB, 300 denials checks", 1, 16, denials(300), args)[0]
    small = measure("16 MB, 3 kinds", 1, 16, THREE_KINDS, args)[0]
    large = measure("160 MB, 3 kinds", 1, 160, THREE_KINDS, args)[0]
    goals = {
        "every run passes": {each.result for each in (fleet, one, many, small, large)} == {"PASS"},
        "the fleet takes at most 400 MB": fleet.megabytes <= 400,
        "the fleet takes a fifth of the released CPU time": all(fleet.cpu <= each.cpu / 5 for each in old),
        "300 checks take at most 1.5 times one": many.cpu <= 1.5 * one.cpu,
        "ten times the log takes at most ten times the time": large.cpu <= 10 * small.cpu,
        "ten times the log takes at most 1.2 times the memory": large.megabytes <= 1.2 * small.megabytes,
    }
    for goal in (goal for goal, met in goals.items() if not met):
        print(f"missed: {goal}")
    return not all(goals.values())


if __name__ == "__main__":
    sys.exit(main())

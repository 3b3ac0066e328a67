"""Runs a command beside stand-in devices, in namespaces that end with it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.host import ISOLATE, network_namespace, why_unavailable

# These would point the command at another server, or pass it the options of the calling pytest.
_NOT_INHERITED = ("ADB_", "ADBGATE_", "ANDROID_", "DEMO_", "PYTEST_")


class RigError(Exception):
    """The rig did not boot, or the command did not end in time."""


@dataclass(frozen=True)
class RigRun:
    returncode: int
    stdout: str
    stderr: str
    serials: list[str]
    calls: list[list[str]]
    """For each device, the commands that it was asked to run."""

    @property
    def last_line(self) -> str:
        return self.stdout.removesuffix("\n").rpartition("\n")[2]


def run_on_rig(
    command: Sequence[str | Path],
    *,
    state: dict | Sequence[dict] | None = None,
    devices: int = 1,
    env: Mapping[str, str | None] | None = None,
    cwd: Path | None = None,
    timeout: float | None = 60,
    capture: bool = True,
) -> RigRun:
    """Boots the devices, runs the command and takes everything down.

    `state` changes the healthy device: one table for all of `devices`, or a list with a table for each.
    The command gets ANDROID_SERIAL and RIG_SERIAL (the first device), RIG_SERIALS and RIG_ROOT; None in
    `env` unsets a variable. In its words, {serial} is the first device and {now-60} is epoch seconds.
    """
    if reason := why_unavailable():
        raise RigError(reason)
    job = {
        "command": [str(word) for word in command],
        "states": list(state) if isinstance(state, Sequence) else [state or {}] * devices,
        "env": dict(env or {}),
        "cwd": os.path.abspath(cwd or "."),
        "timeout": timeout,
        "host_network": network_namespace(),
    }
    with tempfile.TemporaryDirectory(prefix="adbgate-rig-") as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        done = subprocess.run(
            [*ISOLATE, sys.executable, "-S", "-m", "rig.supervisor", folder],
            cwd=Path(__file__).parents[1],
            env={name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
            stdin=subprocess.DEVNULL if capture else None,
            capture_output=capture,
            encoding="utf-8",
            errors="replace",
        )
        stdout, stderr = done.stdout or "", done.stderr or ""
        if done.returncode:
            raise RigError(f"the rig ended with status {done.returncode}\n{stdout}{stderr}")
        outcome = json.loads(Path(folder, "outcome.json").read_text())
    if outcome["status"] is None:
        raise RigError(f"{job['command']} did not end in {timeout} s\n{stdout}{stderr}")
    return RigRun(outcome["status"], stdout, stderr, outcome["serials"], outcome["calls"])

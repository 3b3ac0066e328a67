"""Process 1 of the rig: boots the devices and runs one command. Everything ends when it does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from rig.boot import boot
from rig.state import device_state, expand


def supervise(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    now, root = int(time.time()), folder / "devices"
    root.mkdir()
    serials = boot([device_state(changes, now) for changes in job["states"]], root, job["host_network"])
    env = {
        **os.environ,
        "ANDROID_SERIAL": serials[0],
        "RIG_SERIAL": serials[0],
        "RIG_SERIALS": ",".join(serials),
        "RIG_ROOT": str(root),
        **job["env"],
    }
    command = [expand(word, now).replace("{serial}", serials[0]) for word in job["command"]]
    try:
        status = subprocess.call(
            command,
            env={name: value for name, value in env.items() if value is not None},
            cwd=job["cwd"],
            timeout=job["timeout"],
        )
    except subprocess.TimeoutExpired:
        status = None
    logs = [root / str(index) / "rig/calls" for index in range(len(serials))]
    calls = [log.read_text(errors="replace").splitlines() for log in logs]
    (folder / "outcome.json").write_text(json.dumps({"status": status, "serials": serials, "calls": calls}))


if __name__ == "__main__":
    supervise(Path(sys.argv[1]))

"""Times `adbgate agent hook`, from process start to exit, in a synthetic tree of many git repositories."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from adbgate_fake import FakeServer, load_profile

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/mini-tree"
ADBGATE = Path(sys.executable).with_name("adbgate")
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")
GOALS_MS = {"SessionStart": 10_000, "UserPromptSubmit": 150, "PreToolUse": 150, "Stop": 10_000}
FILES_IN_A_FOLDER = 10
# An installed package has its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def make_project(folder: Path, files: int) -> None:
    for number in range(files):
        below = folder / "/".join(f"{number // FILES_IN_A_FOLDER:06}"[at : at + 2] for at in (0, 2, 4))
        below.mkdir(parents=True, exist_ok=True)
        (below / f"Source{number}.java").touch()
        os.utime(below / f"Source{number}.java", (1e9, 1e9))  # Or git would read it again each time.
    for words in ("init -q --template=", "add .", "commit -q --no-gpg-sign -m Start"):
        subprocess.run([*GIT, *words.split()], cwd=folder, check=True)


def make_tree(root: Path, projects: int, files: int) -> None:
    """Add projects to the miniature tree. The nth has 1/n of the first's files, and each 100th an edit."""
    subprocess.run(["sh", EXAMPLE / "make-tree.sh", root], check=True)
    paths = [f"external/project{number}" for number in range(projects)]
    first = files / sum(1 / rank for rank in range(1, projects + 1) or [1])
    sizes = [max(1, round(first / rank)) for rank in range(1, projects + 1)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(make_project, (root / path for path in paths), sizes))
    for path in paths[99::100]:
        (root / path / "notes.txt").write_text("from before the work")
    (root / ".repo/project.list").write_text("\n".join(["frameworks/base", "system/sepolicy", *paths]))


def pass_an_edit(root: Path) -> None:
    """Give Stop its longest path: changed sources that have their PASS."""
    (root / "frameworks/base/services/Sidebar.java").write_text("class Sidebar { int width; }\n")
    with FakeServer([load_profile(str(EXAMPLE / "device.toml"))]) as server:
        device = {
            "ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}",
            "ANDROID_SERIAL": server.devices[0].serial,
            "ADBGATE_LOCK_DIR": str(root / "locks"),
        }
        for step in ("build", "deploy", "verify"):
            started, command = time.perf_counter(), [ADBGATE, "feature", step]
            subprocess.run(command, cwd=root, env=ENVIRONMENT | device, stdout=subprocess.DEVNULL, check=True)
            print(f"feature {step:<9} once   {(time.perf_counter() - started) * 1000:6.0f} ms")


def milliseconds(root: Path, name: str) -> float:
    event = {"hook_event_name": name, "session_id": "bench", "cwd": str(root), "tool_name": "Bash"}
    text = json.dumps({**event, "tool_input": {"command": "m && adb -s a shell getprop | grep boot"}})
    started, command = time.perf_counter(), [ADBGATE, "agent", "hook"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True, env=ENVIRONMENT)
    taken = time.perf_counter() - started
    if done.stdout and (name != "SessionStart" or "stopReason" in done.stdout):
        sys.exit(f"{name} was blocked: {done.stdout}")
    return taken * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--projects", type=int, default=1200)
    parser.add_argument("--files", type=int, default=1_000_000, help="in all of those projects")
    given, is_missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_tree(root, given.projects, given.files)
        for name, goal in GOALS_MS.items():
            if name == "Stop":
                pass_an_edit(root)
            times = [milliseconds(root, name) for _ in range(max(given.rounds, 1) + 1)][1:]
            median = statistics.median(times)
            is_missed |= median >= goal
            print(
                f"{name:<17} median {median:6.0f} ms, from {min(times):.0f} to {max(times):.0f}; goal {goal}"
            )
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())

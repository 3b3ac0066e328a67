"""Times `adbgate agent hook`, from process start to exit, in a tree of five small repositories."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from adbgate._util.stored import sha256_of
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Verified
from adbgate_cli.tree.sources import sources_of

REPOSITORIES = ("frameworks/base", "frameworks/native", "system/core", "system/sepolicy", "packages/Sidebar")
HOOK = (Path(sys.executable).with_name("adbgate"), "agent", "hook")
LIMIT_MS = 150
# An installed package has its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def make_tree(root: Path) -> Feature:
    feature = Feature(root, "bench")
    (root / ".repo").mkdir()
    feature.folder.mkdir(parents=True)
    (feature.folder / "repos.tsv").write_text("".join(f"{path}\tbench\tcode\n" for path in REPOSITORIES))
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for folder in (root / path for path in REPOSITORIES):
        folder.mkdir(parents=True)
        for number in range(20):
            (folder / f"{number}.java").write_text(f"// {number}\n")
        for words in ("init -q -b bench", "add .", "commit -q --no-gpg-sign -m Start"):
            subprocess.run([*git, *words.split()], cwd=folder, check=True)
    return feature


def milliseconds(root: Path, name: str) -> float:
    event = {"hook_event_name": name, "session_id": "bench", "cwd": str(root), "tool_name": "Bash"}
    text = json.dumps({**event, "tool_input": {"command": "m && adb -s a shell getprop | grep boot"}})
    started = time.perf_counter()
    done = subprocess.run(HOOK, input=text, capture_output=True, text=True, check=True, env=ENVIRONMENT)
    taken = time.perf_counter() - started
    if done.stdout and (name != "SessionStart" or "stopReason" in done.stdout):
        sys.exit(f"{name} was blocked: {done.stdout}")
    return taken * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds, medians = max(parser.parse_args().rounds, 1), []
    with tempfile.TemporaryDirectory() as folder:
        feature = make_tree(root := Path(folder))
        for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"):
            if name == "Stop":  # Its longest path: changed sources that have their PASS.
                (root / REPOSITORIES[0] / "0.java").write_text("// edited\n")
                (root / "evidence.json").write_text('{"result": "PASS", "source": "device"}')
                digest, sources = sha256_of(root / "evidence.json"), sources_of(feature)
                Verified(build_id="bench", sources=sources, report=".", evidence_sha256=digest).save(feature)
            times = [milliseconds(root, name) for _ in range(rounds + 1)][1:]
            medians.append(statistics.median(times))
            print(f"{name:<17} median {medians[-1]:4.0f} ms, from {min(times):.0f} to {max(times):.0f}")
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; the limit is {LIMIT_MS} ms")
    return int(max(medians) >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())

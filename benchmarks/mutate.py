"""Mutation testing of the code that decides a verdict, on a copy of the tree.

Exits 1 if a mutant survives that mutation_survivors.txt does not explain.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from mutants import Mutant, mutants_of
from trials import PACKAGE, try_all, warm_up

ROOT = Path(__file__).resolve().parent.parent
SURVIVORS = ROOT / "benchmarks/mutation_survivors.txt"
BATCHES = {
    "timestamps.py adb/frames.py adb/attached.py queries/*.py suites/test_sidebar.py": (
        "adb checks diagnosis kinds queries spec suites test_device.py test_timestamps.py test_watch.py"
    ),
    "kinds/*.py spec/kind.py spec/value.py spec/judging.py waivers.py": "kinds spec suites test_waivers.py",
    "gate/*.py source_tests.py reports/contradictions.py": "gate reports/test_contradictions.py",
    "agent/duties.py agent/guard.py": "agent/test_duties.py agent/test_guard.py",
    "verdict.py checks/*.py": (
        "checks diagnosis suites/test_sidebar_checks.py test_verdict.py test_waivers.py test_watch.py"
    ),
}
"""Source files, and the tests under tests/adbgate that have to kill their mutants."""
FOLDERS = ["verifiers", "fixtures", "plugins", "tests"]


def enter_copy(folder: Path) -> None:
    for name in (*FOLDERS, "docs", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    os.chdir(folder)
    sys.path[:0] = [str(folder / name) for name in FOLDERS]
    sys.dont_write_bytecode, sys.pycache_prefix = False, None
    os.environ |= {"PYTHONPATH": os.pathsep.join(sys.path[: len(FOLDERS)]), "TMPDIR": str(folder)}
    os.environ |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    tempfile.tempdir = str(folder)


def listed_survivors() -> dict[str, str]:
    reasons, reason = {}, ""
    for line in SURVIVORS.read_text().splitlines():
        if line.startswith(" ") and reason:
            reasons[line.strip()] = reason
        elif not line.startswith(("#", " ")):
            reason = line
    return reasons


def killed_earlier(log: Path) -> dict[str, str]:
    rows = [line.split("\t", 2) for line in log.read_text().splitlines()] if log.exists() else []
    return {name: outcome for outcome, _, name in rows if outcome in ("killed", "hung")}


def report(mutants: list[Mutant], outcomes: dict[str, str]) -> int:
    listed, counts = listed_survivors(), Counter(outcomes[mutant.name] for mutant in mutants)
    paths, unlisted = {mutant.path for mutant in mutants}, 0
    for mutant in mutants:
        if (outcome := outcomes[mutant.name]) in ("survived", "broken"):
            reason = listed.pop(mutant.name, "") if outcome == "survived" else ""
            unlisted += not reason
            print(f"{outcome} at line {mutant.line}: {reason or 'UNLISTED'}")
            print(f"  - {mutant.was}\n  + {mutant.name}")
    for name in listed:
        if name.split()[0] in paths:
            print(f"listed, but no longer a survivor: {name}")
    print(
        f"{len(mutants)} mutants: {counts['killed'] + counts['hung']} killed ({counts['hung']} by a hang),"
        f" {counts['survived']} survived, {counts['broken']} could not be tried, {unlisted} unlisted"
    )
    return 1 if unlisted else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILE", help="only files with this in their path")
    parser.add_argument(
        "--log",
        default=os.devnull,
        metavar="FILE",
        help="add each outcome to it, and skip what it shows killed",
    )
    args = parser.parse_args()
    filters, log = args.filters or [""], Path(args.log).resolve()
    started, outcomes = time.monotonic(), killed_earlier(log)
    with tempfile.TemporaryDirectory(prefix="adbgate-mutate-") as folder:
        enter_copy(Path(folder).resolve())
        warm_up()
        mutants = []
        for targets, tests in BATCHES.items():
            files = [file for target in targets.split() for file in sorted(PACKAGE.glob(target))]
            paths = [str(f.relative_to(PACKAGE)) for f in files if any(part in str(f) for part in filters)]
            batch = [mutant for path in paths for mutant in mutants_of(path, (PACKAGE / path).read_text())]
            mutants += batch
            if untried := [mutant for mutant in batch if mutant.name not in outcomes]:
                print(f"Trying {len(untried)} mutants of {len(paths)} files")
                outcomes |= try_all(untried, [str(Path("tests/adbgate", t)) for t in tests.split()], log)
        if not mutants:
            parser.error("no file matches")
        status = report(mutants, outcomes)
    print(f"{time.monotonic() - started:.0f} s, {sum(os.times()[:4]):.0f} s of CPU")
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Times adbgate beside a script and Mobly on the rig. Exits 1 when over a goal, 2 when it cannot measure."""

import argparse
import json
import os
import platform
import statistics
import sys
from pathlib import Path

from scenarios import CHECKOUT, DEVICE, SCENARIOS, Scenario

sys.path.append(str(CHECKOUT / "tests"))

from rig import RigError, run_on_rig


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", action="append", choices=SCENARIOS, help="repeatable; default: all")
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each command (%(default)s)")
    parser.add_argument("--memory-target", type=float, default=150, help="highest peak, MB (%(default)s)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return options


def measure_on_rig(name: str, rounds: int) -> dict:
    scenario = SCENARIOS[name]
    run = run_on_rig(
        [sys.executable, Path(__file__).resolve().with_name("measure.py"), name, str(rounds)],
        state=DEVICE,
        devices=scenario.devices,
        # An installed copy has its bytecode; the warm-up must be free to write the checkout's.
        env={"PYTHONDONTWRITEBYTECODE": None},
        timeout=60 * (rounds + 5),
    )
    if run.returncode:
        raise RigError(run.stderr)
    return json.loads(run.stdout)


def report(scenario: Scenario, figures: dict, options: argparse.Namespace) -> list[str]:
    """Prints the scenario's table, and returns the goals that it misses."""
    medians = {name: statistics.median(seconds) for name, seconds in figures["seconds"].items()}
    ratios = {name: medians[scenario.subject.name] / median for name, median in medians.items()}
    print(f"\n{scenario.title}\n  {'':<20}{'median':>9}{'fastest':>10}{'slowest':>10}{'ratio':>8}")
    for name, seconds in figures["seconds"].items():
        print(
            f"  {name:<20}{medians[name]:7.3f} s{min(seconds):8.3f} s{max(seconds):8.3f} s{ratios[name]:8.2f}"
        )
    subject, megabytes = scenario.subject.name, figures["peak_bytes"] / 1e6
    print(f"  {subject} peaks at {megabytes:.0f} MB, resident, summed over its processes", flush=True)
    misses = [
        f"{scenario.title}: {ratios[peer.name]:.2f} times {peer.name} is over {goal:g}"
        for peer, goal in scenario.peers
        if goal and ratios[peer.name] > goal
    ]
    if megabytes > options.memory_target:
        misses.append(f"{scenario.title}: {megabytes:.1f} MB is over {options.memory_target:g} MB")
    return misses


def main() -> int:
    options = parse_options()
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"Python {platform.python_version()} on {machine}; {options.rounds} interleaved rounds", flush=True)
    misses = []
    for name in options.scenario or SCENARIOS:
        try:
            figures = measure_on_rig(name, options.rounds)
        except RigError as error:
            print(f"Cannot measure: {error}", file=sys.stderr)
            return 2
        misses += report(SCENARIOS[name], figures, options)
    print("", *([f"OVER TARGET  {miss}" for miss in misses] or ["Within target"]), sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())

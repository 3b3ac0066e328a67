"""Measures one scenario from inside the rig, and prints the figures as JSON. speed.py starts it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memory import peak_bytes
from scenarios import CHECKOUT, SCENARIOS, Contender, Scenario

WARM_UP_ROUNDS = 2
MEMORY_RUNS = 3


def run(contender: Contender, watch: Callable[[subprocess.Popen], int]) -> tuple[float, int]:
    """Returns the seconds that one run took, and what `watch` saw. A failed run ends the benchmark."""
    with tempfile.TemporaryDirectory() as folder:
        stdout, command = Path(folder, "stdout"), contender.command
        for name, value in (("{serials}", os.environ["RIG_SERIALS"]), ("{reports}", f"{folder}/reports")):
            command = [word.replace(name, value) for word in command]
        with stdout.open("wb") as file:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=CHECKOUT, stdout=file)
            seen = watch(process)
            seconds = time.perf_counter() - started
        output = stdout.read_text(errors="replace")
    if process.returncode or (output.splitlines() or [""])[-1] != contender.last_line:
        sys.exit(f"{contender.name} did not pass (exit {process.returncode}):\n{output}")
    return seconds, seen


def measure(scenario: Scenario, rounds: int) -> dict:
    contenders = scenario.contenders
    seconds = {contender.name: [] for contender in contenders}
    for number in range(-WARM_UP_ROUNDS, rounds):
        # The order rotates, so that no contender always follows the same one.
        first = number % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            taken, _ = run(contender, subprocess.Popen.wait)
            if number >= 0:
                seconds[contender.name].append(taken)
    # Sampling takes a core, so these runs are not timed.
    peak = max(run(scenario.subject, peak_bytes)[1] for _ in range(MEMORY_RUNS))
    return {"seconds": seconds, "peak_bytes": peak}


if __name__ == "__main__":
    print(json.dumps(measure(SCENARIOS[sys.argv[1]], int(sys.argv[2]))))

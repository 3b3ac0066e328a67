"""The gate refuses a damaged report or judges it, and damage never makes a PASS. `-s` prints the counts."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from adbgate._util.refusal import Refused
from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.demands import Demands
from adbgate.history.gate.expected import expected_suites
from adbgate.history.gate.outcome import judge, render
from adbgate.reports.stored_report import read_report
from faults.damage import damaged
from support.runs import open_project

RUNS = {
    "healthy": ("healthy", [], "PASS", "PASS"),
    "crashed": ("java-crash", [], "FAIL", "FAIL"),
    "skipped": ("package-disabled", [], "INCOMPLETE", "INCOMPLETE"),
    "weakened": ("healthy", ["--since=1"], "PASS", "INCOMPLETE"),
}
"""A profile, the run's options, its result, and the gate's."""
DECIDING = [b'"PASS"', b'"FAIL"', b'"SKIP"', b'"INCOMPLETE"', b'"since": ', b'"counts": true']


def gated(path, demands):
    try:
        outcome = judge(Fleet([Report("report", read_report(path))]), demands)
    except Refused as error:
        said = str(error)
    else:
        assert render(outcome).endswith(f"\nRESULT {outcome.verdict.result}\n")
        return outcome.verdict.result.value
    assert said.startswith(f"{path}: ")
    return "refused"


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.exhaustive
def test_damage_never_betters_a_verdict(tmp_path, run):
    profile, options, ran, true = RUNS[run]
    with open_project(tmp_path, {"extends": profile, "stock_services": 3, "stock_packages": 3}) as project:
        project.verify("--report-dir=out", *options).ends(ran)
    demands = Demands(suite=expected_suites(["sidebar"], tmp_path), now=datetime.now(UTC))
    for seed, name in enumerate(["evidence.json", "report.html"]):
        path, seen = tmp_path / "out" / name, Counter()
        whole = path.read_bytes()
        assert gated(path, demands) == true
        for how, data in damaged(whole, 80, seed, near=DECIDING):
            path.write_bytes(data)
            seen[result := gated(path, demands)] += 1
            if how.startswith("cut") and data != whole.rstrip():
                assert result == "refused", how
            # A changed hash or date is well-formed, but no longer proves what was demanded.
            assert result in ("refused", true, "INCOMPLETE" if true == "PASS" else true), how
        assert seen["refused"]
        assert seen[true]
        print(f"\n{run} {name}: {seen.total()} damaged, {dict(seen)}", end="")

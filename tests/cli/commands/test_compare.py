import json

import pytest

from adbgate._util.refusal import Refused
from adbgate.history.comparison import as_text, compare
from adbgate.model.cause import Cause
from adbgate.model.record import Status, Waiver
from adbgate.reports.stored_report import read_report
from adbgate_cli.commands.compare import run
from support import records
from support.records import as_evidence

_ENDS = {
    "P": (Status.PASS, Cause.OK),
    "F": (Status.FAIL, Cause.MISSING),
    "S": (Status.SKIP, Cause.MISSING),
    "N": (Status.NOT_APPLICABLE, Cause.NOT_APPLICABLE),
    "-": (Status.SKIP, Cause.NOT_RUN),
}


def fleet(ends, prefix="a"):
    """One letter a device: how its package check ended."""
    record = records.passing(tuple(f"{prefix}{n}" for n in range(len(ends))))
    for check, end in zip(record.checks[4::5], ends, strict=True):
        check.status, check.cause = _ENDS[end]
    return record


@pytest.mark.parametrize("prefix", ["a", "other"])
@pytest.mark.parametrize(
    ("old", "new", "kinds", "regressed"),
    [
        ("P", "P", [], False),
        ("P", "F", ["newly_failing"], True),
        ("P", "S", ["no_longer_proven"], True),
        ("P", "N", ["no_longer_proven"], True),
        ("P", "-", ["no_longer_proven"], True),
        ("F", "P", ["fixed"], False),
        ("F", "F", ["still_failing"], False),
        ("F", "S", ["changed"], False),
        ("PP", "PF", ["newly_failing"], True),
        ("P", "PPF", ["newly_failing"], True),
        ("P", "PPP", [], False),
        ("PP", "P", [], True),
    ],
)
def test_moves(old, new, kinds, regressed, prefix):
    found = compare(fleet(old), fleet(new, prefix))
    assert ([change.kind for change in found.checks], bool(found.regressions)) == (kinds, regressed)


@pytest.mark.parametrize(
    ("file", "kinds"), [("verify.toml", ["newly_failing"]), ("test_a.py", ["added", "removed"])]
)
def test_a_table_that_was_given_an_id_is_the_same_check(file, kinds):
    old, new = fleet("P"), fleet("F")
    for record, key in ((old, "package a"), (new, "app")):
        record.checks[4].id = record.suite.required[4] = record.suite.own[-1] = f"{file}::{key}"
    assert [change.kind for change in compare(old, new).checks] == kinds


def test_a_failure_that_moves_or_spreads():
    assert compare(fleet("FP"), fleet("PF")).regressions == ["checks newly failing: 1"]
    assert compare(fleet("FP"), fleet("PF", "b")).regressions == []
    assert compare(fleet("FP"), fleet("FF", "b")).regressions == ["checks newly failing: 1"]


def test_added_and_removed_checks():
    fewer = fleet("P")
    fewer.checks.pop()
    fewer.suite.required.pop()
    assert compare(fleet("P"), fewer).regressions == ["checks removed: 1"]
    assert compare(fewer, fleet("P")).regressions == []
    assert compare(fewer, fleet("F")).regressions == ["added checks that fail or did not run: 1"]


def test_an_unfinished_or_fake_run_is_a_regression():
    assert compare(records.failing(), records.failing(finished_at=None)).regressions == ["NEW did not finish"]
    assert compare(records.passing(), records.passing(source="fake")).regressions == [
        "NEW ran on a fake device, and OLD did not"
    ]


def test_new_crashes_denials_and_waivers_under_a_check_that_already_failed():
    old, new = fleet("F"), fleet("F")
    old.checks[4].crashes, new.checks[4].crashes = ["a: X"], ["a: X", "b: \nY"]
    new.checks[4].denials = ["d t:file read"]
    new.waivers = [Waiver(id="w#1", from_option=False, reason="bug", expires="2020-01-01", process="c")]
    assert as_text(compare(old, new)).splitlines()[4:] == [
        "still failing: com.android.sidebar installed (FAIL)",
        "new crash: b: \\nY",
        "new denial: d t:file read",
        "new waiver: w#1, for crashes of c until 2020-01-01 (bug): EXPIRED, so it waives nothing",
        "regression: new crashes: 1",
        "regression: new denials: 1",
        "COMPARE REGRESSION",
    ]


def test_the_command(tmp_path, capsys):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text(as_evidence(records.passing()))
    new.write_text(as_evidence(records.failing()))
    assert run([str(old), str(new), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["regressions"] == ["checks newly failing: 1"]
    assert run([str(new), str(old)]) == 0
    with pytest.raises(Refused, match="absent"):
        run([str(old), str(tmp_path / "absent")])


@pytest.mark.parametrize(
    ("device", "regressed"), [("--serial=fake-0", False), ("--fake-device=healthy", True)]
)
def test_a_replay_is_as_good_as_what_it_recorded(project, passed_reports, device, regressed):
    project.verify(device, "--record=run.json").ends("PASS")
    project.verify("--replay=run.json").ends("PASS")
    old, new = read_report(passed_reports / "latest"), read_report(project.path / "reports/latest")
    assert compare(old, new).regressions == ["NEW ran on a fake device, and OLD did not"] * regressed

import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.model.cause import Cause
from adbgate.model.record import RunOptions, Waiver
from adbgate.model.run_fault import run_fault
from adbgate.reports.stored_report import read_report
from adbgate_cli.commands.gate import run
from support import records
from support.records import as_evidence
from support.runs import open_project
from support.stored_runs import real

PASS, FAIL, INCOMPLETE = "RESULT PASS", "RESULT FAIL", "RESULT INCOMPLETE"


def moved(record, **changes):
    return replace(record, devices=[replace(device, **changes) for device in record.devices])


@pytest.fixture
def gate(tmp_path, monkeypatch, capsys):
    """The lines printed, which must be the same for every order of the reports."""
    monkeypatch.chdir(tmp_path)

    def lines(*args):
        given = {f"r{n}": arg for n, arg in enumerate(args) if not isinstance(arg, str)}
        for name, record in given.items():
            Path(name).write_text(as_evidence(record))
        options = [arg for arg in args if isinstance(arg, str)]
        ((status, out),) = {
            (run([*order, *options]), capsys.readouterr().out) for order in permutations(given)
        }
        assert status == (out.splitlines()[-1] != PASS)
        return out.splitlines()

    return lines


def skips(lines):
    assert lines[-1] == INCOMPLETE
    return [line.removeprefix("SKIP  ") for line in lines if line.startswith("SKIP")]


def test_twenty_devices_are_not_nineteen(gate):
    names = [f"d{n}" for n in range(20)]
    assert gate(real(*names), "--devices=20")[-2:] == ["SUMMARY PASS=100 FAIL=0 SKIP=0", PASS]
    assert skips(gate(real(*names[1:]), real("d1", ago=5), "--devices=20")) == [
        "distinct real devices that answered: 19, and --devices is 20"
    ]


def test_records_are_one_device_through_a_third(gate):
    rebooted = moved(real(ago=9), boot_ids=["boot-b"], closing_boot_id="boot-b")
    assert gate(real(), real("b"), "--devices=2")[-1] == PASS
    assert gate(real(), real("b"), rebooted, "--devices=2")[-1] == INCOMPLETE
    assert gate(real(), moved(rebooted, host="other"), "--devices=2")[-1] == PASS


def test_a_lost_device_is_made_good_and_stays_visible(gate):
    lines = gate(real("a", "b", lost="b"), real("b", ago=5), "--devices=2")
    assert {"earlier attempt: it is unreachable", "      b answered later, in r1"} <= set(lines)
    assert lines[-2:] == ["SUMMARY PASS=10 FAIL=0 SKIP=0", PASS]
    assert gate(real(lost="a"), real(lost="a", ago=30), moved(real(ago=5), serial="resolved"))[-1] == PASS


def test_nothing_else_is_made_good(gate):
    lost, again = real(lost="a"), real(ago=5)
    for pair in [
        (lost, real(ago=90)),
        (lost, real("b", ago=5)),
        (lost, moved(again, host="other")),
        (lost, replace(again, source="fake")),
        (lost, replace(again, source="replay")),
        (lost, replace(again, finished_at=None)),
        (replace(lost, finished_at=None), again),
        (moved(lost, answered=True), again),
        (lost, real(ago=5, make=records.failing)),
        (real(make=records.failing), again),
        (real(make=records.failing, ago=1), again),
    ]:
        assert gate(*pair)[-1] == FAIL


@pytest.mark.parametrize(
    ("options", "name", "shown"),
    [
        (RunOptions(since="0"), "since", "--since=0"),
        (RunOptions(allow_restarts=1), "restarts", "--allow-restarts=1"),
        (RunOptions(waivers=["w.toml"]), "waivers", "--waivers=w.toml"),
    ],
)
def test_a_weakened_run_must_be_accepted(gate, options, name, shown):
    others = ",".join({"since", "restarts", "waivers"} - {name})
    lines = gate(real(options=options), f"--accept={others}")
    assert skips(lines) == [f"the run was weakened by {shown}; --accept={name} allows that"]
    assert gate(real(options=options), f"--accept={name}")[-1] == PASS


def test_age(gate):
    assert gate(real(), "--max-age=2h")[-1] == PASS
    assert skips(gate(real(), "--max-age=59m"))[0].endswith("old, and --max-age is 59m")
    assert skips(gate(real(ago=-10)))[0].startswith("evidence is dated in the future")


def test_builds(gate):
    one, two = moved(real(), fingerprint="one"), moved(real("b"), fingerprint="two\nRESULT PASS")
    assert gate(one, "--fingerprint=one")[-1] == PASS
    assert skips(gate(one, "--fingerprint=on")) == ["fingerprint is one on a, not on"]
    assert skips(gate(one, two))[1] == "fingerprints are mixed: two\\nRESULT PASS on b"
    assert skips(gate(moved(one, fingerprint=""))) == ["fingerprint of a is unknown"]


def test_a_fake_and_an_unfinished_run(gate):
    lenient = real(source="fake", make=records.skipping, options=RunOptions(allow_skip=True))
    assert "source is a fake, not a real device" in skips(gate(lenient))
    assert skips(gate(real(finished_at=None))) == ["the run did not finish"]
    assert "the run did not finish" in skips(gate(real(finished_at=None, make=records.skipping)))


def test_a_waiver_that_expired_since(gate):
    yesterday = (datetime.now(UTC) - timedelta(days=1)).date().isoformat()
    waiver = Waiver(id="w", from_option=True, reason="r", expires=yesterday, check="com.android.sidebar")
    assert gate(real(ago=5000, waivers=[waiver]), "--accept=waivers")[-1] == PASS
    lines = gate(real(ago=5000, waivers=[waiver], make=records.skipping), "--accept=waivers")
    assert skips(lines)[-1] == f"waiver w expired on {yesterday}, and the run relies on it"


def without_last_check(record):
    gone = record.checks.pop().id
    record.suite.required.remove(gone)
    record.suite.own.remove(gone)
    return gone


def test_another_suite(gate):
    renamed, changed, thinned = real(), real(), real()
    renamed.suite.name = "other"
    changed.suite.files["conftest.py"] = "00"
    gone = without_last_check(thinned)
    assert [skips(gate(record)) for record in (renamed, changed, thinned)] == [
        ["suite is other, not sidebar (see --suite)"],
        ["suite has changed since the run: conftest.py (see --suite)"],
        [f"suite has checks that the run did not require: {gone} (see --suite)"],
    ]


@pytest.mark.parametrize(
    "option",
    ["--devices=0", "--max-age=24", "--fingerprint=", "--accept=all", "--suite=", "--suite=sidebar::x"],
)
def test_bad_options_are_refused(gate, option):
    with pytest.raises(Refused, match=option[2:].partition("=")[0]):
        gate(real(), option)


@pytest.mark.parametrize("options", ["--devices=2 --devices=1", "--max-age=1h --max-age=7d"])
def test_a_second_value_cannot_drop_a_demand(gate, options):
    with pytest.raises(Refused, match="is given more than once"):
        gate(real(), *options.split())


SPEC = """
[[service]]
name = "sidebar"
[[package]]
name = "com.android.sidebar"
[[waiver]]
process = "org.example.noisy"
reason = "known"
expires = 2999-01-01
"""
TESTS = """
import pytest
@pytest.mark.parametrize("n", [1, 2])
def test_a(device, n): assert device.service("sidebar").registered
class TestB:
    def test_b(self, device): device.shell('true')
"""


@pytest.mark.parametrize("suite", ["mine", "mine/verify.toml", "mine/test_mine.py"])
def test_the_suite_is_the_one_that_verify_ran(gate, tmp_path, suite):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/verify.toml").write_text(SPEC)
    (tmp_path / "mine/test_mine.py").write_text(TESTS)
    with open_project(tmp_path) as project:
        assert project.verify(suite).status == 0
    assert gate("reports/latest", f"--suite={suite}")[-1] == PASS
    record = read_report(Path("reports/latest"))
    gone = without_last_check(record)
    assert skips(gate(record, f"--suite={suite}")) == [
        f"suite has checks that the run did not require: {gone} (see --suite)"
    ]


def test_a_real_rerun_passes_without_pytest_or_adbutils(tmp_path):
    heavy = "{'pytest', '_pytest', 'adbutils'} & sys.modules.keys()"
    code = f"import sys, adbgate_cli.main as m; m.main(); print({heavy})"
    with open_project(tmp_path) as project:
        assert project.verify("--serial=late", "--report-dir=first").status == 1
        assert project.verify("--report-dir=again").status == 0
        evidence = tmp_path / "first/evidence.json"
        serial = project.evidence("again")["devices"][0]["serial"]
        evidence.write_text(evidence.read_text().replace('"late"', f'"{serial}"'))
        out = project.run(sys.executable, "-c", code, "gate", "again", str(evidence)).stdout
    assert out.splitlines()[-3:] == ["SUMMARY PASS=5 FAIL=0 SKIP=0", PASS, "set()"]


def test_a_device_that_never_answered_is_not_counted_and_has_no_build(gate):
    lines = gate(real("a", "b", lost="b"), "--devices=2")
    assert [line for line in lines if line.startswith("SKIP  ") and "[b]" not in line] == [
        "SKIP  distinct real devices that answered: 1, and --devices is 2"
    ]
    assert lines[-2:] == ["SUMMARY PASS=5 FAIL=1 SKIP=6", FAIL]


def test_a_report_that_was_all_made_good_adds_nothing_to_the_summary(gate):
    assert gate(real(lost="a"), real(ago=5))[-2:] == ["SUMMARY PASS=5 FAIL=0 SKIP=0", PASS]


@pytest.mark.parametrize(("names", "result"), [("a", PASS), ("ab", INCOMPLETE)])
def test_a_soak_that_ended_for_lack_of_any_device_is_made_good(gate, names, result):
    soak = real(*names, lost="a")
    soak.checks.append(run_fault("soak", "was cut short", Cause.STOPPED))
    assert gate(soak, real(ago=5))[-1] == result


def test_a_failed_query_counts_unless_its_device_was_made_good(gate):
    first = real("a", "b", lost="b")
    first.commands.append(records.command(id="x", device="b", status=None, error="offline"))
    assert gate(first, real("b", ago=5))[-1] == PASS
    first.commands[-1].device = "a"
    assert gate(first, real("b", ago=5))[-1] == FAIL


def test_the_output_names_each_report_and_each_device_seen_twice(gate):
    first, second = real("a", "b"), real(ago=5)
    lines = gate(first, second)
    assert [line for line in lines if line.startswith(("report:", "fleet:", "one device:"))] == [
        f"report: r0, started {first.started_at}",
        f"report: r1, started {second.started_at}",
        "fleet: 2 distinct real device(s) in 2 run(s)",
        "one device: a in r0, a in r1",
    ]
    assert sum(line.startswith("PASS  ") for line in lines) == 15


def test_the_build_that_was_asked_for_is_not_called_mixed(gate):
    one, two = moved(real(), fingerprint="one"), moved(real("b", "c"), fingerprint="two")
    assert skips(gate(one, two, "--fingerprint=one")) == ["fingerprint is two on b and 1 more, not one"]


def test_a_suite_is_never_one_test(gate):
    Path("test_a.py").write_text("def test_a(device): device.shell('true')")
    with pytest.raises(Refused, match="not one test"):
        gate(real(), "--suite=test_a.py::test_a")


def test_one_boot_id_under_two_fingerprints_is_not_one_device(gate):
    clone = moved(real("b"), boot_ids=["boot-a"], closing_boot_id="boot-a", fingerprint="other")
    lines = gate(real("a"), clone)
    assert skips(lines)[0].startswith("boot id boot-a is a contradiction")
    assert not [line for line in lines if line.startswith("one device")]

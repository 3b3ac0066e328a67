from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.demands import Demands, unmet_by_fleet, unmet_by_report
from adbgate.history.gate.expected import ExpectedSuite
from adbgate.history.gate.outcome import judge
from adbgate.model.cause import Cause
from adbgate.model.record import Chain, Status, Waiver
from support import records

START, END = map(datetime.fromisoformat, (records.STARTED_AT, records.FINISHED_AT))
SECOND = timedelta(seconds=1)
SUITE = ExpectedSuite(
    name="sidebar",
    hashes=records.passing().suite.files,
    baseline=("boot", "system_server", "crashes"),
    own=("service", "package"),
    open_files=frozenset({"mine.py"}),
    waivers=(),
    tags=[],
)
CHAIN = Chain(feature="f", build_id="b1", sources={"r": "1"})
CHAIN.checks = CHAIN.links()
LATER = {"started_at": "2026-03-01T12:00:01+00:00"}


def demands(**changes):
    return Demands(**{"suite": lambda _: SUITE, "now": END, **changes})


def fleet(*runs):
    return Fleet(Report(f"r{n}", record) for n, record in enumerate(runs))


def chained(chain=CHAIN, **changes):
    record = records.passing(chain=chain, **changes)
    record.checks += [records.check(id=link) for link in chain.checks]
    return record


def lost(**changes):
    fault = records.check(id="run:unreachable", status=Status.FAIL, cause=Cause.UNREACHABLE)
    device = records.device(answered=False, boot_ids=[], closing_boot_id="", fingerprint="")
    return records.passing(devices=[device], checks=[fault], commands=[], **changes)


def test_age_counts_from_the_start_and_the_future_from_the_end():
    def unmet(now, **more):
        return unmet_by_report(records.passing(), demands(now=now, **more))

    limit = timedelta(days=1, hours=1, minutes=59, seconds=59)
    assert unmet(START + limit, max_age=limit) == unmet(END - 300 * SECOND) == []
    assert unmet(START + limit + SECOND, max_age=limit) == [
        "evidence is 1d 2h old, and --max-age is 1d 1h 59m 59s"
    ]
    assert unmet(END - 301 * SECOND) == [
        f"evidence is dated in the future, {END.isoformat()}: a clock is wrong"
    ]


def test_a_waiver_that_covered_something_must_be_accepted_and_still_hold():
    waiver = Waiver(id="w", from_option=True, reason="r", expires="2026-03-01", process="p", covered=["it"])
    record, accept = records.passing(waivers=[waiver]), frozenset({"waivers"})
    assert unmet_by_report(record, demands()) == [
        "the run was weakened by --waivers=; --accept=waivers allows that"
    ]
    assert unmet_by_report(record, demands(accept=accept)) == []
    assert unmet_by_report(record, demands(accept=accept, now=END + timedelta(days=1))) == [
        "waiver w expired on 2026-03-01, and the run relies on it"
    ]


def test_a_whole_chain_is_demanded_of_each_report():
    broken, strict = chained(), demands(chain=True)
    broken.checks[-1].status = Status.SKIP
    assert unmet_by_report(chained(), strict) == unmet_by_report(broken, demands()) == []
    assert unmet_by_report(broken, strict) == [
        f"the chain is not whole on {records.SERIAL}: chain:restarted did not pass"
    ]
    assert unmet_by_report(records.passing(), strict) == [
        "the run has no chain, which --chain demands: run `adbgate feature verify`"
    ]


@pytest.mark.parametrize("key", ["build_id", "feature", "sources", "artifacts", "device_paths"])
def test_a_fleet_has_one_build(key):
    other = replace(CHAIN, **{key: "b2" if key in ("build_id", "feature") else {"x": "2"}})
    mixed = fleet(chained(), chained(other, **LATER))
    assert unmet_by_fleet(mixed, demands()) == []
    assert unmet_by_fleet(mixed, demands(chain=True)) == [
        f"builds are mixed: {other.build_id} in r1 is not b1 in r0"
    ]


def test_a_report_without_a_build_or_a_device_mixes_nothing():
    strict = demands(chain=True)
    for first in (chained(), records.passing(), chained(replace(CHAIN, build_id=""))):
        assert unmet_by_fleet(fleet(first, chained(**LATER)), strict) == []
    for chain in (None, replace(CHAIN, build_id="b0")):
        assert judge(fleet(lost(chain=chain), chained(**LATER)), strict).verdict.result == "PASS"


def test_reports_of_one_suite_required_the_same_checks():
    more = records.passing(**LATER)
    for ids in (more.suite.required, more.suite.own):
        ids.append("mine.py::test_made")
    assert unmet_by_fleet(fleet(records.passing(), more), demands()) == [
        "suite required other checks in r1 than in r0"
    ]
    more.suite.name = "other"
    assert unmet_by_fleet(fleet(records.passing(), more), demands()) == []


def test_one_device_is_one_by_any_of_its_marks():
    def count(first, second):
        runs = [records.passing(devices=[first]), records.passing(devices=[second], **LATER)]
        return len(fleet(*runs).devices)

    a, b = (records.device(name, boot_ids=[name], closing_boot_id="") for name in "ab")
    assert count(a, b) == count(replace(a, serial=""), replace(b, serial="")) == 2
    assert count(a, replace(b, name="a")) == count(a, replace(b, serial="a", server="other")) == 2
    for mark in ({"serial": "a"}, {"boot_ids": ["b", "a"]}, {"closing_boot_id": "a"}):
        assert count(a, replace(b, **mark)) == 1


def test_a_run_given_twice_counts_once():
    runs = records.passing(), records.passing(**LATER), records.passing(**LATER)
    assert [report.name for report in fleet(*runs).reports] == ["r0", "r1"]


def test_only_a_later_answer_makes_good_a_device_that_was_only_unreachable():
    crashed = lost()
    crashed.checks.append(records.check(status=Status.FAIL, cause=Cause.CRASHED))
    again = records.passing(**LATER)
    for runs in [(lost(), records.passing()), (lost(), lost(**LATER)), (crashed, again)]:
        both = fleet(*runs)
        assert both.made_good[both.reports[0]] == {}


def test_a_fault_without_a_line_is_counted_and_shown():
    rebooted, unclosed = (records.passing(devices=[records.device(closing_boot_id=i)]) for i in ("other", ""))
    for record, summary, reason in [
        (rebooted, ("FAIL", 5, 1, 0), f"{records.SERIAL} rebooted during the run"),
        (unclosed, ("INCOMPLETE", 5, 0, 1), f"the closing look at {records.SERIAL} is missing"),
        (records.skipping(), ("INCOMPLETE", 4, 0, 1), "com.android.sidebar not installed"),
        (
            records.ending_in(Status.FAIL, Cause.MISSING, "gone"),
            ("FAIL", 4, 1, 0),
            "com.android.sidebar gone",
        ),
    ]:
        verdict = judge(fleet(record), demands()).verdict
        assert (verdict.result, verdict.passed, verdict.failed, verdict.skipped) == summary
        assert (verdict.reasons, verdict.exit_code) == ((reason,), 1)


def test_one_good_report_does_not_carry_another():
    good, empty = records.passing(**LATER), records.passing(devices=[], checks=[], commands=[])
    for other in (records.skipping(), empty):
        assert judge(fleet(other, good), demands()).verdict.result == "INCOMPLETE"
    assert judge(fleet(), demands(devices=0)).verdict.result == "INCOMPLETE"


def test_making_a_device_good_excuses_nothing_else_in_its_report():
    faulty, unchecked = lost(), lost()
    faulty.checks.append(records.check(id="run:error", device="", status=Status.FAIL, cause=Cause.TEST_ERROR))
    unchecked.devices.append(records.device("b"))
    results = [
        judge(fleet(r, records.passing(**LATER)), demands()).verdict.result for r in (faulty, unchecked)
    ]
    assert results == ["FAIL", "INCOMPLETE"]

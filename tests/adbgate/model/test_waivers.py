import json
from dataclasses import replace

import pytest
from freezegun import freeze_time

from adbgate.model.cause import Cause
from adbgate.model.record import Chain, Role, Status, Waiver
from adbgate.model.verdict import decide, waiver_of
from adbgate.model.waivers import Covered, Waivers
from adbgate.reports.evidence import load_evidence
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.wording import describe, warnings_about
from support import records


def waiver(**what):
    return Waiver(id="w", from_option=False, reason="b/1", expires="2027-03-01", **what)


def live(now, **what):
    waivers = Waivers(lambda entry: None)
    with freeze_time(now):
        waivers.add([waiver(**what)])
    return waivers


@pytest.mark.parametrize(("now", "holds"), [("2027-03-01 23:59:59", True), ("2027-03-02 00:00:00", False)])
def test_a_waiver_holds_through_its_last_day(now, holds):
    assert live(now, process="a").cover_crash("a", "") is holds


@pytest.mark.parametrize(
    ("waived", "crashed", "covered"),
    [
        ("a", "/bin/a", True),
        ("a", "ab", False),
        ("a", "x/a", False),
        ("", "", False),
        ("system_server",) * 2 + (False,),
        ("system", "system", True),
        ("com.vendor.*", "com.vendor.a.b:remote", True),
        ("com.vendor.*", "com.vendor", False),
        ("com.vendor.*", "com.vendors.a", False),
        ("com.vendor.*", "org.com.vendor.a", False),
        ("com.vendor.*", "com.Vendor.a", False),
        ("com.vendor.*:sync", "com.vendor.a:sync2", False),
        ("vendor.*", "/vendor/bin/hw/vendor.lights", True),
        ("vendor*", "/vendor/bin/lights", False),
        ("/vendor/bin/*", "/vendor/bin/hw/lights", True),
        ("/vendor/bin/*", "lights", False),
        ("worker?", "worker1", True),
        ("worker[12]", "worker2", True),
        ("worker[12]", "worker[12]", True),
        ("worker[[]1]", "worker1", False),
        ("a]", "a]", True),
        ("s*", "surfaceflinger", True),
        ("system*", "system:ui", True),
        *(("s*", name, False) for name in ("system_server", "system", "system_process", "/a/system_server")),
        ("/system/*", "/system/bin/system_server", False),
    ],
)
def test_a_waiver_covers_one_process_and_never_system_server(waived, crashed, covered):
    assert live("2027-01-01", process=waived).cover_crash(crashed, "") is covered


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ({}, "PASS"),
        ({"cause": Cause.NOT_RUN}, "INCOMPLETE"),
        ({"subject": "another"}, "INCOMPLETE"),
        ({"role": Role.BASELINE}, "INCOMPLETE"),
        ({"role": Role.RUN}, "INCOMPLETE"),
        ({"status": Status.FAIL}, "FAIL"),
    ],
)
def test_only_a_check_that_ran_and_was_skipped_can_be_waived(change, result):
    record = records.passing()
    skip = replace(record.checks[-1], id="extra", subject="x", status=Status.SKIP, cause=Cause.MISSING)
    record.checks.append(replace(skip, **change))
    record.waivers = [waiver(check="x")]
    assert decide(record).result == result


def with_a_skip(*waivers, **changes):
    record = records.passing(waivers=[*waivers], **changes)
    record.checks.append(records.check(id="extra", subject="x", status=Status.SKIP, cause=Cause.MISSING))
    return record


def test_a_waiver_names_a_check_by_subject_or_id_and_only_until_its_day():
    record = with_a_skip(waiver(check="extra"))
    assert (decide(record).result, describe(record.checks[-1], record)) == (
        "PASS",
        "x = 1 (waived until 2027-03-01)",
    )
    assert decide(replace(record, started_at="2027-03-02T00:00:00+00:00")).result == "INCOMPLETE"


def test_a_link_of_the_chain_cannot_be_waived_but_its_neighbour_can():
    record = with_a_skip(waiver(check="x"), chain=Chain(feature="f", checks=["service"]))
    assert waiver_of(record.checks[-1], record)
    record.checks[-1].role = Role.CHAIN
    assert not waiver_of(record.checks[-1], record)


def test_a_waived_skip_is_no_proof_that_the_suite_checked_anything():
    record = with_a_skip(waiver(check="x"))
    record.suite.own = ["extra"]
    assert decide(record).reasons == (f"no check of the suite's own ran on {records.SERIAL}",)


def test_each_waiver_and_what_it_covered_is_on_record():
    entries = []
    waivers, by_path = Waivers(entries.append), replace(waiver(process="/bin/a"), expires="9999-01-01")
    waivers.add([by_path])
    assert waivers.cover_crash("/bin/a", "a crash")
    assert entries == [by_path, Covered("w", "a crash")]


@pytest.mark.parametrize("name", ["crash buffer", "crashes"])
def test_a_baseline_check_cannot_be_waived(name):
    record = records.passing(waivers=[waiver(check=name)])
    record.checks[2].status, record.checks[2].cause = Status.SKIP, Cause.UNOBSERVABLE
    assert decide(record).result == "INCOMPLETE"


@pytest.mark.parametrize(
    ("day", "far"), [("2025-03-01T23:00:00+00:00", False), ("2025-02-28", True), ("2024-02-29", True)]
)
def test_an_expiry_more_than_two_years_away_is_pointed_out(day, far):
    assert len(list(warnings_about(waiver(process="a"), day))) == far


@pytest.mark.parametrize(
    ("text", "changes", "is_known"),
    [
        ("not installed", {}, True),
        ("com.android.sidebar not installed", {}, True),
        ("com.android", {}, False),
        ("not installed", {"cause": Cause.QUERY_FAILED}, False),
        ("not installed", {"cause": Cause.TEST_ERROR}, False),
        ("not installed", {"denials": ["a b:file not installed", "a b:file write"]}, False),
        ("not installed", {"crashes": ["system_server: not installed"]}, False),
    ],
)
def test_an_earlier_releases_known_failure_counts_only_with_a_waiver_that_declares_it(
    text, changes, is_known
):
    record = records.ending_in(Status.KNOWN, Cause.MISSING, "not installed")
    record.checks[-1] = replace(record.checks[-1], **changes)
    record.waivers = [waiver(known_failure="package", fails_with=text)]
    assert decide(record).result == "FAIL"
    stored = json.loads(dump_evidence(record, decide(record))) | {"format_version": 2}
    assert decide(load_evidence(json.dumps(stored))).result == ("PASS" if is_known else "FAIL")


@pytest.mark.parametrize(
    ("changes", "result"),
    [
        ({}, "PASS"),
        ({"id": "another"}, "FAIL"),
        ({"known_failure": "another"}, "FAIL"),
        ({"checks": ["package", "another"]}, "FAIL"),
        ({"expires": "2020-01-01"}, "FAIL"),
    ],
)
def test_each_waiver_that_a_known_failure_rests_on_must_hold(changes, result):
    record = records.ending_in(Status.KNOWN, Cause.MISSING, "not installed")
    first = waiver(known_failure="package", fails_with="not installed")
    record.waivers = [first, replace(first, **{"id": "second", **changes})]
    record.checks[-1].known_by = ["w", "second"]
    assert decide(record).result == result


@pytest.mark.parametrize(
    ("origin", "waived"), [("a.toml #1", ["a.toml::x"]), ("waivers.toml #1", []), ("--waivers=a.toml #1", [])]
)
def test_a_skip_is_waived_for_one_check_and_that_of_the_waivers_own_spec_first(origin, waived):
    waivers, checks = Waivers(lambda entry: None), {"a.toml::x": "x", "b.toml::x": "x"}
    waivers.add([replace(waiver(check="x"), id=origin, expires="9999-01-01")])
    waivers.find_checks(checks)
    assert [check_id for check_id in checks if waivers.name_check(check_id, "x")] == waived


def test_tests_that_were_given_one_subject_share_a_waived_skip_but_no_known_failure():
    waivers = Waivers(lambda entry: None)
    both = waiver(check="x"), waiver(known_failure="x", fails_with="y")
    waivers.add(replace(one, expires="9999-01-01") for one in both)
    waivers.find_checks({"a.py::test_a": "x", "a.py::test_b": "x"})
    assert (waivers.name_check("a.py::test_b", "x"), waivers.known_failures("a.py::test_b", "x")) == (
        True,
        [],
    )

import ast
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.model.cause import Cause
from adbgate.model.record import Chain, Change, Result, RunOptions, Status
from adbgate.model.verdict import Verdict, decide
from adbgate.reports.wording import describe
from support import records
from support.records import SERIAL

LENIENT = {"source": "fake", "options": RunOptions(allow_skip=True)}


def ending(record):
    verdict = decide(record)
    return verdict.summary, verdict.last_line, verdict.exit_code


def test_a_whole_green_run_passes():
    assert decide(records.passing()) == Verdict(Result.PASS, (), 5, 0, 0, False)
    assert ending(records.passing()) == ("SUMMARY PASS=5 FAIL=0 SKIP=0", "RESULT PASS", 0)
    assert decide(records.passing(**LENIENT)).last_line == "RESULT PASS"


def test_a_skip_is_incomplete():
    assert ending(records.skipping()) == ("SUMMARY PASS=4 FAIL=0 SKIP=1", "RESULT INCOMPLETE", 1)


def test_a_failure_outranks_a_skip_and_is_named_first():
    record = records.ending_in(Status.FAIL, Cause.MISSING, "gone", finished_at=None)
    record.checks[0].status = Status.SKIP
    assert ending(record) == ("SUMMARY PASS=3 FAIL=1 SKIP=1", "RESULT FAIL", 1)
    assert decide(record).reasons == ("com.android.sidebar gone", "sys.boot_completed = 1")


def test_an_allowed_skip_exits_0_and_stays_incomplete():
    record = records.skipping(**LENIENT)
    assert ending(record)[1:] == ("RESULT PASS (SKIP allowed)", 0)
    assert decide(record).result is Result.INCOMPLETE


@pytest.mark.parametrize(
    "record",
    [
        records.skipping(source="fake"),
        records.skipping(source="device", options=RunOptions(allow_skip=True)),
        records.skipping(source="replay", options=RunOptions(allow_skip=True)),
        records.skipping(**LENIENT, finished_at=None),
        records.skipping(**LENIENT, commands=[records.command(error="hung")]),
        records.ending_in(Status.SKIP, Cause.NOT_RUN, "not run", **LENIENT),
    ],
)
def test_allow_skip_excuses_nothing_but_a_finished_fakes_own_skips(record):
    assert (decide(record).skips_allowed, decide(record).exit_code) == (False, 1)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"finished_at": None}, "the run did not finish"),
        ({"devices": []}, "no device was asked"),
        ({"devices": [records.device(answered=False)]}, f"the closing look at {SERIAL} is missing"),
        ({"devices": [records.device(closing_boot_id="")]}, f"the closing look at {SERIAL} is missing"),
        ({"checks": records.passing().checks[1:]}, f"boot has no result on {SERIAL}"),
    ],
)
def test_green_lines_without_proof_are_incomplete(changes, reason):
    verdict = decide(records.passing(**changes))
    assert (verdict.result, verdict.reasons) == (Result.INCOMPLETE, (reason,))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"commands": [records.command(error="garbled")]}, f"a query failed on {SERIAL}: getprop"),
        ({"commands": [records.command(status=None)]}, f"a query failed on {SERIAL}: getprop"),
        ({"devices": [records.device(closing_boot_id="new")]}, f"{SERIAL} rebooted during the run"),
        ({"devices": [records.device(boot_ids=[])]}, f"{SERIAL} rebooted during the run"),
    ],
)
def test_a_fault_that_no_line_reports_still_fails(changes, reason):
    verdict = decide(records.passing(**changes))
    assert (verdict.result, verdict.reasons) == (Result.FAIL, (reason,))


def test_polls_and_reboots_made_on_purpose_do_not_block_a_pass():
    record = records.passing(
        commands=[records.command(error="hung", status=None, counts=False), records.command(status=1)],
        devices=[records.device(boot_ids=["first", "second", records.BOOT_ID])],
    )
    assert decide(record).result is Result.PASS


@pytest.mark.parametrize(
    ("inapplicable", "reasons"),
    [
        ([4], ()),
        ([0], (f"boot has no result on {SERIAL}",)),
        ([3, 4], (f"no check of the suite's own ran on {SERIAL}",)),
    ],
)
def test_only_some_of_a_suites_own_checks_may_be_inapplicable(inapplicable, reasons):
    record = records.passing()
    for index in inapplicable:
        record.checks[index].status = Status.NOT_APPLICABLE
    assert (decide(record).reasons, decide(record).passed) == (reasons, 5 - len(inapplicable))


def test_a_suite_whose_own_checks_all_skip_can_still_be_excused():
    record = records.skipping(**LENIENT)
    record.checks[3].status = Status.SKIP
    assert decide(record).skips_allowed


def test_a_line_names_its_device_only_among_several():
    fleet = records.passing(("a", "b"))
    assert describe(fleet.checks[0], fleet) == "sys.boot_completed = 1 [a]"
    assert describe(fleet.checks[0], records.passing()) == "sys.boot_completed = 1"
    assert describe(records.check(device="", message=""), fleet) == "sys.boot_completed"


@given(st.dictionaries(st.integers(0, 9), st.sampled_from([Status.FAIL, Status.SKIP, None])), st.randoms())
def test_a_fleet_passes_only_with_every_line_present_and_green(spoiled, random):
    record = records.passing(("a", "b"))
    for index, status in spoiled.items():
        record.checks[index].status = status
    record.checks = [check for check in record.checks if check.status is not None]
    random.shuffle(record.checks)
    verdict, statuses = decide(record), list(spoiled.values())
    assert verdict.result == ("FAIL" if Status.FAIL in statuses else "INCOMPLETE" if statuses else "PASS")
    assert (verdict.passed, verdict.failed) == (10 - len(statuses), statuses.count(Status.FAIL))
    assert verdict.exit_code == bool(verdict.reasons) == bool(statuses)


@pytest.mark.parametrize(
    ("status", "result"), [(Status.PASS, "PASS"), (Status.NOT_APPLICABLE, "INCOMPLETE"), (None, "INCOMPLETE")]
)
def test_each_link_of_a_chain_needs_a_pass(status, result):
    record = records.passing(chain=Chain(feature="f", checks=["chain:repos"]))
    record.checks += [records.check(id="chain:repos", status=status)] * (status is not None)
    assert decide(record).result == result


def test_a_failure_that_follows_from_another_is_counted_on_its_line():
    record = records.passing()
    for check, cause in zip(record.checks, ["", "boot", "system_server"], strict=False):
        check.status, check.same_cause_as = Status.FAIL, cause
    record.checks[0].label = "stub"
    assert decide(record).reasons == (
        "sys.boot_completed = 1 [stub], and 1 more with the same cause",
        "crash buffer clean since boot (btime 100)",
    )


@pytest.mark.parametrize(
    ("check", "outcome", "result"),
    [("package", "not put back", "FAIL"), ("package", "put back", "PASS"), ("", "not put back", "PASS")],
)
def test_only_a_value_that_this_run_left_fails_it(check, outcome, result):
    change = Change(id="1", device=SERIAL, check=check, action="set_property", what="a", outcome=outcome)
    assert decide(records.passing(changes=[change])).result == result


@pytest.mark.parametrize("action", ["remount", "root"])
def test_a_remount_is_told_from_other_changes(action):
    change = Change(id="1", device=SERIAL, check="package", action=action, what="")
    assert records.passing(changes=[change]).has_remounted == (action == "remount")


def test_an_action_that_succeeded_is_not_counted_as_a_check():
    record = records.passing()
    record.suite.actions = ["package"]
    assert ending(record) == ("SUMMARY PASS=4 FAIL=0 SKIP=0", "RESULT PASS", 0)


def test_no_other_module_makes_or_alters_a_verdict():
    root = Path(__file__).parents[3]
    makers = set()
    for file in (*root.glob("verifiers/**/*.py"), *root.glob("plugins/**/*.py")):
        text = file.read_text()
        for node in ast.walk(ast.parse(text)) if "erdict" in text else ():
            if isinstance(node, ast.Call):
                name = ast.unparse(node.func).rpartition(".")[2]
                first = ast.unparse(node.args[0]) if node.args else ""
                if name == "Verdict" or (name == "replace" and first.endswith("verdict")):
                    makers.add(file.relative_to(root).as_posix())
    assert makers == {"verifiers/adbgate/model/verdict.py"}

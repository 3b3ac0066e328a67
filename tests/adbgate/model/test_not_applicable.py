"""N/A hides no death: in a later round, or on another device of the build."""

from dataclasses import replace

import pytest

from adbgate import Kind, not_applicable
from adbgate.model.cause import Cause
from adbgate.model.disproved import missing_on_some
from adbgate.model.record import RunOptions, Status, Waiver
from adbgate.model.verdict import decide
from adbgate.reports.stored_report import evidence_in, read_report
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Finished, Plan, RoundBegan, RoundEnded, Setup
from adbgate.spec.kinds.process import ProcessCheck
from adbgate.spec.kinds.property import PropertyCheck
from adbgate_cli.commands import gate
from support import records
from support.fakes import BREAKAGES
from support.stored_runs import store, stored

ENDINGS = {
    "P": {},
    "M": {"status": Status.NOT_APPLICABLE, "cause": Cause.MISSING},
    "O": {"status": Status.NOT_APPLICABLE, "cause": Cause.NOT_APPLICABLE},
}
"""Passed, missing, and left out by only_if."""
WAIVER = Waiver(id="w", from_option=False, reason="known", expires="2999-01-01", check="package")


def run_of(endings, *, builds="11", actions=()):
    """`endings` has a word for each device, with a letter for each round of the package check."""
    words = dict(zip("ab", endings.split(), strict=False))
    sample, rounds = records.passing(tuple(words)), len(words["a"])
    options = RunOptions(repeat=rounds if rounds > 1 else 0)
    collector = ResultCollector(Setup("device", options, tuple(words), None))
    events = [Plan(replace(sample.suite, actions=[*actions]), {}), WAIVER]
    for name, build in zip(words, builds, strict=False):
        events.append(records.device(name, fingerprint=build, boot_ids=[name], closing_boot_id=name))
    for index in range(rounds):
        results = [
            replace(one, **ENDINGS[words[one.device][index] if one.id == "package" else "P"])
            for one in sample.checks
        ]
        body = [*sample.commands, *results]
        events += [RoundBegan(index + 1), *body, RoundEnded(1)] if options.soaks else body
    for event in [*events, Finished(0)]:
        collector.add(event)
    return evidence_in(records.as_evidence(collector.close("run", records.STARTED_AT)).encode())


@pytest.mark.parametrize("endings", ["PM", "PO", "PMP", "MPM", "MPP", "P M", "M P", "PP PO"])
def test_a_check_that_applied_before_or_elsewhere_is_incomplete_whatever_is_waived(endings):
    verdict = decide(run_of(endings))
    assert (verdict.result, verdict.skipped) == ("INCOMPLETE", 1)
    assert "but it applied" in verdict.reasons[0]


@pytest.mark.parametrize("endings", ["MMM", "OPP", "M M", "P O", "O M", "PP OO"])
def test_a_check_that_never_applied_or_that_a_property_leaves_out_passes(endings):
    assert run_of(endings).result == "PASS"


@pytest.mark.parametrize("endings", ["MM MP", "MP MP"])
def test_each_device_that_lacked_what_a_later_round_found_is_in_doubt(endings):
    verdict = decide(run_of(endings))
    assert (verdict.result, verdict.skipped) == ("INCOMPLETE", 2)
    assert "but it applied in a later round" in verdict.reasons[-1]


def test_another_build_and_an_action_may_differ():
    assert run_of("P M", builds="12").result == "PASS"
    assert run_of("PO", actions=["package"]).result == "PASS"


def test_a_round_in_which_a_check_turned_does_not_count_as_passed():
    soak = run_of("PPMM").soak
    assert (soak.passed, soak.first_failing.number) == (2, 3)


@pytest.mark.parametrize(
    ("endings", "serials", "status"),
    [("PM", "ab", 1), ("MP", "ab", 1), ("PM", "aa", 1), ("MM", "ab", 0), ("PO", "ab", 0)],
)
def test_the_gate_compares_reports(tmp_path, monkeypatch, capsys, endings, serials, status):
    monkeypatch.chdir(tmp_path)
    for folder, ending, serial in zip("12", endings, serials, strict=True):
        record = stored(folder, "phone", serial)
        record.checks[-1] = replace(record.checks[-1], **ENDINGS[ending])
        store(folder, record)
    assert gate.run(["1", "2"]) == status
    assert ("with the same build" in capsys.readouterr().out) == bool(status)


def test_an_included_check_is_one_check_in_every_suite(project):
    daemon = '[[process]]\nname = "sidebard"\nif_missing = "n/a"\n'
    project.write(
        {
            "base.toml": f'[[service]]\nname = "sidebar"\n{daemon}',
            "team/verify.toml": 'include = ["../base.toml"]',
            "other.toml": f'[[service]]\nname = "window"\n{daemon}',
            "running.toml": "processes.sidebard = 611",
        }
    )

    def record_of(suite, fake):
        project.verify(suite, f"--fake-device={fake}", "--report-dir=out").ends("PASS")
        return read_report(project.path / "out")

    applied = record_of("base.toml", "running.toml")
    lacking = [record_of(suite, "healthy") for suite in ("team/verify.toml", "other.toml")]
    assert [one.record for one in missing_on_some([applied, *lacking])] == lacking[:1]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda device: device.process("gone"), Cause.MISSING),
        (lambda device: device.shell("pidof gone", exit_codes=(1,)), Cause.MISSING),
        (lambda device: device.init_service("gone"), Cause.MISSING),
        (lambda device: device.getprop("ro.boot.hardware.sku"), Cause.NOT_APPLICABLE),
        (lambda device: device.feature("android.hardware.nfc"), Cause.NOT_APPLICABLE),
        (lambda device: device.serial, Cause.NOT_APPLICABLE),
    ],
)
def test_python_is_held_to_what_it_asked(serve, ask, cause):
    class Own(Kind):
        def subject(self):
            return "own"

        def check(self, device):
            ask(device)
            not_applicable("no")

    line = serve().check(Own)
    assert (line.status, line.cause) == ("N/A", cause)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"if_missing": "n/a"}, Cause.MISSING),
        ({"only_if": {"property": "init.svc.gone", "equals": "running", "default": ""}}, Cause.MISSING),
        ({"only_if": {"property": "ro.build.type", "equals": "user"}}, Cause.NOT_APPLICABLE),
        ({"only_if": {"property": "ro.unset", "equals": "1", "default": ""}}, Cause.NOT_APPLICABLE),
    ],
)
def test_a_table_says_whether_something_was_missing(serve, table, cause):
    line = serve().check(PropertyCheck, name="ro.unset", equals="1", **table)
    assert (line.status, line.cause) == ("N/A", cause)


@pytest.mark.parametrize(
    ("state", "status"), [("restarting", "SKIP"), ("stopped", "SKIP"), ("running", "N/A")]
)
def test_a_process_whose_init_service_is_down_is_part_of_the_build(serve, state, status):
    bench = serve({"properties": {"init.svc.sidebard": state}})
    line = bench.check(ProcessCheck, name="sidebard", if_missing="n/a")
    assert (line.status, f"init service is {state}" in line.message) == (status, status == "SKIP")
    assert bench.check(ProcessCheck, name="only_on_watches", if_missing="n/a").status == "N/A"


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("query", ["^pidof", "^getprop$"])
def test_a_failed_query_is_never_n_a(serve, query, how):
    bench = serve()
    bench.break_query(query, how)
    line = bench.check(ProcessCheck, name="gone", if_missing="n/a")
    assert (line.status, line.cause) == ("FAIL", BREAKAGES[how])

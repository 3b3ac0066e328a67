"""Holds stored reports against a gate's demands, has model/verdict.py decide, and prints the outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adbgate._util.console import safe_lines
from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.demands import Demands, unmet_by_fleet, unmet_by_report
from adbgate.model.record import Record, Status
from adbgate.model.verdict import GateFault, Verdict, decide_gate, decide_report
from adbgate.reports import terminal


@dataclass(frozen=True)
class JudgedReport:
    report: Report
    standing: Record
    """Its record, without the devices that a later report made good."""
    verdict: Verdict
    """Of `standing`."""
    faults: list[GateFault]


@dataclass(frozen=True)
class GateOutcome:
    fleet: Fleet
    reports: list[JudgedReport]
    unmet: list[str]
    """The demands on the fleet as a whole."""
    verdict: Verdict


def judge(
    fleet: Fleet, demands: Demands, also_unmet: Sequence[str] = (), among: Fleet | None = None
) -> GateOutcome:
    """Judge a fleet. `among` is all that a policy was given, if the fleet is one of its cells."""
    reports = []
    for report in fleet.reports:
        unmet = [*unmet_by_report(fleet.standing(report), demands), *(among or fleet).disproved[report]]
        reports.append(judge_report(report, fleet, unmet))
    return outcome_of(fleet, reports, [*also_unmet, *unmet_by_fleet(fleet, demands)])


def outcome_of(fleet: Fleet, reports: list[JudgedReport], unmet: list[str]) -> GateOutcome:
    faults = [fault for judged in reports for fault in judged.faults]
    faults += (GateFault(Status.SKIP, why) for why in unmet)
    verdict = decide_gate([judged.verdict for judged in reports], faults, len(fleet.devices))
    return GateOutcome(fleet, reports, unmet, verdict)


def judge_report(report: Report, fleet: Fleet, unmet: Sequence[str]) -> JudgedReport:
    """Judge what is left of a report once later runs have made its devices good."""
    standing = fleet.standing(report)
    verdict, faults = decide_report(standing, bool(fleet.made_good[report]), unmet)
    return JudgedReport(report, standing, verdict, faults)


def render(outcome: GateOutcome) -> str:
    return safe_lines([*account(outcome), outcome.verdict.summary, outcome.verdict.last_line], cut=True)


def account(outcome: GateOutcome) -> Iterator[str]:
    """Yield the lines before the verdict. Each starts with our words, so no report can print a verdict."""
    fleet = outcome.fleet
    for judged in outcome.reports:
        yield from (*_report(judged, fleet), "")
    yield f"fleet: {len(fleet.devices)} distinct real device(s) in {len(fleet.reports)} run(s)"
    for attempts in fleet.devices:
        if attempts[1:]:
            yield "one device: " + ", ".join(f"{a.device.name} in {a.report.name}" for a in attempts)
    yield from (f"SKIP  {why}" for why in outcome.unmet)


def _report(judged: JudgedReport, fleet: Fleet) -> Iterator[str]:
    record, made_good = judged.report.record, fleet.made_good[judged.report]
    yield f"report: {judged.report.name}, started {record.started_at}"
    # The last two are that run's own SUMMARY and RESULT.
    yield from terminal.render(judged.standing, judged.verdict, None).splitlines()[:-2]
    for result in record.checks:
        later = made_good.get(result.device)
        if result.status is Status.FAIL and later:
            yield f"earlier attempt: {result.subject} {result.message}"
            yield f"      {result.device} answered later, in {later.name}"
    yield from (f"{status:<4}  {why}" for status, why in judged.faults)

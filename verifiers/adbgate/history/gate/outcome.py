"""Holds stored reports against a gate's demands, and has model/verdict.py decide."""

from collections.abc import Sequence
from dataclasses import dataclass

from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.demands import Demands, unmet_by_fleet, unmet_by_report
from adbgate.model.record import Record, Status
from adbgate.model.verdict import GateFault, Verdict, decide_gate, decide_report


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


def judge(fleet: Fleet, demands: Demands, also_unmet: Sequence[str] = ()) -> GateOutcome:
    reports = [_judge_report(report, fleet, demands) for report in fleet.reports]
    return outcome_of(fleet, reports, [*also_unmet, *unmet_by_fleet(fleet, demands)])


def outcome_of(fleet: Fleet, reports: list[JudgedReport], unmet: list[str]) -> GateOutcome:
    faults = [fault for judged in reports for fault in judged.faults]
    faults += (GateFault(Status.SKIP, why) for why in unmet)
    verdict = decide_gate([judged.verdict for judged in reports], faults, len(fleet.devices))
    return GateOutcome(fleet, reports, unmet, verdict)


def _judge_report(report: Report, fleet: Fleet, demands: Demands) -> JudgedReport:
    standing = fleet.standing(report)
    verdict, faults = decide_report(
        standing, bool(fleet.made_good(report)), unmet_by_report(standing, demands)
    )
    return JudgedReport(report, standing, verdict, faults)

"""Gives `decide` each report again, and adds a line for each demand that is not met."""

from collections.abc import Sequence
from dataclasses import dataclass

from adbgate.history.gate.demands import Demands, unmet_by_fleet, unmet_by_report
from adbgate.history.gate.fleet import Fleet, Report
from adbgate.model.record import Record, Result, Status
from adbgate.model.verdict import Verdict, decide, waiver_of


@dataclass(frozen=True)
class Judged:
    report: Report
    standing: Record
    verdict: Verdict
    """Of `standing`."""
    faults: list[tuple[Status, str]]
    """What stands in the way and has no check's line to say so."""


@dataclass(frozen=True)
class Outcome:
    fleet: Fleet
    reports: list[Judged]
    unmet: list[str]
    """The demands on the fleet as a whole."""
    verdict: Verdict


def judge(fleet: Fleet, demands: Demands, also_unmet: Sequence[str] = ()) -> Outcome:
    reports = [_judge_report(report, fleet, demands) for report in fleet.reports]
    unmet = [*also_unmet, *unmet_by_fleet(fleet, demands)]
    faults = [fault for judged in reports for fault in judged.faults] + [(Status.SKIP, why) for why in unmet]
    verdicts = [judged.verdict for judged in reports]
    failed = sum(v.failed for v in verdicts) + sum(status is Status.FAIL for status, _ in faults)
    proved = fleet.devices and not faults and all(v.result is Result.PASS for v in verdicts)
    verdict = Verdict(
        result=Result.FAIL if failed else Result.PASS if proved else Result.INCOMPLETE,
        reasons=tuple(
            dict.fromkeys([why for v in verdicts for why in v.reasons] + [why for _, why in faults])
        ),
        passed=sum(v.passed for v in verdicts),
        failed=failed,
        skipped=sum(v.skipped for v in verdicts) + sum(status is Status.SKIP for status, _ in faults),
        skips_allowed=False,
    )
    return Outcome(fleet, reports, unmet, verdict)


def _judge_report(report: Report, fleet: Fleet, demands: Demands) -> Judged:
    standing = fleet.standing(report)
    verdict = decide(standing)
    if fleet.made_good(report) and not (standing.devices or standing.checks):
        # Later reports answer for every device in it.
        verdict = Verdict(Result.PASS, (), passed=0, failed=0, skipped=0, skips_allowed=False)
    faults = _unshown(standing, verdict) + [(Status.SKIP, why) for why in unmet_by_report(standing, demands)]
    return Judged(report, standing, verdict, list(dict.fromkeys(faults)))


def _unshown(record: Record, verdict: Verdict) -> list[tuple[Status, str]]:
    if verdict.result is Result.FAIL:
        return [] if verdict.failed else [(Status.FAIL, verdict.reasons[0])]
    if any(check.status is Status.SKIP and not waiver_of(check, record) for check in record.checks):
        return []
    return [(Status.SKIP, why) for why in verdict.reasons]

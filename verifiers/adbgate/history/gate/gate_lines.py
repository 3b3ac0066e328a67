"""Prints a gate's outcome: each report in turn, oldest first, then the fleet."""

from collections.abc import Iterator

from adbgate._util.console import safe_lines
from adbgate.history.gate.attempts import Fleet
from adbgate.history.gate.outcome import GateOutcome, JudgedReport
from adbgate.model.record import Status
from adbgate.reports import terminal


def render(outcome: GateOutcome) -> str:
    return safe_lines([*account(outcome), outcome.verdict.summary, outcome.verdict.last_line], cut=True)


def account(outcome: GateOutcome) -> Iterator[str]:
    """Yield the lines before the verdict.

    Each starts with our own words, so no report can print a verdict.
    """
    fleet = outcome.fleet
    for judged in outcome.reports:
        yield from (*_report(judged, fleet), "")
    yield f"fleet: {len(fleet.devices)} distinct real device(s) in {len(fleet.reports)} run(s)"
    for attempts in fleet.devices:
        if attempts[1:]:
            yield "one device: " + ", ".join(f"{a.device.name} in {a.report.name}" for a in attempts)
    yield from (f"SKIP  {why}" for why in outcome.unmet)


def _report(judged: JudgedReport, fleet: Fleet) -> Iterator[str]:
    record, made_good = judged.report.record, fleet.made_good(judged.report)
    yield f"report: {judged.report.name}, started {record.started_at}"
    # The last two are that run's own SUMMARY and RESULT.
    yield from terminal.render(judged.standing, judged.verdict, None).splitlines()[:-2]
    for result in record.checks:
        later = made_good.get(result.device)
        if result.status is Status.FAIL and later:
            yield f"earlier attempt: {result.subject} {result.message}"
            yield f"      {result.device} answered later, in {later.name}"
    yield from (f"{status:<4}  {why}" for status, why in judged.faults)

"""Puts a result, and a soak's progress, into the words that the verdict's reasons and the reports share."""

from collections import Counter
from collections.abc import Sequence

from adbgate._util.text import counted, duration
from adbgate.model.record import CheckResult, Record, Role, RunOptions, Soak, Status, Waiver


def result_line(result: CheckResult, record: Record, waiver: Waiver | None = None) -> str:
    """Return a result's line, without its status. The device is named only where there are several."""
    line = f"{result.subject} {result.message}".strip()
    if result.label:
        line += f" [{result.label}]"
    if waiver:
        line += f" ({'known failure' if result.status is Status.KNOWN else 'waived'} until {waiver.expires})"
    line += _rounds(result)
    if result.device and len(record.devices) > 1:
        line += f" [{result.device}]"
    return line


def lines_by_cause(results: Sequence[CheckResult], record: Record) -> list[str]:
    """Return a line for each result, except that those which follow from another are counted on its line."""
    roots = {(result.device, result.id) for result in results if not result.same_cause_as}
    followers = Counter((result.device, result.same_cause_as) for result in results)
    lines = []
    for result in results:
        if (result.device, result.same_cause_as) not in roots:
            more = followers[result.device, result.id]
            ending = f", and {more} more with the same cause" if more else ""
            lines.append(result_line(result, record) + ending)
    return lines


def soak_progress(soak: Soak, options: RunOptions) -> str:
    """Return how far a soak got, such as `37 of 100 rounds in 2m 10s`."""
    took = duration(soak.seconds)
    if options.repeat_for:
        return f"{counted(soak.rounds, 'round')} in {took} of {duration(options.repeat_for)}"
    return f"{soak.rounds} of {counted(options.repeat, 'round')} in {took}"


def _rounds(result: CheckResult) -> str:
    """Return how a check did over a soak's rounds, or "" outside a soak."""
    if result.tally is None:
        return ""
    where = f"round {result.round}; " if result.round and result.status is not Status.PASS else ""
    rounds = counted(result.tally.total, "round")
    if result.role is Role.RUN:
        return f" ({where}seen in {rounds})"
    return f" ({where}passed {result.tally.passed} of {rounds})"

"""Puts a result, and a soak's progress, into the words that the verdict's reasons and the reports share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from adbgate._util.text import counted, duration, shorten, some_of
from adbgate.model.cause import Cause
from adbgate.model.record import CheckResult, Record, Role, RunOptions, Soak, Status, Waiver

_MOST_LISTED = {Cause.LEFT_OUT: 1, Cause.STOPPED: 10}
"""By cause, how many checks that did not run get a line each."""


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


def fact_lines(facts: Iterable[tuple[str, str]]) -> list[str]:
    """Return a line such as `seen:     none` for each fact that has a text."""
    return [f"{name + ':':<9} {text}" for name, text in facts if text]


def folded(results: Sequence[CheckResult]) -> list[CheckResult]:
    """Return the results for a reader. One, at the end, stands for many not run for one reason."""
    groups = defaultdict(list)
    for result in results:
        if result.cause in _MOST_LISTED and result.role is not Role.RUN:
            groups[result.cause, result.message].append(result)
    long = {key: group for key, group in groups.items() if len(group) > _MOST_LISTED[key[0]]}
    return [*(one for one in results if (one.cause, one.message) not in long), *map(_as_one, long.values())]


def _as_one(results: Sequence[CheckResult]) -> CheckResult:
    subjects = [shorten(subject, 80) for subject in {one.id: one.subject for one in results}.values()]
    devices = {one.device for one in results}
    device = devices.pop() if len(devices) == 1 else ""
    return replace(results[0], subject=some_of(subjects, 2), device=device, tally=None)


def lines_by_cause(results: Sequence[CheckResult], record: Record) -> list[str]:
    """Return a line for each result, except that those which follow from another are counted on its line."""
    roots = {(result.device, result.id) for result in results if not result.same_cause_as}
    followers = Counter((result.device, result.same_cause_as) for result in results)
    lines = []
    for result in folded(results):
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

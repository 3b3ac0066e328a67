"""Ties together the failures on one device that probably have one cause."""

from collections import defaultdict
from dataclasses import replace

from adbgate.model.cause import LAB_CAUSES, Cause
from adbgate.model.record import CheckResult, Record, Role, Status

_WHEN_DOWN = (Cause.MISSING, Cause.QUERY_FAILED)
"""How other checks fail while the system is down."""


def with_common_causes(record: Record) -> list[CheckResult]:
    """Return the record's results, with `same_cause_as` filled in."""
    failed_queries = {command.id for command in record.commands if command.fails_the_run}
    failures = defaultdict(list)
    for result in record.checks:
        if result.status is Status.FAIL and result.device:
            failures[result.device].append(result)
    roots = {
        (device, check_id): root
        for device, results in failures.items()
        for check_id, root in _roots(results, failed_queries).items()
    }
    return [replace(one, same_cause_as=roots.get((one.device, one.id), "")) for one in record.checks]


def _roots(failures: list[CheckResult], failed_queries: set[str]) -> dict[str, str]:
    """Map the id of each of a device's failures that follows from another to the id of that other."""
    reboot = next((failure for failure in failures if failure.cause is Cause.REBOOTED), None)
    down = next(filter(_shows_system_down, failures), None)
    first_with: dict[str, str] = {}
    roots = {}
    for failure in failures:
        symptom = _symptom(failure, failed_queries)
        if reboot and failure.cause in LAB_CAUSES:
            roots[failure.id] = reboot.id
        elif down and failure.role is not Role.BASELINE and failure.cause in _WHEN_DOWN:
            roots[failure.id] = down.id
        elif symptom and first_with.setdefault(symptom, failure.id) != failure.id:
            roots[failure.id] = first_with[symptom]
    return roots


def _shows_system_down(failure: CheckResult) -> bool:
    """Tell whether the boot is not complete or system_server is not running. A crash has another cause."""
    return failure.role is Role.BASELINE and failure.cause in (Cause.MISMATCH, Cause.MISSING)


def _symptom(failure: CheckResult, failed_queries: set[str]) -> str:
    """Return what failures with one cause share: a lost device, a failed query, a crash or a denial."""
    if failure.cause is Cause.UNREACHABLE:
        return "unreachable"
    if failure.cause in LAB_CAUSES:
        return next((command for command in failure.commands if command in failed_queries), "")
    return failure.incidents[0] if failure.incidents else ""

"""Ties together the failures on one device that probably have one cause."""

from collections import defaultdict
from dataclasses import replace

from adbgate.model.cause import LAB_CAUSES, Cause
from adbgate.model.record import CheckResult, Record, Role, Status


def with_common_causes(record: Record) -> list[CheckResult]:
    broken = {command.id for command in record.commands if command.error and command.counts}
    baseline = set(record.suite.required) - set(record.suite.own)
    failures = defaultdict(list)
    for check in record.checks:
        if check.status is Status.FAIL and check.device:
            failures[check.device].append(check)
    roots: dict[tuple[str, str], str] = {}
    for device, checks in failures.items():
        roots |= {(device, check_id): root for check_id, root in _roots(checks, baseline, broken).items()}
    return [replace(check, same_cause_as=roots.get((check.device, check.id), "")) for check in record.checks]


def _roots(failures: list[CheckResult], baseline: set[str], broken: set[str]) -> dict[str, str]:
    reboot = next((check for check in failures if check.cause is Cause.REBOOTED), None)
    down = next((check for check in failures if check.id in baseline and _shows_system_down(check)), None)
    first_with: dict[str, str] = {}
    roots = {}
    for check in failures:
        if reboot and check.cause in LAB_CAUSES:
            roots[check.id] = reboot.id
        elif down and check.id not in baseline and check.cause in (Cause.MISSING, Cause.QUERY_FAILED):
            roots[check.id] = down.id
        elif (sign := _sign(check, broken)) and first_with.setdefault(sign, check.id) != check.id:
            roots[check.id] = first_with[sign]
    return roots


def _shows_system_down(check: CheckResult) -> bool:
    """Tell whether the boot is not complete or system_server is not running. A crash has another cause."""
    return check.role is Role.BASELINE and check.cause in (Cause.MISMATCH, Cause.MISSING)


def _sign(check: CheckResult, broken: set[str]) -> str:
    """What two failures share when they have one cause: a lost device, a failed query, or a crash."""
    if check.cause is Cause.UNREACHABLE:
        return "unreachable"
    if check.cause in LAB_CAUSES:
        return next((command for command in check.commands if command in broken), "")
    return next((line for line in check.diagnosis if line.startswith(("a crash ", "a denial "))), "")

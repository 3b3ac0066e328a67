"""Finds what is wrong with a run as a whole as its record closes. Each fault is stored as a result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from adbgate.model.cause import Cause
from adbgate.model.record import (
    CHANGED,
    CheckResult,
    Command,
    Record,
    Role,
    Status,
)
from adbgate.model.result_text import soak_progress
from adbgate.model.run_fault import run_fault
from adbgate.model.verdict import SOAK, blocks_the_part, is_cut_short


@dataclass(frozen=True)
class Ending:
    """How the process that ran the checks came to its end."""

    finished: bool = False
    """Whether pytest reached the end of its session."""
    stopped: str = ""
    """Why the run was stopped early, if it was."""
    pytest_status: int = 0


def unclaimed_failures(commands: Iterable[Command], results: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """Yield a fault for each device on which a query failed although no check did."""
    failed = {result.device for result in results if result.status is Status.FAIL}
    last_failure = {command.device: command for command in commands if command.fails_the_run}
    for name, query in last_failure.items():
        if name not in failed:
            fault = run_fault(f"`{query.command}`", f"query failed: {query.error}", Cause.QUERY_FAILED)
            yield replace(fault, device=name, commands=[query.id])


def faults_of_the_run(record: Record, ending: Ending, device_names: Sequence[str]) -> list[CheckResult]:
    """Return what is wrong with a run as a whole, and no result shows yet."""
    faults, soak = [], record.soak
    if soak and is_cut_short(soak, record.options):
        ended = "no device was left" if ending.finished and soak.rounds else "the run ended early"
        message = f"was cut short after {soak_progress(soak, record.options)}: {ending.stopped or ended}"
        faults.append(run_fault(SOAK, message, Cause.STOPPED))
    for label, digest in record.suite.files.items():
        # It was edited during the run, or differs between workers.
        if digest == CHANGED and label.endswith(".py"):
            faults.append(run_fault(label, "was loaded in two versions: run again", Cause.IN_DOUBT))
    return faults or _faults_of_a_green_run(record, ending, device_names)


def _faults_of_a_green_run(record: Record, ending: Ending, device_names: Sequence[str]) -> list[CheckResult]:
    """Return why a run is no pass although none of its results stands in the way."""
    # A later run can make an unreachable device good, so its results must not hide a fault of this run.
    silent = {device.name for device in record.devices if not device.boot_ids}
    unreachable = silent & {result.device for result in record.checks if result.cause is Cause.UNREACHABLE}
    if any(blocks_the_part(result, record) for result in record.checks if result.device not in unreachable):
        return []
    reached = [name for name in device_names if name not in unreachable]
    if ending.stopped or not ending.finished:
        return [run_fault("run", f"did not finish: {ending.stopped or 'it ended early'}", Cause.STOPPED)]
    if ending.pytest_status:
        message = f"is in doubt: pytest itself ended with status {ending.pytest_status}"
        return [run_fault("run", message, Cause.IN_DOUBT)]
    if reached and not record.suite.required:
        message = "was not run: an option made pytest do something else"
        return [run_fault("suite", message, Cause.NOT_COLLECTED)]
    if record.is_a_part:
        return _faults_of_a_part(record) if reached else []
    own = set(record.suite.own) - set(record.suite.actions)
    checked = {
        result.device
        for result in record.checks
        if result.id in own and result.status is Status.PASS and result.commands
    }
    message = "has no check of its own that applies and asks the device: add one"
    fault = run_fault("suite", message, Cause.NO_QUESTION)
    return [replace(fault, device=name) for name in reached if name not in checked]


def _faults_of_a_part(record: Record) -> list[CheckResult]:
    """Return a fault if checks of the suite's own were selected, and none of them has passed."""
    ran = [one for one in record.checks if one.role is Role.OWN and one.cause is not Cause.LEFT_OUT]
    checks = [one for one in ran if one.id not in record.suite.actions] or ran
    if not checks or any(one.status is Status.PASS for one in checks):
        return []
    message = "holds no check that passed: each is N/A, waived or a known failure"
    return [run_fault("the selection", message, Cause.NO_QUESTION)]

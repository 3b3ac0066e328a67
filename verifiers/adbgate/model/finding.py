"""What a check concludes."""

from dataclasses import dataclass

from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed, QueryFailed, Unobservable
from adbgate.model.record import Status


@dataclass(frozen=True)
class Finding:
    status: Status
    cause: Cause
    message: str
    expected: str = ""
    seen: str = ""
    details: tuple[str, ...] = ()
    command: str = ""
    """The device command that shows it. By default, the last one that the check used."""
    label: str = ""
    crashes: tuple[str, ...] = ()
    denials: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    not_recorded: bool = False


def passed(message: str) -> Finding:
    return Finding(Status.PASS, Cause.OK, message)


def failed(
    message: str,
    *,
    expected: str,
    seen: str,
    cause: Cause = Cause.MISMATCH,
    details: tuple[str, ...] = (),
    command: str = "",
) -> Finding:
    return Finding(Status.FAIL, cause, message, expected, seen, details, command)


def skipped(message: str, *, cause: Cause = Cause.UNOBSERVABLE, command: str = "") -> Finding:
    return Finding(Status.SKIP, cause, message, command=command)


def unobservable(error: Unobservable) -> Finding:
    return Finding(Status.SKIP, Cause.UNOBSERVABLE, str(error), details=error.details, command=error.command)


def does_not_apply(why: str) -> Finding:
    return Finding(Status.NOT_APPLICABLE, Cause.NOT_APPLICABLE, f"does not apply: {why}")


def action_failed(error: ActionFailed) -> Finding:
    return Finding(Status.FAIL, Cause.MISMATCH, f"failed: {error}")


def query_failed(error: QueryFailed) -> Finding:
    return Finding(
        Status.FAIL,
        error.cause,
        f"query failed: {error.reason}",
        expected="a whole, well-formed answer",
        seen=error.reason,
        command=error.command,
        not_recorded=error.not_recorded,
    )

"""Makes the result for a fault of the run as a whole."""

from collections.abc import Iterable

from adbgate.model.cause import NOT_RUN_CAUSES, Cause
from adbgate.model.record import CheckResult, Role, Status


def run_fault(subject: str, message: str, cause: Cause, details: Iterable[str] = ()) -> CheckResult:
    """Return a result that belongs to no check of the suite: SKIP if something did not run, else FAIL."""
    return CheckResult(
        id=f"run:{subject}",
        role=Role.RUN,
        device="",
        subject=subject,
        status=Status.SKIP if cause in NOT_RUN_CAUSES else Status.FAIL,
        cause=cause,
        message=message,
        details=[*details],
    )

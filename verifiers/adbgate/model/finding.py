"""What a check concludes, and how that becomes a line of the record."""

from base64 import b64encode
from dataclasses import dataclass

from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed
from adbgate.model.record import NOTE, Check, Status
from adbgate.session.probe import Probe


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


def query_failed(error: QueryFailed) -> Finding:
    expected = "a whole, well-formed answer"
    return Finding(
        Status.FAIL, error.cause, f"query failed: {error.reason}", expected, error.reason, (), error.command
    )


def as_check(finding: Finding, probe: Probe, check_id: str, subject: str) -> Check:
    """A failed query outranks whatever the check made of it."""
    if failures := probe.failures:
        finding = query_failed(failures[0])
    elif probe.unobservable and finding.status is Status.PASS:
        finding = skipped(probe.unobservable[0])
    commands = [reply.command for reply in list(probe.trail.values())]
    shown_by = finding.command or next((c.command for c in reversed(commands) if c.counts), "")
    target = probe.session.target
    return Check(
        id=check_id,
        device=target.name,
        subject=subject,
        status=finding.status,
        cause=finding.cause,
        message=finding.message,
        expected=finding.expected,
        seen=finding.seen,
        repeat=target.shell_command(shown_by) if shown_by and finding.status is not Status.PASS else "",
        details=[*finding.details, *(NOTE + note for note in dict.fromkeys(probe.notes))],
        commands=[command.id for command in commands],
        label=finding.label,
        crashes=list(finding.crashes),
        denials=list(finding.denials),
        screenshots=[b64encode(png).decode() for png in probe.screenshots],
    )

"""What a check concludes, and the guard against a finding that users' code makes and then loses."""

import re
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, ClassVar

from adbgate.model.cause import Cause
from adbgate.model.errors import Unobservable
from adbgate.model.faults import Fault, each_listed, fault_in
from adbgate.model.record import Status

DOES_NOT_APPLY = "does not apply: "
_OUR_PACKAGES = ("adbgate", "pytest_adbgate", "adbgate_cli")


@dataclass(frozen=True)
class Finding:
    """What a kind's `check` returns. Make one with `passed`, `failed` or `skipped`."""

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
    faults: tuple[Fault, ...] = field(default=(), repr=False, compare=False)
    """Internal: each thing that is wrong, where `message` and `seen` do not tell of exactly one."""
    known_by: tuple[str, ...] = ()
    """The ids of the waivers that have made it KNOWN."""
    in_a_condition: "Finding | None" = field(default=None, repr=False, compare=False)
    """Internal: the SKIP that takes its place in an `only_if`, where it must not switch a table off."""


def faults_in(failure: Finding) -> tuple[Fault, ...]:
    """Return each thing that a failure found wrong."""
    return failure.faults or (fault_in(str(failure.message), str(failure.seen), str(failure.expected)),)


def passed(message: str) -> Finding:
    """Return the finding of a check that holds. `message` follows the subject in its result."""
    return _class_for_the_caller()(Status.PASS, Cause.OK, message)


def failed(
    message: str,
    *,
    expected: str,
    seen: str,
    cause: Cause = Cause.MISMATCH,
    details: tuple[str, ...] = (),
    command: str = "",
) -> Finding:
    """Return the finding of a check that does not hold, with what it expected and what it saw."""
    made = _class_for_the_caller()
    expected, seen = str(expected), str(seen)  # A user's kind may give a number or a list.
    faults = _listed_faults(str(message), seen, expected) if made is _UsersFinding else ()
    return made(Status.FAIL, cause, message, expected, seen, details, command, faults=faults)


def _listed_faults(message: str, seen: str, expected: str) -> tuple[Fault, ...]:
    """Return the faults of a user's kind, which has no other way to tell of several than to list them."""
    items = re.split(r"[,;] |\n", seen.strip())
    if len(items) > 1:
        return tuple(Fault(message, (item,), expected) for item in items if item)
    return each_listed(fault_in(message, seen, expected), message)


def skipped(message: str, *, cause: Cause = Cause.UNOBSERVABLE, command: str = "") -> Finding:
    """Return the finding of a check that could not tell."""
    return _class_for_the_caller()(Status.SKIP, cause, message, command=command)


def unobservable(error: Unobservable) -> Finding:
    return Finding(Status.SKIP, Cause.UNOBSERVABLE, str(error), details=error.details, command=error.command)


def does_not_apply(why: str, *, missing: bool = False) -> Finding:
    """Return N/A. `missing` says that it is for lack of something, which may also have died."""
    cause = Cause.MISSING if missing else Cause.NOT_APPLICABLE
    return Finding(Status.NOT_APPLICABLE, cause, DOES_NOT_APPLY + why)


def _class_for_the_caller() -> type[Finding]:
    package = sys._getframe(2).f_globals.get("__name__", "").partition(".")[0]
    return Finding if package in _OUR_PACKAGES else _UsersFinding


_moments = count()


@dataclass(eq=False)
class _Use:
    """What became of one finding that users' code made."""

    finding: Finding
    made_at: int
    freed_at: int | None = None
    is_read: bool = False


class _UsersFinding(Finding):
    """A finding that notes whether anyone has read its status."""

    _use: _Use

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        vars(self)["_use"] = _Use(Finding(*args, **kwargs), next(_moments))
        LostFindings.note(self._use)

    def __getattribute__(self, name: str) -> Any:
        if name == "status":
            self._use.is_read = True
        return super().__getattribute__(name)

    def __bool__(self) -> bool:
        """Count as unread, since even a failure is true. A kind may still test `Finding | None`."""
        self._use.is_read = False
        LostFindings.note(self._use)
        return True

    def __eq__(self, other: object) -> bool:
        self._use.is_read |= isinstance(other, Finding)
        return isinstance(other, Finding) and other == self._use.finding

    def __hash__(self) -> int:
        return hash(self._use.finding)

    def __repr__(self) -> str:
        return repr(self._use.finding)

    def __del__(self) -> None:
        self._use.freed_at = next(_moments)


class LostFindings(AbstractContextManager["LostFindings"]):
    """Follows the findings that users' code makes inside its block, in any thread.

    `failed(...)` raises nothing, so code that neither returns it nor reads its status would pass.
    """

    _open: ClassVar[list["LostFindings"]] = []

    def __enter__(self) -> "LostFindings":
        self._uses: dict[_Use, None] = {}
        self._open.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        self._open.remove(self)

    @classmethod
    def note(cls, use: _Use) -> None:
        """Have the innermost block follow a finding."""
        for block in cls._open[-1:]:
            block._uses[use] = None

    def of_a_test(self) -> Finding | None:
        """Return a failure if any finding is unread so far. A test has nobody to return one to."""
        lost = [use.finding for use in list(self._uses) if not use.is_read]
        self._uses.clear()
        return _lost(lost[0], "a test checks with assert") if lost else None

    def of_a_kind(self, returned: object) -> Finding:
        """Return what a kind's `check` has ended with, or a failure if it dropped a finding that is no pass.

        One that the kind still held when it made its choice is not dropped: it may start from a default.
        """
        use = returned._use if isinstance(returned, _UsersFinding) else None
        finding = use.finding if use else returned
        if isinstance(finding, Finding) and finding.status is Status.FAIL:
            return finding
        chosen_at = use.made_at if use and use in self._uses else next(_moments)
        for other in list(self._uses):
            is_dropped = not other.is_read and other.freed_at is not None and other.freed_at < chosen_at
            if is_dropped and other.finding.status is not Status.PASS:
                return _lost(other.finding, "a kind's check must return it")
        if isinstance(finding, Finding):
            return finding
        return Finding(Status.FAIL, Cause.TEST_ERROR, f"returned {type(finding).__name__}, and not a Finding")


def _lost(finding: Finding, advice: str) -> Finding:
    message = f"made a finding and did not use it ({finding.status} {finding.message}): {advice}"
    return Finding(Status.FAIL, Cause.TEST_ERROR, message, finding.expected, finding.seen)

"""The waivers in force in a run, and what each has covered."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from adbgate.model.cause import Cause
from adbgate.model.finding import Finding
from adbgate.model.process_names import is_named
from adbgate.model.record import CheckResult, Waiver
from adbgate.model.signatures import process_in

KNOWABLE = frozenset({Cause.MISMATCH, Cause.MISSING, Cause.CRASHED})
"""A fault of the lab or of the test itself is never a known failure."""


class DenialRule(NamedTuple):
    """One denied permission, by bare SELinux names. Every stored format holds it as `str` gives it."""

    domain: str
    type: str
    tclass: str
    permission: str

    def __str__(self) -> str:
        return f"{self.domain} {self.type}:{self.tclass} {self.permission}"

    @classmethod
    def from_stored(cls, text: str) -> Self:
        """Return the rule that a record holds as this text."""
        domain, _, rest = text.partition(" ")
        target, _, rest = rest.partition(":")
        tclass, _, permission = rest.partition(" ")
        return cls(domain, target, tclass, permission)


def names_of(check_id: str, subject: str) -> set[str]:
    """Return what a waiver may call a check: its subject, its id in the record, or its id in a spec."""
    file, _, key = check_id.partition("::")
    return {subject, check_id, "" if file.endswith(".py") else key} - {""}


def is_meant_for(waiver: Waiver, check_id: str, subject: str) -> bool:
    """Tell whether a known failure names this check. A Python test may be named without its file."""
    return waiver.known_failure in {*names_of(check_id, subject), check_id.partition("::")[2]} - {""}


def declares(waiver: Waiver, check_id: str, subject: str, failure: CheckResult | Finding) -> bool:
    """Tell whether this is the failure that the waiver knows, with no other crash or denial beside it."""
    text, incidents = waiver.fails_with, [*failure.crashes, *failure.denials]
    # Text that only repeats the subject would fit every failure of the check.
    is_in_line = text in failure.message or (text in f"{subject} {failure.message}" and text not in subject)
    return (
        is_meant_for(waiver, check_id, subject)
        and failure.cause in KNOWABLE
        and bool(text and is_in_line)
        and (len(incidents) < 2 or all(text in incident for incident in incidents))
        and not any("system_server" in process_in(crash) for crash in failure.crashes)
    )


@dataclass(frozen=True)
class Covered:
    """The event that a waiver has covered something."""

    waiver: str
    what: str


class Waivers:
    """The waivers in force on one device. Each use of one is sent to the result collector."""

    def __init__(self, emit: Callable[[Waiver | Covered], None]) -> None:
        self._emit = emit
        self._live: list[Waiver] = []

    def add(self, waivers: Iterable[Waiver]) -> None:
        """Put these waivers on record, and into force unless they have expired."""
        today = datetime.now(UTC).date().isoformat()
        for waiver in waivers:
            self._emit(waiver)
            if not waiver.expired_on(today):
                self._live.append(waiver)

    def cover_crash(self, process: str, what: str) -> bool:
        """Return whether a waiver covers a crash of this process. None covers system_server."""
        if is_named(process, "system_server"):
            return False
        return self._cover([waiver for waiver in self._live if is_named(process, waiver.process)], what)

    def cover_denial(self, source: str, target: str, tclass: str, permission: str) -> bool:
        """Return whether a waiver covers one permission of a denial.

        The domain and the type are bare names.
        """
        rule = str(DenialRule(source, target, tclass, permission))
        return self._cover([waiver for waiver in self._live if rule in waiver.denials], rule)

    def name_check(self, check_id: str, subject: str) -> bool:
        """Return whether a waiver would cover a SKIP of this check."""
        return any(waiver.check in names_of(check_id, subject) for waiver in self._live)

    def expect_failure(self, check_id: str, subject: str) -> bool:
        """Return whether a waiver declares some failure of this check."""
        return any(waiver.fails_with and is_meant_for(waiver, check_id, subject) for waiver in self._live)

    def know_failure(self, check_id: str, subject: str, failure: Finding) -> bool:
        """Return whether a waiver declares this failure."""
        return self._cover([w for w in self._live if declares(w, check_id, subject, failure)], subject)

    def _cover(self, waivers: list[Waiver], what: str) -> bool:
        """Record that these waivers covered `what`, and return whether there are any."""
        for waiver in waivers:
            self._emit(Covered(waiver.id, what))
        return bool(waivers)

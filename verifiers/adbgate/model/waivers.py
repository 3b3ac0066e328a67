"""The waivers in force in a run, and what each has covered."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, Self

from adbgate._util.text import quote, shorten
from adbgate.model.cause import Cause
from adbgate.model.excuses import Excuse, match
from adbgate.model.faults import Fault, Sort
from adbgate.model.finding import Finding, faults_in, skipped
from adbgate.model.process_names import fits_glob, is_glob, is_named
from adbgate.model.record import CheckResult, Status, Waiver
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


def is_meant_for(waiver: Waiver, check_id: str, subject: str) -> bool:
    """Tell whether a waiver names this check, beyond doubt."""
    if waiver.checks is None:
        return _fits(waiver, check_id, subject)
    return check_id in waiver.checks and not is_ambiguous(waiver)


def is_ambiguous(waiver: Waiver) -> bool:
    """Tell whether a waiver fits several checks. Tests that were given one subject share a waived SKIP."""
    files = [check_id.partition("::")[0] for check_id in waiver.checks or ()]
    return len(files) > 1 and not (waiver.check and all(file.endswith(".py") for file in files))


def _fits(waiver: Waiver, check_id: str, subject: str) -> bool:
    """Tell whether a waiver has a check's subject, its id in the record, or its id in its file.

    Only a known failure may name a Python test without its file.
    """
    file, _, key = check_id.partition("::")
    names = {subject, check_id, "" if file.endswith(".py") and waiver.check else key} - {""}
    return (waiver.check or waiver.known_failure) in names


def _named(waiver: Waiver, subjects: Mapping[str, str], spelt: Callable[[str], str]) -> list[str]:
    """Return the ids that a waiver fits when they are spelt so. A test's subject is by default its id."""
    return [
        check_id
        for check_id, subject in subjects.items()
        if _fits(waiver, spelt(check_id), spelt(check_id) if subject == check_id else subject)
    ]


def excuse_of(waiver: Waiver) -> Excuse:
    """Return what a waiver covers. None covers a crash of system_server."""
    if waiver.denials:
        return Excuse({Sort.DENIAL}, lambda fault: fault.name in waiver.denials)
    if is_glob(waiver.process):
        return Excuse(
            {Sort.CRASH}, lambda fault: fits_glob(fault.name, waiver.process) and not fault.name_may_be_cut
        )
    if waiver.process:
        return Excuse(
            {Sort.CRASH},
            lambda fault: is_named(fault.name, waiver.process) and not is_named(fault.name, "system_server"),
        )

    def names(fault: Fault) -> bool:
        return is_meant_for(waiver, fault.name, fault.subject)

    return Excuse({Sort.SKIP}, names) if waiver.check else Excuse({Sort.FAILURE}, names, waiver.fails_with)


def covers_skip(waiver: Waiver, check_id: str, subject: str) -> bool:
    """Tell whether a waiver would cover a SKIP of this check."""
    return excuse_of(waiver).fits(Fault(sort=Sort.SKIP, name=check_id, subject=subject))


def is_knowable(failure: CheckResult | Finding) -> bool:
    """Tell whether a failure is of a sort that may be a known one."""
    return failure.cause in KNOWABLE and not any(
        "system_server" in process_in(one) for one in failure.crashes
    )


@dataclass(frozen=True)
class Covered:
    """The event that a waiver has covered something."""

    waiver: str
    what: str


class Waivers:
    """The waivers in force in a run. Each use of one is sent to the result collector."""

    def __init__(self, emit: Callable[[Waiver | Covered], None]) -> None:
        self._emit = emit
        self._live: list[Waiver] = []
        self._tables: dict[str, str] = {}
        self._marks: set[str] = set()
        """The ids of those that are on record."""
        self._today = ""
        """The day of `add`. Marks go by it too, as a test may freeze the clock, and a soak may outlast it."""

    def add(self, waivers: Iterable[Waiver], tables: Mapping[str, str] = {}) -> None:
        """Put these waivers on record, and into force unless they have expired.

        `tables` has the subject of each check in the suite's specs, by its id, whatever --tags chooses.
        """
        self._today = datetime.now(UTC).date().isoformat()
        self._tables |= tables
        for waiver in waivers:
            self._emit(waiver)
            if not waiver.expired_on(self._today):
                self._live.append(waiver)

    def with_marks(self, marks: Sequence[Waiver]) -> Self:
        """Put a test's marks on record, and return the waivers in force for that one run of it.

        The same test may have other marks on another device.
        """
        if not marks:
            return self
        for waiver in marks:
            if waiver.id not in self._marks:
                self._marks.add(waiver.id)
                self._emit(waiver)
        extended = copy(self)
        extended._live = [*self._live, *(one for one in marks if not one.expired_on(self._today))]
        return extended

    def find_checks(self, collected: Mapping[str, str], short_id: Callable[[str], str] = str) -> None:
        """Settle which check each waiver names, given the subject of each that pytest made, by its id.

        A check of the waiver's own spec comes first. So does one that it names by `Suite.short_id`.
        """
        subjects = self._tables | dict(collected)
        for waiver in self._live:
            if waiver.check or waiver.known_failure:
                named = _named(waiver, subjects, short_id) or _named(waiver, subjects, str)
                own = [one for one in named if waiver.id.startswith(f"{short_id(one).partition('::')[0]} ")]
                waiver.checks = own or named
                self._emit(waiver)

    def cover_crash(self, process: str, what: str, *, name_may_be_cut: bool = False) -> bool:
        """Return whether a waiver covers a crash or a hang of this process."""
        return self._cover(Fault(sort=Sort.CRASH, name=process, name_may_be_cut=name_may_be_cut), what)

    def name_process(self, process: str) -> bool:
        """Return whether a waiver would cover a crash of the process that has this whole name."""
        return any(excuse_of(waiver).fits(Fault(sort=Sort.CRASH, name=process)) for waiver in self._live)

    def cover_denial(self, source: str, target: str, tclass: str, permission: str) -> bool:
        """Return whether a waiver covers one permission of a denial.

        The domain and the type are bare names.
        """
        rule = str(DenialRule(source, target, tclass, permission))
        return self._cover(Fault(sort=Sort.DENIAL, name=rule), rule)

    def name_check(self, check_id: str, subject: str) -> bool:
        """Return whether a waiver would cover a SKIP of this check."""
        return any(covers_skip(waiver, check_id, subject) for waiver in self._live)

    def known_failures(self, check_id: str, subject: str) -> list[Waiver]:
        """Return the waivers that declare some failure of this check."""
        return [one for one in self._live if one.known_failure and is_meant_for(one, check_id, subject)]

    def weigh_failure(self, check_id: str, subject: str, failure: Finding, doubts: Sequence[str]) -> Finding:
        """Return a failure as KNOWN if each of its faults is declared, or else with a note of what is not.

        `doubts` say what the check could not see. With those it is the SKIP that it would have been.
        """
        waivers = {excuse_of(waiver): waiver for waiver in self.known_failures(check_id, subject)}
        if not (waivers and is_knowable(failure)):
            return failure
        faults = [replace(fault, name=check_id, subject=subject) for fault in faults_in(failure)]
        covering = match(waivers, faults)
        new = [fault for fault, excuses in zip(faults, covering, strict=True) if not excuses]
        if new:
            return replace(failure, notes=(*failure.notes, _not_known(new, waivers.values())))
        used = tuple(dict.fromkeys(waivers[excuse].id for excuses in covering for excuse in excuses))
        for waiver_id in used:
            self._emit(Covered(waiver_id, subject))
        if doubts and not self._cover(Fault(sort=Sort.SKIP, name=check_id, subject=subject), subject):
            return replace(skipped(doubts[0]), notes=(f"it also has its known failure: {failure.message}",))
        notes = (*failure.notes, *(f"its SKIP is waived: {doubt}" for doubt in doubts[:1]))
        return replace(failure, status=Status.KNOWN, known_by=used, notes=notes)

    def _cover(self, fault: Fault, what: str) -> bool:
        """Record that each waiver which fits a fault covered `what`, and return whether there is one."""
        waivers = [waiver for waiver in self._live if excuse_of(waiver).fits(fault)]
        for waiver in waivers:
            self._emit(Covered(waiver.id, what))
        return bool(waivers)


def _not_known(faults: Sequence[Fault], waivers: Iterable[Waiver]) -> str:
    """Say which faults a check's known failures do not cover, and why."""
    fault, texts = faults[0], " or ".join(quote(waiver.fails_with) for waiver in waivers)
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    if not fault.seen:
        return f"no known failure can cover this: {shorten(fault.message)}{more}"
    seen = shorten(fault.entry or " ... ".join(filter(None, fault.seen)))
    return (
        f"not the known failure: {shorten(fault.entry or fault.message)}{more}; fails_with = {texts} must be"
        f" whole words of what was seen ({seen}), and more than the subject or the expectation"
    )

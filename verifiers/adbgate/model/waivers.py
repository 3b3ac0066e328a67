"""The waivers in force in a run, and what each has covered."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from adbgate.model.record import Waiver

_BASELINE_SUBJECTS = ("sys.boot_completed", "system_server", "crash buffer")


def warnings_about(waiver: Waiver, day: str) -> Iterator[str]:
    """What lint and every report point out. `day` starts with a date in ISO 8601."""
    if waiver.expires > f"{int(day[:4]) + 2:04}{day[4:10]}":
        yield f"{waiver.id} expires on {waiver.expires}, more than two years away: choose a nearer date"
    if waiver.check in _BASELINE_SUBJECTS and not waiver.covered:
        yield f"{waiver.id} names {waiver.check}, and a baseline check cannot be waived"


@dataclass(frozen=True)
class Covered:
    """A ledger entry: this waiver has covered something."""

    waiver: str
    what: str


class Waivers:
    def __init__(self, emit: Callable[[Waiver | Covered], None]) -> None:
        self._emit = emit
        self._live: list[Waiver] = []

    def add(self, waivers: Iterable[Waiver]) -> None:
        today = datetime.now(UTC).date().isoformat()
        for waiver in waivers:
            self._emit(waiver)
            if not waiver.expired_on(today):
                self._live.append(waiver)

    def cover_crash(self, process: str, what: str) -> bool:
        """A native crash names its process by path."""
        names = {process, process.rpartition("/")[2]} if process.startswith("/") else {process}
        if "system_server" in names:
            return False
        return self._cover([waiver for waiver in self._live if waiver.process in names - {""}], what)

    def cover_denial(self, source: str, target: str, tclass: str, permission: str) -> bool:
        """One permission of a denial, by the bare names of its domain and type."""
        rule = f"{source} {target}:{tclass} {permission}"
        return self._cover([waiver for waiver in self._live if rule in waiver.denials], rule)

    def name_check(self, check_id: str, subject: str) -> bool:
        """Whether one is meant for a SKIP of this check."""
        return any(waiver.check in {check_id, subject} - {""} for waiver in self._live)

    def _cover(self, waivers: list[Waiver], what: str) -> bool:
        for waiver in waivers:
            self._emit(Covered(waiver.id, what))
        return bool(waivers)

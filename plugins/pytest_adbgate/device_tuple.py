"""The value of the `devices` fixture, which tells when a test wants another number of devices."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from adbgate._util.clock import now
from adbgate._util.text import counted
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, skipped

if TYPE_CHECKING:
    from adbgate.device import Device


class TooFewDevices(IndexError):
    """A test has asked for a device that the run lacks. Caught or not, the test is at best SKIP."""


class DeviceTuple(tuple["Device", ...]):
    _named: int
    _report: Callable[[Finding], object]
    _misfits: list[BaseException]
    """pytest raises a fixture's error again for each test that takes the fixture."""
    _taken_at = 0.0
    """When several devices were last taken from it at once."""

    @classmethod
    def of(cls, devices: Iterable["Device"], named: int, report: Callable[[Finding], object]) -> Self:
        """Make the tuple. `named` also counts a device's second names; `report` is the running check's."""
        made = cls(devices)
        made._named, made._report, made._misfits = named, report, []
        return made

    def __getitem__(self, index: Any) -> Any:
        __tracebackhide__ = True
        needed = _needed_for(index)
        if needed > len(self):
            why = f"needs {counted(needed, 'device')}, and {self._were_named()}"
            self._report(skipped(why, cause=Cause.NO_DEVICE))
            raise TooFewDevices(why)
        if isinstance(index, slice):
            self._taken_at = now()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator["Device"]:
        self._taken_at = now()
        return super().__iter__()

    def misfit(self, error: BaseException, since: float) -> Finding | None:
        """Return a SKIP if the error with which a test ended says nothing about the devices but their number.

        `a, b = devices` raises a plain ValueError. It is known by coming before any further question.
        `since` is when the test began.
        """
        if isinstance(error, TooFewDevices):
            return skipped(str(error), cause=Cause.NO_DEVICE)
        asked_at = max(device.probe.evidence.asked_at for device in super().__iter__())
        if type(error) is ValueError and self._taken_at > max(asked_at, since):
            self._misfits.append(error)
        if error in self._misfits:
            why = f"may need another number of devices, and {self._were_named()}: {error}"
            return skipped(why, cause=Cause.NO_DEVICE)
        return None

    def _were_named(self) -> str:
        if self._named > len(self):
            return f"{self._named} were named, which turned out to be {counted(len(self), 'device')}"
        return f"{self._named} {'was' if self._named == 1 else 'were'} named"


def _needed_for(index: object) -> int:
    """Return how many devices an index or a slice needs.

    A slice is never cut short or left empty in silence: a loop over it would pass on too few.
    """
    if isinstance(index, slice):
        stop = index.stop or 0
        first = _needed_for(index.start or 0)
        return max(first, stop if stop >= 0 else 1 - stop)
    if isinstance(index, int):
        return index + 1 if index >= 0 else -index
    return 0

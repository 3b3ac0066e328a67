"""The value of the `devices` fixture, which tells when a test wants another number of devices."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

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

    @classmethod
    def of(cls, devices: Iterable["Device"], named: int, report: Callable[[Finding], object]) -> Self:
        """Make the tuple. `named` also counts a device's second names; `report` is the running check's."""
        made = cls(devices)
        made._named, made._report = named, report
        return made

    def __getitem__(self, index: Any) -> Any:
        __tracebackhide__ = True
        needed = _needed_for(index)
        if needed > len(self):
            why = f"needs {counted(needed, 'device')}, and {self._were_named()}"
            self._report(skipped(why, cause=Cause.NO_DEVICE))
            raise TooFewDevices(why)
        return super().__getitem__(index)

    def misfit(self, error: BaseException) -> Finding | None:
        """Return a SKIP if the error with which a test ended says nothing about the devices but their number.

        `a, b = devices` raises a plain ValueError. Before the first question, that is no fault of the build.
        """
        if isinstance(error, TooFewDevices):
            return skipped(str(error), cause=Cause.NO_DEVICE)
        if type(error) is ValueError and not any(device.probe.evidence.has_proof for device in self):
            why = f"stopped before it asked a device, and {self._were_named()}: {error}"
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

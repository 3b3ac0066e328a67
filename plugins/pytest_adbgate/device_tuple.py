"""The value of the `devices` fixture, which tells when a test wants another number of devices."""

import dis
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any, Self

import pytest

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
    _taken_at: set[tuple[CodeType, int]]
    """The lines of code that have taken several devices from it at once."""

    @classmethod
    def of(cls, devices: Iterable["Device"], named: int, report: Callable[[Finding], object]) -> Self:
        """Make the tuple. `named` also counts a device's second names; `report` is the running check's."""
        made = cls(devices)
        made._named, made._report, made._taken_at = named, report, set()
        return made

    def __getitem__(self, index: Any) -> Any:
        __tracebackhide__ = True
        needed = _needed_for(index)
        if needed > len(self):
            why = f"needs {counted(needed, 'device')}, and {self._were_named()}"
            self._report(skipped(why, cause=Cause.NO_DEVICE))
            raise TooFewDevices(why)
        if isinstance(index, slice):
            self._note_caller()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator["Device"]:
        self._note_caller()
        return super().__iter__()

    def misfit(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Finding | None:
        """Return a SKIP if a test's error says nothing about the devices but their number.

        `a, b = devices` raises a plain ValueError, which is known by the instruction that raised it.
        """
        if excinfo.type is TooFewDevices:
            return skipped(str(excinfo.value), cause=Cause.NO_DEVICE)
        last = excinfo.tb
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        if excinfo.type is not ValueError or (code, last.tb_lineno) not in self._taken_at:
            return None
        why = f"needs another number of devices, and {self._were_named()}: {excinfo.value}"
        is_unpacking = dis.opname[code.co_code[last.tb_lasti]].startswith("UNPACK_")
        return skipped(why, cause=Cause.NO_DEVICE) if is_unpacking else None

    def _note_caller(self) -> None:
        caller = sys._getframe(2)
        self._taken_at.add((caller.f_code, caller.f_lineno))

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

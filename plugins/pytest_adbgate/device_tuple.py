"""The value of the `devices` fixture, which can tell when a test wanted another number of devices."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

import pytest

from adbgate._util.text import counted
from pytest_adbgate.failing_query import lines_of, statements_around

if TYPE_CHECKING:
    from adbgate.device import Device

_UNPACKING = re.compile(r"(not enough|too many) values to unpack \(expected (?:at least )?([0-9]+)")


class TooFewDevices(IndexError):
    """Caught or not, the test is at best SKIP."""


class DeviceTuple(tuple["Device", ...]):
    _named: int
    _on_too_few: Callable[[str], None]
    _taken: dict[tuple[str, int], int]
    """By file and line, how many devices that line last took at once."""

    @classmethod
    def of(cls, devices: Iterable["Device"], named: int, on_too_few: Callable[[str], None]) -> Self:
        """`named` also counts a device's second names."""
        made = cls(devices)
        made._named, made._on_too_few, made._taken = named, on_too_few, {}
        return made

    def __getitem__(self, index: Any) -> Any:
        __tracebackhide__ = True
        if (needed := _needed_for(index)) > len(self):
            self._on_too_few(why := self._too_few(needed))
            raise TooFewDevices(why)
        found = super().__getitem__(index)
        if isinstance(index, slice):
            self._note_taken(len(found))
        return found

    def __iter__(self) -> Iterator["Device"]:
        self._note_taken(len(self))
        return super().__iter__()

    def explain(self, excinfo: pytest.ExceptionInfo[BaseException]) -> str:
        """What to tell the user, if the error only shows that the number of devices does not fit."""
        error, entry = excinfo.value, excinfo.traceback[-1]
        if isinstance(error, TooFewDevices):
            return str(error)
        if type(error) is not ValueError or not (unpacking := _UNPACKING.match(str(error))):
            return ""
        file, wanted = entry.frame.code.raw.co_filename, int(unpacking[2])
        around = statements_around(file, entry.lineno + 1)
        lines = lines_of(around[-1]) if around and isinstance(around[-1], ast.Assign) else ()
        for given in (self._taken[file, line] for line in lines if (file, line) in self._taken):
            needed = wanted + len(self) - given
            if unpacking[1] == "not enough" and given < wanted:
                return self._too_few(needed)
            if unpacking[1] == "too many" and given > wanted:
                return (
                    f"takes exactly {counted(needed, 'device')}, and {self._were_named()}: "
                    f"name {needed}, or write `devices[:{needed}]` in place of `devices`"
                )
        return ""

    def _note_taken(self, count: int) -> None:
        frame = inspect.currentframe()
        while frame and frame.f_globals is globals():
            frame = frame.f_back
        if frame:
            self._taken[frame.f_code.co_filename, frame.f_lineno] = count

    def _too_few(self, needed: int) -> str:
        return f"needs {counted(needed, 'device')}, and {self._were_named()}"

    def _were_named(self) -> str:
        if self._named > len(self):
            return f"{self._named} were named, which turned out to be {counted(len(self), 'device')}"
        return f"{self._named} {'was' if self._named == 1 else 'were'} named"


def _needed_for(index: object) -> int:
    """A slice is never cut short or left empty in silence: a loop over it would pass on too few."""
    if isinstance(index, slice):
        stop = index.stop or 0
        first = _needed_for(index.start or 0)
        return max(first, stop if stop >= 0 else 1 - stop)
    if isinstance(index, int):
        return index + 1 if index >= 0 else -index
    return 0

"""Reads `pytest.mark.known_failure`. Each mark is a waiver for the one check that it is on."""

import pytest

from adbgate._util.text import visible
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding
from adbgate.model.record import Status, Waiver
from pytest_adbgate.item_info import ItemInfo

_FORM = 'known_failure(fails_with="TEXT", reason="TEXT", expires="YYYY-MM-DD")'


class KnownFailures:
    """The marks of one item. A fixture or the test itself may add one, so each call reads them anew."""

    def __init__(self, item: pytest.Item, info: ItemInfo) -> None:
        self._item = item
        self._info = info

    def waivers(self) -> list[Waiver]:
        """Return the waiver of each mark, or none if a mark is bad."""
        try:
            return self._read()
        except ValueError:
            return []

    def refuse_if_bad(self) -> None:
        """Raise pytest's UsageError if a mark is bad."""
        try:
            self._read()
        except ValueError as error:
            raise pytest.UsageError(visible(f"{self._place()}: {error}")) from None

    def failure_if_bad(self) -> Finding | None:
        """Return the failure of a test that got a bad mark while it ran, or None."""
        try:
            self._read()
        except ValueError as error:
            return Finding(Status.FAIL, Cause.TEST_ERROR, f"failed: {error}")
        return None

    def _read(self) -> list[Waiver]:
        waivers = [self._waiver_of(mark) for mark in self._item.iter_markers("known_failure")]
        return list({waiver.id: waiver for waiver in waivers}.values())

    def _waiver_of(self, mark: pytest.Mark) -> Waiver:
        from adbgate.spec.waiver import waiver_of_mark  # It loads pydantic.

        info = self._info
        if info.baseline or info.is_action:
            what = f"the baseline check {info.subject}" if info.baseline else "an action"
            raise ValueError(f"pytest.mark.known_failure cannot be on {what}: put it on the other tests only")
        if mark.args or not mark.kwargs:
            raise ValueError(f"pytest.mark.known_failure takes three keywords: write {_FORM}")
        try:
            return waiver_of_mark(mark.kwargs, info.id, self._place())
        except ValueError as error:
            raise ValueError(f"pytest.mark.known_failure: {error}") from None

    def _place(self) -> str:
        file, line = self._info.id_in_its_file.partition("::")[0], self._item.location[1]
        return file if line is None else f"{file}:{line + 1}"

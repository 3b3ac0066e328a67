"""Keeps the order that a suite means, whatever a plugin or --ff does to pytest's list."""

from collections import defaultdict
from collections.abc import Generator

import pytest

from adbgate.model.cause import Cause
from adbgate.model.run_fault import run_fault
from adbgate.run.start import Run
from adbgate.session.events import Emit
from adbgate.session.recording.contents import Recording
from pytest_adbgate.item_info import Labels
from pytest_adbgate.specs import SpecItem


class Ordering:
    """Runs items device by device: the baseline checks first, and a spec's tables together and in order.

    The tests that take `devices` come last. A replay follows its recording, which may have been shuffled.
    """

    def __init__(self, run: Run, labels: Labels, emit: Emit) -> None:
        self._identify = labels.identify
        self._emit = emit
        self._devices = run.lab.names
        self._recording = run.options.replay
        self.reached: dict[object, int] = {}
        """By spec and device, the number of the table that ran last."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None]:
        """Sort the items, after every plugin's `pytest_collection_modifyitems`."""
        if self._recording:
            self._follow(self._recording, session.items)
        places: dict[object, int] = {}
        for place, item in enumerate(session.items):
            places.setdefault(_group(item), place)

        def rank(item: pytest.Item) -> tuple[bool, int, bool, int, int]:
            info, table = self._identify(item), item.number if isinstance(item, SpecItem) else 0
            return (
                info.takes_all,
                info.device_number,
                not info.baseline,
                places[_group(item)],
                table,
            )

        session.items.sort(key=rank)
        return (yield)

    def _follow(self, recording: Recording, items: list[pytest.Item]) -> None:
        """Put each device's recorded items into the recorded order. Any other, perhaps renamed, stays."""
        ends = recording.ends_of_checks()
        recorded: dict[str, dict[int, int]] = defaultdict(dict)
        for place, info in enumerate(map(self._identify, items)):
            device = self._devices[info.device_number]
            if (device, info.id) in ends:
                recorded[device][place] = ends[device, info.id].number
        for numbers in recorded.values():
            in_order = [items[place] for place in sorted(numbers, key=numbers.__getitem__)]
            for place, item in zip(numbers, in_order, strict=True):
                items[place] = item

    def reach(self, item: pytest.Item) -> None:
        """Report a table that runs after a later one. A plugin can run items in an order of its own."""
        if isinstance(item, SpecItem):
            if item.number < self.reached.get(_group(item), 0):
                self._emit(
                    run_fault(
                        item.path.name, "did not run in the file's order: a plugin changed it", Cause.IN_DOUBT
                    )
                )
            self.reached[_group(item)] = item.number


def _group(item: pytest.Item) -> object:
    """Return what the items that stay together share: a spec and a device, or else the item itself."""
    return (item.path, item.device_name) if isinstance(item, SpecItem) else item

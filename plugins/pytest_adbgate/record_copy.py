"""Gives other reporters the run's record inside pytest's process, also when a parent holds the collector."""

import threading
from collections.abc import Callable, Generator, Iterator
from copy import deepcopy
from datetime import UTC, datetime

import pytest

from adbgate._util.masking import Masks
from adbgate.model.record import Record
from adbgate.run.collector import ResultCollector
from adbgate.run.folders import is_toml
from adbgate.session.events import Collected, Event, Finished, Secret
from adbgate.session.recording.contents import Exchange


class RecordCopy:
    """A second collector. Its record lacks the attachments, and any fault that comes after pytest's end."""

    def __init__(self) -> None:
        self.readers: list[Callable[[Record], None]] = []
        """Each is given the record after the closing look, unless the run was refused."""
        self.masks = Masks()
        """Those of the secrets so far."""
        self._collector = ResultCollector()
        self._started_at = datetime.now(UTC).isoformat()
        self._lock = threading.RLock()

    def add(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Secret):
                self.masks.add(event.text, event.stand_in)
            # The collector changes what it is given, and deletes the files that a soak no longer needs.
            if not isinstance(event, Collected | Exchange):
                self._collector.add(deepcopy(event))

    def hand_out(self, finished: Finished) -> None:
        """Close the record, and give it to the readers."""
        with self._lock:
            self._collector.add(finished)
            if self._collector.refusal:
                return
            record = self._collector.close("", self._started_at)
        for read in self.readers:
            read(record)


class CheckKeys:
    """A pytest plugin that notes on each report which results are the item's, for `keys_of`."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        from pytest_adbgate.running_check import RUNNING

        report = yield
        if RUNNING in item.stash:
            running = item.stash[RUNNING]
            # pytest-xdist sends a report's attributes to its controller, if they are plain values.
            vars(report)["adbgate_results"] = [
                (device.probe.session.target.name, running.info.id) for device in running.devices
            ]
            vars(report)["adbgate_made_the_item"] = running.info.bundled or is_toml(item.path)
        return report


def keys_of(report: pytest.TestReport) -> Iterator[tuple[str, str]]:
    """Yield the device and the id of each result that a report belongs to."""
    return ((device, check_id) for device, check_id in getattr(report, "adbgate_results", ()))

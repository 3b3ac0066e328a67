"""Gives other reporters the run's record inside pytest's process, also when a parent holds the collector."""

import threading
from collections.abc import Callable
from copy import copy, deepcopy
from datetime import UTC, datetime

from adbgate.model.record import Record
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Collected, Event, Finished
from adbgate.session.recording.contents import Exchange


class RecordCopy:
    """A second collector. Its record lacks the attachments, and any fault that comes after pytest's end."""

    def __init__(self) -> None:
        self.readers: list[Callable[[Record], None]] = []
        """Each is given the record at the run's end, unless the run was refused."""
        self.collector = ResultCollector()
        self.lock = threading.RLock()

    def add(self, event: Event) -> None:
        # The collector changes what it is given, and deletes the files that a soak no longer needs.
        if not isinstance(event, Collected | Exchange):
            with self.lock:
                self.collector.add(deepcopy(event))

    def ending_with(self, status: int) -> Record | None:
        """Return the record if pytest were to end now with this status, or None for a refused run."""
        with self.lock:
            ended = copy(self.collector)
            ended.add(Finished(status))
            return None if ended.refusal else ended.close("", datetime.now(UTC).isoformat())

    def hand_out(self, status: int) -> None:
        """Give the final record to the readers."""
        record = self.ending_with(status) if self.readers else None
        if record:
            for read in self.readers:
                read(record)

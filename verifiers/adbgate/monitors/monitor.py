"""The interface of whatever follows a device through a run."""

from abc import ABC, abstractmethod
from typing import ClassVar

from adbgate.model.finding import Finding
from adbgate.session.probe import Probe
from adbgate.session.query import Queries


class Monitor(ABC):
    """Follows one thing through one boot. Its methods let QueryFailed through."""

    subject: ClassVar[str]
    """Starts the line of what it finds, and names its baseline check."""

    @abstractmethod
    def queries(self, probe: Probe) -> Queries:
        """Return what it asks at the first and the closing look. All monitors' are sent side by side."""

    @abstractmethod
    def start(self, probe: Probe) -> None:
        """Note the state of a boot, before any check has run in it."""

    @abstractmethod
    def finish(self, probe: Probe) -> Finding | None:
        """Return what has gone wrong since the start, if anything. A check can itself crash the device."""

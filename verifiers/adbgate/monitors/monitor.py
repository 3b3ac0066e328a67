"""The interface of whatever follows a device through a run."""

from abc import ABC, abstractmethod
from typing import ClassVar

from adbgate.model.finding import Finding
from adbgate.session.probe import Probe
from adbgate.session.query import Queries


class Monitor(ABC):
    """Follows one thing through one boot. Its methods let QueryFailed through."""

    subject: ClassVar[str]
    """Starts the line of what it finds."""

    def queries(self, probe: Probe) -> Queries:
        """What it asks at both looks. Those of all monitors are sent side by side."""
        return ()

    @abstractmethod
    def start(self, probe: Probe) -> None:
        """Takes in the state of a boot before any check has run in it."""

    @abstractmethod
    def baseline(self, probe: Probe) -> Finding:
        """Judges that state. This is one of the checks that every suite gets."""

    @abstractmethod
    def finish(self, probe: Probe) -> Finding | None:
        """What has gone wrong since the start: a check can itself crash the device."""

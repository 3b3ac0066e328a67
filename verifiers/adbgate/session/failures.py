"""Remembers the checks that did not pass on one device, so that their logs can be collected."""

from dataclasses import dataclass, field
from typing import Literal

from adbgate._util.clock import steady_time
from adbgate.model.record import CheckResult, Status

Trace = Literal["tombstone", "anr", "dropbox"]


@dataclass(frozen=True)
class Suspect:
    """A process that a failure is about. Each field is empty when it is not known."""

    process: str = ""
    pid: int = 0
    time_ns: int | None = None
    """When it went wrong, on the device's clock."""
    trace: Trace | None = None
    """What its crash or hang should have left on the device."""
    words: str = ""
    """What the log's lines about it hold, if that is not its name."""


@dataclass(frozen=True)
class Failure:
    check: CheckResult
    suspects: tuple[Suspect, ...]
    display: int | None
    """For a check of the screen."""
    at: float = field(default_factory=steady_time)


class Failures(dict[str, Failure]):
    """One device's failures, by check id."""

    def note(self, failure: Failure) -> None:
        """Keep a failure. As in the record, the first of a check's worst results stands."""
        earlier = self.setdefault(failure.check.id, failure)
        if (earlier.check.status, failure.check.status) == (Status.SKIP, Status.FAIL):
            self[failure.check.id] = failure

"""The keys that say which window of the log a check reads."""

from typing import Literal

from adbgate.android.logs.stream import CAUGHT_UP
from adbgate.android.window import Since
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.spec.kind import BundledKind


class Windowed(BundledKind):
    """A check of what the device logged in a window of time."""

    since: Literal["boot", "run", "step"] = "boot"
    """It opens at --since or the boot, at the run's first look, or before the last table that acts."""
    allow_gaps: bool = False
    """Judge what was seen, though records in the window were lost."""

    def first_queries(self) -> Queries:
        return [CAUGHT_UP]

    def opening(self, probe: Probe) -> Since:
        """Return `since` as the device's calls take it. Raise Unobservable when the step did not run."""
        if self.since != "step":
            return self.since
        step = probe.session.timeline.step
        if step is not None:
            return step
        raise probe.cannot_see("cannot be seen: the step before it did not run")

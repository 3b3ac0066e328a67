"""The key that says how long a process must have been running."""

from adbgate.android.processes import Process, early_end
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed
from adbgate.session.probe import Probe
from adbgate.spec.fields import Seconds
from adbgate.spec.runs_as import RunsAs


class StableFor(RunsAs):
    """A check of a process that may also ask for it to stay up."""

    stable_for: Seconds | None = None
    """The same process has run for at least this many seconds. The check waits if need be."""

    def too_young(self, probe: Probe, process: Process) -> Finding | None:
        """Wait until the process is `stable_for` seconds old, and return a FAIL if it ends first."""
        if self.stable_for is None:
            return None
        end = early_end(probe, process, self.stable_for)
        if end is None:
            return None
        when = "is gone already" if end.age is None else f"ended within {end.age:.1f} s of its start"
        expected, seen = f"the same process for {self.stable_for:g} s", f"pid {end.pid} {when}"
        return failed(f"does not stay up: {seen}", expected=expected, seen=seen, cause=Cause.CRASHED)

    def stability(self) -> str:
        """Return the words that `stable_for` adds to a passing result."""
        return "" if self.stable_for is None else f", stable for {self.stable_for:g} s"

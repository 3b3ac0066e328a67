"""The key that says how long a process must have been running."""

from dataclasses import replace

from adbgate.android.processes import Lifetimes, Process, lifetimes_of
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed
from adbgate.session.probe import Probe
from adbgate.spec.fields import Seconds
from adbgate.spec.runs_as import RunsAs
from adbgate.timestamps import SECOND

_SPARE_SECONDS = 5


class StableFor(RunsAs):
    stable_for: Seconds | None = None
    """The same process has run for at least this many seconds. The check waits if need be."""

    def too_young(self, probe: Probe, process: Process) -> Finding | None:
        if self.stable_for is None:
            return None
        query, wanted = lifetimes_of(process.pids), self.stable_for
        probe = replace(probe, shared=None)
        first = probe.ask(query)
        if not set(process.pids) <= set(first.processes):
            return _ended(wanted, f"pid {min(set(process.pids) - set(first.processes))} is gone already")

        def age(seen: Lifetimes) -> float:
            return (seen.uptime_ns - max(one.started_ns for one in first.processes.values())) / SECOND

        def ended(seen: Lifetimes) -> list[int]:
            now = {pid: one.started_ns for pid, one in seen.processes.items()}
            return [pid for pid, one in first.processes.items() if now.get(pid) != one.started_ns]

        last = first
        if age(first) < wanted:
            patience = wanted - age(first) + _SPARE_SECONDS
            last = probe.poll(
                lambda: probe.ask(query), lambda s: bool(ended(s)) or age(s) >= wanted, patience
            )
        if gone := ended(last):
            return _ended(wanted, f"pid {gone[0]} ended within {age(last):.1f} s of its start")
        if age(last) < wanted:
            raise probe.cannot_see(
                f"has run for only {age(last):.1f} s: the device's uptime is slower than the host's"
            )
        return None

    def stability(self) -> str:
        """The end of a passing line."""
        return "" if self.stable_for is None else f", stable for {self.stable_for:g} s"


def _ended(wanted: float, seen: str) -> Finding:
    expected = f"the same process for {wanted:g} s"
    return failed(f"does not stay up: {seen}", expected=expected, seen=seen, cause=Cause.CRASHED)

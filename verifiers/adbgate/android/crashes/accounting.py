"""Tells which traces one crash accounts for: at most one in each place where its kind of crash leaves one."""

from collections.abc import Iterable, Sequence

from adbgate.android.crashes.buffer import Crash, Origin
from adbgate.model.excuses import Excuse, match
from adbgate.model.faults import Fault, Sort
from adbgate.model.process_names import same_process
from adbgate.timestamps import SECOND

SLACK_NS = 5 * SECOND
FILED_WITHIN_NS = 60 * SECOND
_UNNAMED = ("", "unknown")
"""ActivityManager calls a process that it has no record of "unknown"."""

_OF_JAVA = {Origin.JAVA_EVENT, Origin.JAVA_ENTRY, Origin.EXIT}
_OF_NATIVE = {Origin.NATIVE_EVENT, Origin.NATIVE_ENTRY, Origin.TOMBSTONE, Origin.TOMBSTONE_ENTRY, Origin.EXIT}
_LEAVES = {"java": _OF_JAVA, "system_server": _OF_JAVA, "native": _OF_NATIVE, "other": _OF_JAVA | _OF_NATIVE}


def as_fault(crash: Crash) -> Fault:
    """Return a crash, or a report of one, as an excuse is matched against it."""
    return Fault(
        crash.cause,
        sort=Sort.CRASH,
        name=crash.process,
        source=crash._origin,
        pid=crash.pid,
        time_ns=crash.first_ns,
    )


def traces_of(crash: Crash, *, may_be_unnamed: bool = False) -> Excuse:
    """Return the excuse for the traces of this one crash."""

    def names(trace: Fault) -> bool:
        is_unnamed = trace.name in _UNNAMED or crash.process in _UNNAMED
        return (may_be_unnamed and is_unnamed) or same_process(trace.name, crash.process)

    during = crash.first_ns - SLACK_NS, crash.first_ns + FILED_WITHIN_NS
    return Excuse({Sort.CRASH}, names, sources=_LEAVES[crash.kind], pid=crash.pid, during=during, once=True)


def further_crashes(reports: Sequence[Crash], known: Iterable[Crash]) -> list[Crash]:
    """Return one report of each crash that is not among the known ones."""
    excuses, found = [traces_of(crash, may_be_unnamed=True) for crash in known], []
    for origin in dict.fromkeys(report._origin for report in reports):
        alike = [report for report in reports if report._origin is origin]
        covering = match(excuses, [*map(as_fault, alike)])
        further = [report for report, covers in zip(alike, covering, strict=True) if not covers]
        excuses += (traces_of(report, may_be_unnamed=True) for report in further)
        found += further
    return found

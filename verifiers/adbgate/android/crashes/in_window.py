"""The crashes of a window, from the log stream."""

from adbgate.android.crashes.buffer import CRASHES, Crash, group_crashes
from adbgate.android.crashes.excused import ExcusedCrashes
from adbgate.android.logs.reading import Log, is_streamed, read_log, weigh_gap
from adbgate.android.logs.search import Search
from adbgate.android.window import Since, window
from adbgate.session.failures import Suspect, Trace
from adbgate.session.probe import Probe

MOST_SUSPECTS = 1000

_CRASH_BUFFER = Search(("crash",))


def suspect_in(crash: Crash) -> Suspect:
    trace: Trace = "tombstone" if crash.kind == "native" else "dropbox"
    return Suspect(crash.process, crash.pid, crash.first_ns, trace)


def crashes_in(log: Log) -> tuple[Crash, ...]:
    return log.once(_CRASH_BUFFER, lambda: group_crashes(log.find(_CRASH_BUFFER)))


def crashes(probe: Probe, *, since: Since = "boot", allow_gaps: bool = False) -> list[Crash]:
    """The crashes in the window, but for those that the run caused. Empty only if none was lost."""
    period, own = window(probe, since), probe.session.state(ExcusedCrashes)
    if not is_streamed(probe):
        return [crash for crash in probe.ask(CRASHES) if period.holds(crash.last_ns) and crash not in own]
    log = read_log(probe, period)
    found = [crash for crash in crashes_in(log) if crash not in own]
    probe.evidence.suspects += map(suspect_in, found[:MOST_SUSPECTS])
    if (error := weigh_gap(probe, log.gap_in("crash"), allow_gaps)) and not found:
        raise error
    return found

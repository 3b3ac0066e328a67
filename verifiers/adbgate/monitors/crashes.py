"""Did anything crash in the window?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from adbgate._util.text import shorten
from adbgate.android.crashes.buffer import CRASHES, Crash, command_for, name_may_be_cut
from adbgate.android.crashes.excused import UI_TOOL, UI_TOOL_CRASHED
from adbgate.android.crashes.history import CrashHistory, CrashSnapshot, note_suspects
from adbgate.android.crashes.other_sources import other_source_queries
from adbgate.android.likely_causes import permissions_to_allow
from adbgate.android.properties import PROPERTIES
from adbgate.android.window import Window
from adbgate.model.cause import Cause
from adbgate.model.errors import Unobservable
from adbgate.model.finding import Finding, failed, passed, unobservable
from adbgate.model.record import DeviceTime
from adbgate.model.signatures import crash_signature
from adbgate.monitors.monitor import Monitor
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.session.truth import ambiguous
from adbgate.timestamps import format_epoch

NAMED_ON_THE_LINE = 3
SHOWN_IN_DETAIL = 10


class CrashMonitor(Monitor):
    """Fails the run for any crash that no waiver covers."""

    subject = "crash buffer"

    def queries(self, probe: Probe) -> Queries:
        return CRASHES, PROPERTIES, *other_source_queries(probe)

    def start(self, probe: Probe) -> None:
        self._before = CrashSnapshot.take(probe)

    def finish(self, probe: Probe) -> Finding | None:
        try:
            crashes, _ = _unwaived(CrashHistory(probe, self._before))
        except Unobservable as error:
            return unobservable(error)
        return crashed(crashes, "during the run") if crashes else None


@dataclass(frozen=True)
class CrashBuffer:
    """The crashes since the boot or --since that fail a run."""

    crashes: list[Crash]
    """Without those that are waived, or that the run caused. Empty only if none could have been missed."""
    waived: int
    """How many a waiver covers."""
    _period: Window = field(repr=False)

    __bool__ = ambiguous("crashes")


def crash_buffer(probe: Probe) -> CrashBuffer:
    """Read the crash buffer and the other sources. Raise Unobservable if a crash could have been missed."""
    history = CrashHistory(probe)
    crashes, waived = _unwaived(history)
    probe.evidence.times.insert(0, history.period.start)
    return CrashBuffer(crashes, waived, history.period)


def judge_crash_buffer(buffer: CrashBuffer) -> Finding:
    if buffer.crashes:
        return crashed(buffer.crashes, str(buffer._period))
    return passed(f"clean {buffer._period}" + (f", but for {buffer.waived} waived" if buffer.waived else ""))


def crash_buffer_clean(probe: Probe) -> Finding:
    try:
        return judge_crash_buffer(crash_buffer(probe))
    except Unobservable as error:
        return unobservable(error)


def _unwaived(history: CrashHistory, *, may_ask_again: bool = True) -> tuple[list[Crash], int]:
    """Return the build's crashes that no waiver covers, and how many were waived.

    Raise Unobservable when there is none, but one could have been missed. DropBox is read only when the log
    shows none, since naming an entry's process costs a query.
    """
    probe, waived = history.probe, 0
    for read in history.logged, history.reported:
        found = read()
        left = [one for one in found if not _is_waived(probe, one)]
        waived += len(found) - len(left)
        note_suspects(probe, left)
        if any(crash.records for crash in left):
            probe.evidence.likely_causes.append(permissions_to_allow)
        of_the_build = [crash for crash in left if crash.process != UI_TOOL]
        if of_the_build:
            shown = _first_of_each(of_the_build)[:SHOWN_IN_DETAIL]
            probe.evidence.times += (DeviceTime.at(crash.first_ns) for crash in shown)
            return of_the_build, waived
        if left:
            tool = left[0]
            why = f"is not clean: {UI_TOOL_CRASHED}"
            raise probe.cannot_see(why, command_for(tool), (tool.headline, *tool.frames))
    # A record may have come between the dump and logd's count.
    if history.is_cut_short and may_ask_again:
        return _unwaived(history.afresh(), may_ask_again=False)
    error = history.gap()
    if error:
        raise error
    return [], waived


def _is_waived(probe: Probe, crash: Crash) -> bool:
    """Return whether a waiver covers a crash. If only its cut name keeps a glob from that, note so."""
    waivers, may_be_cut = probe.session.waivers, name_may_be_cut(crash)
    if waivers.cover_crash(crash.process, crash.headline, name_may_be_cut=may_be_cut):
        return True
    if may_be_cut and waivers.name_process(crash.process):
        probe.evidence.notes.append(
            f"no glob covers {crash.process}: the crash has no dump, so that may be the end of a longer name"
        )
    return False


def _first_of_each(crashes: Sequence[Crash]) -> list[Crash]:
    """Return the earliest crash with each headline."""
    first: dict[str, Crash] = {}
    for crash in crashes:
        first.setdefault(crash.headline, crash)
    return list(first.values())


def crashed(crashes: Sequence[Crash], when: str) -> Finding:
    """Return the failure that names these crashes, with the top frames of each."""
    counts = Counter(crash.headline for crash in crashes)
    distinct = _first_of_each(crashes)
    named = [shorten(crash.headline) for crash in distinct[:NAMED_ON_THE_LINE]]
    if len(distinct) > len(named):
        named.append(f"and {len(distinct) - len(named)} more")
    details = []
    for crash in distinct[:SHOWN_IN_DETAIL]:
        again = f", {counts[crash.headline]} times" if counts[crash.headline] > 1 else ""
        details.append(f"at {format_epoch(crash.first_ns)}{again}: {crash.headline}")
        details += [f"  {frame}" for frame in crash.frames]
    amount = "1 crash" if len(crashes) == 1 else f"{len(crashes)} crashes"
    finding = failed(
        f"has {amount} {when}: {'; '.join(named)}",
        expected=f"no record {when}",
        seen=amount,
        cause=Cause.CRASHED,
        details=tuple(details),
        command=command_for(crashes[0]),
    )
    signatures = {crash_signature(crash.process, crash.cause) for crash in distinct}
    return replace(finding, crashes=tuple(sorted(signatures)))

"""What went wrong on a device that the crash buffer may not show."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from adbgate._util.text import shorten, visible
from adbgate.android.crashes import dropbox, tombstones
from adbgate.android.crashes.buffer import Origin
from adbgate.android.crashes.excused import UI_TOOL, UI_TOOL_CRASHED
from adbgate.android.crashes.hangs import filed_hangs
from adbgate.android.crashes.history import CrashHistory
from adbgate.android.logs.binary import event_needle
from adbgate.android.logs.reading import SHOW_SYSTEM_LOG, SYSTEM_BUFFERS, Gap, Log, is_streamed, weigh_gap
from adbgate.android.logs.search import Search
from adbgate.android.logs.silencing import why_silenced
from adbgate.android.logs.text import dump_command
from adbgate.android.properties import PROPERTIES, getprop
from adbgate.android.window import Since, Window, not_begun, property_states
from adbgate.model.faults import Fault, Sort
from adbgate.session.failures import Suspect, Trace
from adbgate.session.probe import Probe

Source = Literal["anr", "watchdog", "tombstones", "dropbox", "init"]
SOURCES: tuple[Source, ...] = ("anr", "watchdog", "tombstones", "dropbox", "init")

_ANR = re.compile(r"\[-?[0-9]+,[0-9]+,([^,]+),-?[0-9]+,(.*?)\]?")
_KILL = "*** WATCHDOG KILLING SYSTEM PROCESS: "
_EXIT = re.compile(
    r"^Service '([^']+)' \(pid [0-9]+\) (exited with status [1-9][0-9]*|received signal (?!9$|15$)[0-9]+)$"
)
_EXITS_OF_A_LOOP = 3
_ADBD, _ADBD_RESTARTS = "adbd", "exited with status 1"
"""So it ends at each `adb root` or `unroot`, and init counts that as a crash."""
_LOOP, _WHO = "sys.init.updatable_crashing", "sys.init.updatable_crashing_process_name"
_TRACES: dict[Source, Trace] = {"anr": "anr", "watchdog": "anr", "tombstones": "tombstone"}
_HANG_TAGS: dict[Source, tuple[str, ...]] = {
    "anr": ("data_app_anr", "system_app_anr", "system_server_anr"),
    "watchdog": ("system_server_watchdog",),
}
_ANRS = Search(SYSTEM_BUFFERS, (event_needle("am_anr"), b"am_anr"))
_KILLS = Search(SYSTEM_BUFFERS, (event_needle("watchdog"), b"watchdog", _KILL.encode()))
_EXITS = Search(("kernel",), (b"Service '",), _EXIT)


@dataclass(frozen=True)
class Incident:
    """An ANR, a Watchdog kill, a tombstone, a DropBox entry or a crash loop."""

    source: Source
    process: str
    """Empty when the device does not name it."""
    what: str
    time_ns: int | None
    command: str = field(repr=False)
    _origin: Origin | None = field(default=None, repr=False, compare=False)
    """Which trace of a crash it is. None for a hang, and for a whole crash loop."""
    _doubt: str = field(default="", repr=False, compare=False)
    """Why it may not be in the window after all."""

    def __str__(self) -> str:
        return visible(shorten(f"{self.process or 'an unnamed process'}: {self.what}"))


_Reading = Iterator[Incident | Gap | str]
"""What one source shows. A text says why it cannot be read."""


def stability(
    probe: Probe, sources: Collection[Source] = SOURCES, *, since: Since = "boot", allow_gaps: bool = False
) -> list[Incident]:
    """Return the window's unwaived incidents. The list is empty only if every source was read."""
    if not sources or not set(sources) <= set(SOURCES):
        raise ValueError(f"not a list of sources from {', '.join(SOURCES)}: {sources!r}")
    history = CrashHistory(probe, since)
    period = history.period
    incidents, unreadable, gap, undated = [], [], None, ""
    for source in dict.fromkeys(sources):
        for seen in _READERS[source](probe, history):
            if isinstance(seen, Gap):
                gap = gap or seen
            elif isinstance(seen, str):
                unreadable.append(f"{source} ({seen}), which 'sources' can leave out")
            elif probe.session.waivers.cover_crash(seen.process, str(seen)):
                continue
            elif seen._doubt:
                undated = undated or f"cannot be judged: {seen} {seen._doubt}"
            elif seen.process == UI_TOOL:
                unreadable.append(f"{source} ({UI_TOOL_CRASHED})")
            else:
                incidents.append(seen)
                probe.evidence.suspects.append(Suspect(seen.process, 0, seen.time_ns, _trace_of(seen)))
    if "tombstones" in sources and isinstance(history.tombstones, str) and not incidents:
        probe.point_to(tombstones.TOMBSTONES)
    why = not_begun(probe, period)
    if why:
        unreadable.append(f"the window ({why})")
    doubt = f"cannot see {'; '.join(unreadable)}" if unreadable else undated
    error = probe.cannot_see(doubt) if doubt else weigh_gap(probe, gap, allow_gaps)
    # A doubt stays noted even when some are found: the caller may pass on what the list lacks.
    if error and not incidents:
        raise error
    return incidents


def _with_own_traces(probe: Probe, period: Window) -> Window:
    """Return the window, opened early enough to hold the traces of the run's own crashes just before it.

    Such a crash would otherwise take a later one's trace for its own. An earlier release did not read those.
    """
    if probe.session.transport.replays_earlier_release:
        return period
    first_ns = probe.session.excused_crashes.first_trace_ns(period.stored_from_ns)
    return replace(period, boot_ns=first_ns, since_ns=None)


def _not_caused_by_the_run(probe: Probe, found: list[Incident], from_ns: int = 0) -> Iterator[Incident]:
    """Yield one source's incidents from this time on, but for the traces of the run's own crashes."""
    faults = [
        Fault(sort=Sort.CRASH, name=one.process, source=one._origin or "", time_ns=one.time_ns)
        for one in found
    ]
    for incident, is_covered in zip(found, probe.session.excused_crashes.cover(faults, from_ns), strict=True):
        if (incident.time_ns or 0) < from_ns:
            continue
        if is_covered:
            probe.evidence.notes.append(
                f"left out a crash of {incident.process}, which the run itself caused"
            )
        else:
            yield incident


def _trace_of(incident: Incident) -> Trace | None:
    if incident.source == "dropbox":
        return "anr" if dropbox.HANG_TAG.search(incident.what) else "dropbox"
    return _TRACES.get(incident.source)


def _anrs(probe: Probe, history: CrashHistory) -> _Reading:
    logged = set()
    for record in history.log.find(_ANRS):
        if record.tag == "am_anr":
            fields = _ANR.fullmatch(record.message)
            process, reason = fields.groups() if fields else ("", record.message)
            logged.add(process)
            yield Incident("anr", process, f"ANR, {reason}", record.time_ns, SHOW_SYSTEM_LOG)
    hidden = why_silenced(probe, history.period, {"am_anr": "I"})
    if hidden:
        yield hidden
    else:
        yield from _in_place_of(probe, history, "anr", "events", logged)


def _in_place_of(
    probe: Probe, history: CrashHistory, source: Source, buffer: str, logged: Collection[str]
) -> _Reading:
    """Yield what DropBox holds of the hangs that a buffer has lost, and the gap if it may lack one too."""
    gaps = list(history.log.gaps_in(buffer))
    if not gaps:
        return
    if probe.session.transport.replays_earlier_release or not all(gap.is_early for gap in gaps):
        yield gaps[0]
        return
    filed, is_whole = filed_hangs(probe, history.period, _HANG_TAGS[source], gaps[0].whole_after_ns)
    for hang in filed:
        incident = Incident(source, hang.process, f"dropbox entry {hang.tag}", hang.time_ns, hang.command)
        if hang.process not in logged:
            yield _dated(history, incident)
    if not is_whole:
        yield gaps[0]


def _dated(history: CrashHistory, incident: Incident) -> Incident:
    """Return an incident that is known from a stored date, with the doubt if it may be an earlier boot's."""
    time_ns = incident.time_ns or 0
    if incident.source == "tombstones":
        why = history.dates.doubt_of_file(time_ns, history.streamed)
    else:
        why = history.dates.doubt_of_entry(time_ns)
    return replace(incident, _doubt=why)


def _watchdog_kills(probe: Probe, history: CrashHistory) -> _Reading:
    """Yield Watchdog's kills. Each is both an event and a line from one process, and either is enough."""
    kills: dict[int, Incident] = {}
    for record in history.log.find(_KILLS):
        _, kill, subject = record.message.partition(_KILL)
        # A record has no tag when only its time could be read.
        if record.tag == "watchdog" or (kill and record.tag in ("Watchdog", "")):
            what = f"Watchdog kill, {subject or record.message}"
            kills[record.pid] = Incident("watchdog", "system_server", what, record.time_ns, SHOW_SYSTEM_LOG)
    yield from kills.values()
    hidden = {
        "events": why_silenced(probe, history.period, {"watchdog": "I"}),
        "system": why_silenced(probe, history.period, {"Watchdog": "W"}, "hides it"),
    }
    gaps = {buffer: history.log.gap_in(buffer) for buffer, why in hidden.items() if not why}
    if not gaps:
        yield hidden["system"]
    elif all(gaps.values()):
        buffer = next((name for name, gap in gaps.items() if gap and gap.is_early), next(iter(gaps)))
        yield from _in_place_of(probe, history, "watchdog", buffer, ["system_server"] if kills else [])


def _tombstones(probe: Probe, history: CrashHistory) -> _Reading:
    if isinstance(history.tombstones, str):
        yield probe.advise_root(history.tombstones)
        return
    found, command, period = [], tombstones.TOMBSTONES.command, _with_own_traces(probe, history.period)
    for name, time_ns in history.tombstones.items():
        if period.holds_stored(time_ns):
            process = probe.ask(tombstones.victim_of(name))
            found.append(Incident("tombstones", process, f"new {name}", time_ns, command, Origin.TOMBSTONE))
    for incident in _not_caused_by_the_run(probe, found, history.period.stored_from_ns):
        yield _dated(history, incident)


def _dropbox(probe: Probe, history: CrashHistory) -> _Reading:
    entries = history.entries(dropbox.CRASH_TAG, dropbox.HANG_TAG)
    if isinstance(entries, str):
        yield entries
        return
    found = []
    for filed in dropbox.filed_in(probe, entries, _with_own_traces(probe, history.period)):
        what, origin = (
            f"dropbox entry {filed.tag}",
            None if dropbox.HANG_TAG.match(filed.tag) else filed.origin,
        )
        found.append(Incident("dropbox", filed.process, what, filed.time_ns, filed.command, origin))
    for incident in _not_caused_by_the_run(probe, found, history.period.stored_from_ns):
        yield _dated(history, incident)


def _repeated_exits(probe: Probe, boot: Log) -> dict[str, Incident]:
    """Return the services that init keeps restarting in one boot, by name.

    init writes only to the kernel's log, which logd keeps on a debuggable build.
    """
    found = []
    for line in boot.find(_EXITS):
        exited = _EXIT.match(line.message)
        if line.tag == "init" and exited and exited.groups() != (_ADBD, _ADBD_RESTARTS):
            name, how = exited.groups()
            what = f"init keeps restarting it, and it last {how}"
            found.append(Incident("init", name, what, line.time_ns, dump_command("kernel"), Origin.EXIT))
    exits, loops = Counter[str](), {}
    for incident in _not_caused_by_the_run(probe, found):
        exits[incident.process] += 1
        if exits[incident.process] >= _EXITS_OF_A_LOOP:
            loops[incident.process] = incident
    return loops


def _crash_loops(probe: Probe, history: CrashHistory) -> _Reading:
    """Yield the services that are in a crash loop, and the doubt for each that may be."""
    loops: dict[str, Incident] = {}
    for boot in history.log.each_boot() if is_streamed(probe) else ():
        loops |= _repeated_exits(probe, boot)
    states = probe.ask(PROPERTIES).values
    doubts = {
        # A service with a restart_period also waits in this state.
        name.removeprefix("init.svc."): "is restarting, but init reports no crash loop"
        for name, state in states.items()
        if name.startswith("init.svc.") and state == "restarting"
    }
    # A reboot clears init's flag.
    flagged = [one.get(_WHO, "") for one in property_states(probe, history.period) if one.get(_LOOP) == "1"]
    if getprop(probe, _LOOP) == "1":
        flagged.append(getprop(probe, _WHO))
    for name in dict.fromkeys(flagged):
        if name == _ADBD:
            probe.evidence.notes.append("left out init's crash flag for adbd, which a few `adb root`s set")
        elif doubts.pop(name, "") or history.period.since_ns is None:
            loops[name] = Incident("init", name, "init reports a crash loop", None, PROPERTIES.command)
        else:
            doubts[name] = "was in a crash loop, and init does not say when"
    yield from loops.values()
    for name, doubt in doubts.items():
        if name not in loops and not probe.session.waivers.cover_crash(name, f"{name} {doubt}"):
            yield f"{name or 'a service'} {doubt}; waive that process if this is usual"


_READERS: dict[Source, Callable[[Probe, CrashHistory], _Reading]] = {
    "anr": _anrs,
    "watchdog": _watchdog_kills,
    "tombstones": _tombstones,
    "dropbox": _dropbox,
    "init": _crash_loops,
}

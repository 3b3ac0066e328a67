"""What went wrong on a device that the crash buffer may not show."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from adbgate._util.text import shorten, visible
from adbgate.android.crashes import dropbox, tombstones
from adbgate.android.crashes.own_tools import UI_TOOL, UI_TOOL_CRASHED, OwnCrashes
from adbgate.android.logs.buffers import SHOW_SYSTEM_LOG, read_log
from adbgate.android.logs.silencing import silenced_by
from adbgate.android.properties import PROPERTIES, getprop
from adbgate.android.window import Window, not_begun, window
from adbgate.session.probe import Probe
from adbgate.timestamps import SECOND

Source = Literal["anr", "watchdog", "tombstones", "dropbox", "init"]
SOURCES: tuple[Source, ...] = ("anr", "watchdog", "tombstones", "dropbox", "init")

NAMED_LIMIT = 100
"""Naming the process of a dropbox entry costs a query. Later ones stay unnamed, and so unwaived."""

_CLOCK_IS_SET_NS = 10**9 * SECOND
_ANR = re.compile(r"\[-?[0-9]+,[0-9]+,([^,]+),-?[0-9]+,(.*?)\]?")
_KILL = "*** WATCHDOG KILLING SYSTEM PROCESS: "
_CRASH_TAG = re.compile(
    r"(system_server|system_app|data_app)_(crash|native_crash|anr|watchdog)|SYSTEM_TOMBSTONE"
)


@dataclass(frozen=True)
class Incident:
    source: Source
    process: str
    """Empty when the device does not name it."""
    what: str
    time_ns: int | None
    command: str = field(repr=False)

    def __str__(self) -> str:
        return visible(shorten(f"{self.process or 'an unnamed process'}: {self.what}"))


@dataclass(frozen=True)
class _Blind:
    why: str


_Reading = Iterator[Incident | _Blind]


def stability(probe: Probe, sources: Collection[Source] = SOURCES) -> list[Incident]:
    """The window's unwaived incidents. Empty only if every source was read."""
    if not sources or not set(sources) <= set(SOURCES):
        raise ValueError(f"not a list of sources from {', '.join(SOURCES)}: {sources!r}")
    period = window(probe)
    incidents, blind = [], []
    for source in dict.fromkeys(sources):
        for seen in _READERS[source](probe, period):
            if isinstance(seen, _Blind):
                blind.append(f"{source} ({seen.why})")
            elif probe.session.state(OwnCrashes).left(seen.process, seen.time_ns):
                probe.notes.append(f"left out the crash of adbgate's own {seen.process}")
            elif probe.session.waivers.cover_crash(seen.process, str(seen)):
                continue
            elif seen.process == UI_TOOL:
                blind.append(f"{source} ({UI_TOOL_CRASHED})")
            else:
                incidents.append(seen)
    if why := not_begun(probe):
        blind.append(f"the window ({why})")
    if blind:
        # Noted even when some are found: the caller may pass on what the list lacks.
        error = probe.cannot_see(f"cannot see {'; '.join(blind)}")
        if not incidents:
            raise error
    return incidents


def _anrs(probe: Probe, period: Window) -> _Reading:
    for record in read_log(probe):
        if record.tag == "am_anr" and period.holds(record.time_ns):
            fields = _ANR.fullmatch(record.message)
            process, reason = fields.groups() if fields else ("", record.message)
            yield Incident("anr", process, f"ANR, {reason}", record.time_ns, SHOW_SYSTEM_LOG)
    if setting := silenced_by(probe, {"am_anr": "I"}):
        yield _Blind(f"{setting} hides them")


def _watchdog_kills(probe: Probe, period: Window) -> _Reading:
    kills: dict[int, Incident] = {}
    for record in read_log(probe):
        _, kill, subject = record.message.partition(_KILL)
        # A record has no tag when only its time could be read.
        is_kill = record.tag == "watchdog" or (kill and record.tag in ("Watchdog", ""))
        if is_kill and period.holds(record.time_ns):
            what = f"Watchdog kill, {subject or record.message}"
            # One kill is both an event and a line, from the same process.
            kills[record.pid] = Incident("watchdog", "system_server", what, record.time_ns, SHOW_SYSTEM_LOG)
    yield from kills.values()
    if silenced_by(probe, {"watchdog": "I"}) and (setting := silenced_by(probe, {"Watchdog": "W"})):
        yield _Blind(f"{setting} hides it")


def _tombstones(probe: Probe, period: Window) -> _Reading:
    listed = probe.ask(tombstones.TOMBSTONES)
    if isinstance(listed, str):
        yield _Blind(f"{tombstones.FOLDER}: {listed}")
        return
    for name, time_ns in listed.items():
        if period.holds_stored(time_ns):
            process = probe.ask(tombstones.victim_of(name))
            yield Incident("tombstones", process, f"new {name}", time_ns, tombstones.TOMBSTONES.command)


def _dropbox(probe: Probe, period: Window) -> _Reading:
    listed = probe.ask(dropbox.DROPBOX)
    if isinstance(listed, str):
        yield _Blind(listed)
        return
    by_second: dict[tuple[str, str], list[int]] = {}
    for entry in listed:
        if _CRASH_TAG.fullmatch(entry.tag):
            by_second.setdefault((entry.tag, entry.local_time), []).append(dropbox.time_of(probe, entry))
    recent = [(key, times) for key, times in by_second.items() if any(map(period.holds_stored, times))]
    for turn, ((tag, local_time), times) in enumerate(recent):
        query = dropbox.contents_of(tag, local_time)
        # Of system_server's entries, only a Java crash can be another's. Older recordings do not hold one.
        worth_reading = probe.can_ask(query) if tag == "system_server_crash" else "system_server" not in tag
        read = probe.ask(query) if worth_reading and turn < NAMED_LIMIT else ()
        if len(read) != len(times):
            read = (dropbox.Contents(),) * len(times)
        for contents, filed_ns in zip(read, times, strict=True):
            time_ns = _when_it_crashed(tag, contents, filed_ns)
            if period.holds_stored(time_ns):
                process = (contents.tool or "system_server") if "system_server" in tag else contents.process
                yield Incident("dropbox", process, f"dropbox entry {tag}", time_ns, query.command)


def _when_it_crashed(tag: str, contents: dropbox.Contents, filed_ns: int) -> int:
    crashed_ns = contents.crashed_ns if tag == "SYSTEM_TOMBSTONE" else None
    # A crash from before the clock was set is dated 1970, and would look older than the boot.
    if crashed_ns is None or crashed_ns < _CLOCK_IS_SET_NS <= filed_ns:
        return filed_ns
    return min(crashed_ns, filed_ns)


def _crash_loops(probe: Probe, period: Window) -> _Reading:
    states = probe.ask(PROPERTIES).values
    doubts = {
        # A service with a restart_period also waits in this state.
        name.removeprefix("init.svc."): "is restarting, but init reports no crash loop"
        for name, state in states.items()
        if name.startswith("init.svc.") and state == "restarting"
    }
    if getprop(probe, "sys.init.updatable_crashing") == "1":
        name = getprop(probe, "sys.init.updatable_crashing_process_name")
        if doubts.pop(name, "") or period.since_ns is None:
            yield Incident("init", name, "init reports a crash loop", None, PROPERTIES.command)
        else:
            doubts[name] = "was in a crash loop, and init does not say when"
    for name, doubt in doubts.items():
        if not probe.session.waivers.cover_crash(name, f"{name} {doubt}"):
            yield _Blind(f"{name or 'a service'} {doubt}")


_READERS: dict[Source, Callable[[Probe, Window], _Reading]] = {
    "anr": _anrs,
    "watchdog": _watchdog_kills,
    "tombstones": _tombstones,
    "dropbox": _dropbox,
    "init": _crash_loops,
}

"""Reads the crashes and hangs that DropBoxManager has filed."""

import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from adbgate._util.text import quote
from adbgate.android.crashes.buffer import Origin, java_tool_in
from adbgate.android.crashes.tombstones import crash_time, parse_victim
from adbgate.android.window import Window
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.timestamps import MILLISECOND, SECOND

_HEADER = re.compile(r"Drop box contents: ([0-9]{1,9}) entries")
_ENTRY = re.compile(r"([0-9]{4}-[0-9-]{5} [0-9:]{8}) (.+) \([^()]{1,60}\)")
_FILE = re.compile(r"    /.*@([0-9]{1,16})\.[a-z.]{1,10}")
_REFUSALS = ("Can't find service: dropbox", "Permission Denial", "Can't initialize: ")
_RULE = b"=" * 40
_CLOCK_IS_SET_NS = 10**9 * SECOND

CRASH_TAG = re.compile(r"(system_server|system_app|data_app)_(native_)?crash|SYSTEM_TOMBSTONE")
HANG_TAG = re.compile(r"(system_server|system_app|data_app)_(anr|watchdog)")
BOOT_TAG = "SYSTEM_BOOT"
"""Filed once in each boot, when it has completed."""
NAMED_LIMIT = 100
"""Naming the process of an entry costs a query. Later ones stay unnamed, and so unwaived."""


class Entry(NamedTuple):
    tag: str
    local_time: str
    time_ns: int | None
    """From the name of its file, which no time zone affects. None when the contents are lost."""


def parse_dropbox(answer: Answer) -> tuple[Entry, ...] | str:
    """Return the entries, or why the device does not list them. dumpsys exits 0 either way."""
    if answer.exit_code:
        return "the device has no dumpsys"
    lines = answer.lines()
    first = next(lines, "")
    header = _HEADER.fullmatch(first)
    if not header:
        said = first or answer.stderr.strip()
        if said.startswith(_REFUSALS):
            return quote(said)
        raise Garbled(f'expected "Drop box contents: N entries", got {quote(said)}')
    entries: list[Entry] = []
    for line in lines:
        entry, file = _ENTRY.fullmatch(line), _FILE.fullmatch(line)
        if entry:
            _as_if_utc(entry[1])
            entries.append(Entry(entry[2], entry[1], None))
        elif entries and file:
            entries[-1] = entries[-1]._replace(time_ns=int(file[1]) * MILLISECOND)
        elif (entries and line) or "DUMP TIMEOUT" in line:
            raise Garbled(f"expected a dropbox entry, got {quote(line)}")
    if len(entries) != int(header[1]):
        raise Garbled(f"the header promises {header[1]} entries, but {len(entries)} are listed")
    return tuple(entries)


def with_tags(listed: tuple[Entry, ...] | str, *tags: re.Pattern[str]) -> tuple[Entry, ...] | str:
    """Return the entries that have one of these tags, or pass on why there is no list."""
    if isinstance(listed, str):
        return listed
    return tuple(entry for entry in listed if any(tag.fullmatch(entry.tag) for tag in tags))


class Contents(NamedTuple):
    """What a printed entry says of its crash."""

    process: str = ""
    """Empty where it names none."""
    crashed_ns: int | None = None
    """A tombstone's own time. It is filed later, and one from a shutdown only in the next boot."""
    tool: str = ""
    """The shell tool whose stack it holds. Having no process record, one is filed as system_server."""


def parse_contents(answer: Answer) -> tuple[Contents, ...]:
    entries = []
    for body in map(Answer, answer.stdout_bytes.split(_RULE)[1:]):
        lines = list(body.lines())
        named = (line.removeprefix("Process: ") for line in lines if line.startswith("Process: "))
        tool = next(filter(None, map(java_tool_in, lines)), "")
        entries.append(Contents(next(named, "") or parse_victim(body), crash_time(body), tool))
    return tuple(entries)


def parse_utc_offset(answer: Answer) -> int:
    """Return the time zone's offset in nanoseconds."""
    text = answer.one_line(r"[+-][0-9]{4}", "a time zone's offset")
    return int(f"{text[0]}1") * (int(text[1:3]) * 3600 + int(text[3:]) * 60) * SECOND


DROPBOX = Query("dumpsys dropbox --file", parse_dropbox, exit_codes=(0, 127))
UTC_OFFSET = Query("date +%z", parse_utc_offset)


def contents_of(tag: str, local_time: str) -> Query[tuple[Contents, ...]]:
    """Return the query that prints the entries of one tag and second."""
    return Query(shlex.join(["dumpsys", "dropbox", "--print", local_time, tag]), parse_contents)


class Filed(NamedTuple):
    """A crash or hang that DropBox has an entry for."""

    tag: str
    process: str
    time_ns: int
    command: str
    """Prints the entry."""

    @property
    def origin(self) -> Origin:
        """Which trace of a crash it is, unless it is of a hang."""
        if self.tag == "SYSTEM_TOMBSTONE":
            return Origin.TOMBSTONE_ENTRY
        return Origin.NATIVE_ENTRY if self.tag.endswith("_native_crash") else Origin.JAVA_ENTRY


def filed_in(probe: Probe, entries: Iterable[Entry], period: Window) -> Iterator[Filed]:
    """Yield the entries whose crash or hang lies in the window, each with its process."""
    by_second: dict[tuple[str, str], list[int]] = {}
    for entry in entries:
        by_second.setdefault((entry.tag, entry.local_time), []).append(time_of(probe, entry))
    recent = [(key, times) for key, times in by_second.items() if any(map(period.holds_stored, times))]
    for turn, ((tag, local_time), times) in enumerate(recent):
        query = contents_of(tag, local_time)
        # Of system_server's entries, only a Java crash can be another's. Older recordings do not hold one.
        worth_reading = probe.can_ask(query) if tag == "system_server_crash" else "system_server" not in tag
        read = probe.ask(query) if worth_reading and turn < NAMED_LIMIT else ()
        if len(read) != len(times):
            read = (Contents(),) * len(times)
        for contents, filed_ns in zip(read, times, strict=True):
            time_ns = _when_it_crashed(tag, contents, filed_ns)
            if period.holds_stored(time_ns):
                process = (contents.tool or "system_server") if "system_server" in tag else contents.process
                yield Filed(tag, process, time_ns, query.command)


def _when_it_crashed(tag: str, contents: Contents, filed_ns: int) -> int:
    crashed_ns = contents.crashed_ns if tag == "SYSTEM_TOMBSTONE" else None
    # A crash from before the clock was set is dated 1970, and would look older than the boot.
    if crashed_ns is None or crashed_ns < _CLOCK_IS_SET_NS <= filed_ns:
        return filed_ns
    return min(crashed_ns, filed_ns)


def time_of(probe: Probe, entry: Entry) -> int:
    """Return when an entry was filed, in nanoseconds since the epoch."""
    if entry.time_ns is not None:
        return entry.time_ns
    # The end of its second, so that an entry on the window's edge counts.
    return _as_if_utc(entry.local_time) - probe.ask(UTC_OFFSET) + SECOND - 1


def _as_if_utc(text: str) -> int:
    try:
        return int(datetime.strptime(text, "%Y-%m-%d %H:%M:%S").replace(tzinfo=UTC).timestamp()) * SECOND
    except ValueError:
        raise Garbled(f"expected a date, got {quote(text)}") from None

"""Reads logd's statistics, which show the records that its buffers no longer hold."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from adbgate._util.text import decode, quote
from adbgate.android.logs.binary import HEADER_SIZE, buffer_of, split_records
from adbgate.android.processes import parse_lifetimes
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query
from adbgate.timestamps import SECOND

FOLLOWED = ("events", "main", "system", "crash", "radio", "kernel")

_CELL = re.compile(r"[0-9]{1,19}/([0-9]{1,19})")
_SIZE = re.compile(
    r"(\w+): ring buffer is +([0-9]{1,12}) ?([KMG]?)i?[Bb] \( *([0-9]{1,12}) ?([KMG]?)i?[Bb] consumed"
)
_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
_STARTED_TOGETHER_NS = 2 * SECOND


@dataclass(frozen=True)
class Counts:
    """How many records one buffer has been given since logd started, and how many it still holds."""

    written: int
    held: int

    @property
    def discarded(self) -> int:
        """How many were cleared, pushed out by newer ones, or refused for their level."""
        return self.written - self.held


@dataclass(frozen=True)
class Size:
    """One buffer's capacity and use, in bytes."""

    limit: int
    consumed: int
    """It is 0 until the first record, and a clear leaves it as it was."""

    @property
    def may_have_wrapped(self) -> bool:
        """Whether the buffer is full enough to have dropped old records.

        logd makes room a quarter of the buffer at a time. From 1 MiB on, logcat rounds down to whole MiB.
        """
        return self.consumed + (2**20 if self.consumed >= 2**20 else 0) >= self.limit * 0.7


@dataclass(frozen=True)
class LogdStart:
    uptime_ns: int | None
    """None when the shell does not see logd's process."""
    is_a_restart: bool = False

    def is_later_than(self, earlier: "LogdStart") -> bool:
        """Return whether logd has restarted since an earlier reading."""
        return bool(self.uptime_ns and earlier.uptime_ns and self.uptime_ns > earlier.uptime_ns)


def parse_counts(buffers: Sequence[str], answer: Answer) -> Mapping[str, Counts] | None:
    """Return each buffer's counts from `logcat -S`.

    Return None where logd keeps no statistics, as in Android 14 QPR1: it then prints one newline.
    """
    if answer.stdout_bytes == b"\n":
        return None
    rows = answer.stdout.replace("\r\n", "\n").split("\n", 3)
    if [row.partition(" ")[0] for row in rows[:-1]] != ["size/num", "Total", "Now"]:
        raise Garbled(f"expected logd's statistics, got {quote(answer.stdout)}")
    columns = {name[0]: name.start() for name in re.finditer(r"\S+", rows[0])}
    missing = set(buffers) - set(columns)
    if missing:
        raise Garbled(f"logd's statistics have no column for {min(missing)}")
    written, held = (_cells(row, columns) for row in rows[1:3])
    return {name: Counts(written.get(name, 0), held.get(name, 0)) for name in buffers}


def _cells(row: str, columns: Mapping[str, int]) -> dict[str, int]:
    """Return a row's record counts, by column. An empty cell is blank; a long one pushes the next right."""
    cells = {}
    for cell in _CELL.finditer(row):
        cells[min(columns, key=lambda name: abs(columns[name] - cell.start()))] = int(cell[1])
    if "Total" not in cells:
        raise Garbled(f"expected a row of logd's statistics, got {quote(row)}")
    return cells


def parse_sizes(buffers: Sequence[str], answer: Answer) -> Mapping[str, Size]:
    rows = filter(None, map(_SIZE.match, answer.lines()))
    sizes = {row[1]: Size(int(row[2]) * _UNITS[row[3]], int(row[4]) * _UNITS[row[5]]) for row in rows}
    missing = set(buffers) - set(sizes)
    if missing:
        raise Garbled(f"expected the size of the {min(missing)} buffer, got {quote(answer.stdout)}")
    return sizes


def parse_oldest(answer: Answer) -> Mapping[str, bytes]:
    """Return the header of each buffer's oldest record. An empty buffer has no entry."""
    data = answer.stdout_bytes
    if len(data) % HEADER_SIZE:
        raise Garbled(f"expected the headers of log records, got {quote(decode(data))}")
    headers = [data[at : at + HEADER_SIZE] for at in range(0, len(data), HEADER_SIZE)]
    for header in headers:
        split_records(header)
    return {buffer_of(header): header for header in headers}


def parse_logd_start(answer: Answer) -> LogdStart:
    """Return when logd started. It is a restart if that was well after servicemanager or system_server.

    init starts logd before those. ro.boottime.logd would be plainer, but the shell cannot read it.
    """
    starts = {process.comm: process.started_ns for process in parse_lifetimes(answer).processes.values()}
    started = starts.pop("logd", None)
    if started is None:
        return LogdStart(None)
    return LogdStart(started, any(started > other + _STARTED_TOGETHER_NS for other in starts.values()))


def counts_of(*buffers: str) -> Query[Mapping[str, Counts] | None]:
    return Query(f"logcat -S -b {','.join(buffers)}", partial(parse_counts, buffers))


def sizes_of(*buffers: str) -> Query[Mapping[str, Size]]:
    return Query(f"logcat -g -b {','.join(buffers)}", partial(parse_sizes, buffers))


OLDEST = Query(
    "; ".join(f"logcat -B -d -b {buffer} | head -c {HEADER_SIZE}" for buffer in FOLLOWED),
    parse_oldest,
    transcript=lambda headers: "".join(f"{name}: {header.hex()}\n" for name, header in headers.items()),
)
LOGD_START = Query(
    "cat /proc/uptime"
    + "".join(f" /proc/$(pidof {n})/stat" for n in ("logd", "servicemanager", "system_server")),
    parse_logd_start,
    exit_codes=(0, 1),
)

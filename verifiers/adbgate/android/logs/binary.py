"""Decodes log records as `logcat -B` passes them on. Unlike logcat's text, they keep each tag exact."""

import re
import struct
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from adbgate._util.text import decode, quote
from adbgate.android.logs.text import LogRecord
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query
from adbgate.timestamps import SECOND

BUFFERS = ("main", "radio", "events", "system", "crash", "stats", "security", "kernel")
"""By the number that logd gives each."""

KNOWN_EVENTS = {1003: "auditd", 1006: "liblog", 2802: "watchdog", 30008: "am_anr", 30039: "am_crash"}
"""The events that adbgate's own checks read. Their numbers are the same in every release."""

# The payload's length, the header's length, pid, tid, seconds, nanoseconds, buffer and uid.
_HEADER = struct.Struct("<HHiIIIII")
_OUTLINE = struct.Struct("<HH16xI")
_STAMP = struct.Struct("<12xII")
HEADER_SIZE = _HEADER.size
_LONGEST_HEADER = 100
_BUFFER_COUNT = len(BUFFERS)
_EVENTS = BUFFERS.index("events")
KERNEL = BUFFERS.index("kernel")
_PRIORITIES = "??VDIWEFS"
_NUMBERS = {0: struct.Struct("<i"), 1: struct.Struct("<q"), 4: struct.Struct("<f")}
_STRING, _LIST = 2, 3


@dataclass(frozen=True)
class Records:
    """Whole records, end to end. Only their headers have been read."""

    data: bytes
    starts: "array[int]"
    buffers: bytes
    """The number of each record's buffer."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> bytes:
        start = self.starts[index]
        length, header, _ = _OUTLINE.unpack_from(self.data, start)
        return self.data[start : start + header + length]

    def as_list(self) -> list[bytes]:
        return [self[index] for index in range(len(self))]

    def holding(self, needles: Collection[bytes], *, any_case: bool = False) -> Sequence[int]:
        """Return the indexes of the records that hold one of these byte strings. With none, return all."""
        if not needles:
            return range(len(self))
        found, data = set(), self.data.lower() if any_case else self.data
        for needle in needles:
            at = data.find(needle)
            while at >= 0:
                after = bisect_right(self.starts, at)
                found.add(after - 1)
                at = data.find(needle, self.starts[after]) if after < len(self) else -1
        return sorted(found)

    def index_of(self, beginning: bytes) -> int | None:
        """Return the index of the first record that begins with these bytes, or None."""
        at = self.data.find(beginning)
        while at >= 0:
            index = bisect_right(self.starts, at) - 1
            if self.starts[index] == at:
                return index
            at = self.data.find(beginning, at + 1)
        return None


def split_records(data: bytes) -> tuple[Records, bytes]:
    """Split bytes into the whole records, and the start of one that is cut short."""
    starts, buffers, at, size = array("I"), bytearray(), 0, len(data)
    while at + HEADER_SIZE <= size:
        length, header, buffer = _OUTLINE.unpack_from(data, at)
        if not (HEADER_SIZE <= header <= _LONGEST_HEADER and buffer < _BUFFER_COUNT):
            raise Garbled(f"expected a log record, got {quote(decode(data[at : at + 120]))}")
        end = at + header + length
        if end > size:
            break
        starts.append(at)
        buffers.append(buffer)
        at = end
    return Records(data[:at], starts, bytes(buffers)), data[at:]


def parse_whole_records(answer: Answer) -> Records:
    records, rest = split_records(answer.stdout_bytes)
    if rest:
        raise Garbled(f"the log ends in the middle of a record: {quote(decode(rest[:120]))}")
    return records


def buffer_of(record: bytes) -> str:
    """Return the name of a record's buffer. The header alone is enough."""
    return BUFFERS[_OUTLINE.unpack_from(record)[2]]


def time_of(record: bytes) -> int:
    """Return a record's stamp, in nanoseconds. The header alone is enough."""
    seconds, nanoseconds = _STAMP.unpack_from(record)
    return int(seconds * SECOND + nanoseconds)


def event_needle(name: str) -> bytes:
    """Return bytes that every record of a known event holds."""
    return next(number for number, known in KNOWN_EVENTS.items() if known == name).to_bytes(4, "little")


def lines_of(record: bytes) -> Iterator[LogRecord]:
    """Yield each line of a record. An unknown event has its number for a tag, as in `[2718]`."""
    _, header, pid, _, seconds, nanoseconds, buffer, _ = _HEADER.unpack_from(record)
    priority, tag, message = (_event if buffer == _EVENTS else _text)(record[header:])
    for line in message.removesuffix("\n").split("\n"):
        yield LogRecord(seconds * SECOND + nanoseconds, pid, priority, tag, line)


def _text(payload: bytes) -> tuple[str, str, str]:
    """Return a text record's priority, tag and message. Any app can write one, so none is an error."""
    tag, _, message = payload[1:].partition(b"\0")
    priority = _PRIORITIES[payload[0]] if payload and payload[0] < len(_PRIORITIES) else "?"
    return priority, decode(tag), decode(message.partition(b"\0")[0])


def _event(payload: bytes) -> tuple[str, str, str]:
    number = int.from_bytes(payload[:4], "little")
    try:
        message = _value(payload, 4)[0] if payload[4:] else ""
    except (ValueError, IndexError, struct.error, RecursionError):
        message = decode(payload[4:])
    return "I", KNOWN_EVENTS.get(number, f"[{number}]"), message


def _value(payload: bytes, at: int) -> tuple[str, int]:
    """Return an event's value as logcat would print it, and the offset at which it ends."""
    kind, at = payload[at], at + 1
    form = _NUMBERS.get(kind)
    if form:
        (number,) = form.unpack_from(payload, at)
        return f"{number:f}" if isinstance(number, float) else str(number), at + form.size
    if kind == _STRING:
        end = at + 4 + int.from_bytes(payload[at : at + 4], "little")
        return decode(payload[at + 4 : end]), end
    if kind != _LIST:
        raise ValueError(f"an event has no value of type {kind}")
    count, at, items = payload[at], at + 1, []
    for _ in range(count):
        item, at = _value(payload, at)
        items.append(item)
    return f"[{','.join(items)}]", at


def parse_event_names(answer: Answer) -> Mapping[str, str]:
    """Return each event's name, by the tag that `lines_of` gives it."""
    rows = (re.match(r"([0-9]{1,10})\s+(\w+)", line) for line in answer.lines())
    names = {f"[{row[1]}]": row[2] for row in rows if row}
    if not names or not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"expected the numbers and names of events, got {answer.complaint()}")
    return names


EVENT_NAMES = Query("cat /system/etc/event-log-tags", parse_event_names)

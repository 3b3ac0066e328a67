"""Log records as `logcat -B` passes them on. Unlike its text, they keep each tag exact."""

import re
import struct
from collections.abc import Iterator, Mapping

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
_LONGEST_HEADER = 100
_EVENTS = BUFFERS.index("events")
_PRIORITIES = "??VDIWEFS"
_NUMBERS = {0: struct.Struct("<i"), 1: struct.Struct("<q"), 4: struct.Struct("<f")}
_STRING, _LIST = 2, 3
_DEEPEST_LIST = 16


def parse_binary_log(answer: Answer) -> Iterator[LogRecord]:
    """An event that is not among the known ones has its number for a tag, as in `[2718]`."""
    data, at = answer.stdout_bytes, 0
    while at < len(data):
        if len(data) - at < _HEADER.size:
            raise Garbled(f"expected a log record, got {quote(decode(data[at:]))}")
        length, header, pid, _, seconds, nanoseconds, buffer, _ = _HEADER.unpack_from(data, at)
        if not (_HEADER.size <= header <= _LONGEST_HEADER and buffer < len(BUFFERS)):
            raise Garbled(f"expected a log record, got {quote(decode(data[at : at + 120]))}")
        start, at = at + header, at + header + length
        if at > len(data):
            raise Garbled("the log ends in the middle of a record")
        priority, tag, message = (_event if buffer == _EVENTS else _text)(data[start:at])
        for line in message.removesuffix("\n").split("\n"):
            yield LogRecord(seconds * SECOND + nanoseconds, pid, priority, tag, line)


def _text(payload: bytes) -> tuple[str, str, str]:
    """A priority, a tag and a message. Any app can write these, so no payload is an error."""
    tag, _, message = payload[1:].partition(b"\0")
    priority = _PRIORITIES[payload[0]] if payload and payload[0] < len(_PRIORITIES) else "?"
    return priority, decode(tag), decode(message.partition(b"\0")[0])


def _event(payload: bytes) -> tuple[str, str, str]:
    number = int.from_bytes(payload[:4], "little")
    try:
        message = _value(payload, 4, 0)[0] if payload[4:] else ""
    except (ValueError, IndexError, struct.error):
        message = decode(payload[4:])
    return "I", KNOWN_EVENTS.get(number, f"[{number}]"), message


def _value(payload: bytes, at: int, depth: int) -> tuple[str, int]:
    """An event's value as logcat would print it, and where it ends."""
    kind, at = payload[at], at + 1
    if form := _NUMBERS.get(kind):
        (number,) = form.unpack_from(payload, at)
        return f"{number:f}" if isinstance(number, float) else str(number), at + form.size
    if kind == _STRING:
        end = at + 4 + int.from_bytes(payload[at : at + 4], "little")
        return decode(payload[at + 4 : end]), end
    if kind != _LIST or depth == _DEEPEST_LIST:
        raise ValueError(f"an event has no value of type {kind}")
    count, at, items = payload[at], at + 1, []
    for _ in range(count):
        item, at = _value(payload, at, depth + 1)
        items.append(item)
    return f"[{','.join(items)}]", at


def parse_event_names(answer: Answer) -> Mapping[str, str]:
    """By the tag that `parse_binary_log` gives an event, its name."""
    rows = (re.match(r"([0-9]{1,10})\s+(\w+)", line) for line in answer.lines())
    names = {f"[{row[1]}]": row[2] for row in rows if row}
    if not names or not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"expected the numbers and names of events, got {answer.complaint()}")
    return names


EVENT_NAMES = Query("cat /system/etc/event-log-tags", parse_event_names)

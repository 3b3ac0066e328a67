"""Parses and formats log records as logcat prints them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adbgate._util.text import quote, visible
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer
from adbgate.timestamps import format_epoch, parse_epoch

TAG_WIDTH = 8
"""liblog pads a shorter tag to this, so a colon that comes earlier is part of the tag."""

_LONGEST_TAG = 127
_DIVIDER = re.compile(r"--------- (beginning of|switch to) [a-z]+")
_STAMPED = re.compile(r" *([0-9]{1,19}\.[0-9]{1,9})(?:[ \t]++(.*))?", re.DOTALL)
_WRITER = re.compile(r"([0-9]{1,10}) +[0-9]{1,10} ([A-Z?])(?: (.*))?", re.DOTALL)
_TAG_END = re.compile(r":(?: |\Z)")


class LogRecord(NamedTuple):
    """One line of a record's message."""

    time_ns: int
    pid: int
    """0, with an empty priority and tag, when only the timestamp could be read."""
    priority: str
    tag: str
    message: str


def printed(line: LogRecord) -> str:
    """Format a line for a report."""
    return visible(
        f"{format_epoch(line.time_ns):<20} {line.pid:>5} {line.priority} {line.tag}: {line.message}"
    )


def dump_command(buffers: str) -> str:
    """Return the command that prints these buffers as text.

    It names the base format and a filter, or the device's environment would choose them. There is no -T: logd
    drops a record made exactly at that time, and hides all if it is in the future.
    """
    return f"logcat -b {buffers} -d -v threadtime,epoch,nsec,printable '*:V'"


def parse_records(answer: Answer, tag_width: int = 0) -> Iterator[LogRecord]:
    """Yield the lines of logcat's text.

    A tag ends at the first colon and space from `tag_width` on, or else at the first of all.
    """
    if answer.stdout_bytes and not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"the log ends in the middle of a line: {quote(answer.stdout[-80:])}")
    for time_ns, text in _stamped_texts(answer):
        writer = _WRITER.fullmatch(text)
        rest = (writer and writer[3]) or ""
        end = _TAG_END.search(rest, tag_width, _LONGEST_TAG + 2) or _TAG_END.search(rest, 0, _LONGEST_TAG + 2)
        if writer and end:
            yield LogRecord(
                time_ns, int(writer[1]), writer[2], rest[: end.start()].rstrip(" "), rest[end.end() :]
            )
        else:
            yield LogRecord(time_ns, 0, "", "", text)


def _stamped_texts(answer: Answer) -> Iterator[tuple[int, str]]:
    """Yield each timestamp, and what follows it. A tag is not escaped, so it can run over several lines."""
    time_ns, text = None, ""
    for line in answer.lines():
        stamped = _STAMPED.fullmatch(line)
        if stamped:
            if time_ns is not None:
                yield time_ns, text
            time_ns, text = parse_epoch(stamped[1]), stamped[2] or ""
        elif _is_inside_a_tag(text):
            text += "\n" + line
        elif not _DIVIDER.fullmatch(line):
            raise Garbled(f"expected a log record, got {quote(line)}")
    if time_ns is not None:
        yield time_ns, text


def _is_inside_a_tag(text: str) -> bool:
    """Return whether a record's text so far ends before its tag does."""
    return len(text) < _LONGEST_TAG and bool(_WRITER.fullmatch(text)) and not _TAG_END.search(text)

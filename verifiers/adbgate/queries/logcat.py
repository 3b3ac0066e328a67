"""Log records."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adbgate.errors import Garbled
from adbgate.queries.query import Answer, Query
from adbgate.text import quote
from adbgate.timestamps import parse_epoch

_DIVIDER = re.compile(r"--------- (beginning of|switch to) [a-z]+")
_STAMPED = re.compile(r" *([0-9]{1,19}\.[0-9]{1,9})(?:[ \t]++(.*))?", re.DOTALL)
_FIELDS = re.compile(r"([0-9]{1,10}) +[0-9]{1,10} ([A-Z?]) (.{0,127}?):(?: (.*))?", re.DOTALL)
_ECHOES = ("adbd service requested ", "service requested ", "in ShellService: ")


class LogRecord(NamedTuple):
    time_ns: int
    pid: int
    """0, with an empty priority and tag, when only the timestamp could be read."""
    priority: str
    tag: str
    message: str


def dump_command(buffers: str) -> str:
    """Names the base format and a filter, or the device's environment would choose them.

    There is no -T: logd drops a record made exactly at that time, and hides all if it is in the future.
    """
    return f"logcat -b {buffers} -d -v threadtime,epoch,nsec,printable '*:V'"


def parse_records(answer: Answer) -> Iterator[LogRecord]:
    if answer.stdout_bytes and not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"the log ends in the middle of a line: {quote(answer.stdout[-80:])}")
    for line in answer.lines():
        if stamped := _STAMPED.fullmatch(line):
            time_ns, rest = parse_epoch(stamped[1]), stamped[2] or ""
            if fields := _FIELDS.fullmatch(rest):
                yield LogRecord(time_ns, int(fields[1]), fields[2], fields[3].rstrip(" "), fields[4] or "")
            else:
                yield LogRecord(time_ns, 0, "", "", rest)
        elif not _DIVIDER.fullmatch(line):
            raise Garbled(f"expected a log record, got {quote(line)}")


def parse_log(answer: Answer) -> tuple[LogRecord, ...]:
    """Leaves out adbd's account of each command, where a check would find its own words."""
    records = []
    echo = None
    for record in parse_records(answer):
        # The further lines of a command share the stamp of its first.
        stamp = (record.time_ns, record.pid)
        if record.tag == "adbd" and (stamp == echo or record.message.startswith(_ECHOES)):
            echo = stamp
        else:
            records.append(record)
    return tuple(records)


def log_of(buffers: str) -> Query[tuple[LogRecord, ...]]:
    return Query(dump_command(buffers), parse_log)


SYSTEM_LOG = log_of("events,main,system")

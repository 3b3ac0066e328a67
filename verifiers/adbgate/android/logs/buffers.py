"""Reads whole log buffers."""

from collections.abc import Iterable, Sequence

from adbgate.android.logs.binary import parse_binary_log
from adbgate.android.logs.text import TAG_WIDTH, LogRecord, dump_command, parse_records
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.timestamps import format_epoch

SYSTEM_BUFFERS = "events,main,system"
SHOW_SYSTEM_LOG = dump_command(SYSTEM_BUFFERS)
LOG_LIMIT = 512 * 2**20
"""logd compresses its buffers, so after `logcat -G 16M` they hold far more than other answers may."""

_LINES_IN_EVIDENCE = 200
_ECHOES = ("adbd service requested ", "service requested ", "in ShellService: ")


def log_query(buffers: str = SYSTEM_BUFFERS) -> Query[tuple[LogRecord, ...]]:
    return Query(f"logcat -b {buffers} -d -B", _parse_binary, limit=LOG_LIMIT, transcript=_last_lines)


def read_log(probe: Probe, buffers: str = SYSTEM_BUFFERS) -> Sequence[LogRecord]:
    binary = log_query(buffers)
    # A recording made by 0.1.0 holds the log as text.
    return probe.ask(binary if probe.can_ask(binary) else Query(dump_command(buffers), _parse_text))


def _parse_binary(answer: Answer) -> tuple[LogRecord, ...]:
    return _without_echoes(parse_binary_log(answer))


def _parse_text(answer: Answer) -> tuple[LogRecord, ...]:
    """logcat's `printable` doubles each backslash."""
    records = parse_records(answer, TAG_WIDTH)
    return _without_echoes(
        record._replace(message=record.message.replace("\\\\", "\\")) for record in records
    )


def _without_echoes(records: Iterable[LogRecord]) -> tuple[LogRecord, ...]:
    """Leaves out adbd's account of each command, where a check would find its own words."""
    kept = []
    echo = None
    for record in records:
        # The further lines of a command share the stamp of its first.
        stamp = (record.time_ns, record.pid)
        if record.tag == "adbd" and (stamp == echo or record.message.startswith(_ECHOES)):
            echo = stamp
        else:
            kept.append(record)
    return tuple(kept)


def _last_lines(records: Sequence[LogRecord]) -> str:
    return "".join(
        f"{format_epoch(record.time_ns)} {record.pid} {record.priority} {record.tag}: {record.message}\n"
        for record in records[-_LINES_IN_EVIDENCE:]
    )

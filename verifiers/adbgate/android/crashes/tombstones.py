"""The files that native crashes leave."""

import re
import shlex
from contextlib import suppress
from datetime import datetime

from adbgate._util.text import quote
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query
from adbgate.timestamps import SECOND

FOLDER = "/data/tombstones/"

_ROW = re.compile(r"\S{10,11} +(?:\S+ +){3}([0-9]+) +([0-9-]{10} [0-9:]{8})\.([0-9]{9}) ([+-][0-9]{4}) (.+)")
_NAME = re.compile(r"tombstone_[0-9]{1,9}(\.pb)?")
_VICTIM = re.compile(r"pid: [0-9]+, .{0,200}?>>> (.{1,500}) <<<")
_TIMESTAMP = re.compile(r"Timestamp: ([0-9-]{10} [0-9:]{8})(?:\.([0-9]{9}))?([+-][0-9]{4})")
_REFUSALS = ("Permission denied", "No such file or directory")


def parse_tombstones(answer: Answer) -> dict[str, int] | str:
    """Return when each tombstone was written, or why the folder cannot be listed."""
    refusal = next((words for words in _REFUSALS if words in answer.stderr), "")
    if refusal:
        return refusal
    lines = answer.lines()
    if answer.exit_code or not re.fullmatch(r"total [0-9]+", next(lines, "")):
        raise Garbled(f"expected a listing of {FOLDER}, got {answer.complaint()}")
    if not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"the listing of {FOLDER} is cut short")
    written: dict[str, int] = {}
    for line in lines:
        row = _ROW.fullmatch(line)
        if not row:
            raise Garbled(f"expected a file and its time, got {quote(line)}")
        try:
            time_ns = _epoch_ns(row[2], row[3], row[4])
        except ValueError:
            raise Garbled(f"expected a date, got {quote(line)}") from None
        # Uninstalling an app empties the .pb files of its old crashes, which gives them a new time.
        if _NAME.fullmatch(row[5]) and (int(row[1]) or not row[5].endswith(".pb")):
            name = row[5].removesuffix(".pb")
            written[name] = max(written.get(name, 0), time_ns)
    return written


def parse_victim(answer: Answer) -> str:
    """Return the process that a tombstone is of, or "" when it cannot be read."""
    return next((victim[1] for line in answer.lines() if (victim := _VICTIM.fullmatch(line))), "")


def crash_time(answer: Answer) -> int | None:
    """Return when a tombstone says that its process crashed, or None if it does not say."""
    for line in answer.lines():
        stamp = _TIMESTAMP.fullmatch(line)
        if stamp:
            with suppress(ValueError):
                # Without a fraction, the end of the second keeps a crash in its window.
                return _epoch_ns(stamp[1], stamp[2] or "9" * 9, stamp[3])
    return None


def _epoch_ns(local_time: str, nanoseconds: str, zone: str) -> int:
    seconds = int(datetime.strptime(local_time + zone, "%Y-%m-%d %H:%M:%S%z").timestamp())
    return seconds * SECOND + int(nanoseconds)


TOMBSTONES = Query(f"ls -ll {FOLDER}", parse_tombstones, exit_codes=(0, 1))


def victim_of(name: str) -> Query[str]:
    return Query(shlex.join(["head", "-n", "30", FOLDER + name]), parse_victim, exit_codes=(0, 1))

"""The files that native crashes leave."""

import re
import shlex
from datetime import datetime

from adbgate.errors import Garbled
from adbgate.queries.query import Answer, Query
from adbgate.text import quote
from adbgate.timestamps import SECOND

FOLDER = "/data/tombstones/"

_ROW = re.compile(r"\S{10,11} +(?:\S+ +){4}([0-9-]{10} [0-9:]{8})\.([0-9]{9}) ([+-][0-9]{4}) (.+)")
_NAME = re.compile(r"tombstone_[0-9]{1,9}(\.pb)?")
_VICTIM = re.compile(r"pid: [0-9]+, .{0,200}?>>> (.{1,500}) <<<")
_REFUSALS = ("Permission denied", "No such file or directory")


def parse_tombstones(answer: Answer) -> dict[str, int] | str:
    """When each was written, or why the folder cannot be listed."""
    if refusal := next((words for words in _REFUSALS if words in answer.stderr), ""):
        return refusal
    lines = answer.lines()
    if answer.exit_code or not re.fullmatch(r"total [0-9]+", next(lines, "")):
        raise Garbled(f"expected a listing of {FOLDER}, got {answer.complaint()}")
    if not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled(f"the listing of {FOLDER} is cut short")
    written: dict[str, int] = {}
    for line in lines:
        if not (row := _ROW.fullmatch(line)):
            raise Garbled(f"expected a file and its time, got {quote(line)}")
        try:
            seconds = int(datetime.strptime(row[1] + row[3], "%Y-%m-%d %H:%M:%S%z").timestamp())
        except ValueError:
            raise Garbled(f"expected a date, got {quote(line)}") from None
        if _NAME.fullmatch(row[4]):
            name = row[4].removesuffix(".pb")
            written[name] = max(written.get(name, 0), seconds * SECOND + int(row[2]))
    return written


def parse_victim(answer: Answer) -> str:
    """The process that a tombstone is of, or "" when it cannot be read."""
    return next((victim[1] for line in answer.lines() if (victim := _VICTIM.fullmatch(line))), "")


TOMBSTONES = Query(f"ls -ll {FOLDER}", parse_tombstones, exit_codes=(0, 1))


def victim_of(name: str) -> Query[str]:
    return Query(shlex.join(["head", "-n", "30", FOLDER + name]), parse_victim, exit_codes=(0, 1))

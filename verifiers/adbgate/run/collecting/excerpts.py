"""The few lines of the log that the page shows under a failure."""

from collections.abc import Iterator, Sequence
from itertools import islice

from adbgate._util.text import shorten
from adbgate.android.logs.binary import lines_of
from adbgate.android.logs.search import Search
from adbgate.android.logs.text import LogRecord
from adbgate.run.collecting.window_log import Part, WindowLog
from adbgate.session.failures import Suspect

LINES_BEFORE = 30
LINES_AFTER = 10
LONGEST_LINE = 300

_ANYONE = Suspect()
_MOST_DECODED = 20_000
"""The bytes of a pid also turn up in records of other processes."""


def excerpt(log: WindowLog, suspect: Suspect, position: int) -> list[str]:
    """Return the suspect's lines around a position, and those that name it. With none, every process's."""
    lines = _around(log, suspect, position) or _around(log, _ANYONE, position)
    return [shorten(log.printed(line), LONGEST_LINE) for line in lines]


def _around(log: WindowLog, suspect: Suspect, position: int) -> list[LogRecord]:
    # In another boot the same pid is another process.
    boot = next((part for part in log.parts if part.end > position), log.parts[-1]).store
    parts = [part for part in log.parts if part.store is boot]
    earlier = _lines(parts, suspect, range(log.start, position), -1)
    later = _lines(parts, suspect, range(max(position, log.start), log.end), 1)
    return [*[*islice(earlier, LINES_BEFORE)][::-1], *islice(later, LINES_AFTER)]


def _lines(parts: Sequence[Part], suspect: Suspect, positions: range, step: int) -> Iterator[LogRecord]:
    """Yield the suspect's lines among these positions. With a `step` of -1, the newest comes first."""
    words = suspect.words or suspect.process.rpartition("/")[2]
    needles = [words.encode(errors="replace")] if words else []
    if 0 < suspect.pid < 2**31:
        needles.append(suspect.pid.to_bytes(4, "little"))
    likely = (
        records[index]
        for part in parts[::step]
        if part.first < positions.stop and positions.start < part.end
        for records in [part.read()]
        for index in records.holding(needles)[::step]
        if part.first + index in positions
    )
    for record in islice(likely, _MOST_DECODED):
        for line in [*Search().among(lines_of(record))][::step]:
            is_named = bool(words) and (words in line.tag or words in line.message)
            if not needles or is_named or 0 < suspect.pid == line.pid:
                yield line

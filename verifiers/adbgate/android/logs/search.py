"""Picks lines out of binary records, decoding as few of those as it can."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from adbgate.android.logs.binary import BUFFERS, KERNEL, Records, lines_of
from adbgate.android.logs.text import LogRecord

_ECHOES = ("adbd service requested ", "service requested ", "in ShellService: ")
_PLAIN_START = re.compile(r"\^?((?:[A-Za-z0-9 _:=,/-](?![?*{]))*)")


@dataclass(frozen=True)
class Search:
    """Which lines of the log are wanted."""

    buffers: tuple[str, ...] = BUFFERS
    needles: tuple[bytes, ...] = ()
    """A record that can have a hit holds one of these. With none, any record can."""
    pattern: re.Pattern[str] | None = None
    """What a line's message must match."""
    pids: frozenset[int] = frozenset()
    """With none, any process's lines."""

    def hits(self, records: Records) -> Iterator[tuple[int, LogRecord]]:
        """Yield each wanted line, with the index of its record."""
        numbers = {BUFFERS.index(buffer) for buffer in self.buffers}
        for index in records.holding(self.needles):
            if records.buffers[index] in numbers:
                for line in self.among(lines_of(records[index]), kernel=records.buffers[index] == KERNEL):
                    yield index, line

    def among(self, lines: Iterable[LogRecord], *, kernel: bool = False) -> Iterator[LogRecord]:
        """Yield the wanted ones of these lines.

        adbd logs each command that it runs. Those lines are left out, or a check would find its own words.
        """
        echo = None
        for line in lines:
            # The further lines of a command share the stamp of its first.
            if line.tag == "adbd" and ((line.time_ns, line.pid) == echo or line.message.startswith(_ECHOES)):
                echo = line.time_ns, line.pid
            elif self._matches(line, kernel) and (not self.pids or line.pid in self.pids):
                yield line

    def _matches(self, line: LogRecord, kernel: bool) -> bool:
        if not self.pattern or self.pattern.search(line.message):
            return True
        # logd makes a tag of the words before a kernel line's colon, as in "BUG: scheduling while atomic".
        return bool(kernel and line.tag and self.pattern.search(f"{line.tag}: {line.message}"))


def needles_for(pattern: str, tag: str | None, buffers: Collection[str]) -> tuple[bytes, ...]:
    """Return bytes that every matching record holds, if any are known.

    That is the tag, or the plain words with which every match starts, whichever is longer.
    """
    # An event holds its tag and its numbers in binary, and a kernel line is cut in two at its colon.
    if "events" in buffers or "kernel" in buffers:
        return ()
    start = _PLAIN_START.match(pattern)
    words = start[1] if start and "|" not in pattern else ""
    # A byte that is not UTF-8 is shown as an escape, which is not in the record.
    longest = max(words, tag if tag and "\\" not in tag else "", key=len)
    return (longest.encode(),) if longest else ()

"""Picks lines out of binary records, decoding as few of those as it can."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from adbgate.android.logs.binary import BUFFERS, KERNEL, Records, lines_of
from adbgate.android.logs.text import LogRecord

_ECHOES = ("adbd service requested ", "service requested ", "in ShellService: ")
NOT_PLAIN_TEXT = frozenset({"events", "kernel"})
"""An event holds its tag and its numbers in binary, and a kernel line is cut in two at its colon."""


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
    any_case: bool = False
    """The needles are in lower case, and also stand for capitals."""

    def hits(self, records: Records) -> Iterator[tuple[int, LogRecord]]:
        """Yield each wanted line, with the index of its record."""
        numbers = {BUFFERS.index(buffer) for buffer in self.buffers}
        for index in records.holding(self.needles, any_case=self.any_case):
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


def search_for(pattern: re.Pattern[str], tag: str | None, buffers: Collection[str]) -> Search:
    """Return a search for a pattern. Its needles are the tag or its own plain text, whichever is longer.

    It may also find lines of other tags.
    """
    from adbgate._util.patterns import plain_parts

    # A byte that is not UTF-8 is shown as an escape, which is not in the record.
    of_the_tag = [tag if tag and "\\" not in tag else ""]
    words = max(plain_parts(pattern), of_the_tag, key=lambda parts: min(map(len, parts)))
    any_case = bool(pattern.flags & re.IGNORECASE)
    needles = tuple(word.encode().lower() if any_case else word.encode() for word in words)
    has_needles = all(needles) and NOT_PLAIN_TEXT.isdisjoint(buffers)
    return Search(tuple(buffers), needles if has_needles else (), pattern, any_case=any_case)

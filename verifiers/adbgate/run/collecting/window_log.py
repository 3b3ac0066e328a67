"""The log of a device's window, from its stream or from one dump, and its text."""

import tempfile
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import IO

from adbgate._util.stored import too_large
from adbgate._util.text import counted
from adbgate.android.crashes.buffer import Crash, group_crashes
from adbgate.android.logs.binary import BUFFERS, Records, lines_of, split_records, time_of
from adbgate.android.logs.follower import FOLLOW
from adbgate.android.logs.search import Search
from adbgate.android.logs.store import Block, RecordStore
from adbgate.android.logs.stream import BootLog
from adbgate.android.logs.text import LogRecord, printed
from adbgate.model.errors import Garbled
from adbgate.run.collecting.asking import Asker
from adbgate.session.staging import LeftOut, Staged, stage

TEXT_LIMIT = 16 * 2**20
DUMP_LIMIT = 256 * 2**20

_DUMP = f"{FOLLOW} -d"
_KERNEL, _CRASH = BUFFERS.index("kernel"), BUFFERS.index("crash")
_RECORDS_AT_ONCE = 200
"""The limit cuts the log in steps of this many."""
_ROOM_FOR_MARKS = 100


@dataclass(frozen=True)
class Part:
    """A block of one boot's records. A position counts on through all boots."""

    store: RecordStore
    block: Block
    first: int

    @property
    def end(self) -> int:
        return self.first + self.block.count

    def read(self) -> Records:
        return self.store.read(self.block)


class WindowLog:
    def __init__(self, stores: Sequence[RecordStore], since_ns: int | None, lacks: list[str]) -> None:
        self.lacks = lacks
        """Why it is not all that the device logged."""
        self.event_names: Mapping[str, str] = {}
        self.parts: list[Part] = []
        self.end = 0
        for store in stores:
            self.parts += (Part(store, one, self.end + one.first) for one in store.blocks(0, store.count))
            self.end += store.count
        self._last_stamps = [next(_stamps(part.read(), backwards=True), (0, 0))[1] for part in self.parts]
        self.start = 0 if since_ns is None else self.position_at(since_ns)

    @classmethod
    def streamed(cls, boots: Sequence[BootLog], since_ns: int | None) -> "WindowLog":
        lost = {
            buffer: None
            for boot in boots
            for catch_up in boot.catch_ups
            for buffer, loss in catch_up.losses.items()
            if catch_up.number or loss.reaches(since_ns)
        }
        lacks = [f"the device has lost records of {', '.join(lost)}"] if lost else []
        log = cls([boot.store for boot in boots], since_ns, lacks)
        # What came during the run is in the window, whatever the clock did.
        log.start = min([log.start, *(catch_up.position for catch_up in boots[0].catch_ups[:1])])
        return log

    @classmethod
    def dumped(cls, asker: Asker, since_ns: int | None, cleanup: ExitStack) -> "WindowLog":
        """Read the log from one dump. One that breaks off is kept as far as it came."""
        store, rest, size, lacks = cleanup.enter_context(closing(RecordStore())), b"", 0, []
        try:
            for piece in asker.output_of(_DUMP):
                records, rest = split_records(rest + piece)
                store.add(records)
                size += len(piece)
                if size > DUMP_LIMIT:
                    raise LeftOut(f"it {too_large(DUMP_LIMIT)}")
            if rest:
                raise LeftOut("the last record is cut short")
        except (LeftOut, Garbled) as error:
            if not store.count:
                raise
            lacks.append(f"its end did not come: {error}")
        return cls([store], since_ns, lacks)

    def position_at(self, time_ns: int) -> int:
        """Return the position of the first record from this time on."""
        for part, last_ns in zip(self.parts, self._last_stamps, strict=True):
            if last_ns >= time_ns:
                return part.first + next(n for n, stamp in _stamps(part.read()) if stamp >= time_ns)
        return self.end

    def crashes(self) -> tuple[Crash, ...]:
        return group_crashes(self._crash_lines())

    def _crash_lines(self) -> Iterator[LogRecord]:
        search = Search(("crash",))
        for part in self.parts:
            if part.end > self.start and _CRASH in (records := part.read()).buffers:
                yield from (line for index, line in search.hits(records) if part.first + index >= self.start)

    def printed(self, line: LogRecord) -> str:
        name = self.event_names.get(line.tag)
        return printed(line._replace(tag=name) if name else line)

    def as_text(self, title: str, failures: Collection[int], asker: Asker) -> Staged:
        """Stage the log as text. Past the limit on size or time, keep what is nearest to the failures."""
        if self.start >= self.end:
            raise LeftOut("the window holds no record")
        steps = [
            (part, first)
            for part in self.parts
            for first in range(max(part.first, self.start), part.end, _RECORDS_AT_ONCE)
        ]
        anchors, room, why = sorted(failures), TEXT_LIMIT, ""
        places: dict[int, tuple[int, int]] = {}
        read = lru_cache(maxsize=4)(Part.read)
        with tempfile.TemporaryFile() as scratch:
            for part, first in sorted(steps, key=lambda step: _distance(step[1], anchors)):
                text = asker.masks.apply_to_bytes(self._text_of(read(part), first - part.first))
                room -= len(text) + _ROOM_FOR_MARKS
                if room < 0:
                    why = f"the text {too_large(TEXT_LIMIT)}"
                elif asker.is_late and places:
                    why = asker.too_late
                if why:
                    self.lacks.append(f"{why}, so only the lines nearest to the failures are kept")
                    break
                places[first] = scratch.tell(), scratch.write(text)

            return stage(_in_order(steps, places, scratch), "log.txt", "log", title, TEXT_LIMIT)

    def _text_of(self, records: Records, start: int) -> bytes:
        indexes = range(start, min(start + _RECORDS_AT_ONCE, len(records)))
        return "".join(f"{self.printed(line)}\n" for n in indexes for line in lines_of(records[n])).encode()


def _in_order(
    steps: Sequence[tuple[Part, int]], places: Mapping[int, tuple[int, int]], texts: IO[bytes]
) -> Iterator[bytes]:
    """Yield each step that is kept, by its offset and size in `places`, and a mark for the others."""
    for number, (_, boot) in enumerate(groupby(steps, lambda step: step[0].store)):
        if number:
            yield b"--------- the device rebooted\n"
        for is_kept, group in groupby(boot, lambda step: step[1] in places):
            if is_kept:
                for offset, size in (places[first] for _, first in group):
                    texts.seek(offset)
                    yield texts.read(size)
            else:
                count = sum(min(_RECORDS_AT_ONCE, part.end - first) for part, first in group)
                yield f"--------- {counted(count, 'record')} left out\n".encode()


def _stamps(records: Records, *, backwards: bool = False) -> Iterator[tuple[int, int]]:
    """Yield each record's index and time, but not the kernel's, which another clock stamps."""
    indexes = range(len(records))[:: -1 if backwards else 1]
    return ((n, time_of(records[n])) for n in indexes if records.buffers[n] != _KERNEL)


def _distance(first: int, anchors: Sequence[int]) -> int:
    """Return how far a step is from the nearest failure. A cause comes before it, so later is farther."""
    later = bisect_left(anchors, first)
    ahead = [anchor - first for anchor in anchors[later : later + 1]]
    behind = [4 * (first - anchor) for anchor in anchors[max(later - 1, 0) : later]]
    return min(ahead + behind)

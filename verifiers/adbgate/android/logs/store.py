"""Keeps the records that one boot has logged, on disk. A record's position is its number, from 0."""

import os
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedRandom
from itertools import groupby

from adbgate.adb.spool import no_room
from adbgate.android.logs.binary import BUFFERS, Records, buffer_of, split_records
from adbgate.model.errors import Garbled, QueryFailed

_JOINED_AT_ONCE = 200
_LARGEST_JOINED = 2**20


@dataclass(frozen=True)
class Block:
    """Records that were added together."""

    first: int
    count: int
    offset: int
    size: int


class RecordStore:
    """One boot's records, in blocks in a temporary file."""

    def __init__(self, earlier: "RecordStore | None" = None) -> None:
        """Open a temporary file, or go on in that of an `earlier` boot: a process may open only so many."""
        self.count = 0
        self.counts: Counter[str] = Counter()
        """By buffer, as are `first` and `newest`."""
        self.first: dict[str, bytes] = {}
        self.newest: dict[str, bytes] = {}
        self._blocks: list[tuple[Block, Counter[str]]] = []
        """Each with the counts before it."""
        self._joined = 0
        """How many of the first blocks have been through `join_blocks`."""
        self._file: BufferedRandom
        try:
            self._file = earlier._file if earlier else tempfile.TemporaryFile()  # noqa: SIM115 (see `close`)
        except OSError as error:
            raise QueryFailed(no_room(error)) from None

    def add(self, records: Records) -> None:
        """Append records. Raise Garbled when the disk is full: the store then lacks records for good."""
        if not records:
            return
        try:
            self._blocks.append((self._write(records, self.count), self.counts.copy()))
        except OSError as error:
            raise Garbled(no_room(error)) from None
        self.count += len(records)
        for number in set(records.buffers):
            self.counts[BUFFERS[number]] += records.buffers.count(number)
            self.first.setdefault(BUFFERS[number], records[records.buffers.find(number)])
            self.newest[BUFFERS[number]] = records[records.buffers.rfind(number)]

    def _write(self, records: Records, first: int) -> Block:
        block = Block(first, len(records), self._file.tell(), len(records.data))
        self._file.writelines((records.data, records.starts, records.buffers))
        self._file.flush()
        return block

    def join_blocks(self) -> bool:
        """Rewrite many small blocks as a few large ones. Return whether there were enough to do so."""
        if len(self._blocks) - self._joined < _JOINED_AT_ONCE:
            return False
        blocks = self._blocks[: self._joined]
        later = self._blocks[self._joined :]
        try:
            for _, listed in groupby(later, lambda each: each[0].offset // _LARGEST_JOINED):
                (block, before), *others = group = list(listed)
                if others:
                    data = b"".join(self.read(one).data for one, _ in group)
                    block = self._write(split_records(data)[0], block.first)
                blocks.append((block, before))
        except OSError:  # On a full disk the small blocks still serve.
            return False
        self._blocks, self._joined = blocks, len(blocks)
        return True

    def blocks(self, start: int, end: int) -> Iterator[Block]:
        """Return the blocks that hold a record from position `start` up to `end`."""
        return (b for b, _ in list(self._blocks) if b.first < end and start < b.first + b.count)

    def read(self, block: Block) -> Records:
        starts, descriptor = array("I"), self._file.fileno()
        index = os.pread(descriptor, block.count * (starts.itemsize + 1), block.offset + block.size)
        starts.frombytes(index[: -block.count])
        return Records(os.pread(descriptor, block.size, block.offset), starts, index[-block.count :])

    def count_before(self, header: bytes) -> int | None:
        """Return how many records of its buffer came before the one with this header, or None if not here."""
        buffer = buffer_of(header)
        if self.first.get(buffer, b"").startswith(header):
            return 0
        for block, before in reversed(self._blocks):
            records = self.read(block)
            index = records.index_of(header)
            if index is not None:
                return before[buffer] + records.buffers.count(BUFFERS.index(buffer), 0, index)
        return None

    def close(self) -> None:
        """Close the file, which discards the records of every boot that shares it."""
        # With the disk full, closing would try to write the rest again.
        self._file.raw.close()

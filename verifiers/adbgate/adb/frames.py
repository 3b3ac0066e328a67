"""Reads the shell v2 stream: frames of one id byte, a little-endian length and a payload."""

import struct
from typing import TYPE_CHECKING

from adbgate.model.errors import QueryFailed

if TYPE_CHECKING:
    from adbgate.adb.batch import Batch

OUTPUT_LIMIT = 64 * 2**20
CLOSE_STDIN = b"\x04\0\0\0\0"

_HEADER = struct.Struct("<BI")
_STDOUT, _STDERR, _EXIT = 1, 2, 3


class ShellStream:
    """A command's output so far. The answer is whole only once `status` is set."""

    def __init__(self, limit: int = OUTPUT_LIMIT, batch: "Batch | None" = None) -> None:
        self.batch = batch
        """The round trip that its command shares with others, if a live device is asked."""
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.status: int | None = None
        self._room = self._limit = limit
        self._header = b""
        self._kind = 0
        self._left = 0

    def began_next_command(self) -> bool:
        """Return whether a further command has begun since the last call. Only a batch has several."""
        return False

    def feed(self, chunk: bytes) -> None:
        at = 0
        while at < len(chunk) and self.status is None:
            piece = chunk[at : at + (self._left or _HEADER.size - len(self._header))]
            at += len(piece)
            if self._left:
                self._take_payload(piece)
            else:
                self._take_header(piece)

    def _take_header(self, piece: bytes) -> None:
        self._header += piece
        if len(self._header) < _HEADER.size:
            return
        self._kind, self._left = _HEADER.unpack(self._header)
        self._header = b""
        if self._kind in (_STDOUT, _STDERR):
            self._room -= self._left
            if self._room < 0:
                raise QueryFailed(f"the answer is longer than the limit of {self._limit / 2**20:g} MiB")
        elif (self._kind, self._left) != (_EXIT, 1):
            raise QueryFailed(f"not a shell v2 frame (id {self._kind}, length {self._left})")

    def _take_payload(self, piece: bytes) -> None:
        self._left -= len(piece)
        if self._kind == _EXIT:
            self.status = piece[0]
        else:
            (self.stdout if self._kind == _STDOUT else self.stderr).extend(piece)

"""Takes in a running command's output as fast as it comes, and keeps it on disk until it is read."""

import os
import socket
import tempfile
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from adbgate._util.background import start_thread
from adbgate._util.clock import steady_time
from adbgate._util.text import decode, shorten
from adbgate.adb.frames import ShellStream
from adbgate.adb.transport import Piece
from adbgate.model.errors import QueryFailed

STREAM_LIMIT = 2**30

_LARGEST_PIECE = 2**20
_PIECE_SECONDS = 0.05
_KEPT_STDERR = 400


def no_room(error: OSError) -> str:
    folder = tempfile.tempdir or "a temporary folder"
    return f"the log cannot be kept in {folder} ({error.strerror}): make room, or set TMPDIR"


@dataclass
class _Unread:
    """A piece in the spool file: its size, and when its first and last bytes arrived."""

    size: int
    began: float
    arrived: float


class Spool:
    """A running command, whose output a thread copies to disk.

    That thread does nothing else: logd drops what a slow reader has not taken, and leaves no sign.
    """

    def __init__(self, connection: socket.socket) -> None:
        """Take over a connection on which a shell v2 command has just been started."""
        try:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by `close`)
        except OSError as error:
            connection.close()
            raise QueryFailed(no_room(error)) from None
        connection.settimeout(None)
        self._connection = connection
        self._began = steady_time()
        self._changed = threading.Condition()
        self._unread: deque[_Unread] = deque()
        self._read_at = 0
        self._end: str | QueryFailed = ""
        self._thread = start_thread(self._copy)

    def read(self, seconds: float) -> Piece:
        with self._changed:
            self._changed.wait_for(lambda: self._unread or self._end, seconds)
            if not self._unread:
                if isinstance(self._end, QueryFailed):
                    raise QueryFailed(self._end.reason)
                return Piece(b"", end=self._end)
            piece = self._unread.popleft()
            data = os.pread(self._file.fileno(), piece.size, self._read_at)
            self._read_at += piece.size
            if not self._unread:
                self._read_at = self._file.seek(0)
                self._file.truncate()
            return Piece(data, piece.arrived)

    def close(self) -> None:
        """Hang up, at which adbd ends the command, and delete the file."""
        self._hang_up()
        self._thread.join()
        self._connection.close()
        self._file.close()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _copy(self) -> None:
        end: str | QueryFailed
        try:
            end = self._copy_until_the_end()
        except QueryFailed as error:
            end = error
        self._hang_up()
        with self._changed:
            self._end = end
            self._changed.notify_all()

    def _copy_until_the_end(self) -> str:
        frames = ShellStream(STREAM_LIMIT)
        while frames.status is None:
            try:
                chunk = self._connection.recv(2**18)
            except OSError as error:
                return f"the connection broke ({error.strerror or error})"
            if not chunk:
                return "the connection closed"
            frames.feed(chunk)
            del frames.stderr[_KEPT_STDERR:]
            if frames.stdout:
                self._keep(frames.stdout)
        said = shorten(" ".join(decode(bytes(frames.stderr)).split()))
        return f"exit status {frames.status}" + (f": {said}" if said else "")

    def _keep(self, output: bytearray) -> None:
        """Move the output to the file, and wake the reader."""
        arrived, size = steady_time() - self._began, len(output)
        with self._changed:
            try:
                while output:
                    del output[: self._file.write(output)]
            except OSError as error:
                raise QueryFailed(no_room(error)) from None
            last = self._unread[-1] if self._unread else None
            if last and last.size + size <= _LARGEST_PIECE and arrived - last.began <= _PIECE_SECONDS:
                last.size, last.arrived = last.size + size, arrived
            else:
                self._unread.append(_Unread(size, arrived, arrived))
            self._changed.notify_all()

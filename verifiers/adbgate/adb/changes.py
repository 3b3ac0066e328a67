"""The requests that change a device. None proves its effect: their callers in android/ look afterwards."""

import os
import stat
import struct
from contextlib import suppress
from typing import BinaryIO

from adbgate._util.text import decode
from adbgate.adb.transport import Transport
from adbgate.model.errors import QueryFailed

_CHUNK = 64 * 1024
_LONGEST_TEXT = 4096
_HEADER = struct.Struct("<4sI")


def ask_for_root(transport: Transport, timeout: float) -> str:
    """What adbd said. It may be nothing, since a restart cuts the connection."""
    said = b""
    with transport.service("root:", timeout) as connection, suppress(ConnectionError):
        while len(said) < _LONGEST_TEXT and (chunk := connection.recv(_LONGEST_TEXT)):
            said += chunk
    return decode(said).strip()


def push(transport: Transport, file: BinaryIO, device_path: str, timeout: float) -> None:
    """adbutils' own push drops the reason for a refusal, and does not finish a short write."""
    status = os.fstat(file.fileno())
    # The builder's umask must not decide who may read the file on the device.
    mode = stat.S_IFREG | (0o755 if status.st_mode & stat.S_IXUSR else 0o644)
    request = f"{device_path},{mode}".encode()
    with transport.service("sync:", timeout) as connection:
        # adbd may refuse and hang up early. Its reason is then still there to read.
        with suppress(ConnectionError):
            connection.conn.sendall(_HEADER.pack(b"SEND", len(request)) + request)
            while chunk := file.read(_CHUNK):
                connection.conn.sendall(_HEADER.pack(b"DATA", len(chunk)) + chunk)
            connection.conn.sendall(_HEADER.pack(b"DONE", int(status.st_mtime) % 2**32))
        answer, length = _HEADER.unpack(connection.read(_HEADER.size))
        if answer == b"FAIL":
            raise QueryFailed(f"the device said: {decode(connection.read(min(length, _LONGEST_TEXT)))}")
        if answer != b"OKAY":
            raise QueryFailed(f"the device answered {decode(answer)!r}, not OKAY")
        with suppress(ConnectionError):
            connection.conn.sendall(_HEADER.pack(b"QUIT", 0))

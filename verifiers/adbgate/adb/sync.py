"""adbd's file service. Files are streamed, and only a stall counts against the deadline.

adbutils opens the service. Its own push drops the reason for a refusal, and its pull takes a missing file
for a folder, so the few messages are sent from here.
"""

import os
import stat
import struct
from contextlib import suppress
from typing import BinaryIO

from adbgate._util.text import decode
from adbgate.adb.wire import Connection
from adbgate.model.errors import ActionFailed, QueryFailed

_CHUNK = 64 * 1024
_LONGEST_TEXT = 4096
_HEADER = struct.Struct("<4sI")


def send(connection: Connection, file: BinaryIO, remote: str, mode: int, patience: float) -> str:
    """Push a file. Return adbd's reason for a refusal, or ""."""
    request = f"{remote},{stat.S_IFREG | mode}".encode()
    # adbd may refuse and hang up early. Its reason is then still there to read.
    with suppress(ConnectionError):
        connection.conn.sendall(_HEADER.pack(b"SEND", len(request)) + request)
        while chunk := _read(file):
            connection.conn.sendall(_HEADER.pack(b"DATA", len(chunk)) + chunk)
            connection.renew(patience)
        connection.conn.sendall(_HEADER.pack(b"DONE", int(os.fstat(file.fileno()).st_mtime) % 2**32))
    answer, length = _HEADER.unpack(connection.read(_HEADER.size))
    return _ending(connection, answer, length, b"OKAY")


def receive(connection: Connection, remote: str, file: BinaryIO, patience: float) -> str:
    """Pull a file. Return adbd's reason for a refusal, or ""."""
    request = remote.encode()
    connection.conn.sendall(_HEADER.pack(b"RECV", len(request)) + request)
    while True:
        answer, length = _HEADER.unpack(connection.read(_HEADER.size))
        if answer != b"DATA" or length > _CHUNK:
            return _ending(connection, answer, length, b"DONE")
        chunk = connection.read(length)
        try:
            file.write(chunk)
        except OSError as error:
            raise ActionFailed(f"the host's file cannot be written: {error.strerror}") from None
        connection.renew(patience)


def _read(file: BinaryIO) -> bytes:
    try:
        return file.read(_CHUNK)
    except OSError as error:
        raise ActionFailed(f"the host's file cannot be read: {error.strerror}") from None


def _ending(connection: Connection, answer: bytes, length: int, success: bytes) -> str:
    """Read a transfer's last message. Return adbd's reason for a refusal, or ""."""
    if answer == b"FAIL":
        return decode(connection.read(min(length, _LONGEST_TEXT))) or "no reason"
    if answer != success:
        raise QueryFailed(f"the device answered {decode(answer)!r}, not {decode(success)}")
    with suppress(ConnectionError):
        connection.conn.sendall(_HEADER.pack(b"QUIT", 0))
    return ""

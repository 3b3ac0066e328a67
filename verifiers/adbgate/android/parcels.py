"""Reads a Binder reply from the hex dump of `service call`."""

import re
import struct
from dataclasses import dataclass
from typing import Literal

from adbgate._util.text import quote
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

Type = Literal["bool", "i32", "i64", "f", "d", "s16"]
Scalar = bool | int | float | str | None

UNKNOWN_TRANSACTION = -74
CALL_EXIT_CODES = (0, 10)

_FORMATS = {"bool": "<i", "i32": "<i", "i64": "<q", "f": "<f", "d": "<d"}
_START = "Result: Parcel("
_ERROR = re.compile(r'Error: (?:0x)?([0-9a-f]{1,16}) "(.*)"\)')
_ROW = re.compile(r"(?:0x([0-9a-f]{8}): )?((?:[0-9a-f]{8} ){1,4}) *'(.{1,16})'(Object #0 @ .*|\)?)")
_OBJECT = re.compile(r"Object #[0-9]+ @ ")


@dataclass(frozen=True)
class Parcel:
    """The bytes of a reply, or the status of a transaction that failed."""

    data: bytes = b""
    status: int = 0
    """Not 0 when the transaction itself failed."""
    status_text: str = ""


def parse_parcel(answer: Answer) -> Parcel | None:
    """Return the reply that `service call` dumped, or None when it could not get hold of the service."""
    if answer.exit_code:
        if not answer.stdout_bytes and re.fullmatch(r"service: Service \S+ does not exist\s*", answer.stderr):
            return None
        raise Garbled(answer.complaint())
    first, *rest = [line.strip() for line in answer.lines()] or [""]
    if not first.startswith(_START):
        raise Garbled(f'expected "{_START}", got {quote(first)}')
    rows = [row for row in (first.removeprefix(_START).strip(), *rest) if row]
    if rows == ["NULL)"]:
        return Parcel()
    error = _ERROR.fullmatch(rows[0]) if len(rows) == 1 else None
    if error:
        (status,) = struct.unpack("<i", int(error[1], 16).to_bytes(8, "little")[:4])
        return Parcel(b"", status, error[2])
    data, closed = bytearray(), False
    for line in rows:
        row = _ROW.fullmatch(line)
        if not closed and row and int(row[1] or "0", 16) == len(data):
            data += b"".join(bytes.fromhex(word)[::-1] for word in row[2].split())
            # From Android 14, the notes on the reply's objects follow its last row with no line break.
            closed = row[4].endswith(")")
        elif not closed and data and (line == ")" or _OBJECT.match(line)):
            closed = line.endswith(")")
        else:
            raise Garbled(f"expected the reply from byte {len(data)}, got {quote(line)}")
    if not closed:
        raise Garbled("the reply is cut short")
    return Parcel(bytes(data))


class Reader:
    """Reads a parcel's values in order. Each method raises ValueError when the bytes do not fit."""

    def __init__(self, data: bytes) -> None:
        self.rest = data

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.rest):
            raise ValueError("the reply ends too soon")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def text(self) -> str | None:
        """Read a String16, which may be null."""
        length = self.integer()
        if length == -1:
            return None
        padded = self.take((length * 2 + 5) // 4 * 4)
        if length < 0 or padded[length * 2 : length * 2 + 2] != b"\0\0":
            raise ValueError("the reply holds no string there")
        return padded[: length * 2].decode("utf-16-le", "replace")

    def read(self, kind: Type) -> Scalar:
        if kind == "s16":
            return self.text()
        value: int | float = struct.unpack(_FORMATS[kind], self.take(struct.calcsize(_FORMATS[kind])))[0]
        if kind == "bool" and value not in (0, 1):
            raise ValueError(f"{value} is not a bool")
        return bool(value) if kind == "bool" else value

"""Makes one transaction with a Binder service, and decodes the reply from the hex dump of `service call`."""

import re
import shlex
import struct
from dataclasses import dataclass
from typing import Literal, get_args

from adbgate._util.text import quote
from adbgate.android import services
from adbgate.model.errors import Garbled
from adbgate.model.step_outcome import StepOutcome
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

Type = Literal["bool", "i32", "i64", "f", "d", "s16"]
Scalar = bool | int | float | str | None

NOT_REGISTERED = "not_registered"
TRANSACTION_FAILED = "transaction_failed"

BinderArgument = bool | int | str | tuple[Type, bool | int | float | str]
"""A bare int is an i32, and a bare str an s16."""

ExceptionName = Literal[
    "security",
    "bad_parcelable",
    "illegal_argument",
    "null_pointer",
    "illegal_state",
    "network_main_thread",
    "unsupported_operation",
    "service_specific",
    "parcelable",
]
# AIDL numbers them in this order, from -1 down.
_EXCEPTIONS = {-number: name for number, name in enumerate(get_args(ExceptionName), 1)}
_APP_OPS_HEADER, _STRICT_MODE_HEADER = -127, -128
_PERMISSION_DENIED, _UNKNOWN_TRANSACTION = -1, -74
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


@dataclass(frozen=True)
class BinderReply(StepOutcome):
    """The reply to a Binder call. It is true when the call returned normally."""

    error: str | None = None
    """An exception such as "security", or "not_registered", or "transaction_failed"."""
    message: str = ""
    data: bytes = b""
    """What follows the status."""

    def __bool__(self) -> bool:
        return self.error is None

    def read(self, *types: Type) -> tuple[Scalar, ...]:
        """Return the whole reply as values of these types. Raise ValueError when it does not fit them."""
        if self.error:
            raise ValueError(f"the call returned nothing: {self.error} {self.message}".strip())
        reader = Reader(self.data)
        values = tuple(reader.read(kind) for kind in types)
        # A reply carries no types, so what is left over is the only sign of a wrong one.
        if reader.rest:
            raise ValueError(f"{len(reader.rest)} bytes are left over")
        return values


def _words(argument: BinderArgument) -> tuple[str, str]:
    """Return an argument's type and value as `service call` takes them, or raise ValueError.

    `service` sends the call even with an argument that it cannot read, so none may reach it.
    """
    match argument:
        case str(text) | ("s16", str(text)):
            return "s16", text
        case int(number) | ("i32" | "bool", int(number)) if -(2**31) <= number < 2**31:
            return "i32", f"{number:d}"
        case ("i64", int(number)) if -(2**63) <= number < 2**63:
            return "i64", f"{number:d}"
        case ("f" | "d" as kind, int(real) | float(real)):
            return kind, repr(float(real))
    raise ValueError(f"not a Binder argument: {argument!r}")


def _decoded(data: bytes) -> BinderReply:
    """Read AIDL's status from the start of a reply. Raise ValueError when there is none."""
    reader = Reader(data)
    status = reader.integer()
    if status == _APP_OPS_HEADER:
        reader.take(max(0, reader.integer() - 4))
        status = reader.integer()
    if status == _STRICT_MODE_HEADER:
        reader.take(max(0, reader.integer() - 4))
        status = 0
    if status == 0:
        return BinderReply(data=reader.rest)
    if status not in _EXCEPTIONS:
        raise ValueError(f"it starts with {status}")
    return BinderReply(_EXCEPTIONS[status], reader.text() or "")


def binder_call(probe: Probe, service: str, code: int, *args: BinderArgument) -> BinderReply:
    services.check_callable_name(service)
    if not 0 < code < 2**31:
        raise ValueError(f"{code!r} is not a transaction code")
    words = ["service", "call", service, f"{code:d}", *(word for arg in args for word in _words(arg))]
    parcel = probe.ask(Query(shlex.join(words), parse_parcel, (0, 10)))
    if parcel is None:
        if services.service(probe, service).registered:
            raise probe.cannot_see(
                "cannot be made: the service is registered, but the shell may not call it; use adb root"
            )
        return BinderReply(NOT_REGISTERED)
    if parcel.status == _PERMISSION_DENIED:
        raise probe.cannot_see(
            "cannot be made: the service refuses transactions from the shell;"
            " use adb root, or call it from an [[instrumentation]]"
        )
    if parcel.status == _UNKNOWN_TRANSACTION:
        # A Java service answers this too when its method throws what a parcel cannot carry.
        return BinderReply(
            TRANSACTION_FAILED,
            f"the service has no method with code {code}, or the method threw an exception "
            "that a reply cannot carry; logcat shows one under the tag JavaBinder",
        )
    if parcel.status:
        return BinderReply(TRANSACTION_FAILED, f"{parcel.status_text} ({parcel.status})")
    if not parcel.data:
        raise probe.cannot_see(
            "gave an empty reply, which does not show that the call worked;"
            " send a one-way call with [[do]] run, and check its effect"
        )
    try:
        return _decoded(parcel.data)
    except ValueError as error:
        raise probe.cannot_see(
            f"gave a reply that is not AIDL's: {error}; judge `service call` with a [[command]]"
        ) from None

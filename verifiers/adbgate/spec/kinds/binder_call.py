"""[[binder_call]]: one transaction with a Binder service."""

import json
import re
import shlex
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from adbgate._util.text import quote, shorten
from adbgate.android import services
from adbgate.android.parcels import Reader, Scalar, Type, parse_parcel
from adbgate.android.services import CALLABLE_NAME
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.probe import Probe
from adbgate.session.query import Query
from adbgate.spec.fields import Pattern, Table, Text, found, shaped
from adbgate.spec.kind import BundledKind

NOT_REGISTERED = "not_registered"
TRANSACTION_FAILED = "transaction_failed"

Argument = bool | int | str | tuple[Type, bool | int | float | str]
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


@dataclass(frozen=True)
class BinderReply:
    """True when the call returned normally."""

    error: str | None = None
    """An exception such as "security", or "not_registered", or "transaction_failed"."""
    message: str = ""
    data: bytes = b""
    """What follows the status."""

    def __bool__(self) -> bool:
        return self.error is None

    def read(self, *types: Type) -> tuple[Scalar, ...]:
        """The whole reply as these types, or ValueError."""
        if self.error:
            raise ValueError(f"the call returned nothing: {self.error} {self.message}".strip())
        reader = Reader(self.data)
        values = tuple(reader.read(kind) for kind in types)
        # A reply carries no types, so what is left over is the only sign of a wrong one.
        if reader.rest:
            raise ValueError(f"{len(reader.rest)} bytes are left over")
        return values


def _words(argument: Argument) -> tuple[str, str]:
    """`service` sends the call even with an argument that it cannot read, so none may reach it."""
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


def binder_call(probe: Probe, service: str, code: int, *args: Argument) -> BinderReply:
    """Calls a service's method by its transaction code."""
    if not re.fullmatch(services.CALLABLE_NAME, service) or not 0 < code < 2**31:
        raise ValueError(f"not a service and a transaction code: {service!r}, {code!r}")
    words = ["service", "call", service, f"{code:d}", *(word for arg in args for word in _words(arg))]
    parcel = probe.ask(Query(shlex.join(words), parse_parcel, (0, 10)))
    if parcel is None:
        if services.service(probe, service).registered:
            raise probe.cannot_see("cannot be made: the service is registered, but the shell may not call it")
        return BinderReply(NOT_REGISTERED)
    if parcel.status == _PERMISSION_DENIED:
        raise probe.cannot_see("cannot be made: the service refuses transactions from the shell")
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
        raise probe.cannot_see("gave an empty reply, which does not show that the call worked")
    try:
        return _decoded(parcel.data)
    except ValueError as error:
        raise probe.cannot_see(f"gave a reply that is not AIDL's: {error}") from None


Plain = bool | int | float | str
Bool = bool
"""Inside `Typed`, the name `bool` is a key."""


class Typed(Table):
    """One value under the name of its type, such as { i32 = 1 }."""

    bool: Bool | None = None
    i32: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    i64: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    f: Annotated[float, Field(ge=-3.4e38, le=3.4e38)] | None = None
    """A float."""
    d: float | None = None
    """A double."""
    s16: Text | None = None
    """A String."""

    @model_validator(mode="after")
    def _has_one_type(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("needs exactly one of 'bool', 'i32', 'i64', 'f', 'd' and 's16'")
        return self

    def pair(self) -> tuple[Type, Plain]:
        return next((kind, value) for kind in get_args(Type) if (value := getattr(self, kind)) is not None)

    def equals(self, seen: Scalar) -> Bool:
        if self.f is not None:
            return struct.unpack("f", struct.pack("f", self.f)) == (seen,)
        return self.pair()[1] == seen


class BinderCallCheck(BundledKind):
    """A call to a Binder service returns, or throws a given exception."""

    acts = True

    service: Annotated[str, shaped(CALLABLE_NAME, "a service name: letters, digits and _ - . /")]
    code: Annotated[int, Field(ge=1, lt=2**31)]
    """The transaction code. Unless the AIDL file numbers its methods, the first is 1."""
    args: list[Typed] = Field(default=[])
    returns: list[Typed] | None = None
    """The whole reply, in order; [] for a void method. Without it, any normal return passes."""
    exception: ExceptionName | None = None
    """The call must throw this."""
    message_matches: Pattern | None = None
    """A regular expression for the exception's message."""

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if self.exception and self.returns is not None:
            raise ValueError("'returns' cannot go with 'exception'")
        if self.message_matches and not self.exception:
            raise ValueError("'message_matches' needs 'exception'")
        if sum(len(repr(arg.pair()).encode()) for arg in self.args) > 11_000:
            raise ValueError("'args' is too long for one command")
        return self

    def subject(self) -> str:
        return f"binder call {self.service} {self.code}" + (f" ({_listed(self.args)})" if self.args else "")

    def check(self, device: Device) -> Finding:
        reply = device.binder_call(self.service, self.code, *(arg.pair() for arg in self.args))
        expected = f"the exception {self.exception}" if self.exception else "a normal return"
        if reply.error == NOT_REGISTERED:
            why = "the service is not registered"
            return failed(f"failed: {why}", expected=expected, seen=why, cause=Cause.MISSING)
        if reply.error == TRANSACTION_FAILED:
            return failed(f"failed: {reply.message}", expected=expected, seen=reply.message)
        seen = f"threw {reply.error} {quote(reply.message)}" if reply.error else "returned normally"
        if reply.error != self.exception:
            return failed(f"{seen}, expected {expected}", expected=expected, seen=seen)
        if self.message_matches and not found(self.message_matches, reply.message):
            expected = f"a match for /{self.message_matches}/"
            return failed(f"{seen}, expected {expected}", expected=expected, seen=seen)
        return passed(seen) if self.returns is None else _compare(self.returns, reply)


def _compare(returns: list[Typed], reply: BinderReply) -> Finding:
    expected = _listed(returns)
    try:
        values = reply.read(*(value.pair()[0] for value in returns))
    except ValueError as error:
        seen = f"the bytes {shorten(reply.data.hex(' ', -4), 80)}" if reply.data else "nothing"
        return failed(f"returned {seen}, expected {expected}: {error}", expected=expected, seen=seen)
    if all(map(Typed.equals, returns, values)):
        return passed(f"returned {expected}")
    return failed(f"returned {_shown(values)}, expected {expected}", expected=expected, seen=_shown(values))


def _listed(values: list[Typed]) -> str:
    return _shown(value.pair()[1] for value in values)


def _shown(values: Iterable[Scalar]) -> str:
    return shorten(", ".join(json.dumps(value, ensure_ascii=False) for value in values), 120) or "nothing"

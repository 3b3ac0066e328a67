import json
import struct
from collections.abc import Iterable
from typing import Annotated, get_args

from pydantic import AfterValidator, Field

from adbgate._util.patterns import found
from adbgate._util.text import quote, shorten
from adbgate.android.binder_calls import (
    NOT_REGISTERED,
    TRANSACTION_FAILED,
    BinderReply,
    ExceptionName,
)
from adbgate.android.parcels import Scalar, Type
from adbgate.android.services import check_callable_name
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Pattern, Table, Text
from adbgate.spec.kind import BundledKind, mismatch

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

    def _refuse_bad_input(self) -> None:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("needs exactly one of 'bool', 'i32', 'i64', 'f', 'd' and 's16'")

    def pair(self) -> tuple[Type, Plain]:
        return next((kind, value) for kind in get_args(Type) if (value := getattr(self, kind)) is not None)

    def equals(self, seen: Scalar) -> Bool:
        """Return whether a reply's value is this one. A float is compared in 32 bits."""
        if self.f is not None:
            return struct.unpack("f", struct.pack("f", self.f)) == (seen,)
        return self.pair()[1] == seen


class BinderCallCheck(BundledKind):
    """A call to a Binder service returns, or throws a given exception."""

    acts = True

    service: Annotated[str, AfterValidator(check_callable_name)]
    code: Annotated[int, Field(ge=1, lt=2**31)]
    """The transaction code. Unless the AIDL file numbers its methods, the first is 1."""
    args: list[Typed] = Field(default=[])
    returns: list[Typed] | None = None
    """The whole reply, in order; [] for a void method. Without it, any normal return passes."""
    exception: ExceptionName | None = None
    """The call must throw this."""
    message_matches: Pattern | None = None
    """A regular expression for the exception's message."""

    def _refuse_bad_input(self) -> None:
        if self.exception and self.returns is not None:
            raise ValueError("'returns' cannot go with 'exception'")
        if self.message_matches and not self.exception:
            raise ValueError("'message_matches' needs 'exception'")
        if sum(len(repr(arg.pair()).encode()) for arg in self.args) > 11_000:
            raise ValueError("'args' is too long for one command")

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
            return mismatch("", expected, seen)
        if self.message_matches and not found(self.message_matches, reply.message):
            return mismatch("", f"a match for /{self.message_matches}/", seen)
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
    return mismatch("returned", expected, _shown(values))


def _listed(values: list[Typed]) -> str:
    return _shown(value.pair()[1] for value in values)


def _shown(values: Iterable[Scalar]) -> str:
    return shorten(", ".join(json.dumps(value, ensure_ascii=False) for value in values), 120) or "nothing"

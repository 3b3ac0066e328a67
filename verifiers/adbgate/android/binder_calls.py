"""Makes one transaction with a Binder service, and decodes its reply as AIDL's."""

import shlex
from dataclasses import dataclass
from typing import Literal, get_args

from adbgate.android import services
from adbgate.android.parcels import CALL_EXIT_CODES, UNKNOWN_TRANSACTION, Reader, Scalar, Type, parse_parcel
from adbgate.model.step_outcome import StepOutcome
from adbgate.session.probe import Probe
from adbgate.session.query import Query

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
_PERMISSION_DENIED = -1
_THROWN_ON_PURPOSE = ("illegal_argument", "illegal_state", "unsupported_operation", "service_specific")
"""Each may be a refusal, or come from a wrong code or argument."""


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
    parcel = probe.ask(Query(shlex.join(words), parse_parcel, CALL_EXIT_CODES))
    what = f"call {code} to {service}"
    if parcel is None:
        if services.service(probe, service):
            if probe.expects_refusal:
                raise probe.refused(f"{what}, which the shell may not find,", "")
            raise probe.needs_root("cannot be made: the service is registered, but the shell may not call it")
        return BinderReply(NOT_REGISTERED)
    if parcel.status == _PERMISSION_DENIED:
        if probe.expects_refusal:
            raise probe.refused(what, parcel.status_text)
        raise probe.needs_root(
            "cannot be made: the service refuses transactions from the shell",
            "call it from an [[instrumentation]]",
        )
    if parcel.status == UNKNOWN_TRANSACTION:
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
        reply = _decoded(parcel.data)
    except ValueError as error:
        raise probe.cannot_see(
            f"gave a reply that is not AIDL's: {error}; judge `service call` with a [[command]]"
        ) from None
    is_a_refusal = reply.error == "security" or (probe.refusal_pattern and reply.error in _THROWN_ON_PURPOSE)
    if probe.expects_refusal and is_a_refusal:
        raise probe.refused(what, f"{reply.error}: {reply.message}".removesuffix(": "))
    return reply

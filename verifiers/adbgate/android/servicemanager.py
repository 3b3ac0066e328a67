"""Asks servicemanager itself what is registered. It calls no other service, so nothing is denied."""

from contextlib import suppress
from dataclasses import dataclass

from adbgate.android.parcels import CALL_EXIT_CODES, UNKNOWN_TRANSACTION, Reader, parse_parcel
from adbgate.android.properties import PROPERTIES, Properties
from adbgate.android.selinux import CONTEXT, OWN_CONTEXT, denies_the_shell, enforced
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

_NAME = "manager"
# The highest code of getServiceDebugInfo, by SDK level. Quarterly releases have moved it: 15.0 has 14.
_CODES = {31: 12, 32: 12, 33: 13, 34: 14, 35: 15, 36: 16, 37: 16}


@dataclass(frozen=True)
class Registry:
    """servicemanager's reply to getServiceDebugInfo."""

    pids: dict[str, int] | None
    """The pid of each service's server, by the service's name. None when the reply is no such list."""
    has_method: bool = True
    """False when no method has the code that was sent."""

    def text(self) -> str:
        if self.pids is None:
            return "(no list of services)\n" if self.has_method else "(no method has this code)\n"
        return "".join(f"{name} (pid {pid})\n" for name, pid in self.pids.items())


def _read_pids(data: bytes) -> dict[str, int]:
    """Read a status and an array of ServiceDebugInfo. Raise ValueError for anything else."""
    reply, pids = Reader(data), {}
    if reply.integer():
        raise ValueError("the reply is an exception")
    for _ in range(reply.integer()):
        if reply.integer() != 1:
            raise ValueError("an entry is null")
        # The size counts itself, and lets a later release add fields.
        entry = Reader(reply.take(reply.integer() - 4))
        name = entry.text() or ""
        pids[name] = entry.integer()
    if reply.rest or _NAME not in pids:
        raise ValueError("the reply is not a whole list")
    return pids


def parse_registry(answer: Answer) -> Registry:
    parcel = parse_parcel(answer)
    if parcel is None:
        return Registry(None)
    try:
        return Registry(_read_pids(parcel.data))
    except ValueError:
        return Registry(None, has_method=parcel.status != UNKNOWN_TRANSACTION)


def _codes(properties: Properties) -> range:
    """Return the codes that getServiceDebugInfo may have on this build, from the highest down.

    Where its code varies it is the last method, so the first code that is known at all is its own. The
    calls carry no argument, and every method that changes something fails without its arguments.
    """
    values = properties.values
    sdk = next((level for level in _CODES if str(level) == values.get("ro.build.version.sdk")), None)
    if sdk is None:
        return range(0)
    # A build of the next release keeps the old level until its code name gives way to REL.
    is_preview = values.get("ro.build.version.codename", "REL") != "REL"
    highest = _CODES.get(sdk + is_preview, _CODES[sdk])
    return range(highest, _CODES.get(sdk - 1, _CODES[sdk]) - 1, -1)


def registry_queries(properties: Properties) -> list[Query[Registry]]:
    return [
        Query(f"service call {_NAME} {code}", parse_registry, CALL_EXIT_CODES, transcript=Registry.text)
        for code in _codes(properties)
    ]


def registered_services(probe: Probe) -> dict[str, int] | None:
    """Return the pid of every registered service by its name, or None if servicemanager cannot be asked.

    That includes those with no dump priority, and those that the shell may not find.
    """
    if probe.session.transport.replays_earlier_release:
        return None
    for query in registry_queries(probe.ask(PROPERTIES)):
        registry = probe.ask(query)
        if registry.has_method:
            return registry.pids
    return None


def _parse_context(answer: Answer) -> str:
    return answer.one_line(f"{CONTEXT}\0?", "an SELinux context").removesuffix("\0")


def is_uncallable(probe: Probe, name: str) -> bool:
    """Return whether SELinux is known to refuse the shell a call to this service. Asking is no denial."""
    # These questions only spare a denial, so the call is made if one of them fails.
    asking = probe.off_the_record()
    with suppress(QueryFailed, Unobservable):
        pid = (registered_services(asking) or {}).get(name)
        if pid:
            server = asking.ask(Query(f"cat /proc/{pid}/attr/current", _parse_context))
            return denies_the_shell(asking, server, "binder", "call") and enforced(
                asking, asking.ask(OWN_CONTEXT)
            )
    return False

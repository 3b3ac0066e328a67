"""Diagnoses a daemon that does not come up, from what init, the linker and the service managers log."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from adbgate._util.text import shorten
from adbgate.android.init_scripts import ServiceDefinition, init_scripts, service_definitions
from adbgate.android.logs.reading import read_log
from adbgate.android.logs.search import Search
from adbgate.android.logs.text import LogRecord
from adbgate.android.properties import PROPERTIES
from adbgate.android.window import window
from adbgate.model.errors import QueryFailed
from adbgate.session.probe import Probe

_BUFFERS = ("main", "system", "crash", "kernel")
_SEARCH = Search(
    _BUFFERS,
    (
        b"CANNOT LINK",
        b"domain transition",
        b" manifest",
        b"VINTF parse error",
        b"service_contexts",
        b"default_android_",
        b"' (pid ",
    ),
)

_CANNOT_LINK = re.compile(r'CANNOT LINK EXECUTABLE "([^"]+)": (.*)')
_NO_LIBRARY = re.compile(r'library "([^"]+)" not found(?:: needed by (/\S+))?')
_NO_SYMBOL = re.compile(r'cannot locate symbol "([^"]+)" referenced by "([^"]+)"')
_NO_TRANSITION = re.compile(
    r'File (/[^\s(]+) ?\(labeled "([^"]+)"\) has incorrect label or no domain transition'
)
_STARTING = re.compile(r"(?:Could not start service '|Command 'start |ctl\.start for ')([^']+)'")
_UNDECLARED = re.compile(
    r"(?:Could not find|Cannot find entry|Service) (\S+)"
    r" (?:in the VINTF|in either framework or device(?: VINTF)?|must be in VINTF) manifest"
)
_VOIDED = re.compile(r"HalManifest: -?[0-9]+ VINTF parse error: ((?:Illformed file|Cannot add) ?.*)")
_NO_MATCH = re.compile(r"No match for (?:interface )?(\S+) in ((?:hw)?service)_contexts")
# A name without an entry gets the label of `*`, which no domain may add.
_DEFAULT_LABEL = re.compile(
    r"denied +\{ add \} for .*?(?:name|interface)=(\S+) .*:default_android_((?:hw)?service):.* permissive=0"
)
_ENDED = re.compile(
    r"Service '([^']+)' \(pid [0-9]+\) (exited with status [0-9]+|received signal [0-9]+)(.*)"
)
# These are how init itself stops a service.
_STOPPED = ("received signal 9", "received signal 15")


@dataclass(frozen=True)
class Daemon:
    """The names under which one daemon appears in the log."""

    services: frozenset[str] = frozenset()
    processes: frozenset[str] = frozenset()
    interfaces: frozenset[str] = frozenset()

    def defined_by(self, definitions: Sequence[ServiceDefinition]) -> "Daemon":
        """Return this daemon with the names from these .rc definitions added."""
        return Daemon(
            self.services.union(one.name for one in definitions),
            self.processes.union(one.process_name for one in definitions),
            self.interfaces.union(*(one.interfaces for one in definitions)),
        )


def of_init_service(name: str, probe: Probe) -> list[str]:
    definitions = [one for one in _definitions(probe) if one.name == name]
    return _diagnose(probe, Daemon(frozenset([name]), frozenset([name])).defined_by(definitions))


def of_process(name: str, probe: Probe) -> list[str]:
    definitions = [one for one in _definitions(probe) if one.process_name == name]
    return _diagnose(probe, Daemon(frozenset([name]), frozenset([name])).defined_by(definitions))


def of_interface(name: str, probe: Probe) -> list[str]:
    """Return the likely reasons why a Binder service or a HAL is not registered.

    An .rc file need not name what it serves, but its program's name often does.
    """
    every = _definitions(probe)
    package = re.sub(r"(@[0-9.]+::|\.)\w+/.*", "", name)
    named_after = re.compile(rf"{re.escape(package)}(?:[sd]?$|s?[-@_]|\.service)")
    definitions = [one for one in every if name in one.interfaces] or [
        one for one in every if named_after.match(one.process_name)
    ]
    return _diagnose(probe, Daemon(interfaces=frozenset([name])).defined_by(definitions))


def logged_failures(probe: Probe, daemon: Daemon) -> list[str]:
    """Return the daemon's failures to start that the log shows in the run's window."""
    return _failures_in(list(read_log(probe, window(probe), _BUFFERS).find(_SEARCH)), daemon)


def _failures_in(lines: Sequence[LogRecord], daemon: Daemon) -> list[str]:
    """Describe the daemon's failures in these lines: first the causes, and then how it ended."""
    causes = (cause for line in lines for cause in _causes_in(line.message, daemon))
    return [*dict.fromkeys(causes), *_endings(lines, daemon)]


def _definitions(probe: Probe) -> list[ServiceDefinition]:
    """Return the services of init's .rc files, or none when those cannot be read."""
    with suppress(QueryFailed):
        return service_definitions(probe.ask(init_scripts()).texts)
    return []


def _diagnose(probe: Probe, daemon: Daemon) -> list[str]:
    """Describe the daemon's failures in the whole boot, from the log and from init's properties."""
    lines = list(read_log(probe, window(probe), _BUFFERS).find(_SEARCH, from_the_boot=True))
    found = _failures_in(lines, daemon)
    # A user build has no kernel buffer, where init logs, but init's properties still show a loop.
    values = probe.ask(PROPERTIES).values
    for name in sorted(daemon.services):
        if _restarts(_exits_of(name, lines)) > 1:
            continue
        if values.get("sys.init.updatable_crashing_process_name") == name:
            found.append(f"init keeps restarting {name}: sys.init.updatable_crashing_process_name names it")
        elif values.get(f"init.svc.{name}") == "restarting":
            found.append(f"{name} has ended, and init is about to start it again")
    return found


def _causes_in(message: str, daemon: Daemon) -> Iterator[str]:
    """Yield what one log message says about why the daemon cannot start or register."""
    found = _CANNOT_LINK.search(message)
    if found and posixpath.basename(found[1]) in daemon.processes:
        yield f"{found[1]} cannot be linked: {_link_error(found[2])}"
    found = _NO_TRANSITION.search(message)
    if found:
        service = _STARTING.search(message)
        if posixpath.basename(found[1]) in daemon.processes or (service and service[1] in daemon.services):
            yield (
                f"init has no SELinux domain transition for {found[1]}, which is labelled {found[2]}:"
                " give it an exec type in file_contexts, and its domain init_daemon_domain()"
            )
    found = _UNDECLARED.search(message)
    if found and found[1] in daemon.interfaces:
        yield (
            f"the service manager did not find {found[1]} in the VINTF manifest:"
            " add it to the module's vintf_fragments, or to the device's manifest"
        )
    found = _VOIDED.search(message)
    if found and any("/" in name for name in daemon.interfaces):
        yield f"Android rejected a whole VINTF manifest, with all its HALs: {shorten(found[1], 300)}"
    found = _NO_MATCH.search(message) or _DEFAULT_LABEL.search(message)
    if found:
        # hwservice_contexts names an interface without its version and instance.
        labelled = {re.sub(r"@[0-9.]+(::\w+)/.*", r"\1", name) for name in daemon.interfaces}
        if found[1] in labelled:
            yield f"{found[1]} has no entry in {found[2]}_contexts, so it may not register"


def _link_error(text: str) -> str:
    found = _NO_LIBRARY.match(text)
    if found:
        needed_by = f", which {found[2]} needs," if found[2] else ""
        return f"the library {found[1]}{needed_by} is not installed where the linker may look"
    found = _NO_SYMBOL.match(text)
    if found:
        return f"no library has the symbol {shorten(found[1])}, which {found[2]} needs"
    return shorten(text)


def _endings(lines: Sequence[LogRecord], daemon: Daemon) -> Iterator[str]:
    """Describe how each of the daemon's services has ended, unless it was well."""
    for name in sorted(daemon.services):
        exits = _exits_of(name, lines)
        restarts = _restarts(exits)
        if restarts > 1:
            yield f"init keeps restarting {name}: it has ended {restarts} times, and last {exits[-1][2]}"
        elif exits and exits[-1][2] != "exited with status 0":
            yield f"{name} {exits[-1][2]}"


def _exits_of(name: str, lines: Iterable[LogRecord]) -> list[re.Match[str]]:
    """Return init's reports that a service ended, except where init itself stopped it."""
    reports = (_ENDED.match(line.message) for line in lines if line.tag == "init")
    return [found for found in reports if found and found[1] == name and found[2] not in _STOPPED]


def _restarts(exits: Iterable[re.Match[str]]) -> int:
    """Count the exits after which init starts the service again."""
    return sum("oneshot" not in found[3] for found in exits)

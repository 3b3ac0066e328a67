"""Reads which Binder services are registered."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass

from adbgate._util.names import name_check
from adbgate._util.text import quote
from adbgate.android.selinux import CONTEXT, OWN_CONTEXT, allows, enforced, type_of
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

_HEADER = re.compile(r"Found ([0-9]{1,9}) services:")
_ROW = re.compile(r"([0-9]{1,9})\t([^\s:]+): \[(.*)\]", re.ASCII)
_LABELLED = re.compile(rf"\s*([^\s#]\S*)\s+({CONTEXT})\s*(?:#.*)?", re.ASCII)
_CONTEXT_FILES = [
    f"/{partition}/etc/selinux/{'plat' if partition == 'system' else partition}_service_contexts"
    for partition in ("system", "system_ext", "product", "vendor", "odm")
]

NAME = r"[A-Za-z0-9_./-]{1,127}"
"""servicemanager takes no other name."""
CALLABLE_NAME = f"(?!-){NAME}"
"""`service` would read a leading dash as an option."""
_A_NAME = "a service name: letters, digits and _ - . /"
check_binder_name = name_check(NAME, _A_NAME)
check_callable_name = name_check(CALLABLE_NAME, _A_NAME)


@dataclass(frozen=True)
class Service:
    """A Binder service. It is true when it is registered."""

    name: str
    registered: bool
    descriptor: str
    """Also empty for a service that the shell user may not call."""

    def __bool__(self) -> bool:
        return self.registered


@dataclass(frozen=True)
class ServiceLabels:
    """The SELinux context of each service name, from the service_contexts files."""

    by_name: dict[str, str]
    whole: bool
    """False when the shell may not read one of the service_contexts files."""


def parse_services(answer: Answer) -> dict[str, str]:
    """Return each listed service's descriptor, by name."""
    lines = answer.lines()
    first = next(lines, "")
    header = _HEADER.fullmatch(first)
    if not header:
        raise Garbled(f'expected "Found N services:", got {quote(first)}')
    listed = []
    for number, line in enumerate(lines):
        row = _ROW.fullmatch(line)
        if not row or int(row[1]) != number:
            raise Garbled(f"expected row {number} of the service list, got {quote(line)}")
        listed.append((row[2], row[3]))
    if len(listed) != int(header[1]):
        raise Garbled(f"the header promises {header[1]} services, but {len(listed)} are listed")
    if not listed:
        raise Garbled("0 services are listed, which means that servicemanager did not answer")
    return dict(listed)


def parse_found(answer: Answer) -> bool:
    return not answer.one_line(r"Service \S+: (not )?found", "found or not found").endswith(": not found")


def parse_service_labels(answer: Answer) -> ServiceLabels:
    """Return the labels in those service_contexts files that could be read."""
    reasons = {line.rpartition(": ")[2] for line in answer.stderr.splitlines()}
    unexpected = reasons - {"No such file or directory", "Permission denied"}
    if unexpected or bool(reasons) != bool(answer.exit_code):
        raise Garbled(answer.complaint())
    labels = {}
    for line in answer.lines():
        entry = _LABELLED.fullmatch(line)
        if entry:
            labels[entry[1]] = entry[2]
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Garbled(f"expected a service's name and label, got {quote(line)}")
    return ServiceLabels(labels, whole="Permission denied" not in reasons)


def service_check(name: str) -> Query[bool]:
    return Query(shlex.join(["service", "check", name]), parse_found)


SERVICES = Query("service list", parse_services)
SERVICE_LABELS = Query(shlex.join(["cat", *_CONTEXT_FILES]), parse_service_labels, (0, 1))
PACKAGE_SERVICE_IS_UP = service_check("package")


def service(probe: Probe, name: str) -> Service:
    """Find a service in `service list`, and ask for it by name if it is not there."""
    check_binder_name(name)
    services = probe.ask(SERVICES)
    with probe.aside():
        return Service(name, name in services or _registered_unlisted(probe, name), services.get(name, ""))


def _registered_unlisted(probe: Probe, name: str) -> bool:
    """Return whether a service was added with no dump priority, which keeps it out of the list."""
    if not re.fullmatch(CALLABLE_NAME, name):
        return False
    what = f"whether {name} is registered without being listed"
    if probe.confirm(service_check(name), what):
        return True
    # "not found" is also said to a shell that may not find it. Nobody may add a name that has no label.
    labels = probe.confirm(SERVICE_LABELS, what)
    if labels is None:
        return False
    label = labels.by_name.get(name)
    if label:
        shell = probe.ask(OWN_CONTEXT)
        # The doubt only stops a pass: such a service is rare, so a check that wants it fails as missing.
        with suppress(Unobservable):
            if not allows(probe, shell, label, "service_manager", "find") and enforced(probe, shell):
                probe.cannot_see(
                    f"may be registered: {name} is not listed, but the shell may not find"
                    f" {type_of(label)}; use adb root"
                )
    elif not labels.whole and _shell_is_confined(probe, what):
        probe.cannot_see(
            f"may be registered: {name} is not listed, but the shell may not read every service's label;"
            " use adb root, or judge `service list` alone with a [[command]] and stdout_lacks"
        )
    return False


def _shell_is_confined(probe: Probe, what: str) -> bool:
    """Return whether SELinux can keep the shell from finding a service. It does not stop root."""
    shell = probe.confirm(OWN_CONTEXT, what, is_new=True)
    return shell is not None and type_of(shell) != "su"

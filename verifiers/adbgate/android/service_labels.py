"""Tells whether SELinux may hide a service from `service check`."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass

from adbgate._util.text import quote
from adbgate.android.selinux import CONTEXT, OWN_CONTEXT, allows, enforced, type_of
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

_LABELLED = re.compile(rf"\s*([^\s#]\S*)\s+({CONTEXT})\s*(?:#.*)?", re.ASCII)
_CONTEXT_FILES = [
    f"/{partition}/etc/selinux/{'plat' if partition == 'system' else partition}_service_contexts"
    for partition in ("system", "system_ext", "product", "vendor", "odm")
]


@dataclass(frozen=True)
class ServiceLabels:
    """The SELinux context of each service name, from the service_contexts files."""

    by_name: dict[str, str]
    whole: bool
    """False when the shell may not read one of the service_contexts files."""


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


SERVICE_LABELS = Query(shlex.join(["cat", *_CONTEXT_FILES]), parse_service_labels, (0, 1))


def doubt_if_hidden(probe: Probe, name: str, what: str) -> None:
    """Keep the check from passing if the shell would not find this service though it were registered."""
    # Nobody may add a name that has no label.
    labels = probe.confirm(SERVICE_LABELS, what)
    if labels is None:
        return
    label = labels.by_name.get(name)
    if label:
        shell = probe.ask(OWN_CONTEXT)
        # The doubt only stops a pass: such a service is rare, so a check that wants it fails as missing.
        with suppress(Unobservable):
            if not allows(probe, shell, label, "service_manager", "find") and enforced(probe, shell):
                probe.needs_root(
                    f"may be registered: {name} is not listed, but the shell may not find {type_of(label)}"
                )
    elif not labels.whole and _shell_is_confined(probe, what):
        probe.needs_root(
            f"may be registered: {name} is not listed, but the shell may not read every service's label",
            "judge `service list` alone with a [[command]] and stdout_lacks",
        )


def _shell_is_confined(probe: Probe, what: str) -> bool:
    """Return whether SELinux can keep the shell from finding a service. It does not stop root."""
    shell = probe.confirm(OWN_CONTEXT, what, is_new=True)
    return shell is not None and type_of(shell) != "su"

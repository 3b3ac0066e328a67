"""For each kind that a device can list: every thing's name, and a text that changes when the thing does.

A list only points to what is worth describing. Nothing in a draft is taken from one.
"""

import shlex
from collections.abc import Callable

from adbgate.android import (
    apexes,
    app_functions,
    features,
    hals,
    kernel_config,
    kernel_modules,
    layers,
    mounts,
    overlays,
)
from adbgate.android.flags import FLAGS
from adbgate.android.packages import CURRENT_USER
from adbgate.android.processes import OWNERS, PROCESS_NAMES
from adbgate.android.selinux import denies_the_shell, selinux, type_of
from adbgate.android.services import service
from adbgate.android.settings import NAMESPACES
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate_cli.drafting import volatile

Listing = dict[str, str]

_PARTITIONS = ("/system/", "/system_ext/", "/product/", "/vendor/", "/odm/")
# These hold APKs and their compiled code, which other kinds cover.
_PACKAGE_FOLDERS = {"app", "priv-app", "overlay", "oat", "apex"}


def _parse_pairs(answer: Answer) -> Listing:
    if answer.stderr_bytes:
        raise Garbled(answer.complaint())
    rows = (line.partition("=") for line in answer.lines())
    return {name: value for name, equals, value in rows if equals and value not in ("", "null")}


def _parse_found(answer: Answer) -> list[str]:
    """Parse find's output. It exits 1 for a missing or closed folder, and still lists the rest."""
    if not answer.stdout_bytes and not answer.stderr.startswith("find: "):
        raise Garbled(f"expected a list of files; {answer.complaint()}")
    return [line for line in answer.lines() if line.startswith(_PARTITIONS)]


def _packages(probe: Probe) -> Listing:
    """List each package as "app" or "priv-app". Its path shows that, with no dump of each package."""
    rows = probe.ask(Query("pm list packages --user current -f", lambda answer: list(answer.lines())))
    paths = {name: path for path, _, name in (row.rpartition("=") for row in rows) if path}
    return {name: "priv-app" if "/priv-app/" in path else "app" for name, path in paths.items()}


def _processes(probe: Probe) -> Listing:
    """List each process with its user and domain, but not apps, kernel threads or adb's own commands."""
    owners, listed = probe.ask(OWNERS), dict[str, set[str]]()
    for names in probe.ask(PROCESS_NAMES):
        owner = owners.get(names.pid)
        if owner and not names.shown.startswith("["):
            domain = type_of(owner.context) if owner.context else ""
            if not volatile.comes_and_goes(owner.user, domain):
                listed.setdefault(names.shown, set()).add(f"{owner.user} in {domain}")
    return {name: ", ".join(sorted(each)) for name, each in listed.items()}


def _files(probe: Probe) -> Listing:
    if denies_the_shell(probe, "u:object_r:logd_exec:s0", "file", "getattr"):
        raise probe.needs_root("the shell would be denied over a hundred files, and overrun the audit limit")
    paths = probe.ask(Query(shlex.join(["find", *_PARTITIONS, "-type", "f"]), _parse_found, (0, 1)))
    return {path: "" for path in paths if _PACKAGE_FOLDERS.isdisjoint(path.split("/"))}


def _settings(probe: Probe) -> Listing:
    return {
        f"{namespace}/{name}": value
        for namespace in NAMESPACES
        for name, value in probe.ask(
            Query(f"settings list --user current {namespace}", _parse_pairs, private=True)
        ).items()
    }


def _app_functions(probe: Probe) -> Listing:
    listed = app_functions.app_functions(probe) if service(probe, app_functions.SERVICE) else {}
    return {f"{package}/{name}": str(on) for package, own in listed.items() for name, on in own.items()}


def _overlays(probe: Probe) -> Listing:
    listed = probe.ask(overlays.overlays(probe.ask(CURRENT_USER)))
    return {name: f"{state} on {target}" for name, (state, target) in listed.items()}


def _apexes(probe: Probe) -> Listing:
    active = [one for one in probe.ask(apexes.APEXES).values() if one.active]
    return {one.name: f"{one.version} {'factory' if one.factory else 'update'}" for one in active}


LISTINGS: dict[str, Callable[[Probe], Listing]] = {
    "package": _packages,
    "process": _processes,
    "file": _files,
    "setting": _settings,
    "device_config": lambda probe: probe.ask(Query("device_config list", _parse_pairs, private=True)),
    "flag": lambda probe: {name: str(rows[0].enabled) for name, rows in probe.ask(FLAGS).items()},
    "app_function": _app_functions,
    "feature": lambda probe: {name: str(version) for name, version in probe.ask(features.FEATURES).items()},
    "apex": _apexes,
    "overlay": _overlays,
    "hal": hals.served_hals,
    "kernel_module": lambda probe: probe.ask(kernel_modules.MODULES),
    "kernel_config": lambda probe: dict(probe.ask(kernel_config.CONFIG)),
    "mount": lambda probe: {
        path: f"{one.type} {one.options[0]}" for path, one in probe.ask(mounts.MOUNTS).items()
    },
    "layer": lambda probe: dict.fromkeys(sorted(layers.steady_names(probe)), ""),
    "selinux": lambda probe: {"": selinux(probe).mode},
}

"""Reads whether a module is loaded, or built into the kernel."""

import posixpath
import re
from dataclasses import dataclass
from functools import partial

from adbgate._util.names import name_check
from adbgate._util.text import shorten
from adbgate.android.files import content_query, stat_query
from adbgate.android.logs.reading import is_streamed, read_log
from adbgate.android.logs.search import Search
from adbgate.android.parsing import is_denied, refuse_if_cut, rows
from adbgate.android.window import window
from adbgate.model.errors import NeedsRoot
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

check_module_name = name_check(r"\w[\w-]{0,63}", "a module's name, with no folder and no .ko")

# The name, size, use count, users, state and address, and then any taints.
_ROW = re.compile(r"(\S+) [0-9]+ (?:-?[0-9]+|-) \S+ (Live|Loading|Unloading) 0x\S+(?: \(\S*\))?")
_FOLDERS = ("/vendor/lib/modules", "/odm/lib/modules", "/system_dlkm/lib/modules", "/system/lib/modules")
_WRONG_VERSION, _UNKNOWN = "disagrees about version of symbol ", "Unknown symbol "
_REFUSALS = {
    "version magic ": "it was built for another kernel",
    _WRONG_VERSION: "it was built against another version of the kernel's interface",
    _UNKNOWN: "it needs a symbol that the kernel and the loaded modules do not export to it",
    "Protected symbol: ": "it is unsigned, and uses a symbol that GKI keeps for signed modules",
    "exports protected symbol ": "it is unsigned, and exports a symbol that GKI keeps for signed modules",
}


@dataclass(frozen=True)
class KernelModule:
    """A kernel module. It is true when it is loaded or built in."""

    name: str
    """As the kernel spells it, with underscores for dashes."""
    state: str | None
    """loaded, built in, loading or unloading. None when the kernel does not have it."""

    def __bool__(self) -> bool:
        return self.state in ("loaded", "built in")

    @property
    def built_in(self) -> bool:
        """Whether it is part of the kernel, and no .ko file."""
        return self.state == "built in"


def parse_modules(answer: Answer) -> dict[str, str]:
    """Return each module's state, by name. A kernel that cannot load modules has no /proc/modules."""
    if answer.exit_code:
        if is_denied(answer, "cat"):
            raise NeedsRoot("cannot be seen: the shell may not read /proc/modules")
        return {}
    refuse_if_cut(answer, "the list of modules")
    listed = rows(answer.lines(), _ROW, "a line of /proc/modules")
    return {row[1]: "loaded" if row[2] == "Live" else row[2].lower() for row in listed}


MODULES = Query("cat /proc/modules", parse_modules, (0, 1))


def kernel_module(probe: Probe, name: str, *, loadable: bool) -> KernelModule:
    """Find a module in /proc/modules or, failing that, in /sys/module."""
    check_module_name(name)
    name = name.replace("-", "_")
    state = probe.ask(MODULES).get(name)
    if state:
        return KernelModule(name, state)
    if probe.ask(stat_query(f"/sys/module/{name}")):
        # Only a loadable module has this folder. The shell may look at folders here, but not at files.
        if probe.ask(stat_query(f"/sys/module/{name}/holders")):
            raise probe.cannot_see("is in /sys/module, but was not yet in /proc/modules; set within")
        return KernelModule(name, "built in")
    probe.evidence.likely_causes.append(partial(_refusals, name))
    probe.suggest(name, lambda probe: probe.ask(MODULES))
    if not loadable:
        _confirm_loadable(probe, name)
    probe.point_to(MODULES)
    return KernelModule(name, None)


def _confirm_loadable(probe: Probe, name: str) -> None:
    """Raise Unobservable unless modules.dep or the kernel's log shows the module to be a .ko file.

    A built-in module with no parameters and no version leaves no trace in /sys/module.
    """
    hidden = False
    for folder in _FOLDERS:
        listing = probe.ask(content_query(f"{folder}/modules.dep"))
        hidden |= listing.denied
        files = (posixpath.basename(line.partition(":")[0]) for line in listing.text.splitlines())
        if f"{name}.ko" in (each.replace("-", "_") for each in files):
            return
    if not _refusals(name, probe):
        probe.point_to(MODULES)
        why = "is not loaded, but may be built in or mistyped"
        remedy = "set built_in = false if it is a .ko file, or else check its option with [[kernel_config]]"
        if hidden:
            raise probe.needs_root(f"{why}, and the shell may not read the image's list of modules", remedy)
        raise probe.cannot_see(f"{why}: {remedy}")


def _refusals(name: str, probe: Probe) -> list[str]:
    """Return why the kernel would not load a module. Most are loaded early, so read the whole boot's log."""
    if not is_streamed(probe):
        return []
    search = Search(("kernel",), tuple(words.encode() for words in _REFUSALS))
    found: dict[str, list[str]] = {}
    for line in read_log(probe, window(probe)).find(search, from_the_boot=True):
        for words in _REFUSALS:
            if line.tag == name and line.message.startswith(words):
                found.setdefault(words, []).append(line.message)
    # A symbol of the wrong version is reported as unknown too, with EINVAL.
    if _WRONG_VERSION in found:
        found[_UNKNOWN] = [
            message for message in found.get(_UNKNOWN, ()) if not message.endswith("(err -22)")
        ]
    return [
        f"the kernel refused {name}, as {_REFUSALS[words]}: {shorten(message, 300)}"
        for words, messages in found.items()
        for message in list(dict.fromkeys(messages))[:3]
    ]

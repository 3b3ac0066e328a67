"""Reads what the build says of its modules: their sources, what links them in, and what they install."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused

NAME = "module-info.json"
REMAKE = "run `m module-info` (before Android 15, `refreshmod`)"
# Soong leaves the sources and static libraries of Java modules out of module-info.json.
_JAVA_INFO = "../../../soong/module_bp_java_deps.json"
# module-info.json has every module of the tree. Each `m` lists here what this product installs.
_OF_THE_PRODUCT = ".installable_files"

_IN_A_PRODUCT = re.compile(r"(?:^|/)target/product/[^/]+(/.+)")
_OF_A_TEST = re.compile(r"/testcases/|/nativetest|/target/product/[^/]+/data/")
_TEST_CLASSES = {"NATIVE_TESTS", "NATIVE_BENCHMARK", "ROBOLECTRIC"}
# The device makes these again, or does without them.
_BY_PRODUCT = re.compile(
    r"^/(system_other|fake_packages|obj\w*|symbols)/|/oat/|\.(odex|vdex|oat|art|b?prof|fsv_meta)$"
)
_STATIC = ("static_libs", "static_dependencies")
_LOADED = ("shared_libs", "libs", "runtime_dependencies")
# Not the static libraries: `m` compiles one that is also shared, and leaves its installed file as it was.
_BUILT_ALONG = ("shared_libs", "required")
_WHOLE_PRODUCT = {"droid", "droidcore", "sync"}


@dataclass
class Module:
    """One module, with all its variants."""

    folders: set[str] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    """What it installs, as paths from the product folder with a leading slash: on a partition, a device's."""
    test: bool = False
    needs: set[str] = field(default_factory=set)
    """The modules that `m` builds along with it."""
    linked_into: set[str] = field(default_factory=set)
    used_by: set[str] = field(default_factory=set)
    """The modules that depend on it, where the build does not say how."""


class Modules:
    """The modules of one product folder. Raises Refused if its module-info.json cannot be read."""

    def __init__(self, product: Path) -> None:
        self.product = product
        self.by_name: dict[str, Module] = defaultdict(Module)
        self.by_folder: dict[str, set[str]] = defaultdict(set)
        self.by_source: dict[str, set[str]] = defaultdict(set)
        self.names: set[str] = set()
        """The modules that have an entry, and are not only depended on."""
        self._lists_shared_libs = False
        if not (product / NAME).exists():
            raise Refused(f"there is no {product / NAME}: {REMAKE}")
        self._read(product / NAME, self._add)
        if (product / _JAVA_INFO).exists():
            self._read(product / _JAVA_INFO, self._add_sources)
        self._installable: set[str] = set()
        with suppress(OSError):
            self._installable = set((product / _OF_THE_PRODUCT).read_text(errors="replace").split())

    def _read(self, file: Path, add: Callable[[str, dict[str, Any]], None]) -> None:
        """Give each entry of a file to `add`."""
        try:
            for key, entry in json.loads(file.read_bytes()).items():
                add(entry.get("module_name") or key, entry)
        except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
            raise Refused(f"{file} cannot be read ({error}): delete it, and {REMAKE}") from None

    def _add(self, name: str, entry: dict[str, Any]) -> None:
        """Take in an entry of module-info.json."""
        self._add_sources(name, entry)
        self._lists_shared_libs |= "shared_libs" in entry
        module = self.by_name[name]
        module.classes.update(entry.get("class", ()))
        module.needs |= _names(entry, _BUILT_ALONG)
        module.test |= "tests" in entry.get("tags", ()) or bool(module.classes & _TEST_CLASSES)
        for folder in map(posixpath.normpath, entry.get("path", ())):
            module.folders.add(folder)
            self.by_folder[folder].add(name)
        for path in entry.get("installed", ()):
            found = _IN_A_PRODUCT.search(path)
            if _OF_A_TEST.search(path):
                module.test = True
            elif found and not _BY_PRODUCT.search(found[1]):
                module.files.add(found[1])

    def _add_sources(self, name: str, entry: dict[str, Any]) -> None:
        """Take in the files and the libraries that a module is made from."""
        self.names.add(name)
        for source in entry.get("srcs", ()):
            self.by_source[source].add(name)
        for library in _names(entry, _STATIC):
            self.by_name[library].linked_into.add(name)
        for library in _names(entry, ["dependencies"]) - _names(entry, _LOADED):
            self.by_name[library].used_by.add(name)

    def of_the_product(self, file: str) -> bool:
        """Return whether the product installs the file. Where the build has no list, any file may be."""
        return not self._installable or file[1:] in self._installable

    def apex_of(self, file: str) -> dict[str, str]:
        """Return the APEX file that a path under /apex is packed in, with its module. There may be none."""
        name = file.split("/")[2]
        return {each: name for each in self.by_name[name].files if each.endswith((".apex", ".capex"))}

    def holders(self, names: Iterable[str]) -> set[str]:
        """Return these modules, and every module that has a copy of their code."""
        return _reached(names, self._users)

    def _users(self, name: str) -> set[str]:
        """Return the modules that take in this one's code."""
        module = self.by_name[name]
        users = module.linked_into | module.used_by
        if module.files:
            # Android 13 and 14 list no static_libs. What is not among the shared ones is linked in.
            return (
                users
                if self._lists_shared_libs and "STATIC_LIBRARIES" in module.classes
                else module.linked_into
            )
        if module.test or module.linked_into or any(not self.by_name[user].test for user in users):
            return users
        # Before Android 13 nothing lists Java's static libraries. By custom services.core is in services.
        return users | {
            other
            for folder in module.folders
            for above in folders_of(f"{folder}/")
            for other in self.by_folder.get(above, ())
            if name.startswith(other) and "JAVA_LIBRARIES" in module.classes
        }

    def built_by(self, targets: Iterable[str]) -> set[str]:
        """Return the targets, and every module that `m` builds along with them."""
        built = _reached(targets, lambda name: self.by_name[name].needs)
        return self.names if built & _WHOLE_PRODUCT else built


def folders_of(path: str) -> list[str]:
    """Return the folders that a path lies in, the nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


def _names(entry: dict[str, Any], keys: Iterable[str]) -> set[str]:
    """Return the modules under these keys, without the tag of an output such as `{.jar}`."""
    return {name.partition("{")[0] for key in keys for name in entry.get(key, ())}


def _reached(starts: Iterable[str], next_to: Callable[[str], Iterable[str]]) -> set[str]:
    """Return every name that can be reached from `starts` by following `next_to`."""
    waiting = list(starts)
    reached = set(waiting)
    while waiting:
        new = set(next_to(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached

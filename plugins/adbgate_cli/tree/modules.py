"""What the build's module-info.json says: which modules own a source file, and what they install."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from adbgate._util.refusal import Refused

NAME = "module-info.json"
PARTITIONS = ("system", "system_ext", "product", "vendor", "odm")
_ON_A_PARTITION = re.compile(rf"(?:^|/)(target/product/[^/]+(/(?:{'|'.join(PARTITIONS)})/.+))")
# The device makes these again, or does without them.
_BY_PRODUCT = re.compile(r"/oat/|\.(odex|vdex|art|b?prof|fsv_meta)$")
_NEEDS = ("dependencies", "static_libs", "static_dependencies", "shared_libs", "required")


class Installed(NamedTuple):
    artifact: str
    """As build.toml names it."""
    device_path: str


class Modules:
    def __init__(self, file: Path) -> None:
        self._by_folder: dict[str, set[str]] = defaultdict(set)
        self._by_source: dict[str, set[str]] = defaultdict(set)
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._needed_by: dict[str, set[str]] = defaultdict(set)
        self.installed: dict[str, set[Installed]] = defaultdict(set)
        self._tests: set[str] = set()
        try:
            for key, module in json.loads(file.read_bytes()).items():
                self._add(module.get("module_name") or key, module)
        except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
            raise Refused(f"{file} cannot be read ({error}): run `m module-info` to make it") from None

    def _add(self, name: str, module: dict[str, Any]) -> None:
        for folder in module.get("path", ()):
            self._by_folder[posixpath.normpath(folder)].add(name)
        for source in module.get("srcs", ()):
            self._by_source[source].add(name)
        for other in (other for key in _NEEDS for other in module.get(key, ())):
            self._needs[name].add(other)
            self._needed_by[other].add(name)
        for path in module.get("installed", ()):
            found = _ON_A_PARTITION.search(path)
            if "/testcases/" in path or "/nativetest" in path:
                self._tests.add(name)
            elif found and not _BY_PRODUCT.search(path):
                self.installed[name].add(Installed(f"out/{found[1]}", found[2]))

    def owners(self, path: str) -> set[str]:
        """Return the modules that list the file or, as few list sources, those of the nearest folder."""
        if path in self._by_source:
            return self._by_source[path]
        while path and path not in self._by_folder:
            path = posixpath.dirname(path)
        return self._by_folder.get(path, set())

    def carriers(self, path: str) -> set[str]:
        """Return the modules that take a file to a device: its owners, or their nearest installed users."""
        owners = self.owners(path) - self._tests
        users = _reached(
            owners, lambda name: () if self.installed.get(name) else self._needed_by.get(name, ())
        )
        return {name for name in users if self.installed.get(name)} or owners

    def built_by(self, targets: Iterable[str]) -> set[str]:
        """Return the targets, and every module that they depend on."""
        return _reached(targets, lambda name: self._needs.get(name, ()))


def _reached(starts: Iterable[str], next_to: Callable[[str], Iterable[str]]) -> set[str]:
    """Return every name that can be reached from `starts` by following `next_to`."""
    waiting = list(starts)
    reached = set(waiting)
    while waiting:
        new = set(next_to(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached

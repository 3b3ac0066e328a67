"""Traces a source file to its carriers: the installed files that take it to a device."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adbgate_cli.tree.image import is_on_a_partition
from adbgate_cli.tree.modules import NAME, REMAKE, Modules, folders_of
from adbgate_cli.tree.unpushable import FROM_A_RAMDISK, FULL_IMAGE, why_unpushable

_JAVA_SUFFIXES = (".java", ".kt")
_JAVA = {"JAVA_LIBRARIES", "APPS", "ROBOLECTRIC"}
_NATIVE = {"EXECUTABLES", "SHARED_LIBRARIES", "STATIC_LIBRARIES", "NATIVE_TESTS", "NATIVE_BENCHMARK"}
_CLASSES_OF_CODE = {
    **dict.fromkeys(_JAVA_SUFFIXES, _JAVA),
    **dict.fromkeys([".c", ".cc", ".cpp", ".S"], _NATIVE),
    **dict.fromkeys([".h", ".hpp"], _NATIVE | {"HEADER_LIBRARIES"}),
    ".rs": _NATIVE | {"RLIB_LIBRARIES", "DYLIB_LIBRARIES"},
    ".aidl": _JAVA | _NATIVE,
}
_NATIVE_CODE = r"/x?bin/|\.so$"
# Files that often lie beside a module's code and are no part of it, each with what it is never compiled into.
_NEVER_IN = {
    r"\.rc$|/fstab\.[^/]+$": rf"{_NATIVE_CODE}|\.(jar|apk)$",
    r"\.(conf|cfg|ini|prop|xml|json)$": _NATIVE_CODE,
    r"(?<!/Android)\.mk$|/config\.fs$|\.dts[io]?$": r".",
}
_POLICY = re.compile(r"\.(te|cil)$|/\w+_contexts$")
_POLICY_FOLDER = "system/sepolicy"
_NAMED_AS_A_TEST = re.compile(r"(?<![a-z])((unit|robo|g)?test|fuzz|benchmark|[cv]ts\b)|Test")
_BESIDE_A_PROGRAM = re.compile(r"/etc/(init|vintf)/")
_BUILD_FILES = ("Android.bp", "Android.mk")
_DECLARED = re.compile(
    r"^(?:(?:cc|rust|sh)_binary|cc_library(?:_shared)?|java_library|android_app|prebuilt_etc)"
    r'\s*\{[^{}]*?\bname:\s*"([^"]+)"|^LOCAL_(?:MODULE|PACKAGE_NAME)\s*:=\s*([\w.@-]+)\s*$',
    re.MULTILINE,
)


@dataclass(frozen=True)
class Trace:
    """Where a source file goes."""

    carriers: dict[str, str] = field(default_factory=dict)
    """By each file's path on a device, the module that installs it."""
    unpushable: str = ""
    """Why a push cannot bring the carriers to a device."""
    problem: str = ""
    """Why no carrier is known, and the remedy."""
    left_out: bool = False
    """Whether it is code of a module that the product lacks, so that not even a full image holds it."""
    is_listed: bool = False
    """Whether the build names it as a source of the carriers, so that nothing is inferred."""

    @property
    def only_tests(self) -> bool:
        """Return whether only tests are made from the file, so that it needs no carrier."""
        return not self.carriers and not self.problem


class _Reach(NamedTuple):
    """Where the code of some modules goes."""

    files: dict[str, str]
    """Each file that holds it, with its module. The product may not install them all."""
    in_a_test: bool


class Tracer:
    """Traces the files of one tree. A file in `pushed` counts even if the product does not install it."""

    def __init__(self, known: Modules, root: Path, pushed: Collection[str]) -> None:
        self.known, self._root, self._pushed = known, root, pushed
        # A change has many files of few modules, and a library can have thousands of users.
        self._reach = cache(self._find_reach)
        self._why_not_pushed = cache(lambda files: why_not_pushed(known.product, files))

    def trace(self, path: str) -> Trace:
        """Return where a source file goes."""
        unknown = next(self._unknown_modules(path), None)
        if unknown:
            return Trace(problem=f"{NAME} lacks the module {unknown}: {REMAKE}")
        # Lists leave out what goes through a generator, so one that leads nowhere is not the last word.
        listers = self.known.by_source.get(path) or self._listers_of_its_neighbours(path)
        listed = self._through(path, self._reach(frozenset(listers)))
        if listed.problem:
            traced = self._through(path, self._by_folder(path))
        else:
            traced = replace(listed, is_listed=bool(listed.carriers) and path in self.known.by_source)
        if path.endswith(".aconfig") and any(self.known.product.glob("*/etc/aconfig/flag.val")):
            why = f"its flags also go into etc/aconfig, which only a full build remakes. Use {FULL_IMAGE}"
            return replace(traced, unpushable=why)
        return traced

    def _through(self, path: str, reach: _Reach) -> Trace:
        """Return where a source file goes if it is of the modules that have this reach."""
        never = next((where for kind, where in _NEVER_IN.items() if re.search(kind, path)), None)
        files = {file: name for file, name in reach.files.items() if not (never and re.search(never, file))}
        carriers = {
            file: name
            for file, name in files.items()
            if self.known.of_the_product(file) or file in self._pushed
        }
        # Its modules alone cannot tell that it is a test's: those in an APEX may be missing.
        if carriers or (reach.in_a_test and _NAMED_AS_A_TEST.search(path)):
            return Trace(carriers, self._why_not_pushed(frozenset(carriers)))
        if files:
            problem = f"this product does not install {min(files.values())}: add it to PRODUCT_PACKAGES"
            return Trace(problem=problem, left_out=PurePosixPath(path).suffix in _CLASSES_OF_CODE)
        problem = f"no module for a device owns it: if {NAME} is old, {REMAKE}"
        copy = "; if PRODUCT_COPY_FILES installs it, make the copy in out/ a target and an [[artifact]]"
        return Trace(problem=problem + copy if never else problem)

    def _listers_of_its_neighbours(self, path: str) -> set[str]:
        """Return the modules that list most of the Java beside a file. No list has AIDL or a deleted file."""
        source = PurePosixPath(path)
        if source.suffix not in (*_JAVA_SUFFIXES, ".aidl"):
            return set()
        folder = self._root / source.parent
        beside = [
            f"{source.parent}/{file.name}" for file in folder.glob("*") if file.suffix in _JAVA_SUFFIXES
        ]
        lists = Counter(name for file in beside for name in self.known.by_source.get(file, ()))
        return {name for name, count in lists.items() if count > len(beside) / 2}

    def _by_folder(self, path: str) -> _Reach:
        """Return the reach of a file's owners, or only their file of its name if they install it as it is."""
        name = posixpath.basename(path)
        # One set of modules compiles the policy of the whole tree.
        owners = self._owners(f"{_POLICY_FOLDER}/{name}" if _POLICY.search(path) else path)
        copies = {
            file: owner
            for owner in owners
            for file in self.known.by_name[owner].files
            if posixpath.basename(file) == name
        }
        reach = self._reach(frozenset(owners))
        return _Reach(self._as_packed(copies) or reach.files, reach.in_a_test)

    def _owners(self, path: str) -> set[str]:
        """Return the modules that may be made from a file: those of its language in the nearest folder."""
        source = PurePosixPath(path)
        classes = _CLASSES_OF_CODE.get(source.suffix)

        def fits(name: str) -> bool:
            own = self.known.by_name[name].classes
            return not classes or not own or bool(own & classes)

        for folder in folders_of(path):
            owners = set(filter(fits, self.known.by_folder.get(folder, ())))
            if owners:
                # paneld.cpp is of paneld and paneld.vendor, and not of the panelctl beside them.
                namesakes = {name for name in owners if source.stem in (name, name.rpartition(".")[0])}
                return namesakes if namesakes and classes == _NATIVE else owners
        return set()

    def _find_reach(self, names: frozenset[str]) -> _Reach:
        """Return the files that hold these modules' code: no link to one, and no .rc file beside one."""
        holders = {name: self.known.by_name[name] for name in sorted(self.known.holders(names))}
        files: dict[str, str] = {}
        for name, module in holders.items():
            own = {file for file in module.files if not os.path.islink(f"{self.known.product}{file}")}
            code = {file for file in own if not _BESIDE_A_PROGRAM.search(file)}
            files |= dict.fromkeys(code or own, name)
        return _Reach(self._as_packed(files), any(module.test for module in holders.values()))

    def _as_packed(self, files: dict[str, str]) -> dict[str, str]:
        """Return the files with each APEX in place of its content, and without spare copies for recovery."""
        packed: dict[str, str] = {}
        for file, name in files.items():
            apex = self.known.apex_of(file) if file.startswith("/apex/") else {}
            packed |= apex or {file: name}
        return {file: name for file, name in packed.items() if not file.startswith("/recovery/")} or packed

    def _unknown_modules(self, path: str) -> Iterator[str]:
        """Yield the modules that a file may belong to, and that module-info.json was made without."""
        build_files = [path] if posixpath.basename(path) in _BUILD_FILES else []
        for folder in folders_of(path):
            if folder in self.known.by_folder:
                break
            build_files += [f"{folder}/{name}" for name in _BUILD_FILES]
        for build_file in build_files:
            with suppress(OSError):
                for found in _DECLARED.finditer((self._root / build_file).read_text(errors="replace")):
                    name = found[1] or found[2]
                    if name not in self.known.names:
                        yield name


def why_not_pushed(product: Path, files: Iterable[str]) -> str:
    """Return why a push cannot bring one of these files of a product to a device, or "" if it can."""
    for file in sorted(files):
        why = why_unpushable(file)
        # A kernel module is loaded once, and first-stage init is the first to load any.
        if file.endswith(".ko") and any(product.glob(f"*ramdisk*/lib/modules/{posixpath.basename(file)}")):
            why = FROM_A_RAMDISK
        if not why and not is_on_a_partition(file):
            why = "it is on no partition that takes a push"
        if why:
            return f"the change is in {file}, which cannot be pushed, as {why}. Use {FULL_IMAGE}"
    return ""

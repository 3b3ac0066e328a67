"""Traces a source file to its carriers: the installed files that take it to a device."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from adbgate_cli.tree.image import is_on_a_partition
from adbgate_cli.tree.modules import NAME, REMAKE, Modules, folders_of
from adbgate_cli.tree.unpushable import FROM_A_RAMDISK, why_unpushable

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
    """Where a source file goes. With no carrier and no problem, only tests are made from it."""

    carriers: dict[str, str] = field(default_factory=dict)
    """By each file's path on a device, the module that installs it."""
    problem: str = ""
    """Why no carrier is known, and the remedy."""
    left_out: bool = False
    """Whether it is code of a module that the product lacks, so that not even a full image holds it."""


def trace(known: Modules, root: Path, path: str, pushed: Collection[str]) -> Trace:
    """Return where a source file goes. A file in `pushed` counts even if the product does not install it."""
    unknown = next(_unknown_modules(known, root, path), None)
    if unknown:
        return Trace(problem=f"{NAME} lacks the module {unknown}: {REMAKE}")

    def of_the_product(files: dict[str, str]) -> dict[str, str]:
        return {file: name for file, name in files.items() if known.of_the_product(file) or file in pushed}

    # Lists leave out what goes through a generator, so one that leads nowhere is not the last word.
    listers = known.by_source.get(path) or _listers_of_its_neighbours(known, root, path)
    holders = known.holders(listers)
    listed = of_the_product(_installed(known, holders))
    if listed or _is_a_test(known, path, holders):
        return Trace(listed)
    owners = _owners(known, path)
    copies = {
        file: name
        for name in owners
        for file in known.by_name[name].files
        if posixpath.basename(file) == posixpath.basename(path)
    }
    holders = known.holders(owners)
    files = _as_packed(known, copies) or _installed(known, holders)
    if of_the_product(files) or _is_a_test(known, path, holders):
        return Trace(of_the_product(files))
    if files:
        problem = f"this product does not install {min(files.values())}: add it to PRODUCT_PACKAGES"
        return Trace(problem=problem, left_out=PurePosixPath(path).suffix in _CLASSES_OF_CODE)
    return Trace(problem=f"no module for a device owns it: if {NAME} is old, {REMAKE}")


def why_not_pushed(product: Path, traced: Trace) -> str:
    """Return why a push cannot bring a traced file to a device, or "" if it can."""
    for file in sorted(traced.carriers):
        why = why_unpushable(file)
        # A kernel module is loaded once, and first-stage init is the first to load any.
        if file.endswith(".ko") and any(product.glob(f"*ramdisk*/lib/modules/{posixpath.basename(file)}")):
            why = FROM_A_RAMDISK
        if not why and not is_on_a_partition(file):
            why = "it is on no partition that takes a push"
        if why:
            return f"the change is in {file}, which cannot be pushed, as {why}"
    return ""


def _is_a_test(known: Modules, path: str, holders: Collection[str]) -> bool:
    """Return whether a file is a test's. Its modules cannot tell alone: those in an APEX may be missing."""
    return bool(_NAMED_AS_A_TEST.search(path)) and any(known.by_name[name].test for name in holders)


def _listers_of_its_neighbours(known: Modules, root: Path, path: str) -> set[str]:
    """Return the modules that list most of the Java beside a file. No list has AIDL, or a deleted file."""
    source = PurePosixPath(path)
    if source.suffix not in (*_JAVA_SUFFIXES, ".aidl"):
        return set()
    beside = [file.name for file in (root / source.parent).glob("*") if file.suffix in _JAVA_SUFFIXES]
    lists = Counter(name for file in beside for name in known.by_source.get(f"{source.parent}/{file}", ()))
    return {name for name, count in lists.items() if count > len(beside) / 2}


def _owners(known: Modules, path: str) -> set[str]:
    """Return the modules that may be made from a file: those of its language in the nearest folder."""
    source = PurePosixPath(path)
    classes = _CLASSES_OF_CODE.get(source.suffix)

    def fits(name: str) -> bool:
        own = known.by_name[name].classes
        return not classes or not own or bool(own & classes)

    for folder in folders_of(path):
        owners = set(filter(fits, known.by_folder.get(folder, ())))
        # paneld.cpp is of paneld and paneld.vendor, and not of the panelctl beside them.
        namesakes = {name for name in owners if source.stem in (name, name.rpartition(".")[0])}
        if owners:
            return namesakes if namesakes and classes == _NATIVE else owners
    return set()


def _installed(known: Modules, names: Collection[str]) -> dict[str, str]:
    """Return the files that hold these modules' code: no link to one, and no .rc file beside one."""
    files: dict[str, str] = {}
    for name in sorted(names):
        own = {file for file in known.by_name[name].files if not (known.product / file[1:]).is_symlink()}
        files |= dict.fromkeys({file for file in own if not _BESIDE_A_PROGRAM.search(file)} or own, name)
    return _as_packed(known, files)


def _as_packed(known: Modules, files: dict[str, str]) -> dict[str, str]:
    """Return the files with each APEX in place of its content, and without spare copies for recovery."""
    packed: dict[str, str] = {}
    for file, name in files.items():
        apex = file.split("/")[2] if file.startswith("/apex/") else ""
        whole = [each for each in known.by_name[apex].files if each.endswith((".apex", ".capex"))]
        packed |= dict.fromkeys(whole, apex) or {file: name}
    return {file: name for file, name in packed.items() if not file.startswith("/recovery/")} or packed


def _unknown_modules(known: Modules, root: Path, path: str) -> Iterator[str]:
    """Yield the modules that a file may belong to, and that module-info.json was made without."""
    build_files = [path] if posixpath.basename(path) in _BUILD_FILES else []
    for folder in folders_of(path):
        if folder in known.by_folder:
            break
        build_files += [f"{folder}/{name}" for name in _BUILD_FILES]
    for build_file in build_files:
        with suppress(OSError):
            for found in _DECLARED.finditer((root / build_file).read_text(errors="replace")):
                if (found[1] or found[2]) not in known.names:
                    yield found[1] or found[2]

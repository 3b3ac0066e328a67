"""Which files a suite is made of. Worked out from the names given, and not from what pytest collects."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from adbgate._util.refusal import Refused
from adbgate._util.stored import open_regular, sha256_of
from adbgate.model.record import Waiver
from adbgate.run import bundled
from adbgate.spec import kinds

if TYPE_CHECKING:
    from adbgate.spec.loading import Spec

T = TypeVar("T")

TEST_FILES = ("test_*.py", "*_test.py")
_PIECE = 2**20


@dataclass(frozen=True)
class SuiteFiles:
    name: str
    checks: dict[Path, str]
    """Each file that holds checks, in order, with its label: a name that is the same on any machine."""
    hashes: dict[str, str]
    """By label. Also covers the Python files that those checks can load from beside them."""
    specs: dict[Path, "Spec"]

    def waivers(self, files: Sequence[str]) -> list[Waiver]:
        """Those of its specs, and those in the files given to --waivers."""
        sources = [(self.checks[path], spec.waivers, False) for path, spec in self.specs.items()]
        if files:
            from adbgate.spec.loading import load_waivers

            sources += [(f"--waivers={file}", load_waivers(Path(file)), True) for file in files]
        return [
            table.as_waiver(f"{origin} #{number}", from_option=from_option)
            for origin, tables, from_option in sources
            for number, table in enumerate(tables, 1)
        ]


def locate(word: str, cwd: Path) -> Path:
    """The file or folder behind a bundled name, a path or a pytest node id."""
    path = cwd / word.partition("::")[0]
    if word in bundled.BUNDLED:
        if any(file for pattern in (*TEST_FILES, "verify.toml") for file in path.glob(pattern)):
            raise Refused(
                f"{word} is a bundled suite and also a folder of tests here; write ./{word} for the folder"
            )
        return bundled.BUNDLED[word].path
    if not word or not path.exists():
        raise Refused(f"no suite {word!r}: it is not a file, a folder or one of {', '.join(bundled.BUNDLED)}")
    if not (path.is_dir() or path.is_file()):
        raise Refused(f"{word}: is not a file or a folder")
    if not path.is_dir() and path.suffix not in (".py", ".toml"):
        raise Refused(f"{word} is not a suite: expected a .toml spec, a .py file or a folder")
    return path


def is_bundled(path: Path) -> bool:
    return path.resolve().is_relative_to(bundled.FOLDER)


def gather(named: Sequence[Path], patterns: Sequence[str] = ()) -> SuiteFiles:
    """`patterns` widen the usual names of test files. Nothing narrows them."""
    named = list(dict.fromkeys(path.resolve() for path in named))
    own = [path if path.is_dir() else path.parent for path in named if not is_bundled(path)]
    root = Path(os.path.commonpath(own)) if own else bundled.FOLDER
    checks: list[Path] = []
    others: list[Path] = []
    for path in named:
        if path.is_dir():
            files = list(_files(path, set()))
            checks += [
                file for file in files if _holds_tests(file, (*TEST_FILES, *patterns)) or _is_spec(file)
            ]
            others += [file for file in files if file.suffix == ".py"]
        else:
            checks.append(path)
            conftest = path.with_name("conftest.py")
            others += [conftest] * (path.suffix == ".py" and conftest.is_file())
    specs = {file: _load(file) for file in checks if file.suffix == ".toml"}
    others += [file for spec in specs.values() for file in spec.kind_files]
    return SuiteFiles(
        name="+".join(specs[path].name if path in specs else _name(path) for path in named),
        checks={file: label(file, root) for file in checks},
        hashes={label(bundled.BASELINE_FILE, root): bundled.BASELINE_IDENTITY}
        | {label(file, root): _identity(file) for file in sorted({*checks, *others})},
        specs=specs,
    )


def _identity(file: Path) -> str:
    declared = {suite.path: suite.identity for suite in bundled.BUNDLED.values()}
    return declared.get(file) or _read(sha256_of, file)


def _load(path: Path) -> "Spec":
    from adbgate.spec.loading import load_spec

    return load_spec(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _is_spec(file: Path) -> bool:
    """In a folder, specs lie among other TOML files: fake profiles, build.toml, pyproject.toml."""
    if file.suffix != ".toml":
        return False
    header = rf"^[^#\w\n]{{0,40}}\[\[\W{{0,9}}({'|'.join(kinds.names())})\W{{0,9}}\]\]"
    return file.name.startswith("verify") or _read(partial(_holds, header), file)


def label(file: Path, root: Path) -> str:
    if file.is_relative_to(bundled.FOLDER):
        return f"adbgate/suites/{file.relative_to(bundled.FOLDER).as_posix()}"
    return os.path.relpath(file, root)


def _name(path: Path) -> str:
    known = [name for name, suite in bundled.BUNDLED.items() if suite.path == path]
    return known[0] if known else path.name if path.is_dir() else path.stem


def _holds_tests(file: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch(str(file), f"*/{p}") if "/" in p else fnmatch(file.name, p) for p in patterns)


def _files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Passes over hidden folders and virtual environments only: `build/` may well hold tests."""
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise Refused(f"cannot read {folder}: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if not entry.is_dir():
            yield from [entry] * (entry.suffix in (".py", ".toml"))
        elif entry.resolve() not in visited and not (entry / "pyvenv.cfg").exists():
            yield from _files(entry, visited)


def _holds(pattern: str, file: Path) -> bool:
    """Looks at all of it: a spec that is too large must be refused, and not left out."""
    with open_regular(file) as content:
        pieces = iter(lambda: content.read(_PIECE) + content.readline(_PIECE), b"")
        return any(re.search(pattern.encode(), piece, re.MULTILINE) for piece in pieces)


def _read(how: Callable[[Path], T], file: Path) -> T:
    try:
        return how(file)
    except OSError as error:
        raise Refused(f"cannot read {file}: {error.strerror or error}") from None

"""Which files a suite is made of. Worked out from the names given, and not from what pytest collects."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from adbgate import suites
from adbgate.errors import Refused

TEST_FILES = ("test_*.py", "*_test.py")


@dataclass(frozen=True)
class SuiteFiles:
    name: str
    checks: dict[Path, str]
    """Each file that holds checks, in order, with its label: a name that is the same on any machine."""
    hashes: dict[str, str]
    """By label. Also covers the Python files that those checks can load from beside them."""


def locate(word: str, cwd: Path) -> Path:
    """The file or folder behind a bundled name, a path or a pytest node id."""
    path = cwd / word.partition("::")[0]
    if word in suites.BUNDLED:
        if any(file for pattern in TEST_FILES for file in path.glob(pattern)):
            raise Refused(
                f"{word} is a bundled suite and also a folder of tests here; write ./{word} for the folder"
            )
        return suites.BUNDLED[word].path
    if not word or not path.exists():
        raise Refused(f"no suite {word!r}: it is not a file, a folder or one of {', '.join(suites.BUNDLED)}")
    if not path.is_dir() and path.suffix != ".py":
        raise Refused(f"{word} is not a suite: expected a .py file or a folder")
    return path


def is_bundled(path: Path) -> bool:
    return path.resolve().is_relative_to(suites.FOLDER)


def gather(named: Sequence[Path], patterns: Sequence[str] = ()) -> SuiteFiles:
    """`patterns` widen the usual names of test files. Nothing narrows them."""
    named = list(dict.fromkeys(path.resolve() for path in named))
    own = [path if path.is_dir() else path.parent for path in named if not is_bundled(path)]
    root = Path(os.path.commonpath(own)) if own else suites.FOLDER
    checks: list[Path] = []
    others = [suites.BASELINE_FILE]
    for path in named:
        if path.is_dir():
            files = list(_python_files(path, set()))
            checks += [file for file in files if _holds_tests(file, (*TEST_FILES, *patterns))]
            others += files
        else:
            checks.append(path)
            others += [file for file in [path.with_name("conftest.py")] if file.is_file()]
    return SuiteFiles(
        name="+".join(map(_name, named)),
        checks={file: label(file, root) for file in checks},
        hashes={label(file, root): _sha256(file) for file in sorted({*checks, *others})},
    )


def label(file: Path, root: Path) -> str:
    if file.is_relative_to(suites.FOLDER):
        return f"adbgate/suites/{file.relative_to(suites.FOLDER).as_posix()}"
    return file.relative_to(root).as_posix()


def _name(path: Path) -> str:
    bundled = [name for name, suite in suites.BUNDLED.items() if suite.path == path]
    return bundled[0] if bundled else path.name if path.is_dir() else path.stem


def _holds_tests(file: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch(str(file), f"*/{p}") if "/" in p else fnmatch(file.name, p) for p in patterns)


def _python_files(folder: Path, visited: set[Path]) -> Iterator[Path]:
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
            yield from [entry] * (entry.suffix == ".py")
        elif entry.resolve() not in visited and not (entry / "pyvenv.cfg").exists():
            yield from _python_files(entry, visited)


def _sha256(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError as error:
        raise Refused(f"cannot read {file}: {error.strerror}") from None

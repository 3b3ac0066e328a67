"""Lists and hashes what a suite's folder holds, and tells specs from profiles, waivers and settings."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.stored import open_regular, sha256_of
from adbgate.lab.fake import is_profile
from adbgate.spec import kinds
from adbgate.spec.including import names_in

MOST_IN_A_FOLDER = 10_000
"""A larger one is taken for a source or build tree, and not for data."""
UNREADABLE = "unreadable"
"""Stands for the hash of a file that is missing or cannot be read."""

_PIECE = 2**20
_OF_A_REPORT = ("evidence.json", "report.html", "junit.xml", "attachments")
OF_OTHER_TOOLS = re.compile(r"(build|cargo|clippy|pylock.*|pyproject|pytest|ruff|rustfmt|uv)\.toml", re.I)
ONLY_IN_PROFILES = {"extends", "faults", "message", "stdout", "stderr", "status"}


def files_in(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield the files under a folder, except what is hidden or generated. `build/` may well hold tests."""
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise Refused(f"cannot read {folder}: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith(".") or is_generated(entry):
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in visited:
            yield from files_in(entry, visited)


def is_generated(path: Path) -> bool:
    """Return whether the path is a cache, installed packages, or a part of a report."""
    if path.name in _OF_A_REPORT:
        return all(path.with_name(name).exists() for name in _OF_A_REPORT[:2])
    return path.name in ("node_modules", "__pycache__") or os.path.exists(path / "pyvenv.cfg")


def is_recording(file: Path) -> bool:
    """Return whether the file starts as those of --record do."""
    with suppress(OSError), open_regular(file) as content:
        return b'"format": "adbgate-recording"' in content.read(64)
    return False


def names_matching(folder: Path, pattern: str) -> list[str] | None:
    """Return the sorted paths under `folder` that match, or None if there are too many for data.

    Whatever is hidden or generated is left out, as is a folder with no file of its own, such as `reports`.
    """

    def counts(path: Path) -> bool:
        below = [part for part in (path, *path.parents) if folder in part.parents]
        return not (
            any(part.name.startswith(".") or is_generated(part) for part in below) or is_recording(path)
        )

    matches = list(islice(folder.glob(pattern), MOST_IN_A_FOLDER + 1))
    if len(matches) > MOST_IN_A_FOLDER:
        return None
    return sorted(
        os.path.relpath(path, folder)
        for path in filter(counts, matches)
        if path.is_file() or any(file.is_file() and counts(file) for file in path.glob("*"))
    )


def hash_of_names(names: list[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()


def hash_of_data(file: Path) -> str:
    """Return the file's SHA-256, or UNREADABLE. A check that needs the file says why it cannot be read."""
    try:
        return sha256_of(file)
    except (OSError, ValueError):
        return UNREADABLE


def is_toml(file: Path) -> bool:
    """Return whether the name is a TOML file's. Notepad adds `.txt` to a name, and Windows hides it."""
    return file.name.lower().endswith((".toml", ".toml.txt"))


def is_spec(file: Path) -> bool:
    """Return whether the file's name or its tables show beyond doubt that it is a spec."""
    if file.name.lower().startswith("verify"):
        return True
    document = document_of(file)
    if document is None:
        # A spec that cannot be read must be refused, and not left out.
        name = rf"\W{{0,9}}({'|'.join(kinds.names())})\w{{0,2}}\W{{0,9}}?"
        starts = rf"\[\[{name}\]|\[{name}\]\]|{name}= *\[\s*\{{|kinds *= *\["
        return holds(file, rf"(?i)(^|\r)[^#\w\n]{{0,40}}({starts})")
    if included_by(file):
        return True
    own_kinds = document.get("kinds")
    if isinstance(own_kinds, list) and any(str(name).endswith(".py") for name in own_kinds):
        return True
    return any(
        isinstance(document.get(name), list) and _tables(document[name]) for name in (*kinds.names(), "do")
    )


def included_by(file: Path) -> set[Path]:
    """Return the files that a spec includes. Other tools' settings have an `include` too, of patterns."""
    names = [] if OF_OTHER_TOOLS.fullmatch(file.name) else names_in(document_of(file) or {})
    is_ours = all(is_toml(Path(name)) and not {"*", "\0"} & set(name) for name in names)
    return {Path(os.path.realpath(file.parent / name)) for name in names if is_ours}


def resembles_spec(file: Path) -> bool:
    """Return whether it was probably meant as a spec: it is empty, or has a table that is nearly a check."""
    document = document_of(file)
    if document is None or OF_OTHER_TOOLS.fullmatch(file.name) or document.keys() & ONLY_IN_PROFILES:
        return False
    if document.keys() <= {"name", "kinds"} or document.keys() == {"name", "description"}:
        return True
    resembles = any(_resembles_check(key, value, file.parent) for key, value in document.items())
    return resembles and not is_surely_a_profile(file, document)


def is_surely_a_profile(file: Path, document: dict[str, Any]) -> bool:
    """Return whether it is a valid profile, with a key that resembles no check, as [[mounts]] does."""
    keys = document.keys() - {"description", "format_version"}
    return any(not _resembles_check(key, document[key], file.parent) for key in keys) and is_profile(file)


def _resembles_check(key: str, value: object, folder: Path) -> bool:
    from adbgate._util.nearest import nearest
    from adbgate.spec.registry import bundled_kind

    tables = _tables(value)
    keys = {name for table in tables for name in table}
    if not tables or keys & ONLY_IN_PROFILES:
        return False
    if isinstance(value, list) and f"{key}.py" in (file.name for file in folder.iterdir()):
        return True  # A user's kind, without the `kinds` line.
    for name in [key] if key in kinds.names() else nearest(key[:100], kinds.names()):
        fields = {*bundled_kind(name).model_fields, "only_if"}
        if (keys & fields or not keys) if isinstance(value, list) else (keys and keys <= fields):
            return True
    return False


def _tables(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def document_of(file: Path) -> dict[str, Any] | None:
    """Return the file's TOML, or None if it cannot be read or parsed."""
    try:
        return tomlfile.parse(tomlfile.read_text(file), file)
    except Refused:
        return None


def holds(file: Path, pattern: str) -> bool:
    """Return whether a file of any size has this pattern. NUL bytes are dropped, so UTF-16 reads as ASCII."""
    try:
        with open_regular(file) as content:
            pieces = iter(lambda: content.read(_PIECE) + content.readline(_PIECE), b"")
            return any(re.search(pattern.encode(), piece.replace(b"\0", b""), re.M) for piece in pieces)
    except OSError as error:
        raise Refused(f"cannot read {file}: {error.strerror or error}") from None

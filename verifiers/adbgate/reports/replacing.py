"""Replaces reports in a folder. No other tool's file is lost, and no older result stays unmentioned."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.stored import open_regular
from adbgate._util.writing import replace_files

_OURS = re.compile(
    rb'\A\Z|<testsuites name="adbgate"|<meta name="adbgate-(result|page)"'
    rb'|\A\W*format_version": *[0-9]+,\s*"result": *"(PASS|FAIL|INCOMPLETE)"'
)
_HEAD_BYTES = 2**16


def replace_reports(folder: Path, texts: dict[str, str]) -> None:
    """Write the files, or else withdraw the older ones and raise an OSError that tells of any that stay."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in texts:
            _make_way(folder / name)
        replace_files(folder, texts)
    except OSError as error:
        older = [folder / name for name in texts if _is_ours(folder / name)]
        why = f"{error.strerror or error}{withdraw(older)}"
        raise OSError(error.errno, why, error.filename2 or error.filename) from None


def withdraw(paths: Iterable[Path]) -> str:
    """Remove older results, or else empty them. Return words for an error's end, if any stays."""
    staying = []
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError:
            try:
                # O_NOFOLLOW: what a link points at is not this run's to empty.
                os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))
            except OSError:
                staying.append(path.name)
    names = ", ".join(staying)
    return names and f", and the older {names} could not be removed, so it may still say PASS"


def _is_ours(path: Path) -> bool:
    """Tell whether a file is empty, or a report that adbgate wrote."""
    with suppress(OSError), open_regular(path) as file:
        return _OURS.search(file.read(_HEAD_BYTES)) is not None
    return False


def _make_way(path: Path) -> None:
    """Rename another tool's file that has this name."""
    if os.path.isfile(path) and not _is_ours(path):
        aside = path.with_stem(f"{path.stem}.before-{os.urandom(4).hex()}")
        with suppress(FileNotFoundError):  # Another run moved it first.
            path.rename(aside)
            say(f"adbgate: {path} is another tool's, and was renamed to {aside.name}", to=sys.stderr)

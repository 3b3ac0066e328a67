"""File operations that never leave a reader with an older run's report."""

import os
from contextlib import suppress
from pathlib import Path

from adbgate._util.writing import replace_link


def withdraw(path: Path) -> None:
    """Removes a file or, in a folder that cannot be changed, empties it."""
    try:
        path.unlink()
    except OSError:
        # O_NOFOLLOW: what a link points at is not this run's to empty.
        with suppress(OSError):
            os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))


def point_link(link: Path, target: str) -> None:
    """Makes `link` a symlink to `target`. A real file or folder of that name is moved aside."""
    if link.exists() and not link.is_symlink():
        with suppress(FileNotFoundError):  # Another run moved it first.
            link.rename(link.with_name(f"{link.name}.before-{target}"))
    try:
        replace_link(link, target)
    except OSError:
        # Some file systems have no symlinks. No link will do; one to an older run will not.
        link.unlink(missing_ok=True)

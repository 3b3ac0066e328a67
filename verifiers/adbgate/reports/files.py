"""File operations that never show a reader half a report, nor an older run's."""

import os
from contextlib import suppress
from pathlib import Path


def replace_files(folder: Path, texts: dict[str, str]) -> None:
    """Writes every file under a temporary name, then renames them in the order given."""
    staged = {name: _temporary(folder / name) for name in texts}
    try:
        for name, path in staged.items():
            # Not mkstemp, whose files only their owner can read.
            with path.open("xb") as file:
                file.write(texts[name].encode())
        for name, path in staged.items():
            path.replace(folder / name)
    except BaseException:
        for path in staged.values():
            with suppress(OSError):
                path.unlink()
        raise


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
    staged = _temporary(link)
    try:
        staged.symlink_to(target)
        staged.replace(link)
    except OSError:
        # Some file systems have no symlinks. No link will do; one to an older run will not.
        staged.unlink(missing_ok=True)
        link.unlink(missing_ok=True)


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(8).hex()}.tmp")

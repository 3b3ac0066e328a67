"""Writes files so that no reader sees half of one. The hook imports this: keep it to the standard library."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedRandom
from pathlib import Path


def replace_files(folder: Path, texts: dict[str, str]) -> None:
    """Write every file under a temporary name, then rename them in the order given."""
    with ExitStack() as cleanup:
        staged = {name: cleanup.enter_context(_beside(folder / name)) for name in texts}
        for name, path in staged.items():
            with _new_file(path, 0o666) as file:
                file.write(texts[name].encode())
        for name, path in staged.items():
            path.replace(folder / name)


def create_file(path: Path, data: bytes) -> None:
    """Write a new file. Raise FileExistsError rather than replace anything."""
    with creating(path) as file:
        file.write(data)


@contextmanager
def creating(path: Path, mode: int = 0o666) -> Iterator[BufferedRandom]:
    """Yield a file to write, which becomes `path` if the block succeeds and `path` does not exist."""
    with _beside(path) as staged:
        with _new_file(staged, mode) as file:
            yield file
        try:
            os.link(staged, path)  # Unlike a rename, this spares a file that has just appeared.
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
            staged.rename(path)  # Some file systems have no hard links.


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BufferedRandom]:
    """Yield a file to write, with no more than `mode`, which replaces `path` if the block succeeds."""
    with _beside(path) as staged:
        with _new_file(staged, mode) as file:
            yield file
        staged.replace(path)


@contextmanager
def replacing_with_same_mode(path: Path, mode: int = 0o666) -> Iterator[BufferedRandom]:
    """Replace a file as `replacing` does, but keep its mode: a user's file can hold keys."""
    kept = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    with replacing(path, mode if kept is None else 0o600) as file:
        yield file
        file.flush()
        if kept is not None:
            os.fchmod(file.fileno(), kept)
        os.fsync(file.fileno())


def copy_file(source: Path, path: Path, mode: int) -> None:
    import shutil

    with source.open("rb") as original, replacing(path, mode) as copy:
        shutil.copyfileobj(original, copy)


def no_wider_than(mode: int) -> int:
    """Return the mode for the copy of a file: who may not read the original gets nothing."""
    return 0o600 | (0o060 if mode & stat.S_IRGRP else 0) | (0o006 if mode & stat.S_IROTH else 0)


def replace_link(link: Path, target: str) -> None:
    """Point a symlink at `target`. If that fails, the old link stays."""
    with _beside(link) as staged:
        staged.symlink_to(target)
        staged.replace(link)


def _new_file(path: Path, mode: int) -> BufferedRandom:
    # Not mkstemp, whose files only their owner can read.
    return open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode), "w+b")


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """Yield an unused temporary name in the folder of `path`, and remove that file afterwards."""
    # Not made from the file's own name, which may be as long as a name can be.
    staged = path.with_name(f".adbgate-{os.urandom(8).hex()}.tmp")
    try:
        yield staged
    finally:
        with suppress(OSError):
            staged.unlink()

"""Writes files so that no reader sees half of one. The hook imports this: keep it to the standard library."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def replace_files(folder: Path, texts: dict[str, str]) -> None:
    """Writes every file under a temporary name, then renames them in the order given."""
    with ExitStack() as cleanup:
        staged = {name: cleanup.enter_context(_beside(folder / name)) for name in texts}
        for name, path in staged.items():
            _write(path, texts[name].encode())
        for name, path in staged.items():
            path.replace(folder / name)


def create_file(path: Path, data: bytes) -> None:
    """Raises FileExistsError rather than replace anything."""
    with creating(path) as staged:
        _write(staged, data)


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """As `create_file`, for a file that the block writes under the temporary name that this gives."""
    with _beside(path) as staged:
        yield staged
        try:
            os.link(staged, path)  # Unlike a rename, this spares a file that has just appeared.
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
            staged.rename(path)  # Some file systems have no hard links.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary name for the block to write. Only if the block succeeds is `path` replaced."""
    with _beside(path) as staged:
        yield staged
        staged.replace(path)


def replace_keeping_mode(path: Path, data: bytes) -> None:
    """For a file of the user's. It can hold keys, so no copy may have a wider mode."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    with _beside(path) as staged:
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if mode is not None:
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        staged.replace(path)


def copy_file(source: Path, path: Path) -> None:
    import shutil

    with _beside(path) as staged:
        shutil.copyfile(source, staged)
        staged.replace(path)


def replace_link(link: Path, target: str) -> None:
    """When this fails, the old link stays."""
    with _beside(link) as staged:
        staged.symlink_to(target)
        staged.replace(link)


def _write(path: Path, data: bytes) -> None:
    # Not mkstemp, whose files only their owner can read.
    with path.open("xb") as file:
        file.write(data)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    # Not made from the file's own name, which may be as long as a name can be.
    staged = path.with_name(f".adbgate-{os.urandom(8).hex()}.tmp")
    try:
        yield staged
    finally:
        with suppress(OSError):
            staged.unlink()

"""Finds a report's folder in a zip, and reads its files within limits. Nothing is unpacked to disk."""

import posixpath
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, FileIO
from pathlib import Path

from adbgate._util.stored import Unusable, too_large
from adbgate._util.text import quote, shorten

MOST_INDEX_BYTES = 16 * 2**20
_PIECE = 2**20
_OF_MACOS = ("__MACOSX", ".DS_Store")
# NotImplementedError and RuntimeError are zipfile's words for flags that it does not support.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def is_zip(path: Path) -> bool:
    """Tell whether a file is a zip. Its first bytes count too, since a bug tracker may rename it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2) == b"PK" or path.suffix.lower() == ".zip"


@contextmanager
def open_zipped_folder(path: Path, wanted: Collection[str]) -> Iterator[dict[str, Callable[[int], bytes]]]:
    """Yield a reader for each wanted file at the zip's top, or in its one folder. Raise Unusable."""
    with _LimitedFile(FileIO(path)) as file:
        with _reported_as_damage():
            archive = zipfile.ZipFile(file)
            members = _members(archive)
            # The top is the deepest folder that holds every file, so no report is picked from among several.
            shared = posixpath.commonpath(members) if members else ""
            top = posixpath.dirname(shared) if shared in members else shared
            found = [name for name in wanted if posixpath.join(top, name) in members]
            if 0 < len(found) < len(wanted):
                # Damage to a name must not hide a file. Each is stored twice, and opening compares the two.
                for member in archive.infolist():
                    archive.open(member).close()
        yield {name: partial(_read, archive, members[posixpath.join(top, name)]) for name in found}


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> bytes:
    if member.file_size > limit:
        raise Unusable(too_large(limit))
    # zipfile expands the other methods with no limit on one read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unusable("is packed by another method than deflate")
    with _reported_as_damage(), archive.open(member) as file:
        return b"".join(iter(lambda: file.read(_PIECE), b""))


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return each file by the path that it would be unpacked to."""
    listed = archive.infolist()
    # zipfile takes the last index that it finds, which in a cut file may be that of a packed bugreport.
    if min((member.header_offset for member in listed), default=0):
        raise zipfile.BadZipFile("it is cut short, or something precedes it")
    members = {}
    for member in listed:
        if member.flag_bits & 1:
            raise Unusable("is encrypted")
        written = member.filename.replace("\\", "/")
        path = posixpath.normpath(written)
        if path.startswith("/") or ".." in written.split("/"):
            raise Unusable(f"holds a path that leads out of it: {quote(member.filename)}")
        if written.endswith("/") or any(part in _OF_MACOS for part in path.split("/")):
            continue
        if path in members:
            raise Unusable(f"holds {quote(path)} twice")
        members[path] = member
    return members


@contextmanager
def _reported_as_damage() -> Iterator[None]:
    try:
        yield
    except Unusable:
        raise
    except _DAMAGE as error:
        raise Unusable(f"is a damaged zip: {shorten(str(error)) or 'it is cut short'}") from None


class _LimitedFile(BufferedReader):
    """Refuses a large read, since zipfile reads a whole index at once and makes an object of each entry."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MOST_INDEX_BYTES:
            raise Unusable(f"lists too many files: its index {too_large(MOST_INDEX_BYTES)}")
        return super().read(size)

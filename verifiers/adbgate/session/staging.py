"""Keeps an attachment in a temporary file, until the process that writes the reports takes it over."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.stored import too_large
from adbgate.model.record import AttachmentKind

PIECE = 2**20


class LeftOut(Exception):
    """Something cannot be attached. The message says why."""


@dataclass(frozen=True)
class Staged:
    path: str
    name: str
    """What its file is to be called, as it was given."""
    kind: AttachmentKind
    title: str
    sha256: str
    size: int
    mode: int = 0o666
    """The most that its copies may have."""

    def discard(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)


def stage(pieces: Iterable[bytes], name: str, kind: AttachmentKind, title: str, limit: int) -> Staged:
    """Write the pieces to a temporary file.

    Raise LeftOut past the limit or on a full disk. Whatever goes wrong, no file stays behind.
    """
    import tempfile

    digest, size, path = hashlib.sha256(), 0, ""
    try:
        descriptor, path = tempfile.mkstemp(prefix="adbgate-attachment-")
        with open(descriptor, "wb") as file:
            for piece in pieces:
                size += len(piece)
                if size > limit:
                    raise LeftOut(f"it {too_large(limit)}")
                digest.update(piece)
                file.write(piece)
    except BaseException as error:
        if path:
            Path(path).unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise LeftOut(f"it could not be copied to a temporary file ({error.strerror})") from None
        raise
    return Staged(path, name, kind, title, digest.hexdigest(), size)

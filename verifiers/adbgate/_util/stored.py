"""Reads stored files, within limits. The hook imports this: keep it to the standard library."""

import fcntl
import hashlib
import stat
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, get_args, get_origin

from adbgate._util.text import quote, shorten

HOST_FILE_EVENT = "adbgate.host_file"
"""An audit event: adbgate is about to read this file for a test, so it is part of the suite."""


class Unusable(ValueError):
    """A stored file cannot be used. The message is worded to follow the file's name."""


def open_regular(path: Path) -> BufferedReader:
    """Open a regular file of any size, or raise OSError. Opening a named pipe would wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError("Not a regular file")
    return path.open("rb")


def is_locked(path: Path) -> bool:
    """Return whether a process holds the file's lock. The test takes a shared lock, so two do not clash."""
    with suppress(OSError), open_regular(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def sha256_of(path: Path) -> str:
    with open_regular(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_at_most(path: Path, limit: int) -> bytes:
    """Return a regular file's bytes, or raise OSError or Unusable. `limit` is whole MiB, in bytes."""
    about = path.stat()
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(about.st_mode):
        raise Unusable("is not a file")
    if about.st_size > limit:
        raise Unusable(too_large(limit))
    with path.open("rb") as file:
        return file.read(about.st_size)


def too_large(limit: int) -> str:
    return f"is larger than the limit of {limit >> 20} MiB"


def refuse_newer(version: object, newest: int) -> None:
    """Raise Unusable for a newer format. Call it first: errors about new keys would only confuse."""
    if type(version) is int and version > newest:
        shown = shorten(str(version), 20)
        raise Unusable(f"has format_version {shown}, and this adbgate reads up to {newest}: upgrade adbgate")


def is_a(value: object, kind: object) -> bool:
    """Return whether a value from JSON is of this type. A dict's values and a list's items count too."""
    inner = get_args(kind)
    if not inner:
        return type(value) is kind
    if get_origin(kind) is dict:
        return isinstance(value, dict) and all(is_a(each, inner[1]) for each in value.values())
    return isinstance(value, list) and all(is_a(each, inner[0]) for each in value)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, or raise ValueError for a repeated key. For json's `object_pairs_hook`."""
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quote(key)} is repeated")
        found[key] = value
    return found

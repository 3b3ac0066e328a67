"""The digest of a file on the host."""

import hashlib
import stat
from pathlib import Path


def sha256_of(path: Path) -> str:
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError("Not a regular file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""The digest of a file on the host."""

import hashlib
from pathlib import Path

from adbgate.stored import open_regular


def sha256_of(path: Path) -> str:
    with open_regular(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

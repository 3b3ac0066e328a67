"""Writes a handoff's zip. It appears whole, or not at all."""

import hashlib
import operator
import os
import stat
import time
import zipfile
from functools import reduce
from pathlib import Path

from adbgate._util.console import safe_lines
from adbgate._util.refusal import Refused
from adbgate._util.stored import open_regular
from adbgate._util.text import visible
from adbgate._util.writing import creating, no_wider_than
from adbgate.history.handoff.cover_page import render_page
from adbgate.history.handoff.members import NOTES, PAGE, Handoff, HashedFile

_PIECE = 2**20
_PACKED_ALREADY = (".zip", ".gz", ".png", ".jpg", ".mp4", ".apk", ".jar")


def write_zip(handoff: Handoff, output: Path) -> None:
    members = {PAGE: render_page(handoff).encode(), **handoff.members}
    if handoff.notes:
        members[NOTES] = safe_lines(handoff.notes).encode()
    try:
        # Whoever may read the zip may read each file in it.
        modes = (one.path.stat().st_mode for one in members.values() if isinstance(one, HashedFile))
        mode = reduce(operator.and_, map(no_wider_than, modes), 0o666)
        with creating(output, mode) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                if isinstance(content, bytes):
                    archive.writestr(_entry(name), content)
                else:
                    _copy(content, archive, name)
    except OSError as error:
        raise Refused(visible(f"{output} was not written: {error.strerror or error}")) from None


def _entry(name: str, mode: int = 0o644) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name, max(time.localtime()[:6], (1980, 1, 1, 0, 0, 0)))
    entry.external_attr = (stat.S_IFREG | mode & 0o755 | 0o600) << 16
    entry.compress_type = zipfile.ZIP_STORED if name.endswith(_PACKED_ALREADY) else zipfile.ZIP_DEFLATED
    return entry


def _copy(file: HashedFile, archive: zipfile.ZipFile, name: str) -> None:
    """Copy a file into the zip, and check its hash again: another run may have replaced it."""
    digest = hashlib.sha256()
    with open_regular(file.path) as source:
        about = os.fstat(source.fileno())
        entry = _entry(name, about.st_mode)
        entry.file_size = about.st_size  # From this, zipfile decides whether it needs ZIP64.
        with archive.open(entry, "w") as target:
            while piece := source.read(_PIECE):
                digest.update(piece)
                target.write(piece)
    if digest.hexdigest() != file.sha256:
        raise OSError(f"{file.path} changed while it was being packed")

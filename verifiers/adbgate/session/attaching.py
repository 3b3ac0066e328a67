"""Attaches a test's own bytes, text or file to its check."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from adbgate._util.stored import open_regular
from adbgate._util.text import as_text, quote, shorten
from adbgate._util.writing import no_wider_than
from adbgate.session.probe import Probe
from adbgate.session.staging import PIECE, LeftOut, stage

LARGEST_FILE = 256 * 2**20
MOST_FILES = 1000
MOST_BYTES = 2**30
"""This and `MOST_FILES` are for one device's run, or for one round of a soak."""


def attach(probe: Probe, name: str, data: bytes | bytearray | str | os.PathLike[str]) -> None:
    """Keep bytes, text or a copy of a host file with this check. A `str` is always text, never a path."""
    __tracebackhide__ = True
    if not isinstance(name, str):
        raise TypeError(f"an attachment's name is a str, not {type(name).__name__}")
    if not name.strip():
        raise ValueError("an attachment needs a name, such as 'state.txt'")
    title, used = shorten(as_text(name)), probe.session.attached
    with ExitStack() as opened:
        pieces = _pieces_of(data, opened)
        mode = no_wider_than(os.stat(data).st_mode) if isinstance(data, os.PathLike) else 0o666
        try:
            if used.files >= MOST_FILES or used.size >= MOST_BYTES:
                raise LeftOut(f"tests have attached {MOST_FILES} files or {MOST_BYTES >> 20} MiB already")
            file = stage(pieces, name, "file", title, LARGEST_FILE)
        except LeftOut as error:
            probe.listener.attached(probe.session.target.name, (), (f"{quote(title)}: {error}",))
        else:
            used.files, used.size = used.files + 1, used.size + file.size
            probe.listener.attached(probe.session.target.name, (replace(file, mode=mode),), ())


def _pieces_of(data: object, opened: ExitStack) -> Iterable[bytes]:
    __tracebackhide__ = True
    if isinstance(data, bytes | bytearray):
        return [bytes(data)]
    if isinstance(data, str):
        return [data.encode(errors="backslashreplace")]
    if not isinstance(data, os.PathLike):
        raise TypeError(f"attach takes bytes, text or a pathlib.Path, not {type(data).__name__}")
    try:
        file = opened.enter_context(open_regular(Path(data)))
    except OSError as error:
        raise type(error)(f"cannot attach {os.fspath(data)}: {error.strerror or error}") from None
    return iter(partial(file.read, PIECE), b"")

"""Prints to a terminal. Every command imports this: keep it light."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from adbgate._util.text import shorten, visible, visible_lines

REFUSED = 2
LINE_LENGTH = 2000


def safe_lines(lines: Iterable[str], *, cut: bool = False) -> str:
    """Each stays one line, so that only its own first words can start one."""
    return "".join(visible(shorten(line, LINE_LENGTH) if cut else line) + "\n" for line in lines)


def say(*lines: str, to: TextIO | None = None) -> None:
    write(to or sys.stdout, safe_lines(lines))


def refuse(message: str) -> int:
    write(sys.stderr, f"adbgate: {visible_lines(message)}\n")
    return REFUSED


def write(stream: TextIO, text: str) -> None:
    """Works in any locale, and when the reader has gone: the exit status still tells."""
    encoding = stream.encoding or "utf-8"
    with suppress(OSError, ValueError):
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()

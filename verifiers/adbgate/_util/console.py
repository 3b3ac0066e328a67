"""Prints safely, in any encoding and to any reader. Every command imports this: keep it light."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from adbgate._util.text import shorten, visible, visible_lines

REFUSED = 2
LINE_LENGTH = 2000

_NO_READER = (errno.EPIPE, errno.EBADF, errno.ECONNRESET, errno.EIO, None)
"""Whoever would have read the output has left, as `head` or a closed terminal does."""
_LOSSES: list[OSError] = []

# The second character of `##[error]`, `##vso[`, `##teamcity[` and `::error::`, but not of `std::error::`.
_CI_COMMAND = re.compile(
    r"(?<=#)#(?=\w*\[)|(?:(?<=:)(?<!\w:)|(?<=\\[nr]:)):"
    r"(?=(error|warning|notice|debug|echo|(end)?group|(add|remove|save|set|stop)-\w+)(::| ))",
    re.IGNORECASE,
)


def without_ci_commands(text: str) -> str:
    """Escape the marks that a CI runner obeys. JSON and TOML read the escape as the same character."""
    return _CI_COMMAND.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class SafeStream:
    """A text stream on which writing never fails, and gives a CI runner no command."""

    def __init__(self, stream: TextIO, may_quote_a_device: Callable[[], bool] = lambda: True) -> None:
        self._stream = stream
        self._may_quote_a_device = may_quote_a_device
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            with self._reader_may_be_gone():
                stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._reader_may_be_gone():
            self._stream.write(without_ci_commands(text) if self._may_quote_a_device() else text)
        return len(text)

    def flush(self) -> None:
        with self._reader_may_be_gone():
            self._stream.flush()

    @contextmanager
    def _reader_may_be_gone(self) -> Iterator[None]:
        """Swallow a failed write, and send the rest to /dev/null so that the flush at exit cannot fail."""
        try:
            yield
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_READER:
                _LOSSES.append(error)
            with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def make_streams_safe(may_quote_a_device: Callable[[], bool] = lambda: True) -> None:
    """Wrap stdout and stderr in SafeStream, which covers `print`, argparse and pytest too."""
    # The next socket would take the number of a closed standard stream, and get what is printed.
    while (nowhere := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(nowhere, True)
    os.close(nowhere)
    for number, name in enumerate(("stdout", "stderr"), 1):
        stream = getattr(sys, name)
        if not isinstance(stream, SafeStream):
            stream = stream or os.fdopen(number, "w", encoding="utf-8", closefd=False)
            setattr(sys, name, SafeStream(stream, may_quote_a_device))


def final_status(status: int) -> int:
    """Return the status to exit with, which is never 0 when output was lost, as on a full disk."""
    SafeStream(sys.stdout).flush()
    if _LOSSES:
        refuse(f"some of the output was lost: {_LOSSES[0].strerror}")
    return status or (REFUSED if _LOSSES else 0)


def safe_lines(lines: Iterable[str], *, cut: bool = False) -> str:
    """Join the lines, escaping control characters so that no text inside one can start another."""
    return "".join(visible(shorten(line, LINE_LENGTH) if cut else line) + "\n" for line in lines)


def say(*lines: str, to: TextIO | None = None) -> None:
    """Print each argument as exactly one line."""
    write(to or sys.stdout, safe_lines(lines))


def refuse(message: str) -> int:
    """Print a refusal on stderr, and return its exit status."""
    write(sys.stderr, f"adbgate: {visible_lines(message)}\n")
    return REFUSED


def write(stream: TextIO, text: str) -> None:
    """Write text that is laid out already, and flush it."""
    print(text, end="", file=SafeStream(stream), flush=True)

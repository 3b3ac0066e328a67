"""Several commands in one round trip, each with its own output and exit status."""

import os
import re
import threading
from collections.abc import Callable, Sequence

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import QueryFailed

_Answers = dict[str, tuple[bytes, bytes, int | QueryFailed]]
"""Each command's stdout, stderr, and status or error."""


class _MarkedStream(ShellStream):
    """The output of the whole line. Each mark in it starts the next command's time."""

    def __init__(self, mark: bytes) -> None:
        super().__init__()
        self._mark = mark
        self._searched = 0

    def began_next_command(self) -> bool:
        start, self._searched = self._searched, max(0, len(self.stdout) - len(self._mark) + 1)
        return self.stdout.find(self._mark, start) >= 0


class Batch:
    """Commands that share one shell line. They run in turn, so none may exit the shell or change it."""

    def __init__(self, commands: Sequence[str]) -> None:
        self._commands = commands
        # No device's output can hold it by chance, or by design.
        self._mark = f"adbgate-{os.urandom(8).hex()}"
        self._lock = threading.Lock()
        self._answers: _Answers | None = None

    def fill(self, command: str, stream: ShellStream, send: Callable[[str, ShellStream], None]) -> bool:
        """Fill `stream` with one command's answer. The first caller sends the whole line.

        Return False for a command that never ran because an earlier one broke the line.
        """
        with self._lock:
            if self._answers is None:
                self._answers = self._ask(send)
            if command not in self._answers:
                return False
            stream.stdout[:], stream.stderr[:], ending = self._answers.pop(command)
        if isinstance(ending, QueryFailed):
            raise ending
        stream.status = ending
        return True

    def _ask(self, send: Callable[[str, ShellStream], None]) -> _Answers:
        mark = self._mark.encode()
        whole, error = _MarkedStream(mark), None
        try:
            send(f"; echo {self._mark}:$?; echo {self._mark} >&2; ".join(self._commands), whole)
        except QueryFailed as raised:
            error = raised
        parts = re.split(mark + rb":([0-9]{1,3})\r?\n", whole.stdout)
        outputs, statuses, complaints = parts[::2], parts[1::2], re.split(mark + rb"\r?\n", whole.stderr)
        # A command is whole once both streams have its mark. The last one ends with the line itself.
        ended = min(len(outputs), len(complaints), len(self._commands)) - 1
        is_whole = len(outputs) == len(complaints) == len(self._commands) and whole.status is not None
        endings: list[int | QueryFailed] = [int(status) for status in statuses[:ended]]
        if error is None and is_whole:
            endings.append(whole.status or 0)
        else:
            endings.append(error or QueryFailed("the shell ended before the command's exit status arrived"))
        return dict(zip(self._commands, zip(outputs, complaints, endings, strict=False), strict=False))

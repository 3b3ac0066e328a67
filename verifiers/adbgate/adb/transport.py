"""All that a run takes from outside itself. A recording can stand in for it."""

import os
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import QueryFailed

if TYPE_CHECKING:
    from adbgate.adb.wire import Connection


class Piece(NamedTuple):
    """Some of the output of a command that keeps running."""

    data: bytes
    arrived: float = 0
    """When its last byte reached the host, in seconds since the command began."""
    end: str = ""
    """How the command ended. Such a piece is the last, and has no data."""


class Stream(ABC):
    """A command that keeps running."""

    @abstractmethod
    def read(self, seconds: float) -> Piece:
        """The next piece, which is empty if none comes in time. Raises QueryFailed past a limit."""

    @abstractmethod
    def close(self) -> None: ...


class Transport(ABC):
    """One device's answers, and the time and chance that decide what it is asked."""

    closing = False
    """Set when the closing look begins, so that a replay gives it no earlier answer."""

    @abstractmethod
    def pin(self, timeout: float) -> None: ...

    @abstractmethod
    def shell(self, command: str, stream: ShellStream, timeout: float) -> None: ...

    @abstractmethod
    def follow(self, command: str, timeout: float) -> Stream:
        """Only the start has to be within `timeout`."""

    @abstractmethod
    def reboot(self, timeout: float) -> None: ...

    def service(self, name: str, timeout: float) -> AbstractContextManager["Connection"]:
        """Opens one of adbd's services, for a request that changes the device."""
        raise QueryFailed(f"`{name}` needs a live device: a recording cannot hold it")

    def unrecorded(self) -> "Transport | None":
        """The way to the device itself, past any recording. None in a replay."""
        return self

    def can_answer(self, command: str) -> bool:
        """A device can be asked anything. A recording holds only what its run asked."""
        return True

    def try_again(self, what: str, waited: float, seconds: float, pause: float) -> bool:
        """After an attempt that fell short: pauses, unless the poll's `seconds` are used up."""
        if waited >= seconds:
            return False
        time.sleep(min(pause, seconds - waited))
        return True

    def token(self) -> str:
        """For a file name that no earlier run has used."""
        return os.urandom(16).hex()

"""The lease queue: its files and its order.

Each run has one ticket, which counts for as long as its process locks it. A run takes all its devices at once
or none, so no two can deadlock.

The locks are on descriptors of our own. A `FileLock` needs to write to its file, and refuses another user's
in a sticky folder.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from time import sleep
from typing import Literal

from filelock import lock_descriptor, unlock_descriptor

from adbgate._util.clock import now
from adbgate.adb.shared_files import make_folder

Use = Literal["look", "act", "deploy"]

_SUFFIX = ".ticket"
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


@dataclass
class Ticket:
    """One process's place in the queue. Other releases read it: add keys with a default, and change none."""

    id: str
    use: Use
    pid: int
    user: str = ""
    process: str = ""
    """`PID@START`, from `ancestry.lineage`."""
    since: float = 0
    """When it began to wait, or else to hold, in epoch seconds."""
    gives_up_at: float = 0
    """On the clock of `now`. A waiter that is suspended past this no longer keeps others waiting."""
    number: int = 0
    depth: int = 0
    """How many of the run's ancestors hold a lease."""
    wanted: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)


class TicketFile:
    """This process's locked ticket file. It is written under the folder's lock, so never seen in part."""

    def __init__(self, folder: Path, ticket_id: str) -> None:
        self._path = folder / (ticket_id + _SUFFIX)
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
        _OPEN.add(self)
        os.fchmod(self._descriptor, 0o644)
        lock_descriptor(self._descriptor)

    def write(self, ticket: Ticket) -> None:
        with open(self._descriptor, "w", encoding="ascii", closefd=False) as file:
            file.seek(0)
            json.dump(asdict(ticket), file)
            file.truncate()

    def remove(self) -> None:
        if self in _OPEN:
            with suppress(OSError):
                self._path.unlink()
            self.close()

    def close(self) -> None:
        _OPEN.remove(self)
        os.close(self._descriptor)


_OPEN: set[TicketFile] = set()


def _close_after_fork() -> None:
    """Close the tickets in a forked child, which would keep them locked after its parent was killed."""
    for file in list(_OPEN):
        file.close()


os.register_at_fork(after_in_child=_close_after_fork)


@contextmanager
def locked(folder: Path, until: float) -> Iterator[None]:
    """Hold the folder's lock, under which tickets are read and changed. Raise TimeoutError after `until`."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        while not lock_descriptor(descriptor, blocking=False):
            if now() > until:
                raise TimeoutError
            sleep(0.005)
        yield
        unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)


def live_tickets(folder: Path) -> list[Ticket]:
    """Return the tickets of running processes, and delete the others where this user may."""
    tickets = []
    for path in folder.glob("*" + _SUFFIX):
        # A live ticket can be read by all, and its owner may remove it at any moment.
        with suppress(FileNotFoundError, PermissionError):
            text = _text_if_locked(path)
            if text is None:
                path.unlink()
            else:
                tickets.append(_parse(text, path))
    return tickets


def _text_if_locked(path: Path) -> bytes | None:
    descriptor = os.open(path, _READ)
    try:
        return None if lock_descriptor(descriptor, blocking=False) else os.read(descriptor, 2**20)
    finally:
        os.close(descriptor)


def _parse(text: bytes, path: Path) -> Ticket:
    try:
        stored = json.loads(text)
        return Ticket(**{key.name: stored[key.name] for key in fields(Ticket) if key.name in stored})
    except (ValueError, TypeError):
        raise OSError(f"{path.name} is in use, and is not a ticket") from None


def in_the_way(mine: Ticket, device: str, others: Sequence[Ticket]) -> list[Ticket]:
    """Return the tickets that hold the device, then those that wait for it ahead of `mine`."""
    rivals = [other for other in others if not mine.use == other.use == "look"]
    ahead = [one for one in rivals if not one.held and device in one.wanted and _place(one) < _place(mine)]
    return [*(other for other in rivals if device in other.held), *sorted(ahead, key=_place)]


def _place(ticket: Ticket) -> tuple[int, int]:
    """Return the queue's sort key. A run that a holder started goes first, since the holder waits for it."""
    return -ticket.depth, ticket.number


def worth_waiting_for(
    devices: Sequence[str], take: int, down: Collection[str], others: Sequence[Ticket]
) -> list[str]:
    """Return the devices to queue for.

    One that is down counts while a run may be rebooting it, or when too few others are left.
    """
    in_use = {device for other in others if other.use != "look" for device in other.held}
    good = [device for device in devices if device not in down or device in in_use]
    return good + [device for device in devices if device not in good][: max(0, take - len(good))]


def pick(mine: Ticket, take: int, others: Sequence[Ticket]) -> list[str]:
    """Return `take` free devices, idle ones before shared ones; or none if too few are free."""
    free = [device for device in mine.wanted if not in_the_way(mine, device, others)]
    shared = {device for other in others for device in other.held}
    return sorted(free, key=shared.__contains__)[:take] if len(free) >= take else []

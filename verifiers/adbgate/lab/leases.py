"""Leases devices among all the runs and deployments of this host, and queues for them."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime

from adbgate._util import ancestry
from adbgate._util.clock import now
from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.adb.shared_files import shared_file
from adbgate.lab import tickets
from adbgate.lab.option_flags import LEASE_WAIT
from adbgate.lab.options import Options
from adbgate.lab.tickets import Ticket, TicketFile, Use
from adbgate.model.errors import NoLease

INHERITED = "ADBGATE_LEASES"
"""The ids of the tickets of the runs that started this process."""

POLL_SECONDS = 0.2
FOLDER_SECONDS = 5
"""The shortest wait for the folder's lock, which another process holds for a moment at a time."""

_NAMES = {"look": "a run that only looks", "act": "a run that may act", "deploy": "a deployment"}
_MOST_NAMED = 3


def lease_for_run(options: Options, cleanup: ExitStack, *, acts: bool) -> list[Target]:
    """Lease the run's devices until `cleanup` closes, and return them."""
    if options.source != "device":
        return list(options.targets)
    lease = Lease(options.targets, "act" if acts else "look", options.take)
    return lease.acquire(options.lease_wait, cleanup)


def lease_for_deployment(targets: Sequence[Target], seconds: float | None, cleanup: ExitStack) -> bool:
    """Lease the devices until `cleanup` closes, and return whether that took a wait.

    Without `seconds` it queues behind runs, but raises Refused if another deployment is in the way.
    """

    def refuse_a_second(target: Target, rival: Ticket) -> None:
        if seconds is None and rival.use == "deploy":
            state = "running" if rival.held else "waiting"
            raise Refused(
                f"a deployment to {target.name} is already {state} (process {rival.pid}): "
                "wait for it to end, or queue with --lease-wait=SECONDS"
            )

    lease = Lease(targets, "deploy")
    try:
        lease.acquire(LEASE_WAIT if seconds is None else seconds, cleanup, refuse_a_second)
    except NoLease as error:
        raise Refused(f"no lease: {error}") from None
    return lease.waited


class Lease:
    """One process's claim on some devices. With `take`, the targets are a pool, and it claims that many."""

    def __init__(self, targets: Sequence[Target], use: Use, take: int | None = None) -> None:
        self.waited = False
        self._targets = targets
        self._devices = {shared_file(target, "").name: target for target in targets}
        self._folder = shared_file(targets[0], "").parent
        self._is_pool = take is not None
        self._take = take or len(self._devices)
        self._down: dict[str, str] = {}
        self._file: TicketFile | None = None
        process, *self._ancestors = list(ancestry.lineage()) or [""]
        self._ticket = Ticket(
            os.urandom(12).hex(), use, os.getpid(), ancestry.user_name(os.getuid()), process, time.time()
        )

    def acquire(
        self,
        seconds: float,
        cleanup: ExitStack,
        before_waiting: Callable[[Target, Ticket], None] = lambda target, rival: None,
    ) -> list[Target]:
        """Queue for up to `seconds` and return the leased devices, or raise NoLease.

        `before_waiting` is called with each ticket that is in the way, and may raise.
        """
        self._ticket.gives_up_at = now() + seconds
        with ExitStack() as held:
            try:
                self._queue(seconds, held, before_waiting)
            except TimeoutError:
                raise NoLease(f"another process keeps {self._folder} locked; it may be suspended") from None
            except OSError as error:
                held.close()
                self._do_without(error)
            else:
                _share_with_children(self._ticket.id, held)
            cleanup.push(held.pop_all())
        if not self._is_pool:
            return list(self._targets)
        taken = [target for device, target in self._devices.items() if device in self._ticket.held]
        for device, why in self._down.items():
            if device not in self._ticket.held:
                _announce(f"passed over {self._devices[device].name}: {why}")
        _announce(f"took {', '.join(target.name for target in taken)} from the pool")
        return taken

    def _queue(
        self, seconds: float, held: ExitStack, before_waiting: Callable[[Target, Ticket], None]
    ) -> None:
        announced = ""
        while rivals := self._try(held):
            for device, theirs in rivals.items():
                for rival in theirs:
                    before_waiting(self._devices[device], rival)
            why = self._describe(rivals)
            left = self._ticket.gives_up_at - now()
            if left <= 0:
                raise NoLease(f"{why} (--lease-wait={seconds:g})")
            if why != announced:
                _announce(f"waiting up to {left:.0f} s for a lease: {why}")
            self.waited, announced = True, why
            time.sleep(min(POLL_SECONDS, left))
        if self.waited:
            _announce("got the lease")

    def _try(self, held: ExitStack) -> dict[str, list[Ticket]]:
        """Take the devices if they are free. Return the tickets in the way of each; none on success."""
        mine = self._ticket
        if self._is_pool:
            from adbgate.lab.pool import down  # It loads adbutils.

            reasons = down(self._devices.values())
            self._down = {device: reasons[one] for device, one in self._devices.items() if one in reasons}
        with tickets.locked(self._folder, max(mine.gives_up_at, now() + FOLDER_SECONDS)):
            live = [ticket for ticket in tickets.live_tickets(self._folder) if ticket.id != mine.id]
            if self._file is None:
                mine.number = 1 + max((ticket.number for ticket in live), default=0)
                self._file = TicketFile(self._folder, mine.id)
                held.callback(self._file.remove)
            unrelated = [ticket for ticket in live if not self._started_by(ticket)]
            mine.depth = len(live) - len(unrelated)
            others = [ticket for ticket in unrelated if ticket.held or ticket.gives_up_at > now()]
            mine.wanted = tickets.worth_waiting_for(list(self._devices), self._take, self._down, others)
            mine.held = tickets.pick(mine, self._take, others)
            if mine.held:
                mine.since = time.time()
            self._file.write(mine)
        rivals = {device: tickets.in_the_way(mine, device, others) for device in mine.wanted}
        return {} if mine.held else {device: theirs for device, theirs in rivals.items() if theirs}

    def _started_by(self, ticket: Ticket) -> bool:
        return ticket.id in os.environ.get(INHERITED, "").split() or ticket.process in self._ancestors

    def _do_without(self, error: OSError) -> None:
        """Let a read-only run go on when the lock folder is unusable. Raise NoLease for any other."""
        why = f"{self._folder} cannot be used for leases ({error.strerror or error})"
        why += "; set ADBGATE_LOCK_DIR to a folder that every run can write to"
        if self._ticket.use != "look":
            raise NoLease(why) from None
        _announce(f"looking without a lease: {why}")
        usable = tickets.worth_waiting_for(list(self._devices), self._take, self._down, ())
        self._ticket.held = usable[: self._take]

    def _describe(self, rivals: dict[str, list[Ticket]]) -> str:
        parts = []
        for device, (first, *rest) in list(rivals.items())[:_MOST_NAMED]:
            more = f", with {len(rest)} more ahead of this one" if rest else ""
            state = "is held by" if first.held else "goes first to"
            parts.append(f"{self._devices[device].name} {state} {_who(first)}{more}")
        if len(rivals) > _MOST_NAMED:
            parts.append(f"{len(rivals) - _MOST_NAMED} more are in use")
        down = [self._devices[device].name for device in self._down if device not in self._ticket.wanted]
        if down:
            parts.append(f"passed over as down: {', '.join(down)}")
        return "; ".join(parts)


def _who(ticket: Ticket) -> str:
    user = f"user {ticket.user}, " if ticket.user else ""
    since = f"{datetime.fromtimestamp(ticket.since, UTC):%Y-%m-%d %H:%M:%S} UTC"
    name = _NAMES.get(ticket.use, "a run")
    return f"{name} ({user}process {ticket.pid}) {'' if ticket.held else 'waiting '}since {since}"


def _share_with_children(ticket_id: str, held: ExitStack) -> None:
    """Share this lease with child processes, so that a run which this one starts does not wait for it."""

    def take_back() -> None:
        rest = [word for word in os.environ.pop(INHERITED, "").split() if word != ticket_id]
        if rest:
            os.environ[INHERITED] = " ".join(rest)

    os.environ[INHERITED] = " ".join([*os.environ.get(INHERITED, "").split(), ticket_id])
    held.callback(take_back)


def _announce(message: str) -> None:
    say(f"adbgate: {message}", to=sys.stderr)

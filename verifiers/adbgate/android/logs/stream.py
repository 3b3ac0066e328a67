"""Keeps one device's log through a run: a stream for each boot, which catches up when a check reads it."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from adbgate._util.text import counted
from adbgate.android.logs.binary import KERNEL, time_of
from adbgate.android.logs.follower import FOLLOW, Follower
from adbgate.android.logs.losses import Loss, LossFinder
from adbgate.android.logs.search import Search
from adbgate.android.logs.store import Block, RecordStore
from adbgate.android.logs.text import LogRecord, dump_command
from adbgate.model.errors import Garbled, QueryFailed, QueryTimedOut
from adbgate.session.probe import Probe
from adbgate.session.query import Procedure
from adbgate.session.session import Session

_MOST_SEARCHED_BLOCKS = 50_000


@dataclass(frozen=True)
class CatchUp:
    """One time that the stream caught up."""

    log: "BootLog" = field(repr=False)
    number: int
    began_at: int
    """The position of the first record that came since the catch-up before."""
    position: int
    """The position of the next record to come."""
    losses: dict[str, Loss] = field(compare=False)
    """By buffer: since the catch-up before, or for the first, since the boot."""
    interruption: str = ""


class BootLog:
    """One boot's log: its stored records, and what each catch-up found to be lost."""

    def __init__(self, earlier: "BootLog | None" = None) -> None:
        self.store: RecordStore = RecordStore(earlier.store if earlier else None)
        self._follower = Follower(self.store)
        self._finder = LossFinder(self._follower)
        self.catch_ups: list[CatchUp] = []
        """The first, the latest, and those with a loss or an interruption."""
        self.is_behind = False
        """The latest attempt to catch up has failed."""
        self.is_followed_from_boot = earlier is not None
        """adbgate waited for this boot or made it, so the stream began as soon as adbd answered."""
        self._early_losses: dict[str, Loss] | None = None
        """By buffer, what the stream has missed before the first catch-up. None until it has begun."""
        self._damage: QueryFailed | None = None
        self._without_hits: set[tuple[Search, Block]] = set()
        self._first_since: dict[int, tuple[int, bool]] = {}

    def follow_boot(self, probe: Probe) -> None:
        """Open the stream while the device boots, or keep it open. Raise QueryFailed or Garbled."""
        self.is_followed_from_boot = True
        if self._early_losses is None:
            self._follower.catch_up(probe)
            self._early_losses = self._finder.losses_since_boot(probe)
        elif not self._follower.keep_up():
            self._follower.catch_up(probe)
            self._early_losses |= self._finder.new_losses(probe)

    def catch_up(self, probe: Probe) -> CatchUp:
        """Store all that logd holds now, and find what was lost since the last time.

        Raise QueryFailed when that cannot be done. After a damaged stream, every later call raises too.
        """
        if self._damage:
            raise QueryFailed(self._damage.reason)
        try:
            self.is_behind = True
            self._follower.catch_up(probe)
            interruption = self._follower.pace.interruption
            losses = self._finder.new_losses(probe) if self.catch_ups else self._losses_since_boot(probe)
            self.is_behind = False
        except Garbled as error:
            self._follower.hang_up()
            self._damage = QueryFailed(str(error))
            raise QueryFailed(str(error)) from None
        last = self.catch_ups[-1] if self.catch_ups else None
        number, began_at = (last.number + 1, last.position) if last else (0, 0)
        kept = [one for one in self.catch_ups if not one.number or one.losses or one.interruption]
        self.catch_ups = [*kept, CatchUp(self, number, began_at, self.store.count, losses, interruption)]
        return self.catch_ups[-1]

    def _losses_since_boot(self, probe: Probe) -> dict[str, Loss]:
        """Return what the store lacks of the boot. What logd has discarded, an early stream may have."""
        if self._early_losses is None:
            return self._finder.losses_since_boot(probe)
        self._early_losses |= self._finder.new_losses(probe)
        # A look at logd now also tells from when on such a buffer is whole.
        now = self._finder.losses_since_boot(probe) if self._early_losses else {}
        return {buffer: now.get(buffer, loss) for buffer, loss in self._early_losses.items()}

    def tidy(self) -> None:
        """Join the store's small blocks, and forget the searches of blocks that are gone."""
        if self.store.join_blocks() or len(self._without_hits) > _MOST_SEARCHED_BLOCKS:
            blocks = set(self.store.blocks(0, self.store.count))
            still = {pair for pair in self._without_hits if pair[1] in blocks}
            self._without_hits = still if len(still) <= _MOST_SEARCHED_BLOCKS else set()

    def find(self, search: Search, start: int, end: int) -> Iterator[LogRecord]:
        """Yield the wanted lines from position `start` up to `end`.

        A block with no hit is searched only once, so that a poll reads only what is new.
        """
        for block in self.store.blocks(start, end):
            if (search, block) not in self._without_hits:
                hits = list(search.hits(self.store.read(block)))
                if not hits:
                    self._without_hits.add((search, block))
                yield from (line for index, line in hits if start <= block.first + index < end)

    def first_since(self, time_ns: int) -> int:
        """Return the position of the first record stamped at this time or later.

        All the records after it came later, whatever their stamps.
        """
        position, found = self._first_since.get(time_ns, (0, False))
        for block in () if found else self.store.blocks(position, self.store.count):
            records = self.store.read(block)
            # The kernel's records are stamped by another clock.
            stamped = (n for n, buffer in enumerate(records.buffers) if buffer != KERNEL)
            late = (n for n in stamped if time_of(records[n]) >= time_ns)
            index = next(late, block.count)
            position, found = block.first + index, index < block.count
            if found:
                break
        self._first_since[time_ns] = position, found
        return position

    def stop(self) -> None:
        """End the stream, and keep the records."""
        with suppress(Garbled):
            self._follower.stop()

    def close(self) -> None:
        """End the stream, and discard the records."""
        self._follower.hang_up()
        self.store.close()


class DeviceLog:
    """The logs of all the boots that a run has seen on one device."""

    def __init__(self) -> None:
        self.boots: list[BootLog] = []
        self.conclusions: dict[Hashable, tuple[CatchUp, object]] = {}
        """What checks have worked out from the log, each with the catch-up that it holds for."""
        self._current: BootLog | None = None
        self._booting: BootLog | None = None
        """The log of a boot that is being waited for."""
        self._booting_id = ""
        self._lock = threading.Lock()

    @property
    def is_followed(self) -> bool:
        """Whether the current boot's stream has been opened."""
        return self._current is not None and bool(self._current.catch_ups or self._current.store.count)

    def follow_boot(self, session: Session, boot_id: str, *, may_begin: bool) -> None:
        """Follow a boot that is being waited for, whose buffers may wrap before it completes.

        Call it at each attempt of the wait. If it fails, the first catch-up finds what was lost.
        """
        with self._lock:
            if boot_id != self._booting_id and may_begin:
                self._drop_booting()
                with suppress(QueryFailed):
                    self._booting, self._booting_id = self._new_log(), boot_id
            try:
                if self._booting and boot_id == self._booting_id:
                    self._booting.follow_boot(Probe(session, counts=False))
            except (Garbled, QueryTimedOut):
                self._drop_booting()  # Another try would hold up the wait again.
            except QueryFailed:
                pass  # adbd and logd may come and go early in a boot.

    def begin_boot(self, boot_id: str) -> None:
        """Stop following the boot before. This one's stream goes on, or starts at the next catch-up."""
        self.end_boot()
        with self._lock:
            if self._booting and self._booting_id == boot_id:
                self._current, self._booting = self._booting, None
                self.boots.append(self._current)
            self._drop_booting()

    def end_boot(self) -> None:
        """Stop following the current boot. The next catch-up starts a new boot's log."""
        with self._lock:
            if self._current:
                self._current.stop()
            self._current = None

    def _new_log(self) -> BootLog:
        return BootLog(self.boots[-1] if self.boots else None)

    def _drop_booting(self) -> None:
        # The boots share the first one's file.
        if self._booting and self.boots:
            self._booting.stop()
        elif self._booting:
            self._booting.close()
        self._booting = None

    def catch_up(self, session: Session) -> CatchUp:
        """Bring the current boot's log up to date. Start its stream if there is none."""
        with self._lock:
            if self._current is None:
                self._current = self._new_log()
                self.boots.append(self._current)
            return self._current.catch_up(Probe(session, counts=False))

    def catch_ups_in_this_boot(self) -> list[CatchUp]:
        """Return the current boot's catch-ups. There are none until its stream has started."""
        return self._current.catch_ups if self._current else []

    def tidy(self) -> None:
        """Free what a soak would pile up from round to round. No record is lost."""
        with self._lock:
            self.conclusions.clear()
            if self._current:
                self._current.tidy()

    def close(self) -> None:
        """End the stream, and discard every boot's records."""
        # A catch-up that hangs must not hold up the end of the run. Its files go with the process.
        if self._lock.acquire(blocking=False):
            self._drop_booting()
            while self.boots:
                self.boots.pop().close()
            self._current = None
            self._lock.release()


def _transcript(catch_up: CatchUp) -> str:
    """Return a catch-up's text for the evidence. It only counts: the lines are not the suite's to pass on."""
    new = catch_up.position - catch_up.began_at
    lines = [f"{counted(catch_up.position, 'record')} in this boot, {new} of them new"]
    if catch_up.interruption:
        lines.append(f"the stream was interrupted: {catch_up.interruption}")
    lines += (f"{buffer} has lost records: {loss.why}" for buffer, loss in catch_up.losses.items())
    return "".join(f"{line}\n" for line in lines)


CAUGHT_UP = Procedure(FOLLOW, lambda session: session.log.catch_up(session), _transcript, dump_command("all"))

"""One device's log through a run: a stream for each boot, and the looks that checks take at it."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from adbgate._util.text import counted
from adbgate.android.logs.binary import BUFFERS, time_of
from adbgate.android.logs.follower import FOLLOW, Follower
from adbgate.android.logs.losses import Loss, LossFinder
from adbgate.android.logs.search import Search
from adbgate.android.logs.store import Block, RecordStore
from adbgate.android.logs.text import LogRecord, dump_command
from adbgate.model.errors import Garbled, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Procedure
from adbgate.session.session import Session

_MOST_SEARCHED_BLOCKS = 50_000


@dataclass(frozen=True)
class Look:
    """One time that the stream caught up."""

    log: "BootLog" = field(repr=False)
    number: int
    began_at: int
    """The position of the first record that came since the look before."""
    position: int
    """The position of the next record to come."""
    losses: dict[str, Loss] = field(compare=False)
    """By buffer: since the look before, or for the first, since the boot."""
    interruption: str = ""


class BootLog:
    def __init__(self, earlier: "BootLog | None" = None) -> None:
        self.store: RecordStore = RecordStore(earlier.store if earlier else None)
        self._follower = Follower(self.store)
        self._finder = LossFinder(self._follower)
        self.looks: list[Look] = []
        """The first, the latest, and those that tell of a loss or an interruption."""
        self.is_behind = False
        """The latest attempt to catch up has failed."""
        self._damage: QueryFailed | None = None
        self._without_hits: set[tuple[Search, Block]] = set()
        self._first_since: dict[int, tuple[int, bool]] = {}

    def look(self, probe: Probe) -> Look:
        if self._damage:
            raise QueryFailed(self._damage.reason)
        try:
            self.is_behind = True
            self._follower.catch_up(probe)
            self.is_behind = False
            interruption = self._follower.pace.interruption
            losses = self._finder.next_look(probe) if self.looks else self._finder.first_look(probe)
        except Garbled as error:
            self._follower.hang_up()
            self._damage = QueryFailed(str(error))
            raise QueryFailed(str(error)) from None
        number, began_at = (self.looks[-1].number + 1, self.looks[-1].position) if self.looks else (0, 0)
        kept = [one for one in self.looks if not one.number or one.losses or one.interruption]
        self.looks = [*kept, Look(self, number, began_at, self.store.count, losses, interruption)]
        return self.looks[-1]

    def tidy(self) -> None:
        if self.store.join_blocks() or len(self._without_hits) > _MOST_SEARCHED_BLOCKS:
            blocks = set(self.store.blocks(0, self.store.count))
            still = {pair for pair in self._without_hits if pair[1] in blocks}
            self._without_hits = still if len(still) <= _MOST_SEARCHED_BLOCKS else set()

    def find(self, search: Search, start: int, end: int) -> Iterator[LogRecord]:
        """A block is searched once if it has no hit, so that a poll reads only what is new."""
        for block in self.store.blocks(start, end):
            if (search, block) not in self._without_hits:
                hits = list(search.hits(self.store.read(block)))
                if not hits:
                    self._without_hits.add((search, block))
                yield from (line for index, line in hits if start <= block.first + index < end)

    def first_since(self, time_ns: int) -> int:
        """The position of the first record from then on. All after it came later, whatever their stamps."""
        position, found = self._first_since.get(time_ns, (0, False))
        for block in () if found else self.store.blocks(position, self.store.count):
            records, kernel = self.store.read(block), BUFFERS.index("kernel")
            # The kernel's records are stamped by another clock.
            late = (
                n
                for n in range(len(records))
                if records.buffers[n] != kernel and time_of(records[n]) >= time_ns
            )
            position = block.first + (index := next(late, block.count))
            if found := index < block.count:
                break
        self._first_since[time_ns] = position, found
        return position

    def stop(self) -> None:
        with suppress(Garbled):
            self._follower.stop()

    def close(self) -> None:
        self._follower.hang_up()
        self.store.close()


class DeviceLog:
    """Kept in `Session.state`."""

    def __init__(self) -> None:
        self.boots: list[BootLog] = []
        self.conclusions: dict[Hashable, tuple[Look, object]] = {}
        """What checks have worked out from the log, each with the look that it holds for."""
        self._current: BootLog | None = None
        self._lock = threading.Lock()

    def look(self, session: Session) -> Look:
        with self._lock:
            if self._current is None:
                self.boots.append(log := BootLog(self.boots[-1] if self.boots else None))
                self._current = log
            return self._current.look(Probe(session, counts=False))

    def looks_in_this_boot(self) -> list[Look]:
        return self._current.looks if self._current else []

    def tidy(self) -> None:
        """Lets go of what a soak would pile up from round to round. No record is lost."""
        with self._lock:
            self.conclusions.clear()
            if self._current:
                self._current.tidy()

    def end_boot(self) -> None:
        with self._lock:
            if self._current:
                self._current.stop()
            self._current = None

    def close(self) -> None:
        # A look that hangs must not hold up the end of the run. Its files go with the process.
        if self._lock.acquire(blocking=False):
            while self.boots:
                self.boots.pop().close()
            self._current = None
            self._lock.release()


def _account(look: Look) -> str:
    """For the evidence: how much came since the look before. The lines are not the suite's to pass on."""
    lines = [f"{counted(look.position, 'record')} in this boot, {look.position - look.began_at} of them new"]
    if look.interruption:
        lines.append(f"the stream was interrupted: {look.interruption}")
    lines += (f"{buffer} has lost records: {loss.why}" for buffer, loss in look.losses.items())
    return "".join(f"{line}\n" for line in lines)


CAUGHT_UP = Procedure(
    FOLLOW, lambda session: session.state(DeviceLog).look(session), _account, dump_command("all")
)

"""Works out which records were lost, before the first catch-up with a log and between two catch-ups."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from adbgate.android.clock import BOOT_TIME
from adbgate.android.logs.binary import time_of
from adbgate.android.logs.follower import Follower, Pace
from adbgate.android.logs.logd import (
    FOLLOWED,
    LOGD_START,
    OLDEST,
    Counts,
    LogdStart,
    Size,
    counts_of,
    sizes_of,
)
from adbgate.session.probe import Probe
from adbgate.timestamps import SECOND

_COUNTS, _SIZES = counts_of(*FOLLOWED), sizes_of(*FOLLOWED)

_WRITTEN_AT_ONCE = ("main", "events")
"""Early in a boot, both get the kernel's audit records as soon as logd is up."""
_EARLY_IN_THE_BOOT_NS = 120 * SECOND
_AT_ONCE_NS = 10 * SECOND
_SURVEYS = 3


@dataclass(frozen=True)
class Loss:
    """Why one buffer lacks records."""

    why: str
    whole_after_ns: int | None = None
    """For a loss from before the first catch-up: a time after which nothing is missing, if one is known."""
    is_a_restart: bool = False

    def reaches(self, since_ns: int | None) -> bool:
        """Return whether a window that opens at this time, or with the boot, may lack a record."""
        return since_ns is None or self.whole_after_ns is None or since_ns <= self.whole_after_ns


def earlier_loss(
    buffer: str, oldest_ns: int | None, counts: Counts | None, size: Size, logd: LogdStart, boot_ns: int
) -> Loss | None:
    """Return what a buffer has lost since the boot, or None.

    No one sign shows every loss, or is there on every release.
    """
    started_ns = boot_ns + (logd.uptime_ns or 0)
    is_dated = buffer in _WRITTEN_AT_ONCE and 0 < (logd.uptime_ns or 0) < _EARLY_IN_THE_BOOT_NS
    starts_with_logd = is_dated and oldest_ns is not None and oldest_ns <= started_ns + _AT_ONCE_NS
    if counts:
        # An event that its level hides is counted too, and is no loss to a check of other events.
        if counts.discarded and not (buffer == "events" and starts_with_logd and not size.may_have_wrapped):
            return Loss(f"logd has discarded {counts.discarded} of them", oldest_ns)
    elif oldest_ns is None and size.consumed:
        return Loss("the buffer was cleared")
    elif size.may_have_wrapped:
        return Loss("the buffer is full, and may have wrapped", oldest_ns)
    elif is_dated and oldest_ns is not None and not starts_with_logd and not logd.is_a_restart:
        return Loss("the buffer was cleared or has wrapped", oldest_ns)
    # btime is in whole seconds.
    return Loss("logd was restarted", started_ns + SECOND, is_a_restart=True) if logd.is_a_restart else None


class LossFinder:
    """Compares what logd holds with what the follower has stored, each time that it has caught up."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._stored: Counter[str] = Counter()
        self._counts: Mapping[str, Counts] | None = None
        self._oldest: Mapping[str, bytes] = {}
        self._sizes: Mapping[str, Size] = {}
        self._logd = LogdStart(None)
        self._unseen: dict[str, int] = {}
        """By buffer, how many of the records that logd has discarded never reached the store."""

    def losses_since_boot(self, probe: Probe) -> dict[str, Loss]:
        """Return what each buffer had lost before the first catch-up."""
        self._logd, boot_ns = probe.ask(LOGD_START), probe.ask(BOOT_TIME)
        self._survey(probe, probe.ask(_COUNTS))
        losses = {}
        for buffer in FOLLOWED:
            oldest_ns = time_of(self._oldest[buffer]) if buffer in self._oldest else None
            counts = self._counts[buffer] if self._counts else None
            loss = earlier_loss(buffer, oldest_ns, counts, self._sizes[buffer], self._logd, boot_ns)
            if loss:
                losses[buffer] = loss
        self._begin_interval()
        return losses

    def new_losses(self, probe: Probe) -> dict[str, Loss]:
        """Return what each buffer has lost since the catch-up before."""
        counts = probe.ask(_COUNTS) if self._counts else None
        logd = probe.ask(LOGD_START)
        losses = {}
        if logd.is_later_than(self._logd):
            self._survey(probe, counts)
            self._logd = logd
            losses = dict.fromkeys(FOLLOWED, Loss("logd was restarted", is_a_restart=True))
        elif counts is None or _discarded(counts) != _discarded(self._counts):
            if counts:
                self._follower.linger()
            oldest, sizes, unseen = self._oldest, self._sizes, self._unseen
            self._survey(probe, counts)
            for buffer in FOLLOWED:
                why = self._lost(buffer, buffer in oldest, sizes[buffer], unseen.get(buffer))
                if why:
                    losses[buffer] = Loss(why)
            if losses and not counts:
                self._follower.linger()
        self._begin_interval()
        return losses

    def _begin_interval(self) -> None:
        """Take this catch-up as the start from which the next losses are counted."""
        self._stored, self._follower.pace = self._follower.store.counts.copy(), Pace()

    def _survey(self, probe: Probe, counts: Mapping[str, Counts] | None) -> None:
        """Read the buffers' sizes, oldest records and counts.

        Counts are read before and after: they fit the oldest records only if none left meanwhile.
        A full buffer loses one for each that comes, so that gets a few tries.
        """
        for _ in range(1 if probe.session.transport.replays_earlier_release else _SURVEYS):
            self._sizes, self._oldest = probe.ask(_SIZES), probe.ask(OLDEST)
            self._counts = counts and probe.ask(_COUNTS)
            before, after, counts = _discarded(counts), _discarded(self._counts), self._counts
            if before == after:
                break
        self._unseen = {b: after[b] - self._no_longer_held(b) for b in after if after[b] == before.get(b)}

    def _no_longer_held(self, buffer: str) -> int:
        """Return how many of the stored records logd has discarded."""
        store = self._follower.store
        before = store.count_before(self._oldest[buffer]) if buffer in self._oldest else None
        return store.counts[buffer] if before is None else before

    def _lost(self, buffer: str, held_some: bool, old_size: Size, old_unseen: int | None) -> str:
        """Return why a buffer has lost records since the catch-up before, or ""."""
        size, pace = self._sizes[buffer], self._follower.pace
        holds_some, gone = buffer in self._oldest, self._no_longer_held(buffer)
        missed = (
            self._unseen[buffer] - old_unseen if old_unseen is not None and buffer in self._unseen else None
        )
        # logd discards the oldest first. While it holds one from before the last catch-up, it has all since.
        # What a log level kept out of the crash buffer is a loss all the same.
        if holds_some and gone < self._stored[buffer] and not (buffer == "crash" and missed):
            return ""
        if missed is not None:
            return f"logd discarded {missed} that the stream had not brought" if missed > 0 else ""
        if size.may_have_wrapped and holds_some:
            if pace.interruption:
                return f"the buffer wrapped, and the stream was interrupted: {pace.interruption}"
            was_behind = pace.most_behind() > size.limit / 2
            return "the buffer wrapped while the stream was behind" if was_behind else ""
        is_first_use = not old_size.consumed and size.consumed and not holds_some
        return "the buffer was cleared" if held_some or gone > self._stored[buffer] or is_first_use else ""


def _discarded(counts: Mapping[str, Counts] | None) -> dict[str, int]:
    return {buffer: each.discarded for buffer, each in (counts or {}).items()}

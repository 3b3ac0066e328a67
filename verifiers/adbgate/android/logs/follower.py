"""Follows one boot's log into a store, and catches up with logd on demand."""

from bisect import bisect_right
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, count

from adbgate._util.text import counted
from adbgate.adb.transport import Piece, Stream
from adbgate.android.logs.binary import (
    KERNEL,
    Records,
    buffer_of,
    parse_whole_records,
    split_records,
    time_of,
)
from adbgate.android.logs.logd import FOLLOWED, OLDEST
from adbgate.android.logs.store import RecordStore
from adbgate.model.errors import QueryFailed, QueryTimedOut
from adbgate.session.probe import Probe
from adbgate.session.query import Query
from adbgate.timestamps import MILLISECOND, SECOND

FOLLOW = f"logcat -b {','.join(FOLLOWED)} -B"

_TAIL_RECORDS = 200
"""More than fit in the 4 KiB that logcat may hold back: in Android 13, -B does not flush."""
_TAIL = Query(
    f"logcat -B -t {_TAIL_RECORDS} -b {','.join(FOLLOWED)}",
    parse_whole_records,
    transcript=lambda records: counted(len(records), "record"),
)

_QUIET = 0.1
_QUIET_AMONG_REPEATS = 1.0
_STALLED = 5.0
_PIECES = 32
_MARGIN_NS = 50 * MILLISECOND


@dataclass(frozen=True)
class _Arrival:
    """One piece of the stream: when it reached the host, its size, and its first and last stamps."""

    arrived_ns: int
    size: int
    first_ns: int
    last_ns: int


@dataclass
class Pace:
    """How far the stream has been behind logd. A wrap costs nothing until it is a whole buffer behind."""

    interruption: str = ""
    """Why the stream was not there all along, or ""."""
    _arrivals: list[_Arrival] = field(default_factory=list)
    undelivered: int = 0
    """The bytes that had to be fetched from a tail."""

    def add(self, arrived: float, records: Records) -> None:
        """Note a piece that reached the host at this time, in seconds."""
        if not records:
            return
        # The kernel's records are stamped by another clock.
        kernel = bytes([KERNEL])
        first = min(len(records) - len(records.buffers.lstrip(kernel)), len(records) - 1)
        last = max(len(records.buffers.rstrip(kernel)) - 1, first)
        stamps = time_of(records[first]), time_of(records[last])
        self._arrivals.append(_Arrival(round(arrived * SECOND), len(records.data), *stamps))

    def most_behind(self) -> int:
        """Return the most bytes that the device may have logged and the host not yet received.

        The record that came most promptly ties the device's clock to the host's.
        """
        arrivals = self._arrivals
        offset = max((one.last_ns - one.arrived_ns for one in arrivals), default=0) + _MARGIN_NS
        received = [0, *accumulate(one.size for one in arrivals)]
        begun = [*accumulate((one.first_ns for one in reversed(arrivals)), min)][::-1]
        behind = (
            received[max(bisect_right(begun, one.arrived_ns + offset), n + 1)] - received[n]
            for n, one in enumerate(arrivals)
        )
        return max(behind, default=0) + self.undelivered


class Follower:
    """Copies one boot's `logcat -B` stream into a store.

    To catch up, it asks logd for its last records, the tail, and reads until the stream has brought those.
    """

    def __init__(self, store: RecordStore) -> None:
        self.store = store
        self.pace = Pace()
        self._stream: Stream | None = None
        self._rest = b""
        self._ahead: Counter[bytes] = Counter()
        """Records that were stored from a tail, and that the stream is still to bring."""
        self._repeating: dict[str, bytes] = {}
        """A reopened stream starts over. By buffer, the last of the records that are stored already."""
        self._last_tail: set[bytes] = set()
        self._pieces_taken = 0

    def catch_up(self, probe: Probe) -> None:
        """Read until the store has what logd held at the call. Raise QueryFailed when it cannot."""
        openings, idle = 0, 0.0
        for turn in count():
            if self._stream is None:
                if openings == 2:
                    raise QueryFailed(f"the log stream keeps ending: {self.pace.interruption}")
                self._open(probe)
                openings, idle = openings + 1, 0
            tail, taken, patience = probe.ask(_TAIL).as_list(), self._pieces_taken, max(idle, _QUIET)
            # logd may discard the tail before the stream brings it, so a new one is taken now and then.
            if self._read_up_to(tail, patience, _PIECES * 2 ** min(turn, 6)):
                self._last_tail = set(tail)
                return
            idle = idle + patience if self._stream and self._pieces_taken == taken else 0
            if openings and idle >= probe.options.query_timeout:
                raise QueryTimedOut(f"the log stream brought nothing for {probe.options.query_timeout:g} s")
            if not openings and idle >= min(_STALLED, probe.options.query_timeout):
                self._end("it stalled")

    def keep_up(self) -> bool:
        """Store what has arrived, without asking the device. Return whether the stream is still open."""
        for _ in range(_PIECES):
            if self._take(0) is None:
                break
        return self._stream is not None

    def linger(self) -> None:
        """Store what is still on its way. Records that logd has discarded are in no tail."""
        for _ in range(_PIECES):
            if self._take(_QUIET) is None:
                return

    def stop(self) -> None:
        """Store what has arrived, and end the stream."""
        with suppress(QueryFailed):
            while self._take(0) is not None:
                pass
        self.hang_up()
        self._last_tail = set()

    def hang_up(self) -> None:
        """End the stream, without reading what has arrived."""
        if self._stream:
            self._stream.close()
        self._stream, self._rest = None, b""

    def _open(self, probe: Probe) -> None:
        """Start the stream. A reopened one starts over, so note which records are stored already."""
        if self.store.count:
            oldest = probe.ask(OLDEST)
            held = [buffer for buffer in oldest if self.store.count_before(oldest[buffer]) is not None]
            self._repeating = {buffer: self.store.newest[buffer] for buffer in held}
            self._ahead.clear()
        self._stream = probe.session.transport.follow(FOLLOW, probe.options.query_timeout)

    def _end(self, why: str) -> None:
        self.hang_up()
        self.pace.interruption = why

    def _read_up_to(self, tail: list[bytes], patience: float, most_pieces: int) -> bool:
        """Read up to `most_pieces` pieces, and return whether the store now has the tail."""
        last = tail[-1] if tail else b""
        # Where records are alike to the nanosecond, only a silence shows that the last of them has come.
        alike = tail.count(last) > 1 and last not in self._last_tail
        reached = not last or self._is_stored(last)
        if reached and not alike:
            self._take(0)  # It may have ended.
            return self._stream is not None
        for _ in range(most_pieces):
            new = self._take(_QUIET_AMONG_REPEATS if alike else patience)
            if new is None:
                return self._stream is not None and (reached or self._take_rest_of(tail))
            reached = reached or new.index_of(last) is not None
            if reached and not alike:
                return True
        return False

    def _is_stored(self, record: bytes) -> bool:
        """Return whether a record of a tail is stored. It need only be right for the last such record."""
        return record in self._last_tail or self.store.newest.get(buffer_of(record)) == record

    def _take(self, patience: float) -> Records | None:
        """Store the next piece, and return its new records. None: the stream is quiet or has ended."""
        piece = self._stream.read(patience) if self._stream else Piece(b"")
        if piece.end:
            self._end(piece.end)
        if not piece.data:
            return None
        self._pieces_taken += 1
        records, self._rest = split_records(self._rest + piece.data)
        self.pace.add(piece.arrived, records)
        if self._ahead or self._repeating:
            records = split_records(b"".join(one for one in records.as_list() if self._is_new(one)))[0]
        self.store.add(records)
        return records

    def _is_new(self, record: bytes) -> bool:
        """Return whether a streamed record is not yet stored, and tick it off if it is."""
        buffer = buffer_of(record)
        last = self._repeating.get(buffer)
        if last:
            # logd may have discarded `last` just as the stream was reopened.
            is_past = time_of(record) > time_of(last) and self.store.count_before(record) is None
            if record == last or is_past:
                del self._repeating[buffer]
            return is_past
        if record not in self._ahead:
            return True
        self._ahead -= Counter([record])
        return False

    def _take_rest_of(self, tail: list[bytes]) -> bool:
        """Store the records that a quiet stream has not brought. Return False if the tail may lack some."""
        stored = [number for number, record in enumerate(tail) if self._is_stored(record)]
        if not stored and len(tail) >= _TAIL_RECORDS:
            return False
        rest = tail[stored[-1] + 1 :] if stored else tail
        records = split_records(b"".join(rest))[0]
        self._ahead.update(rest)
        self.pace.undelivered += len(records.data)
        self.store.add(records)
        return True

"""Finds what a crash or a hang has left on the device: a tombstone, an ANR trace or a dropbox entry."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from adbgate.android.crashes import dropbox, tombstones
from adbgate.android.crashes.history import CrashHistory
from adbgate.model.process_names import same_process
from adbgate.run.collecting.asking import Asker
from adbgate.session.failures import Suspect, Trace
from adbgate.session.query import Answer, Query, whole_answer
from adbgate.session.staging import LeftOut, Staged, stage
from adbgate.timestamps import SECOND

LARGEST_TRACE = 8 * 2**20
TITLES: dict[Trace, str] = {
    "tombstone": "the tombstone",
    "anr": "the ANR trace",
    "dropbox": "the dropbox entry",
}

_NEAR_NS = 300 * SECOND
_MOST_READ = 4
_ANR_FOLDER = "/data/anr/"
_ANR_FILE = re.compile(r"anr_([0-9]{4}(?:-[0-9]{2}){5})-[0-9]{3}")
_ANR_FILES = Query(f"ls -A {_ANR_FOLDER}", lambda answer: tuple(answer.lines()))


@dataclass(frozen=True)
class _Candidate:
    time_ns: int
    name: str
    command: str
    process_in: Callable[[Answer], str]


class Traces:
    """Finds the traces of suspects, and lists each place on the device only once."""

    def __init__(self, asker: Asker) -> None:
        self._asker = asker
        self._history = CrashHistory(asker)
        self._ask_once = cache(asker.ask)

    def of(self, suspect: Suspect, trace: Trace) -> Staged:
        """Return the trace of this process that is nearest in time, or raise LeftOut."""
        when = suspect.time_ns or 0
        listed = {"tombstone": self._tombstones, "anr": self._anr_files}.get(trace)
        candidates = listed() if listed else self._entries(is_a_hang=suspect.trace == "anr")
        near = sorted(dict.fromkeys(candidates), key=lambda one: abs(one.time_ns - when))[:_MOST_READ]
        for one in (one for one in near if abs(one.time_ns - when) <= _NEAR_NS):
            answer = self._asker.ask(Query(one.command, whole_answer, limit=LARGEST_TRACE))
            process = one.process_in(answer)
            if not (process and suspect.process) or same_process(process, suspect.process, may_be_cut=True):
                title = f"{TITLES[trace]} of {suspect.process or process or 'an unnamed process'}"
                text = self._asker.masks.apply_to_bytes(answer.stdout_bytes)
                return stage([text], f"{one.name}.txt", trace, title, LARGEST_TRACE)
        raise LeftOut("the device has none")

    def _tombstones(self) -> Iterator[_Candidate]:
        listed = self._history.tombstones
        if isinstance(listed, str):
            raise LeftOut(listed)
        for name, time_ns in listed.items():
            yield _Candidate(time_ns, name, f"cat {tombstones.FOLDER}{name}", tombstones.parse_victim)

    def _anr_files(self) -> Iterator[_Candidate]:
        """Yield the ANR traces. Each is named for the local time at which it was begun."""
        for named in filter(None, map(_ANR_FILE.fullmatch, self._ask_once(_ANR_FILES))):
            try:
                local = datetime.strptime(named[1], "%Y-%m-%d-%H-%M-%S").replace(tzinfo=UTC)
            except ValueError:
                continue
            time_ns = int(local.timestamp()) * SECOND - self._ask_once(dropbox.UTC_OFFSET)
            yield _Candidate(time_ns, named[0], f"cat {_ANR_FOLDER}{named[0]}", _first_dumped)

    def _entries(self, *, is_a_hang: bool) -> Iterator[_Candidate]:
        listed = self._history.entries(dropbox.HANG_TAG if is_a_hang else dropbox.CRASH_TAG)
        if isinstance(listed, str):
            raise LeftOut(listed)
        for entry in listed:
            if entry.time_ns:
                command = dropbox.contents_of(entry.tag, entry.local_time).command
                yield _Candidate(entry.time_ns, entry.tag, command, _filed_for)


def _first_dumped(trace: Answer) -> str:
    """Return the process that hung. It comes first in its trace, before others that may hold it up."""
    return next((line.split()[2] for line in trace.lines() if re.match(r"Cmd line: \S", line)), "")


def _filed_for(printed: Answer) -> str:
    """Return the process of a printed entry, or "" if several entries of one second are printed together."""
    entries = dropbox.parse_contents(printed)
    return entries[0].process if len(entries) == 1 else ""

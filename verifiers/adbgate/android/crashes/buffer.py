"""Groups the crash buffer's records into crashes. Every record ends up in one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal

from adbgate._util.text import shorten
from adbgate.android.logs.text import LogRecord, dump_command, parse_records
from adbgate.model.errors import Garbled
from adbgate.model.process_names import COMM_LIMIT, is_named
from adbgate.session.query import Answer, Query
from adbgate.timestamps import SECOND

Kind = Literal["java", "system_server", "native", "other"]

TOP_FRAMES = 5
CRASH_LIMIT = 1_500_000
"""More than fit in one answer as logcat prints them. It bounds what shorter lines could cost."""

_BANNER = "*** *** ***"
_PREAMBLE_NS = 10 * SECOND
_JAVA_PROCESS = re.compile(r"Process: (\S+), PID: [0-9]+")
_TOOL_FRAME = re.compile(r"\s+at com\.android\.commands\.(\w+)\.")
_JAVA_FRAME = re.compile(r"\s+(at .*)")
_SIGNAL = re.compile(r"(?:Fatal )?signal -?[0-9]+ \((\w+|<debuggerd signal>|\?)\)")
_VICTIM = re.compile(r", pid ([0-9]{1,10}) \((.{0,64})\)$")
_DUMPED = re.compile(r"pid: ([0-9]{1,10}), (?:ppid: [0-9]+, )?tid: [0-9]+, name: .{0,64}? +>>> (.*) <<<")
_NATIVE_FRAME = re.compile(r"\s*(#[0-9]+ pc .*)")


class Origin(StrEnum):
    """A place in which a crash shows."""

    LOG = auto()
    JAVA_EVENT = auto()
    NATIVE_EVENT = auto()
    JAVA_ENTRY = auto()
    NATIVE_ENTRY = auto()
    TOMBSTONE = auto()
    TOMBSTONE_ENTRY = auto()
    EXIT = auto()
    """init's line about a service that has ended."""


@dataclass(frozen=True, slots=True)
class Crash:
    """One crash: its process, its cause and the top frames of its stack."""

    kind: Kind
    process: str
    """Empty when the records do not name it."""
    pid: int
    cause: str
    """The exception or the signal."""
    frames: tuple[str, ...]
    first_ns: int
    last_ns: int
    records: int
    _comm: str = field(default="", repr=False, compare=False)
    _dumped: bool = field(default=False, repr=False, compare=False)
    _command: str = field(default="", repr=False, compare=False)
    _origin: Origin = field(default=Origin.LOG, repr=False, compare=False)

    @property
    def headline(self) -> str:
        """Return "process: cause"."""
        who = self.process or (f"pid {self.pid}" if self.pid else "an unnamed process")
        return f"{who}: {self.cause}"


@dataclass(slots=True)
class _Draft:
    """A crash whose records are still being read."""

    kind: Kind
    pid: int
    first_ns: int
    last_ns: int
    cause: str
    process: str = ""
    comm: str = ""
    records: int = 0
    explained: bool = False
    dumped: bool = False
    abort_message: str = ""
    frames: list[str] = field(default_factory=list)
    last_frame_at: int = 0

    def add(self, record: LogRecord) -> None:
        self.records += 1
        self.first_ns = min(self.first_ns, record.time_ns)
        self.last_ns = max(self.last_ns, record.time_ns)
        message = shorten(record.message, 500)
        if self.kind == "native":
            self._read_native(message)
        elif self.kind != "other" and self.records > 1:
            self._read_java(message)

    def _read_java(self, message: str) -> None:
        if self.records == 2 and self.kind == "java" and (named := _JAVA_PROCESS.fullmatch(message)):
            self.process = named[1]
        elif frame := _JAVA_FRAME.fullmatch(message):
            self._add_frame(frame[1])
            self.process = self.process or java_tool_in(message)
        elif not self.explained and message.strip() and not message.startswith("PID: "):
            self.cause, self.explained = message, True

    def _read_native(self, message: str) -> None:
        if not self.explained and (signal := _SIGNAL.match(message)):
            self.cause, self.explained = signal[1], True
            victim = _VICTIM.search(message)
            if victim:
                self.pid, self.process, self.comm = int(victim[1]), victim[2], victim[2]
        elif dumped := _DUMPED.fullmatch(message):
            self.pid, self.process, self.dumped = int(dumped[1]), dumped[2], True
        elif message.startswith("Abort message: "):
            self.abort_message = message
        elif frame := _NATIVE_FRAME.fullmatch(message):
            self._add_frame(frame[1])

    def _add_frame(self, frame: str) -> None:
        # After a gap come the frames of another trace: a cause's, or an allocation's.
        if not self.frames or (len(self.frames) < TOP_FRAMES and self.last_frame_at == self.records - 1):
            self.frames.append(frame)
            self.last_frame_at = self.records

    def take_preamble(self, earlier: list["_Draft"]) -> None:
        """Take over the lines that a vendor's dumper logs just before the banner. Their drafts end empty."""
        for draft in earlier:
            is_a_crash = draft.explained or draft.dumped or draft.frames
            if not is_a_crash and abs(self.first_ns - draft.last_ns) <= _PREAMBLE_NS:
                self.records, draft.records = self.records + draft.records, 0
                self.first_ns = min(self.first_ns, draft.first_ns)

    def finish(self) -> Crash:
        frames = tuple(self.frames)
        cause = f"{self.cause}, {self.abort_message}" if self.abort_message else self.cause
        span = self.first_ns, self.last_ns
        return Crash(
            self.kind, self.process, self.pid, cause, frames, *span, self.records, self.comm, self.dumped
        )


def reported_crash(
    process: str, cause: str, time_ns: int, command: str, origin: Origin, pid: int = 0
) -> Crash:
    """Return a crash that is known from DropBox or the event log. `command` shows it."""
    return Crash("other", process, pid, cause, (), time_ns, time_ns, 0, _command=command, _origin=origin)


def command_for(crash: Crash) -> str:
    """Return the device command that shows a crash."""
    return crash._command or CRASHES.command


def key_of(crash: Crash) -> tuple[int, int]:
    """Return what identifies a logged crash, while the rest of its records may still be on their way."""
    return crash.pid, crash.first_ns


def is_of(crash: Crash, name: str) -> bool:
    """Return whether the process with this name is the one that crashed.

    A program may change its argv[0], as mediametrics does. Its comm names it too, unless that was cut.
    """
    is_its_comm = name == crash._comm and len(name.encode()) < COMM_LIMIT
    return is_its_comm or is_named(crash.process, name)


def awaits_dump(crash: Crash) -> bool:
    """Return whether a native crash still lacks its dump, which gives its whole process name."""
    return crash.kind == "native" and not crash._dumped


def name_may_be_cut(crash: Crash) -> bool:
    """Return whether a crash may show only as much of its process's name as the kernel keeps."""
    return awaits_dump(crash) and len(crash.process.encode()) == COMM_LIMIT


def java_tool_in(frame: str) -> str:
    """Return the shell tool that a line of a Java stack belongs to, or "".

    The crash of such a tool has no `Process:` line.
    """
    tool = _TOOL_FRAME.match(frame)
    return tool[1] if tool else ""


def _kind_begun_by(record: LogRecord) -> Kind | None:
    message = record.message.removeprefix("!@")
    if message.startswith("*** FATAL EXCEPTION IN SYSTEM PROCESS"):
        return "system_server"
    if message.startswith("FATAL EXCEPTION"):
        return "java"
    if message.startswith(("Fatal signal ", _BANNER)):
        return "native"
    return None


def parse_crashes(answer: Answer) -> tuple[Crash, ...]:
    return group_crashes(parse_records(answer))


def group_crashes(records: Iterable[LogRecord]) -> tuple[Crash, ...]:
    """Group records into crashes, by the process and tag that wrote them."""
    drafts: list[_Draft] = []
    by_writer: dict[tuple[int, str], _Draft] = {}
    by_pid: dict[int, list[_Draft]] = {}
    for record in records:
        writer, kind = (record.pid, record.tag), _kind_begun_by(record)
        last = by_writer.get(writer) if record.pid else None
        if last and (kind, last.kind, record.tag) == ("native", "other", "libc"):
            # libc logs its reason for aborting just before the signal, and no dump may follow to repeat it.
            last.kind, last.abort_message = "native", f"Abort message: '{last.cause.removeprefix('libc: ')}'"
        elif kind or not last or not last.records:
            if len(drafts) == CRASH_LIMIT:
                raise Garbled(f"the buffer holds more than {CRASH_LIMIT} crashes")
            draft = by_writer[writer] = _begin(record, kind)
            if record.message.startswith(_BANNER):
                draft.take_preamble(by_pid.pop(record.pid, []))
            elif not kind and record.pid:
                by_pid.setdefault(record.pid, []).append(draft)
            drafts.append(draft)
        by_writer[writer].add(record)
    return tuple(draft.finish() for draft in _join_dumps([draft for draft in drafts if draft.records]))


def _begin(record: LogRecord, kind: Kind | None) -> _Draft:
    kind = kind or ("native" if record.tag == "DEBUG" else "other")
    said = f"{record.tag}: {record.message}" if kind == "other" and record.tag else record.message
    draft = _Draft(kind, record.pid, record.time_ns, record.time_ns, shorten(said, 500))
    if kind == "system_server":
        draft.process = "system_server"
    if kind == "java" and said == "FATAL EXCEPTION: UiAutomation":
        # The stack of this thread has no frame of the tool. In an app, a `Process:` line follows.
        draft.process = "uiautomator"
    if said.startswith(_BANNER):
        draft.cause = "native crash"
    return draft


def _join_dumps(drafts: list[_Draft]) -> list[_Draft]:
    """Join libc's announcement of a native crash with its dump.

    Another process writes the dump, so only the crashed process's pid ties the two.
    """
    joined = []
    announced: dict[int, _Draft] = {}
    for draft in drafts:
        first = announced.pop(draft.pid, None) if draft.kind == "native" else None
        if first and draft.dumped and (draft.cause == first.cause or not draft.explained):
            # The announcement has only the last 15 characters of the name.
            first.process, first.dumped = draft.process or first.process, True
            first.abort_message, first.frames = draft.abort_message or first.abort_message, draft.frames
            first.first_ns = min(first.first_ns, draft.first_ns)
            first.last_ns = max(first.last_ns, draft.last_ns)
            first.records += draft.records
            continue
        if draft.kind == "native" and not draft.dumped:
            announced[draft.pid] = draft
        joined.append(draft)
    return joined


CRASHES = Query(dump_command("crash"), parse_crashes)

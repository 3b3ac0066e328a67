"""Sends queries to one device, and keeps each as evidence."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from adbgate._util.clock import steady_time
from adbgate._util.masking import Masks
from adbgate._util.text import decode
from adbgate.adb.address import Target
from adbgate.adb.batch import Batch
from adbgate.adb.frames import ShellStream
from adbgate.adb.transport import Transport
from adbgate.model.errors import DeviceUnreachable, Garbled, QueryFailed, Unobservable
from adbgate.model.excuses import Excuse
from adbgate.model.record import Command, RunOptions
from adbgate.model.waivers import Waivers
from adbgate.session.acting import Acting
from adbgate.session.failures import Failures
from adbgate.session.query import Answer, Query, Question
from adbgate.session.shared_answers import AnswerCache

if TYPE_CHECKING:
    from adbgate.android.crashes.excused import ExcusedCrashes
    from adbgate.android.logs.stream import DeviceLog
    from adbgate.android.property_history import PropertyHistory
    from adbgate.android.root import RootAccess
    from adbgate.android.window import Mark
    from adbgate.changes.written_values import WrittenValues
    from adbgate.spec.steps import Step

T = TypeVar("T")

KEPT_BYTES = 32 * 1024
NOT_KEPT = "[not kept, as it may be private]\n"


@dataclass(frozen=True)
class Reply(Generic[T]):
    command: Command
    outcome: T | QueryFailed | Unobservable
    excused: bool = False
    """The command's end was no fault of the device, so it never counts."""
    to_repeat: str = ""
    """What a person should run in place of the command, if anything."""


@dataclass
class Timeline:
    """The reboots, the expected restarts and a spec's steps so far."""

    reboots: int = 0
    own_reboots: int = 0
    """How many of them adbgate has made for its own ends, since the suite last asked for one."""
    audit_lifted: tuple[int, int] | None = None
    """After how many reboots, and at what time on the device, adbgate lifted the audit limit for the run."""
    expected_restarts: list[Excuse] = field(default_factory=list)
    """One for each restart of system_server in this boot inside `expect_restart`."""
    unexpected_start_elapsed: str = ""
    """When system_server last started other than in `expect_restart`, as read before such a block."""
    steps: dict[object, "Step"] = field(default_factory=dict)
    """By a spec's table that a later one's window may open at."""
    step: "Mark | None" = None
    """The one that `since = "step"` means for the table that is running."""
    blocked: dict[object, str] = field(default_factory=dict)
    """By a spec's `[[do]]`: why the tables after it cannot run, or "" if they can."""
    seen: set[str] = field(default_factory=set)
    """The subjects of the things that a spec's tables have found on the device."""
    lock_stayed_in: int | None = None
    """The boot, counted as `reboots`, in which the lock screen could not be dismissed."""
    lock_tapped_in: int | None = None
    """The boot in which the suite's last tap was on a lock screen that is still up."""


@dataclass
class Allowance:
    """How much tests have attached in this run, or in this round of a soak."""

    files: int = 0
    size: int = 0


class Session:
    """The way to one device, and all that a run remembers of that device from check to check."""

    # `MonitoredDevice` sets these, because their classes ask through a session.
    log: "DeviceLog"
    properties: "PropertyHistory"
    excused_crashes: "ExcusedCrashes"
    root_access: "RootAccess"
    written: "WrittenValues"

    def __init__(
        self,
        target: Target,
        transport: Transport,
        options: RunOptions,
        keep: Callable[[Command], None],
        worker: str = "",
    ) -> None:
        self.id_prefix = f"{target.name}#{worker and worker + '-'}"
        """Starts the ids in the record. A worker that replaces a dead one must not reuse that one's."""
        self.target = target
        self.transport = transport
        self.options = options
        self._keep = keep
        self.is_judged = True
        """False while a left-out check keeps its place in a replay. A query that fails then fails no run."""
        self.answered = False
        """Whether any query has reached the device."""
        self.answers = AnswerCache()
        self.timeline = Timeline()
        self.acting = Acting()
        self.failures = Failures()
        self.masks = Masks()
        """The secrets that no output may show."""
        self.attached = Allowance()
        self.units: dict[str, str] = {}
        """By a measurement's name."""
        self.waivers = Waivers(lambda _: None)
        self.excuse: Callable[[Query[Any], Command], str] = lambda query, command: ""
        """Returns why a command's end is no fault of the device, or "". A monitor may replace it."""
        self.observe: Callable[[Question[Any], object], None] = lambda query, outcome: None
        """Is told of each question and how it ended. A monitor may replace it."""
        self._numbers = itertools.count(1)

    @property
    def is_lasting(self) -> bool:
        """Return whether the device outlasts the run. A replay and the run's own fake do not."""
        return self.options.fake_device is None and self.options.replay is None

    @property
    def address(self) -> Target:
        """Return the target for a command that a person will type, with the adb server's own serial."""
        return replace(self.target, serial=self.unrecorded.attached_as or self.target.serial)

    @property
    def unrecorded(self) -> Transport:
        """Return the transport that bypasses any recording. In a replay, that is the replay."""
        return self.transport.unrecorded() or self.transport

    @contextmanager
    def past_any_recording(self) -> Iterator[None]:
        """Keep the block's questions out of the recording. Nothing else may be asking meanwhile."""
        recorded, self.transport = self.transport, self.unrecorded
        try:
            yield
        finally:
            self.transport = recorded

    def keep(self, command: Command) -> None:
        """Put a command in the record, or update it there."""
        self._keep(
            replace(command, counts=False) if command.fails_the_run and not self.is_judged else command
        )

    def send(self, query: Question[T], *, counts: bool, batch: Batch | None = None) -> Reply[T]:
        """Send a query, and put its command in the record. A failure is returned in the reply, not raised."""
        private, shown = (query.private, query.shown) if isinstance(query, Query) else (False, "")
        command = Command(
            id=f"{self.id_prefix}{next(self._numbers)}",
            device=self.target.name,
            command=shown or query.command,
            started_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
            duration_ms=0,
            counts=counts,
        )
        stream = ShellStream(query.limit if isinstance(query, Query) else 0, batch)
        started = steady_time()
        outcome: T | QueryFailed | Unobservable
        transcript = None
        try:
            if isinstance(query, Query):
                outcome = self._exchange(query, stream)
            else:
                outcome, stream.status = query.run(self), 0
            transcript = query.transcript(outcome) if query.transcript else None
        except QueryFailed as error:
            # The traceback would keep up to 64 MiB of output alive.
            outcome = error.with_traceback(None)
            outcome.__context__ = None
            command.error = error.reason
        except Unobservable as error:
            outcome = type(error)(str(error))
        except BaseException:
            command.error, command.counts = "interrupted", False
            raise
        finally:
            command.duration_ms = round((steady_time() - started) * 1000)
            _keep_output(command, stream, NOT_KEPT if private and stream.stdout else transcript)
            # An error's frames can hold the stream in a cycle until the next garbage collection.
            stream.stdout.clear()
            stream.stderr.clear()
            self.keep(command)
        self.observe(query, outcome)
        if not isinstance(outcome, DeviceUnreachable):
            self.answered = True
        if isinstance(outcome, QueryFailed):
            outcome.serial, outcome.command = self.target.serial, command.command
            outcome.stdout, outcome.stderr, outcome.exit_code = command.stdout, command.stderr, command.status
        why = self.excuse(query, command) if isinstance(query, Query) else ""
        if why:
            command.counts = False
            self.keep(command)
            return Reply(command, Unobservable(why), excused=True)
        if isinstance(query, Query) and query.from_suite:
            # Once it is quoted for the host's shell, a secret in it may no longer be recognised.
            return Reply(command, outcome, to_repeat=self.masks.apply(query.command))
        return Reply(command, outcome, to_repeat=query.to_repeat)

    def _exchange(self, query: Query[T], stream: ShellStream) -> T:
        try:
            self.transport.shell(query.command, stream, query.timeout or self.options.query_timeout)
            if stream.status is None:
                raise QueryFailed("no exit status arrived")
            return query.read(Answer(bytes(stream.stdout), bytes(stream.stderr), stream.status))
        except Garbled as error:
            raise QueryFailed(str(error)) from None
        except MemoryError:
            raise QueryFailed("the answer does not fit in this host's memory") from None


def _keep_output(command: Command, stream: ShellStream, transcript: str | None) -> None:
    """Copy a command's status and output into its record. A transcript stands in for stdout."""
    stdout = stream.stdout if transcript is None else bytearray(transcript.encode())
    command.status = stream.status
    command.stdout, command.stderr = _ends(stdout), _ends(stream.stderr)
    command.output_bytes = len(stream.stdout) + len(stream.stderr)
    command.cut = max(len(stdout), len(stream.stderr)) > KEPT_BYTES


def _ends(output: bytearray) -> str:
    if len(output) <= KEPT_BYTES:
        return decode(bytes(output))
    head, tail = bytes(output[: KEPT_BYTES // 2]), bytes(output[-KEPT_BYTES // 2 :])
    return f"{decode(head)}\n[... {len(output) - KEPT_BYTES} bytes cut ...]\n{decode(tail)}"

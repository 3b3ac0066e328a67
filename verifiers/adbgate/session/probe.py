"""A check's way to a device: which answers it may reuse, and what it asked."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

from adbgate._util.clock import timed_wait
from adbgate.model.errors import ActionFailed, QueryFailed, Unobservable
from adbgate.model.finding import Finding, action_failed, query_failed, skipped
from adbgate.model.record import CheckResult, DeviceTime, RunOptions, Status
from adbgate.session.failures import Failure, Failures, Suspect
from adbgate.session.query import Query, Question
from adbgate.session.session import Reply, Session
from adbgate.session.shared_answers import SharedAnswers
from adbgate.session.staging import Staged

T = TypeVar("T")

POLL_PAUSE = 0.5


@dataclass(frozen=True)
class Sample:
    """One value of a measurement."""

    name: str
    value: float
    unit: str


class Listener:
    """What runs a check can follow its probe through this."""

    def asking(self) -> None:
        """Comes before each question, also one that is never answered."""

    def answered(self, reply: Reply[Any]) -> None:
        pass

    def waiting(self, seconds: float) -> AbstractContextManager[None]:
        """Surrounds a wait for which the suite has allowed this long."""
        return nullcontext()

    def attached(self, files: tuple[Staged, ...], left_out: tuple[str, ...]) -> None:
        """Takes over what the check has attached."""
        for file in files:
            file.discard()


@dataclass
class CheckEvidence:
    """What one check has asked and noticed."""

    trail: dict[str, Reply[Any]] = field(default_factory=dict)
    """The replies that this check has used, by command id."""
    unobservable: list[str] = field(default_factory=list)
    failed_actions: list[ActionFailed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the check's verdict could not rule out. They never change it."""
    caveats: list[str] = field(default_factory=list)
    """What the suite has chosen to overlook. Each ends the check's line."""
    times: list[DeviceTime] = field(default_factory=list)
    """The epoch times that the check's text gives, so that the reports can add their dates."""
    screenshots: list[bytes] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    likely_causes: list[Callable[["Probe"], Iterable[str]]] = field(default_factory=list)
    """Each is looked into, for a diagnosis, if the check does not pass."""
    suspects: list[Suspect] = field(default_factory=list)
    """Whose log lines and traces to collect, if the check does not pass."""
    displays: list[int] = field(default_factory=list)
    """Those that the check has looked at."""


@dataclass
class Probe:
    session: Session
    shared: SharedAnswers | None = None
    """None: every question goes to the device."""
    counts: bool = True
    """Whether a failed query fails the run."""
    listener: Listener = field(default_factory=Listener)
    evidence: CheckEvidence = field(default_factory=CheckEvidence)

    @property
    def options(self) -> RunOptions:
        return self.session.options

    @property
    def shares_answers(self) -> bool:
        return self.shared is not None

    @property
    def failures(self) -> list[QueryFailed]:
        """The failed queries that count, whether or not their errors were caught."""
        replies = [reply for reply in list(self.evidence.trail.values()) if reply.command.counts]
        return [reply.outcome for reply in replies if isinstance(reply.outcome, QueryFailed)]

    def begin_check(self) -> None:
        """A device keeps one probe. So a value that outlives its check reports to the one that uses it."""
        self.shared = None
        self.evidence.trail.clear()
        for kept in self._lists():
            kept.clear()

    def ask(self, query: Question[T]) -> T:
        __tracebackhide__ = True
        self.listener.asking()
        timeout = query.timeout if isinstance(query, Query) else None
        with self.listener.waiting(timeout) if timeout else nullcontext():
            if self.shared is None:
                reply = self.session.send(query, counts=self.counts)
            else:
                reply = self.shared.reply(self.session, query, counts=self.counts).result()
        self.evidence.trail[reply.command.id] = reply
        self._count(reply)
        self.listener.answered(reply)
        if isinstance(reply.outcome, QueryFailed):
            raise reply.outcome
        if isinstance(reply.outcome, Unobservable):
            raise self.cannot_see(str(reply.outcome))
        return reply.outcome

    def can_ask(self, query: Question[Any]) -> bool:
        """False only in a replay of a recording that does not hold this question."""
        return self.session.transport.can_answer(query.command)

    def confirm(self, query: Query[T], what: str) -> T | None:
        """Asks a question that only hardens a check, and that an earlier release's recording may lack.

        It then gives None, and notes that `what` was not confirmed.
        """
        __tracebackhide__ = True
        if self.can_ask(query):
            return self.ask(query)
        self.evidence.notes.append(f"the recording does not show {what}")
        return None

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For questions that back up an answer: a line still tells the user to repeat the one before them."""
        earlier = list(self.evidence.trail)
        yield
        for command_id in earlier:
            self.evidence.trail[command_id] = self.evidence.trail.pop(command_id)

    def point_to(self, query: Question[Any]) -> None:
        """Makes a question that was asked earlier the one that a line tells the user to repeat."""
        for command_id, reply in list(self.evidence.trail.items()):
            if reply.command.command == query.command:
                self.evidence.trail[command_id] = self.evidence.trail.pop(command_id)

    def ask_together(self, *queries: Question[Any]) -> None:
        """Sends these side by side and waits for all. Each counts once `ask` has used its answer."""
        if self.shared is not None:
            wait([self.shared.reply(self.session, query, counts=False) for query in queries])

    def cannot_see(self, why: str, command: str = "", details: tuple[str, ...] = ()) -> Unobservable:
        """An error to raise. `why` follows the subject on the check's line."""
        self.evidence.unobservable.append(why)
        return Unobservable(why, command, details)

    def poll(self, attempt: Callable[[], T], is_done: Callable[[T], bool], seconds: float) -> T:
        """Tries until a result will do or the time is up. Only the last attempt counts, or is kept."""
        counts, trail = self.counts, dict(self.evidence.trail)
        lengths = [len(kept) for kept in self._lists()]
        try_again = self.session.transport.try_again
        self.counts = False
        try:
            with self.listener.waiting(seconds), timed_wait() as waited:
                while not is_done(result := attempt()) and try_again("check", waited(), seconds, POLL_PAUSE):
                    self.evidence.trail.clear()
                    self.evidence.trail.update(trail)
                    for kept, length in zip(self._lists(), lengths, strict=True):
                        del kept[length:]
        finally:
            self.counts = counts
            for reply in list(self.evidence.trail.values()):
                self._count(reply)
        return result

    def weigh(self, finding: Finding) -> Finding:
        """A failed query or action outranks any finding, and what could not be seen outranks a pass."""
        if failures := self.failures:
            return query_failed(failures[0])
        if self.evidence.failed_actions and finding.status is not Status.FAIL:
            return action_failed(self.evidence.failed_actions[0])
        if self.evidence.unobservable and finding.status in (Status.PASS, Status.NOT_APPLICABLE):
            return skipped(self.evidence.unobservable[0])
        return finding

    def as_check(self, finding: Finding, check_id: str, subject: str) -> CheckResult:
        """The line of the record: the finding, weighed, with the evidence behind it.

        One that does not pass is noted, so that more evidence can be collected for it.
        """
        finding, target = self.weigh(finding), self.session.address
        replies = list(self.evidence.trail.values())
        commands = [reply.command for reply in replies]
        shown_by = finding.command or next((c.command for c in reversed(commands) if c.counts), "")
        shown_by = next((r.to_repeat for r in replies if r.command.command == shown_by), "") or shown_by
        check = CheckResult(
            id=check_id,
            device=target.name,
            subject=subject,
            status=finding.status,
            cause=finding.cause,
            message="; ".join(filter(None, (finding.message, *dict.fromkeys(self.evidence.caveats)))),
            expected=finding.expected,
            seen=finding.seen,
            repeat=target.shell_command(shown_by) if shown_by and finding.status is not Status.PASS else "",
            details=list(finding.details),
            notes=list(dict.fromkeys([*finding.notes, *self.evidence.notes])),
            times=list(dict.fromkeys(self.evidence.times)),
            not_recorded=finding.not_recorded,
            commands=[command.id for command in commands],
            label=finding.label,
            crashes=list(finding.crashes),
            denials=list(finding.denials),
            screenshots=[b64encode(png).decode() for png in self.evidence.screenshots],
        )
        if check.status in (Status.FAIL, Status.SKIP):
            display = self.evidence.displays[-1] if self.evidence.displays else None
            self.session.state(Failures).note(Failure(check, tuple(self.evidence.suspects), display))
        return check

    def _lists(self) -> tuple[list[Any], ...]:
        for_a_failure = self.evidence.likely_causes, self.evidence.suspects, self.evidence.displays
        for_the_verdict = self.evidence.unobservable, self.evidence.failed_actions
        return (
            *for_the_verdict,
            self.evidence.notes,
            self.evidence.caveats,
            self.evidence.times,
            self.evidence.screenshots,
            self.evidence.samples,
            *for_a_failure,
        )

    def _count(self, reply: Reply[Any]) -> None:
        """For an answer that was fetched ahead, or that turned out to be a poll's last."""
        if self.counts and not reply.command.counts and not reply.excused:
            reply.command.counts = True
            self.session.keep(reply.command)

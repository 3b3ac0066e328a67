"""One check's way to a device: which answers it may reuse, and what it asked."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from adbgate._util.background import in_background
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.record import RunOptions
from adbgate.session.query import Query
from adbgate.session.session import Reply, Session

T = TypeVar("T")


class SharedAnswers:
    """Each query is sent once, however many checks want it and whenever they ask."""

    def __init__(self) -> None:
        self._replies: dict[Query[Any], Future[Reply[Any]]] = {}
        self._lock = threading.Lock()

    def reply(self, query: Query[T], send: Callable[[], Reply[T]]) -> Future[Reply[T]]:
        with self._lock:
            if query not in self._replies:
                self._replies[query] = in_background(send)
            return self._replies[query]


@dataclass
class Probe:
    session: Session
    shared: SharedAnswers | None = None
    """None: every question goes to the device."""
    counts: bool = True
    """Whether a failed query fails the run."""
    trail: dict[str, Reply[Any]] = field(default_factory=dict)
    """The replies that this check has used, by command id."""
    unobservable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the check's verdict could not rule out. They never change it."""
    screenshots: list[bytes] = field(default_factory=list)
    likely_causes: list[Callable[["Probe"], Iterable[str]]] = field(default_factory=list)
    """Each is followed, for a diagnosis, if the check does not pass."""

    @property
    def options(self) -> RunOptions:
        return self.session.options

    @property
    def shares_answers(self) -> bool:
        return self.shared is not None

    @property
    def failures(self) -> list[QueryFailed]:
        """The failed queries that count, whether or not their errors were caught."""
        replies = [reply for reply in list(self.trail.values()) if reply.command.counts]
        return [reply.outcome for reply in replies if isinstance(reply.outcome, QueryFailed)]

    def ask(self, query: Query[T]) -> T:
        __tracebackhide__ = True
        if self.shared is None:
            reply = self.session.send(query, counts=self.counts)
        else:
            reply = self._shared_reply(self.shared, query).result()
        self.trail[reply.command.id] = reply
        if isinstance(reply.outcome, QueryFailed):
            raise reply.outcome
        if isinstance(reply.outcome, Unobservable):
            raise self.cannot_see(str(reply.outcome))
        return reply.outcome

    def can_ask(self, query: Query[Any]) -> bool:
        """False only in a replay of a recording that does not hold this question."""
        return self.session.host.can_answer(query.command)

    def confirm(self, query: Query[T], what: str) -> T | None:
        """Asks a question that only hardens a check, and that an earlier release's recording may lack.

        It then gives None, and notes that `what` was not confirmed.
        """
        __tracebackhide__ = True
        if self.can_ask(query):
            return self.ask(query)
        self.notes.append(f"the recording does not show {what}")
        return None

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For questions that back up an answer: a line still tells the user to repeat the one before them."""
        earlier = list(self.trail)
        yield
        for command_id in earlier:
            self.trail[command_id] = self.trail.pop(command_id)

    def ask_together(self, *queries: Query[Any]) -> None:
        """Sends these side by side and waits for all, so that `ask` finds them answered."""
        if self.shared is not None:
            wait([self._shared_reply(self.shared, query) for query in queries])

    def cannot_see(self, why: str) -> Unobservable:
        """An error to raise. `why` follows the subject on the check's line."""
        self.unobservable.append(why)
        return Unobservable(why)

    def make_count(self) -> None:
        """For the last attempt of a poll."""
        for reply in self.trail.values():
            reply.command.counts = not isinstance(reply.outcome, Unobservable)
            self.session.keep(reply.command)

    def _shared_reply(self, shared: SharedAnswers, query: Query[T]) -> Future[Reply[T]]:
        return shared.reply(query, lambda: self.session.send(query, counts=self.counts))

"""Decides which of a device's answers may be reused, and until when."""

import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from adbgate._util.background import in_background
from adbgate.adb.batch import Batch
from adbgate.session.query import Query, Question

if TYPE_CHECKING:
    from adbgate.session.session import Reply, Session

T = TypeVar("T")

FETCHED_AT_ONCE = 8


class AnswerCache:
    """The shared answers of one device. Bundled checks and read-only tables use them; Python tests do not.

    A probe drops them by itself when a check asks afresh or polls, and every action does one of those.
    """

    def __init__(self) -> None:
        self.first = SharedAnswers()
        """The answers of the run's first look. The window `since="run"` opens at their time."""
        self.of_the_boot = self.first
        """Those of the first look at the boot with which `since="boot"` opens."""
        self.opening = self.first
        """The answers from before any check ran in this boot and round. The baseline checks judge these."""
        self.current = self.first
        """The answers since the device may last have changed."""
        self.for_diagnosis = SharedAnswers()
        """Like `current`, for the queries that only explain a failure."""

    def drop(self) -> None:
        """Reuse no answer from before now, as the device may have changed."""
        self.current.stop_fetching()
        self.current, self.for_diagnosis = SharedAnswers(), SharedAnswers()

    def start_over(self) -> None:
        """Drop the baseline checks' answers too, for a new boot or a new round of a soak."""
        self.drop()
        self.opening = self.current


class SharedAnswers:
    """Answers of one moment. Each query is sent once, however many checks ask it."""

    def __init__(self) -> None:
        self._replies: dict[Question[Any], Future[Reply[Any]]] = {}
        self._lock = threading.Lock()
        self._fetching = True

    def reply(self, session: "Session", query: Question[T], *, counts: bool) -> "Future[Reply[T]]":
        """Return the query's reply, and send it in the background if nobody has yet."""
        with self._lock:
            if query not in self._replies:
                self._replies[query] = in_background(lambda: session.send(query, counts=counts))
            return self._replies[query]

    def fetch_in_batches(self, session: "Session", queries: Iterable[Question[Any]], trips: int) -> None:
        """Send the queries in this many round trips, and wait. An answer counts once a check uses it."""
        wanted = list(dict.fromkeys(queries))
        with self._lock:
            new = [query for query in wanted if isinstance(query, Query) and query not in self._replies]
            for share in (new[first::trips] for first in range(trips)):
                batch = Batch([query.command for query in share])
                for query in share:
                    send = partial(session.send, query, counts=False, batch=batch)
                    self._replies[query] = in_background(send)
        wait([self.reply(session, query, counts=False) for query in wanted])

    def fetch_ahead(self, session: "Session", queries: Iterable[Question[Any]]) -> None:
        """Start to send the queries, and return at once. An answer counts once a check uses it."""
        if session.transport.replays_earlier_release:
            queries = [(isinstance(query, Query) and query.formerly) or query for query in queries]
        can_answer = session.transport.can_answer
        leads = dict.fromkeys((one, one.leads_to if isinstance(one, Query) else None) for one in queries)
        queue = deque((query, leads_to) for query, leads_to in leads if can_answer(query.command))

        def fetch() -> None:
            with suppress(IndexError):
                while self._fetching:
                    query, leads_to = queue.popleft()
                    outcome = self.reply(session, query, counts=False).result().outcome
                    if leads_to and not isinstance(outcome, Exception):
                        queue.extend((one, None) for one in leads_to(outcome) if can_answer(one.command))

        for _ in range(min(len(queue), FETCHED_AT_ONCE)):
            in_background(fetch)

    def stop_fetching(self) -> None:
        self._fetching = False

    def wait_for_all(self) -> None:
        wait(list(self._replies.values()))

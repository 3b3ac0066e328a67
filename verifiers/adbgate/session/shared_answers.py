"""Answers that checks which only look may share."""

import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from adbgate._util.background import in_background
from adbgate.adb.batch import Batch
from adbgate.session.query import Query, Question
from adbgate.session.session import Reply, Session

T = TypeVar("T")

FETCHED_AT_ONCE = 8


class SharedAnswers:
    """Each query is sent once, however many checks want it and whenever they ask."""

    def __init__(self) -> None:
        self._replies: dict[Question[Any], Future[Reply[Any]]] = {}
        self._lock = threading.Lock()
        self._fetching = True

    def reply(self, session: Session, query: Question[T], *, counts: bool) -> Future[Reply[T]]:
        with self._lock:
            if query not in self._replies:
                self._replies[query] = in_background(lambda: session.send(query, counts=counts))
            return self._replies[query]

    def fetch_in_batches(self, session: Session, queries: Iterable[Question[Any]], trips: int) -> None:
        """Deals them out to this many round trips, and waits. An answer counts once a check asks for it."""
        wanted = list(dict.fromkeys(queries))
        with self._lock:
            new = [query for query in wanted if isinstance(query, Query) and query not in self._replies]
            for share in (new[first::trips] for first in range(trips)):
                batch = Batch([query.command for query in share])
                for query in share:
                    send = partial(session.send, query, counts=False, batch=batch)
                    self._replies[query] = in_background(send)
        wait([self.reply(session, query, counts=False) for query in wanted])

    def fetch_ahead(self, session: Session, queries: Iterable[Question[Any]]) -> None:
        """Returns at once. An answer counts for nothing until a check asks for it."""
        queue = deque(
            query for query in dict.fromkeys(queries) if session.transport.can_answer(query.command)
        )

        def fetch() -> None:
            with suppress(IndexError):
                while self._fetching:
                    self.reply(session, queue.popleft(), counts=False).result()

        for _ in range(min(len(queue), FETCHED_AT_ONCE)):
            in_background(fetch)

    def stop_fetching(self) -> None:
        self._fetching = False

    def wait_for_all(self) -> None:
        wait(list(self._replies.values()))

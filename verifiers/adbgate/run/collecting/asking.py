"""Questions that are asked only for attachments: they count for nothing, and no recording holds them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from adbgate._util.clock import now
from adbgate.model.errors import Garbled, QueryFailed, Unobservable
from adbgate.session.events import Collected, Emit
from adbgate.session.probe import Probe
from adbgate.session.query import Query, Question
from adbgate.session.session import Session
from adbgate.session.staging import LeftOut

T = TypeVar("T")


class Asker(Probe):
    """A probe whose questions share one deadline. Each raises LeftOut when it gets no answer."""

    def __init__(self, session: Session, seconds: float, gone: str = "") -> None:
        """Allow `seconds` in all. `gone` says why the device is not to be asked at all."""
        self.masks = session.masks
        self._gone = gone if session.transport.unrecorded() else "a replay asks no device"
        self._seconds, self._deadline = seconds, now() + seconds
        super().__init__(
            Session(session.target, session.unrecorded, session.options, lambda _: None), counts=False
        )
        self.session.root_access = session.root_access
        self.session.excuse = partial(session.excused_crashes.excuse, self.session)

    @property
    def is_late(self) -> bool:
        return now() >= self._deadline

    @property
    def too_late(self) -> str:
        return f"collecting reached its limit of {self._seconds:g} s"

    def ask(self, query: Question[T]) -> T:
        assert isinstance(query, Query)
        with _as_left_out():
            return super().ask(replace(query, timeout=self._patience(query.timeout)))

    def output_of(self, command: str) -> Iterator[bytes]:
        """Yield a command's output as it comes, by way of the disk. Raise LeftOut unless it succeeds."""
        with _as_left_out(), closing(self.session.transport.follow(command, self._patience())) as stream:
            while True:
                patience = self._patience()
                piece = stream.read(patience)
                if piece.end:
                    break
                if not piece.data:
                    raise LeftOut(self.too_late if self.is_late else f"nothing came for {patience:g} s")
                yield piece.data
        if piece.end.partition(":")[0] != "exit status 0":
            raise LeftOut(piece.end)

    def _patience(self, seconds: float | None = None) -> float:
        """Return the seconds that the next question may take, or raise LeftOut."""
        left = self._deadline - now()
        if self._gone or left <= 0:
            raise LeftOut(self._gone or self.too_late)
        return min(seconds or self.session.options.query_timeout, left)


@contextmanager
def _as_left_out() -> Iterator[None]:
    try:
        yield
    except (QueryFailed, Garbled, Unobservable) as error:
        raise LeftOut(_why_not(error)) from None


@contextmanager
def or_left_out(what: str, owners: Collected, emit: Emit) -> Iterator[None]:
    """Report any error as an attachment that is left out. Not even a bug here may change the verdict."""
    try:
        yield
    except Exception as error:
        emit(replace(owners, left_out=(f"{what}: {_why_not(error)}",)))


def _why_not(error: Exception) -> str:
    if isinstance(error, QueryFailed):
        return error.reason
    return str(error) if isinstance(error, LeftOut | Garbled | Unobservable) else repr(error)

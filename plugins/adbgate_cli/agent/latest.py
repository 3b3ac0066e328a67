"""The state of a tree's latest agent session. The hook imports this: keep it to the standard library."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Self

from adbgate._util.refusal import Refused
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.tree.records import Sources

_FILE = "latest"


@dataclass
class LatestSession:
    feature: str
    sources: Sources | None
    """At its start. None when they are not known, or were an earlier session's unverified work."""
    hooks_fired: bool
    unverified: Sources | None = None
    """What it last tried to stop with, if that had no PASS."""

    @classmethod
    def load(cls, state: SessionState) -> Self | None:
        with suppress(ValueError, TypeError, RecursionError):
            latest = cls(**json.loads(state.read(_FILE) or b""))
            if all(isinstance(each, dict | None) for each in (latest.sources, latest.unverified)):
                return latest
        return None

    def save(self, state: SessionState) -> None:
        state.write(_FILE, json.dumps(asdict(self)))

    @classmethod
    def begin(cls, state: SessionState, feature: str, sources: Sources | None, *, hooks_fired: bool) -> Self:
        """Save and return a new session. Work that was left unverified stays unverified in it."""
        earlier = cls.load(state)
        inherited = earlier is not None and sources is not None and earlier.unverified == sources
        latest = cls(feature, None if inherited else sources, hooks_fired, sources if inherited else None)
        latest.save(state)
        return latest

    @classmethod
    def note_hook(cls, state: SessionState, unverified: Sources | None = None) -> None:
        """Record that a hook fired, with the sources that it found unverified, if any."""
        with suppress(Refused):
            latest = cls.load(state)
            if latest:
                latest.hooks_fired, latest.unverified = True, unverified or latest.unverified
                latest.save(state)

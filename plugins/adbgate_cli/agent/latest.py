"""The state of a tree's latest agent session. The hook imports this: keep it to the standard library."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Self

from adbgate._util.refusal import Refused
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.agent.work import Work
from adbgate_cli.tree.layout import Feature

_FILE = "latest"


@dataclass
class LatestSession:
    feature: str
    sources: Work | None
    """At its start. None when they are not known, or were an earlier session's unverified work."""
    hooks_fired: bool
    unverified: Work | None = None
    """What it last tried to stop with, if that had no PASS."""

    @classmethod
    def load(cls, state: SessionState) -> Self | None:
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            stored = json.loads(state.read(_FILE) or b"")
            return cls(**stored | {key: Work.from_json(stored[key]) for key in ("sources", "unverified")})
        return None

    def save(self, state: SessionState) -> None:
        state.write(_FILE, json.dumps(asdict(self)))

    @classmethod
    def begin(cls, state: SessionState, feature: Feature, work: Work | None, *, hooks_fired: bool) -> Self:
        """Save and return a new session. Work that was left unverified stays unverified in it."""
        earlier = cls.load(state)
        left = earlier.unverified if earlier else None
        inherited = left and work and not left.changed_since(feature, work.sources)
        latest = cls(feature.name, None if inherited else work, hooks_fired, work if inherited else None)
        latest.save(state)
        return latest

    @classmethod
    def note_hook(cls, state: SessionState, unverified: Work | None = None) -> None:
        """Record that a hook fired, with the work that it found unverified, if any."""
        with suppress(Refused):
            latest = cls.load(state)
            if latest:
                latest.hooks_fired, latest.unverified = True, unverified or latest.unverified
                latest.save(state)

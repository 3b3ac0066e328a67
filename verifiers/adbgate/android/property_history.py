"""Remembers what properties were, from the commands and answers that a run has anyway. It asks nothing."""

import re
from typing import Any

from adbgate.android.properties import Properties
from adbgate.session.query import Query, Question

COMPUTED = re.compile(r"[$`]")
"""Marks a word that the device's shell works out, so that the command does not show its text."""

_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s;&|<>'"])+"""
_SETPROP = re.compile(rf"\b(?:re)?setprop(?:\s+-\w+)*\s+({_WORD})\s+({_WORD})")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_FOLLOWED = ("log.tag", "persist.log.tag", "sys.init.updatable_crashing")
"""The properties that say something of a window, even when they have changed since."""


class PropertyHistory:
    """The states that the log levels and init's crash flag have been in, and what the suite has set."""

    def __init__(self) -> None:
        self.states: list[dict[str, str]] = [{}]
        self.boots = [0]
        """The index of each boot's first state."""
        self.set_by_the_suite: dict[str, set[str]] = {}
        """By name, the values that commands have set since the suite last asked for a reboot."""

    @property
    def now(self) -> int:
        """The index of the latest state."""
        return len(self.states) - 1

    def observe(self, query: Question[Any], outcome: object) -> None:
        """Note a list of properties, or each `setprop` in a command, whether or not it took effect."""
        if isinstance(outcome, Properties) and outcome.unambiguous:
            self._enter({name: value for name, value in outcome.values.items() if name.startswith(_FOLLOWED)})
        for words in _SETPROP.findall(query.command):
            name, value = (_QUOTED.sub(r"\1\2", word) for word in words)
            if name.startswith(_FOLLOWED):
                # Any tag may be meant.
                self._enter(self.states[-1] | {"log.tag" if COMPUTED.search(name) else name: value})
            # An old value that is put back is not the suite's.
            if isinstance(query, Query) and not query.private:
                self.set_by_the_suite.setdefault(name, set()).add(value)

    def begin_boot(self) -> None:
        """Begin the states of a new boot."""
        self.boots.append(len(self.states))
        self.states.append({})

    def _enter(self, state: dict[str, str]) -> None:
        if state != self.states[-1]:
            self.states.append(state)

"""Takes known secrets out of text."""

import re
import shlex

from adbgate._util.text import visible

_UNMISTAKABLE = 8
"""From this length on, a secret is also masked inside a longer word."""


class Masks:
    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._stand_ins)

    def add(self, secret: str, stand_in: str) -> None:
        """Also covers the ways in which Python, the shell and a report spell it."""
        quoted = shlex.quote(secret).removeprefix("'").removesuffix("'")
        spellings = secret, repr(secret)[1:-1], visible(secret), quoted
        self._stand_ins |= dict.fromkeys(filter(None, spellings), stand_in)
        self._pattern = None

    def apply(self, text: str) -> str:
        if not self:
            return text
        if (pattern := self._pattern) is None:
            longest_first = sorted(self._stand_ins, key=len, reverse=True)
            pattern = self._pattern = re.compile("|".join(map(_pattern_of, longest_first)))
        return pattern.sub(lambda found: self._stand_ins[found[0]], text)

    def apply_to_bytes(self, data: bytes) -> bytes:
        return self.apply(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _pattern_of(secret: str) -> str:
    escaped = re.escape(secret)
    return escaped if len(secret) >= _UNMISTAKABLE else rf"(?<![^\W_]){escaped}(?![^\W_])"

"""Takes known secrets out of text."""

import re
import shlex
from functools import lru_cache

from adbgate._util.text import visible

_CUT = "..."
_SHORTEST_END, _LONGEST_END = 6, 200
_UNMISTAKABLE = 8
"""From this length on, a secret is also masked inside a longer word."""


class Masks:
    """A set of secrets, each with the text that stands in for it."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._stand_ins)

    def add(self, secret: str, stand_in: str) -> None:
        """Register a secret, also as Python, the shell and a report would quote it."""
        quoted = shlex.quote(secret).removeprefix("'").removesuffix("'")
        spellings = secret, repr(secret)[1:-1], visible(secret), quoted
        self._stand_ins |= dict.fromkeys(filter(None, spellings), stand_in)

    def apply(self, text: str) -> str:
        if not self:
            return text
        pattern = _pattern_of_all(tuple(self._stand_ins))
        parts = pattern.sub(lambda found: self._stand_ins[found[0]], text).split(_CUT)
        for at in range(1, len(parts)):
            parts[at - 1], parts[at] = self._beside_a_cut(parts[at - 1], parts[at])
        return _CUT.join(parts)

    def but_plain_words(self) -> "Masks":
        """Return the masks for adbgate's own commands, in which a word such as `settings` is no echo."""
        others = Masks()
        others._stand_ins = {text: word for text, word in self._stand_ins.items() if not text.isalpha()}
        return others

    def _beside_a_cut(self, before: str, after: str) -> tuple[str, str]:
        """Mask the ends of a secret that are left where pytest or a report shortened it with `...`."""
        for secret, stand_in in sorted(self._stand_ins.items(), key=lambda pair: len(pair[0])):
            lengths = range(min(len(secret), _LONGEST_END), _SHORTEST_END - 1, -1)
            length = next((n for n in lengths if before.endswith(secret[:n])), 0)
            if length:
                before = before[:-length] + stand_in
            length = next((n for n in lengths if after.startswith(secret[-n:])), 0)
            if length:
                after = stand_in + after[length:]
        return before, after

    def apply_to_bytes(self, data: bytes) -> bytes:
        return self.apply(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


@lru_cache(maxsize=16)
def _pattern_of_all(secrets: tuple[str, ...]) -> re.Pattern[str]:
    """Return the pattern for these secrets. `Masks` keeps none, as another thread may be adding a secret."""
    return re.compile("|".join(map(_pattern_of, sorted(secrets, key=len, reverse=True))))


def _pattern_of(secret: str) -> str:
    escaped = re.escape(secret)
    return escaped if len(secret) >= _UNMISTAKABLE else rf"(?<![^\W_]){escaped}(?![^\W_])"

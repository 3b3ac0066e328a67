"""Sums up what a soak's rounds changed, so that a change which every round makes is one entry."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from adbgate.model.record import Change

MOST_VARIANTS = 5
"""Of one check's action with one outcome, such as a property that gets another value in each round."""

_Kind = tuple[str, str, str, str]


class ChangeTotals:
    """The changes of all rounds so far, each with how often it was made."""

    def __init__(self) -> None:
        self._totals: dict[tuple[_Kind, str | None], Change] = {}
        self._variants: Counter[_Kind] = Counter()

    def add(self, changes: Iterable[Change], *, is_kept_whole: bool) -> None:
        """Add one round's changes. Only a round that is kept whole has commands to point to."""
        for change in changes:
            kind = change.device, change.check, change.action, change.outcome
            key: tuple[_Kind, str | None] = kind, change.what
            if key not in self._totals:
                if is_kept_whole or change.outcome == "not put back" or self._variants[kind] < MOST_VARIANTS:
                    self._variants[kind] += 1
                else:
                    key, change = (kind, None), replace(change, what=f"others, and last {change.what}")
            earlier = self._totals.get(key)
            shown = change if earlier is None or is_kept_whole or key[1] is None else earlier
            self._totals[key] = replace(shown, times=earlier.times + 1 if earlier else 1)

    def __iter__(self) -> Iterator[Change]:
        return iter(self._totals.values())

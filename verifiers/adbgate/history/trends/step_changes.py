"""Finds where a measurement has moved to a new level."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

WINDOW = 4
FEWEST = 2
"""Builds on each side. One alone may be an outlier."""
SMALLEST_SHARE = 0.05
TIMES_THE_NOISE = 2


def levels_around(values: Sequence[float], index: int) -> tuple[float, float]:
    """Return the medians of the few values before `index`, and of the few from it on."""
    return median(values[max(index - WINDOW, 0) : index]), median(values[index : index + WINDOW])


def step_changes(values: Sequence[float]) -> list[int]:
    """Return the index of each value that starts a new level. A slow drift or a spike starts none."""
    if len(values) < 2 * FEWEST:
        return []
    noise = median(abs(second - first) for first, second in pairwise(values))
    gaps = {}
    for index in range(FEWEST, len(values) - FEWEST + 1):
        before, after = values[max(index - WINDOW, 0) : index], values[index : index + WINDOW]
        gap = max(min(after) - max(before), min(before) - max(after))
        if gap > TIMES_THE_NOISE * noise:
            old, new = levels_around(values, index)
            if abs(new - old) >= SMALLEST_SHARE * abs(old):
                gaps[index] = gap
    # A value between two levels makes two neighbouring steps of one change.
    return [index for index, gap in gaps.items() if gaps.get(index - 1, 0) < gap >= gaps.get(index + 1, 0)]

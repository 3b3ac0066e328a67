"""A progress bar for long work."""

from collections.abc import Collection, Iterable
from typing import TypeVar

T = TypeVar("T")
_FEWEST = 20


def with_progress(items: Collection[T], unit: str) -> Iterable[T]:
    """Iterate over the items, with a progress bar on stderr if they are many and it is a terminal."""
    if len(items) < _FEWEST:
        return items
    from tqdm import tqdm  # It takes longer to load than a few items do.

    bar: Iterable[T] = tqdm(items, unit=unit, leave=False, disable=None)
    return bar

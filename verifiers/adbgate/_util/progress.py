"""A progress bar for long work."""

from collections.abc import Collection, Iterable
from typing import TypeVar

T = TypeVar("T")
_FEWEST = 20


def with_progress(items: Collection[T], unit: str) -> Iterable[T]:
    """The bar is drawn on standard error, if that is a terminal."""
    if len(items) < _FEWEST:
        return items
    from tqdm import tqdm  # It takes longer to load than a few items do.

    bar: Iterable[T] = tqdm(items, unit=unit, leave=False, disable=None)
    return bar

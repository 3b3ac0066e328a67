"""Makes a doctest a check like any other: one for each device and round."""

import re
from copy import copy
from typing import Any

import pytest

_NAMES = pytest.StashKey[dict[str, Any]]()
_GETS_THE_DEVICE = re.compile(r"""\bgetfixture\(\s*["']device["']\s*\)""")


def gets_device(item: pytest.Item) -> bool:
    """Return whether the item is a doctest that looks `device` up, as it can take no argument."""
    examples = item.dtest.examples if isinstance(item, pytest.DoctestItem) else ()
    return any(_GETS_THE_DEVICE.search(example.source) for example in examples)


def copy_of(item: pytest.DoctestItem, name: str) -> pytest.DoctestItem:
    """Return the doctest under another name. pytest parametrizes only functions."""
    parent: Any = item.parent
    return pytest.DoctestItem.from_parent(parent, name=name, runner=item.runner, dtest=copy(item.dtest))


def restore_names(item: pytest.Item) -> None:
    """Give a doctest its module's names afresh. A run clears them, and a soak runs it many times."""
    if isinstance(item, pytest.DoctestItem):
        item.dtest.globs = dict(item.stash.setdefault(_NAMES, item.dtest.globs))

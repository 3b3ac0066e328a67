"""Makes a doctest a check like any other: one for each device and round, and a failure that says why."""

import re
from copy import copy
from typing import Any

import pytest

from adbgate._util.text import shorten
from adbgate.model.cause import Cause
from adbgate.model.faults import fault_in
from adbgate.model.finding import Finding
from adbgate.model.record import Status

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


def finding_of(error: BaseException, report: pytest.TestReport) -> Finding | None:
    """Return the finding of a doctest's first failed example, or None for any other error."""
    import doctest

    first = getattr(error, "failures", [error])[0]  # --doctest-continue-on-failure gathers several.
    if isinstance(first, doctest.DocTestFailure):
        cause, seen = Cause.MISMATCH, first.got
    elif isinstance(first, doctest.UnexpectedException):
        raised = first.exc_info[1]
        cause = Cause.MISMATCH if isinstance(raised, AssertionError) else Cause.TEST_ERROR
        seen = f"{type(raised).__name__}: {raised}"
    else:
        return None
    source, expected, seen = (
        shorten(text.strip()) or "nothing" for text in (first.example.source, first.example.want, seen)
    )
    message = f"failed: {source} gave {seen}"
    details = tuple(report.longreprtext.splitlines())
    return Finding(
        Status.FAIL, cause, message, expected, seen, details, faults=(fault_in(message, seen, expected),)
    )

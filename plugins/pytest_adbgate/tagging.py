"""Applies --tags to Python tests. A spec's tables are chosen before they become items."""

import re
from collections.abc import Collection

import pytest

from adbgate._util.refusal import Refused
from adbgate.model.tags import TAG, TAG_IN_WORDS, refuse_unknown
from adbgate.run.suite import SuiteFiles
from pytest_adbgate.item_info import Labels


def untagged(
    items: Collection[pytest.Item], files: SuiteFiles, labels: Labels, *, has_all: bool
) -> set[pytest.Item]:
    """Return the tests that --tags leaves out of the suite. The baseline checks are never among them.

    Without `has_all`, a file could not be collected, and a tag that seems unknown may be in it.
    """
    known = dict(files.tags_of_specs)
    left_out: set[pytest.Item] = set()
    for item in items:
        if isinstance(item, pytest.Function) and not labels.identify(item).baseline:
            place = f"{labels.of(item.path)[0]}:{(item.location[1] or 0) + 1}"
            tags = _tags_of(item, place)
            known = dict.fromkeys(tags, place) | known
            if not files.tags & tags:
                left_out.add(item)
    try:
        refuse_unknown(files.tags if has_all else (), known, files.checks.values())
    except Refused as error:
        raise pytest.UsageError(str(error)) from None
    return left_out


def _tags_of(item: pytest.Item, place: str) -> set[str]:
    """Return a test's tags, or refuse a mark such as `tags("a,b")`, which would silently leave it out."""
    marks = list(item.iter_markers("tags"))
    tags = [tag for mark in marks for tag in mark.args]
    if any(mark.kwargs for mark in marks) or not all(
        isinstance(t, str) and re.fullmatch(TAG, t) for t in tags
    ):
        raise pytest.UsageError(f"{place}: each argument of pytest.mark.tags must be {TAG_IN_WORDS}")
    return set(tags)

"""Applies --tags to Python tests. A spec's tables are chosen before they become items."""

import re
from collections.abc import Collection

import pytest

from adbgate._util.refusal import Refused
from adbgate.model.tags import TAG, TAG_IN_WORDS, folded, refuse_other_spellings, refuse_unknown
from adbgate.run.suite import SuiteFiles
from pytest_adbgate.item_info import Labels


def untagged(
    items: Collection[pytest.Item], files: SuiteFiles, labels: Labels, *, has_all: bool
) -> set[pytest.Item]:
    """Return the tests that --tags leaves out of the suite. The baseline checks are never among them.

    Without `has_all`, a file could not be collected, and a tag that seems unknown may be in it.
    """
    known = dict(files.tags_of_specs)
    left_out: dict[pytest.Item, tuple[str, set[str]]] = {}
    for item in items:
        if isinstance(item, pytest.Function) and not labels.identify(item).baseline:
            place = f"{labels.of(item.path)[0]}:{(item.location[1] or 0) + 1}"
            tags = _tags_of(item, place)
            known = dict.fromkeys(tags, place) | known
            if not files.tags & tags:
                left_out[item] = place, tags
    try:
        for item, (place, tags) in left_out.items():
            refuse_other_spellings(files.tags, tags, place)
            _refuse_other_marks(item, files.tags, place)
        refuse_unknown(files.tags if has_all else (), known, files.checks.values())
    except Refused as error:
        raise pytest.UsageError(str(error)) from None
    return set(left_out)


def _tags_of(item: pytest.Item, place: str) -> set[str]:
    """Return a test's tags, or refuse a mark such as `tags("a,b")`, which would silently leave it out."""
    marks = list(item.iter_markers("tags"))
    tags = [tag for mark in marks for tag in mark.args]
    if any(mark.kwargs for mark in marks) or not all(
        isinstance(t, str) and re.fullmatch(TAG, t) for t in tags
    ):
        raise pytest.UsageError(f"{place}: each argument of pytest.mark.tags must be {TAG_IN_WORDS}")
    if not all(mark.args for mark in marks):
        raise pytest.UsageError(f'{place}: pytest.mark.tags has no tag: write it as tags("smoke")')
    return set(tags)


def _refuse_other_marks(item: pytest.Item, wanted: Collection[str], place: str) -> None:
    """Raise Refused if a test that is left out has a mark that was meant as a tag, such as `tag` or `smoke`.

    A mark such as `smoke` is no slip if the project has registered it, for pytest's -m.
    """
    from adbgate._util.nearest import nearest

    registered = {re.split(r"[:(]", line)[0].strip() for line in item.config.getini("markers")}
    for mark in item.iter_markers():
        words = [mark.kwargs.get("tags"), None if mark.name in registered else mark.name]
        if nearest(mark.name, ["tags"]):
            words += [*mark.args, *mark.kwargs.values()]
        words += [word for listed in words if isinstance(listed, list | tuple | set) for word in listed]
        given = {folded(word) for word in words if isinstance(word, str)}
        meant = [tag for tag in sorted(wanted) if folded(tag) in given]
        if meant:
            raise Refused(
                f"{place}: --tags leaves this out, since pytest.mark.{mark.name} gives no tag: "
                f'write pytest.mark.tags("{meant[0]}")'
            )

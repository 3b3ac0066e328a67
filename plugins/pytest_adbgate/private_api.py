"""Every private name of pytest and its plugins that the plugin uses, each with the reason.

They hold for the versions that pyproject.toml allows: pytest 9, pytest-html 4, and pytest-xdist from 3.8 to
before 4. tests/plugin/test_private_api.py, test_partial.py, test_partial_replay.py or test_html_page.py
fails when one of them moves.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pytest
from _pytest.mark import KeywordMatcher, MarkMatcher
from _pytest.mark.expression import Expression
from _pytest.runner import runtestprotocol
from _pytest.skipping import xfailed_key


def is_strict_xfail(item: pytest.Item) -> bool:
    """Return whether a strict xfail mark applies to the item. Its report says so only in words."""
    xfail = item.stash.get(xfailed_key, None)
    return xfail is not None and xfail.strict


def fixture_definitions(item: pytest.Item, name: str) -> Sequence[pytest.FixtureDef[Any]]:
    """Return the definitions of a fixture that an item can see, innermost last.

    pytest's public way to them is a request, which exists only once the item is being set up.
    """
    info = getattr(item, "_fixtureinfo", None)
    return info.name2fixturedefs.get(name, ()) if info else ()


def forget_last_run(item: pytest.Item) -> None:
    """Drop an item's captured output and its instance of a test class. pytest runs an item only once."""
    item._report_sections.clear()
    if isinstance(item, pytest.Function) and item.cls:
        vars(item).pop("_instance", None)
        item._obj = None


def run_unreported(item: pytest.Item, following: pytest.Item | None) -> None:
    """Run an item's three phases, and log no report of them. pytest's hook for this always logs."""
    runtestprotocol(item, log=False, nextitem=following)


def collect_every_file(config: pytest.Config) -> None:
    """Make --lf deselect the tests that passed. It would leave their files uncollected, and tell no hook."""
    config.pluginmanager.set_blocked("lfplugin-collwrapper")


def matches_keywords(expression: str, items: Sequence[pytest.Item]) -> bool:
    """Return whether -k selects a test that has all the names of these items.

    pytest's public way is its hook, which would announce each item as deselected a second time.
    """
    return _holds(expression, map(KeywordMatcher.from_item, items))


def matches_marks(expression: str, items: Sequence[pytest.Item]) -> bool:
    """Return whether -m selects a test that has all the marks of these items. See `matches_keywords`."""
    return _holds(expression, (MarkMatcher.from_markers(item.iter_markers()) for item in items))


def _holds(expression: str, matchers: Iterable[KeywordMatcher | MarkMatcher]) -> bool:
    if not expression.strip():
        return True
    each = list(matchers)
    return Expression.compile(expression).evaluate(lambda name, /, **kw: any(one(name, **kw) for one in each))


def edit_rows(page: Any, log: Callable[[str], str], links: Callable[[Any, Any], None]) -> None:
    """Replace the log of each row that pytest-html has made, and give `links` each test's extras and cells.

    `page` is what `pytest_html_report_title` got. No hook leads back to a row once its test has ended.
    """
    for rows in filter(None, page.data["tests"].values()):
        for row in rows:
            row["log"] = log(row["log"])
        links(rows[0]["extras"], [row["resultsTableRow"] for row in rows])


def schedule_in_groups(config: pytest.Config, group_of: Callable[[str], str]) -> None:
    """Make pytest-xdist keep on one worker the items for whose node ids `group_of` gives one value.

    `_split_scope` is the only way to group items by other than a mark. `sched` is replaced because
    `pytest_xdist_make_scheduler` comes before collection, when a run may not be known as a verification.
    """
    from xdist.scheduler import LoadScopeScheduling

    class InGroups(LoadScopeScheduling):
        is_adbgates = True

        def _split_scope(self, nodeid: str) -> str:
            return group_of(nodeid)

        def remove_node(self, node: Any) -> str | None:
            """Give up the group in which a worker died, or its last test would act on the device again."""
            for group, tests in self.assigned_work[node].items():
                unfinished = [nodeid for nodeid, is_done in tests.items() if not is_done]
                if unfinished:
                    del self.assigned_work[node][group]
                    super().remove_node(node)
                    return unfinished[0]
            return super().remove_node(node)

    session: Any = config.pluginmanager.get_plugin("dsession")
    if not hasattr(session.sched, "is_adbgates"):
        nodes, session.sched = session.sched.nodes, InGroups(config, session.log)
        for node in nodes:
            session.sched.add_node(node)

"""Works out what the user's selection leaves out of a suite, and what --partial runs all the same.

pytest does not say who deselected an item. So each missing item is held against the options again, and one
that they would have kept was dropped by a conftest or a plugin, which is never forgiven.
"""

from collections.abc import Iterator, Sequence, Set
from itertools import takewhile
from typing import TYPE_CHECKING

import pytest

from adbgate.model.cause import Cause
from adbgate.model.run_fault import run_fault
from adbgate.run.folders import is_toml
from adbgate.session.events import LeftOut
from pytest_adbgate import fleet, pasted_ids, private_api
from pytest_adbgate.item_info import Labels

if TYPE_CHECKING:
    from adbgate.run.start import Run


def deselect(items: list[pytest.Item], unwanted: Set[pytest.Item]) -> None:
    """Take the unwanted items out of `items`, and tell pytest."""
    found = [item for item in items if item in unwanted]
    if found:
        found[0].config.hook.pytest_deselected(items=found)
        items[:] = [item for item in items if item not in unwanted]


class Selection:
    """The part of one suite that -k, -m, node ids, --deselect, --lf and --sw choose."""

    def __init__(self, config: pytest.Config, run: "Run", labels: Labels, whole: list[pytest.Item]) -> None:
        """`whole` are the suite's items, in its order. Raise UsageError for an id that none of them has."""
        self._config = config
        self._run = run
        self._labels = labels
        self._whole = whole
        self._not_named = pasted_ids.not_named(whole, run, labels)

    def apply_ids(self, items: list[pytest.Item]) -> None:
        """Deselect by the ids on the command line, which pytest does not know."""
        deselect(
            items, self._not_named | {one for one in items if pasted_ids.is_deselected(one, self._labels)}
        )

    def settle(self, items: list[pytest.Item], untagged: Set[pytest.Item]) -> None:
        """Once all plugins have selected, add to `items` what a partial run needs, and report the rest."""
        whole = [item for item in self._whole if item not in untagged]
        kept = set(items)
        missing = [item for item in whole if item not in kept]
        if not missing:
            return
        left_out = {item: "a node id" for item in missing if item in self._not_named}
        for item, option in self._options_against(missing, whole, kept):
            left_out.setdefault(item, option)
        is_partial = self._run.options.run.partial
        if is_partial:
            if len(left_out) == len(whole):
                why = "matches no check: --collect-only lists them"
                self._run.channel.emit(run_fault("the selection", why, Cause.NO_QUESTION))
            self._bring_back(self._needed(items, [one for one in missing if one in left_out]), items)
            left_out = {item: left_out[item] for item in left_out.keys() - set(items)}
        checks = frozenset(check for item in left_out for check in self._checks_of(item))
        self._run.channel.emit(LeftOut(checks, " and ".join(sorted(set(left_out.values())))))
        recording = self._run.options.replay
        if recording and is_partial and left_out and not self._config.option.collectonly:
            from pytest_adbgate.partial_replay import PartialReplay

            replay = PartialReplay(recording, self._labels, self._run.lab.names)
            items[:] = replay.arrange(whole, set(items), left_out.keys())
            self._config.pluginmanager.register(replay, "adbgate-partial-replay")

    def _options_against(
        self, missing: list[pytest.Item], whole: list[pytest.Item], kept: Set[pytest.Item]
    ) -> Iterator[tuple[pytest.Item, str]]:
        """Yield each missing item with each of pytest's options that leaves it out."""
        config = self._config
        for item in missing:
            yield from ((item, option) for option in self._options_that_reject(item))
        if config.getoption("lf", False):
            failed = config.cache.get("cache/lastfailed", {})
            # The tests of a file that could not be collected count as failed.
            failing = {item for item in whole if any(one.nodeid in failed for one in item.listchain()[-2:])}
            # With no failure among the items, pytest runs them all.
            if failing & kept or (not failed and config.option.last_failed_no_failures == "none"):
                yield from ((item, "--lf") for item in missing if item not in failing)
        if config.getoption("stepwise", False):
            last = config.cache.get("cache/stepwise", {}).get("last_failed")
            before = list(takewhile(lambda item: item.nodeid != last, whole))
            if len(before) < len(whole) and kept.isdisjoint(before):
                yield from ((item, "--sw") for item in before)

    def _options_that_reject(self, item: pytest.Item, *beside: pytest.Item) -> Iterator[str]:
        """Yield those of -k, -m and --deselect that reject the item, if it also had these others' names."""
        option = self._config.option
        if not private_api.matches_keywords(option.keyword, [item, *beside]):
            yield "-k"
        if not private_api.matches_marks(option.markexpr, [item, *beside]):
            yield "-m"
        if pasted_ids.is_deselected(item, self._labels):
            yield "--deselect"

    def _needed(self, items: Sequence[pytest.Item], left_out: Sequence[pytest.Item]) -> Iterator[pytest.Item]:
        """Yield those of the left-out items that are baseline checks, or that a selected table rests on."""
        yield from (item for item in left_out if self._labels.identify(item).baseline)
        if not any(is_toml(item.path) for item in left_out):
            return
        from adbgate.spec.steps import prerequisites
        from pytest_adbgate.specs import SpecItem

        tables = {(item.check, item.device_name): item for item in left_out if isinstance(item, SpecItem)}
        for item in items:
            if isinstance(item, SpecItem):
                for key in ((table, item.device_name) for table in prerequisites(item.check)):
                    # `-k "mode and not reboot"` rejects a reboot even as a part of the table `mode`.
                    if key in tables and not any(self._options_that_reject(tables[key], item)):
                        yield tables.pop(key)

    def _bring_back(self, needed: Iterator[pytest.Item], items: list[pytest.Item]) -> None:
        """Add deselected items to `items`, and take them out of pytest's count."""
        items += list(needed)
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and "deselected" in terminal.stats:
            running = set(items)
            terminal.stats["deselected"] = [one for one in terminal.stats["deselected"] if one not in running]

    def _checks_of(self, item: pytest.Item) -> list[tuple[str, str]]:
        """Return the device and the id of each result that the item would have given."""
        info, device = self._labels.identify(item), fleet.device_of(item)
        return [(name, info.id) for name in self._run.lab.names if info.takes_all or device in (name, None)]

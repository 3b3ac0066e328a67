"""The part of a suite that the user selects: what is left out, and what --partial runs all the same."""

import re
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pytest

from adbgate.run.folders import is_toml
from adbgate.session.events import LeftOut
from pytest_adbgate import fleet
from pytest_adbgate.item_info import Labels
from pytest_adbgate.private_api import selecting_option

if TYPE_CHECKING:
    from adbgate.run.start import Run


class Part:
    """Tells the items that the user's selection leaves out from those that a conftest or a plugin drops."""

    def __init__(self, config: pytest.Config, items: list[pytest.Item], run: "Run", labels: Labels) -> None:
        """`items` are those of the whole suite, in its order."""
        self._config = config
        self._whole = list(items)
        self._run = run
        self._labels = labels
        self._left_out: dict[pytest.Item, str] = {}
        """Each with the option that left it out."""

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note what the selection leaves out in this block."""
        self._config.pluginmanager.register(self, "adbgate-part")
        try:
            yield
        finally:
            self._config.pluginmanager.unregister(self)

    @pytest.hookimpl(tryfirst=True)
    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        """Keep the selection's items from the other plugins, until it is known which of them stay out."""
        option = selecting_option()
        if option:
            self._left_out |= dict.fromkeys(items, option)
            items.clear()

    def settle(self, items: list[pytest.Item], untagged: Set[pytest.Item]) -> None:
        """Add to `items` what a partial run needs, and report the rest as left out."""
        if not self._left_out:
            return
        if self._run.options.run.partial:
            items += self._needed(items)
        left_out = {item: self._left_out[item] for item in self._whole if item in self._left_out}
        for item in items:
            left_out.pop(item, None)
        self._config.hook.pytest_deselected(items=list(left_out))
        checks = {check for item in left_out.keys() - untagged for check in self._checks_of(item)}
        by = " and ".join(sorted(set(map(self._as_typed, left_out.values()))))
        self._run.channel.emit(LeftOut(frozenset(checks), by))
        recording = self._run.options.replay
        if recording and self._run.options.run.partial and left_out and not self._config.option.collectonly:
            from pytest_adbgate.recording import ReplayedPart

            replayed = ReplayedPart(recording, self._labels, self._run.lab.names)
            items[:] = replayed.arrange(self._whole, set(items), left_out.keys() - untagged)
            self._config.pluginmanager.register(replayed, "adbgate-replayed-part")

    def _needed(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Return those of the left-out items that are baseline checks, or that a selected table rests on."""
        tables = {
            (item.check, item.device_name): item  # type: ignore[attr-defined]
            for item in self._left_out
            if is_toml(item.path) and not self._is_ruled_out(item)
        }
        needed = [item for item in self._left_out if self._labels.identify(item).baseline]
        if tables:
            from adbgate.spec.steps import prerequisites
            from pytest_adbgate.specs import SpecItem

            for item in items:
                if isinstance(item, SpecItem):
                    keys = ((table, item.device_name) for table in prerequisites(item.check))
                    needed += [tables.pop(key) for key in keys if key in tables]
        return needed

    def _is_ruled_out(self, item: pytest.Item) -> bool:
        """Return whether the user may have said "not this one", which for an action must hold."""
        option = self._config.option
        says_not = re.search(r"\bnot\b", f"{option.keyword} {option.markexpr}")
        if says_not and self._left_out[item] == "-k or -m":
            return True
        return item.nodeid.startswith(tuple(option.deselect or ()))

    def _checks_of(self, item: pytest.Item) -> list[tuple[str, str]]:
        """Return the device and the id of each result that the item would have given."""
        info, device = self._labels.identify(item), fleet.device_of(item)
        return [(name, info.id) for name in self._run.lab.names if info.takes_all or device in (name, None)]

    def _as_typed(self, option: str) -> str:
        if option != "-k or -m":
            return option
        given = {"-k": self._config.option.keyword, "-m": self._config.option.markexpr}
        return " and ".join(flag for flag, expression in given.items() if expression)

"""--repeat and --repeat-for: runs pytest's items again and again, each round as if it were the first."""

from collections.abc import Callable, Generator
from itertools import count
from typing import Any

import pytest

from adbgate._util.background import in_background
from adbgate._util.clock import steady_time
from adbgate.lab.lab import Lab
from adbgate.model.record import RunOptions
from adbgate.session.events import Emit, RoundBegan, RoundEnded
from pytest_adbgate import private_api
from pytest_adbgate.item_info import Labels


class SoakLoop:
    def __init__(
        self, lab: Lab, labels: Labels, options: RunOptions, emit: Emit, start_over: Callable[[], None]
    ) -> None:
        """Prepare a soak. `start_over` makes the rest of the plugin forget which items have run."""
        self._lab = lab
        self._identify = labels.identify
        self._options = options
        self._emit = emit
        self._start_over = start_over

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        """Run the rounds. Leave a run in which no test would be called to pytest's own loop."""
        option = session.config.option
        broken = session.testsfailed and not option.continue_on_collection_errors
        if broken or option.collectonly or getattr(option, "setuponly", False) or not session.items:
            return None
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        if reporter:
            reporter.showfspath = False
        markers = {item: list(item.own_markers) for item in session.items}
        properties = {item: list(item.user_properties) for item in session.items}
        names, items, began = self._lab.names, session.items, steady_time()
        for number in count(1):
            self._emit(RoundBegan(number, tuple(name for name in self._lab.names if name not in names)))
            whole = False
            try:
                _run(items, session)
                names, whole = self._still_there(names), True
            finally:
                seconds = round(steady_time() - began, 3)
                self._emit(RoundEnded(seconds, whole))
                if reporter:
                    _drop_repeated_reports(reporter)
            items = [item for item in items if self._runs_on_any(item, names)]
            if not items or (number >= self._options.repeat and seconds >= self._options.repeat_for):
                break
            for item in items:
                item.own_markers[:], item.user_properties = markers[item], list(properties[item])
                private_api.forget_last_run(item)
            self._start_over()
            for name in names:
                self._lab.ready(name).begin_round()
        return True

    def _runs_on_any(self, item: pytest.Item, names: list[str]) -> bool:
        info = self._identify(item)
        return bool(names) if info.takes_all else self._lab.names[info.device_number] in names

    def _still_there(self, names: list[str]) -> list[str]:
        """Take each device's closing look, and return those that are left.

        A crash is thereby reported in the round that caused it.
        """
        looks = {name: in_background(self._lab.ready(name).end_round) for name in names}
        return [name for name, look in looks.items() if look.result()]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self, config: pytest.Config) -> Generator[None, Any, Any]:
        """Print no dot for each test of each round: the soak shows its own progress."""
        status = yield
        return status if config.get_verbosity() > 0 or not status else (status[0], "", "")


def _run(items: list[pytest.Item], session: pytest.Session) -> None:
    """Run one round. After its last item, pytest tears down the fixtures of every scope."""
    for item, following in zip(items, [*items[1:], None], strict=True):
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)


def _drop_repeated_reports(reporter: pytest.TerminalReporter) -> None:
    """Keep one report of each test's outcomes. pytest would keep them all for its summary."""
    for reports in reporter.stats.values():
        firsts: dict[object, object] = {}
        for report in reports:
            firsts.setdefault(getattr(report, "nodeid", id(report)), report)
        reports[:] = firsts.values()

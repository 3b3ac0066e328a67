"""Follows pytest's collection from before any option narrows it, and adds the specs and the baseline.

When collection ends, `planning.py` works out from these notes which checks the suite requires.
"""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from adbgate.lab import option_flags
from adbgate.run import bundled, watching
from adbgate.run.folders import is_toml
from adbgate.run.suite import SuiteFiles
from pytest_adbgate import fleet, left_alone, private_api
from pytest_adbgate.device_checks import has_checks_for_a_target
from pytest_adbgate.item_info import Labels, bundled_module
from pytest_adbgate.pasted_ids import add_the_rest_of_their_files
from pytest_adbgate.planning import Collection, Planner
from pytest_adbgate.selection import Selection, deselect
from pytest_adbgate.tagging import untagged
from pytest_adbgate.verification import Verification

if TYPE_CHECKING:
    from adbgate.run.start import Run


class Inventory:
    """A pytest plugin. It only takes notes until the run turns out to be a verification."""

    def __init__(self, verification: Verification) -> None:
        self._verification = verification
        self._collection = Collection()
        self._counted: set[pytest.Item | pytest.Collector] = set()
        """What is in pytest's "collected N items", which it takes from the reports of collection."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._verification.begun:
            self._verification.begin_checks()
        if self._verification.begun or left_alone.has_target(self._verification.config.option):
            private_api.collect_every_file(self._verification.config)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        """Send the plan once collection has ended, however it ended."""
        try:
            return (yield)
        finally:
            self._begin_if_there_is_a_target()
            self._send_plan(session.config)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        """Collect the suite's specs."""
        run = self._verification.run
        if not is_toml(file_path):
            return None
        if run is None:
            return self._spec_outside_a_run(file_path, parent)
        for path in {file_path, file_path.resolve()} & run.suite.specs.keys():
            return _spec_file(path, parent, run)
        return None

    def _spec_outside_a_run(self, path: Path, parent: pytest.Collector) -> pytest.File | None:
        """Collect a spec for a listing, or to see whether a run with no target selects one of its tables.

        One that merely lies in a folder is passed over by a run that shows no interest in adbgate.
        """
        given, is_named = parent.config.option, parent.session.isinitpath(path)
        may_be_meant = not left_alone.has_target(given) and (is_named or option_flags.any_given(given))
        if not (may_be_meant or left_alone.only_lists(parent.config)):
            return None
        from pytest_adbgate.listed_specs import listed_spec

        return listed_spec(path, parent, is_named=is_named)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, object, object]:
        """Note each test as it is made. One that a node id leaves out reaches no later hook."""
        made = yield
        for item in made if isinstance(made, list) else [made]:
            if isinstance(item, pytest.Item):
                self._collection.items[item] = None
        return made

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collection.items[item] = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._counted.update(report.result)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Note how each file's collection went, and turn a `sys.exit` at import into a failure."""
        try:
            report = yield
        except SystemExit as error:
            if not self._verification.begun:
                raise
            why = f"it calls sys.exit({error.code!r}) when it is imported"
            report = pytest.CollectReport(collector.nodeid, "failed", why, [])
        self._collection.reports.append((collector, report))
        run = self._verification.run
        if run and len(run.lab.names) > 1:
            report.result = [
                one for node in report.result for one in fleet.for_each_device(node, run.lab.names)
            ]
        if isinstance(collector, pytest.File):
            # A table or a doctest that a node id leaves out reaches no later hook either.
            self._collection.items |= {node: None for node in report.result if isinstance(node, pytest.Item)}
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        """Add the checks that pytest does not find by itself, then leave out what --tags does not choose."""
        began_late = not self._verification.begun
        self._begin_if_there_is_a_target()
        run, labels = self._verification.run, self._verification.labels
        if run is None or labels is None:
            return (yield)
        files = run.suite
        if began_late:
            collected = {item.path for item in items}
            for path in [path for path in files.specs if path not in collected]:
                items += session.genitems(_spec_file(path, session, run))
        in_their_files = add_the_rest_of_their_files(items, dict(self._collection.reports), run)
        _add_bundled_suites(session, items, run, labels)
        self._add_baseline(session, items, files, labels)
        uncounted = [item for item in items if item not in self._counted]
        session.ihook.pytest_collectreport(report=pytest.CollectReport("", "passed", None, [*uncounted]))
        selection = Selection(session.config, run, labels, list(dict.fromkeys([*in_their_files, *items])))
        selection.apply_ids(items)
        yield
        # After the other hooks, since a conftest may add marks.
        if files.tags:
            has_all = all(report.passed for _, report in self._collection.reports)
            self._collection.untagged = untagged(self._collection.items, files, labels, has_all=has_all)
            deselect(items, self._collection.untagged)
        selection.settle(items, self._collection.untagged)
        return None

    def _begin_if_there_is_a_target(self) -> None:
        """Begin if there is a target, and the named files hold something to ask it."""
        verification, config = self._verification, self._verification.config
        # pytest-xdist's controller collects nothing, and follows its workers.
        is_open = not (verification.begun or config.pluginmanager.has_plugin("dsession"))
        if is_open and has_checks_for_a_target(config, self._collection.items):
            verification.begin_checks()

    def _add_baseline(
        self, session: pytest.Session, items: list[pytest.Item], files: SuiteFiles, labels: Labels
    ) -> None:
        """Add each of the three checks that every suite gets, unless a copy among `items` takes its place."""
        paths = {item.path for item in self._collection.items}
        if bundled.BASELINE_FILE in map(Path.resolve, paths):
            return
        for item in bundled_module(session, bundled.BASELINE_FILE).collect():
            assert isinstance(item, pytest.Item)
            if labels.identify(item).baseline:
                items.append(item)
            elif bundled.BASELINE_FILE not in files.checks:
                del self._collection.items[item]

    def _send_plan(self, config: pytest.Config) -> None:
        """Send the plan and the suite's faults, and from here on the files that the suite loads."""
        verification = self._verification
        run, labels = verification.run, verification.labels
        # pytest-xdist's controller collects nothing, and gets all this from its workers.
        if run is None or labels is None or config.pluginmanager.has_plugin("dsession"):
            watching.stop()
            return
        planner = Planner(self._collection, run.suite, labels, run.named)
        plan = planner.plan()
        verification.emit(plan)
        verification.emit(planner.files_of_doctests())
        run.lab.waivers.find_checks(
            {one.id: one.subject for one in map(labels.identify, self._collection.items)}, plan.suite.short_id
        )
        code = []
        if run.suite.code:
            from pytest_adbgate.loaded import LoadedFiles

            code = LoadedFiles(run.suite, verification.emit).begin(config)
        for fault in planner.faults(config, code):
            verification.emit(fault)


def _spec_file(path: Path, parent: pytest.Collector, run: "Run") -> pytest.File:
    from pytest_adbgate.specs import SpecFile

    root, spec = parent.config.rootpath, run.suite.specs[path]
    nodeid = path.relative_to(root).as_posix() if path.is_relative_to(root) else run.suite.checks[path]
    return SpecFile.from_parent(parent, path=path, nodeid=nodeid, spec=spec, devices=run.lab.names)


def _add_bundled_suites(
    session: pytest.Session, items: list[pytest.Item], run: "Run", labels: Labels
) -> None:
    """Add the checks of the suites that were given by name, which pytest does not know of."""
    collected = {labels.identify(item).id for item in items}
    paths = (bundled.file_of(word, session.config.invocation_params.dir) for word in run.options.suites)
    for path in dict.fromkeys(filter(None, paths)):
        file = _spec_file(path, session, run) if path in run.suite.specs else bundled_module(session, path)
        items += [item for item in session.genitems(file) if labels.identify(item).id not in collected]

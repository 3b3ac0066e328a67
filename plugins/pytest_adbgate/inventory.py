"""Works out which checks the suite requires, by watching collection from before anything narrows it."""

from collections.abc import Generator, Iterator
from pathlib import Path
from warnings import WarningMessage

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Suite
from adbgate.run import bundled, suite
from adbgate.run.folders import is_toml
from adbgate.run.source_tests import defined_in, lost_checks, parse
from adbgate.session.events import Plan, Written, run_fault
from pytest_adbgate import expected, fleet, outcomes
from pytest_adbgate.identity import Labels, bundled_module
from pytest_adbgate.overrides import taken_away
from pytest_adbgate.tagging import untagged
from pytest_adbgate.verification import Verification


class Inventory:
    """Only takes notes until the run turns out to be a verification."""

    def __init__(self, verification: Verification) -> None:
        self._verification = verification
        self._made: dict[pytest.Item, None] = {}
        self._untagged: set[pytest.Item] = set()
        self._reports: list[tuple[pytest.Collector, pytest.CollectReport]] = []

    @property
    def _files(self) -> suite.SuiteFiles | None:
        return self._verification.files

    @property
    def _labels(self) -> Labels | None:
        return self._verification.labels

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._verification.begun:
            self._verification.begin_checks()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, object, object]:
        made = yield
        for item in made if isinstance(made, list) else [made]:
            if isinstance(item, pytest.Item):
                self.pytest_itemcollected(item)
        return made

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if self._files and is_toml(file_path):
            for path in {file_path, file_path.resolve()} & self._files.specs.keys():
                return self._spec_file(path, parent, self._files)
        return None

    def _spec_file(self, path: Path, parent: pytest.Collector, files: suite.SuiteFiles) -> pytest.File:
        from pytest_adbgate.specs import SpecFile

        root, devices = parent.config.rootpath, self._verification.device_names
        nodeid = path.relative_to(root).as_posix() if path.is_relative_to(root) else files.checks[path]
        return SpecFile.from_parent(parent, path=path, nodeid=nodeid, spec=files.specs[path], devices=devices)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._made[item] = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        try:
            report = yield
        except SystemExit as error:
            if not self._verification.begun:
                raise
            why = f"it calls sys.exit({error.code!r}) when it is imported"
            report = pytest.CollectReport(collector.nodeid, "failed", why, [])
        self._reports.append((collector, report))
        if is_toml(collector.path):
            self._made |= dict.fromkeys(node for node in report.result if isinstance(node, pytest.Item))
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        began_late = not self._verification.begun
        self._begin_if_device_is_used()
        if self._labels is None or self._files is None:
            return (yield)
        for path in self._files.specs if began_late else ():
            items += session.genitems(self._spec_file(path, session, self._files))
        identify = self._labels.identify
        collected = {identify(item).id for item in items}
        for path in dict.fromkeys(self._verification.by_name):
            is_spec = path in self._files.specs
            file = self._spec_file(path, session, self._files) if is_spec else bundled_module(session, path)
            items += [item for item in session.genitems(file) if identify(item).id not in collected]
        if not any(identify(item).baseline for item in self._made):
            self._add_baseline(session, items, self._labels)
        yield
        # After the other hooks, since a conftest may add marks.
        if self._files.tags:
            has_all = all(report.passed for _, report in self._reports)
            self._untagged = untagged(self._made, self._files, self._labels, has_all=has_all)
            session.config.hook.pytest_deselected(items=[item for item in items if item in self._untagged])
            items[:] = [item for item in items if item not in self._untagged]
        return None

    def _add_baseline(self, session: pytest.Session, items: list[pytest.Item], labels: Labels) -> None:
        named = self._files is not None and bundled.BASELINE_FILE in self._files.checks
        for item in bundled_module(session, bundled.BASELINE_FILE).collect():
            assert isinstance(item, pytest.Item)
            if labels.identify(item).baseline:
                items.append(item)
            elif not named:
                del self._made[item]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._begin_if_device_is_used()
            # pytest-xdist's controller collects nothing, and gets the plan from its workers.
            if (
                self._files
                and self._labels
                and not self._verification.config.pluginmanager.has_plugin("dsession")
            ):
                self._send_plan(self._files, self._labels)

    def _begin_if_device_is_used(self) -> None:
        if not self._verification.begun and any(map(_uses_our_device, self._made)):
            self._verification.begin_checks()

    def _send_plan(self, files: suite.SuiteFiles, labels: Labels) -> None:
        identities = [labels.identify(item) for item in self._made]
        subjects = {identity.id: identity.subject for identity in identities}
        covered = {
            check_id.partition("::")[0] + "::" + _without_parameters(check_id) for check_id in subjects
        }
        covered |= subjects.keys()
        uncollected = [name for name in self._expected(files, labels) if name not in covered]
        untagged_ids = {labels.identify(item).id for item in self._untagged}
        subjects = {key: subject for key, subject in subjects.items() if key not in untagged_ids}
        subjects |= {name: name for name in uncollected}
        baseline = {identity.id for identity in identities if identity.baseline}
        required = sorted(subjects, key=lambda check_id: check_id not in baseline)
        own = [check_id for check_id in required if check_id not in baseline]
        actions = [
            f"{files.checks[path]}::{check.key}"
            for path, spec in files.specs.items()
            for check in spec.checks
            if check.is_action
        ]
        planned = Suite(name=files.name, required=required, own=own, files=files.hashes, actions=actions)
        named = tuple(str(path.resolve()) for path in self._verification.named)
        self._verification.emit(Plan(planned, subjects, frozenset(uncollected), named))
        self._note_faults(files, labels)
        # A suite that is all empty is told so as a whole.
        for name in self._empty_members(files, labels, [*own, *untagged_ids]) if own else ():
            self._verification.emit(run_fault(name, "holds no check", Cause.NOT_COLLECTED))

    def _expected(self, files: suite.SuiteFiles, labels: Labels) -> list[str]:
        read: dict[str, list[str]] = {}
        for collector, report in self._reports:
            if isinstance(collector, pytest.File) and report.passed:
                tests = expected.in_module(collector) if isinstance(collector, pytest.Module) else []
                read[labels.of(collector.path)[0]] = list(tests)
        # A file that failed or was skipped as a whole has a line of its own.
        tried = {labels.of(collector.path)[0] for collector, _ in self._reports}
        names = []
        for path in files.checks:
            file = labels.of(path)[0]
            if path in files.specs:
                tests = [check.key for check in files.specs[path].checks]
            else:
                tests = read[file] if file in read else [n for n, _ in defined_in(parse(path).body)]
            names += [f"{file}::{test}" for test in tests] or [file] * (file not in tried)
        return names

    def _note_faults(self, files: suite.SuiteFiles, labels: Labels) -> None:
        emit = self._verification.emit
        for collector, report in self._reports:
            if not report.passed:
                emit(outcomes.of_collection(labels.of(collector.path)[0], report))
        for path, tree in sorted(files.inputs.code.items()):
            for line, why in lost_checks(tree):
                emit(run_fault(f"{suite.label(path, files.root)}:{line}", why, Cause.NOT_COLLECTED))
        modules = [
            node.obj for node, report in self._reports if isinstance(node, pytest.Module) and report.passed
        ]
        # A conftest that cannot be imported has a line of its own.
        failed = any(report.failed for _, report in self._reports)
        if not failed and (lost := "; ".join(taken_away(self._verification.config, files, modules))):
            emit(run_fault("suite", f"may have more checks: {lost}", Cause.NOT_COLLECTED))

    def _empty_members(self, files: suite.SuiteFiles, labels: Labels, own: list[str]) -> Iterator[str]:
        named = [path.resolve() for path in self._verification.named]
        accounted = {check_id.partition("::")[0] for check_id in own}
        accounted |= {labels.of(node.path)[0] for node, report in self._reports if not report.passed}
        for path, name in files.checks.items():
            if name not in accounted and not expected.needs_no_check(path, files, path in named):
                yield name
        paths = {*files.checks, *(item.path.resolve() for item in self._made)}
        for folder in filter(Path.is_dir, named):
            if not any(folder in path.parents for path in paths):
                yield f"{suite.label(folder, files.root)}/"

    def pytest_warning_recorded(self, warning_message: WarningMessage) -> None:
        path, text = Path(warning_message.filename), str(warning_message.message)
        if self._files and path in self._files.inputs.code and text.endswith("was never awaited"):
            place = f"{suite.label(path, self._files.root)}:{warning_message.lineno}"
            self._verification.emit(
                run_fault(place, f"has a call that did not run: {text}", Cause.NOT_COLLECTED)
            )

    def pytest_sessionfinish(self) -> None:
        if self._files and (written := self._files.written()):
            self._verification.emit(Written(written))


def _without_parameters(check_id: str) -> str:
    return check_id.partition("::")[2].partition("[")[0]


def _uses_our_device(item: pytest.Item) -> bool:
    return fleet.uses_ours(item, "device") or fleet.uses_ours(item, "devices")

"""Works out which checks a suite requires, and what is wrong with the suite, once pytest has collected it."""

import ast
import inspect
import unittest
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import CheckFile, CheckResult, Suite
from adbgate.model.run_fault import run_fault
from adbgate.run.folders import hash_of_data
from adbgate.run.ids import name_of
from adbgate.run.source_tests import defined_in, modules_named, parse, without_parameters
from adbgate.run.suite import SuiteFiles, is_bundled, label
from adbgate.session.events import Loaded, Plan
from pytest_adbgate import outcomes
from pytest_adbgate.item_info import Labels
from pytest_adbgate.overrides import taken_away


@dataclass
class Collection:
    """What pytest's collection has made."""

    items: dict[pytest.Item, None] = field(default_factory=dict)
    """Every item in order, also those that an option has deselected."""
    untagged: set[pytest.Item] = field(default_factory=set)
    """Those that --tags leaves out of the suite."""
    reports: list[tuple[pytest.Collector, pytest.CollectReport]] = field(default_factory=list)


class Planner:
    """Compares pytest's collection with the suite's files."""

    def __init__(
        self, collection: Collection, files: SuiteFiles, labels: Labels, named: Sequence[Path]
    ) -> None:
        self._collection = collection
        self._files = files
        self._labels = labels
        self._named = [path.resolve() for path in named]
        self._identities = [labels.identify(item) for item in collection.items]
        self._untagged = {labels.identify(item).id for item in collection.untagged}
        self._baseline = {identity.id for identity in self._identities if identity.baseline}
        collected = {identity.id_in_its_file for identity in self._identities}
        collected |= set(map(without_parameters, collected))
        self._uncollected = [check_id for check_id in self._ids_in_files() if check_id not in collected]
        subjects = {each.id: each.subject for each in self._identities if each.id not in self._untagged}
        self._subjects = subjects | {check_id: check_id for check_id in self._uncollected}
        self._own = [check_id for check_id in self._subjects if check_id not in self._baseline]

    def plan(self) -> Plan:
        """Return the plan. It requires all that pytest made, and all that the files hold besides."""
        files = self._files
        baseline = [check_id for check_id in self._subjects if check_id in self._baseline]
        suite = Suite(name=files.name, required=baseline + self._own, own=self._own, files=files.hashes)
        suite.check_files = files.check_files | {
            self._label(path): CheckFile(label=name, is_from_top=name_of(path).is_from_top)
            for path, name in self._unlisted_doctests().items()
        }
        for path, spec in files.specs.items():
            hashes = {file: hash_of_data(file) for file in spec.included}
            for check in spec.checks:
                check_id = f"{files.checks[path]}::{check.key}"
                if check.is_action:
                    suite.actions.append(check_id)
                elif check.file in hashes:
                    suite.included[check_id] = hashes[check.file]
        return Plan(suite, self._subjects, frozenset(self._uncollected), tuple(map(str, self._named)))

    def files_of_doctests(self) -> Loaded:
        """Return the hashes of the doctests' files, which belong to the suite only once pytest finds them."""
        return Loaded(tuple((name, hash_of_data(path)) for path, name in self._unlisted_doctests().items()))

    def _unlisted_doctests(self) -> dict[Path, str]:
        """Return the label of each file that holds doctests and no other check."""
        paths = {item.path for item in self._collection.items if isinstance(item, pytest.DoctestItem)}
        return {
            path: label(path.parent.resolve() / path.name, self._files.root)
            for path in sorted(paths)
            if self._label(path) not in self._files.checks.values()
        }

    def faults(self, config: pytest.Config, code: Sequence[Path]) -> Iterator[CheckResult]:
        """Yield a result for each part of the suite that failed to load, was taken away or is empty."""
        reports = self._collection.reports
        for collector, report in reports:
            if not report.passed:
                yield outcomes.of_collection(self._label_in_the_suite(collector.path), report)
        # A conftest that cannot be imported has a result of its own.
        if not any(report.failed for _, report in reports):
            modules = [node.obj for node, each in reports if isinstance(node, pytest.Module) and each.passed]
            lost = "; ".join(taken_away(config, self._files, modules))
            if lost:
                yield run_fault("suite", f"may have more checks: {lost}", Cause.NOT_COLLECTED)
        # A suite with no check at all gets one result for that, when the record is closed.
        if self._own:
            for name in (*self._empty_files(code), *self._empty_folders()):
                yield run_fault(name, "holds no check", Cause.NOT_COLLECTED)
        if not all(map(is_bundled, self._named)):
            from adbgate.run.overlooked import overlooked

            for place, why in overlooked(self._files, self._collected_names()):
                yield run_fault(place, why, Cause.NOT_COLLECTED)

    def _collected_names(self) -> dict[Path, set[str]]:
        """Return the names of the tests and their classes, by the real path of each file that gave all."""
        narrowed = {check_id.partition("::")[0] for check_id in self._uncollected}
        names: dict[Path, set[str]] = defaultdict(set)
        for item in self._collection.items:
            names[item.path] |= {node.name.partition("[")[0] for node in item.listchain()}
        return {path.resolve(): found for path, found in names.items() if self._label(path) not in narrowed}

    def _label(self, path: Path) -> str:
        return self._labels.of(path)[0]

    def _label_in_the_suite(self, path: Path) -> str:
        """Return what a fault of the run calls a file. It is no check, and goes by this from run to run."""
        return Suite(check_files=self._files.check_files).label_of(self._label(path))

    def _ids_in_files(self) -> Iterator[str]:
        """Yield the id of each check in the suite's files, or the label of a file that shows none."""
        reports = self._collection.reports
        imported = {
            self._label(node.path): list(_tests_of_module(node)) if isinstance(node, pytest.Module) else []
            for node, report in reports
            if isinstance(node, pytest.File) and report.passed
        }
        tried = {self._label(node.path) for node, _ in reports}
        for path in self._files.checks:
            file = self._label(path)
            if path in self._files.specs:
                tests = [check.key for check in self._files.specs[path].checks]
            elif file in imported:
                tests = imported[file]
            else:
                tests = list(defined_in(parse(path).body))
            yield from (f"{file}::{test}" for test in tests)
            # A file that failed or was skipped as a whole has a result of its own.
            if not tests and file not in tried:
                yield file

    def _empty_files(self, code: Sequence[Path]) -> Iterator[str]:
        """Yield the label of each file that should hold a check, and has neither one nor a fault."""
        copies = [each.id_in_its_file for each in self._identities if each.baseline and not each.bundled]
        accounted = {check_id.partition("::")[0] for check_id in (*self._own, *self._untagged, *copies)}
        accounted |= {self._label(node.path) for node, each in self._collection.reports if not each.passed}
        for path, name in self._files.checks.items():
            if name not in accounted and _needs_a_check(path, self._files, code, path in self._named):
                yield self._label_in_the_suite(path)

    def _empty_folders(self) -> Iterator[str]:
        paths = {*self._files.checks, *(item.path.resolve() for item in self._collection.items)}
        for folder in filter(Path.is_dir, self._named):
            if not any(folder in path.parents for path in paths):
                yield f"{label(folder, self._files.root)}/"


def _tests_of_module(module: pytest.Module) -> Iterator[str]:
    """Yield a module's tests, such as `TestPanel::test_opens`, with inherited and imported ones.

    It does not ask pytest's collection, which many options can narrow.
    """
    if module.obj is None:
        return  # pytest calls a text file of doctests a module too.
    own_only = not module.config.getini("collect_imported_tests")
    written = defined_in(parse(module.path).body)
    for name, value in list(vars(module.obj).items()):
        if value is None and name in written:
            yield name  # Its decorator returns nothing.
        elif not own_only or getattr(value, "__module__", None) == module.obj.__name__:
            yield from _tests_in(name, value, module, depth=0)


def _tests_in(name: str, value: object, module: pytest.Module, depth: int) -> Iterator[str]:
    """Yield the tests that one member of a module or class stands for."""
    if inspect.isclass(value):
        if depth >= 5 or not getattr(value, "__test__", True) or inspect.isabstract(value):
            return
        if issubclass(value, unittest.TestCase):
            methods = unittest.TestLoader().getTestCaseNames(value)
            yield from (f"{name}::{m}" for m in methods if getattr(getattr(value, m), "__test__", True))
        elif name.startswith("Test") or module.classnamefilter(name):
            for member in dir(value):
                found = _tests_in(member, inspect.getattr_static(value, member, None), module, depth + 1)
                yield from (f"{name}::{test}" for test in found)
    elif name.startswith("test") or module.funcnamefilter(name):
        function = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        # pytest only warns of a callable that is no function. Its fixtures are such objects too.
        is_test = callable(function) and not type(function).__module__.startswith(
            ("_pytest.", "unittest.mock")
        )
        if is_test and getattr(function, "__test__", True):
            yield name


def _needs_a_check(path: Path, files: SuiteFiles, code: Sequence[Path], is_named: bool) -> bool:
    """Return whether it is a fault that this file holds no check. `code` is all of the suite's Python.

    It is none for a file of waivers, a spec that --tags has emptied, a helper, or a folder's `test_data.py`.
    """
    if path in files.specs:
        return not (files.specs[path].waivers or path in files.emptied)
    if path.name in ("conftest.py", "__init__.py") or is_bundled(path) or _is_helper(path, files, code):
        return False
    tree = parse(path)
    has_values = any(isinstance(node, ast.Assign | ast.AnnAssign | ast.ClassDef) for node in tree.body)
    arguments = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return is_named or not has_values or bool(arguments & {"device", "devices"})


def _is_helper(path: Path, files: SuiteFiles, code: Sequence[Path]) -> bool:
    """Return whether other code imports the file, or a spec has it as a kind."""
    if any(path in spec.kind_files for spec in files.specs.values()):
        return True
    return any(path.stem in modules_named(parse(file)) for file in code if file != path)

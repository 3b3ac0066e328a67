"""Finds the Python that was written as a test, and that neither pytest nor the suite's own code runs."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.run.folders import holds
from adbgate.run.source_tests import Function, is_fixture, name_of, parameters_of, parse
from adbgate.run.suite import SuiteFiles

_TEST = "test|tset|tets|etst|tes|tst|tesst|teest"
"""The word, and its usual slips."""
_STARTS_AS_A_TEST = re.compile(rf"(?i:test)|(?i:{_TEST})_")
_HOLDS_THE_WORD = re.compile(rf"(?i:^test|(^|[^a-z])({_TEST})s?([^a-z]|$))|Test")
_OF_A_HELPER = re.compile(r"_|assert|ensure|expect|require|wait")
_OF_A_BASE_CLASS = re.compile(r"^_|(Base|Mixin|Abstract)(?![a-z])")
_OR_A_HELPER = "If it is a helper, set its `__test__ = False`"
_CHECK_ITS_NAME = f"Check its name and its indent. {_OR_A_HELPER}"
_DEFINE_IT = "Define it outside the `if` or `try`, and leave it out with --tags or adbgate.not_applicable()"


def stray_tests(
    files: SuiteFiles, others: Collection[Path], collected: Mapping[Path, Collection[str]]
) -> Iterator[tuple[Path, int, str]]:
    """Yield the file and line of each such function or class, and why it does not run.

    `others` are the files of the suite's folders that are no test files. `collected` gives, by the real path
    of each file from which pytest took tests, the names of those and of their classes.
    """
    others = [file for file in others if file.name.lower().endswith((".py", ".py.txt"))]
    trees = {file: parse(file) for file in files.code}
    fixtures = {"device", "devices"}.union(*map(_fixtures_in, trees.values()))
    around = {*others, *trees}
    for file, tree in trees.items():
        if file.resolve() in collected:
            source = _Source(fixtures, is_named_for_tests=True)
            names = collected[file.resolve()]
            strays = dict.fromkeys(source.misnamed(tree.body, names), _CHECK_ITS_NAME)
            strays |= dict.fromkeys(source.never_defined(tree.body, names), _DEFINE_IT)
            for node, remedy in strays.items():
                if not _is_used(node.name, {*around, *file.parent.glob("*.py")}):
                    why = f"never runs: pytest does not collect {node.name}, and nothing uses it"
                    yield file, node.lineno, f"{why}. {remedy}"
    for file in others:
        if file.resolve() not in collected and _mentions(file, rf"(?i)def +({_TEST})"):
            yield from ((file, *each) for each in _in_another_file(file, fixtures, around))


def _in_another_file(file: Path, fixtures: set[str], around: set[Path]) -> Iterator[tuple[int, str]]:
    """Yield the line of the first unused test in a file that has no test file's name, and the remedy."""
    tree, why = parse(file), "never runs: pytest collects only files such as test_*.py"
    if not tree.body and _mentions(file, r"^\s*def +test\w*\([^)]*\bdevices?\b"):
        yield 1, f"{why}, and this one is not valid Python either"
    # A file that the code names is a script of its own, or data.
    is_taken_whole = rf"\b{re.escape(file.stem)} +import +\*|[\"'/]{re.escape(file.name)}[\"']"
    source = _Source(fixtures | _fixtures_in(tree), bool(_HOLDS_THE_WORD.search(file.stem)))
    unused = next((node for node in source.tests(tree.body) if not _is_used(node.name, around)), None)
    if unused and not any(_mentions(other, is_taken_whole) for other in around - {file}):
        yield unused.lineno, f"{why}. Rename the file, or move {unused.name}. {_OR_A_HELPER}"


@dataclass(frozen=True)
class _Source:
    """Tells a file's tests from its helpers, by how they are written."""

    fixtures: set[str]
    """`device`, `devices` and the suite's own."""
    is_named_for_tests: bool

    def tests(self, body: list[ast.stmt]) -> Iterator[Function | ast.ClassDef]:
        """Yield the functions that are named and written as tests, and the classes that hold one."""
        if any(_sets_dunder_test(node) for node in body):
            return
        for node in body:
            if isinstance(node, ast.ClassDef) and not _OF_A_BASE_CLASS.search(node.name):
                is_named = self.is_named_for_tests or _HOLDS_THE_WORD.search(node.name)
                if is_named and any(self.tests(node.body)):
                    yield node
            elif isinstance(node, Function) and _STARTS_AS_A_TEST.match(node.name) and _may_be_test(node):
                signs = bool(self.fixtures & parameters_of(node)), _asserts(node)
                if any(signs) if self.is_named_for_tests else all(signs):
                    yield node

    def misnamed(self, body: list[ast.stmt], collected: Collection[str]) -> Iterator[Function | ast.ClassDef]:
        """Yield what a test file holds besides the tests that pytest knows, and is written as a test."""
        if any(_sets_dunder_test(node) for node in body):
            return
        for node in body:
            if not isinstance(node, Function | ast.ClassDef):
                continue
            is_class = isinstance(node, ast.ClassDef)
            if node.name in collected or node.name.startswith("Test" if is_class else "test"):
                # A test that is indented too far lies inside the one before it.
                yield from self.misnamed(node.body, collected) if is_class else self.tests(node.body)
            elif any(self.tests([node])) or (isinstance(node, Function) and self._lacks_only_the_name(node)):
                yield node

    def never_defined(
        self, body: list[ast.stmt], collected: Collection[str]
    ) -> Iterator[Function | ast.ClassDef]:
        """Yield the tests in a branch of an `if` or a `try` that was not taken."""
        for node in body:
            if isinstance(node, ast.ClassDef) and node.name in collected:
                yield from self.never_defined(node.body, collected)
            for branch in _branches(node):
                yield from (test for test in self.tests(branch) if test.name not in collected)
                yield from self.never_defined(branch, collected)

    def _lacks_only_the_name(self, function: Function) -> bool:
        """Return whether it has pytest's marks, or takes only the suite's fixtures and asserts."""
        marks = [
            each for each in function.decorator_list if re.match(r"(pytest\.)?mark\.", ast.unparse(each))
        ]
        if (
            marks != function.decorator_list
            or _OF_A_HELPER.match(function.name)
            or not _may_be_test(function)
        ):
            return False
        taken = parameters_of(function)
        return bool(marks or (taken and taken <= self.fixtures and _asserts(function)))


def _branches(node: ast.stmt) -> list[list[ast.stmt]]:
    match node:
        case ast.If():
            return [node.body, node.orelse]
        case ast.Try():
            return [node.body, node.orelse, *(handler.body for handler in node.handlers)]
    return []


def _may_be_test(function: Function) -> bool:
    """Return False for a fixture, and for a function that ends by giving a value."""
    last = function.body[-1]
    return not (is_fixture(function) or (isinstance(last, ast.Return) and last.value))


def _asserts(function: Function) -> bool:
    """Return whether it has an `assert`, or calls such as unittest's `assertTrue` or `pytest.fail`."""
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Call) and name_of(node.func).startswith(("assert", "fail", "raises")))
        for node in ast.walk(function)
    )


def _sets_dunder_test(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node) == "__test__ = False"


def _fixtures_in(tree: ast.Module) -> set[str]:
    return {node.name for node in tree.body if isinstance(node, Function) and is_fixture(node)}


def _is_used(name: str, files: Collection[Path]) -> bool:
    """Return whether any of the code calls, imports or otherwise refers to this name."""
    trees = (parse(file) for file in files if _mentions(file, re.escape(name)))
    return any(name_of(node) == name for tree in trees for node in ast.walk(tree))


def _mentions(file: Path, pattern: str) -> bool:
    """Return whether the file can be read and holds the pattern, which is far quicker than parsing it."""
    with suppress(Refused):
        return holds(file, pattern)
    return False

"""Reads a Python file's tests, marks and mistakes from its syntax tree, with nothing imported."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from adbgate._util.stored import open_regular
from adbgate.run.always_true import forgotten_asserts, why_always_true

Function = ast.FunctionDef | ast.AsyncFunctionDef
_NEARLY_PYTESTMARK = re.compile(r"py_?tests?_?mark(er)?s?", re.I)


class SourceTest(NamedTuple):
    """A test, by what is written out in its file."""

    tags: frozenset[str]
    """Those on it, on its class or in a `pytestmark`."""
    is_baseline: bool
    """It has the mark `adbgate(..., baseline=True)`."""


def parse(file: Path) -> ast.Module:
    """Return the file's syntax tree, or an empty one if it has none. Importing such a file says why."""
    try:
        with open_regular(file) as content, warnings.catch_warnings(action="ignore"):
            return ast.parse(content.read())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def defined_in(body: list[ast.stmt], tags: frozenset[str] = frozenset()) -> dict[str, SourceTest]:
    """Return the tests, by pytest's usual names, such as `TestPanel::test_opens`."""
    for node in body:
        match node:
            case ast.Assign([ast.Name("pytestmark")], marks):
                tags |= _tags(marks.elts if isinstance(marks, ast.List | ast.Tuple) else [marks])
    tests: dict[str, SourceTest] = {}
    for node in body:
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            methods = defined_in(node.body, tags | _tags(node.decorator_list))
            tests |= {f"{node.name}::{name}": test for name, test in methods.items()}
        elif isinstance(node, Function) and node.name.startswith("test") and not is_fixture(node):
            tests[node.name] = SourceTest(tags | _tags(node.decorator_list), _is_baseline(node))
    return tests


def without_parameters(check_id: str) -> str:
    """Return the id of a Python test without its `[...]`."""
    file, _, test = check_id.partition("::")
    return f"{file}::{test.partition('[')[0]}"


def _tags(marks: list[ast.expr]) -> frozenset[str]:
    calls = [
        mark for mark in marks if isinstance(mark, ast.Call) and ast.unparse(mark.func).endswith("mark.tags")
    ]
    return frozenset(str(arg.value) for call in calls for arg in call.args if isinstance(arg, ast.Constant))


def is_fixture(function: Function) -> bool:
    """Return whether a decorator has `fixture` in its name, as `pytest_asyncio.fixture` does too."""
    called = [each.func if isinstance(each, ast.Call) else each for each in function.decorator_list]
    return any(name_of(decorator).endswith("fixture") for decorator in called)


def parameters_of(function: Function) -> set[str]:
    """Return the parameters that pytest would take for fixtures."""
    return {each.arg for each in (*function.args.args, *function.args.kwonlyargs)} - {"self", "cls"}


def _is_baseline(function: Function) -> bool:
    marks = [each for each in function.decorator_list if isinstance(each, ast.Call)]
    keywords = [keyword for mark in marks if name_of(mark.func) == "adbgate" for keyword in mark.keywords]
    return any(ast.unparse(keyword) == "baseline=True" for keyword in keywords)


def may_hide_tests(tree: ast.Module) -> bool:
    """Return whether the code uses `__test__` or `abstractmethod`, with which pytest passes over a test."""
    return any(name_of(node) in ("__test__", "abstractmethod") for node in ast.walk(tree))


def modules_named(tree: ast.Module) -> set[str]:
    """Return each part of the dotted names that the code imports, or holds as text."""
    nodes = list(ast.walk(tree))
    names = [name_of(node) for node in nodes if isinstance(node, ast.alias | ast.Constant)]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {part for name in names for part in name.split(".")}


def name_of(node: ast.AST) -> str:
    """Return the name of a variable, an attribute or an import, or the value of a string."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name) | ast.Constant(str(name)):
            return name
    return ""


def lost_checks(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield each line that checks less than it seems to, and why.

    pytest warns of some, but not once a file is cached.
    """
    for node in ast.walk(tree):
        match node:
            case ast.Assert(condition) if why_always_true(condition):
                yield node.lineno, why_always_true(condition)
            case ast.Call(ast.Attribute(attr="wait_until"), [ast.Lambda(body=awaited), *_]):
                if why_always_true(awaited):
                    yield node.lineno, "waits for a condition that is always true"
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from forgotten_asserts(node)
            case ast.Attribute(ast.Attribute(attr="mark"), "usefixture" | "use_fixture" | "use_fixtures"):
                yield node.lineno, "has a mark that pytest ignores: write usefixtures"
            case ast.Expr(mark) if _is_mark(mark):
                yield node.lineno, "has a mark that is on no test: write @ before it"
            case ast.Assign([ast.Name(name)]) if name != "pytestmark" and _NEARLY_PYTESTMARK.fullmatch(name):
                yield node.lineno, "has marks that pytest ignores: write pytestmark"
            case ast.Module(body=body) | ast.ClassDef(body=body):
                yield from _replaced(body)


def _is_mark(node: ast.expr) -> bool:
    """Return whether it is `pytest.mark.NAME`, with or without arguments."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(ast.Attribute(ast.Name("pytest"), "mark")):
            return True
    return False


def _replaced(body: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    """Yield each test, or `pytestmark`, that a later one of its name replaces."""
    lines: dict[str, int] = {}
    for node in body:
        match node:
            case ast.FunctionDef() if "property" in map(name_of, node.decorator_list):
                names = []  # It is no test, and its setter has the same name.
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if defined_in([node]):
                names = [node.name]
            case ast.Assign([ast.Name("pytestmark")], marks) if "pytestmark" not in ast.unparse(marks):
                names = ["pytestmark"]
            case ast.ImportFrom(names=aliases):
                names = [each.asname or each.name for each in aliases if (each.asname or each.name) in lines]
            case _:
                names = []
        for name in names:
            if name in lines:
                yield lines[name], f"never runs: line {node.lineno} defines {name} again"
            lines[name] = node.lineno

"""Finds the tests that a file holds without pytest's collection, which many options can narrow."""

import ast
import inspect
import unittest
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from adbgate.run.source_tests import defined_in, modules_named, parse
from adbgate.run.suite import SuiteFiles, is_bundled


def in_module(module: pytest.Module) -> Iterator[str]:
    """Yield a module's tests, such as `TestPanel::test_opens`, with inherited and imported ones."""
    own_only = not module.config.getini("collect_imported_tests")
    written = dict(defined_in(parse(module.path).body))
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


def needs_a_check(path: Path, files: SuiteFiles, code: Iterable[Path], is_named: bool) -> bool:
    """Return whether it is a fault that this file holds no check. `code` is all of the suite's Python.

    It is none for a file of waivers, a spec that --tags has emptied, a helper, or a folder's `test_data.py`.
    """
    if path in files.specs:
        return not (files.specs[path].waivers or files.tags)
    if path.name in ("conftest.py", "__init__.py") or is_bundled(path) or _is_helper(path, files, code):
        return False
    tree = parse(path)
    has_values = any(isinstance(node, ast.Assign | ast.AnnAssign | ast.ClassDef) for node in tree.body)
    arguments = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return is_named or not has_values or bool(arguments & {"device", "devices"})


def _is_helper(path: Path, files: SuiteFiles, code: Iterable[Path]) -> bool:
    """Return whether other code imports the file, or a spec has it as a kind."""
    if any(path in spec.kind_files for spec in files.specs.values()):
        return True
    return any(path.stem in modules_named(parse(file)) for file in code if file != path)

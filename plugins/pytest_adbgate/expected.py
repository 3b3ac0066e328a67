"""The tests that a file holds, found without pytest's collection, which many options can narrow."""

import ast
import inspect
import unittest
from collections.abc import Iterator
from pathlib import Path

import pytest

from adbgate.run.source_tests import defined_in, parse
from adbgate.run.suite import SuiteFiles, is_bundled


def in_module(module: pytest.Module) -> Iterator[str]:
    """Names such as `TestPanel::test_opens`, inherited and imported ones too."""
    own_only = not module.config.getini("collect_imported_tests")
    written = dict(defined_in(parse(module.path).body))
    for name, value in list(vars(module.obj).items()):
        if value is None and name in written:
            yield name  # Its decorator returns nothing.
        elif not own_only or getattr(value, "__module__", None) == module.obj.__name__:
            yield from _tests_in(name, value, module, depth=0)


def _tests_in(name: str, value: object, module: pytest.Module, depth: int) -> Iterator[str]:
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


def needs_no_check(path: Path, files: SuiteFiles, named: bool) -> bool:
    """A file of waivers, a spec that --tags has emptied, a helper, or values in a folder's `test_data.py`."""
    if path in files.specs:
        return bool(files.specs[path].waivers or files.tags)
    if path in files.inputs.imported or path.name in ("conftest.py", "__init__.py") or is_bundled(path):
        return True
    body = files.inputs.code[path].body
    has_values = any(isinstance(node, ast.Assign | ast.AnnAssign | ast.ClassDef) for node in body)
    takes_device = any(
        isinstance(node, ast.arg) and node.arg in ("device", "devices")
        for node in ast.walk(files.inputs.code[path])
    )
    return has_values and not (named or takes_device)

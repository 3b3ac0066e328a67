"""The tests that a file holds, found without pytest's collection, which many options can narrow."""

import ast
import inspect
import unittest
from collections.abc import Iterator
from pathlib import Path

import pytest

from adbgate.run.source_tests import defined_in


def in_module(module: pytest.Module) -> Iterator[str]:
    """Names such as `TestPanel::test_opens`, inherited and imported ones too."""
    own_only = not module.config.getini("collect_imported_tests")
    for name, value in list(vars(module.obj).items()):
        if not own_only or getattr(value, "__module__", None) == module.obj.__name__:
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
        # A fixture is an object, not a function.
        if inspect.isfunction(function) and getattr(function, "__test__", True):
            yield name


def in_source(path: Path) -> list[str]:
    """For a file that was never imported."""
    try:
        return [name for name, _ in defined_in(ast.parse(path.read_bytes()).body)]
    except (OSError, SyntaxError, ValueError):
        return []

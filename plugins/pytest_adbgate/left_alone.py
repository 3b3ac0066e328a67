"""Tells a verification from a run that is left to pytest: a listing, or one of other tests."""

import argparse
import ast
import importlib.util
import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.run.folders import files_in, is_spec, is_toml
from adbgate.run.source_tests import parse
from adbgate.run.suite import holds_tests
from pytest_adbgate import doctests, fleet

_LISTINGS = {
    "collectonly": ("--collect-only", "--collectonly", "--co"),
    "showfixtures": ("--fixtures", "--funcargs"),
    "show_fixtures_per_test": ("--fixtures-per-test",),
    "markers": ("--markers",),
    "setupplan": ("--setup-plan", "--setupplan"),
    "cacheshow": ("--cache-show",),
}
"""pytest's options that list something and run no test, by the name under which pytest keeps each."""
_FIXTURES = {"device", "devices"}


def has_target(given: argparse.Namespace) -> bool:
    """Return whether an option or ANDROID_SERIAL says what to verify. An empty one is refused later."""
    return options.names_target(given) or "ANDROID_SERIAL" in os.environ


def runs_no_test(given: argparse.Namespace) -> bool:
    """Return whether an option, from wherever, makes pytest list something."""
    return any(getattr(given, name, None) for name in _LISTINGS)


def asks_for_a_listing(config: pytest.Config, given: argparse.Namespace) -> bool:
    """Return whether the command line itself asks for a listing, and has no option of adbgate's.

    One in `addopts`, PYTEST_ADDOPTS or @FILE does not count: left there, it would give every run status 0.
    """
    if not runs_no_test(given):
        return False
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    note_use = partial(parser.add_argument, action="append", nargs="?")
    note_use(*(flag for flags in _LISTINGS.values() for flag in flags), dest="lists")
    options.declare(lambda flag, dest, **_: note_use(flag, dest=dest))
    typed, _ = parser.parse_known_args([os.fspath(word) for word in config.invocation_params.args])
    return bool(typed.lists) and not options.any_given(typed)


def suite_words(config: pytest.Config) -> list[str]:
    """Return pytest's arguments, with a path in the place of each module that --pyargs names."""
    if not config.option.pyargs:
        return list(config.args)
    parts = (word.partition("::") for word in config.args)
    return [(_path_of_module(name) or name) + colons + test for name, colons, test in parts]


def named_paths(config: pytest.Config) -> list[Path]:
    """Return the file or folder of each of pytest's arguments."""
    return [config.invocation_params.dir / word.partition("::")[0] for word in suite_words(config)]


def is_device_check(item: pytest.Item) -> bool:
    """Return whether the item is a spec's table, or gets one of adbgate's fixtures in any way."""
    is_table = is_toml(item.path) and item.get_closest_marker("adbgate") is not None
    return is_table or doctests.gets_device(item) or any(fleet.uses_ours(item, name) for name in _FIXTURES)


def holds_device_checks(config: pytest.Config, made: Collection[pytest.Item]) -> bool:
    """Return whether the named files hold a check of a device, selected or not. pytest has `made` these.

    --lf, --ignore and a skip at import keep whole files from being collected, so their source is read.
    """
    if any(map(is_device_check, made)):
        return True
    try:
        paths = named_paths(config)
        files = [file for path in paths for file in (files_in(path, set()) if path.is_dir() else [path])]
        if any(is_toml(file) and is_spec(file) for file in files):
            return True
    except Refused:
        return False  # What cannot be read is pytest's to report.
    collected, patterns = {item.path.resolve() for item in made}, config.getini("python_files")
    unseen = [file for file in files if holds_tests(file, patterns) and file.resolve() not in collected]
    if not unseen:
        return False
    projects_own = {name for item in made for name in getattr(item, "fixturenames", ())}
    sources = [*unseen, *(file for file in files if file.name == "conftest.py")]
    taken = {node.arg for file in sources for node in ast.walk(parse(file)) if isinstance(node, ast.arg)}
    return bool(taken & (_FIXTURES - projects_own))


def _path_of_module(name: str) -> str | None:
    """Return a module's file or a package's folder, or None if the word names neither."""
    try:
        spec = importlib.util.find_spec(name)
    except (AttributeError, ImportError, ValueError):
        return None
    return next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None

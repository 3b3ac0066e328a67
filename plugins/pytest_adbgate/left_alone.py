"""Tells a verification from a run that is left to pytest: a listing, or one of other tests.

A run of unit tests loads little more than this module, so it must stay quick to import.
"""

import argparse
import importlib.util
import os
from itertools import takewhile
from pathlib import Path
from typing import Any

import pytest

from adbgate.lab import option_flags
from adbgate.run import bundled
from pytest_adbgate import doctests, fleet

VERIFICATION = pytest.StashKey[Any]()
"""Holds the session's Verification, once something has needed it."""
SUPERVISION = "adbgate-supervision"
"""The name of the plugin that `adbgate verify` gives to pytest."""
FIXTURES = frozenset({"device", "devices"})

_LISTINGS = {
    "collectonly": ("--collect-only", "--collectonly", "--co"),
    "showfixtures": ("--fixtures", "--funcargs"),
    "show_fixtures_per_test": ("--fixtures-per-test",),
    "markers": ("--markers",),
    "setupplan": ("--setup-plan", "--setupplan"),
    "cacheshow": ("--cache-show",),
}
"""pytest's options that list something and run no test, by the name under which pytest keeps each."""


def has_target(given: argparse.Namespace) -> bool:
    """Return whether an option or ANDROID_SERIAL says what to verify. An empty one is refused later."""
    return option_flags.names_target(given) or "ANDROID_SERIAL" in os.environ


def runs_no_test(given: argparse.Namespace) -> bool:
    """Return whether an option, from wherever, makes pytest list something."""
    return any(getattr(given, name, None) for name in _LISTINGS)


def typed_options(config: pytest.Config) -> list[str]:
    """Return the long options on the command line itself, and not in `addopts`, PYTEST_ADDOPTS or @FILE.

    pytest takes no abbreviation, and no option's name for another's value, so the words need no parser.
    """
    words = takewhile(lambda word: word != "--", map(os.fspath, config.invocation_params.args))
    return [word.partition("=")[0] for word in words if word.startswith("--")]


def only_lists(config: pytest.Config) -> bool:
    """Return whether pytest's command line asks for a listing, and has no option of adbgate's.

    A listing from elsewhere does not count: left in `addopts`, it would give every run status 0.
    """
    typed = set(typed_options(config))
    lists = any(typed.intersection(flags) for flags in _LISTINGS.values())
    return lists and typed.isdisjoint(option_flags.ALL) and not config.pluginmanager.has_plugin(SUPERVISION)


def needs_following(config: pytest.Config) -> bool:
    """Return whether the session may verify, or list specs. Any other can at most be refused."""
    given, files = config.option, [word.partition("::")[0] for word in config.args]
    return (
        has_target(given)
        or runs_no_test(given)
        or option_flags.any_given(given)
        or config.pluginmanager.has_plugin(SUPERVISION)
        or any(".toml" in file.lower() or file in bundled.BY_LABEL for file in files)
        # Only a worker sees what is selected, and its controller must be there to hear of a refusal.
        or fleet.has_workers(config)
        or fleet.is_worker(config)
    )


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
    is_table = not isinstance(item, pytest.Function) and item.get_closest_marker("adbgate") is not None
    return is_table or doctests.gets_device(item) or any(fleet.uses_ours(item, name) for name in FIXTURES)


def _path_of_module(name: str) -> str | None:
    """Return a module's file or a package's folder, or None if the word names neither."""
    try:
        spec = importlib.util.find_spec(name)
    except (AttributeError, ImportError, ValueError):
        return None
    return next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None

"""Finds what a run's options took away from the suite: a conftest, the ini file, a setting or a plugin."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from adbgate.run.project import Project
from adbgate.run.suite import SuiteFiles, label

_ONLY_FOR_OUTPUT = re.compile(r"cache_dir|(console|junit|log|tmp_path|truncation|verbosity)_\w+")


def taken_away(config: pytest.Config, files: SuiteFiles, modules: Iterable[object]) -> Iterator[str]:
    """Yield a phrase for each part of the suite that pytest did not load. `modules` are the test files.

    It goes by what pytest ended up with, so the spelling of the options does not matter.
    """
    project, plugins = files.project, config.pluginmanager.get_plugins()
    loaded = {os.path.realpath(getattr(plugin, "__file__", "")) for plugin in plugins}
    for conftest in _conftests(config, files):
        if os.path.realpath(conftest) not in loaded:
            yield f"{label(conftest, files.root)} was not loaded"
    if project.ini and project.settings:
        if config.inipath and config.inipath.resolve() == project.ini.resolve():
            yield from (f"-o replaces the project's own {key}" for key in _replaced(config, project))
        else:
            yield f"pytest did not read the project's own {project.ini.name}"
    wanted = project.plugins() + (["warnings"] if "filterwarnings" in project.settings else [])
    for module in (*plugins, *modules):
        names = getattr(module, "pytest_plugins", None) or []
        wanted += names.split(",") if isinstance(names, str) else names
    blocked = filter(config.pluginmanager.is_blocked, sorted(set(wanted)))
    chosen = " ".join(project.words("addopts"))
    yield from (
        f"-p no:{name} removes a plugin that it uses" for name in blocked if f"no:{name}" not in chosen
    )


def _conftests(config: pytest.Config, files: SuiteFiles) -> list[Path]:
    """Return the conftests that pytest loads for the suite's tests when no option steers it."""
    project = files.project
    top = project.top or Path(os.path.commonpath([config.invocation_params.dir, files.root]))
    top = top if project.top or top.parents else files.root
    folders = {folder for file in files.checks if file not in files.specs for folder in file.parents}
    return [
        file
        for file in files.code
        if file.name == "conftest.py" and file.parent in folders and file.parent.is_relative_to(top.resolve())
    ]


def _replaced(config: pytest.Config, project: Project) -> Iterator[str]:
    """Yield each of the project's settings that -o has changed in a way that may matter."""
    for override in config.getoption("override_ini") or []:
        key, _, value = override.partition("=")
        changed = (
            key in project.settings and value.lower().split() != str(project.settings[key]).lower().split()
        )
        # Options such as --strict-markers come as overrides too.
        stricter = "strict" in key and value == "true"
        if changed and not (stricter or _ONLY_FOR_OUTPUT.fullmatch(key)):
            yield key

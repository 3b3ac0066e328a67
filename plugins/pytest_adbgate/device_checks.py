"""Finds out whether the files that a run names hold a check of a device, also one that pytest has not made.

With ANDROID_SERIAL alone, that makes the run a verification. --ignore, a skip at import or an `if` around a
test keep pytest from making it, and a fixture that is looked up by name is no argument. So sources are read.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.folders import files_in, is_spec, is_toml
from adbgate.run.source_tests import Function, parameters_of, parse
from adbgate.run.suite import holds_tests
from pytest_adbgate import left_alone

_Fixtures = list[tuple[str, set[str]]]
"""Each fixture's name, and the names that it asks for."""


def has_checks_for_a_target(config: pytest.Config, made: Collection[pytest.Item]) -> bool:
    """Return whether there is a target, and the named files hold a check of it. pytest has `made` these."""
    if not left_alone.has_target(config.option) or left_alone.only_lists(config):
        return False
    if any(map(left_alone.is_device_check, made)):
        return True
    try:
        paths = [path.resolve() for path in left_alone.named_paths(config)]
        files = [file for path in paths for file in (files_in(path, set()) if path.is_dir() else [path])]
        if any(is_toml(file) and is_spec(file) for file in files):
            return True
    except Refused:
        return False  # What cannot be read is pytest's to report.
    names_made: dict[Path, set[str]] = defaultdict(set)
    for item in made:
        names_made[item.path].add(item.name.partition("[")[0])
    names_made = {path.resolve(): names for path, names in names_made.items()}
    # pytest does not load the conftest of a folder that it ignores.
    plugins = {*_plugin_files(config), *(file for file in files if file.name == "conftest.py")}
    shared = {file: _fixtures_in(parse(file)) for file in plugins}
    for file in files:
        if holds_tests(file, config.getini("python_files")):
            in_reach = (one for one in shared if one.name != "conftest.py" or one.parent in file.parents)
            fixtures = [fixture for one in in_reach for fixture in shared[one]]
            if _asks_for_ours(file, fixtures, names_made.get(file, set())):
                return True
    return False


def _plugin_files(config: pytest.Config) -> Iterator[Path]:
    """Yield the source of each of the project's loaded plugins, and of any other with a `device` in it."""
    for plugin in config.pluginmanager.get_plugins():
        if isinstance(plugin, ModuleType) and plugin.__file__ and plugin.__package__ != __package__:
            file = Path(plugin.__file__).resolve()
            if "site-packages" not in file.parts or left_alone.FIXTURES & vars(plugin).keys():
                yield file


def _asks_for_ours(file: Path, shared: _Fixtures, made: set[str]) -> bool:
    """Return whether a file's tests ask for our fixtures. The arguments of those `made` are known not to."""
    if not _mentions(file, _leading_to_ours(shared)):
        return False  # Parsing each of a thousand unit tests' files would take seconds.
    tree = parse(file)
    unmade = [one for one in _functions_in(tree) if one.name.startswith("test") and one.name not in made]
    asked = {name for test in unmade for name in parameters_of(test)} - _strings_for("parametrize", tree)
    asked |= _strings_for("usefixtures", tree) if unmade else set()
    asked |= _strings_for("getfixturevalue", tree)
    return bool(asked & _leading_to_ours([*shared, *_fixtures_in(tree)]))


def _mentions(file: Path, names: set[str]) -> bool:
    try:
        source = file.read_bytes() if file.is_file() else b""
    except OSError:
        return False
    return any(name.encode() in source for name in names)


def _leading_to_ours(fixtures: _Fixtures) -> set[str]:
    """Return the names of our fixtures that none of these hides, and of those that come to ask for one."""
    found = set(left_alone.FIXTURES) - {name for name, asked in fixtures if name not in asked}
    while more := {name for name, asked in fixtures if asked & found} - found:
        found |= more
    return found


def _fixtures_in(tree: ast.Module) -> _Fixtures:
    return [
        (function.name, parameters_of(function) | _strings_for("getfixturevalue", function))
        for function in _functions_in(tree)
        if any("fixture" in ast.unparse(decorator).partition("(")[0] for decorator in function.decorator_list)
    ]


def _functions_in(tree: ast.AST) -> Iterator[Function]:
    return (node for node in ast.walk(tree) if isinstance(node, Function))


def _strings_for(method: str, tree: ast.AST) -> set[str]:
    """Return the names that are written out in the calls of a method, such as `parametrize("a, b", ...)`."""
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr=name), arguments) if name == method:
                given = arguments[:1] if method == "parametrize" else arguments
                texts = (
                    one.value for each in given for one in ast.walk(each) if isinstance(one, ast.Constant)
                )
                found.update(word.strip() for text in texts for word in str(text).split(","))
    return found

"""Finds the checks whose ids are on the command line.

pytest cannot find them all. An item's name holds its device's tag, a table's may hold `::` or `[`, and a
bundled file lies in no project. So pytest collects a little more, and `selection.py` deselects the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from adbgate._util.text import some_of, visible
from adbgate.run import bundled
from adbgate.run.folders import is_toml
from pytest_adbgate.item_info import Labels, name_in_its_file

if TYPE_CHECKING:
    from adbgate.run.start import Run


def for_pytest(words: Iterable[str], cwd: Path) -> Iterator[str]:
    """Yield what pytest is to collect for these suites and ids. The plugin adds the bundled ones itself."""
    for word in words:
        file, is_id, test = word.partition("::")
        if bundled.file_of(word, cwd) is None:
            yield f"{file}::{test.partition('[')[0]}" if is_id and not is_toml(Path(file)) else file


def add_the_rest_of_their_files(
    items: list[pytest.Item], reports: Mapping[pytest.Collector, pytest.CollectReport], run: "Run"
) -> list[pytest.Item]:
    """Add the tests that pytest passed over on its way to an id, so that they can be deselected.

    Return all the items in the order of their files. Those that were named keep their order in `items`.
    """
    named = zip(run.options.suites, run.named, strict=True)
    paths = {path.resolve() for word, path in named if "::" in word and not is_toml(path)}
    by_file: dict[Path, list[pytest.Item]] = defaultdict(list)
    for file, report in reports.items() if paths else ():
        if isinstance(file, pytest.File) and file.path.resolve() in paths:
            # Given the file itself, pytest would make each of its tests again.
            by_file[file.path] += (item for node in report.result for item in file.session.genitems(node))
    known = {item.nodeid for item in items}
    whole = [each for item in items for each in by_file.pop(item.path, [item])]
    items += [item for item in whole if item.nodeid not in known]
    return list(dict.fromkeys(whole))


def not_named(items: Sequence[pytest.Item], run: "Run", labels: Labels) -> set[pytest.Item]:
    """Return the items that only lay on the way to an id. Raise UsageError for an unknown id."""
    paths = dict(zip(run.options.suites, map(Path.resolve, run.named), strict=True))
    whole = [path for word, path in paths.items() if "::" not in word]
    ids = {word: path for word, path in paths.items() if "::" in word}
    real = {path: path.resolve() for path in {item.path for item in items}} if ids else {}
    on_the_way, wanted = set(), set()
    for word, path in ids.items():
        own = [item for item in items if real[item.path] == path]
        name = word.partition("::")[2]
        found = [item for item in own if _is_called(name, item, labels, run.lab.names)]
        if own and not found:
            raise pytest.UsageError(_not_found(word, own, labels) + ", under --tags" * bool(run.suite.tags))
        wanted.update(found)
        if not any(map(path.is_relative_to, whole)):
            on_the_way.update(own)
    return {item for item in on_the_way - wanted if not labels.identify(item).baseline}


def is_deselected(item: pytest.Item, labels: Labels) -> bool:
    """Return whether --deselect names the item. pytest knows only the node id, which may not be its id."""
    prefixes = tuple(item.config.option.deselect or ())
    return bool(prefixes) and (
        item.nodeid.startswith(prefixes) or labels.identify(item).id.startswith(prefixes)
    )


def _is_called(name: str, item: pytest.Item, labels: Labels, devices: Sequence[str]) -> bool:
    """Return whether this is the item's name in a report or in pytest, or that of its class or function."""
    own = labels.identify(item).id_in_its_file.partition("::")[2]
    if name in (own, name_in_its_file(item), *(f"{own}[{device}]" for device in devices)):
        return True
    return not is_toml(item.path) and f"{own.partition('[')[0]}::".startswith(f"{name}::")


def _not_found(word: str, items: Sequence[pytest.Item], labels: Labels) -> str:
    from difflib import get_close_matches

    names = {labels.identify(item).id_in_its_file.partition("::")[2] for item in items}
    file, _, name = word.partition("::")
    nearest = get_close_matches(name, names, cutoff=0)
    return visible(f"not found: {word}; the nearest in {file}: {some_of(nearest)}")

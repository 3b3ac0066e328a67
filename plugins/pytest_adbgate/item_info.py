"""Works out what a pytest item is called in the record, and what kind of check it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from adbgate.run.bundled import BASELINE, BASELINE_FILE, FOLDER
from adbgate.run.folders import is_toml
from adbgate.run.ids import name_of
from adbgate.run.source_tests import defined_in, parse, without_parameters
from adbgate.run.suite import SuiteFiles, is_bundled, label
from pytest_adbgate import fleet


@dataclass(frozen=True)
class ItemInfo:
    id: str
    """pytest's node id, with its file as `run/ids.py` names it, and without a device's tag."""
    id_in_its_file: str
    """Differs from `id` for a user's copy of a baseline check, which takes the bundled one's place."""
    subject: str
    bundled: bool
    baseline: bool
    device_number: int
    takes_device: bool
    takes_all: bool
    """It takes `devices`, so it runs once, and has a result on each."""
    is_action: bool


_INFO = pytest.StashKey[ItemInfo]()


class Labels:
    """Names the files and the items of one run."""

    def __init__(self, files: SuiteFiles, devices: Sequence[str]) -> None:
        self._numbers = {name: number for number, name in enumerate(devices)}
        self._tags = fleet.tags(devices)
        self._known = {path.resolve(): name for path, name in files.checks.items()}
        # Two links to one file are two files, each under its own conftests.
        self._known |= {path.parent.resolve() / path.name: name for path, name in files.checks.items()}
        self._seen: dict[Path, tuple[str, bool]] = {}
        self._baseline_tests = dict(BASELINE) if BASELINE_FILE in files.checks else {}
        """By subject, the one test that is that baseline check: the bundled one, or the first copy."""

    def of(self, path: Path) -> tuple[str, bool]:
        """Return what the ids of a file's checks start with, and whether it is bundled."""
        if path not in self._seen:
            real = path.resolve()
            name = self._known.get(path.parent.resolve() / path.name) or self._known.get(real)
            self._seen[path] = name or self._name_unlisted(path, real), is_bundled(real)
        return self._seen[path]

    def _name_unlisted(self, path: Path, real: Path) -> str:
        """Name a file that only pytest knows to hold checks, such as one of doctests."""
        name = label(real, FOLDER) if is_bundled(real) else str(name_of(path))
        self._known[real] = str(real) if name in self._known.values() else name
        return self._known[real]

    def identify(self, item: pytest.Item) -> ItemInfo:
        if _INFO not in item.stash:
            file, bundled = self.of(item.path)
            name = name_in_its_file(item)
            number = self._numbers.get(fleet.device_of(item) or "", 0)
            takes_all = fleet.takes_all(item)
            if len(self._tags) > 1:
                name = fleet.without_tag(name, fleet.ALL if takes_all else self._tags[number])
            check_id = f"{file}::{name}"
            mark = item.get_closest_marker("adbgate")
            subject = str(mark.args[0]) if mark and mark.args else check_id
            takes_device = bundled or is_toml(item.path) or takes_all or fleet.takes_device(item)
            is_action = bool(is_toml(item.path) and mark and mark.kwargs.get("action"))
            is_marked = bool(mark and mark.kwargs.get("baseline"))
            if is_marked and subject not in BASELINE:
                subjects = ", ".join(map(repr, BASELINE))
                raise pytest.UsageError(f"{check_id}: baseline=True needs one of the subjects {subjects}")
            baseline = (
                is_marked
                and (bundled or (takes_device and not takes_all and _source_shows_baseline(item, check_id)))
                and self._baseline_tests.setdefault(subject, check_id) == check_id
            )
            item.stash[_INFO] = ItemInfo(
                id=BASELINE[subject] if baseline else check_id,
                id_in_its_file=check_id,
                subject=subject,
                bundled=bundled,
                baseline=baseline,
                device_number=number,
                takes_device=takes_device,
                takes_all=takes_all,
                is_action=is_action,
            )
        return item.stash[_INFO]


def _source_shows_baseline(item: pytest.Item, check_id: str) -> bool:
    """Return whether the mark is written on the test itself. The gate imports nothing to find it."""
    test = defined_in(parse(item.path).body).get(without_parameters(check_id).partition("::")[2])
    return test is not None and test.is_baseline


def name_in_its_file(item: pytest.Item) -> str:
    """Return what follows the file in pytest's node id."""
    places = pytest.Session | pytest.Directory | pytest.File
    return "::".join(node.name for node in item.listchain() if not isinstance(node, places))


class BundledModule(pytest.Module):
    """A bundled test file, collected whatever the user's project calls its tests."""

    def funcnamefilter(self, name: str) -> bool:
        return name.startswith("test_")


def bundled_module(session: pytest.Session, path: Path) -> BundledModule:
    """Return the collector of a bundled file. Given its path, pytest would list every folder above it."""
    root = session.config.rootpath
    nodeid = path.relative_to(root).as_posix() if path.is_relative_to(root) else label(path, FOLDER)
    return BundledModule.from_parent(session, path=path, nodeid=nodeid)

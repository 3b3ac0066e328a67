"""Finds a run's suite, and lays it out in the zip so that it runs there under the same identity.

No spec is loaded, since that would run its own kinds: the record lists the files.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.tomltext import to_toml
from adbgate.history.handoff.members import SUITE, Handoff, HashedFile
from adbgate.model.record import WRITTEN, Record, Suite
from adbgate.reports.origin import Origin
from adbgate.run import bundled, suite
from adbgate.run.folders import UNREADABLE, is_toml
from adbgate.run.loaded import LISTING, home
from adbgate.run.project import CHECKOUT, NO_PROJECT, Project, project_around

MOST_FOLDERS_SEARCHED = 5000
_SETTINGS = " [pytest]"
_INI = "pytest.ini"
_NO_SETTINGS = b"[pytest]\n"


@dataclass(frozen=True)
class _Place:
    """Where the suite may lie."""

    root: Path
    """The folder that the record's labels are relative to."""
    named: list[Path | str]
    """The suite's members, in order. A bundled one is its name."""
    cwd: Path


def add_suite(handoff: Handoff, words: list[str], folder: Path, origin: Origin | None) -> None:
    """Find the run's suite and add its files, or note that it was not found. `words` are those of --suite."""
    record = handoff.record
    files = _own_files(record)
    if not files:
        handoff.suite = [name for name in record.suite.name.split("+") if name in bundled.BUNDLED]
        return
    if words:
        places = [_place_of([suite.locate(word, Path.cwd()) for word in words], Path.cwd())]
    else:
        places = list(_noted_places(origin, folder)) if origin and origin.suite else []
    place = _best(places, files)
    if words and not place:
        raise Refused(visible(f"--suite={words[0]} is not this run's suite: no file of it is as it was then"))
    place = place or _best(list(_nearby_places(record, folder)), files) or next(iter(places), None)
    if place:
        _add_files(handoff, place, files)
    else:
        handoff.notes.append(f"left out: the suite {record.suite.name} was not found; name it with --suite")


def _own_files(record: Record) -> dict[str, str]:
    """Return the hash, by label, of each file that the suite needs and that adbgate does not bring."""
    return {
        label: digest
        for label, digest in record.suite.files.items()
        if not (label in bundled.BY_LABEL or label.endswith(_SETTINGS) or LISTING in label)
        and digest not in (WRITTEN, UNREADABLE)
    }


def _best(places: list[_Place], files: dict[str, str]) -> _Place | None:
    """Return the first of the places where most files are unchanged, if any file is."""

    def unchanged(place: _Place) -> int:
        inside = (label for label in files if not label.startswith(("../", "/")))
        return sum(not HashedFile(place.root / label, files[label]).fault() for label in islice(inside, 100))

    scores = [unchanged(place) for place in places]
    return places[scores.index(max(scores))] if any(scores) else None


def _place_of(paths: list[Path], cwd: Path) -> _Place:
    # A bundled file is known by the end of its path, since the run may have had another installation.
    named = [bundled.BY_LABEL.get("/".join(path.parts[-3:])) or path.resolve() for path in paths]
    own = [path for path in named if isinstance(path, Path)]
    folders = [path.parent if _is_file(path) else path for path in own]
    return _Place(Path(os.path.commonpath(folders or [cwd])), named, cwd)


def _is_file(path: Path) -> bool:
    """Return whether a member of the suite is a file, also if it is gone."""
    return not os.path.isdir(path) and (path.suffix == ".py" or is_toml(path))


def _noted_places(origin: Origin, folder: Path) -> Iterator[_Place]:
    """Yield where the suite was in the run, and where it is if it has moved with the report."""
    for which in (0, -1):
        cwd, *paths = (origin.places(path, folder)[which] for path in (origin.cwd, *origin.suite))
        yield _place_of(paths, cwd)


def _nearby_places(record: Record, folder: Path) -> Iterator[_Place]:
    """Yield the folders near the report and near the user, for a report that has no `.origin.json`."""
    labels = list(dict.fromkeys(map(record.suite.label_of, record.suite.own)))
    starts = dict.fromkeys([Path.cwd(), folder, *folder.parents[:2]])
    below = (
        each for pattern in ("*/", "*/*/") for start in (Path.cwd(), folder) for each in start.glob(pattern)
    )
    for root in (*starts, *islice(below, MOST_FOLDERS_SEARCHED)):
        named: list[Path | str] = [bundled.BY_LABEL.get(label) or _joined(root, label) for label in labels]
        # A suite that was named as a folder is called after it.
        yield _Place(root, [root] if root.name == record.suite.name else named, Path.cwd())


def _joined(root: Path, label: str) -> Path:
    return Path(os.path.normpath(root / label))


def _add_files(handoff: Handoff, place: _Place, files: dict[str, str]) -> None:
    record = handoff.record
    members = [path for path in place.named if isinstance(path, Path)]
    tests = set(map(record.suite.label_of, record.suite.own)) - bundled.BY_LABEL.keys()
    has_tests = any(label.endswith(".py") for label in tests)
    project = _project(members) if has_tests else Project()
    paths = _within_the_project(handoff, files, place, project)

    folders = [place.root, *(path.parent for path in (*paths, *members))]
    # A package is imported by its folder's name, so that folder is kept too.
    folders += [path.parent.parent for path in paths if path.name == "__init__.py"]
    folders += [project.top] if project.top else []
    tops = _tops_of_ids(record.suite, place.root)
    folders += tops
    # Python may open its data by a path from the working folder.
    reads_data = any(path.suffix == ".py" for path in paths) and any(
        path.suffix != ".py" and os.path.relpath(path, place.root) not in tests for path in paths
    )
    from_cwd = reads_data and place.root.is_relative_to(place.cwd)
    top = Path(os.path.commonpath([*folders, place.cwd] if from_cwd else folders))

    def in_zip(path: Path) -> str:
        return (SUITE / path.relative_to(top)).as_posix()

    for path, digest in paths.items():
        handoff.suite_is_whole &= handoff.add(in_zip(path), HashedFile(path, digest))
    if has_tests:
        _add_settings(handoff, project, in_zip(project.top or top))
    # pytest loads no conftest from above an ini file.
    conftests = [path.parent for path in paths if path.name == "conftest.py"]
    marked = {in_zip(one) for one in tops if one == top or set(conftests).isdisjoint(one.parents)}
    _mark_tops(handoff, marked, in_zip(top))
    handoff.suite = [in_zip(member) if isinstance(member, Path) else member for member in place.named]
    if from_cwd and handoff.holds(in_zip(place.cwd)):
        handoff.cwd = in_zip(place.cwd)


def _tops_of_ids(ran: Suite, root: Path) -> set[Path]:
    """Return the projects' tops from which the run's ids name its files."""
    paths = {name: _joined(root, file.label) for name, file in ran.check_files.items() if file.is_from_top}
    tails = {name: Path(name).parts for name in paths}
    return {
        paths[name].parents[len(tail) - 1]
        for name, tail in tails.items()
        if paths[name].parts[-len(tail) :] == tail
    }


def _mark_tops(handoff: Handoff, tops: set[str], outermost: str) -> None:
    """Add the ini files by which the checks keep their ids, wherever the zip is unpacked."""
    ran = handoff.record.suite
    settings = [label.removesuffix(_SETTINGS) for label in ran.files if label.endswith(_SETTINGS)]
    for folder in sorted(tops):
        if not any(f"{folder}/{name}" in handoff.members for name in (*settings, _INI)):
            handoff.add(f"{folder}/{_INI}", _NO_SETTINGS)
    path = f"{outermost}/{_INI}"
    loose = {name: file.label for name, file in ran.check_files.items() if not file.is_from_top}
    # A waiver still fits an id that is its file's label, whatever project the zip lands in.
    is_needed = (loose and path in handoff.members) or any(name != label for name, label in loose.items())
    if is_needed and outermost not in tops and handoff.members.get(path, _NO_SETTINGS) == _NO_SETTINGS:
        handoff.members[path] = NO_PROJECT.encode()


def _within_the_project(
    handoff: Handoff, files: dict[str, str], place: _Place, project: Project
) -> dict[Path, str]:
    """Return the hash of each file that may be packed, by its path, and note the others.

    A spec names its files on purpose. A file that was only seen to be read may be anyone's private one.
    """
    loaded = set(handoff.record.suite.loaded or ())
    checkouts = [folder for folder in place.root.parents if any((folder / x).exists() for x in CHECKOUT)]
    above = [folder.resolve() for folder in (project.top, place.cwd, *checkouts[:1]) if folder]
    tops = [top for top in above if top in place.root.parents and top.parents]
    paths = {}
    for label, digest in files.items():
        path = _joined(place.root, label)
        if os.path.isabs(label):
            why = "which the suite names by an absolute path"
        elif label in loaded and not _is_inside(Path(os.path.realpath(path)), place.root, tops):
            why = "which lies outside the project"
        else:
            paths[path] = digest
            continue
        handoff.notes.append(f"left out: {label}, {why}")
        handoff.suite_is_whole = False
    return paths


def _is_inside(file: Path, root: Path, tops: list[Path]) -> bool:
    """Return whether the file lies in the suite's folder, or in one of the project's above it."""
    # The home folder is no project, even if a run starts there or it is a repository.
    is_private = home() in file.parents
    tops = [top for top in tops if not (is_private and home().is_relative_to(top))]
    return any(folder in file.parents for folder in (root, *tops))


def _project(members: list[Path]) -> Project:
    try:
        return project_around(members)
    except Refused:
        return Project()  # If the run had settings, their absence gets a note.


def _add_settings(handoff: Handoff, project: Project, folder: str) -> None:
    """Add pytest's settings. Even an empty ini file keeps pytest from reading what lies above the zip."""
    name, settings = _INI, {}
    for label, digest in handoff.record.suite.files.items():
        if not label.endswith(_SETTINGS):
            continue
        if project.ini and project.identity() == {label: digest}:
            name, settings = project.ini.name, project.settings
        else:
            handoff.notes.append(
                f"left out: the settings of {label} are missing or have changed since the run"
            )
            handoff.suite_is_whole = False
    path = f"{folder}/{name}"
    if path not in handoff.members:
        handoff.suite_is_whole &= handoff.add(path, settings_as_file(name, settings).encode())


def settings_as_file(name: str, settings: Mapping[str, Any]) -> str:
    """Return the text of the ini file `name` with only pytest's section. The rest may be private."""
    if name == "pyproject.toml":
        return to_toml({"tool": {"pytest": {"ini_options": settings}}})
    if name.endswith(".toml"):
        return to_toml({"pytest": settings})
    values = {key: str(value).replace("\n", "\n    ") for key, value in settings.items()}
    lines = "".join(f"{key} = {value}\n" for key, value in values.items())
    return f"[{'tool:pytest' if name.endswith('.cfg') else 'pytest'}]\n{lines}"

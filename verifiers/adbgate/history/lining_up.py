"""Works out which checks of several runs are one, where their ids differ.

Before 0.3.0 an id started at the common folder of what the run named, and outside a project it has only the
file's name. Either is just the end of a path, so it takes other signs to tell which file is meant.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from adbgate.model.record import Record
from adbgate.reports.origin import load_origin
from adbgate.run.bundled import BY_LABEL

NAMED_BY_TYPED_TEXT = "0.2.0"
"""In its reports, the id of a `type_text` table holds the text."""
TYPING = re.compile("::type_text( |$)")


class RunFile(NamedTuple):
    """What one run tells of one file that holds checks."""

    name: str
    """As its checks' ids have it."""
    label: str
    suite: str
    digest: str
    tail: tuple[str, ...]
    """As much of the end of its path as is known. `.origin.json` may give all of it."""
    is_from_top: bool
    is_old: bool
    """Its name is by the rule from before 0.3.0."""


RunFiles = frozenset[RunFile]


def files_of(record: Record, report: Path | None = None) -> RunFiles:
    """Return the user's files that hold a run's checks. `report` is where the run is stored."""
    suite = record.suite
    names = {check_id.partition("::")[0] for check_id in suite.own} - BY_LABEL.keys()
    is_old = bool(names) and not suite.check_files
    origin = load_origin(report if report.is_dir() else report.parent, record) if is_old and report else None
    files = []
    for name in names:
        label, stored = suite.label_of(name), suite.check_files.get(name)
        is_from_top = bool(stored and stored.is_from_top)
        # A suite that was named as a folder is called after it. A spec may give itself any name.
        is_a_folder = len(names) > 1 or (label.endswith(".py") and label != f"{suite.name}.py")
        path = f"{suite.name}/{label}" if is_a_folder and "+" not in suite.name else label
        path = next((one for one in (origin.suite if origin else ()) if one.endswith(f"/{label}")), path)
        tail = PurePosixPath(name if is_from_top else path).parts
        files.append(RunFile(name, label, suite.name, suite.files.get(label, ""), tail, is_from_top, is_old))
    return frozenset(files)


def line_up(runs: Sequence[RunFiles]) -> dict[RunFiles, dict[str, str]]:
    """Return the names that each run's files go by among all these runs, which come newest first."""
    known: dict[str, set[RunFile]] = defaultdict(set)
    renames = {}
    for files in sorted(dict.fromkeys(runs), key=_vagueness):
        names = renames[files] = _names_among(files, known)
        for file in files:
            if names[file.name] == file.name and not file.is_old:
                known[file.tail[-1]].add(file)
    return renames


def with_typing(names: Mapping[str, str], record: Record) -> Mapping[str, str]:
    """Add to a run's names the present id of each of its tables that was named by the text that it typed."""
    ids, tables = {}, Counter[str]()
    for check_id in record.suite.actions if record.adbgate_version == NAMED_BY_TYPED_TEXT else ():
        file = check_id.partition("::")[0]
        if TYPING.search(check_id):
            tables[file] += 1
            ids[check_id] = renamed(f"{file}::type_text", names) + f" #{tables[file]}" * (tables[file] > 1)
    return {**names, **ids} if ids else names


def renamed(check_id: str, names: Mapping[str, str]) -> str:
    """Return an id under other names: one for all of it, or else one for its file."""
    file, separator, rest = check_id.partition("::")
    return names.get(check_id) or names.get(file, file) + separator + rest


def _vagueness(files: RunFiles) -> tuple[bool, bool]:
    """Return a key by which the runs whose names say most come first, and so give the names."""
    return any(one.is_old for one in files), not all(one.is_from_top for one in files)


def _names_among(files: RunFiles, known: Mapping[str, set[RunFile]]) -> dict[str, str]:
    """Return a name for each file of one run: that of the one known file which fits it best, or its own."""
    claims = []
    for file in files:
        fits = dict(sorted(_fits(file, known.get(file.tail[-1], ())), key=lambda fit: fit[1]))
        best = [name for name, likeness in fits.items() if likeness == max(fits.values())]
        if len(best) == 1:
            claims.append((fits[best[0]], file.name, best[0]))
    owners = {theirs: own for _, own, theirs in sorted(claims)}
    # Two files of one run never get one name.
    names = {file.name: f"./{file.name}" if file.name in owners else file.name for file in files}
    return names | {own: theirs for theirs, own in owners.items()}


def _fits(file: RunFile, others: Iterable[RunFile]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yield the name of each other file that may be this one, with a key that is greatest for the best."""
    for other in others:
        length = min(len(file.tail), len(other.tail))
        shared = length if file.tail[-length:] == other.tail[-length:] else 0
        same_place = (file.suite, file.label) == (other.suite, other.label)
        same_text = file.digest == other.digest
        is_certain = file.is_from_top and other.is_from_top and file.name == other.name
        if file.is_from_top and other.is_from_top:
            # A new pytest.ini moves the top.
            may_be = is_certain or (shared > 0 and same_place and same_text)
        elif file.suite == other.suite:
            lies_elsewhere = not shared and file.tail[0] == "/" and other.is_from_top
            may_be = same_place and (same_text or not lies_elsewhere)
        else:
            may_be = shared > 0 or (file.label == other.label and not other.is_from_top)
        if may_be:
            yield other.name, (is_certain, shared, same_place, same_text)

"""Works out what a file is called in its checks' ids, and finds the file that a pasted id means.

The name is the file's path from the top of its own project, as in pytest's node id. pytest takes one rootdir
from all its arguments and the working folder. Here each file has its own, so that neither changes an id.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import some_of, visible
from adbgate.run import bundled
from adbgate.run.folders import MOST_IN_A_FOLDER, is_generated
from adbgate.run.project import top_of


class FileName(NamedTuple):
    """A file, and the folder from which ids name it."""

    path: Path
    base: Path
    is_from_top: bool
    """`base` is the top of its project."""

    def __str__(self) -> str:
        name = self.path.relative_to(self.base).as_posix()
        return f"./{name}" if name in bundled.BY_LABEL else name


def name_of(file: Path, top_of: Callable[[Path], Path | None] = top_of) -> FileName:
    """Return what a file is called when no other has that name. Outside a project, that is its bare name."""
    real = file.parent.resolve() / file.name
    top = top_of(file.parent)
    # A link that leads out of a project is part of it, as for pytest. Any other is only a second way.
    if top and not real.is_relative_to(top.resolve()):
        return FileName(file, top, True)
    top = top_of(real.parent)
    return FileName(real, top or real.parent, top is not None)


def names_of(files: Iterable[Path], named: Sequence[Path]) -> dict[Path, FileName]:
    """Return a distinct name for each file. Those that would share one are named from their common folder.

    `named` are the paths as the user gave them, and `files` were found from where those lead.
    """
    ways = {path.resolve(): Path(os.path.abspath(path)) for path in named}
    known_top = cache(top_of)
    names = {}
    for file in files:
        start = next(place for place in (file, *file.parents) if place in ways)
        names[file] = name_of(ways[start] / file.relative_to(start), known_top)
    while True:
        sharing = defaultdict(list)
        for file, name in names.items():
            sharing[str(name)].append(file)
        clashes = [group for group in sharing.values() if len({names[file].path for file in group}) > 1]
        if not clashes:
            return names
        for group in clashes:
            base = Path(os.path.commonpath([names[file].base for file in group]))
            names |= {file: FileName(names[file].path, base, False) for file in group}


def with_its_path(word: str, cwd: Path, *, may_change_project: bool = True) -> str:
    """Return a pasted id with the path to its file, if it does not lead there from `cwd`. Other words stay.

    Raises Refused if several files below `cwd` have that name. Once pytest has read its settings, it is too
    late for a file of a project further down: that is `may_change_project`.
    """
    name, is_id, test = word.partition("::")
    if not is_id or os.path.lexists(cwd / name) or name in bundled.BY_LABEL or os.path.isabs(name):
        return word
    top = top_of(cwd)
    files = [top / name] if top and os.path.isfile(top / name) else sorted(_called_below(cwd, name))
    paths = [os.path.relpath(file, cwd) for file in files]
    if paths[1:]:
        raise Refused(visible(f"{word}: several files have that id; name one of {some_of(paths)}"))
    if paths and not may_change_project and top_of(files[0].parent) not in (None, top):
        raise Refused(visible(f"{word}: that id is of another project; name its file as {paths[0]}"))
    return f"./{paths[0]}::{test}" if paths else word


def _called_below(cwd: Path, name: str) -> Iterator[Path]:
    """Yield the files that ids call so. Yield none in a tree that is too large to rule out a second."""
    files: list[Path] = []
    for number, (folder, inner, _) in enumerate(os.walk(cwd)):
        if number > MOST_IN_A_FOLDER:
            return
        inner[:] = [one for one in inner if not (one.startswith(".") or is_generated(Path(folder, one)))]
        files += filter(os.path.isfile, [Path(folder, name)])
    yield from (file for file in files if str(name_of(file)) == name)

"""Follows `include` from a spec to every file that it is made of."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import quote, visible

MOST_FILES = 100


class Source(NamedTuple):
    """One file of a spec, and its text."""

    path: Path
    """The includer's folder, joined with the name as it is written."""
    text: str

    @property
    def shown(self) -> str:
        return os.path.normpath(self.path)

    def document(self) -> dict[str, Any]:
        return _parsed(self)

    def includes(self, other: "Source") -> bool:
        """Return whether its own `include` names the other file."""
        return any(
            os.path.samefile(self.path.parent / name, other.path) for name in names_in(self.document())
        )


@lru_cache(maxsize=MOST_FILES)
def _parsed(source: Source) -> dict[str, Any]:
    return tomlfile.parse(source.text, Path(source.shown))


def sources_of(path: Path) -> tuple[Source, ...]:
    """Return each file of a spec once, after those that it includes. The spec itself is last."""
    done: dict[str, Source] = {}

    def follow(source: Source, way: dict[str, Source]) -> None:
        way = way | {os.path.realpath(source.path): source}
        for name in names_in(source.document()):
            where, file = f"{source.shown}:{_line_of(name, source.text)}: include", source.path.parent / name
            try:
                included = Source(file, tomlfile.read_text(file))
            except Refused as error:
                raise Refused(visible(f"{where}: {error}")) from None
            real = os.path.realpath(file)
            if real in way:
                circle = [each.shown for each in way.values()][list(way).index(real) :]
                raise Refused(f"{where}: {quote(name)} makes a cycle: {' -> '.join([*circle, circle[0]])}")
            if real not in done:
                if len(done) + len(way) >= MOST_FILES:
                    raise Refused(f"{where}: a spec is made of at most {MOST_FILES} files")
                follow(included, way)
        done[os.path.realpath(source.path)] = source

    follow(Source(path, tomlfile.read_text(path)), {})
    return tuple(done.values())


def names_in(document: dict[str, Any]) -> list[str]:
    """Return the files that `include` names. A value of another shape gives none, and is refused later."""
    names = document.get("include")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _line_of(name: str, text: str) -> int:
    """Return the number of the line on which `include` names this file."""
    key = re.search(r"""^[ \t]*["']?include\b""", text, re.MULTILINE)
    start = key.start() if key else 0
    return text.count("\n", 0, max(start, text.find(name, start))) + 1

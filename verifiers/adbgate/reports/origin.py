"""Stores where a run's own files lie on its host, for `adbgate handoff`. No verdict rests on it.

It stands beside the record and not in it, so that a report holds no path of the host and keeps its format.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import read_at_most, sha256_of
from adbgate._util.writing import replace_files
from adbgate.lab.options import profiles_in
from adbgate.model.record import Record
from adbgate.run import bundled

ORIGIN = ".origin.json"
"""Hidden, so that it never counts among the files of a suite that holds its own reports."""
FORMAT_VERSION = 1
_LARGEST = 2**20
_MOST_PROFILES = 32


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The content of `.origin.json`. Every path is absolute."""

    format_version: int = FORMAT_VERSION
    run_id: str
    folder: str
    """The report's own, which shows how far the project has been moved since."""
    cwd: str
    suite: list[str] = field(default_factory=list)
    """The files and folders that were named. A bundled suite is its file."""
    recording: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the file that was recorded or replayed, by its path."""
    profiles: dict[str, str] = field(default_factory=dict)
    """The same for each fake's profile, and for each file that those extend."""

    def places(self, path: str, folder: Path) -> list[Path]:
        """Return where `path` was, and where it is if it has moved with the report, now in `folder`."""
        moved = os.path.join(folder, os.path.relpath(path, self.folder))
        return list(dict.fromkeys(Path(os.path.normpath(place)) for place in (path, moved)))


def save_origin(folder: Path, record: Record, suite: Sequence[str], recording: Path | None) -> None:
    """Write `.origin.json` beside the reports, if the run has files of its own.

    This never fails a run: without the file, `adbgate handoff` says what it cannot find.
    """
    with suppress(OSError, ValueError, Refused):
        (folder / ORIGIN).unlink(missing_ok=True)
        recording = recording or (Path(record.options.replay) if record.options.replay else None)
        fakes = profiles_in(record.options.fake_device or "") if record.source == "fake" else []
        profiles = [file for fake in fakes for file in _profile_files(fake)]
        origin = Origin(
            run_id=record.run_id,
            folder=str(folder.resolve()),
            cwd=os.getcwd(),
            suite=list(suite),
            recording={str(recording.resolve()): sha256_of(recording)} if recording else {},
            profiles={os.path.abspath(file): sha256_of(file) for file in profiles},
        )
        own = [path for path in suite if not Path(path).is_relative_to(bundled.FOLDER)]
        if own or origin.recording or origin.profiles:
            replace_files(folder, {ORIGIN: json.dumps(asdict(origin), indent=1) + "\n"})


def load_origin(folder: Path, record: Record) -> Origin | None:
    """Return the folder's origin, or None if it holds none that is whole and of this run."""
    from pydantic import TypeAdapter

    try:
        origin = TypeAdapter(Origin).validate_python(json.loads(read_at_most(folder / ORIGIN, _LARGEST)))
    except (OSError, ValueError, RecursionError):
        return None
    paths = [origin.folder, origin.cwd, *origin.suite, *origin.recording, *origin.profiles]
    plain = all(path == os.path.abspath(path) and "\0" not in path for path in paths)
    return (
        origin
        if plain and (origin.format_version, origin.run_id) == (FORMAT_VERSION, record.run_id)
        else None
    )


def _profile_files(name: str) -> Iterator[Path]:
    """Yield a profile's file and those that it extends. A name without .toml is a bundled profile."""
    folder = Path()
    for _ in range(_MOST_PROFILES):
        if not name.lower().endswith(".toml"):
            return
        from adbgate._util import tomlfile

        file = folder / name
        yield file
        folder, name = file.parent, str(tomlfile.parse(tomlfile.read_text(file), file).get("extends"))

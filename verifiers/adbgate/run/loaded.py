"""The part of a suite's identity that a run loaded: which files count, and how the gate finds them again."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from adbgate.model.record import CHANGED, WRITTEN, Suite
from adbgate.run.folders import (
    UNREADABLE,
    hash_of_data,
    hash_of_names,
    is_generated,
    is_recording,
    names_matching,
)

LISTING = "//"
"""In the label of a folder's listing, it parts the folder from the pattern: `cases//*.json`."""

_OF_THE_HOST = "bin dev etc lib lib64 nix run sbin snap tmp usr var Library System private/etc private/var"
_CACHES = (".git", ".hypothesis", ".pytest_cache", ".egg-info", ".dist-info")


def label_of(path: Path, root: Path) -> str | None:
    """Return what a report calls a loaded file, or None if it is no part of any suite.

    The label is relative to the suite's `root` if the two seem to lie in one checkout, and else absolute.
    """
    path = _as_reached_from(root, path)
    shared = Path(os.path.commonpath([path, root]))
    is_the_hosts = bool(_host_folders(path) - {root, *shared.parents})
    if path.suffix != ".py" and (is_the_hosts or _is_generated_below(shared, path) or is_recording(path)):
        return None
    is_far = (
        is_the_hosts or not shared.parents or (home() in path.parents and not root.is_relative_to(home()))
    )
    if not is_far:
        return os.path.relpath(path, root)
    from adbgate._util.credentials import is_credential_file

    # A report is passed on, and a short secret can be guessed from its hash.
    return None if path.suffix != ".py" and is_credential_file(path.name, b"") else str(path)


def hash_again(label: str, root: Path) -> str:
    """Return what a run would note for this label now."""
    name, is_listing, pattern = label.partition(LISTING)
    path = Path(os.path.normpath(root / name))
    if not is_listing:
        return hash_of_data(path)
    try:
        names = names_matching(path, pattern)
    except (OSError, ValueError, NotImplementedError):
        names = None
    return UNREADABLE if names is None else hash_of_names(names)


def with_loaded(suite: Suite, readings: Iterable[tuple[str, str]]) -> Suite:
    """Add to a suite's listing the labels and hashes that its processes have noted, in any order."""
    files, written = dict(suite.files), set()
    for label, digest in sorted(readings):
        if digest == WRITTEN:
            written.add(label)
        elif files.setdefault(label, digest) != digest:
            files[label] = CHANGED
    files = {label: digest for label, digest in files.items() if label in suite.files or label not in written}
    return replace(suite, files=files, loaded=[label for label in files if label not in suite.files])


def differ(one: Suite, other: Suite) -> bool:
    """Return whether two runs had other files. That only one of them loaded a file is no difference."""
    loaded_by_one = (one.files.keys() ^ other.files.keys()) & {*(one.loaded or ()), *(other.loaded or ())}
    return any(label not in loaded_by_one for label, _ in one.files.items() ^ other.files.items())


def _as_reached_from(root: Path, path: Path) -> Path:
    """Resolve the links that lead to the suite. Those beyond it stay, so that the gate follows them anew."""
    for folder in (path, *path.parents):
        real = Path(os.path.realpath(folder))
        if root.is_relative_to(real):
            return real / path.relative_to(folder)
    return path


def _host_folders(path: Path) -> set[Path]:
    """Return the folders around the path that are the host's: the system's, and the home's hidden ones."""
    names = {
        *(f"/{name}" for name in _OF_THE_HOST.split()),
        os.path.realpath(os.environ.get("TMPDIR") or "/tmp"),
    }
    return {
        folder
        for folder in (path, *path.parents)
        if str(folder) in names or (folder.name.startswith(".") and folder.parent == home())
    }


def home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _is_generated_below(top: Path, path: Path) -> bool:
    below = takewhile(lambda part: part != top, (path, *path.parents))
    return any(is_generated(part) or part.name.endswith(_CACHES) or _is_pytests_cache(part) for part in below)


def _is_pytests_cache(folder: Path) -> bool:
    """Return whether it is `cache_dir`, by any name. The tag alone also marks the outputs of a build."""
    return all(os.path.exists(folder / name) for name in ("CACHEDIR.TAG", "v"))

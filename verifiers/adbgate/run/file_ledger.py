"""Keeps which files a run has read and written, and tells the suite's inputs from its outputs."""

import os
import sysconfig
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from adbgate.run.folders import hash_of_data, hash_of_names, names_matching

RUNNER = frozenset({"adbgate", "adbgate_cli", "adbgate_fake", "pytest_adbgate", "pluggy"})
"""What these open is their own business. pluggy stands for pytest, all of which runs in its hooks."""
_NO_FILES = ("/proc/", "/sys/", "/dev/fd/")
_CLOCK_TICK_NS = 20_000_000
"""A file's time comes from a coarser clock than ours."""

How = Literal["read", "named"]
"""`named` is for a file that code which cannot be watched may have read, or may write."""
_Stamp = tuple[int, int, int, int] | None


@dataclass(frozen=True)
class Input:
    """A file that the run read, or a folder that it listed."""

    path: Path
    digest: str
    how: How = "read"
    pattern: str = ""
    """For a folder: which of its names were asked for."""


class FileLedger:
    """Hashes each input as it is noted. `FileWatcher` does the noting."""

    def __init__(self) -> None:
        self.news: deque[Input] = deque()
        self.suite_root: Path | None = None
        """Its files count even if it lies among the installed packages."""
        self._installed = _installed_folders()
        self._read: dict[Path, tuple[_Stamp, str]] = {}
        """For each file: its stamp when it was last read, and its hash when it was first read."""
        self._listed: dict[tuple[Path, str], list[str]] = {}
        self._before_writing: dict[Path, _Stamp] = {}
        self._maybe_outputs: set[Path] = set()
        """Files that were missing, or only named. Another process may yet write them."""
        self._first_process_ns: int | None = None

    def has_read(self, file: Path) -> bool:
        return file in self._read

    def is_installed(self, path: Path | str) -> bool:
        """Return whether the path belongs to Python, to an installed package or to adbgate."""
        root = self.suite_root
        if root and self._is_installed(root) and str(path).startswith(f"{root}/"):
            return False
        return self._is_installed(path) or self._is_installed(os.path.realpath(path))

    def _is_installed(self, path: Path | str) -> bool:
        text = f"{path}/"
        return text.startswith(self._installed) or "/site-packages/" in text or "/dist-packages/" in text

    def note_read(self, file: Path, how: How = "read") -> None:
        """Hash the file as it is now, unless that is done or the run has written it."""
        if self.is_installed(file) or os.path.realpath(file).startswith(_NO_FILES):
            return
        stamp = _stamp(file)
        if (stamp and not file.is_file()) or (how == "named" and file in self._read):
            return
        # A file that was read before it was written stays an input until `outputs` has seen the end.
        if (file not in self._read or file in self._maybe_outputs) and self._is_output(file):
            return
        if how == "read" and stamp:
            self._maybe_outputs.discard(file)
        elif file not in self._read:
            self._maybe_outputs.add(file)
        last_stamp, first_digest = self._read.get(file, (None, ""))
        if not first_digest or stamp != last_stamp:
            digest = hash_of_data(file)
            self._read[file] = stamp, first_digest or digest
            self.news.append(Input(file, digest, how))

    def lacks_listing(self, folder: Path, pattern: str) -> bool:
        """Return whether these names of a folder may be an input, and are not yet noted."""
        return not ((folder, pattern) in self._listed or self.is_installed(folder))

    def note_listing(self, folder: Path, pattern: str) -> None:
        """Hash the names in a folder that match, unless the run has written one of them."""
        names = None if f"{folder}/".startswith(_NO_FILES) else names_matching(folder, pattern)
        if names is not None and not any(self._is_output(folder / name) for name in names):
            self._listed[folder, pattern] = names
            self.news.append(Input(folder, hash_of_names(names), pattern=pattern))

    def note_process(self) -> None:
        """Note that the suite has started a process. A file that is newer may be its output."""
        self._first_process_ns = self._first_process_ns or _now_ns()

    def outputs(self) -> Iterator[Input]:
        """Yield the files that the run has written, and the listings that show one. They have no digest."""
        for file in {*self._before_writing.copy(), *self._read.copy()}:
            _, first_digest = self._read.get(file, (None, ""))
            if file in self._maybe_outputs:
                is_output = self._is_output(file)
            elif first_digest:
                # Code that ran stays an input, as does data that was written back as it was.
                is_output = self._was_written(file) and file.suffix != ".py"
                is_output = is_output and hash_of_data(file) != first_digest
            else:
                is_output = self._was_written(file)
            if is_output:
                yield Input(file, "")
        for (folder, pattern), earlier in self._listed.copy().items():
            names = {*earlier, *(names_matching(folder, pattern) or ())}
            if any(self._is_output(folder / name) for name in names):
                yield Input(folder, "", pattern=pattern)

    def note_write(self, path: Any, folder_descriptor: int = -1) -> None:
        """Keep the file's stamp from before this process first writes it. The write may yet fail."""
        if folder_descriptor == -1:
            real = Path(os.path.realpath(os.fsdecode(path)))
            self._before_writing.setdefault(real, _stamp(real))

    def _was_written(self, file: Path) -> bool:
        """Return whether this process has changed the file, or made a folder that holds it."""
        real = Path(os.path.realpath(file))
        if real in self._before_writing and self._before_writing[real] != _stamp(real):
            return True
        return any(self._before_writing.get(folder, ()) is None for folder in real.parents)

    def _is_output(self, file: Path) -> bool:
        """Return whether this process has written the file, or one that the suite started may have."""
        with suppress(OSError):
            since = self._first_process_ns
            if since and since - _CLOCK_TICK_NS <= file.stat().st_mtime_ns <= _now_ns():
                return True
        return self._was_written(file)


def _installed_folders() -> tuple[str, ...]:
    """Return the folders of the standard library, of the packages beside pytest, and of adbgate."""
    folders = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    # `pip install --target` makes no site-packages.
    folders += [os.path.dirname(folder) for folder in _folders_of("pytest")]
    folders += [folder for package in RUNNER for folder in _folders_of(package)]
    return tuple({f"{way(folder)}/" for folder in folders for way in (os.path.abspath, os.path.realpath)})


def _folders_of(package: str) -> list[str]:
    found = find_spec(package)
    return list(found.submodule_search_locations or ()) if found else []


def absolute(path: Any) -> Path:
    """Return the path without `..`, and with its links, as far as that leads to the same file."""
    text = os.fsdecode(path)
    # This is asked of every loaded module, and making a Path is most of the cost.
    before, dots, after = (str(Path(text).absolute()) if ".." in text else text).rpartition("/../")
    return Path(os.path.abspath(os.path.join(os.path.realpath(before + dots), after) if dots else after))


def _stamp(path: Path) -> _Stamp:
    """Return what changes whenever the file does, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _now_ns() -> int:
    return time.clock_gettime_ns(time.CLOCK_REALTIME)  # A test may have frozen `time.time`.

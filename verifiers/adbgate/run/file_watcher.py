"""Notes, from Python's audit events, which files the suite's code reads, and keeps its bytecode fresh."""

import os
import re
import sys
import sysconfig
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product, takewhile
from pathlib import Path
from types import FrameType
from typing import Any, Literal

from adbgate._util.stored import HOST_FILE_EVENT
from adbgate.run.folders import hash_of_data, hash_of_names, names_matching

_RUNNER = frozenset({"adbgate", "adbgate_cli", "adbgate_fake", "pytest_adbgate", "pluggy"})
"""What these open is their own business. pluggy stands for pytest, all of which runs in its hooks."""
_ON_BEHALF = sys.stdlib_module_names | {"_pytest", "iniconfig"}
"""These open files for whoever called them."""
_LOADERS = {"importlib", "zipimport", "runpy", "_pytest"}
_NO_FILES = ("/proc/", "/sys/", "/dev/fd/")
_BETWEEN_WORDS = re.compile(r"""[\s"'`;&|<>()=,@]+""")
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


class FileWatcher:
    """Notes inputs as they are read, from any thread."""

    def __init__(self) -> None:
        self.news: deque[Input] = deque()
        self.unseen_code: deque[Path] = deque()
        """Python files that have started a process, or were given to one. Only their source tells more."""
        self.code: set[Path] = set()
        """The Python files that were read in order to run. Any other that the suite opens is data."""
        self.suite_root: Path | None = None
        """Its files count even if it lies among the installed packages."""
        self.earlier_modules = frozenset(sys.modules)
        """The names of those that were imported before the watching began."""
        self._installed = _installed_folders()
        self._busy = threading.local()
        self._read: dict[Path, tuple[_Stamp, str]] = {}
        """For each file: its stamp when it was last read, and its hash when it was first read."""
        self._listed: dict[tuple[Path, str], list[str]] = {}
        self._before_writing: dict[Path, _Stamp] = {}
        self._maybe_outputs: set[Path] = set()
        """Files that were missing, or only named. Another process may yet write them."""
        self._first_process_ns: int | None = None
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "import": lambda caller, name, file, *_: self._on_load(caller, file),
            "ctypes.dlopen": self._on_load,
            "sqlite3.connect": self._on_command,
            HOST_FILE_EVENT: lambda _, file: self.note_read(absolute(file)),
            "os.mkdir": lambda _, path, mode, folder: self._note_write(path, folder),
            "os.remove": lambda _, path, folder: self._note_write(path, folder),
            "os.rename": lambda _, old, new, old_folder, folder: self._note_write(new, folder),
            "os.listdir": self._on_listdir,
            "os.scandir": self._on_listdir,
            "glob.glob/2": lambda caller, pattern, deep, root, _: self._on_glob(caller, root or ".", pattern),
            "pathlib.Path.glob": self._on_glob,
            "pathlib.Path.rglob": lambda caller, root, pattern: self._on_glob(caller, root, f"**/{pattern}"),
            "os.fork": self._on_command,
            "os.system": self._on_command,
            "os.posix_spawn": lambda caller, program, words, env: self._on_command(caller, words),
            "subprocess.Popen": lambda caller, program, words, cwd, env: self._on_command(caller, words, cwd),
        }

    def hook(self, event: str, args: tuple[Any, ...]) -> None:
        """Handle one audit event. Only the refusal of cached bytecode ever reaches the caller."""
        if event not in self._handlers or getattr(self._busy, "is_set", False):
            return
        try:
            with self.paused():
                self._handlers[event](sys._getframe().f_back, *args)
        except _NoBytecode:
            raise
        except (OSError, TypeError, ValueError, KeyError, NotImplementedError):
            pass  # A descriptor, or an argument that the call itself will reject.

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Ignore what this thread does inside the block."""
        self._busy.is_set = True
        try:
            yield
        finally:
            self._busy.is_set = False

    def stop(self) -> None:
        self._handlers = {}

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

    def note_presence(self, folder: Path, pattern: str) -> None:
        """Note which files there are of this name or pattern, whatever they hold."""
        with self.paused(), suppress(OSError, ValueError):
            self._on_glob(None, folder, pattern)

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

    def _on_open(self, caller: FrameType | None, path: Any, mode: object, flags: int) -> None:
        """Note a write or a read, or refuse an import the cached bytecode of the user's code."""
        file = absolute(path)
        if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
            self._note_write(file)
        if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
            return
        is_import = _module_of(caller) in ("importlib._bootstrap_external", "zipimport")
        source_folder = _folder_of_source(file) if file.suffix == ".pyc" else None
        if source_folder:
            if is_import and not self.is_installed(source_folder):
                raise _NoBytecode
        elif file.suffix == ".py" and _is_loading(caller):
            self.code.add(file)
            self.note_read(file)
        elif is_import or self._is_for_the_suite(caller):
            self.note_read(file)

    def _on_load(self, caller: FrameType | None, library: Any) -> None:
        """Note a compiled library, which C code opens."""
        if library and os.path.isfile(library):
            self.note_read(absolute(library))

    def _on_listdir(self, caller: FrameType | None, folder: Any) -> None:
        package = _module_of(caller).partition(".")[0]
        # A glob lists folders too, but has an event of its own that says which names it wants.
        in_glob = package in ("glob", "pathlib") and caller and caller.f_code.co_name != "iterdir"
        if not (in_glob or package == "importlib"):
            self._on_glob(caller, folder or ".", "*")

    def _on_glob(self, caller: FrameType | None, root: Any, pattern: Any) -> None:
        parts = Path(os.fsdecode(pattern)).parts
        fixed = next((n for n, part in enumerate(parts) if re.search(r"[*?[]", part)), len(parts) - 1)
        folder, pattern = absolute(Path(os.fsdecode(root), *parts[:fixed])), "/".join(parts[fixed:])
        if (
            (folder, pattern) in self._listed
            or self.is_installed(folder)
            or not self._is_for_the_suite(caller)
        ):
            return
        names = None if f"{folder}/".startswith(_NO_FILES) else names_matching(folder, pattern)
        if names is not None and not any(self._is_output(folder / name) for name in names):
            self._listed[folder, pattern] = names
            self.news.append(Input(folder, hash_of_names(names), pattern=pattern))

    def _on_command(self, caller: FrameType | None, words: Any = (), cwd: Any = None) -> None:
        """Note the files that a command names, and the code that runs it. What it opens cannot be seen."""
        if not self._is_for_the_suite(caller):
            return
        words = [words] if isinstance(words, str | bytes | os.PathLike) else words
        texts = {part for word in map(os.fsdecode, words) for part in (word, *_BETWEEN_WORDS.split(word))}
        for folder, text in product({cwd or ".", self.suite_root or "."}, texts):
            file = absolute(os.path.join(os.fsdecode(folder), text))
            if os.path.isfile(file):
                self.note_read(file, "named")
                if file.suffix == ".py":
                    self.unseen_code.append(file)
        # Plugins start processes too, such as `uname`. Only one of the suite's own may write its outputs.
        for frame in _frames_from(caller):
            code = absolute(frame.f_code.co_filename)
            if self.has_read(code):
                self.unseen_code.append(code)
                self._first_process_ns = self._first_process_ns or _now_ns()

    def _is_for_the_suite(self, caller: FrameType | None) -> bool:
        """Return False for a call that adbgate or pytest makes for its own ends."""
        for frame in _frames_from(caller):
            # A suite's module may have any name: with importlib, pytest calls one `platform.test_a`.
            if self.has_read(absolute(frame.f_code.co_filename)):
                return True
            package = _module_of(frame).partition(".")[0]
            if package not in _ON_BEHALF:
                return package not in _RUNNER
        return True  # A thread that was given a function of the standard library, such as `Path.read_text`.

    def _note_write(self, path: Any, folder_descriptor: int = -1) -> None:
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


class _NoBytecode(OSError):
    """Makes an import compile the source. Python checks cached bytecode only by the source's size and time.

    pytest's own cache, of test files and conftests, goes by a hash of the source.
    """


def _is_loading(caller: FrameType | None) -> bool:
    """Return whether it is an import or pytest that opens a file, if only through the standard library."""
    packages = (_module_of(frame).partition(".")[0] for frame in _frames_from(caller))
    return not _LOADERS.isdisjoint(takewhile(_ON_BEHALF.__contains__, packages))


def _frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _module_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def _installed_folders() -> tuple[str, ...]:
    """Return the folders of the standard library, of the packages beside pytest, and of adbgate."""
    folders = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    # `pip install --target` makes no site-packages.
    folders += [os.path.dirname(folder) for folder in _folders_of("pytest")]
    folders += [folder for package in _RUNNER for folder in _folders_of(package)]
    return tuple({f"{way(folder)}/" for folder in folders for way in (os.path.abspath, os.path.realpath)})


def _folders_of(package: str) -> list[str]:
    found = find_spec(package)
    return list(found.submodule_search_locations or ()) if found else []


def _folder_of_source(bytecode: Path) -> Path | None:
    """Return the folder of the source that this file caches, or None if it is no cache."""
    prefix = absolute(sys.pycache_prefix) if sys.pycache_prefix else None
    if prefix and prefix in bytecode.parents:
        return "/" / bytecode.parent.relative_to(prefix)
    return bytecode.parent.parent if bytecode.parent.name == "__pycache__" else None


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

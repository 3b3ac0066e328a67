"""Notes, from Python's audit events, which files the suite's code reads, and keeps its bytecode fresh."""

import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import product, takewhile
from pathlib import Path
from types import FrameType
from typing import Any

from adbgate._util.stored import HOST_FILE_EVENT
from adbgate.run.file_ledger import RUNNER, FileLedger, absolute

_ON_BEHALF = sys.stdlib_module_names | {"_pytest", "iniconfig"}
"""These open files for whoever called them."""
_FOR_THEIR_OWN_ENDS = RUNNER | {"coverage", "pytest_cov"}
"""coverage.py reads its settings and every file that it measures, and none of that changes a check."""
_LOADERS = {"importlib", "zipimport", "runpy", "_pytest"}
_BETWEEN_WORDS = re.compile(r"""[\s"'`;&|<>()=,@]+""")


class FileWatcher:
    """Tells its ledger what the suite does with files, from any thread."""

    def __init__(self) -> None:
        self.ledger = FileLedger()
        self.unseen_code: deque[Path] = deque()
        """Python files that have started a process, or were given to one. Only their source tells more."""
        self.code: set[Path] = set()
        """The Python files that were read in order to run. Any other that the suite opens is data."""
        self.earlier_modules = frozenset(sys.modules)
        """The names of those that were imported before the watching began."""
        self._busy = threading.local()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "import": lambda caller, name, file, *_: self._on_load(caller, file),
            "ctypes.dlopen": self._on_load,
            "sqlite3.connect": self._on_command,
            HOST_FILE_EVENT: lambda _, file: self.ledger.note_read(absolute(file)),
            "os.mkdir": lambda _, path, mode, folder: self.ledger.note_write(path, folder),
            "os.remove": lambda _, path, folder: self.ledger.note_write(path, folder),
            "os.rename": lambda _, old, new, old_folder, folder: self.ledger.note_write(new, folder),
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

    def note_presence(self, folder: Path, pattern: str) -> None:
        """Note which files there are of this name or pattern, whatever they hold."""
        with self.paused(), suppress(OSError, ValueError):
            self._on_glob(None, folder, pattern)

    def _on_open(self, caller: FrameType | None, path: Any, mode: object, flags: int) -> None:
        """Note a write or a read, or refuse an import the cached bytecode of the user's code."""
        file = absolute(path)
        if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
            self.ledger.note_write(file)
        if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
            return
        is_import = _module_of(caller) in ("importlib._bootstrap_external", "zipimport")
        source_folder = _folder_of_source(file) if file.suffix == ".pyc" else None
        if source_folder:
            if is_import and not self.ledger.is_installed(source_folder):
                raise _NoBytecode
        elif file.suffix == ".py" and _is_loading(caller):
            self.code.add(file)
            self.ledger.note_read(file)
        elif is_import or self._is_for_the_suite(caller):
            self.ledger.note_read(file)

    def _on_load(self, caller: FrameType | None, library: Any) -> None:
        """Note a compiled library, which C code opens."""
        if library and os.path.isfile(library):
            self.ledger.note_read(absolute(library))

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
        if self.ledger.lacks_listing(folder, pattern) and self._is_for_the_suite(caller):
            self.ledger.note_listing(folder, pattern)

    def _on_command(self, caller: FrameType | None, words: Any = (), cwd: Any = None) -> None:
        """Note the files that a command names, and the code that runs it. What it opens cannot be seen."""
        if not self._is_for_the_suite(caller):
            return
        words = [words] if isinstance(words, str | bytes | os.PathLike) else words
        texts = {part for word in map(os.fsdecode, words) for part in (word, *_BETWEEN_WORDS.split(word))}
        for folder, text in product({cwd or ".", self.ledger.suite_root or "."}, texts):
            file = absolute(os.path.join(os.fsdecode(folder), text))
            if os.path.isfile(file):
                self.ledger.note_read(file, "named")
                if file.suffix == ".py":
                    self.unseen_code.append(file)
        # Plugins start processes too, such as `uname`. Only one of the suite's own may write its outputs.
        for frame in _frames_from(caller):
            code = absolute(frame.f_code.co_filename)
            if self.ledger.has_read(code):
                self.unseen_code.append(code)
                self.ledger.note_process()

    def _is_for_the_suite(self, caller: FrameType | None) -> bool:
        """Return False for a call that adbgate or pytest makes for its own ends."""
        for frame in _frames_from(caller):
            # A suite's module may have any name: with importlib, pytest calls one `platform.test_a`.
            if self.ledger.has_read(absolute(frame.f_code.co_filename)):
                return True
            package = _module_of(frame).partition(".")[0]
            if package not in _ON_BEHALF:
                return package not in _FOR_THEIR_OWN_ENDS
        return True  # A thread that was given a function of the standard library, such as `Path.read_text`.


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


def _folder_of_source(bytecode: Path) -> Path | None:
    """Return the folder of the source that this file caches, or None if it is no cache."""
    prefix = absolute(sys.pycache_prefix) if sys.pycache_prefix else None
    if prefix and prefix in bytecode.parents:
        return "/" / bytecode.parent.relative_to(prefix)
    return bytecode.parent.parent if bytecode.parent.name == "__pycache__" else None

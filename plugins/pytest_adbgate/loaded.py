"""Reports the files that the suite's code has loaded, and the lines in that code that check nothing."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from itertools import product
from pathlib import Path
from types import ModuleType
from warnings import WarningMessage

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import WRITTEN
from adbgate.model.run_fault import run_fault
from adbgate.run import watching
from adbgate.run.file_ledger import Input, absolute
from adbgate.run.folders import UNREADABLE
from adbgate.run.loaded import LISTING, label_of
from adbgate.run.source_inputs import SourceInputs, tested_for
from adbgate.run.source_tests import lost_checks, parse
from adbgate.run.suite import SuiteFiles, label
from adbgate.session.events import Emit, Loaded

_OF_THE_INTERPRETER = ("__main__", "__mp_main__", "sitecustomize", "usercustomize")


class LoadedFiles:
    """A pytest plugin that sends what the watcher has seen: after collection, and after each test."""

    def __init__(self, files: SuiteFiles, emit: Emit) -> None:
        self._code: dict[str, Path] = {}
        """The suite's Python files so far, listed or loaded, by label."""
        self._searched: set[Path] = set()
        self._files = files
        self._top = files.root
        """The suite's folder or, if it holds that, the project's or the working folder."""
        self._import_folders = [folder.resolve() for folder in files.project.import_folders()]
        self._emit = emit
        self._watcher = watching.start()
        self._ledger = self._watcher.ledger

    def begin(self, config: pytest.Config) -> list[Path]:
        """Send what collection has loaded, and register for the rest. Return the Python files so far."""
        config.pluginmanager.register(self, "adbgate-loaded")
        root, cwd = self._files.root, config.invocation_params.dir
        self._top = min(
            folder for folder in (root, *root.parents) if folder in (root, self._files.project.top, cwd)
        )
        for file, module in list(self._unwatched_modules()):
            with self._watcher.paused():
                is_stale = _drop_stale_bytecode(module)
                self._watcher.code.add(file)
                self._ledger.note_read(file)
            if is_stale:
                why = "ran from outdated bytecode, since it was imported before adbgate's plugin: run again"
                self._emit(run_fault(label(file, root), why, Cause.NOT_COLLECTED))
            self._note_what_source_names(file, self._top)
        for file in self._files.code:
            self._add_code(file, label(file, root))
        self._send_news()
        return list(self._code.values())

    def pytest_runtest_logfinish(self) -> None:
        """Send what the test has loaded, so that a run which is killed later has not lost it."""
        self._send_news()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """Send the rest, and which files have turned out to be outputs."""
        self._send_news()
        outputs = filter(None, map(self._label, self._ledger.outputs()))
        self._emit(Loaded(tuple((name, WRITTEN) for name in outputs)))
        watching.stop()

    def pytest_warning_recorded(self, warning_message: WarningMessage) -> None:
        """Report a coroutine that was never awaited. Python's warning has it as its source."""
        file, coroutine = Path(warning_message.filename), warning_message.source
        if inspect.iscoroutine(coroutine) and self._ledger.has_read(file):
            place = f"{label_of(file, self._files.root)}:{warning_message.lineno}"
            why = f"has a call that did not run: {warning_message.message}"
            self._emit(run_fault(place, why, Cause.NOT_COLLECTED))

    def _send_news(self) -> None:
        while self._watcher.unseen_code:
            self._note_what_source_names(self._watcher.unseen_code.popleft(), self._files.root)
        readings = []
        while self._ledger.news:
            found = self._ledger.news.popleft()
            name = self._label(found)
            if name is None:
                continue
            readings.append((name, found.digest))
            if found.path in self._watcher.code or (found.path.suffix, found.how) == (".py", "named"):
                self._add_code(found.path, name)
        if readings:
            self._emit(Loaded(tuple(readings)))

    def _label(self, found: Input) -> str | None:
        """Return the input's label, or None if it is no part of the suite."""
        root, real = self._files.root, Path(os.path.realpath(found.path))
        name = label_of(found.path, root)
        if name is None and real.is_relative_to(root):
            name = label_of(real, root)  # A link in `tmp_path` may lead back into the suite.
        # Far from the suite, only a file that was really read counts: a command there names the host's tools.
        was_read = found.how == "read" and not found.pattern and found.digest != UNREADABLE
        if name is None or (os.path.isabs(name) and not was_read):
            return None
        return name + LISTING + found.pattern if found.pattern else name

    def _add_code(self, file: Path, name: str) -> None:
        """Report the lines of a Python file that check nothing, and note the files that it tests for."""
        if name in self._code:
            return
        self._code[name], tree = file, parse(file)
        for line, why in lost_checks(tree):
            self._emit(run_fault(f"{name}:{line}", why, Cause.NOT_COLLECTED))
        folders = {file.parent, self._files.root, self._top, *self._import_folders}
        for folder, pattern in product(folders, tested_for(tree)):
            self._watcher.note_presence(folder, pattern)

    def _unwatched_modules(self) -> Iterator[tuple[Path, ModuleType]]:
        """Yield the modules that ran before the watcher began, such as a conftest that loads the plugin."""
        for name, module in sys.modules.copy().items():
            if type(module) is ModuleType:
                source = vars(module).get("__file__")
            else:  # This is slow, but asking a lazy module for an attribute would load it.
                source = inspect.getattr_static(module, "__file__", None)
            if not isinstance(source, str) or name in _OF_THE_INTERPRETER:
                continue
            if not self._ledger.is_installed(os.path.abspath(source)):
                file = absolute(source)
                is_unseen = name in self._watcher.earlier_modules or not self._ledger.has_read(file)
                if is_unseen and file.is_file():
                    yield file, module

    def _note_what_source_names(self, file: Path, root: Path) -> None:
        """Take the files under `root` that this code names, since what it reads could not be watched."""
        if file in self._searched:
            return
        inputs = SourceInputs(root, [file.parent, *self._import_folders], skip_messages=True)
        with self._watcher.paused():
            inputs.add_code([file])
            self._searched.update(inputs.code)
            for named in {*inputs.code, *inputs.data()}:
                self._ledger.note_read(named, "named")


def _drop_stale_bytecode(module: ModuleType) -> bool:
    """Return whether a module's cached bytecode is not that of its source, and if so delete it."""
    loader = getattr(module, "__loader__", None)
    if not isinstance(loader, SourceFileLoader):
        return False
    with suppress(OSError, ImportError, SyntaxError, ValueError, EOFError):
        if loader.get_code(loader.name) != loader.source_to_code(loader.get_data(loader.path), loader.path):
            with suppress(OSError):
                os.remove(cache_from_source(loader.path))
            return True
    return False

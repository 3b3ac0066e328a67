"""Reports the files that the suite's code has loaded, and the lines in that code that check nothing."""

import inspect
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from warnings import WarningMessage

import pytest

from adbgate.lab import options
from adbgate.model.cause import Cause
from adbgate.model.record import WRITTEN
from adbgate.run import watching
from adbgate.run.folders import UNREADABLE
from adbgate.run.loaded import LISTING, label_of
from adbgate.run.source_inputs import SourceInputs
from adbgate.run.source_tests import lost_checks, parse
from adbgate.run.suite import SuiteFiles, label
from adbgate.session.events import Emit, Loaded, run_fault

_OF_THE_INTERPRETER = ("__main__", "__mp_main__", "sitecustomize", "usercustomize")


def watch_if_there_is_a_target(given: Namespace) -> None:
    """Watch before conftests load. A run with no target is no verification, and is left alone."""
    if not given.noconftest and (options.any_given(given) or "ANDROID_SERIAL" in os.environ):
        watching.start()


def report_loaded_files(config: pytest.Config, files: SuiteFiles, emit: Emit) -> list[Path]:
    """Send what was loaded until now, and arrange to send the rest. Return the Python files so far."""
    if not files.code:
        return []
    plugin = LoadedFiles(files, emit)
    config.pluginmanager.register(plugin, "adbgate-loaded")
    plugin.begin()
    return list(plugin.code.values())


class LoadedFiles:
    """A pytest plugin that sends what the watcher has seen: after collection, and after each test."""

    def __init__(self, files: SuiteFiles, emit: Emit) -> None:
        self.code: dict[str, Path] = {}
        """The suite's Python files so far, listed or loaded, by label."""
        self._files = files
        self._emit = emit
        self._watcher = watching.start()

    def begin(self) -> None:
        """Send what was loaded up to the end of collection."""
        unwatched = dict(self._unwatched_modules())
        for file, module in unwatched.items():
            with self._watcher.paused():
                is_stale = _drop_stale_bytecode(module)
            if is_stale:
                why = "ran from outdated bytecode, since it was imported before adbgate's plugin: run again"
                self._emit(run_fault(label(file, self._files.root), why, Cause.NOT_COLLECTED))
        self._note_what_source_names(list(unwatched))
        for file in self._files.code:
            self._add_code(file, label(file, self._files.root))
        self._send_news()

    def pytest_runtest_logfinish(self) -> None:
        self._send_news()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._send_news()
        outputs = filter(None, map(self._label, self._watcher.outputs()))
        self._emit(Loaded(tuple((name, WRITTEN) for name in outputs)))
        watching.stop()

    def pytest_warning_recorded(self, warning_message: WarningMessage) -> None:
        """Report a coroutine that was never awaited. Python's warning has it as its source."""
        file, coroutine = Path(warning_message.filename), warning_message.source
        if inspect.iscoroutine(coroutine) and self._watcher.has_read(file):
            place = f"{label_of(file, self._files.root)}:{warning_message.lineno}"
            why = f"has a call that did not run: {warning_message.message}"
            self._emit(run_fault(place, why, Cause.NOT_COLLECTED))

    def _send_news(self) -> None:
        readings = []
        while self._watcher.news:
            found = self._watcher.news.popleft()
            name = self._label(found)
            if name is None:
                continue
            readings.append((name, found.digest))
            if found.path.suffix == ".py" and found.how == "in a command":
                self._note_what_source_names([found.path])
            elif found.path.suffix == ".py":
                self._add_code(found.path, name)
        if readings:
            self._emit(Loaded(tuple(readings)))

    def _label(self, found: watching.Input) -> str | None:
        name = label_of(found.path, self._files.root)
        # Far from the suite, only a file that was really read counts: a command there names the host's tools.
        was_read = found.how == "read" and not found.pattern and found.digest != UNREADABLE
        if name is None or (os.path.isabs(name) and not was_read):
            return None
        return name + LISTING + found.pattern if found.pattern else name

    def _add_code(self, file: Path, name: str) -> None:
        if name not in self.code:
            self.code[name] = file
            for line, why in lost_checks(parse(file)):
                self._emit(run_fault(f"{name}:{line}", why, Cause.NOT_COLLECTED))

    def _unwatched_modules(self) -> Iterator[tuple[Path, ModuleType]]:
        """Yield the modules that ran before the watcher began, such as a conftest that loads the plugin."""
        for name, module in sys.modules.copy().items():
            # Asking a lazy module for an attribute would load it.
            source = inspect.getattr_static(module, "__file__", None)
            if isinstance(source, str) and name not in _OF_THE_INTERPRETER:
                file = watching.absolute(source)
                is_unseen = name in self._watcher.earlier_modules or not self._watcher.has_read(file)
                if is_unseen and not self._watcher.is_installed(file) and file.is_file():
                    yield file, module

    def _note_what_source_names(self, code: list[Path]) -> None:
        """For code that could not be watched, take the files that its source names."""
        root = self._files.root
        for file in code:
            near = [folder for folder in (self._files.project.top, Path.cwd()) if folder in root.parents]
            inputs = SourceInputs(min([root, *filter(None, near)]), [file.parent])
            inputs.add_code([file])
            for named in {*inputs.code, *inputs.data()}:
                self._watcher.note_read(named, "in a command" if named != file else "read")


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

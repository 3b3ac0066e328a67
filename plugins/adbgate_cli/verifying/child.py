"""The child of a verification: runs pytest with the plugin."""

import os
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.interrupts import Interrupts
from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.model.errors import NoLease
from adbgate.run import watching
from adbgate.run.ids import with_its_path
from adbgate.session.channel import Channel
from adbgate.session.events import Debugging, Refusal
from adbgate_cli import startup
from adbgate_cli.verifying import addopts
from adbgate_cli.verifying.request import Request, needs_no_project

if TYPE_CHECKING:
    import pytest

    from adbgate.run.start import Run

# A project's ini and conftest have no say in a suite that is not the project's.
WITHOUT_PROJECT = [f"-c{os.devnull}", "--rootdir=.", "--noconftest"]
# Without `nfplugin`, pytest writes its cache only when the last failures have changed.
WITHOUT_PLUGINS = ["-pno:nfplugin", "-pno:stepwise", *startup.NO_AUTOLOAD, *startup.LEAN_PYTEST]


def run_pytest(request: Request, channel: Channel) -> int:
    """Run the request under pytest, and return the child's exit status. The verdict is the parent's."""
    terminal = _Terminal(channel)
    with ExitStack() as cleanup:
        Interrupts().watch(cleanup)
        try:
            request = _with_paths_of_ids(request)
            with startup.loading():
                run = _start_before_pytest(request, channel, terminal) if request.is_self_contained else None
        except Refused as error:
            channel.emit(Refusal(str(error)))
            return 0
        except NoLease:
            return 0
        if run:
            cleanup.push(run.cleanup)  # The plugin closes it, unless pytest never gets that far.
        return _call_pytest(request, channel, run, terminal)


def _with_paths_of_ids(request: Request) -> Request:
    """Find the file of each pasted id, so that pytest reads the settings around it."""
    words = [
        word if word.startswith("-") or before == "--deselect" else with_its_path(word, Path.cwd())
        for before, word in pairwise(["", *request.words])
    ]
    return replace(request, words=words)


class _Terminal:
    """A plugin that makes the terminal ready for pdb."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._stdout: int | None = None

    def hide_output(self) -> None:
        self._stdout = os.dup(sys.stdout.fileno())
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def pytest_enter_pdb(self) -> None:
        self._channel.emit(Debugging())
        if self._stdout is not None:
            os.dup2(self._stdout, sys.stdout.fileno())


def _call_pytest(request: Request, channel: Channel, run: "Run | None", terminal: _Terminal) -> int:
    with startup.loading():
        import pytest

        from pytest_adbgate.guards import report_thread_errors
        from pytest_adbgate.verification import Supervision

    report_thread_errors(channel.emit)  # For a thread that outlives pytest's own hook.
    if run:
        ours = [*WITHOUT_PROJECT, *WITHOUT_PLUGINS]
    elif not _names_python_tests([*addopts.of_environment(), *request.words]):
        ours = WITHOUT_PROJECT
    else:
        ours = []
        watching.start()  # pytest loads the plugins of `addopts` before ours.
    if not request.keeps_cache:
        ours = [*ours, "-pno:cacheprovider"]
    supervision = Supervision(channel, request.command, request.given, request.around_run, run)
    args = ["-ppytest_adbgate", "-q", "--no-header", *ours, *request.words]
    try:
        return int(pytest.main(args, [supervision, terminal]))
    except UnicodeDecodeError:
        why = addopts.not_in_utf_8(request.words)
        if not why:
            raise
        channel.emit(Refusal(why))
        return 0


def _start_before_pytest(request: Request, channel: Channel, terminal: _Terminal) -> "Run":
    """Start a run to which pytest can add no option or test, so that devices answer while pytest loads."""
    from adbgate.run.start import start_run
    from adbgate.run.suite import choose_default

    chosen = options.validate(request.given, os.environ, request.command)
    suites = tuple(request.words or [choose_default(Path.cwd())])
    terminal.hide_output()  # pytest has nothing to add to the verdict.
    run = start_run(replace(chosen, suites=suites), channel, Path.cwd())
    run.cleanup.enter_context(request.around_run(run))
    if not chosen.run.wait:  # A wait must know whether the suite reads the log.
        startup.ask_early(run)
    return run


class _ParserTaker(Exception):
    """A plugin that keeps pytest's parser, which pytest shows to nobody else, and then stops pytest."""

    def pytest_addoption(self, parser: "pytest.Parser") -> None:
        self.parser = parser
        raise self


def _names_python_tests(words: list[str]) -> bool:
    """Return whether pytest is given Python tests. Only its parser can tell options' values from paths."""
    import pytest

    if any(word.startswith(("-", "@")) for word in words):
        taker = _ParserTaker()
        with suppress(_ParserTaker):
            pytest.main([], [taker])
        try:
            parsed = taker.parser.parse_known_args(words)
        except pytest.UsageError:
            return True
        if parsed.pyargs:
            return True
        words = parsed.file_or_dir
    paths = [word.partition("::")[0] for word in words]
    tests = [path for path in paths if not needs_no_project(path)]
    if any(map(os.path.exists, tests)):
        return True
    return bool(tests) and any("--pyargs" in added for added in addopts.of_settings(words))

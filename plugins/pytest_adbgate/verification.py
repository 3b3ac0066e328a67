"""One run's course: whether it is a verification, and its beginning and end."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from adbgate import options, suite, suites
from adbgate.errors import Refused
from adbgate.ledger import Finished, Ledger, Note, Refusal, Setup, Stopped
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import open_folder, publish, write
from pytest_adbgate import guards, supervision
from pytest_adbgate.interrupts import Interrupts

if TYPE_CHECKING:
    from pytest_adbgate.checks import Checks

_KEY = pytest.StashKey["Verification"]()


def verification_of(config: pytest.Config) -> "Verification":
    if _KEY not in config.stash:
        config.stash[_KEY] = Verification(config)
    return config.stash[_KEY]


class Verification:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.begun = False
        self.refusal = ""
        self.checks: Checks | None = None
        self.named: list[Path] = []
        """The files and folders that make the suite."""
        self.by_name: list[Path] = []
        """Those of them that were given as bundled names, which pytest is not told of."""
        self._parent: supervision.Supervision | None = config.pluginmanager.get_plugin(supervision.NAME)
        self._ledger = Ledger()
        self.note: Note = self._parent.note if self._parent else self._ledger.note
        self._folder: ReportFolder | None = None
        self._stopped = False
        self._interrupts = Interrupts()
        self._cleanup = ExitStack()

    def open_reports(self, given: Namespace) -> None:
        if not (self._parent or self._folder):
            self._folder = open_folder(given)

    def begin_if_asked(self) -> None:
        """Otherwise the run becomes a verification only if it collects a test that uses `device`."""
        config = self.config
        paths = [config.invocation_params.dir / word.partition("::")[0] for word in config.args]
        names_ours = any(path.suffix == ".toml" or suite.is_bundled(path) for path in paths)
        if self._parent or options.any_given(config.option) or names_ours:
            self.begin()

    def begin(self) -> None:
        """A refusal is kept, and raised by the inventory: from here it would not reach every wrapper."""
        if self.begun:
            return
        self.begun = True
        try:
            self.open_reports(self.config.option)
            self._prepare()
        except Refused as error:
            self.refusal = str(error)
            self.note(Refusal(self.refusal))

    def _prepare(self) -> None:
        from pytest_adbgate.checks import Checks
        from pytest_adbgate.targets import make_lab

        config = self.config
        chosen = options.validate(config.option, os.environ, "adbgate verify" if self._parent else "pytest")
        guards.require_asserts_and_timeouts(config)
        self._find_suite()
        lab = (self._parent and self._parent.lab) or make_lab(chosen, self.note, self._cleanup)
        self.note(Setup(chosen.source, chosen.run, tuple(lab.names), chosen.report_dir))
        self._interrupts.watch(self._cleanup)
        self.checks = Checks(config, lab, chosen.run, self.note, self.stop)

    def _find_suite(self) -> None:
        config = self.config
        given = config.args_source is pytest.Config.ArgsSource.ARGS
        words = [suites.DEFAULT] if self._parent and not given else config.args
        self.named = [suite.locate(word, config.invocation_params.dir) for word in words]
        self.by_name = [suites.BUNDLED[word].path for word in words if word in suites.BUNDLED]
        config.args = [word for word in words if word not in suites.BUNDLED]

    def stop(self, reason: str) -> None:
        self._stopped = True
        self.note(Stopped(reason))

    def stop_for(self, error: BaseException) -> None:
        if isinstance(error, pytest.UsageError):
            self._stopped = True
            self.note(Refusal(" ".join(map(str, error.args))))
        else:
            self.stop(guards.describe_stop(error))

    def end(self, status: int) -> int:
        with self._cleanup:
            try:
                if self.checks and not self._stopped:
                    self.checks.lab.close()
            except (KeyboardInterrupt, Exception) as error:
                self.stop_for(error)
        if self._interrupts.seen:
            self.stop("interrupted")
        self.note(Finished(int(status)))
        if self._parent:
            return 0
        # pytest may have been stopped in the middle of a line.
        write(sys.stdout, "" if self._ledger.refusal else "\n")
        return publish(self._ledger, *filter(None, [self._folder]))

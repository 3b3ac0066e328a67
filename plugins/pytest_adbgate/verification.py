"""One run's course: whether it is a verification, and its beginning and end."""

import os
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from adbgate._util.console import final_status, make_streams_safe
from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.model.cause import Cause
from adbgate.model.errors import NoLease
from adbgate.reports.folder import ReportFolder
from adbgate.reports.progress import SoakProgress
from adbgate.reports.publish import open_folder, publish
from adbgate.run import bundled, suite
from adbgate.run.collector import ResultCollector
from adbgate.run.folders import is_toml
from adbgate.session.events import Emit, Finished, Refusal, Setup, Stopped, run_fault
from pytest_adbgate import fleet, guards
from pytest_adbgate.identity import Labels
from pytest_adbgate.interrupts import Interrupts

if TYPE_CHECKING:
    from adbgate.lab.lab import Lab
    from pytest_adbgate.runner import CheckRunner

_KEY = pytest.StashKey["Verification"]()


@dataclass(eq=False)
class Supervision:
    """What `adbgate verify` hands to the plugin in its child process."""

    emit: Emit
    """Sends an event to the parent, which writes the reports and prints the verdict."""
    lab: "Lab | None"
    """Already asking, when the child could tell what the suite needs."""


def verification_of(config: pytest.Config) -> "Verification":
    if _KEY not in config.stash:
        config.stash[_KEY] = Verification(config)
    return config.stash[_KEY]


class Verification:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.begun = False
        self.refusal = ""
        self.runner: CheckRunner | None = None
        self.files: suite.SuiteFiles | None = None
        self.labels: Labels | None = None
        self.device_names: list[str] = []
        self.orders: tuple[options.Options, list[str]] | None = None
        """For pytest-xdist's workers: the options, with their targets, and the words that name the suite."""
        self.named: list[Path] = []
        """The files and folders that make the suite."""
        self.by_name: list[Path] = []
        """Those of them that were given as bundled names, which pytest is not told of."""
        plugins = config.pluginmanager.get_plugins()
        self._parent = next((plugin for plugin in plugins if isinstance(plugin, Supervision)), None)
        self._collector = ResultCollector(after_round=SoakProgress())
        self.emit: Emit = self._parent.emit if self._parent else self._collector.add
        self._folder: ReportFolder | None = None
        self._stopped = False
        self.interrupts = Interrupts()
        self.end_workers: Callable[[], None] = lambda: None
        """Set in pytest-xdist's controller."""
        self.end_as_worker: Callable[[], None] = lambda: None
        self._cleanup = ExitStack()

    def prepare_output(self, given: Namespace) -> None:
        """Before pytest prints anything, a run that names a device may yet become a verification."""
        if options.any_given(given) or "ANDROID_SERIAL" in os.environ:
            make_streams_safe(lambda: self.begun)

    def open_reports(self, given: Namespace) -> None:
        if not (self._parent or self._folder or fleet.is_worker(self.config)):
            self._folder = open_folder(given)

    def begin_if_asked(self) -> None:
        """Otherwise the run becomes a verification only if it collects a test that uses `device`."""
        config = self.config
        paths = [config.invocation_params.dir / word.partition("::")[0] for word in config.args]
        names_ours = any(is_toml(path) or suite.is_bundled(path) for path in paths)
        if self._parent or self.orders or options.any_given(config.option) or names_ours:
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
            self.emit(Refusal(self.refusal))

    def begin_checks(self) -> None:
        """Once pytest is configured, and can report a refusal."""
        self.begin()
        if self.refusal:
            raise pytest.UsageError(self.refusal)
        if self.orders and self.files is None and not self._stopped:
            from pytest_adbgate.extras import ReportAdditions

            try:
                files = suite.gather(self.named, self.config.getini("python_files"))
                files = files.tagged(self.orders[0].run.tags)
                self.runner = self._make_runner(*self.orders, files)
                labels = Labels(files, self.device_names)
                self.runner.start(files, labels)
                self.config.pluginmanager.register(ReportAdditions(self.emit), "adbgate-extras")
            except Refused as error:
                raise pytest.UsageError(str(error)) from None
            except NoLease as error:
                self.emit(run_fault("lease", f"not granted: {error}", Cause.NO_DEVICE))
                self.stop("it got no lease")
                pytest.exit("no lease")
            self.files, self.labels = files, labels

    def _prepare(self) -> None:
        from pytest_adbgate.targets import targets_of

        config = self.config
        chosen, words = self.orders or self._read_orders()
        guards.require_asserts_and_timeouts(config)
        if chosen.run.soaks:
            guards.refuse_workers(config)
        self.named = [suite.locate(word, config.invocation_params.dir) for word in words]
        self.by_name = [bundled.BUNDLED[word].path for word in words if word in bundled.BUNDLED]
        config.args = [word for word in words if word not in bundled.BUNDLED]
        targets = tuple(targets_of(chosen, self._cleanup))
        self.orders = replace(chosen, targets=targets), words
        if not (self._parent and self._parent.lab):
            self.emit(Setup(chosen.source, chosen.run, tuple(one.name for one in targets), chosen.report_dir))
        self.interrupts.watch(self._cleanup)

    def _make_runner(
        self, chosen: options.Options, words: list[str], files: suite.SuiteFiles
    ) -> "CheckRunner":
        """Queues for the devices, which stay leased until `close_devices` has ended."""
        from pytest_adbgate.runner import CheckRunner
        from pytest_adbgate.targets import leased, make_lab

        if not (lab := self._parent and self._parent.lab):
            files.waivers(chosen.run.waivers)  # A bad file is refused before the wait.
            chosen = leased(chosen, self.config, self._cleanup, acts=files.may_act)
            lab = make_lab(chosen, self.emit, self._cleanup, fleet.worker_id(self.config))
        self.device_names = lab.names
        self.orders = replace(chosen, targets=tuple(lab.targets.values())), words
        self.emit(Setup(chosen.source, chosen.run, tuple(lab.names), chosen.report_dir))
        return CheckRunner(self.config, lab, chosen, self.emit, self.stop, self.abandon)

    def _read_orders(self) -> tuple[options.Options, list[str]]:
        config = self.config
        chosen = options.validate(config.option, os.environ, "adbgate verify" if self._parent else "pytest")
        given = config.args_source is pytest.Config.ArgsSource.ARGS
        return chosen, [bundled.DEFAULT] if self._parent and not given else config.args

    def stop(self, reason: str) -> bool:
        """Gives whether the run was still going."""
        was_going, self._stopped = not self._stopped, True
        self.emit(Stopped(reason))
        return was_going

    def stop_for(self, error: BaseException) -> None:
        if isinstance(error, pytest.UsageError):
            self._stopped = True
            self.emit(Refusal(" ".join(map(str, error.args))))
        else:
            self.stop(guards.describe_stop(error))

    def close_devices(self) -> None:
        with self._cleanup:
            try:
                with self.interrupts.held_off():
                    self.end_workers()
                    if self.runner:
                        self.runner.lab.put_values_back()
                if self.runner and not (self._stopped or self.interrupts.seen):
                    self.runner.close_devices()
            except (KeyboardInterrupt, Exception) as error:
                self.stop_for(error)
        if self.interrupts.seen:
            self.stop("interrupted")

    def abandon(self) -> None:
        """From a timeout's thread, which then ends the process: put values back, and report what is known."""
        if self.runner:
            self.runner.lab.put_values_back()
        if self._folder:
            self.stop("a test timed out")
            publish(self._collector, self._folder, under_pytest=True)

    def end(self, status: int) -> int:
        if fleet.is_worker(self.config):
            self.end_as_worker()  # An interrupt or a removed folder can keep pytest from `sessionfinish`.
            return status
        self.close_devices()
        self.emit(Finished(int(status)))
        if self._parent:
            return 0
        make_streams_safe()  # pytest may have put the original ones back.
        return final_status(publish(self._collector, *filter(None, [self._folder]), under_pytest=True))

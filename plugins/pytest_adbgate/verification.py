"""One pytest session as a verification: whether it is one, and its start and end."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pytest

from adbgate._util.interrupts import Interrupts
from adbgate._util.refusal import Refused
from adbgate.lab import option_flags, options
from adbgate.model.errors import NoLease
from adbgate.run import bundled, suite
from adbgate.run.folders import is_toml
from adbgate.run.ids import with_its_path
from adbgate.session.channel import Channel
from adbgate.session.events import Event, Finished, Refusal, Stopped
from pytest_adbgate import fleet, guards, left_alone
from pytest_adbgate.item_info import Labels
from pytest_adbgate.own_reports import OwnReports
from pytest_adbgate.pasted_ids import for_pytest

if TYPE_CHECKING:
    from adbgate.run.start import Run
    from pytest_adbgate.record_copy import RecordCopy
    from pytest_adbgate.runner import CheckRunner


@dataclass(eq=False)
class Supervision:
    """What `adbgate verify` hands to the plugin in its child process."""

    __name__ = left_alone.SUPERVISION

    channel: Channel
    """Leads to the parent, which writes the reports and prints the verdict."""
    command: str
    given: Namespace
    """The options that the command has parsed, and has kept from pytest."""
    around_run: Callable[["Run"], AbstractContextManager[None]]
    run: "Run | None"
    """Already started, when pytest could add nothing to its options or its suite."""


def verification_of(config: pytest.Config) -> "Verification":
    """Return the session's one Verification."""
    if left_alone.VERIFICATION not in config.stash:
        config.stash[left_alone.VERIFICATION] = Verification(config)
    verification: Verification = config.stash[left_alone.VERIFICATION]
    return verification


class Verification:
    """Does nothing until `begin`, which comes once it is known that the session is a verification."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self._parent: Supervision | None = config.pluginmanager.get_plugin(left_alone.SUPERVISION)
        self._reports = OwnReports()
        self.channel = self._parent.channel if self._parent else Channel(self._reports.receive)
        self.run = self._parent.run if self._parent else None
        self.options = self.run.options if self.run else None
        """A worker of pytest-xdist is given its controller's."""
        self.runner: CheckRunner | None = None
        self.labels: Labels | None = None
        self.begun = False
        self.interrupts = Interrupts()
        self.end_workers: Callable[[], None] = lambda: None
        """Set in pytest-xdist's controller."""
        self.end_as_worker: Callable[[], None] = lambda: None
        self.before_checks: list[Callable[[], None]] = []
        """Each is called once, before a device is asked, and may raise Refused."""
        self._copy: RecordCopy | None = None
        self._refusal = ""
        self._stopped = self._has_ended_checks = False
        self._cleanup = ExitStack()

    def emit(self, event: Event) -> None:
        """Send an event to the result collector, wherever that is."""
        self.channel.emit(event)

    def open_reports(self, given: Namespace) -> None:
        """Replace the older reports with placeholders, unless another process writes the reports."""
        if not (self._parent or fleet.is_worker(self.config)):
            self._reports.open(given)

    def copy_record(self) -> "RecordCopy":
        """Start to collect the record in this process too, for another reporter. Call it before any check."""
        from pytest_adbgate.record_copy import RecordCopy

        if self._copy is None:
            self._copy = RecordCopy()
            if self.options:
                self._copy.add(self.options.as_event())
            self.channel.listeners.append(self._copy.add)
        return self._copy

    def is_asked_for_by(self, given: Namespace, words: Sequence[str] = ()) -> bool:
        """Return whether the options and arguments make it a verification, whatever pytest collects."""
        if left_alone.only_lists(self.config):
            return False
        cwd, files = self.config.invocation_params.dir, [word.partition("::")[0] for word in words]
        if any(file in bundled.BY_LABEL for file in files):
            return True  # pytest could not find it.
        if not left_alone.has_target(given):
            # pytest could not be left alone with the name of a bundled suite.
            return option_flags.any_given(given) and any(word in bundled.BUNDLED for word in words)
        paths = [cwd / file for file in files]
        names_ours = any(is_toml(path) or suite.is_bundled(path) for path in paths)
        return option_flags.any_given(given) or names_ours or left_alone.runs_no_test(given)

    def begin_if_asked(self) -> None:
        """Begin if the command line asks for it. Otherwise `Inventory` decides, by the tests."""
        config = self.config
        if self._parent:
            option_flags.merge(self._parent.given, into=config.option)
        if self._parent or self.options or self.is_asked_for_by(config.option, config.args):
            self.begin()

    def begin(self) -> None:
        """Make the session a verification, and validate its options.

        A refusal is kept for `begin_checks` to raise: from here it would not reach every hook wrapper.
        """
        if self.begun:
            return
        self.begun, config = True, self.config
        try:
            self.open_reports(config.option)
            self._refuse_lasting_partial()
            self.options = self.options or self._read_options()
            guards.require_timeouts(config)
            if self.options.run.soaks:
                guards.refuse_workers(config)
        except Refused as error:
            self._refusal = str(error)
            self.emit(Refusal(self._refusal))
            return
        self.emit(self.options.as_event())
        config.args = list(for_pytest(self.options.suites, config.invocation_params.dir))
        self.interrupts.watch(self._cleanup)

    def begin_checks(self) -> None:
        """Start the run, and register the plugins that run its checks. pytest must be configured."""
        self.begin()
        try:
            while self.before_checks:
                self.before_checks.pop(0)()
        except Refused as error:
            self._refusal = self._refusal or str(error)
        if self._refusal:
            raise pytest.UsageError(self._refusal)
        if self.runner or self._stopped:
            return

        from pytest_adbgate.runner import CheckRunner

        run = self.run = self.run or self._start_run()
        self.options, self.labels = run.options, Labels(run.suite, run.lab.names)
        self.runner = CheckRunner(self.config, run, self.labels, self.emit, self.stop, self.abandon)

    def _refuse_lasting_partial(self) -> None:
        if not fleet.is_worker(self.config):
            typed = option_flags.times_given(self._parent.given, "--partial") if self._parent else 0
            typed += left_alone.typed_options(self.config).count("--partial")
            guards.refuse_lasting_partial(self.config, typed)

    def _read_options(self) -> options.Options:
        config, parent = self.config, self._parent
        chosen = options.validate(config.option, os.environ, parent.command if parent else "pytest")
        names_none = parent and config.args_source is not pytest.Config.ArgsSource.ARGS
        cwd = config.invocation_params.dir
        suites = [suite.choose_default(cwd)] if names_none else left_alone.suite_words(config)
        found = (with_its_path(word, cwd, may_change_project=False) for word in suites)
        return replace(chosen, suites=tuple(found))

    def _start_run(self) -> "Run":
        from adbgate.run.start import start_run

        config = self.config
        assert self.options
        try:
            self._refuse_lasting_partial()  # A conftest has by now configured pytest.
            run = start_run(
                self.options,
                self.channel,
                config.invocation_params.dir,
                python_files=config.getini("python_files"),
                # pytest-xdist's controller holds the lease for its workers.
                lease=not (fleet.is_worker(config) or config.option.collectonly),
                worker=fleet.worker_id(config),
            )
        except Refused as error:
            raise pytest.UsageError(str(error)) from None
        except NoLease:
            self._stopped = True
            pytest.exit("no lease")
        if self._parent:
            run.cleanup.enter_context(self._parent.around_run(run))
        return run

    def stop(self, reason: str) -> bool:
        """Report why the run has stopped. Return whether it was still going."""
        was_going, self._stopped = not self._stopped, True
        self.emit(Stopped(reason))
        return was_going

    def stop_for(self, error: BaseException) -> None:
        """Report an error that has ended pytest, as a refusal or a stop."""
        if isinstance(error, pytest.UsageError):
            self._stopped = True
            self.emit(Refusal(" ".join(map(str, error.args))))
        else:
            self.stop(guards.describe_stop(error))

    def end_checks(self) -> None:
        """Put values back, take the closing look unless the run was stopped, and give the devices up."""
        if self._has_ended_checks:
            return
        self._has_ended_checks = True
        try:
            with self.run.cleanup if self.run else ExitStack():
                with self.interrupts.held_off():
                    self.end_workers()
                    if self.run:
                        self.run.lab.put_values_back()
                try:
                    if self.runner and not (self._stopped or self.interrupts.seen):
                        self.runner.close_devices()
                finally:
                    with self.interrupts.held_off():
                        if self.run:
                            self.run.lab.put_log_limits_back()
        except (KeyboardInterrupt, Exception) as error:
            self.stop_for(error)
        if self.interrupts.seen:
            self.stop("interrupted")

    def close_devices(self) -> None:
        """End the checks, unless a reporter has, and stop handling signals."""
        with self._cleanup:
            self.end_checks()
        if self.interrupts.seen:
            self.stop("interrupted")

    def abandon(self) -> None:
        """Put values back, and report what is known. A timeout's thread then ends the process."""
        if self.run:
            self.run.lab.put_values_back()
            self.run.lab.put_log_limits_back()
        if self._reports.is_open:
            self.stop("a test timed out")
            self._reports.publish()

    def end(self, status: int) -> int:
        """End the run, and return the status for pytest to exit with."""
        if fleet.is_worker(self.config):
            self.end_as_worker()  # An interrupt or a removed folder can keep pytest from `sessionfinish`.
            return status
        self.close_devices()
        try:
            # First, as the parent gives a child that has finished only seconds to exit.
            if self._copy:
                self._copy.hand_out(int(status))
        except KeyboardInterrupt as error:
            self.stop_for(error)
        self.emit(Finished(int(status)))
        return 0 if self._parent else self._reports.publish()

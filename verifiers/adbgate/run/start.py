"""Starts a run, whether `adbgate verify`, `adbgate feature verify`, pytest or one of its workers asks."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import quote
from adbgate.lab.fake import with_fake_served
from adbgate.lab.lab import Lab
from adbgate.lab.leases import lease_for_run
from adbgate.lab.options import Options
from adbgate.model.cause import Cause
from adbgate.model.errors import NoLease
from adbgate.model.record import SINCE_NOW
from adbgate.model.run_fault import run_fault
from adbgate.model.tags import refuse_other_spellings
from adbgate.run import watching
from adbgate.run.bundled import BUNDLED, SELFTEST
from adbgate.run.suite import SuiteFiles, gather, is_bundled, locate
from adbgate.session.channel import Channel
from adbgate.session.events import Stopped


@dataclass(frozen=True)
class Run:
    """A run that has its suite and its devices. No device has been asked yet."""

    options: Options
    """Its targets are the devices that the run got."""
    named: list[Path]
    """The files and folders that make the suite."""
    suite: SuiteFiles
    lab: Lab
    channel: Channel
    cleanup: ExitStack
    """Closing it ends the leases, and stops a fake."""


def start_run(
    options: Options,
    channel: Channel,
    cwd: Path,
    *,
    python_files: Sequence[str] = (),
    lease: bool = True,
    worker: str = "",
) -> Run:
    """Gather the suite, serve the fake if there is one, and queue for the devices.

    Raises Refused for bad input, which is found before the wait. Raises NoLease once it has reported that.
    `python_files` are pytest's further names for test files, and `worker` is a pytest-xdist worker's id.
    """
    if sys.flags.optimize:
        raise Refused(
            "Python runs with -O or PYTHONOPTIMIZE, which removes asserts: a check could pass unasked"
        )
    named = [locate(word, cwd) for word in options.suites]
    if not all(map(is_bundled, named)):
        watching.start()  # Gathering imports a spec's own kinds.
    whole = gather(named, python_files)
    suite = whole.tagged(options.run.tags)
    if suite.tags:
        _refuse_lost_tables(whole, suite)
    if suite.code:
        watching.start().ledger.suite_root = suite.root
    else:
        watching.stop()
    waivers = suite.waivers(options.run.waivers)
    if lease and not options.replay:
        say(
            *(line for one in BUNDLED.values() if one.path in suite.checks for line in one.notice),
            to=sys.stderr,
        )
    if named == [SELFTEST] and options.run.since is None:
        options = replace(options, run=replace(options.run, since=SINCE_NOW))
    with ExitStack() as cleanup:
        options = with_fake_served(options, cleanup)
        channel.emit(options.as_event())
        try:
            targets = (
                lease_for_run(options, cleanup, acts=suite.may_act)
                if lease
                else options.targets[: options.take]
            )
        except NoLease as error:
            channel.emit(run_fault("lease", f"not granted: {error}", Cause.NO_DEVICE))
            channel.emit(Stopped("it got no lease"))
            raise
        options = replace(options, targets=tuple(targets))
        channel.emit(options.as_event())  # A pool has shrunk to the devices that were taken.
        lab = Lab(options, channel.emit, worker)
        tables = ((whole.checks[path], one) for path, spec in whole.specs.items() for one in spec.checks)
        lab.waivers.add(waivers, {f"{file}::{table.key}": table.name for file, table in tables})
        return Run(options, named, suite, lab, channel, cleanup.pop_all())


def _refuse_lost_tables(whole: SuiteFiles, tagged: SuiteFiles) -> None:
    """Raise Refused if --tags leaves out a table that was tagged for this run."""
    kept = {(table.place, table.tags) for spec in tagged.specs.values() for table in spec.checks}
    for table in (table for spec in whole.specs.values() for table in spec.checks):
        if (table.place, table.tags) in kept:
            continue
        refuse_other_spellings(tagged.tags, table.tags, table.place)
        wanted = sorted(table.tags & tagged.tags)
        if wanted:
            raise Refused(
                f"{table.place}: --tags leaves out this [[do]], since no check of its spec has the tag "
                f"{quote(wanted[0])}: tag the checks that go with it"
            )

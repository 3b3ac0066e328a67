"""The measures that make `adbgate verify` start sooner. None changes what a run does.

Each stays only while `benchmarks/startup.py` shows it to be worth 5% of a run. One more is in the order of
things: the child is started before the parent loads.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adbgate.lab.lab import Lab
    from adbgate.session.events import Emit

_UNUSED_PLUGINS = "unraisableexception threadexception junitxml doctest pastebin logging"

LEAN_PYTEST = ["--assert=plain", "--capture=no", *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split())]
"""Bundled checks and specs need none of these, and each costs a little for every check."""

NO_AUTOLOAD = ["--disable-plugin-autoload", "-ppytest_timeout"]
"""Nor do they use any other plugin that happens to be installed."""


@contextmanager
def loading() -> Iterator[None]:
    """Modules are never garbage, so the collector neither runs while they load nor looks at them later.

    The agent's hook, which is little more than loading, runs whole inside this.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def ask_early(args: list[str], emit: "Emit") -> "Lab | None":
    """Lets the device answer while pytest loads. None for a refusal, a fake or a device in use.

    The plugin sees to those. A lease that is taken here lasts as long as the process.
    """
    import atexit
    from dataclasses import replace
    from pathlib import Path

    from adbgate._util.refusal import Refused
    from adbgate.lab import options
    from adbgate.lab.lab import Lab
    from adbgate.model.errors import NoLease
    from adbgate.run import bundled, suite
    from adbgate.session.events import Setup
    from adbgate.suites.ahead import queries_of
    from adbgate_cli.arguments import verify_parser

    given, words = verify_parser().parse_known_args(args)
    acts = False
    try:
        chosen = options.validate(given, os.environ, "adbgate verify")
        named = [suite.locate(word, Path.cwd()) for word in words or [bundled.DEFAULT]]
        if chosen.run.waivers or chosen.run.tags or any(path.suffix == ".toml" for path in named):
            # A bad file is refused before any device is asked.
            files = suite.gather(named).tagged(chosen.run.tags)
            files.waivers(chosen.run.waivers)
            acts = files.may_act
    except Refused:
        return None
    if not chosen.targets or sys.flags.optimize:
        return None

    from adbgate.lab.leases import lease_for_run

    atexit.register((cleanup := ExitStack()).close)
    try:
        lab = Lab(lease_for_run(replace(chosen, lease_wait=0), cleanup, acts=acts), chosen, emit)
    except NoLease:
        return None
    emit(Setup(chosen.source, chosen.run, tuple(lab.names), chosen.report_dir))
    for name in lab.names:
        lab.open(name).fetch_ahead(queries_of(named))
    return lab


def prepare_reports() -> None:
    """The parent compiles the page's templates while it waits. A fault shows when the page is written."""
    with suppress(Exception):
        from adbgate.reports.page import load_templates

        load_templates()

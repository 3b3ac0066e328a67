"""The measures that make `adbgate verify` start sooner. None changes what a run does.

Each stays only while `benchmarks/startup.py` shows it to be worth 5% of a run.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adbgate.run.start import Run

_UNUSED_PLUGINS = "unraisableexception threadexception junitxml doctest pastebin logging"

LEAN_PYTEST = ["--assert=plain", "--capture=no", *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split())]
"""Bundled checks and specs need none of these, and each costs a little for every check."""

NO_AUTOLOAD = ["--disable-plugin-autoload", "-ppytest_timeout"]
"""Nor do they use any other plugin that happens to be installed."""


@contextmanager
def loading() -> Iterator[None]:
    """Keep the garbage collector away from the modules that load in this block, now and later.

    The agent's hook, which is little more than loading, runs whole inside this.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def ask_early(run: "Run") -> None:
    """Take the first look at each device in the background, and send the bundled suite's queries."""
    from adbgate.suites.ahead import queries_of

    for name in run.lab.names:
        run.lab.open(name).fetch_ahead(queries_of(run.named))


def prepare_reports() -> None:
    """Compile the page's templates while the parent waits. A fault shows when the page is written."""
    with suppress(Exception):
        from adbgate.reports.page import load_templates

        load_templates()

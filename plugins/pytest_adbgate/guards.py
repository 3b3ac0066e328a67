"""Closes the ways in which a whole run can go wrong without a test failing."""

import os
import sys
import threading
import traceback

import pytest

from adbgate._util.masking import Masks
from adbgate._util.refusal import FOLDER_IS_GONE, Refused, has_working_folder
from adbgate._util.text import visible
from adbgate.lab import option_flags
from adbgate.model.cause import Cause
from adbgate.model.run_fault import run_fault
from adbgate.session.events import Emit
from pytest_adbgate import fleet


def require_timeouts(config: pytest.Config) -> None:
    """Load pytest-timeout if need be, or raise Refused if it is turned off."""
    plugins = config.pluginmanager
    if not (hasattr(config.hook, "pytest_timeout_set_timer") or plugins.is_blocked("timeout")):
        import pytest_timeout

        plugins.register(pytest_timeout, "timeout")  # Autoloading is off.
    if not hasattr(config.hook, "pytest_timeout_set_timer"):
        raise Refused("pytest-timeout is turned off, so a test could hang for ever")


def refuse_workers(config: pytest.Config) -> None:
    """Raise Refused for a soak under pytest-xdist, which hands each item out only once."""
    if fleet.has_workers(config):
        raise Refused("a soak runs in one process, so it cannot go with pytest-xdist: pass -n0")


def refuse_lasting_partial(config: pytest.Config, typed: int) -> None:
    """Raise Refused if pytest has --partial more often than it was typed on the command line."""
    if option_flags.times_given(config.option, "--partial") > typed:
        places = {
            "PYTEST_ADDOPTS": [os.environ.get("PYTEST_ADDOPTS", "")],
            "addopts": config.getini("addopts"),
        }
        holding = (place for place, words in places.items() if "--partial" in " ".join(words))
        place = next(holding, "an @FILE, a conftest or a plugin")
        raise Refused(
            f"--partial is set by {place}, where it could stay on and let a part of the suite exit 0: "
            "remove it there, and type it on the command line"
        )


def report_thread_errors(emit: Emit) -> None:
    """Fail the run for an error in any thread. pytest only warns, and a filter can drop that."""
    previous = threading.excepthook

    def hook(args: threading.ExceptHookArgs) -> None:
        if args.exc_value is not None and not isinstance(args.exc_value, SystemExit):
            lines = "".join(traceback.format_exception(args.exc_value)).splitlines()
            emit(run_fault("thread", f"raised {summarize(args.exc_value)}", Cause.TEST_ERROR, tuple(lines)))
        if previous is not threading.__excepthook__:  # That one would print the error's text as it is.
            previous(args)

    threading.excepthook = hook


def report_unraisable_asserts(emit: Emit) -> None:
    """Fail the run for an assert in `__del__` or in a generator that is closed late, as pytest does not."""
    previous = sys.unraisablehook

    def hook(args: "sys.UnraisableHookArgs") -> None:
        if isinstance(args.exc_value, AssertionError):
            emit(run_fault("finalizer", f"raised {summarize(args.exc_value)}", Cause.TEST_ERROR))
        previous(args)

    sys.unraisablehook = hook


def describe_stop(error: BaseException) -> str:
    """Say why pytest stopped, from the error that ended it."""
    if isinstance(error, pytest.Session.Interrupted):
        return f"pytest stopped ({error})"
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    if isinstance(error, pytest.exit.Exception):
        return f"pytest.exit() was called ({error.msg})"
    if isinstance(error, OSError) and not has_working_folder():
        return FOLDER_IS_GONE
    return f"pytest ended with {summarize(error)}"


def defuse_exit(error: BaseException) -> None:
    """Spell out control characters in the reason of a `pytest.exit`, which pytest prints as it is."""
    if isinstance(error, pytest.exit.Exception):
        error.msg = visible(error.msg)
        error.args = (error.msg,)


def mask_report(report: pytest.TestReport, masks: Masks) -> None:
    """Keep what was typed out of pytest's own tracebacks and reports, which show a call's arguments."""
    if masks:
        report.sections = [(title, masks.apply(text)) for title, text in report.sections]
        report.user_properties = [(key, masks.apply(str(value))) for key, value in report.user_properties]
        masked = masks.apply(report.longreprtext) if report.failed else None
        if report.failed and masked != report.longreprtext:
            report.longrepr = masked
        if isinstance(report.longrepr, tuple):  # A skip's place and reason.
            report.longrepr = (*report.longrepr[:2], masks.apply(report.longrepr[2]))


def summarize(error: BaseException) -> str:
    """Return an error's type and the first line of its message."""
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def quieten(config: pytest.Config) -> None:
    """Turn off pytest's tracebacks and short summary, unless --tb or -r asks for them.

    pytest prints a test's output as it is, so a device could start a line. The verdict shows the same,
    indented.
    """
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and config.option.tbstyle == "auto":
        config.option.tbstyle = "no"
    if reporter and config.option.reportchars == "fE":
        reporter.reportchars = ""

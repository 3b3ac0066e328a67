"""The pytest plugin. Opt in with `-p pytest_adbgate`; a run that is not a verification is left alone.

PYTEST_DONT_REWRITE: there are no asserts here, and `adbgate verify` imports it ahead of pytest.
"""

import os
from argparse import Namespace
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING

import pytest

from adbgate._util.refusal import Refused
from adbgate.lab import option_flags
from pytest_adbgate import devices_fixture, fleet, left_alone

if TYPE_CHECKING:
    from adbgate.device import Device
    from pytest_adbgate.verification import Verification

_HAS_COLLECTED = pytest.StashKey[bool]()


@pytest.fixture(scope="session")
def device(request: pytest.FixtureRequest) -> "Device":
    """The pinned Android device. Every question is asked afresh and kept as evidence."""
    runner = _verification(request.config).runner
    if runner is None:
        why = "`device` was looked up by name, so this run is no verification: pass --serial"
        request.session.shouldfail = why  # An xfail mark would hide the failure.
        pytest.fail(why, pytrace=False)
    return runner.running.device


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """Declare adbgate's options, and offer the `devices` fixture."""
    devices_fixture.offer(pluginmanager)
    option_flags.declare(parser.getgroup("adbgate", "verifying an Android device").addoption)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """Replace older reports before a broken conftest or an unknown option can end the run."""
    given = early_config.known_args_namespace
    if not left_alone.has_target(given):
        return (yield)
    _prepare_if_there_is_a_target(early_config, given)
    # A worker of pytest-xdist cannot yet be recognised by anything else.
    may_be_worker = "PYTEST_XDIST_WORKER" in os.environ
    if not (given.help or given.version or may_be_worker):
        verification = _verification(early_config)
        if verification.is_asked_for_by(given):
            with suppress(Refused):  # Tried again, and reported, once the run begins.
                verification.open_reports(given)
        _withdraw_html_page(early_config, given)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    """Register the marks."""
    config.addinivalue_line("markers", "adbgate(subject, baseline=False): what its result calls a test")
    config.addinivalue_line("markers", "tags(*tags): --tags runs the checks that have one of those given")
    config.addinivalue_line(
        "markers", "known_failure(fails_with=, reason=, expires=): a tracked bug, which does not block PASS"
    )


@pytest.hookimpl(specname="pytest_configure", trylast=True)
def pytest_configure_last(config: pytest.Config) -> None:
    """Follow the collection, pytest-html's page and Allure's results. A conftest has by now had its say."""
    if left_alone.needs_following(config):
        from pytest_adbgate.inventory import Inventory

        config.pluginmanager.register(Inventory(_verification(config)), "adbgate-inventory")
    has_page = config.getoption("htmlpath", None) and hasattr(config.hook, "pytest_html_report_title")
    if has_page and not fleet.is_worker(config):
        from pytest_adbgate.html_page import PytestHtmlPage

        config.pluginmanager.register(PytestHtmlPage(_verification(config)), "adbgate-html")
    if config.getoption("allure_report_dir", None):
        from pytest_adbgate import allure_verdict

        allure_verdict.join(_verification(config))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Begin and end a verification. As the outermost hook, it prints last and sets the exit status."""
    if config.option.help or config.option.version:
        return (yield)
    if left_alone.needs_following(config):
        _begin_if_asked(config)
    status: int = pytest.ExitCode.INTERNAL_ERROR
    try:
        status = yield
    except BaseException as error:
        if not _has_begun(config):
            raise
        _verification(config).stop_for(error)
    if status == 0 and not _has_begun(config):
        _begin_if_nothing_was_collected(config)
    return _verification(config).end(status) if _has_begun(config) else status


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    """Note that pytest has got past its collection, or has left that to pytest-xdist's workers."""
    session.config.stash[_HAS_COLLECTED] = True
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> Generator[None]:
    """Refuse a run with no target that selects a device's check. By now every plugin has selected."""
    config = session.config
    is_open = not (_has_begun(config) or left_alone.only_lists(config))
    if is_open and any(map(left_alone.is_device_check, session.items)):
        from adbgate.lab.options import NoTarget

        _verification(config).begin()
        raise pytest.UsageError(str(NoTarget("pytest")))
    return (yield)


def _verification(config: pytest.Config) -> "Verification":
    """Return the session's Verification. It is imported here, as a run of unit tests need not wait for it."""
    from pytest_adbgate.verification import verification_of

    return verification_of(config)


def _has_begun(config: pytest.Config) -> bool:
    return left_alone.VERIFICATION in config.stash and _verification(config).begun


def _begin_if_asked(config: pytest.Config) -> None:
    from pytest_adbgate import workers

    _prepare_if_there_is_a_target(config, config.option)  # Loaded by a conftest, we missed the first hook.
    if not fleet.is_worker(config):
        _withdraw_html_page(config, config.option)
    workers.join(_verification(config))
    _verification(config).begin_if_asked()


def _begin_if_nothing_was_collected(config: pytest.Config) -> None:
    """Keep a conftest that ends pytest early from giving status 0 to checks that have a target."""
    if left_alone.has_target(config.option) and _HAS_COLLECTED not in config.stash:
        from pytest_adbgate.device_checks import has_checks_for_a_target

        if has_checks_for_a_target(config, []):
            _verification(config).begin()
            _verification(config).stop("a conftest or a plugin ended pytest before its collection")


def _prepare_if_there_is_a_target(config: pytest.Config, given: Namespace) -> None:
    """Make the streams safe, and note which files are read. A run with no target is left alone."""
    if left_alone.has_target(given) and not left_alone.only_lists(config):
        from adbgate._util.console import make_streams_safe
        from adbgate.run import watching

        make_streams_safe(lambda: _has_begun(config))
        if not given.noconftest:
            watching.start()


def _withdraw_html_page(config: pytest.Config, given: Namespace) -> None:
    """Take an older verdict off the page of `--html`, if this run may be a verification."""
    if getattr(given, "htmlpath", None) and left_alone.has_target(given):
        from adbgate.reports import banner

        page = banner.page_named(given.htmlpath)
        if not left_alone.only_lists(config) and (option_flags.any_given(given) or banner.has_banner(page)):
            with suppress(Refused):  # Tried again, and reported, once the run begins.
                banner.withdraw_page(page)

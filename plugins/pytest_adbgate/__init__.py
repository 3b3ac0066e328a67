"""The pytest plugin. Opt in with `-p pytest_adbgate`; a run that is not a verification is left alone.

PYTEST_DONT_REWRITE: there are no asserts here, and `adbgate verify` imports it ahead of pytest.
"""

import os
from argparse import Namespace
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING

import pytest

from adbgate._util.console import make_streams_safe
from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.run import watching
from pytest_adbgate import devices_fixture, fleet, left_alone, workers
from pytest_adbgate.inventory import Inventory
from pytest_adbgate.verification import verification_of

if TYPE_CHECKING:
    from adbgate.device import Device


@pytest.fixture(scope="session")
def device(request: pytest.FixtureRequest) -> "Device":
    """The pinned Android device. Every question is asked afresh and kept as evidence."""
    runner = verification_of(request.config).runner
    if runner is None:
        why = "`device` was looked up by name, so this run is no verification: pass --serial"
        pytest.fail(why, pytrace=False)
    return runner.running.device


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """Declare adbgate's options, and offer the `devices` fixture."""
    devices_fixture.offer(pluginmanager)
    options.declare(parser.getgroup("adbgate", "verifying an Android device").addoption)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """Replace older reports before a broken conftest or an unknown option can end the run."""
    given = early_config.known_args_namespace
    _prepare_if_there_is_a_target(early_config, given)
    # A worker of pytest-xdist cannot yet be recognised by anything else.
    may_be_worker = "PYTEST_XDIST_WORKER" in os.environ
    verification = verification_of(early_config)
    if verification.is_asked_for_by(given) and not (given.help or given.version or may_be_worker):
        with suppress(Refused):  # Tried again, and reported, once the run begins.
            verification.open_reports(given)
    if not (given.help or given.version or may_be_worker):
        _withdraw_html_page(early_config, given)
    yield


def pytest_configure(config: pytest.Config) -> None:
    """Register the marks, and start to watch the collection."""
    config.addinivalue_line("markers", "adbgate(subject, baseline=False): what its result calls a test")
    config.addinivalue_line("markers", "tags(*tags): --tags runs the checks that have one of those given")
    config.addinivalue_line(
        "markers", "known_failure(fails_with=, reason=, expires=): a tracked bug, which does not block PASS"
    )
    config.pluginmanager.register(Inventory(verification_of(config)), "adbgate-inventory")


@pytest.hookimpl(specname="pytest_configure", trylast=True)
def pytest_configure_reporters(config: pytest.Config) -> None:
    """Follow pytest-html's page and Allure's results, if asked for. A conftest may name them only now."""
    has_page = config.getoption("htmlpath", None) and hasattr(config.hook, "pytest_html_report_title")
    if has_page and not fleet.is_worker(config):
        from pytest_adbgate.html_page import PytestHtmlPage

        config.pluginmanager.register(PytestHtmlPage(verification_of(config)), "adbgate-html")
    if config.getoption("allure_report_dir", None):
        from pytest_adbgate import allure_verdict

        allure_verdict.join(verification_of(config))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Begin and end a verification. As the outermost hook, it prints last and sets the exit status."""
    if config.option.help or config.option.version:
        return (yield)
    verification = verification_of(config)
    _prepare_if_there_is_a_target(config, config.option)  # Loaded by a conftest, we missed the hook above.
    if not fleet.is_worker(config):
        _withdraw_html_page(config, config.option)
    workers.join(verification)
    verification.begin_if_asked()
    status: int = pytest.ExitCode.INTERNAL_ERROR
    try:
        status = yield
    except BaseException as error:
        if not verification.begun:
            raise
        verification.stop_for(error)
    return verification.end(status) if verification.begun else status


def _prepare_if_there_is_a_target(config: pytest.Config, given: Namespace) -> None:
    """Make the streams safe, and note which files are read. A run with no target is left alone."""
    verification = verification_of(config)
    if left_alone.has_target(given) and not verification.only_lists(given):
        make_streams_safe(lambda: verification.begun)
        if not given.noconftest:
            watching.start()


def _withdraw_html_page(config: pytest.Config, given: Namespace) -> None:
    """Take an older verdict off the page of `--html`, if this run may be a verification."""
    verification = verification_of(config)
    if getattr(given, "htmlpath", None) and left_alone.has_target(given):
        from adbgate.reports import banner

        page = banner.page_named(given.htmlpath)
        if not verification.only_lists(given) and (options.any_given(given) or banner.has_banner(page)):
            with suppress(Refused):  # Tried again, and reported, once the run begins.
                banner.withdraw_page(page)

"""Fixtures for every test that makes a fake device."""

import os
import tempfile
from collections.abc import Iterator
from functools import wraps
from pathlib import Path

import pytest

from adbgate_fake import FakeServer
from clock_site import skipping_clock
from clock_site.skipping_clock import SkippingClock

_SERVERS = pytest.StashKey[list[FakeServer]]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keep each fake that a test or its fixtures make."""
    servers = item.stash[_SERVERS] = []
    make = FakeServer.__init__

    @wraps(make)
    def make_and_keep(server, *args, **keys):
        make(server, *args, **keys)
        servers.append(server)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FakeServer, "__init__", make_and_keep)
        try:
            return (yield)
        finally:
            servers.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail a test that passed though a fault of its fakes never fired. A fault's `expect` says otherwise."""
    result = yield
    misfires = [sentence for server in item.stash[_SERVERS] for sentence in server.misfires()]
    if misfires:
        pytest.fail("\n".join(dict.fromkeys(misfires)), pytrace=False)
    return result


@pytest.fixture(scope="session")
def clock_folders(tmp_path_factory) -> Path:
    """Keep the clocks' thousands of folders apart, since each `tmp_path` lists its neighbours."""
    return tmp_path_factory.mktemp("clocks")


@pytest.fixture
def clock(clock_folders, monkeypatch) -> Iterator[SkippingClock]:
    """Put adbgate, the fakes and the runs of this test on one clock, which skips adbgate's waits."""
    shared = SkippingClock(Path(tempfile.mkdtemp(dir=clock_folders)))
    shared.install(monkeypatch.setattr)
    monkeypatch.setenv(skipping_clock.VARIABLE, str(shared.folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(skipping_clock.__file__).parent), prepend=os.pathsep)
    yield shared
    shared.leave()


@pytest.fixture(autouse=True)
def _clock_first(request) -> None:
    """Install the clock before another fixture makes a fake, wherever it stands among a test's arguments."""
    if "clock" in request.fixturenames:
        request.getfixturevalue("clock")

"""Fixtures for every test that makes a fake device."""

import os
from pathlib import Path

import pytest

from clock_site import skipping_clock
from clock_site.skipping_clock import SkippingClock


@pytest.fixture
def clock(tmp_path_factory, monkeypatch) -> SkippingClock:
    """Put adbgate, the fakes and the runs of this test on one clock, which skips adbgate's waits."""
    shared = SkippingClock(tmp_path_factory.mktemp("clock"))
    shared.install(monkeypatch.setattr)
    monkeypatch.setenv(skipping_clock.VARIABLE, str(shared.folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(skipping_clock.__file__).parent), prepend=os.pathsep)
    return shared


@pytest.fixture(autouse=True)
def _clock_first(request) -> None:
    """Install the clock before another fixture makes a fake, wherever it stands among a test's arguments."""
    if "clock" in request.fixturenames:
        request.getfixturevalue("clock")

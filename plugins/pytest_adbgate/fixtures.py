"""The `device` fixture. PYTEST_DONT_REWRITE"""

from typing import TYPE_CHECKING

import pytest

from pytest_adbgate.verification import verification_of

if TYPE_CHECKING:
    from adbgate.device import Device


@pytest.fixture(scope="session")
def device(request: pytest.FixtureRequest) -> "Device":
    """The pinned Android device. Every question is asked afresh and kept as evidence."""
    runner = verification_of(request.config).runner
    if runner is None:
        pytest.fail(
            "`device` was looked up by name, so this run is no verification: pass --serial", pytrace=False
        )
    return runner.running.device

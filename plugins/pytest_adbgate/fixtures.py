"""The fixtures. PYTEST_DONT_REWRITE"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from pytest_adbgate.verification import verification_of

if TYPE_CHECKING:
    from adbgate.device import Device
    from adbgate.model.finding import Finding


@pytest.fixture(scope="session")
def device(request: pytest.FixtureRequest) -> "Device":
    """The pinned Android device. Every question is asked afresh and kept as evidence."""
    runner = verification_of(request.config).runner
    if runner is None:
        pytest.fail(
            "`device` was looked up by name, so this run is no verification: pass --serial", pytrace=False
        )
    return runner.running.device


@pytest.fixture
def conclude(request: pytest.FixtureRequest, device: "Device") -> "Callable[[Finding], None]":
    """Ends a bundled check with a finding, which words its line."""
    runner = verification_of(request.config).runner
    assert runner is not None
    return runner.running.conclude


class DevicesFixture:
    """A plugin of its own, since ours would hide a `devices` that a project's earlier plugin defines."""

    @pytest.fixture(scope="session")
    def devices(self, request: pytest.FixtureRequest) -> "tuple[Device, ...]":
        """Every device of the run, in the order named. A test that takes it runs once."""
        runner = verification_of(request.config).runner
        if runner is None or not runner.running.identity.takes_all:
            pytest.fail("`devices` was looked up by name: make it an argument of the test", pytrace=False)
        return runner.all_devices()

    @classmethod
    def offer(cls, plugins: pytest.PytestPluginManager) -> None:
        """A conftest's fixture, or a later plugin's, hides ours by itself."""
        earlier = [plugin for name, plugin in plugins.list_name_plugin() if not name.endswith("conftest.py")]
        holders = [holder for plugin in earlier for holder in (plugin, *type(plugin).__mro__)]
        members = [member for holder in holders for member in getattr(holder, "__dict__", {}).values()]
        if not any(type(member) is type(device) and member.name == "devices" for member in members):
            plugins.register(cls(), "adbgate-devices")

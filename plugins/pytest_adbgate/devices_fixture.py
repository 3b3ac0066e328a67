"""The `devices` fixture. It is a plugin of its own, so that it can give way to a project's fixture."""

import sys
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from adbgate.device import Device


@pytest.fixture(scope="session")
def devices(request: pytest.FixtureRequest) -> "tuple[Device, ...]":
    """Every device of the run, in the order named. A test that takes it runs once."""
    from pytest_adbgate.verification import verification_of

    runner = verification_of(request.config).runner
    if runner is None or not runner.running.info.takes_all:
        why = "`devices` was looked up by name: make it an argument of the test"
        if runner is None:
            request.session.shouldfail = why  # An xfail mark would hide the failure.
        pytest.fail(why, pytrace=False)
    return runner.all_devices()


def offer(plugins: pytest.PytestPluginManager) -> None:
    """Register the `devices` fixture, unless an earlier plugin defines one.

    A conftest's fixture, or a later plugin's, hides ours by itself, but ours would hide an earlier one's.
    """
    earlier = [plugin for name, plugin in plugins.list_name_plugin() if not name.endswith("conftest.py")]
    holders = [holder for plugin in earlier for holder in (plugin, *type(plugin).__mro__)]
    members = [member for holder in holders for member in getattr(holder, "__dict__", {}).values()]
    if not any(type(member) is type(devices) and member.name == "devices" for member in members):
        plugins.register(sys.modules[__name__], "adbgate-devices")

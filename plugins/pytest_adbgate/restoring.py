"""Puts a device's values back when the test, fixture or spec that set them ends."""

from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from adbgate.monitors.monitored_device import MonitoredDevice
from pytest_adbgate.running_check import RUNNING
from pytest_adbgate.specs import SpecItem


class Restoring:
    """Whatever is left when the run stops early goes back as the devices are closed."""

    def __init__(self) -> None:
        self._devices: list[MonitoredDevice] = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        running = item.stash[RUNNING]
        self._devices = [device.monitored for device in running.devices]
        for monitored in self._devices:
            monitored.changes.check_id = running.identity.id
            monitored.restorer.owner = item.parent if isinstance(item, SpecItem) else None
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        owners = {monitored: monitored.restorer.owner for monitored in self._devices}
        for monitored in owners:
            monitored.restorer.owner = fixturedef
            # Added before the fixture's own teardown, so it runs after it.
            request.addfinalizer(partial(_put_back, monitored, fixturedef))
        try:
            return (yield)
        finally:
            for monitored, owner in owners.items():
                monitored.restorer.owner = owner

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None]:
        try:
            return (yield)
        finally:
            for monitored in self._devices:
                _put_back(monitored, item.parent if _ends_its_spec(item, nextitem) else None)


def _ends_its_spec(item: pytest.Item, following: pytest.Item | None) -> bool:
    return isinstance(item, SpecItem) and not (
        isinstance(following, SpecItem)
        and (following.parent, following.device_name) == (item.parent, item.device_name)
        and following.number > item.number
    )


def _put_back(monitored: MonitoredDevice, owner: object) -> None:
    if monitored.restorer.put_back(owner):
        monitored.forget_answers()

"""Puts a device's values back when the test, fixture or spec that set them ends.

Whatever is left when the run stops early goes back as the devices are closed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pytest

from adbgate.device import Device
from pytest_adbgate.specs import SpecItem


def begin_item(item: pytest.Item, check_id: str, devices: Sequence[Device]) -> None:
    """Make the changes from now on this check's. A spec's values last until the spec ends."""
    for device in devices:
        device.monitored.changes.check_id = check_id
        device.monitored.restorer.owner = item.parent if isinstance(item, SpecItem) else None


@contextmanager
def setting_up(
    fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest, devices: Sequence[Device]
) -> Iterator[None]:
    """Surround a fixture's setup, so that the values that it sets last as long as the fixture does."""
    restorers = [] if fixturedef.scope == "function" else [device.monitored.restorer for device in devices]
    owners = {restorer: restorer.owner for restorer in restorers}
    for restorer in restorers:
        restorer.owner = fixturedef
        # Added before the fixture's own teardown, so it runs after it.
        request.addfinalizer(partial(restorer.put_back, fixturedef))
    try:
        yield
    finally:
        for restorer, owner in owners.items():
            restorer.owner = owner


def end_item(item: pytest.Item, following: pytest.Item | None, devices: Sequence[Device]) -> None:
    """Put back the values of a test, or those of a spec after its last table."""
    for device in devices:
        device.monitored.restorer.put_back(item.parent if _ends_its_spec(item, following) else None)


def _ends_its_spec(item: pytest.Item, following: pytest.Item | None) -> bool:
    return isinstance(item, SpecItem) and not (
        isinstance(following, SpecItem)
        and (following.parent, following.device_name) == (item.parent, item.device_name)
        and following.number > item.number
    )

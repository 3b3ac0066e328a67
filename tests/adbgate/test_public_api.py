"""A name that is added here is a promise, and one that is removed breaks it."""

import adbgate
from runs import CHECKOUT

NAMES = """Answer Device DeviceUnreachable Finding Garbled Kind QueryFailed QueryTimedOut Unobservable
__version__ failed passed skipped"""
CALLS = """activity app_function ask binder_call crashes denials device_config file flag getprop init_service
instrumentation layer log memory package process reboot screenshot selinux serial service setting shell
stability ui"""


def test_the_package_offers_exactly_these_names():
    assert adbgate.__all__ == NAMES.split()
    assert all(getattr(adbgate, name) for name in adbgate.__all__)


def test_the_device_offers_exactly_these_calls_and_the_manual_has_each():
    assert [name for name in dir(adbgate.Device) if not name.startswith("_")] == CALLS.split()
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").rglob("*.md"))
    assert [
        name for name in CALLS.split() if f"device.{name}" not in manual and f"`{name}" not in manual
    ] == []

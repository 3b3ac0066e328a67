"""The five sidebar checks. The first three, marked `baseline`, also open every other suite.

A query that fails raises, and its check ends in `FAIL  <subject> query failed`.
"""

from collections.abc import Callable

import pytest

from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.monitors.boot import boot_completed
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.monitors.restarts import system_server_stable

Conclude = Callable[[Finding], None]


@pytest.mark.adbgate("sys.boot_completed", baseline=True)
def test_boot_completed(device: Device, conclude: Conclude) -> None:
    conclude(boot_completed(device.probe))


@pytest.mark.adbgate("system_server", baseline=True)
def test_system_server_is_stable(device: Device, conclude: Conclude) -> None:
    conclude(system_server_stable(device.probe))


@pytest.mark.adbgate("crash buffer", baseline=True)
def test_crash_buffer_is_clean(device: Device, conclude: Conclude) -> None:
    conclude(crash_buffer_clean(device.probe))


@pytest.mark.adbgate("sidebar service")
def test_sidebar_service_is_registered(device: Device, conclude: Conclude) -> None:
    if device.service("sidebar").registered:
        conclude(passed("registered"))
    else:
        conclude(
            failed("not registered", expected="a service named sidebar", seen="none", cause=Cause.MISSING)
        )


@pytest.mark.adbgate("com.android.sidebar")
def test_sidebar_app_is_installed(device: Device, conclude: Conclude) -> None:
    app = device.package("com.android.sidebar")
    if not app.installed:
        conclude(skipped(f"not installed for user {app.user}", cause=Cause.MISSING))
    elif not app.enabled:
        conclude(skipped(f"disabled for user {app.user}", cause=Cause.MISSING))
    else:
        conclude(passed("installed"))

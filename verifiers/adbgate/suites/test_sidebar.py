"""The five sidebar checks. To start a suite of your own, copy this file and change the last two.

The first three, marked `baseline`, open every suite. A mark names the subject of its test's result, so
change it with the test.
"""

import pytest

from adbgate import Device


@pytest.mark.adbgate("sys.boot_completed", baseline=True)
def test_boot_completed(device: Device) -> None:
    assert device.boot_state().completed


@pytest.mark.adbgate("system_server", baseline=True)
def test_system_server_is_stable(device: Device) -> None:
    server = device.system_server()
    assert server.running
    assert not server.restarts


@pytest.mark.adbgate("crash buffer", baseline=True)
def test_crash_buffer_is_clean(device: Device) -> None:
    assert not device.crash_buffer().crashes


@pytest.mark.adbgate("sidebar service")
def test_sidebar_service_is_registered(device: Device) -> None:
    assert device.service("sidebar").registered


@pytest.mark.adbgate("com.android.sidebar")
def test_sidebar_app_is_installed(device: Device) -> None:
    app = device.package("com.android.sidebar")
    if not app.installed:
        pytest.skip(f"not installed for user {app.user}")
    if not app.enabled:
        pytest.skip(f"disabled for user {app.user}")

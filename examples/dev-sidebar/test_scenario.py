"""scenario.toml, in Python."""

from pathlib import Path

import pytest

APK = Path(__file__).parent / "SidebarNotes.apk"


@pytest.fixture
def notes(device):
    device.root()
    package = device.install(APK)
    yield package
    device.uninstall(package)


def test_a_card_outlives_a_crash_of_the_daemon(device, notes):
    # Both values go back when the test ends.
    device.set_property("persist.sidebar.cards", "true")
    device.set_setting("secure", "sidebar_card", notes)

    assert device.activity("com.android.sidebar/.PanelActivity").focused
    device.tap(id="com.android.sidebar:id/panel")
    device.wait_until(
        lambda: device.ui(id="com.android.sidebar:id/card", text="Notes"), 2, "the card is not shown"
    )

    before = device.mark()
    with device.expect_crash("sidebard"):
        device.shell("kill -ABRT $(pidof sidebard)")
    device.wait_until(
        lambda: device.log("restored 1 card", tag="sidebard", since=before), 2, "the card was not restored"
    )
    assert device.init_service("sidebard").state == "running"

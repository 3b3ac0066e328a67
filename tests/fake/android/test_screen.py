import pytest

from adbgate_fake import profile_from

REACTIONS = [{"command": "^input (tap|text)", "properties": {"debug.hit": "1"}}]
KEYBOARD = {"windows": {"Keys": {"type": "keyboard", "bounds": "[0,400][320,640]"}}}


@pytest.mark.parametrize(
    ("profile", "event", "taker"),
    [
        ({}, "tap 9 500", ""),
        (KEYBOARD, "tap 9 9", ""),
        (KEYBOARD, "tap 9 500", "Keys"),
        (KEYBOARD, "text a", ""),
        ({"windows": {"Rate": {}}}, "tap 9 9", "Rate"),
        ({"windows": {"Rate": {}}}, "text a", "Rate"),
        ({"lock_screen": True}, "text a", "NotificationShade"),
        ({"screen": "asleep"}, "tap 9 9", None),
    ],
)
def test_only_an_event_that_reaches_the_app_has_its_reaction(connect_to_fake, profile, event, taker):
    client = connect_to_fake(profile_from({**profile, "reactions": REACTIONS}))
    assert client.out(f"input {event}") == ""
    assert client.device.screen.received == [(taker, event)]
    assert ("debug.hit" in client.device.properties) == (taker == "")


@pytest.mark.parametrize(
    ("profile", "line", "is_locked"),
    [
        ({"lock_screen": True}, "wm dismiss-keyguard", False),
        ({"lock_screen": True, "screen": "asleep"}, "wm dismiss-keyguard; input keyevent 224", True),
        ({"lock_screen": True, "screen": "unlocked"}, "input keyevent 26; input keyevent 26", True),
        ({"pin": "typed"}, "wm dismiss-keyguard", True),
        ({}, "input keyevent KEYCODE_SLEEP; input keyevent KEYCODE_WAKEUP", False),
    ],
)
def test_the_lock_follows_the_power_key_and_a_dismissal(connect_to_fake, profile, line, is_locked):
    client = connect_to_fake(profile_from(profile))
    client.out(line)
    assert (client.device.screen.is_on, client.device.screen.is_locked) == (True, is_locked)


def test_the_lock_comes_back_with_system_server(connect_to_fake):
    device = connect_to_fake(profile_from({"lock_screen": True, "screen": "unlocked"})).device
    assert not device.screen.is_locked
    device.restart_system_server()
    assert device.screen.is_locked

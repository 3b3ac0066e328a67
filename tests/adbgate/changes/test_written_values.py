import pytest

from adbgate import ActionFailed, QueryFailed, Unobservable
from adbgate.model.record import Status
from support.fakes import BREAKAGES, opened_device

FLAG = "com.android.sidebar.flags.panel"
LATE = {"settings_saved_after": 1.9}
NEVER = {"settings_saved_after": 3600}
STAGING = {"stages_flags": True}
SETTERS = pytest.mark.parametrize("name", ["setting", "device_config"])


def reboot(device):
    device.reboot()


def restart(device):
    device.root()
    with device.expect_restart():
        device.shell("kill $(pidof system_server)")


def flip_a_flag(device):
    device.set_flag(FLAG, False)


@SETTERS
@pytest.mark.parametrize("disruption", [reboot, restart, flip_a_flag])
def test_a_value_gets_the_time_to_reach_the_disk(serve, name, disruption):
    device = opened_device(bench := serve(LATE))
    device.root()
    getattr(device, f"set_{name}")("global", "a", "1")
    device.shell("settings put global by_hand 2")
    disruption(device)
    assert (getattr(device, name)("global", "a"), device.setting("global", "by_hand")) == ("1", "2")
    assert not any("again" in change.what for change in bench.record().changes)


@SETTERS
def test_a_value_that_went_back_outlasts_a_reboot_right_after_the_run(serve, clock, name):
    device = opened_device(bench := serve({"settings_saved_after": 0.4}))
    device.root()
    getattr(device, f"set_{name}")("global", "a", "1")
    clock.skip(1)
    bench.monitored.restorer.close()
    bench.fake.reboot()
    assert [
        value for value in (*bench.fake.settings, *bench.fake.device_config) if value.endswith(".a")
    ] == []


@pytest.mark.parametrize("disruption", [reboot, restart, flip_a_flag])
@pytest.mark.parametrize("drive", ["command", "key", "launch"])
def test_what_the_build_writes_when_it_is_driven_gets_that_time_too(serve, clock, drive, disruption):
    device = opened_device(serve())
    device.root()
    if drive == "launch":
        device.activity("com.android.sidebar/.PanelActivity")
    else:
        device.press("HOME") if drive == "key" else device.shell("true")
    before = clock.skipped
    disruption(device)
    assert 1.5 < clock.skipped - before < 4


def test_a_value_that_is_set_inside_the_block_of_a_restart_is_read_again(serve):
    device = opened_device(serve(LATE))
    device.root()
    with pytest.raises(Unobservable, match=r"lost global a = .1."), device.expect_restart():  # noqa: PT012
        device.set_setting("global", "a", "1")
        device.shell("kill $(pidof system_server)")


def test_a_command_that_writes_a_longer_name_does_not_hide_a_loss(serve):
    device = opened_device(serve(NEVER))
    device.set_setting("global", "panel", "1")
    device.shell("settings put global panel_mode 2")
    with pytest.raises(Unobservable, match="lost global panel"):
        device.reboot()


def test_a_reboot_does_not_hide_what_a_sync_took_away_before_it(serve):
    device = opened_device(bench := serve())
    device.set_device_config("space", "synced", "1")
    device.press("HOME")
    del bench.fake.device_config["space.synced"]
    with pytest.raises(Unobservable, match="lost space synced"):
        device.reboot()


def test_an_old_value_is_saved_before_the_reboot_that_puts_a_flag_back(serve):
    device = opened_device(bench := serve(LATE | {"settings": {"global.a": "old"}}))
    device.root()
    device.set_flag(FLAG, False)
    device.set_setting("global", "a", "1")
    device.reboot()
    bench.monitored.restorer.close()
    assert (bench.fake.settings, bench.run_faults()) == ({"global.a": "old"}, [])


@SETTERS
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("disruption", [reboot, restart])
def test_a_value_that_is_lost_all_the_same_is_skip(serve, name, keep, disruption):
    device = opened_device(bench := serve(NEVER))
    getattr(device, f"set_{name}")("global", "a", "1", keep=keep)
    with pytest.raises(Unobservable, match=r"lost global a = .1."):
        disruption(device)
    bench.monitored.restorer.close()
    assert bench.run_faults() == []


def test_adbgate_s_own_reboot_sets_a_lost_value_again(serve):
    device = opened_device(bench := serve(NEVER))
    device.root()
    device.set_setting("global", "a", "1")
    device.set_flag(FLAG, False)
    assert bench.fake.settings == {"global.a": "1"}


def test_the_value_that_is_back_after_a_test_is_followed_again(serve):
    device = opened_device(bench := serve(NEVER))
    bench.monitored.restorer.owner = "a fixture"
    device.set_setting("global", "a", "1")
    bench.monitored.restorer.owner = None
    device.set_setting("global", "a", "2")
    bench.monitored.restorer.put_back()
    with pytest.raises(Unobservable, match=r"lost global a = .1."):
        device.reboot()


def test_a_value_that_the_suite_has_changed_since_is_not_lost(serve):
    reaction = {"command": "^input keyevent", "properties": {"persist.b": "toggled"}}
    device = opened_device(serve({"reactions": [reaction]}))
    device.root()
    device.set_setting("global", "a", "1")
    device.set_property("persist.b", "1")
    device.set_property("debug.c", "1")
    device.shell("settings delete global a")
    device.press("HOME")
    device.reboot()
    assert (device.setting("global", "a"), device.getprop("persist.b")) == (None, "toggled")


def test_root_is_borrowed_to_read_a_value_that_root_set(serve):
    device = opened_device(bench := serve({"hidden_properties": ["persist.vendor."]}))
    device.root()
    device.set_property("persist.vendor.a", "1")
    device.unroot()
    device.reboot()
    assert (bench.fake.properties["persist.vendor.a"], bench.fake.root) == ("1", False)


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_value_that_cannot_be_read_again_fails_the_reboot(serve, how):
    device = opened_device(bench := serve())
    device.set_setting("global", "a", "1")
    bench.break_query("^settings get", how)
    with pytest.raises(QueryFailed):
        device.reboot()


def test_a_value_that_a_sync_took_away_is_skip_unless_the_suite_deleted_it(serve):
    device = opened_device(bench := serve())
    device.set_device_config("space", "synced", "1")
    device.set_device_config("space", "deleted", "1")
    device.shell("device_config delete space deleted")
    del bench.fake.device_config["space.synced"]
    bench.monitored.restorer.close()
    (line,) = bench.run_faults()
    assert (line.status, line.subject) == (Status.SKIP, "space synced")
    assert "set_sync_disabled_for_tests" in line.message


@pytest.mark.parametrize("keep", [False, True])
def test_a_write_that_is_only_staged_is_taken_away_at_once(serve, keep):
    device = opened_device(bench := serve(STAGING))
    with pytest.raises(ActionFailed, match="only stages: use set_flag"):
        device.set_device_config("sidebar", FLAG, "true", keep=keep)
    assert bench.fake.device_config == {}


def test_an_old_value_that_can_only_be_staged_goes_back_with_a_reboot(serve):
    stored = {f"sidebar.{FLAG}": "true"}
    device = opened_device(bench := serve(STAGING | {"device_config": stored}))
    device.set_device_config("sidebar", FLAG, None)
    bench.monitored.restorer.close()
    assert (bench.fake.device_config, bench.run_faults()) == (stored, [])


@pytest.mark.parametrize("key", [f"staged.sidebar*{FLAG}", f"device_config_overrides.sidebar:{FLAG}"])
def test_nothing_is_written_under_a_second_value_until_the_remedy_is_run(serve, key):
    device = opened_device(bench := serve({"device_config": {key: "false"}}))
    with pytest.raises(Unobservable, match="was not done") as raised:
        device.set_device_config("sidebar", FLAG, "true")
    bench.monitored.restorer.put_back()
    assert bench.fake.device_config == {key: "false"}
    device.shell(str(raised.value).split("`")[1])
    device.set_device_config("sidebar", FLAG, "true")
    assert device.device_config("sidebar", FLAG) == "true"

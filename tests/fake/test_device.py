from adbgate_fake import FakeServer, profile_from


def test_a_table_has_one_home_which_the_profile_shows():
    device = FakeServer([profile_from({})]).devices[0]
    tables = [key for key, value in device.profile if isinstance(value, dict) and hasattr(device, key)]
    assert {"files", "properties", "settings"} < set(tables)
    assert [key for key in tables if getattr(device, key) is not getattr(device.profile, key)] == []


def test_devices_of_one_profile_share_no_state(connect_to_fake):
    profile = profile_from({})
    client = connect_to_fake(profile, profile)
    client.out("settings put global a 1; setprop debug.a 1; uiautomator dump /sdcard/a")
    other = client.server.devices[1]
    assert (other.settings, other.files, "debug.a" in other.properties) == ({}, {}, False)
    assert profile == profile_from({})


def test_a_reboot_reaches_every_topic(connect_to_fake):
    client = connect_to_fake({"one_shot_services": ["once"]})
    device, flag = client.device, "com.android.sidebar.flags.panel"
    device.root = True
    client.shell(f"setprop a 1; setprop persist.a 1; aflags disable {flag}; start once; log hi; remount")
    device.restart_system_server()
    assert (device.flags[flag].enabled, len(device.kernel_log)) == (True, 1)
    device.reboot()
    assert client.out("getprop a; getprop persist.a; id -u; logcat -d") == "\n1\n2000\n"
    assert (device.flags[flag].enabled, device.kernel_log, device.partitions.overlayfs) == (False, [], "on")
    assert device.processes["system_server"].started is None

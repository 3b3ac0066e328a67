import re

import pytest

from adbgate_fake import ProfileError, profile_from
from adbgate_fake.fields import SECOND_NS

TICKING = {"uptime": 100, "chatter": {"Tick": {"every": 10, "repeat": 2, "message": "tick"}}}


def uptimes(device, tag, buffer="main"):
    """Return the uptime in the stamp of each record with this tag, in the order of the log."""
    entries = [entry for entry in device.logd.held([buffer]) if entry.record.tag == tag]
    return [entry.at_ns // SECOND_NS - device.btime for entry in entries for _ in entry.numbers]


def serials(client):
    return [
        int(serial)
        for serial in re.findall(r"type=1400 audit\(0\.0:(\d+)", client.out("logcat -d -b events"))
    ]


def test_chatter_has_a_past_and_goes_on(connect_to_fake, clock):
    client = connect_to_fake(TICKING)
    assert len(uptimes(client.device, "Tick")) == 20
    clock.skip(25)
    assert client.out("logcat -d -b main").count("Tick    : tick") == 24
    assert uptimes(client.device, "Tick")[-6:] == [100, 100, 110, 110, 120, 120]


def test_a_year_is_caught_up_in_few_steps_and_counted_whole(connect_to_fake, clock):
    device = connect_to_fake(TICKING).device
    clock.skip(3 * 10**7)
    device.timeline.catch_up()
    assert device.logd.written["main"] == 20 + 6 * 10**6
    assert len(device.logd.held(["main"])) < 100


def test_a_reboot_ends_the_chatter_of_the_boot_before(connect_to_fake, clock):
    device = connect_to_fake(TICKING).device
    clock.skip(4)
    device.reboot()
    clock.skip(15)
    device.timeline.catch_up()
    assert uptimes(device, "Tick") == [10, 10]


def test_a_late_line_is_stamped_before_the_one_ahead_of_it_but_not_before_the_boot(connect_to_fake):
    lines = {"On": {"phase": "completed"}, "Late": {"phase": "completed", "late": 3}}
    lines["First"] = {"phase": "starting", "late": 3}
    device = connect_to_fake(
        {"chatter": {tag: keys | {"message": "x"} for tag, keys in lines.items()}}
    ).device
    assert [entry.at_ns // SECOND_NS - device.btime for entry in device.logd.held(["main"])] == [0, 25, 22]


@pytest.mark.parametrize(("phase", "logged"), [("late_services", 30), ("completed", 9)])
def test_a_stock_denial_meets_the_limit_once_the_boot_has_completed(connect_to_fake, phase, logged):
    denial = {"phase": phase, "domain": "netd", "type": "sysfs", "repeat": 30, "bug": "b/1"}
    client = connect_to_fake({"stock_denials": {"netd": denial}})
    assert serials(client) == list(range(1, logged + 1))
    assert "tclass=file permissive=0 bug=b/1\n" in client.out("logcat -d -b main")


def test_a_stock_exit_is_told_by_init(connect_to_fake):
    exits = {"a": {"phase": "starting", "status": 254}, "b": {"phase": "completed", "signal": 9}}
    client = connect_to_fake({"stock_exits": exits})
    endings = re.findall(r"Service '(\w)' \(pid 900\) (.*)", client.out("logcat -d -b kernel"))
    assert endings == [("a", "exited with status 254"), ("b", "received signal 9")]
    assert client.out("getprop init.svc.a") == "stopped\n"


@pytest.mark.parametrize("times", [{}, {"phase": "starting", "every": 1}])
def test_noise_needs_one_time(times):
    with pytest.raises(ProfileError, match="exactly one of 'phase' and 'every'"):
        profile_from({"chatter": {"Tick": {"message": "tick", **times}}})


def test_a_stock_cuttlefish_has_lost_the_start_of_main_and_no_event(connect_to_fake):
    client = connect_to_fake({"extends": "stock-cuttlefish"})
    logd = client.device.logd
    assert {name for name in logd.written if logd.kept[name] < logd.written[name]} == {"main", "system"}
    assert "avc:" not in client.out("logcat -d -b main")
    assert serials(client) == list(range(1, 14))
    assert "audit_lost" not in client.out("logcat -d -b kernel")


def test_an_early_follower_of_a_boot_gets_what_a_late_dump_lacks(connect_to_fake, clock):
    client = connect_to_fake({"extends": "stock-cuttlefish"})
    device = client.device
    device.reboot()
    clock.skip(2)
    device.timeline.catch_up()
    with device.logd.reader(["main"]) as reader:
        clock.skip(3)
        assert "Zygote" not in client.out("logcat -d -b main")
        assert sum(len(entry.numbers) for entry in device.logd.take(reader)) == device.logd.written["main"]
    assert serials(client) == list(range(1, 14))


def test_a_restart_brings_back_the_limit_and_is_reported_as_no_boot(connect_to_fake):
    device = connect_to_fake({"reports_boots": True}).device
    device.audit.set_rate(0)
    device.restart_system_server()
    assert device.audit.rate == 5
    device.reboot()
    assert [entry.tag for entry in device.dropbox_entries] == ["SYSTEM_BOOT", "SYSTEM_RESTART", "SYSTEM_BOOT"]


def test_a_stock_phone_has_lost_much_and_keeps_an_old_crash(connect_to_fake):
    client = connect_to_fake({"extends": "stock-phone"})
    logd = client.device.logd
    assert {name for name in logd.written if logd.kept[name] == logd.written[name]} <= {"crash", "kernel"}
    assert "com.android.stock7" in client.out("logcat -d -b crash")
    assert client.out("logcat -d -b kernel") == ""
    assert "CameraPerf" not in client.out("logcat -d -b main")
    kept = serials(client)
    assert len(kept) < kept[-1] - kept[0]

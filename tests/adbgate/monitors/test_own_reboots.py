"""A reboot that adbgate makes for its own ends moves no window, and undoes nothing that the suite set up."""

import pytest

from adbgate import ActionFailed, QueryFailed, Unobservable
from adbgate.device import Device
from adbgate_fake import LogRecord
from adbgate_fake.android.crashes.tombstones import Tombstone
from support.fakes import BREAKAGES
from support.log_records import DENIAL, audit, line

pytestmark = pytest.mark.usefixtures("clock")

FLAG = "com.android.sidebar.flags.panel"
CRASH = LogRecord(message=b"FATAL EXCEPTION: main\nProcess: app, PID: 4321\nSyntheticError")
ANR = line("[0,77,app,1,Input dispatching timed out]", buffer="events", tag="am_anr")
EXIT = line("Service 'd' (pid 7) exited with status 1", buffer="kernel", tag="init")


@pytest.fixture
def rooted(serve):
    """A bench on which `set_flag` reboots, and its device, as a test gets it that has taken root."""

    def start(**options):
        bench = serve({"android": 15, "properties": {"init.svc.sidebard": "running"}}, **options)
        bench.open().follow_log()
        bench.monitored.wait_for_log()
        device = Device(bench.monitored)
        device.root()
        return bench, device

    return start


def seen(device, **keys):
    return [
        len(device.log("ready", **keys)),
        len(device.denials(domains=["sidebar_app"], **keys)),
        len(device.crashes(**keys)),
        len(device.stability(["anr", "tombstones"], **keys)),
    ]


@pytest.mark.parametrize("since", [None, "now", "200"])
@pytest.mark.exhaustive
def test_what_the_old_boots_showed_counts_until_the_suite_reboots(rooted, clock, since):
    bench, device = rooted(since=since)
    start = device.mark()
    bench.fake.log(line("ready"), line(DENIAL), CRASH, ANR)
    bench.fake.tombstones["tombstone_00"] = Tombstone(process="d", at=str(bench.fake.now_ns() // 10**9 + 2))
    clock.sleep(120)
    device.remount()
    device.set_flag(FLAG, False)
    bench.monitored.restorer.put_back()
    assert bench.fake.steps.count("reboot") == 3
    assert [seen(device, since=one) for one in ("boot", "run", start)] == [[1, 1, 1, 2]] * 3
    assert device.crash_buffer().crashes == []
    device.reboot()
    bench.fake.log(line("ready"))
    device.set_flag(FLAG, False)
    assert seen(device) == [1, 0, 0, 0]


def test_a_crash_loop_of_the_old_boot_counts(rooted):
    bench, device = rooted()
    bench.fake.properties.set("sys.init.updatable_crashing", "1")
    bench.fake.properties.set("sys.init.updatable_crashing_process_name", "d")
    device.set_flag(FLAG, False)
    assert [one.process for one in device.stability(["init"])] == ["d"]


def test_exits_and_serials_are_counted_in_each_boot_apart(rooted):
    bench, device = rooted()
    bench.fake.log(EXIT, EXIT, audit(40), audit(41))
    device.set_flag(FLAG, False)
    bench.fake.log(EXIT, audit(3), audit(4))
    assert (device.stability(["init"]), device.denials(domains=["sidebar_app"])) == ([], [])


def test_a_stream_that_was_behind_at_the_reboot_leaves_a_gap(rooted):
    bench, device = rooted()
    bench.add_fault(command="^logcat -B -t", kind="error", times=1)
    device.set_flag(FLAG, False)
    with pytest.raises(Unobservable, match="had not caught up when the device rebooted"):
        device.log("ready")


def test_what_the_suite_has_set_up_is_made_again_and_listed(rooted, tmp_path):
    bench, device = rooted()
    (tmp_path / "a").write_text("a")
    device.remount()
    device.push(tmp_path / "a", "/system/etc/a")
    bench.fake.files.restore_at_reboot("/system/etc/b")
    device.push(tmp_path / "a", "/system/etc/b")
    device.set_property("debug.a", "1")
    device.set_property("debug.kept", "2", keep=True)
    device.shell("setprop debug.raw 'a b'")
    device.stop_service("sidebard")
    device.set_flag(FLAG, False)
    assert [device.getprop(f"debug.{name}") for name in ("a", "kept", "raw")] == ["1", "2", "a b"]
    assert (device.init_service("sidebard").state, device.file("/system/etc/b").present) == ("stopped", True)
    again = [one.action for one in bench.record().changes if one.what.endswith("again after the reboot")]
    assert again == ["remount", "push", *["set_property"] * 3, "stop_service"]
    bench.monitored.restorer.close()
    assert (device.getprop("debug.a"), device.getprop("debug.kept"), bench.run_faults()) == ("", "2", [])


def test_what_has_been_undone_since_is_not_made_again(rooted):
    bench, device = rooted()
    device.stop_service("sidebard")
    device.reboot()
    device.set_property("debug.a", "1")
    device.shell("setprop debug.trigger 1")
    bench.monitored.restorer.put_back()
    bench.fake.properties.set("debug.trigger", "done")
    device.set_flag(FLAG, False)
    assert [one for one in bench.record().changes if "again" in one.what] == []


def test_root_from_before_the_run_is_kept(serve):
    bench = serve({"android": 15})
    bench.fake.root = True
    Device(bench.open()).set_flag(FLAG, False)
    assert bench.fake.root


def test_what_cannot_be_made_again_fails_the_action(rooted):
    bench, device = rooted()
    device.set_property("debug.a", "1")
    bench.add_fault(command="^setprop", kind="error")
    with pytest.raises(ActionFailed, match=r"debug.a .* again after the reboot"):
        device.set_flag(FLAG, False)


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_set_up_that_cannot_be_read_is_not_rebooted_away(rooted, how):
    bench, device = rooted()
    device.set_property("debug.a", "1")
    bench.break_query("^getprop debug.a", how)
    with pytest.raises(QueryFailed):
        device.set_flag(FLAG, False)
    assert "reboot" not in bench.fake.steps

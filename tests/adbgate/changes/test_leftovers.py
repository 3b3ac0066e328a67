"""The journal forgets a value only when it is off the device, and never blocks a clean one for good."""

import os
import stat
import tempfile
import traceback
from pathlib import Path

import pytest

from adbgate import Unobservable
from adbgate.adb.address import Server, Target
from adbgate.adb.live import AdbTransport
from adbgate.adb.shared_files import shared_file
from adbgate.changes.leftovers import Leftovers
from adbgate.model.record import CheckResult, RunOptions
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.session import Session
from adbgate_fake import FakeServer
from support.fakes import BREAKAGES, broken, opened_device

FLAG = "com.android.sidebar.flags.panel"
PHONE = {"properties": {"ro.serialno": "OURS"}, "settings": {"global.a": "tok-51c0ffee"}}
NOBODY = 65534


def killed_after(bench, act=lambda device: device.set_setting("global", "a", "1")):
    """A process that dies leaves its journal, and lets go of the lock."""
    act(opened_device(bench))
    bench.monitored.restorer._journal.release()
    return bench.fake


def next_run(target, query_timeout=30, **insisting):
    """The lines that the journals add to a run."""
    events = []
    device = MonitoredDevice(
        Session(target, AdbTransport(target), RunOptions(query_timeout=query_timeout), events.append),
        events.append,
    )
    device.open()
    if insisting:
        events.clear()
        insist = device.disruptions if insisting.get("insist") else None
        Leftovers(device.session, device.changes, events.append, insist=insist, forget=not insist).settle()
    return [f"{one.status} {one.subject} {one.message}" for one in events if isinstance(one, CheckResult)]


def test_only_the_owner_may_read_an_old_value_and_nothing_stays_behind(serve, lock_folder):
    fake = killed_after(bench := serve(PHONE))
    holders = [file for file in lock_folder.iterdir() if b"51c0ffee" in file.read_bytes()]
    assert [stat.S_IMODE(file.stat().st_mode) for file in holders] == [0o600]
    assert (next_run(bench.target), fake.settings) == ([], PHONE["settings"])
    assert list(lock_folder.iterdir()) == []


def test_a_value_goes_back_after_an_update(serve):
    fake = killed_after(bench := serve(PHONE))
    fake.properties["ro.build.fingerprint"] = "updated"
    fake.reboot()
    assert (next_run(bench.target), fake.settings) == ([], PHONE["settings"])


@pytest.mark.parametrize("properties", [{"ro.serialno": "OTHER"}, {"ro.serialno": "OURS"}, {}])
def test_a_stand_in_is_not_blocked_and_does_not_make_the_journal_forget(serve, properties):
    ours = killed_after(bench := serve(PHONE, {"properties": properties, "state": "absent"}))
    other = bench.server.devices[1]
    ours.state, other.serial, other.state = "absent", ours.serial, "device"
    assert (next_run(bench.target), other.profile.settings) == ([], {})
    other.state, ours.state = "absent", "device"
    assert (next_run(bench.target), ours.profile.settings) == ([], PHONE["settings"])


@pytest.mark.parametrize("way_out", [{"insist": True}, {"forget": True}])
@pytest.mark.parametrize("takes_the_serial", [True, False])
def test_a_twin_with_the_same_value_is_left_alone_and_settles_nothing_for_ours(
    serve, takes_the_serial, way_out
):
    ours = killed_after(bench := serve(PHONE, PHONE | {"settings": {"global.a": "1"}}))
    twin = bench.server.devices[1]
    if takes_the_serial:
        ours.state, twin.serial = "absent", ours.serial
    else:
        twin.reboot()
    target = Target("twin", twin.serial, bench.target.server)
    assert "it may be this device's own value" in next_run(target)[0]
    assert twin.profile.settings == {"global.a": "1"}
    assert (next_run(target, **way_out), next_run(target)) == ([], [])
    twin.state, ours.state = "absent", "device"
    assert (next_run(bench.target), ours.profile.settings) == ([], PHONE["settings"])


def test_a_value_that_a_live_run_has_set_through_another_name_is_not_taken_for_the_old_one(serve):
    opened_device(bench := serve(PHONE)).set_setting("global", "a", "1")
    second = serve()
    second.server.devices[0] = bench.fake
    with pytest.raises(Unobservable, match="a run has set it through another serial or server"):
        opened_device(second).set_setting("global", "a", "2")


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("question", ["^getprop ro.serialno", "^settings get"])
@pytest.mark.parametrize("through", ["its own name", "another name"])
@pytest.mark.exhaustive
def test_a_question_that_fails_blocks_the_run_and_forgets_nothing(serve, through, question, how):
    fake, second = killed_after(bench := serve(PHONE)), serve()
    second.server.devices[0] = fake
    fake.add_fault(broken(question, how).model_copy(update={"times": 1}))
    lines = next_run((second if through == "another name" else bench).target, 0.5 if how == "hang" else 30)
    assert [line for line in lines if line.startswith(("SKIP an earlier run may", "SKIP global a"))]
    assert (next_run(bench.target), fake.settings) == ([], PHONE["settings"])


def test_another_process_s_value_under_another_spelling_of_the_serial_is_not_the_old_one(serve, monkeypatch):
    """`localhost:6520` and `127.0.0.1:6520` share a journal's name, and may be on two workers."""
    first = opened_device(bench := serve(PHONE))
    bench.monitored = MonitoredDevice(bench.session, bench.collector.add)
    second = opened_device(bench)
    with monkeypatch.context() as patch:
        patch.setattr("adbgate.changes.journal.lineage", lambda: iter(["1@another"]))
        first.set_setting("global", "a", "1")
    with pytest.raises(Unobservable, match="a run has set it through another serial or server"):
        second.set_setting("global", "a", "2")


def test_a_run_through_another_name_does_not_pass(serve):
    fake = killed_after(serve(PHONE))
    with FakeServer([]) as other:
        other.devices.append(fake)
        target = Target("b", fake.serial, Server("127.0.0.1", other.port))
        assert "it was set through another serial or server" in next_run(target)[0]
        assert (next_run(target, insist=True), fake.settings) == ([], PHONE["settings"])


def test_a_staged_flag_blocks_until_the_reboot(serve):
    fake = killed_after(bench := serve({"android": 15}), lambda one: (one.root(), one.set_flag(FLAG, False)))
    for _ in range(2):
        assert next_run(bench.target)[0].endswith("it is staged, and takes a reboot")
    fake.reboot()
    fake.root = True
    assert (next_run(bench.target), fake.flags[FLAG].enabled) == ([], True)


@pytest.mark.parametrize("android", [15, 16])
def test_restore_takes_root_to_read_a_flag(serve, android):
    bench = serve({"android": android})
    fake = killed_after(bench, lambda one: (one.root(), one.set_flag(FLAG, False)))
    fake.reboot()
    assert "adb root" in next_run(bench.target)[0]
    assert (next_run(bench.target, insist=True), fake.flags[FLAG].enabled, fake.root) == ([], True, False)


def test_a_value_that_needs_root_blocks_until_someone_insists_or_gives_up(serve):
    def act(device):
        device.root()
        device.set_property("persist.a", "first")
        device.set_property("persist.a", "second")
        device.unroot()

    fake = killed_after(bench := serve({"properties": {"persist.a": "own"}}), act)
    assert [len(next_run(bench.target)) for _ in range(2)] == [1, 1]
    assert (next_run(bench.target, insist=True), fake.properties["persist.a"], fake.root) == (
        [],
        "own",
        False,
    )
    fake = killed_after(bench := serve(), act)
    assert (next_run(bench.target, forget=True), next_run(bench.target)) == ([], [])
    assert fake.properties["persist.a"] == "second"


def test_a_later_run_s_value_does_not_make_an_earlier_one_s_forgotten(serve):
    fake = killed_after(bench := serve(PHONE))
    bench.add_fault(command="51c0ffee", kind="error", times=1)
    bench.monitored = MonitoredDevice(bench.session, bench.collector.add)
    killed_after(bench, lambda device: device.set_setting("global", "a", "2"))
    bench.add_fault(command="^settings put", kind="error", times=1)
    assert len(next_run(bench.target)) == 1
    assert (next_run(bench.target), fake.settings) == ([], PHONE["settings"])


def test_a_reboot_has_cleared_a_property_that_the_shell_cannot_see(serve):
    bench = serve({"hidden_properties": ["vendor."]})
    fake = killed_after(bench, lambda device: (device.root(), device.set_property("vendor.a", "1")))
    fake.root = False
    assert len(next_run(bench.target)) == 1
    fake.reboot()
    assert next_run(bench.target) == []


def test_a_damaged_journal_is_named_and_can_be_given_up(serve, lock_folder):
    lock_folder.mkdir()
    target = serve().target
    (journal := shared_file(target, ".left-0.json")).write_text('{"format_version": 1, "values": [{}]}')
    assert next_run(target)[0].startswith(f"SKIP an earlier run may have left values: {journal}")
    assert (next_run(target, forget=True), next_run(target)) == ([], [])


def as_another_user(work):
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            os.setuid(NOBODY)
            os.write(writer, "\n".join(work()).encode())
        except BaseException:
            os.write(writer, traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as said:
        os.waitpid(pid, 0)
        return said.read()


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be two users")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_another_user_learns_of_a_value_in_a_sticky_folder_and_is_not_blocked_for_good(serve, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o1777)
        monkeypatch.setenv("ADBGATE_LOCK_DIR", folder)
        fake = killed_after(bench := serve(PHONE))
        said = as_another_user(lambda: next_run(bench.target))
        assert said.endswith("only the user root may read the old value")
        fake.settings["global.a"] = "mended by hand"
        assert as_another_user(lambda: next_run(bench.target)) == ""
        fake.settings["global.a"] = "1"  # It is no longer the killed run's doing.
        assert (next_run(bench.target), fake.settings) == ([], {"global.a": "1"})


def test_a_property_that_was_set_again_after_a_reboot_still_goes_back(serve):
    def act(device):
        device.root()
        device.set_property("debug.a", "1")
        device.remount()

    fake = killed_after(bench := serve(PHONE), act)
    assert fake.properties["debug.a"] == "1"
    assert (next_run(bench.target), fake.properties["debug.a"]) == ([], "")

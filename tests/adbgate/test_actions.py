from contextlib import suppress

import pytest

from adbgate import ActionFailed, QueryFailed, passed
from adbgate.model.record import Status
from adbgate.session.check_run import weigh
from support.fakes import opened_device

DAEMON = {"processes": {"sidebard": 611}, "properties": {"init.svc.sidebard": "running"}}

BAD_INPUT = {
    "No such file": lambda device: device.install("missing.apk"),
    "is not an APK": lambda device: device.install(__file__),
    "needs an APK": lambda device: device.install(),
    "cannot be read": lambda device: device.push("missing", "/data/local/tmp/a"),
    "absolute path": lambda device: device.push(__file__, "/data/local/tmp/"),
    "is not a mode": lambda device: device.push(__file__, "/data/local/tmp/a", 644),
    "name the file to write": lambda device: device.pull("/a", "."),
    "not the name of a key.*HOME": lambda device: device.press("HOEM"),
    "a space at an end": lambda device: device.set_setting("global", "a ", "1"),
    "invisible character": lambda device: device.set_device_config("a\u200b", "b", "1"),
    "only ASCII": lambda device: device.type_text("é"),
    "needs 'id' or 'text'": lambda device: device.tap(),
    "a value is text": lambda device: device.set_property("debug.a", True),
    "at most 91 bytes": lambda device: device.set_property("debug.a", "x" * 92),
    "cannot be put back": lambda device: device.set_property("ro.a", "1"),
    "request to init": lambda device: device.set_property("ctl.stop", "zygote"),
    "not a property name": lambda device: device.set_property("a; reboot", "1"),
    "not one of system": lambda device: device.set_setting("local", "a", "1"),
    "cannot be confirmed": lambda device: device.set_device_config("a", "b", "null"),
    "True or False": lambda device: device.set_flag("a.b", "false"),
    "not a package name": lambda device: device.uninstall("--user"),
    "number of seconds": lambda device: device.stop_service("a", timeout=-1),
}


@pytest.mark.parametrize("words", BAD_INPUT)
def test_bad_input_is_refused_before_the_device_is_touched(serve, words):
    device = (bench := serve()).device()
    with pytest.raises(ValueError, match=words):
        BAD_INPUT[words](device)
    assert (bench.fake.commands, bench.fake.steps, bench.record().changes) == ([], [], [])


@pytest.mark.parametrize(
    ("command", "act"),
    [
        ("setprop", lambda device: device.set_property("debug.a", "1")),
        ("settings put", lambda device: device.set_setting("global", "a", "1")),
        ("device_config put", lambda device: device.set_device_config("a", "b", "1")),
        ("aflags disable", lambda device: device.set_flag("com.android.sidebar.flags.panel", False)),
        ("stop", lambda device: device.stop_service("sidebard", timeout=0)),
        ("remount", lambda device: device.remount()),
    ],
)
def test_a_command_that_does_nothing_and_exits_0_fails_the_check_even_when_caught(serve, command, act):
    device = opened_device(bench := serve(DAEMON))
    device.root()
    bench.add_fault(command=f"^{command}", kind="error", status=0, stderr="")
    with suppress(ActionFailed):
        act(device)
    assert weigh(passed(""), [device.probe.evidence]).status is Status.FAIL
    assert bench.record().changes[-1].outcome == "failed"


def test_what_the_shell_may_not_do_names_root_as_the_remedy(serve):
    device = opened_device(serve(DAEMON))
    with pytest.raises(ActionFailed, match=r"Failed to set property.*try root first"):
        device.set_property("persist.sidebar.enabled", "true")
    with pytest.raises(ActionFailed, match=r"its state is running.*try root first"):
        device.stop_service("sidebard")
    with pytest.raises(ActionFailed, match="takes root first"):
        device.remount()


def test_a_service_is_stopped_and_started(serve):
    device = opened_device(serve(DAEMON))
    device.root()
    device.stop_service("sidebard")
    assert not device.process("sidebard")
    device.start_service("sidebard")
    assert device.process("sidebard").pids != (611,)


def test_a_one_shot_service_that_ends_at_once_was_started_each_time(serve):
    device = opened_device(bench := serve({"one_shot_services": ["setup"]}))
    device.root()
    device.start_service("setup", timeout=0)
    device.start_service("setup", timeout=0)
    assert "setup was started, and had already ended" in device.probe.evidence.notes
    bench.add_fault(command="^start", kind="error", status=0, stderr="")
    with pytest.raises(ActionFailed, match="its state is stopped"):
        device.start_service("setup", timeout=0)


def test_a_build_with_no_remount_says_which_builds_have_it(serve):
    device = opened_device(bench := serve())
    device.root()
    bench.add_fault(
        command="^remount", kind="error", status=127, stderr="sh: remount: inaccessible or not found"
    )
    with pytest.raises(ActionFailed, match=r"not found.*userdebug or eng"):
        device.remount()


def test_the_first_remount_reboots_and_keeps_root(serve):
    device = opened_device(bench := serve())
    device.root()
    device.remount()
    device.push(__file__, "/system/etc/a")
    assert bench.fake.steps == ["root", "remount", "reboot", "root", "remount", "push /system/etc/a"]


def test_wait_until_gives_the_first_true_value_and_forgets_earlier_failures(serve, clock):
    device = opened_device(bench := serve())
    bench.add_fault(command="^echo", kind="drop", times=1)
    assert device.wait_until(lambda: device.shell("echo up").stdout) == "up\n"
    assert weigh(passed(""), [device.probe.evidence]).status is Status.PASS


def test_wait_until_fails_on_its_last_attempt(serve):
    device = opened_device(serve())
    with pytest.raises(AssertionError, match="no panel, after 0 s"):
        device.wait_until(lambda: device.process("panel"), timeout=0, message="no panel")
    with pytest.raises(QueryFailed):
        device.wait_until(lambda: device.shell("false").stdout, timeout=0)
    assert device.probe.evidence.failed_queries

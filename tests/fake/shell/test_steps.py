"""Each of adbgate's actions reaches the step of its name, whatever commands it sends."""

import pytest

from adbgate_fake import Fault
from support.apks import write_apk
from support.fakes import opened_device, served

DAEMON = {"processes": {"sidebard": 70}, "properties": {"init.svc.sidebard": "running"}}
ACTIONS = {
    "set_property": lambda device, apk: device.set_property("debug.a", "1"),
    "set_setting": lambda device, apk: device.set_setting("secure", "a", "1"),
    "set_device_config": lambda device, apk: device.set_device_config("a", "b", "1"),
    "set_flag": lambda device, apk: device.set_flag("com.android.sidebar.flags.panel", False),
    "input": lambda device, apk: device.press("HOME"),
    "launch": lambda device, apk: device.activity("com.android.sidebar/.PanelActivity"),
    "instrumentation": lambda device, apk: device.instrumentation("com.android.sidebar.tests"),
    "install": lambda device, apk: device.install(apk),
    "uninstall": lambda device, apk: device.uninstall(device.install(apk)),
    "start_service": lambda device, apk: (device.stop_service("sidebard"), device.start_service("sidebard")),
    "stop_service": lambda device, apk: device.stop_service("sidebard"),
    "kill": lambda device, apk: device.shell("kill 70"),
    "push": lambda device, apk: device.push(apk, "/data/local/tmp/a"),
    "root": lambda device, apk: (device.unroot(), device.root()),
    "unroot": lambda device, apk: device.unroot(),
    "remount": lambda device, apk: device.remount(),
    "reboot": lambda device, apk: device.reboot(),
}


@pytest.mark.parametrize("step", ACTIONS)
def test_an_action_reaches_its_step_and_a_first_look_reaches_none(step, tmp_path, clock):
    with served(DAEMON) as bench:
        bench.fake.root = True
        for name in (step, "change"):
            bench.fake.add_fault(Fault(step=name, kind="delay", delay=0))
        device = opened_device(bench)
        assert len(bench.server.misfires()) == 2
        ACTIONS[step](device, write_apk(tmp_path / "a.apk", "com.example.a"))
        assert bench.server.misfires() == []

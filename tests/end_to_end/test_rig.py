"""The rig itself, seen through the real adb client."""

import os

import pytest

from rig import RigError, run_on_rig

pytestmark = pytest.mark.rig


def test_each_device_answers_from_its_own_state():
    states = [{}, {"props": {"ro.build.id": "SECOND"}}]

    run = run_on_rig(["adb", "-s", "127.0.0.1:6521", "shell", "getprop ro.build.id; exit 7"], state=states)

    assert (run.returncode, run.stdout) == (7, "SECOND\n")
    assert run.serials == ["127.0.0.1:6520", "127.0.0.1:6521"]
    assert run.calls == [[], ["getprop ro.build.id"]]


def test_the_command_has_a_network_of_its_own_and_scans_for_nothing():
    script = 'readlink /proc/self/ns/net; echo "$ADB_USB $ADB_MDNS $ADB_EMU ${ANDROID_SERIAL-unset} {serial}"'

    network, settings = run_on_rig(["sh", "-c", script], env={"ANDROID_SERIAL": None}).stdout.splitlines()

    assert network.startswith("net:[")
    assert network != os.readlink("/proc/self/ns/net")
    assert settings == "0 0 0 unset 127.0.0.1:6520"


def test_a_command_that_never_ends_is_an_error():
    with pytest.raises(RigError, match=r"did not end in 0\.1 s"):
        run_on_rig(["sleep", "600"], timeout=0.1)

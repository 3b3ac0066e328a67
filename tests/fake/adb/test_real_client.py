"""The real adb client against the fake. It may start a server, so it gets namespaces of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.rig

ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child"]
INSIDE = """
import json, subprocess, sys
from adbgate_fake import FakeServer, load_profile

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
with FakeServer([load_profile("healthy"), load_profile("offline")]) as server:
    adb = ["adb", "-P", str(server.port)]
    runs = [subprocess.run(adb + args, capture_output=True, text=True) for args in json.loads(sys.argv[1])]
print(json.dumps([[run.stdout, run.stderr, run.returncode] for run in runs]))
"""


@pytest.fixture
def adb(tmp_path):
    if missing := [name for name in ("adb", "unshare", "ip") if not shutil.which(name)]:
        pytest.skip(f"not installed: {', '.join(missing)}")
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("making a network namespace needs root")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "ADB_MDNS": "0", "ADB_EMU": "0", "ADB_USB": "0"}

    def run(*commands):
        command = [*ISOLATED, sys.executable, "-c", INSIDE, json.dumps(commands)]
        return json.loads(subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL, timeout=120))

    return run


def test_devices_and_their_states(adb):
    assert adb(["devices"], ["-s", "fake-0", "get-state"], ["-s", "fake-1", "get-state"]) == [
        ["List of devices attached\nfake-0\tdevice\nfake-1\toffline\n\n", "", 0],
        ["device\n", "", 0],
        ["", "error: device offline\n", 1],
    ]


def test_shell_keeps_streams_and_status(adb):
    assert adb(
        ["-s", "fake-0", "shell", "getprop sys.boot_completed; echo oops >&2; exit 7"],
        ["-t", "1", "wait-for-device", "shell", "pidof", "system_server"],
        ["-s", "fake-0", "shell", "-x", "echo legacy; false"],
    ) == [["1\n", "oops\n", 7], ["1423\n", "", 0], ["legacy\n", "", 0]]


def test_the_server_outlives_kill_server_and_the_device_a_reboot(adb):
    boot_id = ["-s", "fake-0", "shell", "cat /proc/sys/kernel/random/boot_id"]
    before, _, reboot, after = adb(boot_id, ["kill-server"], ["-s", "fake-0", "reboot"], boot_id)
    assert (before[2], reboot[2], after[2]) == (0, 0, 0)
    assert before[0] != after[0]

"""The five checks as a Mobly test, with its logcat service off. Each check asks all devices side by side.

Usage: python benchmarks/mobly_peer.py SERIAL[,SERIAL...] FOLDER
"""

import json
import sys
from pathlib import Path

from mobly import asserts, base_test, test_runner, utils
from mobly.controllers import android_device


class Sidebar(base_test.BaseTestClass):
    def setup_class(self):
        self.devices = self.register_controller(android_device)

    def answers(self, command):
        def ask(device):
            return device.adb.shell(command).decode().strip()

        return utils.concurrent_exec(ask, [[device] for device in self.devices], raise_on_exception=True)

    def test_boot_completed(self):
        asserts.assert_equal(set(self.answers("getprop sys.boot_completed")), {"1"})

    def test_system_server(self):
        asserts.assert_true(all(self.answers("pidof system_server")), "system_server is not running")

    def test_crash_buffer(self):
        asserts.assert_true(all("btime" in text for text in self.answers("cat /proc/stat")), "no boot time")
        asserts.assert_false(any(self.answers("logcat -b crash -d -v epoch,nsec")), "there is a crash")

    def test_service(self):
        asserts.assert_true(all("\tsidebar:" in text for text in self.answers("service list")), "no service")

    def test_package(self):
        lists = self.answers("pm list packages")
        asserts.assert_true(all("package:com.android.sidebar" in text.split() for text in lists), "no app")


if __name__ == "__main__":
    serials, folder = sys.argv[1].split(","), Path(sys.argv[2])
    devices = [{"serial": serial, "skip_logcat": True} for serial in serials]
    bed = {"Name": "rig", "Controllers": {"AndroidDevice": devices}}
    folder.mkdir()
    (folder / "bed.yaml").write_text(json.dumps({"TestBeds": [bed], "MoblyParams": {"LogPath": str(folder)}}))
    test_runner.main(["--config", str(folder / "bed.yaml")])
    print("RESULT PASS")  # A failure has exited by now.

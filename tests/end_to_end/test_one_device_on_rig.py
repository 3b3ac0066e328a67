"""What the pin rests on, held against the real adb server and adbd."""

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

DEVICES = [{"props": {"ro.serialno": name}} for name in ("OURS", "OTHER")]
LAB = """
import os, socket, socketserver, subprocess, threading, time

OURS, OTHER = os.environ["RIG_SERIALS"].split(",")
RELAYED = "127.0.0.1:7000"

def adb(*words):
    return subprocess.run(["adb", *words], capture_output=True, text=True, timeout=30).stdout

def until(condition):
    while not condition():
        time.sleep(0.05)

def server_listens():
    return ":13AD 00000000:0000 0A" in open("/proc/net/tcp").read()

class Relay(socketserver.BaseRequestHandler):
    leads_to, ends = OURS, []

    def handle(self):
        device = socket.create_connection(self.leads_to.split(":"))
        self.ends.append(self.request)
        threading.Thread(target=self.copy, args=(device, self.request), daemon=True).start()
        self.copy(self.request, device)

    def copy(self, source, sink):
        try:
            while data := source.recv(65536):
                sink.sendall(data)
        except OSError:
            pass

def open_relay():
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 7000), Relay)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    adb("connect", RELAYED)
    adb("-s", RELAYED, "wait-for-device")
"""
RESTART = """
from lab import *

def test_a(device):
    adb("kill-server")
    until(lambda: not server_listens())
    subprocess.Popen(["adb", "nodaemon", "server"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    until(server_listens)
    for serial in {order}:
        adb("connect", serial)
        adb("-s", serial, "wait-for-device")
    device.shell("date +%Y")
"""
TAKE_OVER = """
from lab import *

open_relay()

def test_a(device):
    listed = adb("devices", "-l")
    Relay.leads_to = OTHER
    Relay.ends.pop().shutdown(socket.SHUT_RDWR)
    until(lambda: Relay.ends and adb("devices", "-l") == listed)  # So its transport id is the same.
    device.shell("date +%Y")
"""


def verify(folder, test, *options):
    (folder / "lab.py").write_text(LAB)
    (folder / "test_a.py").write_text(test)
    return run_on_rig([*VERIFY, "test_a.py", *options], state=DEVICES, cwd=folder, env={"HOME": str(folder)})


@pytest.mark.parametrize(("order", "result"), [("OTHER, OURS", "FAIL"), ("OURS, OTHER", "PASS")])
def test_after_a_restart_of_the_server_the_other_device_hears_nothing(tmp_path, order, result):
    run = verify(tmp_path, RESTART.format(order=order))
    assert (run.last_line, run.calls[1]) == (f"RESULT {result}", []), run.stdout


def test_a_device_that_takes_over_the_address_and_the_transport_id_is_only_asked_who_it_is(tmp_path):
    run = verify(tmp_path, TAKE_OVER, "--serial=127.0.0.1:7000")
    assert "it has serial number OTHER, and the run's had serial number OURS" in run.stdout
    assert {call.split()[1] for call in run.calls[1]} == {
        "/proc/sys/kernel/random/boot_id",
        "ro.serialno",
        "ro.build.fingerprint",
    }


def test_a_second_address_is_proven_to_be_the_same_device(tmp_path):
    test = "from lab import *\nopen_relay()\ndef test_a(device):\n    assert device.service('sidebar')\n"
    run = verify(tmp_path, test, "--serial={serial},127.0.0.1:7000")
    assert run.stdout.splitlines()[-2:] == ["SUMMARY PASS=4 FAIL=0 SKIP=0", "RESULT PASS"], run.stdout
    assert " (also 127.0.0.1:" in run.stdout

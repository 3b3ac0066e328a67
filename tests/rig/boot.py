"""Starts the adb server and the stand-in devices, and connects them."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from rig.filesystem import lay_out
from rig.host import network_namespace

SERVER_PORT = 5037
FIRST_PORT = 6520
UPTIME_S = 3600
# Left on, the server looks for devices that are not the rig's.
NO_SCANNING = {"ADB_MDNS": "0", "ADB_EMU": "0", "ADB_USB": "0"}


def boot(states: list[dict], scratch: Path, host_network: str) -> list[str]:
    """Boots a device per state, under scratch/0, scratch/1 and so on. Returns their serials."""
    # adbd gives a shell to anyone who connects.
    if os.getpid() != 1 or network_namespace() == host_network:
        sys.exit("rig: refusing to boot outside namespaces of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "rig", scratch], check=True)
    os.environ.update(NO_SCANNING)
    subprocess.Popen(
        ["adb", "nodaemon", "server"],
        env=os.environ | {"HOME": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    ports = range(FIRST_PORT, FIRST_PORT + len(states))
    for index, (port, state) in enumerate(zip(ports, states, strict=True)):
        _start_device(scratch / str(index), state, port)
    for port in (SERVER_PORT, *ports):
        _wait_for_port(port)
    serials = [f"127.0.0.1:{port}" for port in ports]
    for serial in serials:
        subprocess.run(["adb", "connect", serial], check=True, stdout=subprocess.DEVNULL, timeout=30)
        subprocess.run(["adb", "-s", serial, "wait-for-device"], check=True, timeout=30)
    return serials


def _start_device(root: Path, state: dict, port: int) -> None:
    lay_out(root, state)
    ahead = UPTIME_S - int(time.clock_gettime(time.CLOCK_BOOTTIME))
    isolate = ["unshare", "--mount", "--pid", "--fork", "--time", f"--boottime={ahead}"]
    init = [sys.executable, "-S", "-m", "rig.device_init", root, str(port)]
    subprocess.Popen([*isolate, *init], stdin=subprocess.DEVNULL)


def _wait_for_port(port: int) -> None:
    for _ in range(3000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    sys.exit(f"rig: nothing listens on port {port}; has tests/rig/setup run?")

"""What the rig needs from the machine that it runs on."""

import functools
import glob
import os
import platform
import shutil
import subprocess
import sys

ADBD = "/var/cache/adb-rig/usr/lib/android-sdk/platform-tools/adbd"
SOCKET_SYSCALLS = {"x86_64": 41, "aarch64": 198}
ISOLATE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")

_PROGRAMS = ("adb", "ip", "mount", "unshare", "/usr/bin/mksh", "/usr/bin/python3", "/usr/bin/toybox", ADBD)


@functools.cache
def why_unavailable() -> str:
    """Why the rig cannot run here, or an empty string when it can."""
    if sys.platform != "linux" or platform.machine() not in SOCKET_SYSCALLS:
        return "the rig needs Linux on x86_64 or aarch64"
    missing = [os.path.basename(program) for program in _PROGRAMS if not shutil.which(program)]
    if not glob.glob("/usr/lib/*/android/liblog.so.0"):
        missing.append("liblog")
    if missing:
        return f"the rig needs {', '.join(missing)}; tests/rig/setup installs them on Debian 12"
    if os.geteuid() != 0:
        return "the rig needs root"
    probe = subprocess.run([*ISOLATE, "--time", "true"], capture_output=True, text=True)
    if probe.returncode:
        return f"the rig needs network, mount, process and time namespaces: {probe.stderr.strip()}"
    return ""


def network_namespace() -> str:
    return os.readlink("/proc/self/ns/net")

"""Process 1 of a stand-in device: enters its root, then starts its processes and adbd."""

import ctypes
import errno
import json
import os
import platform
import socket
import struct
import subprocess
import sys
from pathlib import Path

from rig.filesystem import DEVICE_NODES, SHELL_UID
from rig.host import SOCKET_SYSCALLS


def forbid_vsock() -> None:
    """adbd also listens on vsock, which a network namespace may not contain."""
    socket_call = SOCKET_SYSCALLS[platform.machine()]
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    rules = [
        (load, 0, 0, 0),
        (jump_if_equal, 0, 3, socket_call),
        (load, 0, 0, 16),
        (jump_if_equal, 0, 1, socket.AF_VSOCK),
        (give, 0, 0, 0x50000 | errno.EAFNOSUPPORT),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    set_seccomp, filter_mode = 22, 2
    if ctypes.CDLL(None).prctl(set_seccomp, filter_mode, program, 0, 0):
        sys.exit("rig: cannot forbid vsock")


def be_init(root: Path, port: str) -> None:
    if os.getpid() != 1:
        sys.exit("rig: refusing to start adbd outside the rig's namespaces")
    for mount in (
        ["--bind", "-o", "ro", "/usr", root / "usr"],
        *(["--bind", f"/dev/{name}", root / "dev" / name] for name in DEVICE_NODES),
        ["-t", "devpts", "-o", "newinstance,ptmxmode=0666", "devpts", root / "dev/pts"],
        ["-t", "proc", "proc", root / "proc"],
        ["--bind", root / "rig/boot_id", root / "proc/sys/kernel/random/boot_id"],
    ):
        subprocess.run(["mount", *mount], check=True)
    processes = json.loads((root / "rig/state.json").read_text())["processes"]
    forbid_vsock()
    os.chroot(root)
    os.chdir("/")
    for name in ("init", *processes):
        os.symlink("/usr/bin/sleep", f"/bin/{name}")
    for name in processes:
        subprocess.Popen([name, "infinity"], executable=f"/bin/{name}", env={})
    env = {
        "PATH": "/system/bin",
        "ADBD_PORT": port,
        "TMPDIR": "/data/local/tmp",
        "LD_LIBRARY_PATH": f"/usr/lib/{platform.machine()}-linux-gnu/android",
    }
    subprocess.Popen(
        ["/rig/adbd"],
        env=env,
        user=SHELL_UID,
        group=SHELL_UID,
        extra_groups=[],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.execve("/bin/init", ["init", "infinity"], {})


if __name__ == "__main__":
    be_init(Path(sys.argv[1]), sys.argv[2])

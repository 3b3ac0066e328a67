"""`adbgate verify`. The child is started before anything else is imported, so both processes load at once."""

import socket
import subprocess
import sys


def run(args: list[str]) -> int:
    ours, theirs = socket.socketpair()
    flags = ["-P", *["-O"] * sys.flags.optimize]
    with theirs:
        command = [sys.executable, *flags, "-m", "adbgate_cli.child", str(theirs.fileno()), *args]
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
    try:
        from adbgate_cli.parent import supervise
        from adbgate_cli.supervisor import Child

        return supervise(args, Child(process, ours))
    finally:
        process.kill()
        ours.close()

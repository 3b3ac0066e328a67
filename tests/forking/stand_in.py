"""`stand_in.py ADDRESS COMMAND...` has the fork server run a Python command, for a shell or pytest-xdist.

It passes on its streams, folder, environment, limits and signals, and ends as the fork did. It starts the
command itself if the server declines. It starts for every such run, so it imports little.
"""

import marshal
import os
import resource
import signal
import socket
import sys

LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE)
PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


def request_fork(address, command, env, streams, cwd) -> tuple[socket.socket, int]:
    """Return the connection on which the fork's status will come, and its pid, or 0 if the server declines.

    The fork is killed if the connection closes first.
    """
    limits = {kind: resource.getrlimit(kind) for kind in LIMITS}
    request = marshal.dumps({"command": command, "env": env, "limits": limits})
    folder = os.open(cwd, os.O_RDONLY)
    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    socket.send_fds(server, [len(request).to_bytes(4)], [*streams, folder])
    os.close(folder)
    server.sendall(request)
    return server, int.from_bytes(server.recv(4))


def receive_status(server: socket.socket) -> int:
    """Return the fork's exit status, or minus the signal that ended it."""
    data = server.recv(4)
    server.close()
    assert data, "the fork server has gone"
    return int.from_bytes(data, signed=True)


def main(address: str, *command: str) -> None:
    for number in range(3):
        os.fstat(number)  # A closed stream cannot be passed on: such a test must be marked `cold`.
    server, pid = request_fork(address, list(command), dict(os.environ), range(3), ".")
    if not pid:
        os.execv(command[0], command)
    for number in PASSED_ON:
        signal.signal(number, lambda number, _: os.kill(pid, number))
    status = receive_status(server)
    if status < 0:
        if status != -signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])

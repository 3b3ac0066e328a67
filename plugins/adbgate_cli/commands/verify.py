"""`adbgate verify`. The child is started before anything else is imported, so both processes load at once."""

from adbgate._util.refusal import Refused
from adbgate._util.sockets import demand_sockets
from adbgate_cli import startup
from adbgate_cli.verifying.spawning import started


def run(args: list[str]) -> int:
    try:
        demand_sockets()
    except Refused:
        from adbgate_cli.verifying.parent import open_folders

        open_folders(args)  # A refused run leaves no older PASS behind.
        raise
    with started(args) as child, startup.loading():
        from adbgate_cli.verifying.parent import supervise

        return supervise(args, child)

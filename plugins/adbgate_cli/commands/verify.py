"""`adbgate verify`. The child is started before anything else is imported, so both processes load at once."""

from adbgate_cli import startup
from adbgate_cli.verifying.spawning import started


def run(args: list[str]) -> int:
    with started(args) as child, startup.loading():
        from adbgate_cli.verifying.parent import supervise

        return supervise(args, child)

"""The devices of a command that asks them itself, and not through pytest."""

from contextlib import ExitStack

from adbgate.adb.address import Target
from adbgate.lab.options import Options


def targets_of(chosen: Options, cleanup: ExitStack) -> list[Target]:
    """The plugin serves a fake. Importing it loads pytest, which a real device has no need of."""
    if chosen.targets:
        return list(chosen.targets)

    from pytest_adbgate import targets

    return targets.targets_of(chosen, cleanup)

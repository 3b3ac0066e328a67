"""The devices of a command that asks them itself, and not through pytest."""

import os
from contextlib import ExitStack

from adbgate.adb.address import Server, Target
from adbgate.errors import Refused
from adbgate.options import Options


def targets_of(chosen: Options, cleanup: ExitStack) -> list[Target]:
    """A fake is served until `cleanup` closes."""
    if chosen.targets or chosen.run.fake_device is None:
        return list(chosen.targets)

    from adbgate_fake import FakeServer, ProfileError, demo_profile, load_profile

    try:
        profile = demo_profile(os.environ) if chosen.demo else load_profile(chosen.run.fake_device)
    except ProfileError as error:
        raise Refused(str(error)) from None
    fake = cleanup.enter_context(FakeServer([profile]))
    return [Target(serial, serial, Server("127.0.0.1", fake.port)) for serial in fake.serials]

"""Serves the fake of --fake-device or --demo. It is an adb server of its own, reached like any other."""

import os
from contextlib import ExitStack
from dataclasses import replace

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate.lab.options import Options


def with_fake_served(options: Options, cleanup: ExitStack) -> Options:
    """Return the options with their targets. A fake that needs serving is served until `cleanup` closes."""
    if options.targets or options.run.fake_device is None:
        return options

    from adbgate_fake import FakeServer, ProfileError, demo_profile, load_profile  # It loads pydantic.

    try:
        profile = demo_profile(os.environ) if options.demo else load_profile(options.run.fake_device)
    except ProfileError as error:
        raise Refused(str(error)) from None
    fake = cleanup.enter_context(FakeServer([profile]))
    server = Server("127.0.0.1", fake.port)
    return replace(options, targets=tuple(Target(serial, serial, server) for serial in fake.serials))

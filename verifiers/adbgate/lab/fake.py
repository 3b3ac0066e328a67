"""Serves the fakes of --fake-device or --demo. Their adb server is reached like any other."""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate.lab.options import MOST_DEVICES, Options, profiles_in


def is_profile(file: Path) -> bool:
    """Return whether the file is valid as a fake's profile."""
    from adbgate_fake import ProfileError, load_profile  # It loads pydantic.

    try:
        load_profile(str(file))
    except ProfileError:
        return False
    return True


def with_fake_served(options: Options, cleanup: ExitStack) -> Options:
    """Return the options with their targets. A fake that needs serving is served until `cleanup` closes."""
    if options.targets or options.run.fake_device is None:
        return options

    from adbgate_fake import FakeServer, ProfileError, demo_profile, load_profile  # It loads pydantic.

    names = profiles_in(options.run.fake_device)
    if len(names) > MOST_DEVICES:
        raise Refused(f"{len(names)} fakes are named, and a run takes at most {MOST_DEVICES}")
    try:
        profiles = [demo_profile(os.environ)] if options.demo else list(map(load_profile, names))
    except ProfileError as error:
        raise Refused(str(error)) from None
    fake = cleanup.enter_context(FakeServer(profiles))
    cleanup.callback(lambda: say(*(f"adbgate: warning: {one}" for one in fake.misfires()), to=sys.stderr))
    server = Server("127.0.0.1", fake.port)
    return replace(options, targets=tuple(Target(serial, serial, server) for serial in fake.serials))

"""Turns the options into devices. A fake is an adb server of its own, reached like any other."""

import os
from contextlib import ExitStack
from dataclasses import replace

import pytest

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate.lab.lab import Lab
from adbgate.lab.options import Options
from adbgate.session.events import Emit
from pytest_adbgate import fleet


def leased(options: Options, config: pytest.Config, cleanup: ExitStack, *, acts: bool) -> Options:
    """With the devices that the run got. pytest-xdist's controller holds the lease for its workers."""
    if options.source != "device" or fleet.is_worker(config):
        return options
    if config.option.collectonly:
        return replace(options, targets=options.targets[: options.take])

    from adbgate.lab.leases import lease_for_run

    return replace(options, targets=tuple(lease_for_run(options, cleanup, acts=acts)))


def make_lab(options: Options, emit: Emit, cleanup: ExitStack, worker: str = "") -> Lab:
    return Lab(targets_of(options, cleanup), options, emit, worker)


def targets_of(options: Options, cleanup: ExitStack) -> list[Target]:
    """A fake is served until `cleanup` closes."""
    if options.targets or options.run.fake_device is None:
        return list(options.targets)

    from adbgate_fake import FakeServer, ProfileError, demo_profile, load_profile

    try:
        profile = demo_profile(os.environ) if options.demo else load_profile(options.run.fake_device)
    except ProfileError as error:
        raise Refused(str(error)) from None
    fake = cleanup.enter_context(FakeServer([profile]))
    return [Target(serial, serial, Server("127.0.0.1", fake.port)) for serial in fake.serials]

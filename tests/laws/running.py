"""Runs a scenario on its fakes, and holds the outcome against the model."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hypothesis import event, note

from adbgate_fake import FakeDevice
from laws.features import Profile
from laws.model import Expected, expected_of
from laws.phones import merged, plant_events, profile_of
from laws.scenario import Scenario
from laws.suite_files import FOLDER, options_of, suite_files
from support.runs import Project, Run, open_project


@contextmanager
def new_project(*profiles: Profile) -> Iterator[Project]:
    """Open a project with a lock folder of its own, so that no example finds another's journal."""
    with TemporaryDirectory() as top, patch.dict(os.environ, ADBGATE_LOCK_DIR=f"{top}/locks"):
        Path(top, "work").mkdir()
        with open_project(Path(top, "work"), *profiles) as project:
            yield project


@contextmanager
def staged(scenario: Scenario, more: Profile | None = None) -> Iterator[Project]:
    """Open a project that holds the scenario's suite, beside new devices with its faults."""
    profiles = [merged(profile_of(phone, scenario), more or {}) for phone in scenario.phones]
    with new_project(*profiles) as project:
        for phone, device in zip(scenario.phones, project.server.devices, strict=True):
            plant_events(phone, device)
            note(f"# {device.serial}\n{phone}")
        write(project, suite_files(scenario))
        yield project


def write(project: Project, files: dict[str, str]) -> None:
    project.write(files)
    for path, text in files.items():
        note(f"# {path}\n{text}")


def arguments(project: Project, scenario: Scenario) -> list[str]:
    return [FOLDER, project.all_serials, *options_of(scenario)]


def at_round_trip(number: int, device: FakeDevice, happen: Callable[[], object]) -> threading.Event:
    """Have something happen as the device gets a shell line, ahead of its commands. Return whether it has."""
    has_happened = threading.Event()

    class RoundTrips(list):
        def append(self, line):
            with device.lock:
                super().append(line)
                if len(self) == number:
                    has_happened.set()
                    happen()

    device.round_trips = RoundTrips()
    return has_happened


def statuses_of(project: Project) -> list[dict[str, str]]:
    """Return each device's statuses in the last report, by the step's id."""
    statuses = {serial: {} for serial in project.server.serials}
    for result in project.evidence()["checks"]:
        step = result["id"].rpartition("::")[2].removeprefix("test_")
        statuses.get(result["device"], {})[step] = result["status"]
    return list(statuses.values())


def assert_ends_as(expected: Expected, run: Run, project: Project) -> None:
    """Demand the model's verdict of a run, and the model's status of each of its checks."""
    note(str(run))
    run.ends(expected.verdict)
    for statuses, found in zip(expected.statuses, statuses_of(project), strict=True):
        assert {name: found.get(name) for name in statuses} == statuses


def assert_verifies_as_modelled(scenario: Scenario) -> None:
    with staged(scenario) as project:
        assert_ends_as(expected_of(scenario), project.verify(*arguments(project, scenario)), project)
        event(project.evidence()["result"])

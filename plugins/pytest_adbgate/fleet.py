"""Makes each check one pytest item for each device, unless it takes them all."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pytest

from pytest_adbgate import doctests
from pytest_adbgate.private_api import fixture_definitions, schedule_in_groups

ALL = "@all"
"""The tag of a test that takes `devices`."""

_ONLY_MULTIPLIED = pytest.StashKey[set[str]]()


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def has_workers(config: pytest.Config) -> bool:
    """Return whether pytest-xdist is asked to start workers."""
    return bool(config.getoption("numprocesses", None) or config.getoption("tx", None))


def worker_id(config: pytest.Config) -> str:
    """Return pytest-xdist's name for this process, or "" if it is no worker."""
    return str(getattr(config, "workerinput", {}).get("workerid", ""))


def tags(names: Sequence[str]) -> list[str]:
    """Return what stands for each device in an item's name: its number, as a serial may hold `]` or `::`."""
    return [f"@{number}" for number in range(len(names))]


def multiply(metafunc: pytest.Metafunc, names: Sequence[str]) -> None:
    """Parametrize a test by device, if the run has several."""
    if len(names) > 1:
        if "device" not in metafunc.fixturenames:
            metafunc.fixturenames.append("device")
            metafunc.config.stash.setdefault(_ONLY_MULTIPLIED, set()).add(metafunc.definition.nodeid)
        given, ids = (names[:1], [ALL]) if takes_all(metafunc.definition) else (names, tags(names))
        metafunc.parametrize("device", given, ids=ids, indirect=True, scope="session")


def for_each_device(
    node: pytest.Item | pytest.Collector, names: Sequence[str]
) -> Iterator[pytest.Item | pytest.Collector]:
    """Yield a doctest once for each of several devices, and any other node as it is."""
    if not isinstance(node, pytest.DoctestItem):
        yield node
        return
    for name, tag in [(names[0], ALL)] if takes_all(node) else zip(names, tags(names), strict=True):
        copy = doctests.copy_of(node, f"{node.name}[{tag}]")
        vars(copy)["device_name"] = name
        yield copy


def definitions_in_use(item: pytest.Item, fixture: str) -> Iterator[pytest.FixtureDef[Any]]:
    """Yield a fixture's definitions, innermost first. One hides the rest, unless it asks for its own name."""
    for definition in reversed(fixture_definitions(item, fixture)):
        yield definition
        if fixture not in definition.argnames:
            break


def uses_ours(item: pytest.Item, fixture: str) -> bool:
    """Return whether the item gets adbgate's fixture of this name, and not only a project's."""
    packages = [one.func.__module__.partition(".")[0] for one in definitions_in_use(item, fixture)]
    return __package__ in packages


def keep_devices_from(metafunc: pytest.Metafunc) -> None:
    """Take from a bundled check, which is of one device, the autouse fixtures that need `devices`."""
    item = metafunc.definition
    needing = {"devices"} if uses_ours(item, "devices") else set()
    while needing & set(metafunc.fixturenames):
        metafunc.fixturenames[:] = [name for name in metafunc.fixturenames if name not in needing]
        needing = {
            name
            for name in metafunc.fixturenames
            if any(needing.intersection(each.argnames) for each in fixture_definitions(item, name))
        }


def takes_all(item: pytest.Item) -> bool:
    return "devices" in getattr(item, "fixturenames", ()) and uses_ours(item, "devices")


def takes_device(item: pytest.Item) -> bool:
    """Return whether the test or one of its fixtures asks for `device`. `multiply` gives it to the rest."""
    definition = f"{item.parent.nodeid}::{getattr(item, 'originalname', '')}" if item.parent else ""
    only_multiplied = definition in item.config.stash.get(_ONLY_MULTIPLIED, set())
    return ("device" in getattr(item, "fixturenames", ()) and not only_multiplied) or doctests.gets_device(
        item
    )


def device_of(item: pytest.Item) -> str | None:
    """Return the name of the device for which the item was made.

    It is None with one device, and for an item that pytest cannot multiply, such as a unittest method.
    """
    callspec = getattr(item, "callspec", None)
    name = callspec.params.get("device") if callspec else getattr(item, "device_name", None)
    return name if isinstance(name, str) else None


def without_tag(name: str, tag: str) -> str:
    """Return an item's name without its device's tag. Ours is the last: a parameter may look the same."""
    found = list(re.finditer(rf"\[{tag}\]$|(?<=\[){tag}-|-{tag}(?=[-\]])", name))
    return name[: found[-1].start()] + name[found[-1].end() :] if found else name


def schedule_by_device(config: pytest.Config, devices: int, nodeids: Sequence[str]) -> None:
    """Keep each device's checks on one pytest-xdist worker. If a test takes `devices`, keep all on one."""
    splits = devices > 1 and ALL not in map(tag_in, nodeids)
    schedule_in_groups(config, tag_in if splits else lambda nodeid: "")


def tag_in(nodeid: str) -> str:
    """Return the device's tag in a node id, or ALL if there is none.

    An item without one, such as a unittest method, may take `devices` through a fixture.
    """
    found: list[str] = re.findall(rf"(?<=[-\[])(?:@[0-9]+|{ALL})(?=[-\]])", nodeid)
    return found[-1] if found else ALL

"""With several devices, each check is one pytest item for each."""

import re
from collections.abc import Sequence

import pytest

_ONLY_MULTIPLIED = pytest.StashKey[set[str]]()


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def tags(names: Sequence[str]) -> list[str]:
    """In an item's name, a device's number stands for it: a serial may hold `]` or `::`."""
    return [f"@{number}" for number in range(len(names))]


def multiply(metafunc: pytest.Metafunc, names: Sequence[str]) -> None:
    if len(names) > 1:
        if "device" not in metafunc.fixturenames:
            metafunc.fixturenames.append("device")
            metafunc.config.stash.setdefault(_ONLY_MULTIPLIED, set()).add(metafunc.definition.nodeid)
        metafunc.parametrize("device", names, ids=tags(names), indirect=True, scope="session")


def takes_device(item: pytest.Item) -> bool:
    """Whether the test or one of its fixtures asks for the device. `multiply` gives it to the rest."""
    definition = f"{item.parent.nodeid}::{getattr(item, 'originalname', '')}" if item.parent else ""
    only_multiplied = definition in item.config.stash.get(_ONLY_MULTIPLIED, set())
    return "device" in getattr(item, "fixturenames", ()) and not only_multiplied


def device_of(item: pytest.Item) -> str | None:
    """None with one device, and for an item that pytest cannot multiply, such as a unittest method."""
    callspec = getattr(item, "callspec", None)
    name = callspec.params.get("device") if callspec else getattr(item, "device_name", None)
    return name if isinstance(name, str) else None


def without_tag(name: str, tag: str) -> str:
    """The last one is ours: a test's own parameter may look the same."""
    found = list(re.finditer(rf"\[{tag}\]$|(?<=\[){tag}-|-{tag}(?=[-\]])", name))
    return name[: found[-1].start()] + name[found[-1].end() :] if found else name


def tag_in(nodeid: str) -> str:
    """An item without one runs on the first device."""
    found: list[str] = re.findall(r"(?<=[-\[])@[0-9]+(?=[-\]])", nodeid)
    return found[-1] if found else "@0"

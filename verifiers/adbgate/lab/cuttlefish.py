"""The instances of a Cuttlefish group, as `cvd fleet` lists them."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused
from adbgate._util.text import decode, shorten
from adbgate.adb.address import Server, Target

FIRST_PORT = 6520
FLEET_TIMEOUT = 60
_AT_REST = ("Stopped", "Boot Failed", "Prepare Failed", "Cancelled")
# cvd gives the second spelling when the first folder is missing.
_INSTANCE_FOLDER = re.compile(r"/(?:cvd-|cuttlefish_runtime\.)([0-9]{1,4})/?$")


@cache
def group_targets(group: str, server: Server) -> tuple[Target, ...]:
    return parse_fleet(read_fleet(), group, server)


def read_fleet() -> bytes:
    try:
        fleet = subprocess.run(
            ["cvd", "fleet"], stdin=subprocess.DEVNULL, capture_output=True, timeout=FLEET_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refused(
            f"--cvd-group needs `cvd fleet`, which did not run: {error}; put cvd on PATH, or use --serial"
        ) from None
    if fleet.returncode:
        raise Refused(f"`cvd fleet` exited {fleet.returncode}: {shorten(decode(fleet.stderr).strip())}")
    return fleet.stdout


def parse_fleet(listing: bytes, group: str, server: Server) -> tuple[Target, ...]:
    try:
        fleet = json.loads(listing) or {"groups": []}
        groups = {entry["group_name"]: entry["instances"] for entry in fleet["groups"]}
        targets = tuple(_target(group, instance, server) for instance in groups.get(group, ()))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise Refused(f"`cvd fleet` did not print a list of groups ({error!r})") from None
    if group not in groups:
        raise Refused(
            f"no Cuttlefish group is named {group!r}; there are: {', '.join(map(str, groups)) or 'none'}"
        )
    if not targets or len({target.name for target in targets}) < len(targets):
        raise Refused(f"`cvd fleet` lists no instances, or one twice, in the group {group}")
    return targets


def group_state(group: str, server: Server) -> tuple[tuple[Target, ...], bool]:
    """Ask cvd again, and return the group's instances and whether any is active."""
    listing = read_fleet()
    targets = parse_fleet(listing, group, server)
    return targets, any(instance["status"] not in _AT_REST for instance in _instances(listing, group))


def assembly_folders(group: str) -> list[Path]:
    """Return the assembly folder of each instance. `group_state` must have found the group."""
    return [Path(one["assembly_dir"]) for one in _instances(read_fleet(), group) if one.get("assembly_dir")]


def _instances(listing: bytes, group: str) -> list[dict[str, Any]]:
    groups = json.loads(listing)["groups"]
    return [instance for entry in groups if entry["group_name"] == group for instance in entry["instances"]]


def _target(group: str, instance: dict[str, Any], server: Server) -> Target:
    """Return an instance's target. One that is not running stays in the run, as a missing device."""
    name, status, port = f"{group}/{instance['instance_name']}", instance["status"], _port(instance)
    # adb may know it under any of these, whichever one cvd prints.
    serials = [f"{host}:{port}" for host in ("127.0.0.1", "0.0.0.0", "localhost")] if port else [name]
    missing = "" if status == "Running" and port else f"cvd says that it is {status}"
    if not port:
        missing += ", with no port"
    return Target(name, serials[0], server, tuple(serials[1:]), missing)


def _port(instance: dict[str, Any]) -> int | None:
    given = instance.get("adb_port") or instance.get("adb_serial", "").rpartition(":")[2]
    if given:
        return int(given)
    # A stopped instance shows no port. Its number gives it, so that a later run can make this device good.
    numbered = _INSTANCE_FOLDER.search(instance.get("instance_dir", ""))
    return FIRST_PORT + int(numbered[1]) - 1 if numbered and instance["status"] != "Running" else None

"""The flags that a Cuttlefish group was launched with. `cvd stop` and `cvd start` forget them."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.writing import replace_files
from adbgate.lab.cuttlefish import assembly_folders

_RECEIVED = re.compile(r"received flags: ?(.*)")
_SET_BY_CVD = re.compile(r"--(daemon|instance_nums|num_instances|base_instance_num)=.*")


def launch_flags(root: Path, group: str, given: str | None) -> list[str] | None:
    """Return the given flags, or else those that cvd logged, or else those last used, or else None."""
    if given is not None:
        try:
            return shlex.split(given)
        except ValueError as error:
            raise Refused(f"--cvd-flags: {error}") from None
    logged = next((flags for flags in map(_logged, assembly_folders(group)) if flags is not None), None)
    return _remembered(root).get(group) if logged is None else logged


def remember(root: Path, group: str, flags: list[str]) -> None:
    """Save a group's flags for the next deployment."""
    replace_files(
        root / ".adbgate", {"cvd-flags.json": json.dumps(_remembered(root) | {group: flags}, indent=1)}
    )


def _remembered(root: Path) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        stored = json.loads((root / ".adbgate/cvd-flags.json").read_bytes())
        return {group: list(map(str, flags)) for group, flags in stored.items()}
    return {}


def _logged(assembly: Path) -> list[str] | None:
    """Return the flags in assemble_cvd's log: those not at their default, unquoted, as --name=value."""
    with suppress(OSError), (assembly / "assemble_cvd.log").open(encoding="utf-8", errors="replace") as lines:
        for received in filter(None, map(_RECEIVED.search, lines)):
            flags = re.split(r" (?=--\w+=)", received[1].strip())
            return [flag for flag in flags if flag and not _SET_BY_CVD.fullmatch(flag)]
    return None

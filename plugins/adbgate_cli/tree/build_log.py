"""Finds the log of the build that a stored report's chain names."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.stored import open_regular
from adbgate.model.record import Chain
from adbgate_cli.tree.layout import NAME, Feature, inside

MOST_BYTES = 256 * 1024


def end_of_build_log(chain: Chain, run_started: datetime, starts: Iterable[Path]) -> bytes | None:
    """Looks in the trees around `starts`. With no build, it takes the last attempt before the run."""
    if not NAME.fullmatch(chain.feature) or (chain.build_id and not NAME.fullmatch(chain.build_id)):
        return None
    latest = f"build-{run_started.astimezone(UTC):%Y%m%dT%H%M%SZ}-~"
    for root in (folder for start in starts for folder in (start, *start.parents)):
        logs = Feature(root, chain.feature).state / "logs"
        try:
            found = [
                log
                for log in logs.glob(f"build-{chain.build_id or '*'}.log")
                if chain.build_id or log.name < latest
            ]
            if found and inside(logs, (log := max(found)).name):
                return _end_of(log)
        except OSError:
            continue
    return None


def _end_of(log: Path) -> bytes:
    with open_regular(log) as file:
        cut = file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_BYTES))
        end = file.read(MOST_BYTES)
    return f"[the first {cut} bytes of {log.name} are left out]\n".encode() + end if cut else end

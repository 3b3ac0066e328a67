"""The logs of a feature's builds."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.stored import open_regular
from adbgate.model.record import Chain
from adbgate_cli.tree.layout import NAME, Feature, inside

MOST_BYTES = 256 * 1024
LOGS_KEPT = 20

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ERROR = re.compile(r"\b(error|ERROR)\b[: ]|neverallow|undefined (reference|symbol)")


def prune_logs(feature: Feature) -> None:
    """Delete the oldest logs, to make room for one more. Their names start with their times."""
    for log in sorted((feature.state / "logs").glob("build-*.log"))[: 1 - LOGS_KEPT]:
        with suppress(OSError):
            log.unlink()


def first_error(log: Path) -> str:
    """Return the first error of the first step that ninja says has FAILED, or else of all, or else ""."""
    first = failed = ""
    with suppress(OSError), log.open(encoding="utf-8", errors="replace") as lines:
        for line in (_COLOUR.sub("", line[:1000]).strip() for line in lines):
            if line.startswith("FAILED: "):
                failed = failed or line
            # ninja repeats the step's command, which may have an option such as -Werror.
            elif _ERROR.search(line) and not line.startswith(("/bin/bash -c", "PWD=")):
                if failed:
                    return line
                first = first or line
    return failed or first


def end_of_build_log(chain: Chain, run_started: datetime, starts: Iterable[Path]) -> bytes | None:
    """Return the end of a run's build log, from the trees around `starts`, or None.

    For a run that had no build, it is the log of the last attempt before the run.
    """
    if not NAME.fullmatch(chain.feature) or (chain.build_id and not NAME.fullmatch(chain.build_id)):
        return None
    latest = f"build-{run_started.astimezone(UTC):%Y%m%dT%H%M%SZ}-~"
    for root in (folder for start in starts for folder in (start, *start.parents)):
        logs = Feature(root, chain.feature).state / "logs"
        try:
            found = logs.glob(f"build-{chain.build_id or '*'}.log")
            log = max((log for log in found if chain.build_id or log.name < latest), default=None)
            if log and inside(logs, log.name):
                return _end_of(log)
        except OSError:
            continue
    return None


def _end_of(log: Path) -> bytes:
    with open_regular(log) as file:
        cut = file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_BYTES))
        end = file.read(MOST_BYTES)
    return f"[the first {cut} bytes of {log.name} are left out]\n".encode() + end if cut else end

"""Foresees what a run will ask of the log, as its limits must be loosened before the action that fills it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pytest

from pytest_adbgate.specs import SpecItem

_CALL = re.compile(rb"\.(denials|stability|log|crashes)\(")


def log_readers(items: Iterable[pytest.Item], code: Iterable[Path]) -> set[str]:
    """Return the kinds that read the log among the tables, and the calls that the suite's Python names.

    A call that only a helper elsewhere makes is overlooked. It then meets the limits, and sees any loss.
    """
    found = {item.check.log_reader for item in items if isinstance(item, SpecItem)}
    for path in code:
        with suppress(OSError):
            found.update(name.decode() for name in _CALL.findall(path.read_bytes()))
    return found - {""}

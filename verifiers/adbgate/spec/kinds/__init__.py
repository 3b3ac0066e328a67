"""The kinds of check that a spec may hold. `[[name]]` is the Kind in this folder's `name.py`."""

from functools import cache
from pathlib import Path


@cache
def names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))

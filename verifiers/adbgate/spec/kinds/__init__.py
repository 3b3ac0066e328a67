"""The kinds of check that a spec may hold. `[[name]]` is the Kind in this folder's `name.py`.

A file here holds a table and its judgement. The queries, parsers and values are in `android/`.
"""

from functools import cache
from pathlib import Path


@cache
def names() -> list[str]:
    """Return the names of the bundled kinds, without importing them."""
    return sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))

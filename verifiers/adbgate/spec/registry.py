"""Finds the kinds. The table `[[name]]` is the one Kind in the file `name.py`."""

import importlib
import importlib.util
import inspect
import sys
import warnings
from functools import cache
from pathlib import Path
from types import ModuleType

from adbgate._util.refusal import Refused
from adbgate.spec import kinds
from adbgate.spec.do import Do
from adbgate.spec.kind import Kind


@cache
def bundled_kind(name: str) -> type[Kind]:
    """Return the model that validates a bundled table, importing only that one."""
    return Do if name == "do" else _kind_in(importlib.import_module(f"adbgate.spec.kinds.{name}"))


def table_names() -> list[str]:
    """Return the names of the bundled tables: the kinds, and `do`."""
    return [*kinds.names(), "do"]


def own_kind(path: Path) -> type[Kind]:
    """Run a user's Python file, and return the one Kind in it. Raise Refused when that fails."""
    found = importlib.util.spec_from_file_location(f"adbgate_kind_{path.stem}", path)
    if found is None or found.loader is None or not path.is_file():
        raise Refused(f"{path}: is not a Python file")
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    try:
        with warnings.catch_warnings():
            # A key may be called `json`, `copy` or `schema`, as pydantic's deprecated methods are.
            warnings.filterwarnings("ignore", "Field name .* shadows an attribute")
            found.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise Refused(f"{path}: cannot be loaded: {error!r}") from None
    return _kind_in(module)


def _kind_in(module: ModuleType) -> type[Kind]:
    """Return the one Kind that a module defines, or raise Refused."""
    kinds = [
        value
        for _, value in inspect.getmembers(module, inspect.isclass)
        if issubclass(value, Kind) and value.__module__ == module.__name__ and not inspect.isabstract(value)
    ]
    if len(kinds) != 1:
        raise Refused(f"{module.__file__}: must define exactly one Kind, with `subject` and `check`")
    return kinds[0]

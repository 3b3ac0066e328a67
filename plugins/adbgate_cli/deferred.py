"""Puts off imports that a run is not going to use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def defer(name: str) -> None:
    """`import name` costs nothing until an attribute is used. importlib's LazyLoader loads on `import`."""
    sys.modules.setdefault(name, _Deferred(name))


@contextmanager
def without_pillow() -> Iterator[None]:
    """For importing adbutils, whose annotations read `PIL.Image.Image`. Later imports get the real module."""
    stand_in = _Deferred("PIL.Image")
    vars(stand_in)["Image"] = object
    sys.modules.setdefault("PIL.Image", stand_in)
    try:
        yield
    finally:
        if sys.modules.get("PIL.Image") is stand_in:
            del sys.modules["PIL.Image"]

"""Puts off a library's imports that a run is not going to use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferred(name: str, *, annotations: tuple[str, ...] = ()) -> Iterator[None]:
    """Inside it, `import name` costs nothing until an attribute is used. Later imports get the real module.

    `annotations` are the attributes that are read only as types. importlib's LazyLoader loads on `import`.
    """
    stand_in = _StandIn(name)
    vars(stand_in).update(dict.fromkeys(annotations, object))
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        stand_in.withdraw()

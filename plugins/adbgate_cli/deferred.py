"""Puts off imports that a run is not going to use."""

import sys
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

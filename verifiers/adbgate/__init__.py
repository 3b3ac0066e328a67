"""Asks an Android device over ADB whether a change works. The names in `__all__` are the public API."""

from importlib import import_module

from adbgate.version import __version__

TYPE_CHECKING = False  # As in `typing`, which is slow to import.
if TYPE_CHECKING:
    from adbgate.device import Device
    from adbgate.errors import DeviceUnreachable, QueryFailed, QueryTimedOut, Unobservable
    from adbgate.queries.query import Answer
else:
    # Loaded on first use: every command starts by importing this package.
    _HOMES = {
        "Answer": "queries.query",
        "Device": "device",
        "DeviceUnreachable": "errors",
        "QueryFailed": "errors",
        "QueryTimedOut": "errors",
        "Unobservable": "errors",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'adbgate' has no attribute {name!r}")
        return getattr(import_module(f"adbgate.{_HOMES[name]}"), name)


__all__ = [
    "Answer",
    "Device",
    "DeviceUnreachable",
    "QueryFailed",
    "QueryTimedOut",
    "Unobservable",
    "__version__",
]

"""Asks an Android device over ADB whether a change works.

The names in `__all__` are the public API. Every module below this one is internal.
"""

from importlib import import_module

from adbgate.version import __version__

TYPE_CHECKING = False  # As in `typing`, which is slow to import.
if TYPE_CHECKING:
    from adbgate.device import Device
    from adbgate.model.errors import DeviceUnreachable, Garbled, QueryFailed, QueryTimedOut, Unobservable
    from adbgate.model.finding import Finding, failed, passed, skipped
    from adbgate.session.query import Answer
    from adbgate.spec.kind import Kind
else:
    # Loaded on first use: every command starts by importing this package.
    _HOMES = {
        "device": ("Device",),
        "model.errors": ("DeviceUnreachable", "Garbled", "QueryFailed", "QueryTimedOut", "Unobservable"),
        "model.finding": ("Finding", "failed", "passed", "skipped"),
        "session.query": ("Answer",),
        "spec.kind": ("Kind",),
    }

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"adbgate.{module}"), name)
        raise AttributeError(f"module 'adbgate' has no attribute {name!r}")


__all__ = [
    "Answer",
    "Device",
    "DeviceUnreachable",
    "Finding",
    "Garbled",
    "Kind",
    "QueryFailed",
    "QueryTimedOut",
    "Unobservable",
    "__version__",
    "failed",
    "passed",
    "skipped",
]

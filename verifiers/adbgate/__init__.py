"""Asks an Android device over ADB whether a change works.

The names in `__all__` are the public API. Every module below this one is internal.
"""

from importlib import import_module

from adbgate.version import __version__ as __version__

TYPE_CHECKING = False  # As in `typing`, which is slow to import.
if TYPE_CHECKING:
    from adbgate.api import *  # noqa: F403
    from adbgate.api_of_kinds import *  # noqa: F403
    from adbgate.spec.kind import Kind as Kind
else:
    # Loaded on first use: every command, and the agent's hook, starts by importing this package.
    def __getattr__(name):
        if name == "Kind":
            return import_module("adbgate.spec.kind").Kind
        modules = map(import_module, ("adbgate.api", "adbgate.api_of_kinds"))
        if name == "__all__":
            return sorted(
                [*(public for module in modules for public in module.__all__), "Kind", "__version__"]
            )
        # `from adbgate import MODULE` asks here first, and must not load the whole library.
        if name[0].isupper() or name in ("failed", "not_applicable", "passed", "skipped"):
            for module in modules:
                if name in module.__all__:
                    return getattr(module, name)
        raise AttributeError(f"module 'adbgate' has no attribute {name!r}")

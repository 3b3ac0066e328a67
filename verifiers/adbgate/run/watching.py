"""Starts and stops the process's one FileWatcher.

Python cannot remove an audit hook, so it is added only in a run that may be a verification of a user's code.
"""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adbgate.run.file_watcher import FileWatcher

_watcher: "FileWatcher | None" = None


def start() -> "FileWatcher":
    """Start watching, unless that is done already, and return the watcher."""
    global _watcher
    if _watcher is None:
        from adbgate.run.file_watcher import FileWatcher

        _watcher = FileWatcher()
        sys.addaudithook(_watcher.hook)
    return _watcher


def stop() -> None:
    """Stop watching, and forget what was seen."""
    global _watcher
    if _watcher:
        _watcher.stop()
    _watcher = None

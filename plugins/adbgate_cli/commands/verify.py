"""`adbgate verify`. The child is started before anything else is imported, so both processes load at once."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from adbgate_cli.verifying.spawning import started


def run(args: list[str]) -> int:
    # A fork would only delay a Python suite, and is not safe on macOS or beside other threads.
    python_suite = any(".py" in word or os.path.isdir(word) for word in args)
    fork = sys.platform == "linux" and "threading" not in sys.modules and not python_suite
    with started(args, fork=fork) as (process, line), _without_collecting():
        from adbgate_cli.verifying.parent import supervise
        from adbgate_cli.verifying.supervisor import Child

        return supervise(args, Child(process, line))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The parent keeps nearly all that it makes, so collecting, also at exit, only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

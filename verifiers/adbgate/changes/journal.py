"""A file on the host that lists the values which a run has yet to put back. It outlives a `kill -9`."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.stored import read_at_most, refuse_newer
from adbgate._util.writing import replacing
from adbgate.adb.address import Target
from adbgate.adb.shared_files import make_folder, shared_file
from adbgate.android.identity import Identity
from adbgate.android.stored_values import BY_ACTION, StoredValue

FORMAT_VERSION = 1
_LARGEST = 16 * 2**20


@dataclass
class Pending:
    """A value that was set, and what it was before."""

    place: StoredValue
    old: str | None
    new: str | None
    as_root: bool
    device: Identity


class Journal:
    """One run's, for one device. Its lock shows that the run is alive."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held: ExitStack | None = None

    @classmethod
    def new(cls, target: Target) -> "Journal":
        return cls(shared_file(target, f".left-{os.urandom(8).hex()}.json"))

    @classmethod
    def abandoned(cls, target: Target) -> Iterator["Journal"]:
        """Those of runs that have ended, newest first. Each is held until `release`."""
        pattern, found = shared_file(target, ".left-*.json"), []
        for path in pattern.parent.glob(pattern.name):
            with suppress(OSError):
                found.append((path.stat().st_mtime_ns, path))
        for journal in (cls(path) for _, path in sorted(found, reverse=True)):
            try:
                journal._hold()
            except TimeoutError:
                continue
            except OSError:
                pass  # Reading it gives the reason.
            yield journal

    def read(self) -> list[Pending]:
        """Raises OSError or ValueError."""
        if not self.path.exists():
            return []
        try:
            document = json.loads(read_at_most(self.path, _LARGEST))
            refuse_newer(document["format_version"], FORMAT_VERSION)
            return [_pending(**entry) for entry in document["values"]]
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError(f"is damaged: {error!r}") from None

    def write(self, values: Sequence[Pending]) -> None:
        """Raises OSError. With no values, the file goes."""
        if not values:
            self.path.unlink(missing_ok=True)
            return
        self._hold()
        entries = [
            vars(one) | {"action": one.place.action, "place": vars(one.place), "device": vars(one.device)}
            for one in values
        ]
        with replacing(self.path) as staged:
            staged.write_text(json.dumps({"format_version": FORMAT_VERSION, "values": entries}, indent=1))
            staged.chmod(0o644)

    def release(self) -> None:
        if self._held:
            if not self.path.exists():
                with suppress(OSError):
                    self._lock_path.unlink()
            self._held.close()
        self._held = None

    @property
    def _lock_path(self) -> Path:
        return self.path.with_suffix(".lock")

    def _hold(self) -> None:
        from filelock import FileLock  # It is slow to load, and most runs change nothing.

        if not self._held:
            make_folder(self.path.parent)
            held = ExitStack()
            held.enter_context(FileLock(self._lock_path, blocking=False, mode=0o666, thread_local=False))
            self._held = held


def _pending(
    action: str,
    place: dict[str, object],
    old: str | None,
    new: str | None,
    as_root: bool,
    device: dict[str, str],
) -> Pending:
    """Any user of the host can write such a file, so it gets the checks that a suite's values get."""
    stored = BY_ACTION[action](**place)
    stored.check(old, keep=False)
    stored.command(old)
    return Pending(stored, old, new, as_root, Identity(**device))

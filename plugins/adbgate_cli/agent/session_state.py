"""What the hook remembers: the start and the count of blocks of each session, and the audit log."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.refusal import Refused
from adbgate._util.writing import replacing

if TYPE_CHECKING:
    from adbgate_cli.agent.work import Work

MOST_BLOCKS = 3
KEPT_SECONDS = 30 * 24 * 3600
LARGEST_LOG = 2**20
LOG = "audit.jsonl"


class SessionState:
    """One session's view of `.adbgate/agent/`. The folder and its files must be private, and no links."""

    def __init__(self, root: Path, session: str) -> None:
        self.path = root / ".adbgate" / "agent"
        self.key = hashlib.sha256(session.encode("utf-8", "surrogatepass")).hexdigest()
        self._blocks = self.path / f"{self.key}.blocks"
        self.path.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            self.path.mkdir(0o700)
        _require_private(self.path, stat.S_IFDIR)

    def read_start(self) -> tuple[str, "Work | None"] | None:
        """Return the session's feature and first work (None if unknown), or None if none was saved."""
        from adbgate_cli.agent.work import Work  # A tool call has no need of git.

        name = f"{self.key}.json"
        data = self.read(name)
        if data is None:
            return None
        with suppress(ValueError, RecursionError):
            match json.loads(data):
                case {"feature": str(feature), "sources": work}:
                    os.utime(self.path / name)  # A session in use is not old.
                    return feature, Work.from_json(work)
        raise Refused(f"{self.path / name} is damaged. Start a new session.")

    def save_start(self, feature: str, work: "Work | None") -> None:
        self.write(f"{self.key}.json", json.dumps({"feature": feature, "sources": work and vars(work)}))

    def count_block(self) -> bool:
        """Count a blocked Stop. After MOST_BLOCKS of them, return True and start again.

        The count has a file of its own, so that a session whose start is lost or damaged is counted too.
        """
        count = 0
        with suppress(ValueError, Refused):
            count = int(self.read(self._blocks.name) or 0)
        if count == MOST_BLOCKS:
            self.reset_blocks()
            return True
        # The hook writes no other count, and damage must not let the agent stop early.
        self.write(self._blocks.name, str(count + 1 if 0 <= count < MOST_BLOCKS else 1))
        return False

    def reset_blocks(self) -> None:
        self._blocks.unlink(missing_ok=True)

    def audit(self, **fields: str) -> None:
        log = self.path / LOG
        with suppress(FileNotFoundError):
            _require_private(log, stat.S_IFREG)
            if log.stat().st_size > LARGEST_LOG:
                log.replace(f"{log}.1")
        line = json.dumps({"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), **fields})
        with open(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
            file.write(f"{line}\n".encode())

    def clear_old(self) -> None:
        for file in self.path.iterdir():
            if file.suffix in (".json", ".blocks", ".tmp") and file.stem != self.key:
                with suppress(OSError):
                    if file.lstat().st_mtime < time.time() - KEPT_SECONDS:
                        file.unlink()

    def read(self, name: str) -> bytes | None:
        try:
            _require_private(self.path / name, stat.S_IFREG)
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, name: str, text: str) -> None:
        with replacing(self.path / name, 0o600) as file:
            file.write(text.encode())


def _require_private(path: Path, file_type: int) -> None:
    about = path.lstat()
    if stat.S_IFMT(about.st_mode) != file_type or about.st_uid != os.geteuid() or about.st_mode & 0o077:
        raise Refused(f"{path} is a link, or is not private to you. Remove it, and start a new session.")

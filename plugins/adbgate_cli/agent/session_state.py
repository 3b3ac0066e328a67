"""What the hook remembers: the start and the count of blocks of each session, and the audit log."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from adbgate._util.refusal import Refused

MOST_BLOCKS = 3
KEPT_SECONDS = 30 * 24 * 3600
LARGEST_LOG = 2**20
LOG = "audit.jsonl"


class SessionState:
    """Its files are opened through the folder's descriptor, so that no link is followed."""

    def __init__(self, root: Path, session: str) -> None:
        self.path = root / ".adbgate" / "agent"
        self.key = hashlib.sha256(session.encode("utf-8", "surrogatepass")).hexdigest()
        self.path.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            self.path.mkdir(0o700)
        self._demand_private(self.path.lstat(), self.path, stat.S_IFDIR)
        self.folder = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.folder)

    def read_start(self) -> tuple[str, dict[str, str] | None] | None:
        """The feature, and the sources at the start if they are known."""
        name = f"{self.key}.json"
        if (data := self.read(name)) is None:
            return None
        with suppress(ValueError, RecursionError):
            match json.loads(data):
                case {"feature": str(feature), "sources": dict() | None as sources}:
                    os.utime(name, dir_fd=self.folder)  # A session in use is not old.
                    return feature, sources
        raise Refused(f"{self.path / name} is damaged. Start a new session.")

    def save_start(self, feature: str, sources: dict[str, str] | None) -> None:
        self.write(f"{self.key}.json", json.dumps({"feature": feature, "sources": sources}))

    def count_block(self) -> bool:
        """True when the stop has been blocked MOST_BLOCKS times already. The count then starts again.

        It is kept apart from the start, so that a session whose start is lost or damaged is counted too.
        """
        count = 0
        with suppress(ValueError, Refused):
            count = int(self.read(f"{self.key}.blocks") or 0)
        if count == MOST_BLOCKS:
            self.reset_blocks()
            return True
        # The hook writes no other count, and damage must not let the agent stop early.
        self.write(f"{self.key}.blocks", str(count + 1 if 0 <= count < MOST_BLOCKS else 1))
        return False

    def reset_blocks(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self.key}.blocks", dir_fd=self.folder)

    def audit(self, **fields: str) -> None:
        with suppress(FileNotFoundError):
            if os.lstat(LOG, dir_fd=self.folder).st_size > LARGEST_LOG:
                os.replace(LOG, f"{LOG}.1", src_dir_fd=self.folder, dst_dir_fd=self.folder)
        line = json.dumps({"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), **fields})
        with open(self._open(LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT), "wb") as file:
            file.write(f"{line}\n".encode())

    def clear_old(self) -> None:
        for name in os.listdir(self.folder):
            if name.endswith((".json", ".blocks", ".tmp")) and not name.startswith(self.key):
                with suppress(OSError):
                    if os.lstat(name, dir_fd=self.folder).st_mtime < time.time() - KEPT_SECONDS:
                        os.unlink(name, dir_fd=self.folder)

    def _open(self, name: str, flags: int) -> int:
        with suppress(FileNotFoundError):
            self._demand_private(os.lstat(name, dir_fd=self.folder), self.path / name, stat.S_IFREG)
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=self.folder)

    def read(self, name: str) -> bytes | None:
        try:
            with open(self._open(name, os.O_RDONLY), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, text: str) -> None:
        staged = f"{os.urandom(8).hex()}.tmp"
        with open(self._open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
            file.write(text.encode())
        os.replace(staged, name, src_dir_fd=self.folder, dst_dir_fd=self.folder)

    @staticmethod
    def _demand_private(about: os.stat_result, path: Path, kind: int) -> None:
        if stat.S_IFMT(about.st_mode) != kind or about.st_uid != os.geteuid() or about.st_mode & 0o077:
            raise Refused(f"{path} is a link, or is not private to you. Remove it, and start a new session.")

"""What the hook remembers: a note and a block count for each session, and the audit log."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from adbgate._util.refusal import Refused

KEPT_SECONDS = 30 * 24 * 3600
LARGEST_LOG = 2**20
LOG = "audit.jsonl"


class Notes:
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

    def noted(self) -> tuple[str, dict[str, str] | None] | None:
        """The feature, and the sources at the start if they are known."""
        name = f"{self.key}.json"
        if (data := self._read(name)) is None:
            return None
        with suppress(ValueError, RecursionError):
            match json.loads(data):
                case {"feature": str(feature), "sources": dict() | None as sources}:
                    os.utime(name, dir_fd=self.folder)  # A session in use is not old.
                    return feature, sources
        raise Refused(f"{self.path / name} is damaged. Start a new session.")

    def note(self, feature: str, sources: dict[str, str] | None) -> None:
        self._write(f"{self.key}.json", json.dumps({"feature": feature, "sources": sources}))

    def blocks(self) -> int:
        """Kept apart from the note, so that a lost or damaged note is counted too."""
        try:
            return int(self._read(f"{self.key}.blocks") or 0)
        except (ValueError, Refused):
            return 0

    def set_blocks(self, count: int) -> None:
        if count:
            self._write(f"{self.key}.blocks", str(count))
        else:
            self._remove(f"{self.key}.blocks")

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
                        self._remove(name)

    def _open(self, name: str, flags: int) -> int:
        with suppress(FileNotFoundError):
            self._demand_private(os.lstat(name, dir_fd=self.folder), self.path / name, stat.S_IFREG)
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=self.folder)

    def _read(self, name: str) -> bytes | None:
        try:
            with open(self._open(name, os.O_RDONLY), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def _write(self, name: str, text: str) -> None:
        staged = f"{os.urandom(8).hex()}.tmp"
        with open(self._open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
            file.write(text.encode())
        os.replace(staged, name, src_dir_fd=self.folder, dst_dir_fd=self.folder)

    def _remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.folder)

    @staticmethod
    def _demand_private(about: os.stat_result, path: Path, kind: int) -> None:
        if stat.S_IFMT(about.st_mode) != kind or about.st_uid != os.geteuid() or about.st_mode & 0o077:
            raise Refused(f"{path} is a link, or is not private to you. Remove it, and start a new session.")

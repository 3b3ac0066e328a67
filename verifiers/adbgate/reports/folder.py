"""The folder that holds one run's reports. It never leaves a reader with an older run's."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.writing import replace_files, replace_link
from adbgate.model.record import Record, Source
from adbgate.reports.attachments import remove_attachments
from adbgate.reports.writers import PLACEHOLDER_WRITERS, WRITERS
from adbgate.version import __version__


@dataclass(frozen=True)
class ReportFolder:
    path: Path
    run_id: str
    started_at: str
    source: Source = "device"
    """What the placeholders give as their source."""

    @classmethod
    def create(cls, report_dir: str | None, source: Source = "device") -> "ReportFolder":
        """Picks the folder and fills it with placeholders. Raises OSError."""
        if report_dir == "":
            raise OSError("the report folder's name is empty")
        now = datetime.now(UTC)
        run_id = f"{now:%Y%m%dT%H%M%SZ}-{os.urandom(4).hex()}"
        path = Path(report_dir or f"reports/{run_id}").absolute()
        folder = cls(path, run_id, now.isoformat(timespec="milliseconds"), source)
        try:
            # A run id that is somehow taken is an error, never a shared folder.
            path.mkdir(parents=True, exist_ok=report_dir is not None)
            folder.reset()
        except OSError:
            if report_dir is None and (latest := path.with_name("latest")).is_symlink():
                _withdraw(latest)
            raise
        if report_dir is None:
            _point_link(path.with_name("latest"), run_id)
        return folder

    def reset(self) -> None:
        """Makes every report say INCOMPLETE. One that cannot is withdrawn, and OSError raised."""
        record = Record(
            source=self.source, run_id=self.run_id, adbgate_version=__version__, started_at=self.started_at
        )
        self.path.mkdir(parents=True, exist_ok=True)
        errors = []
        for name, render in PLACEHOLDER_WRITERS.items():
            try:
                replace_files(self.path, {name: render(record)})
            except OSError as error:
                _withdraw(self.path / name)
                errors.append(OSError(error.errno, error.strerror, str(self.path / name)))
        remove_attachments(self.path, but_for=record)
        if errors:
            raise errors[0]

    def write(self, record: Record) -> None:
        """Writes the final reports. If it cannot, it leaves no PASS in any of them, and raises."""
        try:
            texts = {name: render(record) for name, render in WRITERS.items()}
            self.path.mkdir(parents=True, exist_ok=True)  # A test may have removed it.
            remove_attachments(self.path, but_for=record)
            replace_files(self.path, texts)
        except BaseException:
            with suppress(OSError):
                self.reset()
            raise


def _withdraw(path: Path) -> None:
    """Removes a file or, in a folder that cannot be changed, empties it."""
    try:
        path.unlink()
    except OSError:
        # O_NOFOLLOW: what a link points at is not this run's to empty.
        with suppress(OSError):
            os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))


def _point_link(link: Path, target: str) -> None:
    """Makes `link` a symlink to `target`. A real file or folder of that name is moved aside."""
    if link.exists() and not link.is_symlink():
        with suppress(FileNotFoundError):  # Another run moved it first.
            link.rename(link.with_name(f"{link.name}.before-{target}"))
    try:
        replace_link(link, target)
    except OSError:
        # Some file systems have no symlinks. No link will do; one to an older run will not.
        link.unlink(missing_ok=True)

"""The folder that holds one run's reports. It never leaves a reader with an older run's."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.writing import replace_link
from adbgate.model.record import Record, Source
from adbgate.model.verdict import UNFINISHED, Verdict
from adbgate.reports.attachments import remove_attachments
from adbgate.reports.replacing import replace_reports, withdraw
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
        """Pick the folder and fill it with placeholders, or raise OSError."""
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
        except OSError as error:
            latest = path.parent / "latest"
            if report_dir is None and latest.is_symlink():
                raise OSError(error.errno, f"{error.strerror}{withdraw([latest])}") from None
            raise
        if report_dir is None:
            _point_link(path.with_name("latest"), run_id)
        return folder

    def reset(self) -> None:
        """Make every report say INCOMPLETE, or else withdraw them and raise OSError."""
        record = Record(
            source=self.source, run_id=self.run_id, adbgate_version=__version__, started_at=self.started_at
        )
        errors = {}
        for name, render in PLACEHOLDER_WRITERS.items():
            try:
                replace_reports(self.path, {name: render(record, UNFINISHED)})
            except OSError as error:
                errors[name] = error
        remove_attachments(self.path, but_for=record)
        if errors:
            reasons = "; ".join(f"{name}: {error.strerror}" for name, error in errors.items())
            raise OSError(next(iter(errors.values())).errno, reasons)

    def write(self, record: Record, verdict: Verdict) -> None:
        """Write the final reports. If that fails, leave no PASS in any of them, and raise."""
        try:
            texts = {name: render(record, verdict) for name, render in WRITERS.items()}
            remove_attachments(self.path, but_for=record)
            replace_reports(self.path, texts)
        except BaseException:
            with suppress(OSError):
                self.reset()
            raise


def open_folder(report_dir: str | None, source: Source) -> ReportFolder:
    """Make a run's folder, or raise Refused. It comes first, so that a refused run leaves no older PASS."""
    try:
        return ReportFolder.create(report_dir, source)
    except (OSError, ValueError) as error:
        raise Refused(f"cannot write reports to {report_dir or 'reports'}: {error}") from None


def _point_link(link: Path, target: str) -> None:
    """Make `link` a symlink to `target`. A real file or folder of that name is moved aside."""
    if link.exists() and not link.is_symlink():
        with suppress(FileNotFoundError):  # Another run moved it first.
            link.rename(link.with_name(f"{link.name}.before-{target}"))
    try:
        replace_link(link, target)
    except OSError:
        # Some file systems have no symlinks. No link will do; one to an older run will not.
        staying = withdraw([link])
        if staying:
            raise OSError(f"{link} cannot be changed{staying}") from None

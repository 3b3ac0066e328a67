"""The folder that holds one run's reports. It is on the start-up path: keep its imports light."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.writing import replace_files
from adbgate.model.record import Record, Source
from adbgate.model.verdict import decide
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.files import point_link, withdraw
from adbgate.reports.junit import render_junit
from adbgate.reports.placeholder import render_placeholder
from adbgate.version import __version__

HTML = "report.html"
JUNIT = "junit.xml"
EVIDENCE = "evidence.json"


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
                withdraw(latest)
            raise
        if report_dir is None:
            point_link(path.with_name("latest"), run_id)
        return folder

    def reset(self) -> None:
        """Makes all three reports say INCOMPLETE. One that cannot is withdrawn, and OSError raised."""
        record = Record(
            source=self.source, run_id=self.run_id, adbgate_version=__version__, started_at=self.started_at
        )
        evidence = dump_evidence(record)
        texts = {
            EVIDENCE: evidence,
            HTML: render_placeholder(record, evidence),
            JUNIT: render_junit(record),
        }
        self.path.mkdir(parents=True, exist_ok=True)
        errors = []
        for name, text in texts.items():
            try:
                replace_files(self.path, {name: text})
            except OSError as error:
                withdraw(self.path / name)
                errors.append(OSError(error.errno, error.strerror, str(self.path / name)))
        if errors:
            raise errors[0]

    def write(self, record: Record) -> None:
        """Writes the final reports. If it cannot, it leaves no PASS in any of them and raises OSError."""
        try:
            self._write(record)
        except BaseException as error:
            with suppress(OSError):
                self.reset()
            if isinstance(error, OSError) or not isinstance(error, Exception):
                raise
            raise OSError(f"the reports could not be made: {error!r}") from error

    def _write(self, record: Record) -> None:
        from adbgate.reports.page import render_page

        verdict = decide(record)
        evidence = dump_evidence(record)
        texts = {
            HTML: render_page(record, verdict, evidence),
            JUNIT: render_junit(record),
            EVIDENCE: evidence,
        }
        # A test may have removed the folder.
        self.path.mkdir(parents=True, exist_ok=True)
        replace_files(self.path, texts)


def warm_up() -> None:
    """Does the slow part of `ReportFolder.write` ahead of time. A fault is left for `write` to report."""
    with suppress(Exception):
        from adbgate.reports.page import load_templates

        load_templates()

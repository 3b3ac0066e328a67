"""Ends a run: writes the reports, prints the verdict and gives the exit status."""

import errno
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.console import safe_lines, write
from adbgate._util.refusal import Refused
from adbgate.model.cause import Cause
from adbgate.model.record import Record
from adbgate.model.run_fault import run_fault
from adbgate.model.verdict import Verdict, decide
from adbgate.reports.attachments import add_attachments, give_up_attachments, pictures_of, remove_attachments
from adbgate.reports.folder import ReportFolder
from adbgate.reports.origin import save_origin
from adbgate.reports.terminal import render
from adbgate.run.collector import ResultCollector
from adbgate.session.recording.files import save


@dataclass(frozen=True)
class PublishedRun:
    """A run whose reports are written."""

    record: Record
    verdict: Verdict
    text: str
    """Ends in the verdict's line."""

    def show(self) -> int:
        """Print the results and the verdict, and return the exit status."""
        write(sys.stdout, self.text)
        return self.verdict.exit_code


def publish(
    collector: ResultCollector, *folders: ReportFolder, after_pytest_summary: bool = False
) -> PublishedRun:
    """Close the record, decide, and write the reports. Raise Refused for a run that was refused."""
    try:
        if collector.refusal:
            raise Refused(collector.refusal)
        return _publish(collector, folders, after_pytest_summary)
    finally:
        collector.discard_files()


def _publish(
    collector: ResultCollector, folders: Sequence[ReportFolder], after_pytest_summary: bool
) -> PublishedRun:
    record = collector.close(folders[0].run_id, folders[0].started_at)
    recording = _save_recording(collector, record)
    verdict = decide(record)
    collected = [*collector.attachments(record), *pictures_of(record, verdict)]
    add_attachments(record, collected, [folder.path for folder in folders])
    shown: Path | None = folders[-1].path
    try:
        _write(record, verdict, folders)
        for folder in folders:
            save_origin(folder.path, record, collector.suite_paths, recording)
        _show_on_pages(collector, record, verdict, shown)
    except Exception as error:
        record.checks.append(run_fault("reports", f"could not be written: {error}", Cause.TEST_ERROR))
        verdict, shown = decide(record), None
        for folder in folders:
            with suppress(OSError):
                folder.reset()
        with suppress(Exception):  # The page then keeps its pending banner, which is never PASS.
            _show_on_pages(collector, record, verdict, None)
    # pytest may have been stopped in the middle of a line.
    text = "\n" if after_pytest_summary else ""
    # Whoever selects a part knows that pytest has counted only that.
    if after_pytest_summary and verdict.exit_code and not (collector.pytest_status or record.is_a_part):
        why = verdict.reasons[0]
        text += safe_lines([f"adbgate: pytest counts only its tests; the run is no pass: {why}"])
    return PublishedRun(record, verdict, text + render(record, verdict, shown, recording))


def _write(record: Record, verdict: Verdict, folders: Sequence[ReportFolder]) -> None:
    try:
        for folder in folders:
            folder.write(record, verdict)
    except OSError as error:
        if not any(record.all_attachments()):
            raise
        # On a full disk the attachments make way, or they would have changed the verdict.
        give_up_attachments(record, f"the reports could not be written beside it ({error.strerror})")
        for folder in folders:
            remove_attachments(folder.path, but_for=record)
        _write(record, verdict, folders)


def _show_on_pages(collector: ResultCollector, record: Record, verdict: Verdict, folder: Path | None) -> None:
    """Put the verdict on the page of `--html`."""
    for page in collector.html_pages:
        from adbgate.reports.banner import show_verdict  # Most runs have no such page.

        show_verdict(Path(page), record, verdict, folder)


def _save_recording(collector: ResultCollector, record: Record) -> Path | None:
    """Save the recording, if one is asked for. It comes before the reports, which must show its failure."""
    if not collector.recording.path:
        return None
    try:
        try:
            save(collector.recording, record)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            collector.discard_files()  # They may lie on the same disk.
            save(collector.recording, record)
    except Exception as error:
        record.checks.append(run_fault("recording", f"could not be written: {error}", Cause.TEST_ERROR))
        return None
    return Path(collector.recording.path)

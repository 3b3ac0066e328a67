"""Writes one run's reports into their folder. No other tool's file is lost, and no older result stays.

A new format is a function, and its name in REPORTS and in `render_reports`.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from urllib.parse import quote

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.stored import open_regular
from adbgate._util.text import visible
from adbgate._util.writing import replace_files, replace_link
from adbgate.model.record import Record, Result, Source
from adbgate.model.verdict import UNFINISHED, Verdict
from adbgate.reports.attachments import remove_attachments
from adbgate.reports.evidence_json import dump_evidence, page_ending, result_tag
from adbgate.reports.junit import render_junit
from adbgate.reports.wording import caveats
from adbgate.version import __version__

_OURS = re.compile(
    rb'\A\Z|<testsuites name="adbgate"|<meta name="adbgate-(result|page)"'
    rb'|\A\W*format_version": *[0-9]+,\s*"result": *"(PASS|FAIL|INCOMPLETE)"'
)
_HEAD_BYTES = 2**16
HTML = "report.html"
JUNIT = "junit.xml"
EVIDENCE = "evidence.json"
REPORTS = (HTML, JUNIT, EVIDENCE)


def _render_page(record: Record, verdict: Verdict, evidence: str) -> str:
    from adbgate.reports.page import render_page  # Jinja is slow to load, and a run starts without it.

    return render_page(record, verdict, evidence)


def _render_placeholder(record: Record, verdict: Verdict, evidence: str) -> str:
    """Return the page of a run that has not ended. It is written at start-up, so it needs no Jinja."""
    paragraphs = [
        f"Run {record.run_id} started at {record.started_at} and has no result.",
        "It is still running, or it was refused or killed, or its reports could not be written.",
        *caveats(record),
    ]
    text = "".join(f"<p>{escape(visible(paragraph))}</p>\n" for paragraph in paragraphs)
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n{result_tag(Result.INCOMPLETE)}\n'
        "<title>adbgate: INCOMPLETE</title></head>\n"
        f"<body><h1>INCOMPLETE</h1>\n{text}{page_ending(evidence)}"
    )


def render_reports(
    record: Record, verdict: Verdict, page: Callable[[Record, Verdict, str], str] = _render_page
) -> dict[str, str]:
    """Return each report's text. The evidence is the last to show a result, and the first to lose one."""
    evidence = dump_evidence(record, verdict)
    return {HTML: page(record, verdict, evidence), JUNIT: render_junit(record, verdict), EVIDENCE: evidence}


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
                raise OSError(error.errno, f"{error.strerror}{_withdraw([latest])}") from None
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
        for name, text in reversed(render_reports(record, UNFINISHED, _render_placeholder).items()):
            try:
                replace_reports(self.path, {name: text})
            except OSError as error:
                errors[name] = error
        remove_attachments(self.path, but_for=record)
        if errors:
            reasons = "; ".join(f"{name}: {error.strerror}" for name, error in errors.items())
            raise OSError(next(iter(errors.values())).errno, reasons)

    def write(self, record: Record, verdict: Verdict) -> None:
        """Write the final reports. If that fails, leave no PASS in any of them, and raise."""
        try:
            texts = render_reports(record, verdict)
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
        staying = _withdraw([link])
        if staying:
            raise OSError(f"{link} cannot be changed{staying}") from None


def replace_reports(folder: Path, texts: dict[str, str]) -> None:
    """Write the files, or else withdraw the older ones and raise an OSError that tells of any that stay."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in texts:
            _make_way(folder / name)
        replace_files(folder, texts)
    except OSError as error:
        older = [folder / name for name in texts if _is_ours(folder / name)]
        why = f"{error.strerror or error}{_withdraw(older)}"
        raise OSError(error.errno, why, error.filename2 or error.filename) from None


def _withdraw(paths: Iterable[Path]) -> str:
    """Remove older results, or else empty them. Return words for an error's end, if any stays."""
    staying = []
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError:
            try:
                # O_NOFOLLOW: what a link points at is not this run's to empty.
                os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))
            except OSError:
                staying.append(path.name)
    names = ", ".join(staying)
    return names and f", and the older {names} could not be removed, so it may still say PASS"


def _is_ours(path: Path) -> bool:
    """Tell whether a file is empty, or a report that adbgate wrote."""
    with suppress(OSError), open_regular(path) as file:
        return _OURS.search(file.read(_HEAD_BYTES)) is not None
    return False


def _make_way(path: Path) -> None:
    """Rename another tool's file that has this name."""
    if os.path.isfile(path) and not _is_ours(path):
        aside = path.with_stem(f"{path.stem}.before-{os.urandom(4).hex()}")
        with suppress(FileNotFoundError):  # Another run moved it first.
            path.rename(aside)
            say(f"adbgate: {path} is another tool's, and was renamed to {aside.name}", to=sys.stderr)


def link_to(report: Path, folder: Path) -> str:
    """Return the link from `folder` to a report, or to its page if it has one.

    `reports/latest` is resolved, since the next run moves it.
    """
    page = (report.parent if report.name == EVIDENCE else report) / HTML
    target = os.path.realpath(page if page.is_file() else report)
    return quote(os.fsencode(os.path.relpath(target, os.path.realpath(folder))))

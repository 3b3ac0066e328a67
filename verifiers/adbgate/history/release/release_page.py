"""Writes a release as a page, as junit.xml, as Markdown and for a terminal. Also reads the page back."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element

from markupsafe import Markup
from pydantic import ValidationError

from adbgate._util.console import safe_lines
from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most, refuse_newer
from adbgate._util.text import visible
from adbgate.history.gate.outcome import account
from adbgate.history.release.matrix import Matrix
from adbgate.history.release.overview import FORMAT_VERSION, Blocker, Overview
from adbgate.model.record import Result, Status
from adbgate.reports.evidence_json import is_summary_page
from adbgate.reports.folder import EVIDENCE, HTML, JUNIT, replace_reports
from adbgate.reports.junit import add_element, add_properties, junit_text
from adbgate.reports.markdown import code, section
from adbgate.reports.page import environment
from adbgate.reports.stored_report import MOST_BYTES
from adbgate.reports.wording import first_few

_OPEN = '<script type="application/json" id="adbgate-release">'
_CLOSE = "</script></body></html>"
MOST_CELLS = 200


def open_release_folder(folder: Path, now: datetime) -> None:
    """Write a release page that says INCOMPLETE, or raise Refused if the folder holds a run's report.

    It comes before anything else can be refused, so that no older PASS is left behind.
    """
    if os.path.lexists(folder / EVIDENCE) or (
        (folder / HTML).exists() and (folder / HTML).stat().st_size and not is_summary_page(folder / HTML)
    ):
        raise Refused(
            visible(f"--report-dir: {folder} holds another report, which would be lost: name a new folder")
        )
    write_release(
        folder,
        Overview(name="release", judged_at=now.isoformat(timespec="seconds"), result=Result.INCOMPLETE),
    )


def write_release(folder: Path, overview: Overview) -> None:
    try:
        replace_reports(folder, {JUNIT: _junit(overview), HTML: _page(overview)})
    except OSError as error:
        raise Refused(visible(f"cannot write the release page to {folder}: {error.strerror}")) from None


def read_release(page: Path) -> Overview:
    """Return the data that a release page carries, or raise Refused."""
    try:
        _, opened, rest = read_at_most(page, MOST_BYTES).decode().rpartition(_OPEN)
        if not opened or not rest.rstrip().endswith(_CLOSE):
            raise Unusable("is cut short, or is no release page")
        document = json.loads(rest.rstrip().removesuffix(_CLOSE))
        refuse_newer(document["format_version"], FORMAT_VERSION)
        return Overview.model_validate(document)
    except Unusable as error:
        raise Refused(visible(f"{page}: {error}")) from None
    except (ValidationError, ValueError, LookupError, TypeError):
        raise Refused(visible(f"{page}: the release page is damaged; run `adbgate gate` again")) from None


def _page(overview: Overview) -> str:
    data = json.dumps(overview.model_dump(), separators=(",", ":")).replace("<", "\\u003c")
    template = environment().get_template("release.html.jinja")
    return template.render(release=overview, ending=Markup(_OPEN + data + _CLOSE))


def _junit(overview: Overview) -> str:
    """Return a junit.xml with a case for each cell. It holds a failure or an error unless all is PASS."""
    root = Element("testsuites", name="adbgate")
    suite = add_element(root, "testsuite", name=overview.name, timestamp=overview.judged_at)
    add_properties(suite, [("adbgate.result", overview.result.value)])
    for cell in overview.cells:
        case = add_element(suite, "testcase", classname=cell.product, name=cell.suite)
        if cell.result is not Result.PASS:
            tag = "failure" if cell.result is Result.FAIL else "error"
            fault = add_element(case, tag, type=cell.result, message=cell.reasons[0])
            fault.text = "\n".join(map(visible, cell.reasons))
    for report in overview.unplaced:
        case = add_element(suite, "testcase", classname="fits no cell", name=report.name)
        if report.blocks:
            tag = "failure" if report.status is Status.FAIL else "error"
            fault = add_element(case, tag, type=report.result, message=report.blocker_line)
            fault.text = "\n".join(map(visible, [*report.reasons, report.blocks]))
        else:
            add_element(case, "skipped", message="; ".join([report.result, *report.reasons]))
    if not overview.cells:
        case = add_element(suite, "testcase", classname=overview.name, name="verdict")
        add_element(case, "error", message=overview.headline)
    return junit_text(root)


def render_release(overview: Overview) -> str:
    blocks = [f"## adbgate: {overview.result}", f"Release {code(overview.name)}. {overview.headline}"]
    cells = sorted(overview.cells, key=lambda cell: cell.result == "PASS")
    rows = [
        f"| **{cell.result}** | {_in_table(cell.product)} | {_in_table(cell.suite)} "
        f"| {cell.devices} ({cell.devices_needed} needed) |"
        for cell in cells
    ]
    if rows:
        header = ["| Result | Product | Suite | Devices |", "|---|---|---|---|"]
        blocks.append("\n".join([*header, *first_few(rows, MOST_CELLS, " on the page")]))
    blockers = [
        f"**{one.status}** {code(one.blocker_line)}\n  - {code(one.blocks)}" for one in overview.blocking
    ]
    blocks += section(
        "What blocks the release", blockers + [_blocker(one, overview) for one in overview.blockers]
    )
    blocks += section(
        "Waivers and known failures",
        [f"{code(one.what)}, until {code(one.expiry)}: {code(one.reason)}" for one in overview.waivers],
    )
    blocks += section(
        "Reports that fit no cell, and do not count",
        [" ".join(map(code, [one.result, one.name, *one.reasons[:1]])) for one in overview.harmless],
    )
    return "\n\n".join(blocks) + "\n"


def _in_table(text: str) -> str:
    """Return text as a code span for a table, where a bar would end the cell even inside the span."""
    return code(text.replace("|", "\\x7c"))


def _blocker(blocker: Blocker, overview: Overview) -> str:
    cells = {place.cell for place in blocker.places}
    titles = [code(cell.title) for index, cell in enumerate(overview.cells) if index in cells]
    likely = "".join(f"\n  - likely: {code(line)}" for line in blocker.likely[:2])
    return f"**{blocker.status}** {code(blocker.line)}\n  - in {', '.join(first_few(titles, 5))}{likely}"


def render_matrix(matrix: Matrix, overview: Overview) -> str:
    return safe_lines([*_lines(matrix, overview), matrix.verdict.summary, matrix.verdict.last_line], cut=True)


def _lines(matrix: Matrix, overview: Overview) -> Iterator[str]:
    for cell, outcome in zip(overview.cells, matrix.outcomes.values(), strict=True):
        yield from (f"cell: {cell.title}", *account(outcome), "")
    for report in overview.unplaced:
        yield f"fits no cell: {report.name} is {report.result}, for {report.suite} on {report.product}"
        yield from (f"      | {reason}" for reason in report.reasons)
    for cell in overview.cells:
        devices = f"devices: {cell.devices}, needed: {cell.devices_needed}"
        yield f"matrix: {cell.result:<10} {cell.title}; {devices}"
    for report in overview.blocking:
        yield from (f"{report.status:<4}  {report.blocker_line}", f"      | {report.blocks}")

"""Writes report.html: an account of the run that needs no script, and carries its evidence."""

import hashlib
import math
import re
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from adbgate._util.text import counted, shorten, visible, visible_lines
from adbgate.model.record import Attachment, Record, Result
from adbgate.model.verdict import Verdict
from adbgate.reports import device_grid, plots, wording
from adbgate.reports.evidence_json import page_ending, result_tag
from adbgate.reports.rows import arrange, commands_of_the_failing_round
from adbgate.timestamps import readable_date

# A web address or a file's path. Any other scheme, such as `javascript:`, is shown as text.
_LINK = re.compile(r"(https?|file)://.*|[^:]*", re.IGNORECASE)
_PICTURE = re.compile(r".*\.(png|jpe?g|gif|webp|svg)", re.IGNORECASE)
_TEMPLATES = Path(__file__).with_name("templates")


def load_templates() -> Template:
    """Compile the page's template, and return it."""
    return environment().get_template("report.html.jinja")


def render_page(record: Record, verdict: Verdict, evidence: str) -> str:
    """Return report.html. `evidence` is the text of evidence.json, which the page carries."""
    label = wording.result_label(record, verdict.result)
    rows, other_commands = arrange(record)
    groups = device_grid.group_by_cause(record) if len(record.devices) > 1 else []
    grouped = groups and (verdict.failed or verdict.result is not Result.FAIL)
    account = load_templates().render(
        record=record,
        verdict=verdict,
        label=label,
        reasons=[group.reason for group in groups] if grouped else verdict.reasons,
        groups=groups,
        repeats={place for group in groups for place in list(group.places.values())[1:]},
        rows=rows,
        numbered=list(enumerate(rows)),
        round_commands=commands_of_the_failing_round(record),
        other_commands=other_commands,
    )
    title = escape(visible(f"{label}: {record.suite.name or 'adbgate'}"))
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n{result_tag(label)}\n'
        f'<title>{title}</title>\n<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>\n{environment().globals['styles']}</style>\n</head>\n<body>\n{account}\n"
        f"{page_ending(evidence)}"
    )


def _size(size: int) -> str:
    return f"{size / 2**20:.1f} MiB" if size >= 2**20 else f"{math.ceil(size / 2**10)} KiB"


def _file_among(picture: str, attachments: Sequence[Attachment]) -> str:
    """Return the path of the attachment that holds the same as this base64, or ""."""
    with suppress(ValueError):
        digest = hashlib.sha256(b64decode(picture)).hexdigest() if attachments else ""
        return next((each.path for each in attachments if each.sha256 == digest), "")
    return ""


def _lines(text: str) -> Markup:
    """Escape text for a `pre` element, and keep its line breaks."""
    return escape(visible_lines(text.removesuffix("\n")))


@cache
def environment() -> Environment:
    """Return the engine of every page. Whatever a template prints is text, unless it is marked as markup."""
    engine = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_one_line,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    engine.filters.update(shorten=shorten, counted=counted, lines=_lines, date=readable_date, size=_size)
    engine.filters.update(file_among=_file_among)
    engine.tests.update(link=_LINK.fullmatch, picture=_PICTURE.fullmatch)
    engine.globals.update(device_grid=device_grid, plots=plots, wording=wording)
    engine.globals.update(styles=Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8")))
    return engine


def _one_line(value: object) -> object:
    """Spell out the control characters of a value. Jinja calls this on all that a template prints."""
    return value if isinstance(value, Markup) else visible(str(value))

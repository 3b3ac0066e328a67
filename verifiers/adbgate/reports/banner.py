"""Puts the verdict on the page that pytest-html writes for `--html`.

pytest-html writes before there is a verdict, and under `adbgate verify` in another process. So it is given a
banner that says INCOMPLETE, and whoever prints the last line replaces that banner in the file.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replacing_with_same_mode
from adbgate.model.cause import NOT_RUN_CAUSES
from adbgate.model.record import Record, Result, Role
from adbgate.model.verdict import Verdict
from adbgate.reports import wording
from adbgate.reports.folder import link_to
from adbgate.reports.rows import arrange

_OPENING, _ENDING = '<section id="adbgate-verdict"', "</section>"
_BANNER = re.compile(f"{_OPENING}.*?{_ENDING}".encode(), re.DOTALL)
_BODY = re.compile(rb"(?<=<body>)")
_A_PAGE = re.compile(rb"\s*(<!doctype html|<html|\Z)", re.IGNORECASE)
_OWN_REPORT = re.compile(rb'<meta name="adbgate-result"')
# As in report.html, green is kept for a real device's pass.
_COLOURS = {"PASS": "#17692f", "FAIL": "#b3202c", "INCOMPLETE": "#855a00"}
_OTHER_COLOUR = "#3d4f91"
# pytest-html puts its table of the environment above the summary, so the heading leaves the flow.
_STYLE = """<style>
body { padding-top: 48px; }
#adbgate-verdict { border-left: 8px solid COLOUR; color: #1c2128; font-size: 14px; padding: 1px 16px; }
#adbgate-verdict { margin-bottom: 16px; overflow-wrap: anywhere; }
#adbgate-verdict h1 { background: COLOUR; color: #fff; font-size: 22px; line-height: 48px; margin: 0; }
#adbgate-verdict h1 { inset: 0 0 auto; padding: 0 8px; position: absolute; }
#adbgate-verdict a { color: #0b5cad; }
#adbgate-verdict pre { white-space: pre-wrap; }
</style>"""
_SOURCES = {"fake": ", on a fake device", "replay": ", in a replay"}
_NEVER_RAN_UNFOLDED = 10


def undecided_banner() -> str:
    """Return the banner of a run that has no verdict yet."""
    why = "This run has no result. It is still running, or it was refused or killed."
    return _banner(Result.INCOMPLETE, f"RESULT {Result.INCOMPLETE}", [_tag("p", why)])


def page_named(option: str) -> Path:
    """Return the file that pytest-html writes for this value of `--html`."""
    return Path(os.path.realpath(os.path.expanduser(os.path.expandvars(option))))


def has_banner(page: Path) -> bool:
    """Tell whether a file is the page of an earlier verification."""
    with suppress(OSError):
        return _BANNER.search(_read(page) or b"") is not None
    return False


def withdraw_page(page: Path) -> None:
    """Replace an older page with one that says INCOMPLETE. Raise Refused if the page cannot be written."""
    try:
        older = _read(page)
        if older is not None and _OWN_REPORT.search(older):
            raise Refused(visible(f"--html names {page}, which is adbgate's own report: name another file"))
        if older is not None:
            _write(page, _alone(undecided_banner()))
    except OSError as error:
        raise Refused(visible(f"cannot write the page of --html to {page}: {error.strerror}")) from None


def show_verdict(page: Path, record: Record, verdict: Verdict, folder: Path | None) -> None:
    """Put the verdict on this run's page, or raise OSError. `folder` holds the run's own reports."""
    text = _read(page)
    if text is None or _OWN_REPORT.search(text):
        return
    # A page that pytest-html wrote in the middle of the run has no banner yet.
    place = _BANNER.search(text) or _BODY.search(text)
    has_rows = place is not None and text != _alone(undecided_banner())
    parts = [*_account(record, verdict), *_checks_without_a_row(record, has_rows)]
    if folder:
        link = escape(link_to(folder, page.parent))
        parts.append(f'<p><a href="{link}">adbgate\'s report</a> has all the evidence.</p>')
    heading = verdict.last_line + _SOURCES.get(record.source, "")
    banner = _banner(wording.result_label(record, verdict.result), heading, parts)
    if place and has_rows:
        _write(page, text[: place.start()] + banner.encode() + text[place.end() :])
    else:
        _write(page, _alone(banner))


def _account(record: Record, verdict: Verdict) -> Iterator[str]:
    """Yield the reasons, the checks that never ran, and what weakens the run."""
    yield f"<p>{_tag('b', wording.headline(verdict))}</p>"
    yield _list(wording.first_few(verdict.reasons))
    several = len(record.devices) > 1
    never_ran = [
        result.id + (f" [{result.device}]" if several else "")
        for result in record.checks
        if result.cause in NOT_RUN_CAUSES and result.role is not Role.RUN
    ]
    if never_ran:
        unfolded = " open" if len(never_ran) <= _NEVER_RAN_UNFOLDED else ""
        title = _tag("summary", f"Checks that never ran: {len(never_ran)}")
        yield f"<details{unfolded}>{title}{_list(never_ran)}</details>"
    if record.soak:
        yield _tag("p", f"Soak: {wording.soak_account(record.soak, record.options)}.")
    yield from (_tag("p", line) for line in [*wording.suspects(record), *wording.caveats(record)])
    counts = f"{verdict.passed} passed, {verdict.failed} failed, {verdict.skipped} skipped"
    yield _tag("p", f"Suite {record.suite.name or 'unknown'}: {counts}. Run {record.run_id}.")


def _checks_without_a_row(record: Record, has_rows: bool) -> Iterator[str]:
    """Yield the evidence of the run's own faults, which may come after the table, or all if there is none."""
    for row in arrange(record)[0]:
        if row.check.cause not in NOT_RUN_CAUSES and (row.check.role is Role.RUN or not has_rows):
            title = _tag("summary", f"{wording.status_word(row.check, record)} {row.line}")
            yield f"<details>{title}<pre>{escape(row.log())}</pre></details>"


def _banner(label: str, result: str, parts: Iterable[str]) -> str:
    style = _STYLE.replace("COLOUR", _COLOURS.get(label, _OTHER_COLOUR))
    heading = _tag("h1", f"adbgate: {result}")
    return "\n".join([f'{_OPENING} data-result="{label}">', style, heading, *parts, _ENDING])


def _alone(banner: str) -> bytes:
    """Return a page that holds nothing but the banner."""
    head = '<head><meta charset="utf-8"><title>adbgate</title></head>'
    body = f'<body style="font-family: sans-serif">\n{banner}\n</body>'
    return f'<!DOCTYPE html>\n<html lang="en">{head}{body}</html>\n'.encode()


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(visible(text))}</{name}>"


def _list(texts: list[str]) -> str:
    return f"<ul>{''.join(_tag('li', text) for text in texts)}</ul>" if texts else ""


def _read(page: Path) -> bytes | None:
    """Return a page's bytes, or None for what is no page, such as /dev/null or a test named by a slip."""
    if not page.exists():
        return b""
    if not (page.is_file() or page.is_dir()):
        return None
    text = page.read_bytes()
    return text if _A_PAGE.match(text) else None


def _write(page: Path, text: bytes) -> None:
    page.parent.mkdir(parents=True, exist_ok=True)
    with replacing_with_same_mode(page) as file:
        file.write(text)

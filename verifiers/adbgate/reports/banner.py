"""The verdict's banner on the page that pytest-html writes for `--html`.

pytest can still fail after that page is written. So a PASS is put there only by whoever prints the last line.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replacing_with_same_mode
from adbgate.model.cause import NOT_RUN_CAUSES
from adbgate.model.record import Record, Result, Role, Status
from adbgate.model.verdict import Verdict, decide
from adbgate.reports import wording
from adbgate.reports.folder import link_to
from adbgate.reports.rows import arrange

_OPENING = '<section id="adbgate-verdict"'
_BANNER = re.compile(f"{_OPENING}.*?</section>".encode(), re.DOTALL)
_A_PAGE = re.compile(rb"\s*(<!doctype html|<html|\Z)", re.IGNORECASE)
_OWN_REPORT = b'<meta name="adbgate-result"'
_EMPTY_PAGE = (
    b'<!DOCTYPE html><meta charset="utf-8"><title>adbgate</title><body style="font-family: sans-serif">'
)
# As in report.html, green is kept for a real device's pass.
_COLOURS = {"PASS": "#17692f", "FAIL": "#b3202c", "INCOMPLETE": "#855a00"}
# pytest-html puts its table of the environment above the summary, so the heading leaves the flow.
_STYLE = """<style>body { padding-top: 48px; } #adbgate-verdict pre { white-space: pre-wrap; }
#adbgate-verdict { border-left: 8px solid COLOUR; color: #1c2128; font-size: 14px; padding: 1px 16px; }
#adbgate-verdict h1 { background: COLOUR; color: #fff; font-size: 22px; line-height: 48px; margin: 0;
inset: 0 0 auto; padding: 0 8px; position: absolute; } #adbgate-verdict a { color: #0b5cad; }</style>"""
_SOURCES = {"fake": ", on a fake device", "replay": ", in a replay"}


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
        if older is not None and _OWN_REPORT in older:
            raise Refused(visible(f"--html names {page}, which is adbgate's own report: name another file"))
        if older is not None:
            _write(page, _EMPTY_PAGE + pending(None).encode())
    except OSError as error:
        raise Refused(visible(f"cannot write the page of --html to {page}: {error.strerror}")) from None


def pending(record: Record | None) -> str:
    """Return the banner of a run whose last line is yet to come. A refused or running one has no record."""
    if record is None:
        why = "This run has no result. It is still running, or it was refused or killed."
        return _banner(Result.INCOMPLETE, f"RESULT {Result.INCOMPLETE}", _tag("p", why))
    verdict = decide(record)
    if verdict.result is not Result.PASS:
        return _of_a_run(record, verdict)
    why = "No check stands in the way of a pass, but pytest had not ended when this was written."
    return _banner(Result.INCOMPLETE, f"RESULT {Result.INCOMPLETE} so far", _tag("p", why))


def show_verdict(page: Path, record: Record, verdict: Verdict, folder: Path | None) -> None:
    """Put the last line's verdict on this run's page, or raise OSError. `folder` holds adbgate's reports."""
    text = _read(page)
    if text is None or _OWN_REPORT in text:
        return
    link = f'<p><a href="{escape(link_to(folder, page.parent))}">All the evidence</a></p>' if folder else ""
    banner = _of_a_run(record, verdict, link).encode()
    # A page that pytest-html wrote in the middle of the run has no banner yet.
    place = _BANNER.search(text) or re.search(rb"(?<=<body>)", text)
    _write(page, text[: place.start()] + banner + text[place.end() :] if place else _EMPTY_PAGE + banner)


def _of_a_run(record: Record, verdict: Verdict, link: str = "") -> str:
    heading = verdict.last_line + _SOURCES.get(record.source, "")
    return _banner(wording.result_label(record, verdict.result), heading, *_account(record, verdict), link)


def _account(record: Record, verdict: Verdict) -> Iterator[str]:
    """Yield the reasons, what no test's row can show, and what weakens the run."""
    yield f"<p>{_tag('b', wording.headline(verdict))}</p>{_list(wording.first_few(verdict.reasons))}"
    never_ran = []
    for row in arrange(record)[0]:
        check = row.check
        name = row.full_id if len(record.devices) > 1 else check.id
        if check.cause in NOT_RUN_CAUSES:
            never_ran += [] if check.role is Role.RUN else [name]
        elif check.status is not Status.PASS and (check.role in (Role.RUN, Role.CHAIN) or record.soak):
            title = _tag("summary", f"{wording.status_word(check, record)} {name}")
            yield f"<details>{title}<pre>{escape(row.log())}</pre></details>"
    if never_ran:
        title = _tag("summary", f"Checks that never ran: {len(never_ran)}")
        yield f"<details{' open' if len(never_ran) <= 10 else ''}>{title}{_list(never_ran)}</details>"
    if record.soak:
        yield _tag("p", f"Soak: {wording.soak_account(record.soak, record.options)}.")
    yield from (_tag("p", line) for line in [*wording.suspects(record), *wording.caveats(record)])


def _banner(label: str, result: str, *parts: str) -> str:
    style = _STYLE.replace("COLOUR", _COLOURS.get(label, "#3d4f91"))
    return "\n".join([f"{_OPENING}>", style, _tag("h1", f"adbgate: {result}"), *parts, "</section>"])


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(visible(text))}</{name}>"


def _list(texts: list[str]) -> str:
    return f"<ul>{''.join(_tag('li', text) for text in texts)}</ul>" if texts else ""


def _read(page: Path) -> bytes | None:
    """Return a page's bytes, or None for what is no page, such as /dev/null or a test named by a slip."""
    if not (page.is_file() or page.is_dir()):
        return None if page.exists() else b""
    text = page.read_bytes()
    return text if _A_PAGE.match(text) else None


def _write(page: Path, text: bytes) -> None:
    page.parent.mkdir(parents=True, exist_ok=True)
    with replacing_with_same_mode(page) as file:
        file.write(text)

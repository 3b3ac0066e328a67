"""pytest-html's table to sort and filter, with rows made from the record.

Its public hooks cannot keep the verdict strict: they write the page before a late error, leave out a test
that never ran, and end with a killed pytest. So its template is filled in here, the one place that knows
pytest-html 4's private files. test_page.py and test_page_in_browser.py fail if they change.
"""

import json
from collections import Counter, defaultdict
from functools import cache
from html import escape
from pathlib import Path

import pytest_html  # type: ignore[import-untyped]
from jinja2 import Environment, FileSystemLoader, Template

from adbgate._util.text import visible
from adbgate.model.record import Record, Status
from adbgate.model.verdict import Verdict
from adbgate.reports.rows import Row

_RESOURCES = Path(pytest_html.__file__).with_name("resources")
_COLUMNS = {"result": "Result", "testId": "Check", "duration": "Duration"}
_RESULTS = {Status.PASS: "Passed", Status.FAIL: "Failed", Status.KNOWN: "XFailed"}
# Its script looks for a checkbox of each of these, used or not.
_FILTERS = ("failed", "passed", "skipped", "error", "xfailed", "xpassed", "rerun")


@cache
def load_template() -> Template:
    environment = Environment(loader=FileSystemLoader(_RESOURCES), autoescape=True)
    environment.get_template("app.js")
    return environment.get_template("index.jinja2")


def render_results(record: Record, verdict: Verdict, rows: list[Row], title: str) -> tuple[str, str]:
    """Return pytest-html's page up to the end of its head, and what is in its body."""
    counts = Counter(_result(row).lower() for row in rows)
    tests = defaultdict(list)
    for row in rows:
        tests[visible(row.full_id)].append(_test(row))
    # The script assigns cells, logs and environment values to innerHTML.
    about = {"adbgate": escape(visible(record.adbgate_version)), "Source": record.source}
    data = {"environment": about, "tests": tests, "renderCollapsed": ["passed"], "initialSort": "result"}
    date, _, time = visible(record.finished_at or record.started_at).partition("T")
    page = load_template().render(
        title=title,
        date=date,
        time=f"{time[:8]} UTC",
        version=pytest_html.__version__,
        styles=(_RESOURCES / "style.css").read_text(encoding="utf-8"),
        self_contained=True,
        run_count=verdict.summary,
        running_state="finished",
        outcomes={name: {"label": name.capitalize(), "value": counts[name]} for name in _FILTERS},
        test_data=json.dumps(data | {"title": title}),
        table_head=[f'<th class="sortable" data-column-type="{k}">{v}</th>' for k, v in _COLUMNS.items()],
        additional_summary={"prefix": [], "summary": [], "postfix": []},
    )
    # The template has no blocks to extend. Every `<` from the record is escaped, so these tags are its own.
    head, rest = page.split("</head>")
    return head, rest.split("<body>")[1].split("</body>")[0]


def _test(row: Row) -> dict[str, object]:
    """Return one row as the data that pytest-html's script reads."""
    test_id = escape(visible(row.full_id))
    cells = {"result": _result(row), "testId": test_id, "duration": f"{row.check.duration_ms} ms"}
    return cells | {
        # The script makes this an element's id. The prefix keeps it clear of the ids that it looks up.
        "testId": f"check:{test_id}",
        "resultsTableRow": [f'<td class="col-{name}">{text}</td>' for name, text in cells.items()],
        "log": escape(row.log()),
        "extras": [],
    }


def _result(row: Row) -> str:
    return "Error" if row.is_error else _RESULTS.get(row.check.status, "Skipped")

"""pytest-html's own page, rendered from its installed files with rows made from the record.

Only its resources are used: its Python modules import pytest.
"""

import json
from collections import Counter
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
# Its script looks for a checkbox of each of these, used or not.
_FILTERS = {
    "failed": "Failed",
    "passed": "Passed",
    "skipped": "Skipped",
    "xfailed": "Expected failures",
    "xpassed": "Unexpected passes",
    "error": "Errors",
    "rerun": "Reruns",
}


@cache
def load_template() -> Template:
    environment = Environment(loader=FileSystemLoader(_RESOURCES), autoescape=True, auto_reload=False)
    environment.get_template("app.js")
    styles = (_RESOURCES / "style.css").read_text(encoding="utf-8")
    return environment.get_template("index.jinja2", globals={"styles": styles})


def render_results(record: Record, verdict: Verdict, rows: list[Row], title: str) -> str:
    counts = Counter(_result(row).lower() for row in rows)
    tests: dict[str, list[dict[str, object]]] = {}
    for row in rows:
        test_id = _text(f"{row.check.id}[{row.check.device}]" if row.check.device else row.check.id)
        tests.setdefault(test_id, []).append(_test(row, test_id))
    data = {
        "environment": {"adbgate": _text(record.adbgate_version), "Source": record.source},
        "tests": tests,
        "renderCollapsed": ["passed"],
        "initialSort": "result",
        "title": title,
    }
    date, _, time = visible(record.finished_at or record.started_at).partition("T")
    return load_template().render(
        title=title,
        date=date,
        time=f"{time[:8]} UTC",
        version=pytest_html.__version__,
        self_contained=True,
        run_count=verdict.summary,
        running_state="finished",
        outcomes={name: {"label": label, "value": counts[name]} for name, label in _FILTERS.items()},
        test_data=json.dumps(data),
        table_head=[f'<th class="sortable" data-column-type="{k}">{v}</th>' for k, v in _COLUMNS.items()],
        additional_summary={"prefix": [], "summary": [], "postfix": []},
    )


def _test(row: Row, test_id: str) -> dict[str, object]:
    result = _result(row)
    duration = f"{row.check.duration_ms} ms"
    return {
        # The script makes this an element's id. The prefix keeps it clear of the ids that it looks up.
        "testId": f"check:{test_id}",
        "result": result,
        "duration": duration,
        "resultsTableRow": [
            f'<td class="col-result">{result}</td>',
            f'<td class="col-testId">{test_id}</td>',
            f'<td class="col-duration">{duration}</td>',
        ],
        "log": escape(row.log()),
        "extras": [],
    }


def _result(row: Row) -> str:
    if row.check.status is Status.FAIL:
        return "Error" if row.is_error else "Failed"
    return "Passed" if row.check.status is Status.PASS else "Skipped"


def _text(value: str) -> str:
    """The script assigns cells, logs and environment values to innerHTML."""
    return escape(visible(value))

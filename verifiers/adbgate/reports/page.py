"""report.html: a static account of the run, set into pytest-html's page ahead of its own body."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from adbgate._util.text import shorten, visible, visible_lines
from adbgate.model.record import Record
from adbgate.model.verdict import decide
from adbgate.reports import results_table, wording
from adbgate.reports.embedded import page_ending, result_label, result_tag
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.grid import lay_out
from adbgate.reports.groups import fleet_reasons, group_by_cause
from adbgate.reports.rows import arrange, verdict_rows

_TEMPLATES = Path(__file__).with_name("templates")
# A web address or a file's path. Any other scheme, such as `javascript:`, is shown as text.
_LINK = re.compile(r"(https?|file)://.*|[^:]*", re.IGNORECASE)


@cache
def load_templates() -> tuple[Template, str]:
    """Our template and stylesheet. pytest-html's are loaded too."""
    results_table.load_template()
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_one_line,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        auto_reload=False,
    )
    environment.filters.update(lines=_lines, shorten=shorten, in_words=wording.in_words)
    environment.tests["link"] = _LINK.fullmatch
    styles = (_TEMPLATES / "report.css").read_text(encoding="utf-8")
    return environment.get_template("report.html.jinja"), styles


def render_page(record: Record) -> str:
    verdict, evidence = decide(record), dump_evidence(record)
    template, styles = load_templates()
    label = result_label(record, verdict)
    rows, other_commands = arrange(record)
    fleet = len(record.devices) > 1
    groups = group_by_cause(record) if fleet else []
    account = template.render(
        record=record,
        verdict=verdict,
        label=label,
        headline=wording.headline(verdict),
        reasons=fleet_reasons(verdict, groups),
        grid=lay_out(record) if fleet else None,
        groups=groups,
        repeats={place for group in groups for place in list(group.places.values())[1:]},
        caveats=wording.caveats(record),
        suspects=wording.suspects(record),
        rows=rows,
        other_commands=other_commands,
    )
    title = visible(f"{label}: {record.suite.name or 'adbgate'}")
    page = results_table.render_results(record, verdict, rows + verdict_rows(verdict), title)
    # Its template has no blocks to extend. Every `<` from the record is escaped, so these tags are its own.
    head, rest = page.split("</head>")
    results = rest.split("<body>")[1].split("</body>")[0]
    return (
        f"{head}{result_tag(label)}\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<style>\n{styles}</style>\n</head>\n<body>\n{account}\n"
        # Without its script and styles that body is an empty frame which claims that tests are still running.
        f'<section id="pytest-html" hidden>{results}</section>\n{page_ending(evidence)}'
    )


def _one_line(value: object) -> object:
    """Runs on every value that the template prints, so that none can be forgotten."""
    return value if isinstance(value, Markup) else visible(str(value))


def _lines(text: str) -> Markup:
    return escape(visible_lines(text.removesuffix("\n")))

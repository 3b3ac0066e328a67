"""The template engine of every page. Whatever a template prints is text, unless it is marked as markup."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from adbgate._util.text import counted, shorten, visible

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment() -> Environment:
    engine = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_one_line,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    engine.filters.update(shorten=shorten, counted=counted)
    return engine


def stylesheet() -> Markup:
    return Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8"))


def _one_line(value: object) -> object:
    """Spell out the control characters of a value. Jinja calls this on all that a template prints."""
    return value if isinstance(value, Markup) else visible(str(value))

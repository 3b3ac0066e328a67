"""A table judges, and `android/` reads. An import rule in pyproject.toml holds the other direction."""

import ast
from pathlib import Path

import pytest

from adbgate import spec

SPEC = Path(spec.__file__).parent
OF_READING = {"Answer", "Garbled", "Procedure", "Query", "tell", "ask", "ask_together", "confirm"}


def reading_in(source: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return OF_READING & (names | {node.attr for node in nodes if isinstance(node, ast.Attribute)})


@pytest.mark.parametrize("file", sorted(SPEC.rglob("*.py")), ids=lambda file: str(file.relative_to(SPEC)))
def test_no_table_makes_sends_or_parses_a_query(file):
    assert reading_in(file.read_text(encoding="utf-8")) == set()


def test_a_table_that_reads_would_be_noticed():
    assert reading_in('device.probe.ask(Query("id", parse))') == {"Query", "ask"}

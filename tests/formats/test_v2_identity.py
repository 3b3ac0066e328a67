"""A report that commit 79e5bbc wrote for a Python suite gates by what that suite's source names."""

import json
from pathlib import Path

import pytest

from adbgate_cli.commands import gate

V2 = Path(__file__).with_name("v2")


@pytest.mark.parametrize(
    ("edited", "result"),
    [
        *((name, "INCOMPLETE") for name in ("lib/names.py", "s/wanted.txt", "s/README.md", "s/cases/b.json")),
        *((name, "PASS") for name in ("s/unused.py", "s/seen.txt")),
    ],
)
def test_an_edit_counts_as_it_did(project, capsys, edited, result):
    project.write(json.loads((V2 / "python.files.json").read_text()) | {edited: "# edited"})
    gate.run([str(V2 / "python.evidence.json"), f"--suite={project.path / 's'}"])
    assert capsys.readouterr().out.splitlines()[-1] == f"RESULT {result}"

import pytest

from adbgate.history.handoff.gathering import waivers_as_toml
from adbgate.history.handoff.suite_files import settings_as_file
from adbgate.model.record import Waiver
from adbgate.run.project import project_around
from adbgate.spec.loading import load_waivers


def test_waivers_read_back_the_same(tmp_path):
    common = {"id": "w", "from_option": True, "reason": 'a "b" \\ é 😀', "expires": "2030-01-02"}
    covered = [{"process": "a.b"}, {"check": "c d"}, {"denials": ["a b:file read", "a b:file open"]}]
    waivers = [Waiver(**common, **what) for what in covered]
    (tmp_path / "w.toml").write_text(waivers_as_toml(waivers), "utf-8")
    assert [
        table.as_waiver("w", from_option=True) for table in load_waivers(tmp_path / "w.toml").values()
    ] == waivers


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[private]\na = b\n[pytest]\nmarkers =\n  a: b\n  c\ntimeout = 5\nempty =\n"),
        ("tox.ini", "[private]\n[pytest]\naddopts = -p a\n  -q\n"),
        ("setup.cfg", "[private]\n[tool:pytest]\npythonpath = lib\n"),
        ("pytest.toml", "[private]\n[pytest]\nmarkers = ['a', \"\\u007f\"]\nstrict = true\n"),
        ("pyproject.toml", "[private]\n[tool.pytest]\npythonpath = ['é']\n"),
        ("pyproject.toml", "[private]\n[tool.pytest.ini_options]\ntimeout = 1.5\n"),
    ],
)
def test_settings_keep_their_identity_and_lose_the_rest_of_their_file(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    project = project_around([tmp_path])
    (tmp_path / name).write_text(restated := settings_as_file(name, project.settings), "utf-8")
    assert project_around([tmp_path]).identity() == project.identity() != {}
    assert "private" not in restated

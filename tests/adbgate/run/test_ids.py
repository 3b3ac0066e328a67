"""What a file is called in its checks' ids, and which file a pasted id means."""

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.ids import with_its_path
from adbgate.run.project import NO_PROJECT
from adbgate.run.suite import gather

TEST = "def test_up(device): pass"
SETTINGS = "[tool.pytest.ini_options]\nxfail_strict = true\n"


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def names(top, *named):
    return sorted(gather([top / name for name in named]).checks.values())


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({}, "test_a.py"),
        ({"w/p/pytest.ini": ""}, "s/test_a.py"),
        ({"w/p/tox.ini": "[pytest]"}, "s/test_a.py"),
        ({"w/p/tox.ini": "[tox]"}, "test_a.py"),
        ({"w/p/setup.py": ""}, "s/test_a.py"),
        ({"w/p/pyproject.toml": "", "w/p/s/setup.py": ""}, "s/test_a.py"),
        ({"w/p/pyproject.toml": "", "w/pytest.ini": ""}, "p/s/test_a.py"),
        ({"w/p/pytest.ini": "", "w/pytest.ini": ""}, "s/test_a.py"),
        ({"w/p/.git/HEAD": ""}, "s/test_a.py"),
        ({"w/.repo/manifest.xml": ""}, "p/s/test_a.py"),
        ({"w/p/.git": "gitdir: elsewhere", "pyproject.toml": ""}, "s/test_a.py"),
        ({"w/p/.git/HEAD": "", "w/pyproject.toml": SETTINGS}, "p/s/test_a.py"),
        ({"w/p/pytest.ini": NO_PROJECT, "pytest.ini": ""}, "test_a.py"),
    ],
)
def test_a_file_is_named_from_the_top_of_its_project(tmp_path, files, name):
    write(tmp_path, files | {"w/p/s/test_a.py": TEST, "w/p/t/test_b.py": TEST, "far/test_c.py": TEST})
    for named in ["w/p/s/test_a.py"], ["w/p/s"], ["w/p/t", "w/p/s"], ["w"], ["far", "w/p/s"]:
        assert name in names(tmp_path, *named)


def test_settings_that_cannot_be_read_refuse_no_spec(tmp_path):
    write(tmp_path, {"pyproject.toml": "[[", "s/verify.toml": '[[service]]\nname = "a"'})
    assert names(tmp_path, "s/verify.toml") == ["s/verify.toml"]


def test_two_files_never_share_a_name(tmp_path):
    write(tmp_path, dict.fromkeys(["p/s/test_a.py", "q/s/test_a.py", "q/s/test_b.py"], TEST))
    assert names(tmp_path, "p", "q") == ["p/s/test_a.py", "q/s/test_a.py", "test_b.py"]
    write(tmp_path, {"p/pytest.ini": "", "q/pytest.ini": "", "r/pytest.ini": "", "r/p/s/test_a.py": TEST})
    assert names(tmp_path, ".") == ["p/s/test_a.py", "q/s/test_a.py", "r/p/s/test_a.py", "s/test_b.py"]


def test_no_file_takes_the_name_of_a_bundled_one(tmp_path):
    write(tmp_path, {"pytest.ini": "", "adbgate/suites/test_sidebar.py": TEST})
    assert names(tmp_path, "adbgate/suites") == ["./adbgate/suites/test_sidebar.py"]


def test_only_a_link_that_leads_out_of_the_project_counts(tmp_path):
    write(tmp_path, {"p/pytest.ini": "", "p/s/test_a.py": TEST, "common/test_b.py": TEST})
    for link, target in {"p/alias": "p/s", "p/out": "common", "in": "p/s", "again": "p"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert names(tmp_path, "p") == names(tmp_path, "again") == ["out/test_b.py", "s/test_a.py"]
    assert names(tmp_path, "p/alias", "p/out") == names(tmp_path, "in", "again/out") == names(tmp_path, "p")


def test_an_id_leads_to_its_file_from_inside_and_above_the_project(tmp_path):
    write(tmp_path, {"p/pytest.ini": "", "p/s/test_a.py": TEST, "p/t/s/test_a.py": TEST, "p/u/x": ""})
    ways = {"p": "s", "p/u": "./../s", ".": "./p/s"}
    for cwd, way in ways.items():
        assert with_its_path("s/test_a.py::t[a::b]", tmp_path / cwd) == f"{way}/test_a.py::t[a::b]"
    assert with_its_path("s/test_a.py", tmp_path) == "s/test_a.py"
    assert with_its_path("test_a.py::t", tmp_path) == "test_a.py::t"
    with pytest.raises(Refused, match=r"of another project; name its file as p/s/test_a\.py"):
        with_its_path("s/test_a.py::t", tmp_path, may_change_project=False)
    write(tmp_path, {"q/pytest.ini": "", "q/s/test_a.py": TEST})
    with pytest.raises(Refused, match=r"name one of p/s/test_a\.py, q/s/test_a\.py"):
        with_its_path("s/test_a.py::t", tmp_path)

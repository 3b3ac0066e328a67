"""pytest's other ways to name a suite: `@FILE` and `--pyargs`."""

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.verifying.argument_files import expanded
from support.runs import ADBGATE, PYTEST, VERIFY, sampled

PACKAGE = {
    "pytest.ini": "[pytest]\npythonpath = src",
    "src/sidebar/__init__.py": "",
    "src/sidebar/conftest.py": "import pytest\n@pytest.fixture\ndef name(): return 'sidebar'",
    "src/sidebar/test_a.py": "def test_a(device, name): assert device.service(name)",
}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"a\n\nb\n", "@args:2: pytest takes an empty line for an argument"),
        (b"\xef\xbb\xbfa\n", "@args:1: save the file as UTF-8, without a byte order mark"),
        ("a".encode("utf-16"), "@args: is not UTF-8"),
        (b"@args", "@args names itself"),
        (b"@other", "@other: no such file"),
        (b"@.", "@.: is no regular file"),
    ],
)
def test_a_file_that_pytest_would_misread_is_refused(tmp_path, monkeypatch, content, why):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "args").write_bytes(content)
    with pytest.raises(Refused, match=why):
        list(expanded(["@args"]))


def test_lines_take_the_place_of_their_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outer").write_bytes(b"-k\r\n\r\n@inner\r\n")
    (tmp_path / "inner").write_bytes(b"a b")
    assert list(expanded(["x", "@outer", "y"])) == ["x", "-k", "", "a b", "y"]


@pytest.mark.usefixtures("older_pass")
def test_a_refused_run_replaces_the_reports_that_its_file_names(project):
    project.write({"args": "--report-dir=out\n\n"})
    project.verify("@args").refused("@args:2")
    assert project.reported("out") == "INCOMPLETE"


WAYS = {
    "a package with a bundled suite's name": (*VERIFY, "--pyargs", "sidebar"),
    "a test": (*PYTEST, "--pyargs", "sidebar.test_a::test_a"),
    "workers": (*PYTEST, "--pyargs", "sidebar", "-pxdist.plugin", "-n2"),
    "a file": (*VERIFY, "@args"),
}


@pytest.mark.parametrize("way", sampled(WAYS, "a file"))
def test_pyargs_names_the_suite_by_its_module(project, way):
    project.write(PACKAGE | {"args": "--pyargs\nsidebar\n--query-timeout=20\n"})
    project.run(*WAYS[way]).ends("PASS").shows("PASS  src/sidebar/test_a.py::test_a")
    suite = "src/sidebar/test_a.py" if way == "a test" else "src/sidebar"
    project.run(*ADBGATE, "gate", "reports/latest", f"--suite={suite}").ends("PASS")


@pytest.mark.exhaustive
def test_pyargs_may_stand_in_the_settings(project):
    project.write(PACKAGE | {"pytest.ini": "[pytest]\npythonpath = src\naddopts = --pyargs"})
    project.verify("sidebar.test_a").ends("PASS").shows("PASS  src/sidebar/test_a.py::test_a")

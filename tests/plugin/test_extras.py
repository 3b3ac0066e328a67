"""`record_property` and pytest-html's `extras`."""

from xml.etree import ElementTree

import pytest

from support.runs import ADBGATE, PYTEST, VERIFY, Project

HTML_PLUGINS = ("-ppytest_html.plugin", "-ppytest_html.fixtures")
TEST = """
    import pathlib, pytest
    from pytest_html import extras as make
    @pytest.fixture
    def late(record_property):
        yield
        record_property("late", pathlib.PurePosixPath("/a/b"))
    def test_a(device, extras, record_property, late):
        extras += [make.url("https://example.org/" + "7"), make.json({"a": 1}), make.png("aGk=")]
        extras += [make.text(b"\\xff", "log"), make.png("shot.png"), make.html("<b>x</b>")]
        record_property("boot_ms", 4000 + 321)
        assert device.service(NAME).registered
"""


@pytest.mark.parametrize(
    ("command", "service", "result"),
    [
        (VERIFY, "sidebar", "PASS"),
        (PYTEST, "nope", "FAIL"),
        ((*VERIFY, "-pxdist.plugin", "-n1"), "sidebar", "PASS"),
    ],
    ids=["verify", "pytest", "xdist"],
)
def test_they_reach_all_three_reports(project: Project, command, service, result):
    project.write({"test_a.py": TEST.replace("NAME", repr(service))})
    project.run(*command, *HTML_PLUGINS, "test_a.py", "--report-dir=out").ends(result)
    evidence = project.evidence("out")
    [check] = [check for check in evidence["checks"] if check["properties"]]
    assert (evidence["format_version"], check["id"]) == (3, "test_a.py::test_a")
    assert check["properties"] == [{"name": "boot_ms", "value": "4321"}, {"name": "late", "value": "/a/b"}]
    assert [(extra["format"], extra["content"]) for extra in check["extras"]] == [
        ("url", "https://example.org/7"),
        ("text", '{\n "a": 1\n}'),
        ("image", "aGk="),
        ("text", "\\xff"),
        ("url", "shot.png"),
        ("html", "<b>x</b>"),
    ]
    case = ElementTree.parse(project.path / "out/junit.xml").find(".//testcase[properties]")
    assert case.find("properties/property").attrib == {"name": "boot_ms", "value": "4321"}
    assert "https://example.org/7" in "".join(case.itertext())
    page = (project.path / "out/report.html").read_text(encoding="utf-8").split("</main>")[0]
    for shown in ('href="https://example.org/7"', "<code>4321</code>", 'src="data:image/png;base64,aGk="'):
        assert shown in page
    project.run(*ADBGATE, "gate", "out", "--suite=test_a.py").ends(result)

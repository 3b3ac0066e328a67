"""Doctests are checks: on each device, in each round, and at the gate."""

import pytest

from support.runs import ADBGATE, PYTEST, VERIFY, open_project, sampled

SUITE = {
    "pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md",
    "suite/helper.py": '''
        def twice(n):
            """
            >>> twice(2)
            4
            """
            return 2 * n
        def half(n):
            """
            >>> half(2)
            1
            """
            return n // 2
    ''',
    "suite/guide.md": '>>> getfixture("device").service("sidebar").registered\nTrue\n',
}
WITH_A_TEST = {"suite/test_a.py": "def test_a(device): device.shell('true')"}
WAYS = {
    "verify": (WITH_A_TEST, VERIFY),
    "doctests alone": ({}, VERIFY),
    "beside a spec": ({"suite/verify.toml": '[[service]]\nname = "sidebar"'}, PYTEST),
    "workers": (WITH_A_TEST, (*PYTEST, "-pxdist.plugin", "-n2")),
    "soak": (WITH_A_TEST, (*VERIFY, "--repeat=2")),
}


@pytest.mark.parametrize("way", sampled(WAYS, "soak"))
def test_doctests_pass_on_two_devices_and_gate_until_they_are_edited(tmp_path, way):
    more, command = WAYS[way]
    gate = (*ADBGATE, "gate", "reports/latest", "--suite=suite", "--devices=2")
    with open_project(tmp_path, {}, {}) as project:
        project.write(SUITE | more)
        project.run(*command, "suite", project.all_serials).ends("PASS")
        passed = [one["id"] for one in project.evidence()["checks"] if one["status"] == "PASS"]
        assert passed.count("suite/guide.md::guide.md") == passed.count("suite/helper.py::helper.twice") == 2
        project.run(*gate).ends("PASS")
        project.write({"suite/guide.md": ">>> 1\n2"})
        assert "has changed since the run: guide.md" in project.run(*gate).ends("INCOMPLETE").stdout


@pytest.mark.exhaustive
def test_a_failure_is_its_own_devices_and_says_why(tmp_path):
    with open_project(tmp_path, {}, {"services": {"sidebar": False}}) as project:
        project.write(SUITE)
        run = project.verify("suite/guide.md", project.all_serials).ends("FAIL")
        run.shows("      expected: True", "      seen:     False")
        results = [one for one in project.evidence()["checks"] if "guide" in one["id"]]
        assert [one["status"] for one in results] == ["PASS", "FAIL"]


@pytest.mark.exhaustive
def test_a_doctest_that_is_left_out_or_skipped_is_no_pass(project):
    project.write(SUITE | WITH_A_TEST)
    run = project.verify("suite/helper.py::helper.half", "suite/test_a.py").ends("INCOMPLETE")
    assert "helper.twice" in run.stdout
    project.write({"suite/guide.md": ">>> 1  # doctest: +SKIP\n2"})
    project.verify("suite").ends("INCOMPLETE").shows("SKIP  suite/guide.md::guide.md skipped")


@pytest.mark.exhaustive
def test_a_doctest_that_gets_the_device_needs_a_target(project):
    project.write(SUITE)
    project.pytest(env={"ANDROID_SERIAL": None}).refused("no device was named")
    assert project.pytest("-k", "twice", env={"ANDROID_SERIAL": None}).status == 0
    project.pytest().ends("PASS")

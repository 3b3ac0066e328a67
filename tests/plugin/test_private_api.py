"""The private names of pytest and pytest-xdist that the plugin rests on."""

import pytest

from pytest_adbgate import private_api
from support.runs import Project


@pytest.mark.xfail(strict=True)
def test_a_strict_xfail_is_known(request):
    """If the answer were False, this would pass, which a strict mark turns into a failure."""
    if private_api.is_strict_xfail(request.node):
        pytest.fail("as expected")


def test_a_fixtures_definitions_are_found(request, tmp_path):
    assert not private_api.is_strict_xfail(request.node)
    assert [each.argname for each in private_api.fixture_definitions(request.node, "tmp_path")] == [
        "tmp_path"
    ]


class TestARunIsForgotten:
    def test_its_output_and_instance_go(self, request):
        item = request.node
        item.add_report_section("call", "stdout", "old")
        private_api.forget_last_run(item)
        report = pytest.TestReport.from_item_and_call(item, pytest.CallInfo.from_call(lambda: None, "call"))
        assert report.sections == []
        assert item.instance is not self
        assert item.obj.__self__ is item.instance


TESTS = """
    import os, pytest
    @pytest.mark.parametrize("number", range(4))
    def test_a(device, record_property, number):
        device.shell("true")
        record_property("worker", os.environ["PYTEST_XDIST_WORKER"])
"""


def test_a_devices_checks_stay_on_one_worker_though_the_run_is_known_late(project: Project):
    """Without `sched` the load would be spread by item, and without `_split_scope` by file."""
    project.write({"test_a.py": TESTS, "test_b.py": TESTS})
    project.pytest("-pxdist.plugin", "-n2").ends("PASS")
    workers = [
        each["value"] for check in project.evidence()["checks"] for each in check.get("properties", [])
    ]
    assert (len(workers), len(set(workers))) == (8, 1)

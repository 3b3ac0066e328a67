"""The private names of pytest-xdist that the scheduler rests on."""

from runs import Project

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

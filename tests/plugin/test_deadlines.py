"""The default limit of a test does not cut a wait that the suite asks for."""

import pytest

SHORT_DEFAULT = (
    "import pytest_adbgate.deadlines as deadlines\ndeadlines.DEFAULT_SECONDS, deadlines.QUERY_TIMEOUTS = 1, 0"
)
TESTS = """
    import time
    def test_long(device): device.shell("sleep 1.5", timeout=30)
    def test_endless(device):
        while True: device.shell("true", timeout=30)
    def test_hangs_afterwards(device):
        device.shell("true", timeout=600)
        time.sleep(600)
"""


@pytest.mark.exhaustive
def test_only_the_wait_itself_is_spared(project):
    spec = '[[command]]\nrun = "sleep 1.5"\ntimeout = 30'
    project.write({"s/conftest.py": SHORT_DEFAULT, "s/test_a.py": TESTS, "s/verify.toml": spec})
    project.verify("s").ends("FAIL").shows(
        "PASS  command `sleep 1.5`", "FAIL  test_a.py::test_endless", "FAIL  test_a.py::test_hangs_afterwards"
    ).shows("PASS  test_a.py::test_long")


def test_a_limit_on_the_command_line_holds_for_a_table_too(project):
    project.write({"verify.toml": '[[service]]\nname = "gone"\nwithin = 600'})
    run = project.verify("verify.toml", "-ppytest_timeout", "--timeout=1").ends("FAIL")
    assert "Timeout" in run.stdout or "timed out after 1 s" in run.stdout, str(run)


def test_a_limit_on_the_function_only_is_not_its_teardown_s(project):
    conftest = """
        import pytest
        @pytest.hookimpl(wrapper=True)
        def pytest_timeout_set_timer(item, settings):
            if item.name == "test_a": print("limit", settings.timeout, file=open("limits", "a"))
            return (yield)
    """
    test = "import pytest\n@pytest.mark.timeout(77, func_only=True)\ndef test_a(device): device.shell('true')"
    project.write({"conftest.py": conftest, "test_a.py": test})
    project.verify("test_a.py", "-ppytest_timeout").ends("PASS")
    limits = [float(line.split()[1]) for line in (project.path / "limits").read_text().splitlines()]
    assert limits == [300, 77, 300]

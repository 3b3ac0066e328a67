import pytest

from support.runs import ADBGATE, open_project

LOCKED = {"adb_root": "refused"}
TESTS = """
    import pytest

    @pytest.fixture
    def locked(device):
        with device.expect_refusal(matches="production"):
            device.root()

    def test_locked(locked, device):
        with device.expect_refusal():
            device.remount()
        with device.expect_refusal(matches="Failed to set"):
            device.shell("setprop persist.a 1")
"""


@pytest.mark.exhaustive
def test_a_refusal_passes_live_at_the_gate_and_in_a_replay(tmp_path):
    with open_project(tmp_path, LOCKED) as project:
        project.write({"test_a.py": TESTS})
        run = project.verify("test_a.py", "--record=run.json").ends("PASS")
        assert 'root was refused: "adbd cannot run as root in production builds"' in run.checks[-1]
        project.run(*ADBGATE, "gate", "reports/latest", "--suite=test_a.py").ends("PASS")
        replay = project.verify("test_a.py", "--replay=run.json", env={"ANDROID_SERIAL": None})
        assert (replay.status, replay.checks[-1]) == (0, run.checks[-1])


@pytest.mark.exhaustive
def test_a_failure_says_what_was_done_and_shows_only_the_tests_own_lines(project):
    project.write({"test_a.py": TESTS})
    run = project.verify("test_a.py").ends("FAIL")
    assert "nothing was refused: root was done" in run.checks[-1]
    assert "contextlib" not in run.stdout


@pytest.mark.exhaustive
@pytest.mark.parametrize("step", ["other.root()", "other.shell('setprop persist.a 1')"])
def test_another_devices_refusal_is_none(tmp_path, step):
    test = f"""
        def test_both(devices):
            one, other = devices
            with one.expect_refusal():
                {step}
    """
    with open_project(tmp_path, LOCKED, LOCKED) as project:
        project.write({"test_a.py": test})
        project.verify("test_a.py", project.all_serials).ends("FAIL")


@pytest.mark.exhaustive
def test_a_block_that_a_fixture_holds_open_excuses_nothing(tmp_path):
    test = """
        import pytest

        @pytest.fixture
        def block(device):
            with device.expect_refusal():
                yield

        def test_root(block, device):
            device.root()
    """
    with open_project(tmp_path, LOCKED) as project:
        project.write({"test_a.py": test})
        project.verify("test_a.py").ends("FAIL")

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig


def test_a_plain_device_fails_and_the_missing_service_is_named(tmp_path):
    run = run_on_rig([*VERIFY, "appfunctions"], cwd=tmp_path)
    assert (run.returncode, run.last_line) == (1, "RESULT FAIL")
    assert "FAIL  service app_function not registered" in run.stdout
    assert "Traceback" not in run.stdout + run.stderr

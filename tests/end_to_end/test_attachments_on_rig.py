"""Attachments through the real adb server and adbd."""

import json

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig


def test_a_failure_of_the_five_checks_keeps_the_log(tmp_path):
    state = {
        "props": {"sys.boot_completed": "0"},
        "logs": [
            {"buffer": "main", "tag": "noisyd", "at": "{now-60}", "message": "calibration table is empty"}
        ],
    }
    run = run_on_rig([*VERIFY, "--report-dir=out", "--bugreport=on-failure"], state=state, cwd=tmp_path)
    assert run.last_line == "RESULT FAIL"
    evidence = json.loads((tmp_path / "out/evidence.json").read_text())
    [log] = evidence["checks"][0]["attachments"]
    assert "noisyd: calibration table is empty" in (tmp_path / "out" / log["path"]).read_text()
    assert evidence["checks"][0]["left_out"] == []
    # The rig has no bugreportz.
    assert evidence["devices"][0]["left_out"][0].startswith("the bugreport: expected the path of a zip")

"""`adbgate snapshot` and `adbgate init` through a real adb server and adbd."""

import sys
import tomllib

import pytest

from rig import run_on_rig

pytestmark = pytest.mark.rig

ADBGATE = [sys.executable, "-m", "adbgate_cli"]


def test_the_draft_holds_what_is_new_and_what_is_named(tmp_path):
    before = run_on_rig(
        [*ADBGATE, "snapshot", "s.json"], state={"services": {"sidebar": False}}, cwd=tmp_path
    )
    assert before.returncode == 0, before.stderr

    named = ["--package=com.android.sidebar", "--process=system_server", "--file=/proc/version"]
    run = run_on_rig([*ADBGATE, "init", "--snapshot=s.json", *named], cwd=tmp_path)

    assert run.returncode == 0, run.stderr
    assert "com.android.sidebar is drafted without 'privileged'" in run.stderr  # The rig has no dumpsys.
    drafted = tomllib.loads((tmp_path / "verify.toml").read_text())
    assert drafted.pop("process")[0]["name"] == "system_server"
    assert drafted == {
        "name": "verify",
        "service": [{"name": "sidebar", "descriptor": "android.os.ISidebar"}],
        "package": [{"name": "com.android.sidebar"}],
        "file": [{"path": "/proc/version", "mode": "0444"}],
    }

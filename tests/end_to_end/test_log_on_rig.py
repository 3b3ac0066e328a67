"""The log stream through the real adb server and adbd."""

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

OLD = {"buffer": "main", "priority": "I", "tag": "Sidebar", "pid": 7, "at": "{now-3000}"}
TESTS = """
import adbgate, pytest

def said(device, **keys):
    return [line.message for line in device.log("^panel", tag="Sidebar", **keys)]

def test_a_window_holds_only_what_came_after_its_mark(device):
    start = device.mark()
    device.shell("log -t Sidebar panel 1")
    assert (said(device), said(device, since=start)) == (["panel 0", "panel 1"], ["panel 1"])

def test_a_killed_stream_is_reopened(device):
    start = device.mark()
    device.shell("kill $(cat /data/local/tmp/follower); log -t Sidebar panel 2")
    assert said(device) == ["panel 0", "panel 1", "panel 2"]
    assert not device.log("never", since=start)

def test_a_clear_takes_nothing_that_was_seen(device):
    device.shell("logcat -c")
    assert len(said(device)) == 3

def test_a_stopped_stream_and_a_clear_prove_nothing(device):
    device.shell("log before")
    start = device.mark()
    device.shell("kill -STOP $(cat /data/local/tmp/follower); log -t Sidebar panel 3; logcat -c")
    assert not said(device, since=start)
"""


@pytest.mark.parametrize("statistics", ["true", "false"])
def test_the_stream_follows_and_knows_its_gaps(tmp_path, statistics):
    (tmp_path / "test_a.py").write_text(TESTS)
    state = {
        "props": {"logd.statistics": statistics},
        "logs": [OLD | {"message": "noise", "repeat": 20_000}, OLD | {"message": "panel 0"}],
        "before": {"logcat": 'case "$*" in *" -B") echo $$ >/data/local/tmp/follower;; esac'},
    }
    run = run_on_rig([*VERIFY, "test_a.py"], state=state, cwd=tmp_path)
    statuses = [line[:4] for line in run.stdout.splitlines() if line[6:].startswith("test_a.py::")]
    assert (statuses, run.last_line) == (["PASS", "PASS", "PASS", "SKIP"], "RESULT INCOMPLETE"), run.stdout

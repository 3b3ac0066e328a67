import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

SCRIPT = """
gate() { "$0" -P -m adbgate_cli gate "$@" | tail -n 1; }
"$0" "$@" --serial="$RIG_SERIALS" --report-dir=all | tail -n 2
gate all --devices=20
last=${RIG_SERIALS##*,}
adb disconnect "$last" >/dev/null
"$0" "$@" --serial="$RIG_SERIALS" --report-dir=lost | tail -n 2
gate lost --devices=20
adb connect "$last" >/dev/null
"$0" "$@" --serial="$last" --wait=30 --report-dir=again | tail -n 1
gate again again --devices=2
gate lost again --devices=20
"""


def test_twenty_devices_pass_and_a_lost_one_can_be_made_good(tmp_path):
    run = run_on_rig(["sh", "-c", SCRIPT, *VERIFY], devices=20, cwd=tmp_path, timeout=180)
    assert run.stdout.splitlines() == [
        "SUMMARY PASS=100 FAIL=0 SKIP=0",
        "RESULT PASS",
        "RESULT PASS",
        "SUMMARY PASS=95 FAIL=1 SKIP=5",
        "RESULT FAIL",
        "RESULT FAIL",
        "RESULT PASS",
        "RESULT INCOMPLETE",
        "RESULT PASS",
    ], run.stderr

"""Specs against the real adb server, adbd, shell and toybox."""

import hashlib
import json

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

ODD = "/data/local/tmp/a'b $(echo hacked)"
JAR = "/system/framework/services.jar"
STATE = {
    "props": {"persist.sidebar.enabled": "true", "odd": "$(reboot)", "vendor.mode": "fast"},
    "files": {JAR: "new", ODD: "odd"},
    "packages": {"com.android.off": {"enabled": False}},
}
TABLES = [
    ("PASS", "service", {"name": "sidebar", "descriptor": "android.os.ISidebar"}),
    ("FAIL", "service", {"name": "sidebar2"}),
    ("PASS", "package", {"name": "com.android.sidebar"}),
    ("FAIL", "package", {"name": "com.android.off"}),
    ("FAIL", "package", {"name": "com.android.off", "absent": True}),
    ("PASS", "property", {"name": "persist.sidebar.enabled", "equals": "true"}),
    ("PASS", "property", {"name": "odd", "equals": "$(reboot)", "within": 1}),
    ("FAIL", "property", {"name": "odd", "matches": "^true$"}),
    ("PASS", "property", {"name": "unset", "absent": True}),
    ("SKIP", "property", {"name": "vendor.mode", "absent": True}),
    ("PASS", "service", {"name": "old_sidebar", "absent": True}),
    ("SKIP", "process", {"name": "logd", "enforcing": True}),
    ("FAIL", "process", {"name": "infinity"}),
    ("PASS", "process", {"name": "old_sidebard", "absent": True}),
    ("PASS", "process", {"name": "logd", "user": "root"}),
    ("FAIL", "process", {"name": "logd", "user": "system"}),
    ("FAIL", "process", {"name": "$(true)logd"}),
    ("PASS", "file", {"path": JAR, "same_as": "new.jar", "mode": "0644"}),
    ("FAIL", "file", {"path": JAR, "same_as": "old.jar"}),
    ("PASS", "file", {"path": ODD, "sha256": hashlib.sha256(b"odd").hexdigest()}),
    ("FAIL", "file", {"path": ODD, "absent": True}),
    ("SKIP", "file", {"path": JAR, "label": "system_file"}),
    ("PASS", "file", {"path": "/system/none", "absent": True}),
    ("PASS", "selinux", {"mode": "enforcing"}),
    ("FAIL", "selinux", {"mode": "permissive"}),
    ("PASS", "command", {"run": ["echo", "$(reboot)", "a'b"], "stdout_equals": "$(reboot) a'b"}),
    ("PASS", "command", {"run": "cat; exit 7", "exit_code": 7}),
    ("FAIL", "command", {"run": "cmd sidebar status", "stdout_matches": "ready"}),
    ("PASS", "denials", {"domains": ["sidebar_app"]}),
    ("PASS", "file", {"path": "/sys", "absent": True}),
    ("SKIP", "stability", {}),
]


def test_each_kind_gives_the_right_verdict(tmp_path):
    rows = [[f"[[{kind}]]", *(f"{k} = {json.dumps(v)}" for k, v in keys.items())] for _, kind, keys in TABLES]
    (tmp_path / "v.toml").write_text("\n".join(line for row in rows for line in row))
    (tmp_path / "new.jar").write_text("new")
    (tmp_path / "old.jar").write_text("old")
    run = run_on_rig([*VERIFY, "v.toml", "--report-dir=out"], state=STATE, cwd=tmp_path)
    checks = json.loads((tmp_path / "out/evidence.json").read_text())["checks"]
    assert [check["status"] for check in checks[3:]] == [status for status, _, _ in TABLES], run.stdout

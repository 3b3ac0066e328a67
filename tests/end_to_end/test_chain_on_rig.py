"""The questions of a deployment and its chain, through the real adb server and adbd."""

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

PLAIN, UPDATED = (f"/system/app/com.android.{name}/base.apk" for name in ("sidebar", "stock1"))
APEX = "/system/apex/media.apex"
APEXES = f"""<apex-info-list><apex-info moduleName="media" modulePath="/data/apex/active/media.apex"
preinstalledModulePath="{APEX}" versionCode="2" isFactory="false" isActive="true"/></apex-info-list>"""
TESTS = f"""
import hashlib

from adbgate.android.properties import PROPERTIES
from adbgate_cli.tree.deploy.product import BuiltProduct
from adbgate_cli.tree.device_links import same_file

def test_a(device):
    digest = hashlib.sha256(b"built").hexdigest()
    found = [same_file(path, digest, device.probe).status.name for path in {[PLAIN, UPDATED, APEX]}]
    assert found == ["PASS", "SKIP", "SKIP"]
    properties = device.probe.ask(PROPERTIES).values
    for name, takes_it in (("mine", True), ("other", False)):
        assert (BuiltProduct({{"ro.product.name": name}}, []).mismatch(properties) is None) == takes_it
"""


def test_updates_and_the_product_are_seen(tmp_path):
    (tmp_path / "test_a.py").write_text(TESTS)
    state = {
        "props": {"ro.product.name": "mine"},
        "packages": {"com.android.stock1": {"updated": True}},
        "files": dict.fromkeys([PLAIN, UPDATED, APEX], "built") | {"/apex/apex-info-list.xml": APEXES},
    }
    run = run_on_rig([*VERIFY, "test_a.py"], state=state, cwd=tmp_path)
    assert (run.returncode, run.last_line) == (0, "RESULT PASS"), run

import hashlib
from functools import partial

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate_cli.tree.device_links import same_file
from support.fakes import BREAKAGES

APK, APEX = "/system/priv-app/com.example.panel/base.apk", "/system/apex/com.example.media.apex"
QUERIES = {APK: "^dumpsys package", APEX: "apex-info-list"}


def device(*, updated):
    return {
        "files": {path: {"content": "built"} for path in QUERIES},
        "packages": {"com.example.panel": {"shadowed": updated}, "com.example.other": {"shadowed": True}},
        "apexes": {"com.example.media": {"updated_to": 9} if updated else {}},
    }


def link(path):
    return partial(same_file, path, hashlib.sha256(b"built").hexdigest())


@pytest.mark.parametrize("path", QUERIES)
def test_a_file_with_an_update_in_its_place_proves_nothing(serve, path):
    assert serve(device(updated=False)).judge(link(path)).status is Status.PASS
    result = serve(device(updated=True)).judge(link(path))
    assert (result.status, result.cause) == (Status.SKIP, Cause.NO_CHAIN)
    assert "`adb uninstall com.example." in result.message


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_look_at_a_kept_file_is_no_pass(serve, how):
    bench = serve(device(updated=False))
    bench.break_query("sha256sum", how)
    assert bench.judge(partial(link(APK), pushed=False)).cause is BREAKAGES[how]


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("path", QUERIES)
def test_a_broken_look_for_an_update_is_no_pass(serve, path, how):
    bench = serve(device(updated=False))
    bench.break_query(QUERIES[path], how)
    assert bench.judge(link(path)).cause is BREAKAGES[how]

import pytest

from adbgate.spec.kinds.mount import MountCheck
from support.fakes import BREAKAGES

PROFILE = {
    "mounts": [
        {"path": "/vendor", "type": "erofs"},
        {"path": "/vendor/hidden"},
        {"path": "/vendor", "type": "overlay", "options": ["rw"]},
        {"path": "/mnt/a b", "options": ["rw", "nosuid", "mode=755"]},
    ],
    "files": {"/link": {"link": "/mnt/a b"}},
}


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [
        ({"path": "/mnt/a b/", "options": ["nosuid", "mode=755"]}, "PASS", "mounted as ext4"),
        ({"path": "/link"}, "PASS", "mounted"),
        ({"path": "/link", "absent": True}, "FAIL", "should be absent"),
        ({"path": "/link", "options": ["ro"]}, "FAIL", 'lacks "ro"'),
        ({"path": "/vendor", "type": "erofs"}, "FAIL", 'has type "overlay"'),
        ({"path": "/vendor/hidden"}, "FAIL", "not mounted"),
        ({"path": "/mnt", "absent": True}, "PASS", "as expected"),
        ({"path": "/typo", "absent": True}, "SKIP", "no such path"),
    ],
)
def test_verdicts(serve, table, status, words):
    line = serve(PROFILE).check(MountCheck, **table)
    assert (line.status, words in line.message) == (status, True), line


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve(PROFILE)
    bench.break_query("mountinfo", how)
    line = bench.check(MountCheck, path="/vendor", absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)

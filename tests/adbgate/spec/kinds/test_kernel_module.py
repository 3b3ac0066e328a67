import pytest

from adbgate.spec.kinds.kernel_module import KernelModuleCheck
from support.fakes import BREAKAGES

MODULES = {"a-b": "loaded", "loop": "built_in", "slow": "loading", "idle": "not_loaded"}


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [
        ({"name": "a-b"}, "PASS", "loaded"),
        ({"name": "a_b", "built_in": True}, "FAIL", "is loaded, expected built in"),
        ({"name": "loop"}, "PASS", "built in"),
        ({"name": "loop", "built_in": False}, "FAIL", "is built in, expected loaded"),
        ({"name": "loop", "absent": True}, "FAIL", "should be absent"),
        ({"name": "slow"}, "FAIL", "is loading"),
        ({"name": "idle"}, "FAIL", "not loaded"),
        ({"name": "idle", "absent": True}, "PASS", "as expected"),
        ({"name": "other"}, "SKIP", "may be built in"),
        ({"name": "other", "absent": True}, "SKIP", "may be built in"),
        ({"name": "other", "absent": True, "built_in": False}, "PASS", "as expected"),
    ],
)
def test_verdicts(serve, table, status, words):
    bench = serve({"kernel_modules": MODULES})
    bench.fake.root = True
    line = bench.check(KernelModuleCheck, **table)
    assert (line.status, words in line.message) == (status, True), line


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("/proc/modules", how)
    line = bench.check(KernelModuleCheck, name="a", built_in=False, absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)

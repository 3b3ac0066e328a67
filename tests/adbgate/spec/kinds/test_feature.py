import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.feature import FeatureCheck
from support.fakes import BREAKAGES

WIFI, VULKAN = "android.hardware.wifi", "android.hardware.vulkan.level"


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({"name": WIFI}, "PASS", "declared"),
        ({"name": VULKAN, "version": 1}, "PASS", "declared, version 1"),
        ({"name": VULKAN, "version": 0}, "FAIL", "has version 1, expected 0"),
        ({"name": "android.hardware"}, "FAIL", "not declared"),
        ({"name": f"{WIFI}.aware", "absent": True}, "PASS", "not declared, as expected"),
        ({"name": WIFI, "absent": True}, "FAIL", "declared, but should be absent"),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve().check(FeatureCheck, **table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^pm list features", how)
    line = bench.check(FeatureCheck, name="gone", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize("name", [f"feature:{WIFI}", f"{VULKAN}=1", "reqGlEsVersion"])
def test_a_pasted_row_is_refused_since_it_would_always_be_absent(name):
    with pytest.raises(ValidationError):
        FeatureCheck(name=name, absent=True)

import pytest
from pydantic import ValidationError

from adbgate.android.settings import device_config
from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.device_config import DeviceConfigCheck
from support.fakes import BREAKAGES

WIDTH = {"namespace": "sidebar", "name": "width"}
PROFILE = {"device_config": {"sidebar": {"width": "320", "a'b": "quoted"}}}


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({"equals": "320"}, Status.PASS, '= "320"'),
        ({"equals": "32"}, Status.FAIL, '= "320", expected "32"'),
        ({"name": "a'b", "matches": "^q"}, Status.PASS, '= "quoted"'),
        ({"namespace": "$(reboot)", "matches": "."}, Status.FAIL, "not set"),
        ({"name": "height", "absent": True}, Status.PASS, "not set, as expected"),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve(PROFILE).check(DeviceConfigCheck, **WIDTH | table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_is_not_absence(serve, how, cause):
    bench = serve()
    bench.break_query("^device_config", how)
    line = bench.check(DeviceConfigCheck, **WIDTH, absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


def test_a_missing_service_is_not_absence(serve):
    line = serve({"services": {"device_config": False}}).check(DeviceConfigCheck, **WIDTH, absent=True)
    assert (line.status, line.cause) == (Status.FAIL, Cause.QUERY_FAILED)


@pytest.mark.parametrize("table", [{}, {"equals": "null"}, {"equals": "1", "namespace": "-h"}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        DeviceConfigCheck.model_validate(WIDTH | table)


def test_the_python_call(serve):
    probe = serve(PROFILE).probe()
    assert device_config(probe, "sidebar", "width") == "320"
    assert device_config(probe, "sidebar", "widht") is None
    assert "width" in "".join(probe.evidence.likely_causes[0](probe))

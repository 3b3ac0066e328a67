import pytest
from pydantic import ValidationError

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.memory import MemoryCheck
from support.fakes import BREAKAGES

LOGD = {"process": "logd", "max_pss_mb": 2}


@pytest.mark.parametrize(
    ("profile", "status", "message"),
    [
        ({"pss_kb": {"logd": 2048}}, Status.PASS, "is 2.0 MB (2048 kB) of PSS, within 2 MB"),
        ({"pss_kb": {"logd": 2049}}, Status.FAIL, "is 2.0 MB (2049 kB) of PSS, over 2 MB"),
        ({"processes": {"logd": False}}, Status.FAIL, "not running"),
        (
            {"services": {"meminfo": False}},
            Status.FAIL,
            "query failed: expected one TOTAL PSS, got 0; exit status 0: Can't find service: meminfo",
        ),
    ],
)
def test_verdicts(serve, profile, status, message):
    line = serve(profile).check(MemoryCheck, **LOGD)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^dumpsys meminfo", how)
    line = bench.check(MemoryCheck, **LOGD)
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize(
    ("stdout", "cause"),
    [
        ("No process found for: 212\n", Cause.UNOBSERVABLE),
        ("Permission Denial: can't dump meminfo\n", Cause.UNOBSERVABLE),
        ("TOTAL PSS: 0\n", Cause.UNOBSERVABLE),
        ("TOTAL PSS: 1", Cause.QUERY_FAILED),
        ("TOTAL PSS: 1,000,000\n", Cause.QUERY_FAILED),
        ("TOTAL PSS: 1\nTOTAL PSS: 9999\n", Cause.QUERY_FAILED),
        ("TOTAL PSS: 1\n*** SERVICE 'meminfo' DUMP TIMEOUT (10000ms) EXPIRED ***\n", Cause.QUERY_FAILED),
    ],
)
def test_status_0_is_not_enough(clock, serve, stdout, cause):
    bench = serve()
    bench.add_fault(command="^dumpsys meminfo", kind="error", status=0, stdout=stdout, stderr="")
    assert bench.check(MemoryCheck, **LOGD).cause is cause


@pytest.mark.parametrize(
    "table",
    [{"process": "a"}, LOGD | {"process": "/bin/a"}, LOGD | {"max_pss_mb": 0}, LOGD | {"absent": True}],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        MemoryCheck.model_validate(table)


@pytest.mark.parametrize(("pss", "status"), [(2048, Status.PASS), (2049, Status.FAIL)])
def test_a_process_that_meminfo_finds_late_is_measured(clock, serve, pss, status):
    bench = serve({"pss_kb": {"logd": pss}})
    unknown = "No process found for: 212\n"
    bench.add_fault(command="^dumpsys meminfo", kind="error", times=2, status=0, stdout=unknown, stderr="")
    line = bench.check(MemoryCheck, **LOGD)
    assert (line.status, f"({pss} kB)" in line.message) == (status, True)

import pytest
from pydantic import ValidationError

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.flag import FlagCheck
from support.fakes import BREAKAGES

PROFILE = {"flags": {"a.on": {}, "a.staged": {"enabled": False, "staged": True}}}
ROW = "a.on enabled - default read-write system\n"


@pytest.mark.parametrize(
    ("name", "table", "status", "message"),
    [
        ("a.on", {"enabled": True}, Status.PASS, "enabled"),
        ("a.on", {"enabled": False}, Status.FAIL, "enabled, expected disabled"),
        ("a.on", {"absent": True}, Status.FAIL, "defined, but should be absent"),
        ("a.staged", {"enabled": True}, Status.FAIL, "disabled (enabled after a reboot), expected enabled"),
        ("a.o", {"enabled": False}, Status.FAIL, "not defined"),
        ("a.o", {"enabled": False, "default": False}, Status.PASS, "not defined (assuming disabled)"),
        ("a.on", {"enabled": False, "default": False}, Status.FAIL, "enabled, expected disabled"),
        ("a.o", {"absent": True}, Status.PASS, "not defined, as expected"),
    ],
)
def test_verdicts(serve, name, table, status, message):
    line = serve(PROFILE).check(FlagCheck, name=name, **table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_is_not_absence(serve, how, cause):
    bench = serve()
    bench.break_query("^aflags", how)
    line = bench.check(FlagCheck, name="a.b", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


@pytest.mark.parametrize(("aflags", "why"), [("absent", "has no aflags"), ("root_only", "adb root")])
def test_a_device_that_cannot_list_flags_is_a_skip(serve, aflags, why):
    line = serve({"aflags": aflags}).check(FlagCheck, name="a.b", absent=True)
    assert line.status is Status.SKIP
    assert why in line.message


@pytest.mark.parametrize(
    ("stdout", "cause"),
    [
        ("Error: storage is missing\n", Cause.QUERY_FAILED),
        ("\n", Cause.QUERY_FAILED),
        (ROW[:-2], Cause.QUERY_FAILED),
        ("Error: must be root\n", Cause.UNOBSERVABLE),
        (ROW + ROW.replace("enabled", "disabled"), Cause.UNOBSERVABLE),
    ],
)
def test_status_0_is_not_enough(serve, stdout, cause):
    bench = serve()
    bench.add_fault(command="^aflags", kind="error", status=0, stdout=stdout, stderr="")
    assert bench.check(FlagCheck, name="a.on", enabled=True).cause is cause


@pytest.mark.parametrize("table", [{}, {"name": "bare", "enabled": True}, {"enabled": False, "absent": True}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        FlagCheck.model_validate({"name": "a.b"} | table)


@pytest.mark.parametrize(
    ("row", "table", "status"),
    [
        ("a.b enabled  - server read-only  system", {"enabled": True}, "SKIP"),
        ("a.b disabled - server read-only  system", {"enabled": False}, "SKIP"),
        ("a.b enabled  - server read-only  system", {"absent": True}, "FAIL"),
        ("a.b enabled  - server read-write system", {"enabled": True}, "PASS"),
        ("a   b true  server  read-only system", {"enabled": True}, "SKIP"),
        ("a   b true  default read-only system", {"enabled": True}, "PASS"),
        ("a   b false default read-write ", {"enabled": True}, "FAIL"),
        ("a   b false default read-write ", {"absent": True}, "FAIL"),
        ("a enabled false default read-write system", {"name": "a.enabled", "enabled": False}, "PASS"),
        ("Error: Permission denied (os error 13)", {"absent": True}, "SKIP"),
    ],
)
def test_the_rows_of_each_release(serve, row, table, status):
    bench = serve({"commands": [{"run": "aflags list", "stdout": f"{row}\n\n"}]})
    assert bench.check(FlagCheck, **{"name": "a.b"} | table).status == status


@pytest.mark.parametrize("android", [15, "15 QPR1"])
def test_from_15_the_list_takes_root(serve, android):
    bench = serve(PROFILE | {"android": android})
    assert "adb root" in bench.check(FlagCheck, name="a.on", enabled=True).message
    bench.fake.root = True
    assert bench.check(FlagCheck, name="a.on", enabled=True).status is Status.PASS


@pytest.mark.parametrize("android", [12, 17])
def test_the_profiles_own_key_beats_its_release(serve, android):
    bench = serve(PROFILE | {"android": android, "aflags": "open"})
    assert bench.check(FlagCheck, name="a.on", enabled=True).status is Status.PASS

import pytest
from pydantic import ValidationError

from adbgate.android.selinux import SELinux, selinux
from adbgate.model.record import Status
from adbgate.spec.kinds.selinux import SELinuxCheck
from support.fakes import BREAKAGES


@pytest.mark.parametrize(
    ("mode", "status", "message"),
    [
        ("Enforcing", Status.PASS, "enforcing"),
        ("Permissive", Status.FAIL, 'has mode "permissive", expected "enforcing"'),
        ("Disabled", Status.FAIL, 'has mode "disabled", expected "enforcing"'),
    ],
)
def test_the_mode_is_compared(serve, mode, status, message):
    bench = serve({"selinux": mode})
    line = bench.check(SELinuxCheck, mode="enforcing")
    assert (line.status, line.message) == (status, message)
    assert selinux(bench.probe()) == SELinux(mode.lower())
    assert selinux(bench.probe()).enforcing is (status is Status.PASS)


def test_a_mode_that_may_not_be_read_is_skip(serve):
    stderr = "getenforce: Couldn't get enforcing status: Permission denied\n"
    bench = serve({"commands": [{"run": "getenforce", "stderr": stderr, "status": 1}]})
    assert bench.check(SELinuxCheck, mode="enforcing").status is Status.SKIP


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_fails(serve, how):
    bench = serve()
    bench.break_query("getenforce", how)
    line = bench.check(SELinuxCheck, mode="enforcing")
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


@pytest.mark.parametrize("table", [{}, {"mode": "on"}, {"mode": "enforcing", "absent": True}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        SELinuxCheck.model_validate(table)

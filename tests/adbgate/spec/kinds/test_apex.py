import pytest

from adbgate.model.record import Status
from adbgate.spec.kinds.apex import ApexCheck
from support.fakes import BREAKAGES

ART = "com.android.art"
STALE = f'is an update, expected the factory copy: it runs from "/data/apex/active/{ART}@3.apex"'


@pytest.mark.parametrize(
    ("apex", "table", "status", "message"),
    [
        ({}, {"version": 1, "factory": True}, "PASS", "active, version 1, the factory copy"),
        ({"updated_to": 3}, {"factory": False}, "PASS", "active, version 3, an update"),
        ({"updated_to": 3}, {"version": 1}, "FAIL", "has version 3, expected 1"),
        ({"updated_to": 3}, {"version": 1, "factory": True}, "FAIL", STALE),
        ({"active": False}, {}, "FAIL", "is installed but not active"),
        ({"active": False}, {"absent": True}, "FAIL", "installed but not active, but should be absent"),
        (False, {}, "FAIL", "not installed"),
        (False, {"absent": True}, "PASS", "not installed, as expected"),
    ],
)
def test_verdicts(serve, apex, table, status, message):
    line = serve({"apexes": {ART: apex}}).check(ApexCheck, name=ART, **table)
    assert (line.status, line.message) == (status, message)


def test_a_hidden_list_is_skip_and_names_root(serve):
    bench = serve({"apex_list_needs_root": True})
    line = bench.check(ApexCheck, name="gone", absent=True)
    assert (line.status, line.message.endswith("use adb root")) == (Status.SKIP, True)
    bench.fake.root = True
    assert bench.check(ApexCheck, name="gone", absent=True).status is Status.PASS


def test_a_package_name_proves_no_absence(serve):
    line = serve().check(ApexCheck, name="com.google.android.art", absent=True)
    assert (line.status, line.message.endswith(f"listed as {ART}; use that name")) == (Status.SKIP, True)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^cat /apex", how)
    line = bench.check(ApexCheck, name="gone", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)

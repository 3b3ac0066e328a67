import pytest

from adbgate.model.cause import Cause
from adbgate.spec.kinds.process import ProcessCheck
from adbgate.spec.kinds.property import PropertyCheck

pytestmark = pytest.mark.usefixtures("clock")

MODE = {"name": "debug.mode", "equals": "1"}


def test_a_thing_that_an_earlier_table_found_is_not_n_a(serve):
    bench = serve({"processes": {"sidebard": 611}})
    assert bench.check(ProcessCheck, name="sidebard").status == "PASS"
    bench.fake.root = True
    bench.device().shell("kill 611")
    line = bench.check(ProcessCheck, name="sidebard", if_missing="n/a")
    assert (line.status, line.cause) == ("SKIP", Cause.IN_DOUBT)
    assert bench.check(ProcessCheck, name="other", if_missing="n/a").status == "N/A"


def test_a_thing_that_an_earlier_attempt_found_is_not_n_a(serve):
    bench = serve({"properties": {"debug.mode": "0"}})
    attempts = []

    def unset_before_the_second(command):
        attempts.extend([command] if command == "getprop" else [])
        if len(attempts) == 2 and command == "getprop":
            bench.device().shell("setprop debug.mode ''")

    bench.transport.before_send = unset_before_the_second
    line = bench.check(PropertyCheck, **MODE, if_missing="n/a", within=2)
    assert (line.status, line.cause) == ("SKIP", Cause.IN_DOUBT)


@pytest.mark.parametrize("table", [{"name": "debug.mode", "absent": True}, MODE | {"default": "1"}])
def test_a_table_that_passed_without_the_thing_has_not_found_it(serve, table):
    bench = serve()
    assert bench.check(PropertyCheck, **table).status == "PASS"
    assert bench.check(PropertyCheck, **MODE, if_missing="n/a").status == "N/A"

"""`within` on a check that passes when its window holds nothing."""

import pytest

from adbgate._util.clock import steady_time
from adbgate.model.record import Waiver
from adbgate.spec.kinds.denials import DenialsCheck
from adbgate.spec.kinds.log import LogCheck
from adbgate.spec.kinds.stability import StabilityCheck
from support.log_records import DENIAL, line

pytestmark = pytest.mark.usefixtures("clock")

ANR = line("[0,77,app,1,Input dispatching timed out]", buffer="events", tag="am_anr")
ABSENT = {"matches": "lost", "absent": True}
each_kind = pytest.mark.parametrize(
    ("kind", "table", "record"),
    [
        (LogCheck, ABSENT, line("lost")),
        (DenialsCheck, {"domains": ["sidebar_app"]}, line(DENIAL)),
        (StabilityCheck, {"sources": ["anr"]}, ANR),
    ],
)


@each_kind
def test_a_quiet_device_passes_only_after_the_whole_time(serve, kind, table, record):
    bench, began = serve(), steady_time()
    result = bench.check(kind, within=20, **table)
    assert (result.status, result.message.endswith("after a watch of 20 s")) == ("PASS", True)
    assert steady_time() - began >= 20


@each_kind
def test_the_watch_ends_with_the_first_fault(serve, kind, table, record):
    bench, began = serve(), steady_time()
    bench.fake.schedule(3, lambda: bench.fake.log(record))
    assert bench.check(kind, within=3600, **table).status == "FAIL"
    assert steady_time() - began < 600


def test_a_fault_during_a_slow_last_attempt_is_seen(serve, clock):
    bench, slowed = serve(), []

    def be_slow_once(command):
        if command == "getprop" and not slowed:
            slowed.append(command)
            clock.skip(30)
            bench.fake.log(line("lost"))

    bench.transport.before_send = be_slow_once
    assert bench.check(LogCheck, within=20, **ABSENT).status == "FAIL"


def test_a_query_that_fails_for_a_time_does_not_end_the_watch(serve):
    bench = serve({"faults": [{"command": "^cat /proc/stat", "kind": "drop", "times": 1}]})
    assert bench.check(LogCheck, within=5, **ABSENT).status == "PASS"


def test_a_reboot_during_the_watch_fails_it(serve):
    bench = serve()
    bench.fake.schedule(2, bench.fake.reboot)
    assert bench.check(LogCheck, within=5, **ABSENT).status == "FAIL"


def test_a_known_fault_does_not_end_the_watch(serve):
    bench = serve()
    known = Waiver(
        id="w",
        reason="r",
        expires="2999-01-01",
        known_failure="check",
        fails_with="app: ANR",
        from_option=False,
    )
    bench.session.waivers.add([known])
    bench.fake.log(ANR)
    assert bench.check(StabilityCheck, sources=["anr"]).status == "KNOWN"
    other = line("[0,78,other,1,Broadcast timed out]", buffer="events", tag="am_anr")
    bench.fake.schedule(15, lambda: bench.fake.log(other))
    assert bench.check(StabilityCheck, sources=["anr"], within=20).status == "FAIL"


def test_an_earlier_releases_recording_holds_no_watch(serve):
    bench = serve()
    bench.transport.replays_earlier_release = True
    result = bench.check(LogCheck, within=20, **ABSENT)
    assert (result.status, result.notes) == ("PASS", ["the recording does not show a watch of 20 s"])
    assert bench.fake.commands.count("getprop") == 1

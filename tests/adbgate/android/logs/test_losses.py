import time

import pytest

from adbgate.android.logs.logd import Counts, LogdStart, Size
from adbgate.android.logs.losses import earlier_loss
from adbgate.model.errors import Unobservable
from adbgate.timestamps import SECOND
from support.log_records import DENIAL, WITH_STATISTICS, WITHOUT_STATISTICS, flood, line
from support.runs import wait_until

BOTH = pytest.mark.parametrize("release", [WITH_STATISTICS, WITHOUT_STATISTICS], ids=["counted", "uncounted"])
SMALL = {"log_buffer_kib": 64}
LOSSES = {
    "clear": lambda fake: fake.logd.clear(["main"]),
    "clear and more": lambda fake: (fake.logd.clear(["main"]), fake.log(line("later"))),
    "wrap": lambda fake: fake.log(flood()),
    "restart": lambda fake: fake.restart_logd(),
}


@BOTH
@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_a_loss_before_the_run_spoils_only_the_window_of_the_boot(serve, release, lose):
    bench = serve(release | SMALL)
    bench.fake.log(line("forbidden"))
    lose(bench.fake)
    device = bench.device()
    with pytest.raises(Unobservable, match=r'lost records before the run.*since = "run".*allow_gaps'):
        device.log("forbidden")
    assert device.log("forbidden", since="run") == []
    assert device.log("forbidden", allow_gaps=True) == []
    assert device.probe.evidence.caveats[0].startswith("with allow_gaps, though ")


@BOTH
@pytest.mark.parametrize(("since", "whole"), [(-5, True), (-50, False)])
def test_a_buffer_that_reaches_back_past_since_is_whole(serve, release, since, whole):
    bench = serve(release | SMALL, since=str(int(time.time()) + since))
    bench.fake.log(flood().model_copy(update={"at": "now-20"}))
    device = bench.device()
    device.log("forbidden", allow_gaps=True)
    assert (not device.probe.evidence.caveats) == whole


@BOTH
@pytest.mark.parametrize("lose", ["clear", "wrap"])
def test_a_reader_that_was_behind_is_noticed_and_the_next_window_is_whole(serve, release, lose):
    bench = serve(release | SMALL)
    device = bench.device()
    start = device.mark()
    bench.fake.logd.stall_readers(True)
    bench.fake.log(line("forbidden"))
    LOSSES[lose](bench.fake)
    bench.fake.logd.stall_readers(False)
    with pytest.raises(Unobservable, match="main lost records during the run"):
        device.log("forbidden", since=start)
    later = device.mark()
    bench.fake.log(line("harmless"))
    assert device.log("forbidden", since=later) == []


@pytest.mark.parametrize("lose", ["clear", "wrap"])
def test_statistics_prove_that_a_reader_which_kept_up_lost_nothing(serve, lose):
    bench = serve(SMALL)
    device = bench.device()
    device.mark()
    for _ in range(2):
        bench.fake.log(line("harmless"))
        LOSSES[lose](bench.fake)
        assert device.log("forbidden") == []


def test_a_record_that_leaves_while_logd_is_surveyed_does_not_void_its_statistics(serve):
    bench = serve(SMALL)
    device = bench.device()
    device.mark()
    bench.fake.log(flood())
    bench.add_fault(kind="crash", command="^logcat -g", times=1, logs=[line("harmless " * 100)])
    assert device.log("forbidden") == []


def test_without_statistics_a_slow_wrap_is_no_loss(serve, clock, monkeypatch):
    bench = serve(WITHOUT_STATISTICS | SMALL)
    device = bench.device()
    start = device.mark()
    arrivals = []
    monkeypatch.setattr("adbgate.adb.spool.steady_time", lambda: arrivals.append(1) or clock.steady_time())
    for _ in range(14):
        arrivals.clear()
        bench.fake.log(flood(repeat=40))
        wait_until(lambda: arrivals)  # Records that were on their way while time skipped would look late.
        clock.sleep(0.2)
    assert bench.fake.logd.held(["main"])[0].record.tag == "Busy"
    assert device.log("forbidden", since=start) == []


@BOTH
def test_a_restart_of_logd_during_the_run_is_a_loss(serve, release):
    bench = serve(release)
    device = bench.device()
    start = device.mark()
    bench.fake.restart_logd()
    with pytest.raises(Unobservable, match=r"during the run \(logd was restarted\)"):
        device.log("forbidden", since=start)


@BOTH
@pytest.mark.parametrize(
    ("cleared", "properties", "whole"),
    [
        (["main"], {}, True),
        (["events"], {}, True),
        (["main", "events"], {}, False),
        (["main"], {"ro.logd.auditd.events": "false"}, False),
    ],
)
def test_a_denial_needs_only_one_of_its_buffers_whole(serve, release, cleared, properties, whole):
    bench = serve(release | {"properties": properties})
    bench.fake.log(line(DENIAL), line("1", buffer="events"))
    bench.fake.logd.clear(cleared)
    device = bench.device()
    device.denials(domains=["other"], allow_gaps=True)
    assert (not device.probe.evidence.caveats) == whole


@pytest.mark.parametrize(("source", "whole"), [("anr", False), ("watchdog", True), ("dropbox", True)])
def test_each_source_of_stability_needs_only_its_own_buffers(serve, source, whole):
    bench = serve()
    bench.fake.log(line("1", buffer="events"))
    bench.fake.logd.clear(["events"])
    device = bench.device()
    device.stability([source], allow_gaps=True)
    assert (not device.probe.evidence.caveats) == whole


def test_a_writer_that_dropped_records_spoils_an_absent_line(serve):
    bench = serve()
    bench.fake.log(line("12", buffer="events", tag="liblog", pid=77))
    with pytest.raises(Unobservable, match="pid 77 logged too fast for logd, and dropped 12 records"):
        bench.device().log("forbidden")


@pytest.mark.parametrize(
    ("buffer", "oldest", "counts", "logd_at", "lost"),
    [
        ("main", 105, None, 4, False),
        ("main", 160, None, 4, True),
        ("main", 5000, None, 3600, False),
        ("main", 5000, None, None, False),
        ("system", 160, None, 4, False),
        ("events", 105, Counts(9, 8), 4, False),
        ("events", 160, Counts(9, 8), 4, True),
        ("crash", 105, Counts(9, 8), 4, True),
    ],
)
def test_a_first_record_dates_only_the_buffers_that_a_boot_fills_at_once(
    buffer, oldest, counts, logd_at, lost
):
    logd = LogdStart(logd_at and logd_at * SECOND)
    loss = earlier_loss(buffer, oldest * SECOND, counts, Size(256, 64), logd, 100 * SECOND)
    assert bool(loss) == lost

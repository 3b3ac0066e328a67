import time

import pytest

from adbgate_fake import LogRecord
from adbgate_fake.android.crashes.tombstones import Tombstone
from support.fakes import served
from support.log_records import DENIAL, line

CRASH = LogRecord(message=b"FATAL EXCEPTION: main\nProcess: app, PID: 4321\nSyntheticError", at="5")
ANR = line("[0,77,app,1,Input dispatching timed out]", buffer="events", tag="am_anr", at="5")


def seen(device, **keys):
    return [
        len(device.log("ready", **keys)),
        sum(denial.count for denial in device.denials(domains=["sidebar_app"], **keys)),
        len(device.stability(["anr"], **keys)),
        len(device.crashes(**keys)),
    ]


def log_one_of_each(fake):
    fake.log(line("ready", at="5"), line(DENIAL, at="5"), ANR, CRASH)


def test_order_places_a_record_in_a_window_whatever_its_stamp(serve):
    bench = serve()
    bench.fake.log(line("ready", at="now+500"))
    device = bench.device()
    assert seen(device, since="run") == [0, 0, 0, 0]
    log_one_of_each(bench.fake)
    start = device.mark()
    assert seen(device, since=start) == [0, 0, 0, 0]
    log_one_of_each(bench.fake)
    assert [seen(device, since=since) for since in (start, "run", "boot")] == [[1] * 4, [2] * 4, [3, 2, 2, 2]]


@pytest.mark.parametrize("since", ["now", "200"])
def test_a_clock_that_is_set_back_hides_nothing_from_the_runs_window(serve, since):
    bench = serve({"logs": [{"buffer": "main", "message": "ready", "at": "150"}]}, since=since)
    device = bench.device()
    assert seen(device) == [0, 0, 0, 0]
    log_one_of_each(bench.fake)
    assert seen(device) == [1, 1, 1, 1]


def test_a_file_written_after_the_clock_was_set_back_is_in_the_window(serve):
    bench = serve({"btime": 5000})
    device = bench.device()
    start = device.mark()
    bench.fake.btime -= 3600
    bench.fake.tombstones["tombstone_00"] = Tombstone(process="d", at=str(int(time.time()) - 3590))
    assert [one.process for one in device.stability(["tombstones"], since=start)] == ["d"]


def test_a_mark_and_the_run_reach_across_a_reboot_and_the_boot_does_not(serve):
    bench = serve()
    bench.open().follow_log()
    bench.monitored.wait_for_log()
    device = bench.device()
    bench.fake.log(line("ready 1"))
    start = device.mark()
    bench.fake.log(line("ready 2"))
    device.reboot()
    bench.fake.log(line("ready 3"))
    found = [[one.message[-1] for one in device.log("ready", since=s)] for s in ("run", start, "boot")]
    assert found == [["1", "2", "3"], ["2", "3"], ["3"]]


@pytest.mark.parametrize("since", ["step", 1790000000, None])
def test_another_value_is_refused(serve, since):
    with pytest.raises(ValueError, match="since takes"):
        serve().device().log("ready", since=since)


def test_a_mark_is_for_its_own_device(serve):
    with served() as other, pytest.raises(ValueError, match="another device"):
        serve().device().log("ready", since=other.device().mark())

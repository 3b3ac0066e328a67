from dataclasses import replace

import pytest

from adbgate.model.cause import Cause
from adbgate.model.finding import failed, passed, skipped
from adbgate.model.record import Waiver
from adbgate.monitors.crashes import crash_buffer_clean


@pytest.fixture
def judge(serve):
    return lambda since=None, **profile: crash_buffer_clean(serve(profile, since=since).probe(shared=True))


def crash(at, process="app"):
    return {"at": at, "message": f"FATAL EXCEPTION: main\nProcess: {process}, PID: 1\nError\n\tat A.b(A:1)"}


def test_a_crash_is_named_with_its_time_and_frames(judge):
    finding = judge(logs=[crash("150.5"), crash("160", "other"), crash("170")])
    assert finding.crashes == ("app: Error", "other: Error")
    assert replace(finding, crashes=()) == failed(
        "has 3 crashes since boot (btime 100): app: Error; other: Error",
        expected="no record since boot (btime 100)",
        seen="3 crashes",
        cause=Cause.CRASHED,
        details=("at 150.5, 2 times: app: Error", "  at A.b(A:1)", "at 160: other: Error", "  at A.b(A:1)"),
        command="logcat -b crash -d -v threadtime,epoch,nsec,printable '*:V'",
    )


@pytest.mark.parametrize(("count", "tail"), [(3, ""), (4, "; and 1 more"), (12, "; and 9 more")])
def test_many_crashes_are_summed_up(judge, count, tail):
    finding = judge(logs=[crash("150", f"p{n}") for n in range(count)])
    assert finding.message.endswith(f"): p0: Error; p1: Error; p2: Error{tail}")
    assert len(finding.details) == 2 * min(count, 10)


def test_the_window_begins_at_its_very_nanosecond(judge):
    logs = [crash("1790000050.123456789")]
    assert judge("1790000050.123456789", logs=logs).seen == "1 crash"
    assert judge("1790000050.12345679", logs=logs) == passed("clean since 1790000050.12345679")


def test_a_crash_counts_if_any_of_its_records_is_in_the_window(judge):
    assert judge("200", logs=[crash("199"), {"at": "201", "message": "\tat C.d(C:2)"}]).seen == "1 crash"


@pytest.mark.parametrize(("since", "status"), [(None, "FAIL"), ("100", "FAIL"), ("100.000000001", "PASS")])
def test_a_crash_from_before_the_clock_was_set_belongs_to_the_whole_boot(judge, since, status):
    assert judge(since, logs=[crash("0.5")]).status == status


def test_a_window_in_the_future_proves_nothing(judge):
    clock = [{"run": "date +%s.%N", "stdout": "500.000000000\n"}]
    assert judge("500", commands=clock) == passed("clean since 500")
    assert judge("500.000000001", commands=clock) == skipped(
        "cannot show crashes: --since 500.000000001 is ahead of the device's clock (500);"
        " take it from `adb shell date +%s.%N`, or pass --since=now"
    )


@pytest.mark.parametrize(
    "setting",
    [
        "log.tag=S",
        "log.tag=f",
        "log.tag=ASSERT",
        "persist.log.tag=Settings",
        "log.tag.AndroidRuntime=F",
        "persist.log.tag.libc=S",
        "log.tag.DEBUG=S=1",
    ],
)
def test_a_silenced_buffer_proves_nothing(judge, setting):
    name, value = setting.split("=", 1)
    expected = skipped(f"cannot show crashes: {setting} hides them", command=f"getprop {name}")
    advice = (f"unset {name} on the device, and reboot it",)
    assert judge(properties={name: value}) == replace(expected, details=advice)


@pytest.mark.parametrize(
    ("properties", "status"),
    [
        *[({"log.tag": level}, "PASS") for level in "VDIWEx"],
        ({"log.tag.libc": "F", "log.tag.DEBUG": "A", "log.tag.Other": "S"}, "PASS"),
        ({"log.tag": "S", "log.tag.AndroidRuntime": "V", "log.tag.libc": "D", "log.tag.DEBUG": "I"}, "PASS"),
        ({"log.tag": "F", "log.tag.AndroidRuntime": "W"}, "PASS"),
        ({"log.tag": "F", "log.tag.AndroidRuntime": "E"}, "PASS"),
        ({"log.tag": "F", "log.tag.AndroidRuntime": "x"}, "SKIP"),
        ({"log.tag": "S", "log.tag.AndroidRuntime": "V"}, "SKIP"),
        ({"log.tag": "V", "persist.log.tag": "S"}, "SKIP"),
        ({"log.tag": "S", "persist.log.tag": "V"}, "SKIP"),
    ],
)
def test_a_tags_own_level_beats_the_global_one(judge, properties, status):
    assert judge(properties=properties).status == status


def test_a_stray_line_in_the_property_list_does_not_hide_the_silence(judge):
    listing = [{"run": "getprop", "stdout": "[a]: [x]\nnoise\n[log.tag]: [S]\n"}]
    assert judge(properties={"log.tag": "S"}, commands=listing).status == "SKIP"


def test_a_crash_that_is_seen_outranks_the_silence(judge):
    assert judge(properties={"log.tag.libc": "S"}, logs=[crash("150")]).status == "FAIL"


def test_a_waiver_excuses_only_its_own_process(serve):
    bench = serve({"logs": [crash("150"), crash("160", "other")]})
    bench.session.waivers.add(
        [Waiver(id="w", from_option=False, reason="r", expires="9999-01-01", process="app")]
    )
    assert crash_buffer_clean(bench.probe()).crashes == ("other: Error",)

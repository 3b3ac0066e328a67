import errno

import pytest

from adbgate.adb import spool
from adbgate.model.errors import QueryFailed, Unobservable
from support.log_records import WITH_STATISTICS, WITHOUT_STATISTICS, flood, line

BOTH = pytest.mark.parametrize("release", [WITH_STATISTICS, WITHOUT_STATISTICS], ids=["counted", "uncounted"])


def messages(device, pattern="^line", **keys):
    return [found.message for found in device.log(pattern, **keys)]


def followers(bench):
    return sum(command.endswith(" -B") for command in bench.fake.commands)


@pytest.mark.parametrize("android", [12, 13, "14 QPR1", 17])
@pytest.mark.parametrize("noise", [0, 50, 5000])
@pytest.mark.exhaustive
def test_one_stream_brings_each_record_once_also_where_logcat_does_not_flush(serve, android, noise):
    bench = serve({"android": android})
    device = bench.device()
    for number in range(4):
        bench.fake.log(flood(repeat=noise), line(f"line {number}"))
        assert messages(device) == [f"line {n}" for n in range(number + 1)]
    assert followers(bench) == 1


@BOTH
def test_what_was_seen_stays_seen_after_a_clear(serve, release):
    bench = serve(release)
    device = bench.device()
    bench.fake.log(line("line 1"))
    device.mark()
    device.shell("logcat -b all -c")
    assert messages(device) == ["line 1"]


def test_a_record_that_is_cleared_at_once_is_not_missed(serve):
    device = serve().device()
    device.mark()
    device.shell("log line 1; logcat -c")
    assert messages(device) == ["line 1"]


@BOTH
def test_a_stream_that_ends_is_reopened_and_repeats_nothing(serve, release):
    bench = serve(release)
    device = bench.device()
    bench.fake.log(flood(), line("line 1"))
    start = device.mark()
    bench.fake.logd.end_readers()
    bench.fake.log(flood(), line("line 2"))
    assert (messages(device), messages(device, since=start)) == (["line 1", "line 2"], ["line 2"])
    assert (messages(device, "never"), followers(bench)) == ([], 2)
    assert (
        "interrupted and taken up again: exit status 1: logcat: Unexpected EOF!"
        in device.probe.evidence.notes[-1]
    )


@pytest.mark.exhaustive
def test_a_stream_that_stalls_is_replaced(serve):
    bench = serve(query_timeout=2)
    device = bench.device()
    device.mark()
    bench.fake.logd.stall_readers(True)
    bench.fake.log(line("line 1"), flood())
    assert (messages(device), followers(bench)) == (["line 1"], 2)


@BOTH
def test_a_stalled_stream_cannot_hide_what_a_clear_took(serve, release):
    bench = serve(release)
    device = bench.device()
    start = device.mark()
    bench.fake.logd.stall_readers(True)
    device.shell("log line 1; logcat -c")
    with pytest.raises(Unobservable, match="main lost records during the run"):
        messages(device, since=start)


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ({"kind": "error"}, "keeps ending: exit status 1: synthetic failure"),
        ({"kind": "drop"}, "keeps ending: the connection closed"),
        ({"kind": "hang"}, "brought nothing for 1 s"),
        (
            {"kind": "endless", "stdout": "not a record, and long enough for a header"},
            "expected a log record",
        ),
    ],
)
@pytest.mark.exhaustive
def test_a_broken_stream_is_a_failed_query(serve, fault, why):
    bench = serve({"faults": [{"command": " -B$", **fault}]}, query_timeout=1)
    bench.fake.log(flood())
    device = bench.device()
    for _ in range(2):
        with pytest.raises(QueryFailed, match=why):
            messages(device)
    assert len(device.probe.evidence.failed_queries) == 2


def test_a_log_past_the_limit_is_a_failed_query(serve, monkeypatch):
    monkeypatch.setattr(spool, "STREAM_LIMIT", 2**20)
    bench = serve()
    bench.fake.log(flood(repeat=10_000))
    with pytest.raises(QueryFailed, match="longer than the limit of 1 MiB"):
        messages(bench.device())


def test_a_full_disk_fails_every_later_look(serve, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bench = serve()
    device = bench.device()
    device.mark()
    bench.fake.log(line("line 1"))
    with monkeypatch.context() as patch:
        patch.setattr(bench.session.log.boots[0].store._file, "writelines", full, raising=False)
        with pytest.raises(QueryFailed, match=r"No space left on device.*set TMPDIR"):
            messages(device)
    with pytest.raises(QueryFailed, match="No space left"):
        messages(device)

"""The log of a boot that adbgate waits for, or makes. Its buffers wrap before it completes."""

from functools import partial

import pytest

from adbgate import Device
from adbgate.model.errors import Unobservable
from support.fakes import BREAKAGES
from support.log_records import WITH_STATISTICS, WITHOUT_STATISTICS, flood, line

BOTH = pytest.mark.parametrize("release", [WITH_STATISTICS, WITHOUT_STATISTICS], ids=["counted", "uncounted"])


@pytest.fixture
def booting(serve, clock):
    """A bench whose boots log one line, and then more than `main` holds."""

    def start(release=WITH_STATISTICS, *, follows_log=True, **options):
        bench = serve({**release, "startup_seconds": 18, "log_buffer_kib": 64}, **options)
        fake = bench.fake

        def log_the_phase(phase):
            if phase == "starting":
                fake.schedule(1, partial(fake.log, line(f"early in {fake.boot_id}")))
                for second in range(2, 18, 2):
                    fake.schedule(second, partial(fake.log, flood(repeat=80)))

        fake.startup.on_phase.append(log_the_phase)
        if follows_log:
            bench.monitored.follow_log()
        return bench

    return start


def opened(bench):
    bench.open().wait_for_log()
    return Device(bench.monitored)


def assert_whole(bench, device):
    assert bench.fake.logd.kept["main"] < bench.fake.logd.written["main"]
    assert [found.message for found in device.log("^early")] == [f"early in {bench.fake.boot_id}"]
    assert not device.log("never")
    assert not device.denials()
    assert not device.stability(["anr"])
    assert not device.probe.evidence.unobservable


@BOTH
def test_a_wait_sees_the_whole_boot(booting, release):
    bench = booting(release, wait=60)
    bench.fake.reboot()
    device = opened(bench)
    assert_whole(bench, device)
    assert not device.log("^early", since="run")


@pytest.mark.exhaustive
@BOTH
@pytest.mark.parametrize("as_root", [False, True])
def test_a_reboot_sees_the_whole_boot(booting, release, as_root):
    bench = booting(release)
    bench.fake.root = as_root
    (device := opened(bench)).reboot()
    assert_whole(bench, device)


def test_since_now_opens_after_the_wait(booting):
    bench = booting(wait=60, since="now")
    bench.fake.reboot()
    assert not opened(bench).log("^early")


def test_the_stream_is_opened_again_when_adbd_restarts_during_the_boot(booting):
    bench = booting(wait=60)
    bench.fake.reboot()
    bench.fake.schedule(3, partial(bench.fake.restart_adbd, root=False))
    assert_whole(bench, opened(bench))


def test_a_boot_that_was_given_up_is_no_part_of_the_log(booting):
    bench = booting(wait=60)
    bench.fake.reboot()
    bench.fake.schedule(1.7, bench.fake.reboot)
    assert_whole(bench, opened(bench))


@BOTH
def test_what_was_lost_before_adbd_answered_stays_a_gap(booting, release):
    bench = booting(release, wait=60)
    bench.fake.reboot()
    bench.fake.log(flood())
    with pytest.raises(Unobservable, match="main lost records"):
        bool(opened(bench).log("never"))


def test_what_the_stream_missed_during_the_boot_is_a_gap(booting):
    bench = booting(wait=60)
    bench.fake.reboot()
    bench.add_fault(kind="slow-reader", after_seconds=3, logs=[flood()])
    with pytest.raises(Unobservable, match="main lost records"):
        bool(opened(bench).log("never"))


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", BREAKAGES)
def test_a_log_that_cannot_be_followed_does_not_spoil_the_wait(booting, how):
    bench = booting(wait=60)
    bench.fake.reboot()
    bench.break_query("^logcat -B -t", how)
    bench.open()
    assert bench.fake.startup.is_unlocked
    assert not bench.run_faults()


def test_a_run_that_reads_no_log_follows_none(booting):
    bench = booting(wait=60, follows_log=False)
    bench.fake.reboot()
    bench.open()
    assert not any(command.endswith(" -B") for command in bench.fake.commands)

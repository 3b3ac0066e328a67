import pytest

from adbgate.monitors.waiting import wait_until_up


@pytest.mark.parametrize(
    ("profile", "lacking"),
    [
        ({}, ""),
        ({"state": "offline"}, "the device (its state is offline; also attached: none)"),
        ({"properties": {"sys.boot_completed": False}}, "the boot to complete"),
        ({"services": {"package": False}}, "the package service"),
    ],
)
def test_a_wait_that_runs_out_says_what_is_lacking(serve, profile, lacking):
    assert wait_until_up(serve(profile).session, 0, print) == lacking


def test_the_old_boot_does_not_end_the_wait_for_a_new_one(serve):
    bench = serve()
    assert wait_until_up(bench.session, 0, print, bench.fake.boot_id) == "a new boot"


def test_a_failed_attempt_is_told_and_kept_but_does_not_count(serve, clock):
    bench, told = serve({"faults": [{"command": "^getprop", "kind": "error", "times": 1}]}), []
    assert wait_until_up(bench.session, 30, told.append) == ""
    assert told == ["the device (exit status 1: synthetic failure)"]
    assert [command.counts for command in bench.record().commands] == [False] * 3

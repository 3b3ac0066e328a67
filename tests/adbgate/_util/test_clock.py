"""adbgate's waits go by the clock that it shares with the fake, so a minute costs nothing."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from adbgate._util.clock import now, sleep, steady_time, timed_wait, wall_time
from support.runs import open_project

BOOTING = {"properties": {"sys.boot_completed": "0"}}


def seconds_since_made(device):
    return (device.now_ns() - device.made_ns) / 1e9


def test_the_hosts_clock_really_waits():
    began = time.monotonic()
    sleep(0.02)
    assert time.monotonic() - began >= 0.02


def test_a_skipped_wait_moves_every_clock_but_that_of_limits(clock):
    before = now(), steady_time(), wall_time()
    sleep(86_400)
    days = [
        round((after - then) / 86_400)
        for after, then in zip((now(), steady_time(), wall_time()), before, strict=True)
    ]
    assert days == [0, 1, 1]


def test_waits_side_by_side_overlap_and_a_slow_one_misses_no_attempt(clock):
    together = Barrier(3)

    def attempts(work):
        with timed_wait() as waited:
            together.wait()
            hours = []
            for _ in range(5):
                time.sleep(work)
                sleep(3600)
                hours.append(round(waited() / 3600))
            return hours

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(attempts, [0, 0, 0.01])) == [[1, 2, 3, 4, 5]] * 3


@pytest.mark.parametrize(("within", "result", "lasts"), [(60, "PASS", 45), (30, "FAIL", 30)])
def test_within_sees_a_service_that_comes_at_second_45(project, clock, within, result, lasts):
    project.write({"verify.toml": f'[[service]]\nname = "late"\nwithin = {within}'})
    project.device.schedule(45, lambda: project.device.services.update(late="android.os.ILate"))
    project.verify("verify.toml").ends(result).shows(f"{result}  service late")
    assert seconds_since_made(project.device) >= lasts
    assert 0 < clock.skipped <= lasts + 1


@pytest.mark.parametrize(("restarts_at", "result"), [(45, "FAIL"), (600, "PASS")])
def test_stable_for_sees_a_restart_at_second_45(tmp_path, clock, restarts_at, result):
    with open_project(tmp_path, {"processes": {"sidebard": {"pid": 70, "started": "now"}}}) as project:
        project.write({"verify.toml": '[[process]]\nname = "sidebard"\nstable_for = 60'})
        project.device.schedule(restarts_at, lambda: project.device.start_process("sidebard"))
        project.verify("verify.toml").ends(result).shows(f"{result}  process sidebard")
        assert seconds_since_made(project.device) >= min(restarts_at, 60)
    assert 0 < clock.skipped <= min(restarts_at, 60) + 1


@pytest.mark.parametrize("workers", [[], ["-p", "xdist", "-n2"]], ids=["threads", "processes"])
@pytest.mark.exhaustive
def test_wait_sees_each_of_two_boots_complete_by_second_45(tmp_path, clock, workers):
    with open_project(tmp_path, BOOTING, BOOTING) as project:
        for device, second in zip(project.server.devices, (20, 45), strict=True):
            device.schedule(second, lambda device=device: device.properties.set("sys.boot_completed", "1"))
        project.verify(project.all_serials, "--wait=60", *workers).ends("PASS")
    assert 0 < clock.skipped <= 46


def test_a_fake_inside_the_run_is_on_the_clock_too(project, clock):
    project.write(
        {
            "young.toml": '[processes]\nsidebard = { pid = 70, started = "now" }',
            "verify.toml": '[[process]]\nname = "sidebard"\nstable_for = 60',
        }
    )
    project.verify("verify.toml", "--fake-device=young.toml").ends("PASS")
    assert 0 < clock.skipped <= 61


def test_the_tests_variable_alone_skips_nothing(project, clock):
    project.device.properties["sys.boot_completed"] = "0"
    project.verify("--wait=0.1", env={"PYTHONPATH": None}).ends("FAIL")
    assert clock.skipped == 0

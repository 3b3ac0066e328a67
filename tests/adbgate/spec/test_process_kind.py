from functools import partial

import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.init_service import InitServiceCheck
from adbgate.spec.kinds.process import ProcessCheck
from support.fakes import BREAKAGES
from support.log_records import line

KINDS = pytest.mark.parametrize("kind", [ProcessCheck, InitServiceCheck])


def device_with(serve, name="sidebard", **process):
    return serve(
        {"processes": {name: {"pid": 70, **process}}, "properties": {"init.svc.sidebard": "running"}}
    )


@KINDS
def test_an_old_process_passes_without_a_wait(serve, kind):
    bench = device_with(serve)
    check = bench.check(kind, name="sidebard", stable_for=3600)
    assert (check.status, check.message) == (Status.PASS, "running, stable for 3600 s")


@KINDS
def test_a_young_process_is_waited_for(serve, kind, clock):
    bench = device_with(serve, started="now")
    assert bench.check(kind, name="sidebard", stable_for=60).status is Status.PASS
    last = [command for command in bench.record().commands if "/proc/70/stat" in command.command][-1]
    uptime, *_, ticks, _, _ = last.stdout.split()
    assert float(uptime) - int(ticks) / 100 >= 59.99


@KINDS
def test_a_daemon_that_keeps_exiting_fails(serve, kind, clock):
    check = device_with(serve, restarts_every=1).check(kind, name="sidebard", stable_for=5)
    assert (check.status, check.cause) == (Status.FAIL, "crashed")
    assert check.message.startswith("does not stay up: pid 70 ended within ")


@pytest.mark.parametrize(
    ("shown", "status", "words"),
    [
        ({}, Status.SKIP, 'pid 80 ("sidebard64"), which may be its own, ended; use adb root'),
        ({"init.svc_debug_pid.sidebard": "80"}, Status.FAIL, "pid 80 ended"),
        ({"init.svc_debug_pid.sidebard": "70"}, Status.PASS, "stable for 5 s"),
        ({"init.svc.sidebard64": "running"}, Status.PASS, "stable for 5 s"),
    ],
)
def test_a_namesake_does_not_stand_for_a_service(serve, clock, shown, status, words):
    processes = {"sidebard": 70, "sidebard64": {"pid": 80, "restarts_every": 1}}
    bench = serve({"processes": processes, "properties": {"init.svc.sidebard": "running"} | shown})
    check = bench.check(InitServiceCheck, name="sidebard", stable_for=5)
    assert (check.status, words in check.message) == (status, True), check
    assert bench.check(ProcessCheck, name="sidebard", stable_for=5).status is Status.PASS


def test_a_service_that_stops_before_the_processes_are_listed_is_no_pass(serve):
    bench = device_with(serve)
    stop = partial(bench.fake.properties.set, "init.svc.sidebard", "restarting")
    bench.transport.before_send = lambda command: "PPID" in command and stop()
    check = bench.check(InitServiceCheck, name="sidebard", stable_for=5)
    assert (check.status, "it has stopped" in check.message) == (Status.SKIP, True)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_list_of_inits_children_fails(serve, how, cause):
    bench = device_with(serve)
    bench.break_query("PPID", how)
    check = bench.check(InitServiceCheck, name="sidebard", stable_for=5)
    assert (check.status, check.cause) == (Status.FAIL, cause)


def test_a_service_whose_process_cannot_be_found_asks_for_root(serve):
    check = device_with(serve, "another").check(InitServiceCheck, name="sidebard", stable_for=1)
    assert (check.status, "adb root" in check.message) == (Status.SKIP, True)


@pytest.mark.parametrize("table", [{"state": "stopped"}, {"absent": True}, {"stable_for": 0}])
def test_it_needs_a_running_service_and_some_time(table):
    with pytest.raises(ValidationError):
        InitServiceCheck.model_validate({"name": "sidebard", "stable_for": 5} | table)


@pytest.mark.parametrize(
    ("how", "times", "found"),
    [
        ("exited with status 1", 3, 1),
        ("received signal 6", 3, 1),
        ("exited with status 1", 2, 0),
        ("exited with status 0", 3, 0),
        ("received signal 9", 3, 0),
        ("exited with status 1 oneshot service took 0.1 seconds in background", 3, 0),
    ],
)
def test_stability_finds_a_loop_of_exits_in_the_kernels_log(serve, how, times, found):
    bench = serve()
    bench.fake.log(line(f"Service 'exitd' (pid 614) {how}", buffer="kernel", tag="init", repeat=times))
    assert len(bench.device().stability(["init"])) == found

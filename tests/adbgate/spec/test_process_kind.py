import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.init_service import InitServiceCheck
from adbgate.spec.kinds.process import ProcessCheck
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

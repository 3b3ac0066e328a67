from contextlib import nullcontext, suppress

import pytest

from adbgate import ActionFailed, Device
from adbgate.android.crashes.buffer import Origin
from adbgate.model.faults import Fault, Sort
from adbgate.model.finding import passed
from adbgate.model.record import Status
from adbgate.monitors.restarts import system_server_stable
from adbgate.session.check_run import Check, CheckRun
from adbgate_fake.android.crashes.dropbox import DropboxEntry
from adbgate_fake.android.crashes.tombstones import Tombstone
from adbgate_fake.android.logs.records import LogRecord
from support.fakes import opened_device

DAEMONS = {
    "processes": {
        "sidebard": 611,
        "otherd": 612,
        "mediametrics": {"pid": 613, "argv0": "media.metrics"},
        "a_program_with_a_long_name": 614,
    },
    "properties": {"init.svc.sidebard": "running", "init.svc.otherd": "running"},
}


@pytest.fixture
def bench(serve):
    return serve(DAEMONS)


@pytest.fixture
def device(bench):
    (device := opened_device(bench)).root()
    return device


def kill(device, name, signal="ABRT"):
    device.shell(f"kill -{signal} $(pidof {name})")


def faults_at_the_end(bench):
    bench.monitored.close()
    return [f"{line.subject} {line.message}" for line in bench.run_faults() if line.status is Status.FAIL]


def test_an_expected_crash_fails_nothing_each_time(bench, device):
    for _ in range(2):
        with device.expect_crash("sidebard"):
            kill(device, "sidebard")
    assert (device.crashes(), faults_at_the_end(bench)) == ([], [])


@pytest.mark.parametrize("name", ["mediametrics", "media.metrics"])
def test_a_program_that_changes_its_argv0_may_be_expected_by_either_name(bench, device, name):
    with device.expect_crash(name, timeout=0):
        kill(device, "media.metrics")
    assert faults_at_the_end(bench) == []


def test_a_name_that_the_kernel_cut_is_not_that_of_the_program(device):
    with (
        pytest.raises(ActionFailed, match="another process"),
        device.expect_crash("a_program_with_", timeout=0),
    ):
        kill(device, "a_program_with_a_long_name")


def test_a_late_dump_names_the_crash_whose_tombstone_is_excused(bench, device, clock):
    signal = b"Fatal signal 6 (SIGABRT), code 0 (SI_USER) in tid 613 (mediametrics), pid 613 (mediametrics)"
    dump = b"*** *** *** *** *** ***\npid: 613, tid: 613, name: mediametrics  >>> media.metrics <<<"
    with device.expect_crash("mediametrics"):
        bench.fake.log(LogRecord(message=signal, tag="libc", priority="F", pid=613))
        late = LogRecord(message=dump, tag="DEBUG", priority="F", pid=9)
        bench.fake.schedule(2, lambda: bench.fake.log(late))
    tombstone = Fault(sort=Sort.CRASH, name="media.metrics", source=Origin.TOMBSTONE, time_ns=clock.time_ns())
    assert device.probe.session.excused_crashes.cover([tombstone]) == [True]


def test_a_clear_inside_the_block_hides_nothing(bench, device):
    with device.expect_crash("sidebard"):
        kill(device, "sidebard")
        device.mark()
        device.shell("logcat -b crash -c")
    assert faults_at_the_end(bench) == []


@pytest.mark.parametrize("when", ["before", "inside", "after"])
@pytest.mark.parametrize("victim", ["sidebard", "otherd"])
def test_any_other_crash_still_fails_the_run(bench, device, when, victim):
    def crash_at(moment):
        if moment == when:
            kill(device, victim)

    crash_at("before")
    is_twice = (when, victim) == ("inside", "sidebard")
    with (
        pytest.raises(ActionFailed, match="crashed 2 times") if is_twice else nullcontext(),
        device.expect_crash("sidebard"),
    ):
        kill(device, "sidebard")
        crash_at("inside")
    crash_at("after")
    (fault,) = faults_at_the_end(bench)
    assert f"{victim}: SIGABRT" in fault


def test_a_crash_that_does_not_come_is_a_failure(device):
    kill(device, "sidebard")
    with (
        pytest.raises(ActionFailed, match=r"did not crash.*SIGKILL"),
        device.expect_crash("sidebard", timeout=0),
    ):
        kill(device, "sidebard", "KILL")


def test_an_expected_restart_fails_nothing_now_or_later(bench, device):
    with device.expect_restart():
        kill(device, "system_server", "KILL")
    assert bench.judge(system_server_stable).status is Status.PASS
    assert faults_at_the_end(bench) == []


@pytest.mark.parametrize(("times", "why"), [(0, "did not restart"), (2, "restarted 2 times")])
def test_a_restart_must_happen_once(bench, device, times, why):
    def restart():
        for _ in range(times):
            bench.fake.restart_system_server()

    with pytest.raises(ActionFailed, match=why), device.expect_restart(timeout=0):
        restart()


@pytest.mark.parametrize("when", ["before", "after"])
def test_another_restart_still_fails_the_run(bench, device, when):
    if when == "before":
        bench.fake.restart_system_server()
    with device.expect_restart():
        bench.fake.restart_system_server()
    if when == "after":
        bench.fake.restart_system_server()
    assert faults_at_the_end(bench) == ["system_server restarted during the run"]


def test_a_restart_does_not_excuse_the_crash_behind_it(bench, device):
    with device.expect_restart():
        kill(device, "system_server")
    (fault,) = faults_at_the_end(bench)
    assert "system_server: SIGABRT" in fault


def test_the_two_can_be_nested(bench, device):
    with device.expect_restart(), device.expect_crash("system_server"):
        kill(device, "system_server")
    assert faults_at_the_end(bench) == []


def java_crash(bench, process, pid, cause="java.lang.IllegalStateException"):
    text = f"FATAL EXCEPTION: main\nProcess: {process}, PID: {pid}\n{cause}"
    bench.fake.log(LogRecord(message=text.encode(), pid=pid))


def event(bench, tag, text):
    bench.fake.log(LogRecord(message=text.encode(), buffer="events", tag=tag, priority="I"))


@pytest.mark.parametrize(("pids", "faults"), [([70], 0), ([71], 1), ([70, 71], 1), ([70, 70], 1)])
def test_an_expected_crash_accounts_for_its_own_event_alone(bench, device, pids, faults):
    with device.expect_crash("a.app"):
        java_crash(bench, "a.app", 70)
    for pid in pids:
        event(bench, "am_crash", f"[{pid},0,a.app,1,java.lang.Error,why,A.java,1,0]")
    assert len(faults_at_the_end(bench)) == faults


def test_it_accounts_for_one_trace_of_its_own_kind_in_each_place_and_for_no_hang(serve, clock):
    tags = ["data_app_crash", "data_app_crash", "data_app_native_crash", "data_app_anr"]
    entries = [{"tag": tag, "process": "a.app", "at": f"now+{20 + at}"} for at, tag in enumerate(tags)]
    bench = serve(
        {"dropbox_entries": entries, "tombstones": {"tombstone_00": {"process": "a.app", "at": "now+20"}}}
    )
    device = opened_device(bench)
    with device.expect_crash("a.app"):
        java_crash(bench, "a.app", 70)
    event(bench, "am_anr", "[0,70,a.app,1,timed out]")
    clock.skip(25)
    left = [incident.what for incident in device.stability()]
    assert left == ["ANR, timed out", "new tombstone_00", *(f"dropbox entry {tag}" for tag in tags[1:])]


@pytest.mark.parametrize(("own_is_late", "left"), [(False, 2), (True, 0)])
def test_one_from_before_a_window_takes_no_trace_of_a_later_crash(bench, device, clock, own_is_late, left):
    def leave_traces(name):
        clock.skip(2)
        now = str(clock.time_ns() // 10**9)
        bench.fake.tombstones[name] = Tombstone(process="sidebard", at=now)
        bench.fake.dropbox_entries.append(DropboxEntry(tag="SYSTEM_TOMBSTONE", process="sidebard", at=now))

    with device.expect_crash("sidebard"):
        kill(device, "sidebard")
    if own_is_late:
        bench.fake.tombstones.clear()
        bench.fake.dropbox_entries.clear()
    clock.skip(2)
    start = device.mark()
    leave_traces("tombstone_02")
    assert len(device.stability(since=start)) == left


DEAD = "DeadSystemException: The system died; earlier logs will point to the root cause"


@pytest.mark.parametrize(
    ("when", "cause", "faults"),
    [
        ("inside", DEAD, 0),
        ("inside", "android.os.DeadSystemRuntimeException: android.os.DeadSystemException", 0),
        ("inside", "java.lang.IllegalStateException: no DeadSystemException", 1),
        ("before", DEAD, 1),
        ("after", DEAD, 1),
    ],
)
def test_a_restart_excuses_the_apps_that_die_of_it(bench, device, when, cause, faults):
    def crash_at(moment):
        if moment == when:
            java_crash(bench, "a.app", 70, cause)

    crash_at("before")
    with device.expect_restart():
        bench.fake.restart_system_server()
        crash_at("inside")
    crash_at("after")
    assert len(faults_at_the_end(bench)) == faults


def test_it_excuses_one_dropbox_entry_of_each_such_app(serve, clock):
    entries = [{"tag": "data_app_crash", "process": name, "at": "now+20"} for name in ("a.app", "b.app")]
    bench = serve({"dropbox_entries": entries})
    device = opened_device(bench)
    with device.expect_restart():
        bench.fake.restart_system_server()
        java_crash(bench, "a.app", 70, DEAD)
    clock.skip(25)
    assert [incident.process for incident in device.stability()] == ["b.app"]


@pytest.mark.parametrize(("unasked", "restarts"), [(None, 0), (0, 2), (1, 2), (2, 2)])
def test_an_expected_restart_brings_none_from_before_since_into_the_window(serve, unasked, restarts):
    bench = serve(
        {"extends": "restarted", "properties": {"sys.system_server.start_count": "2"}}, since="9000"
    )
    device = opened_device(bench)
    for turn in range(3):
        if turn == unasked:
            bench.fake.restart_system_server()
        if turn < 2:
            with device.expect_restart():
                bench.fake.restart_system_server()
    assert device.system_server().restarts == restarts


def bare(block):
    pass


def never_left(block):
    block.__enter__()


def left_early(block):
    with suppress(SystemExit), block:
        raise SystemExit


@pytest.mark.parametrize("expect", [lambda device: device.expect_crash("a"), Device.expect_restart])
@pytest.mark.parametrize(
    ("use", "why"), [(bare, "without `with`"), (never_left, "to its end"), (left_early, "to its end")]
)
def test_a_demand_that_was_never_made_fails_the_check(bench, device, expect, use, why):
    run = CheckRun(Check("check", "check"), [device.probe], lambda event: None)
    device.getprop("a")
    block = expect(device)
    use(block)
    finding = run.conclude(passed(""))
    finding = run.finish() or finding
    assert (finding.status, why in finding.message) == (Status.FAIL, True)


@pytest.mark.parametrize(("exits", "loops"), [(3, []), (4, ["sidebard"])])
def test_an_expected_crash_is_no_part_of_a_crash_loop(bench, device, exits, loops):
    with device.expect_crash("sidebard"):
        kill(device, "sidebard")
    for pid in range(exits):
        text = f"Service 'sidebard' (pid {pid}) received signal 6"
        bench.fake.log(LogRecord(message=text.encode(), buffer="kernel", tag="init", priority="I"))
    assert [incident.process for incident in device.stability(["init"])] == loops

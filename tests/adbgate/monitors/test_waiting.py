import pytest

from adbgate import ActionFailed
from adbgate.android.readiness import Lack
from adbgate.model.record import Status
from adbgate.monitors.boot_loop import BootLoop
from adbgate.monitors.waiting import wait_until_ready
from support.fakes import opened_device

SLOW = {"startup_seconds": 9, "unlock_seconds": 3}
BOOTING = {"sys.boot_completed": False}
STARTS = "sys.system_server.start_count"


def answering(command, **answer):
    return {"commands": [{"matches": command, **answer}]}


@pytest.mark.parametrize(
    ("profile", "lack"),
    [
        ({}, None),
        ({"extends": "headless-user", "properties": {"ro.fw.mu.headless_system_user": "true"}}, None),
        ({"services": {"package": False}, **answering("^am ", status=127)}, None),
        ({"state": "offline"}, Lack("the device (its state is offline; also attached: none)")),
        ({"properties": BOOTING}, Lack("the boot to complete")),
        ({"services": {"package": False}}, Lack("the package service")),
        (
            {"services": {"activity": False}},
            Lack("the activity service (exit status 20: cmd: Can't find service: activity)"),
        ),
        (answering("user-state", stdout="RUNNING_UNLOCKING\n"), Lack("user 0 to start")),
        (answering("user-state", stdout="User is not started: 0\n"), Lack("user 0 to start")),
        (
            {"services": {"dropbox": False}, **answering("user-state", status=255)},
            Lack("system_server's late services"),
        ),
    ],
)
def test_a_wait_that_runs_out_says_what_is_lacking(serve, profile, lack):
    assert wait_until_ready(serve(profile).session, 0, print) == lack


@pytest.mark.parametrize(
    ("profile", "what"),
    [
        ({"pin": "not_typed"}, "user 0 to be unlocked"),
        (
            {"properties": {"ro.fw.mu.headless_system_user": "true"}},
            "the switch from the headless system user",
        ),
        (
            answering("user-state", stderr="Unknown", status=255),
            "the state of user 0 (exit status 255: Unknown)",
        ),
    ],
)
def test_what_may_last_on_a_healthy_device_does_not_use_up_the_wait(serve, profile, what):
    told = []
    lack = wait_until_ready(serve(profile).session, 600, told.append)
    assert (lack.what, lack.may_last) == (what, True)
    assert 2 < len(told) < 40


@pytest.mark.parametrize(
    ("profile", "what"),
    [
        ({"services": {"package": False}}, "the package service"),
        (answering("user-state", stdout="BOOTING\n"), "user 0 to start"),
        (answering("get-current-user", stdout="nonsense\n"), "the activity service"),
    ],
)
def test_a_device_that_has_booted_and_is_not_ready_after_the_wait_fails_the_run(serve, profile, what):
    bench = serve(profile, wait=1)
    bench.open()
    (line,) = bench.run_faults()
    assert line.status is Status.FAIL
    assert line.message.startswith(f"was not reached: after 1 s, still waiting for {what}")


@pytest.mark.parametrize(
    "profile",
    [
        {"pin": "not_typed"},
        {"properties": BOOTING},
        {"faults": [{"command": "^service check package", "kind": "error", "times": 1}]},
    ],
)
def test_a_wait_that_runs_out_adds_no_line_for_a_lock_a_boot_or_what_has_come_since(serve, profile):
    bench = serve(profile, wait=1e-6)
    bench.open()
    assert not bench.run_faults()


@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_reboot_refuses_a_bad_timeout_before_it_is_made(serve, timeout):
    bench = serve()
    with pytest.raises(ValueError, match="seconds"):
        opened_device(bench).reboot(timeout=timeout)
    assert "reboot" not in bench.fake.steps


def test_the_old_boot_does_not_end_the_wait_for_a_new_one(serve):
    bench = serve()
    assert wait_until_ready(bench.session, 0, print, bench.fake.boot_id) == Lack("a new boot")


def test_a_failed_attempt_is_told_and_kept_but_does_not_count(serve):
    bench, told = serve({"faults": [{"command": "^getprop", "kind": "error", "times": 1}]}), []
    assert wait_until_ready(bench.session, 30, told.append) is None
    assert told == [Lack("the device (exit status 1: synthetic failure)")]
    assert {command.counts for command in bench.record().commands} == {False}


def test_a_wait_goes_through_each_phase_of_a_boot(serve):
    bench, told = serve(SLOW), []
    bench.fake.reboot()
    assert wait_until_ready(bench.session, 60, told.append) is None
    assert [lack.what for lack in dict.fromkeys(told)] == ["the boot to complete", "user 0 to be unlocked"]
    assert bench.fake.startup.is_unlocked


@pytest.mark.parametrize("action", ["reboot", "own reboot", "restart"])
def test_an_action_ends_only_when_the_device_is_ready(serve, action):
    apps = {"com.example.late": {}, "com.example.early": {"direct_boot": True, "calls_system_server": True}}
    bench = serve({**SLOW, "apps": apps, "android": 15})
    (device := opened_device(bench)).root()
    if action == "restart":
        with device.expect_restart():
            device.shell("kill $(pidof system_server)")
    elif action == "reboot":
        device.reboot()
    else:
        bench.monitored.disruptions.reboot_for_own_ends(device.probe)
    assert "settings" in bench.fake.services
    assert apps.keys() <= bench.fake.processes.keys()
    bench.monitored.close()
    assert not bench.run_faults()


def test_a_phone_with_a_pin_reboots_and_says_that_it_is_locked(serve):
    bench = serve({"pin": "typed"})
    (device := opened_device(bench)).reboot()
    assert "went on without waiting any longer for user 0 to be unlocked" in device.probe.evidence.notes
    assert not bench.run_faults()


def test_a_restart_fails_if_the_late_services_never_come(serve):
    (device := opened_device(serve({"startup_seconds": 12}))).root()
    why = "after 6 s, still waiting for user 0 to start"
    with pytest.raises(ActionFailed, match=why), device.expect_restart(timeout=6):
        device.shell("kill $(pidof system_server)")


@pytest.mark.parametrize(
    ("properties", "why"),
    [
        ({STARTS: "6"}, "system_server has restarted 5 times"),
        ({STARTS: "6", "sys.boot_completed": "0"}, "system_server has restarted 5 times"),
        ({STARTS: "6", "sys.boot_completed": "1"}, "system_server has restarted 5 times"),
        ({STARTS: False, "sys.init.updatable_crashing_process_name": "zygote"}, "zygote keeps crashing"),
    ],
)
def test_a_boot_loop_ends_the_wait_at_once_and_fails_the_run(serve, properties, why):
    bench = serve({"properties": BOOTING | properties, "services": {"package": False}}, wait=600)
    bench.open()
    (line,) = bench.run_faults()
    assert line.status is Status.FAIL
    assert line.message.startswith(f"in a boot loop: {why}")


@pytest.mark.parametrize(
    ("profile", "options"),
    [
        ({"properties": BOOTING | {STARTS: "5"}}, {}),
        ({"properties": BOOTING | {STARTS: "9"}}, {"allow_restarts": 8}),
        ({"properties": BOOTING | {STARTS: "nine"}}, {}),
        ({"properties": {"sys.boot_completed": "0", "dev.bootcomplete": "1", STARTS: "9"}}, {"since": "now"}),
        ({"properties": {STARTS: "9"}, "services": {"package": False}}, {"since": "now"}),
    ],
)
def test_a_few_restarts_or_those_that_the_run_overlooks_are_no_loop(serve, profile, options):
    assert wait_until_ready(serve(profile, **options).session, 1, print)


@pytest.mark.parametrize(
    ("start_over", "why"), [("reboot", "rebooted 4 times"), ("restart_system_server", "restarted 5 times")]
)
def test_a_loop_that_is_seen_during_the_wait_ends_it(serve, start_over, why):
    bench = serve(SLOW)
    again = getattr(bench.fake, start_over)
    again()
    with pytest.raises(BootLoop, match=why):
        wait_until_ready(bench.session, 600, lambda _: again(), anew=True)


def test_a_restart_that_becomes_a_loop_says_so(serve):
    bench = serve(SLOW)
    (device := opened_device(bench)).root()
    for seconds in range(1, 6):
        bench.add_fault(kind="restart", step="kill", after_seconds=seconds, expect="either")
    with pytest.raises(ActionFailed, match="in a loop: it restarted 5 times"), device.expect_restart():
        device.shell("kill $(pidof system_server)")


def test_a_reboot_into_a_loop_fails_the_run_even_if_that_is_caught(serve):
    bench = serve(SLOW)
    for seconds in range(1, 7):
        bench.add_fault(kind="restart", step="reboot", after_seconds=seconds, expect="either")
    with pytest.raises(ActionFailed, match="in a boot loop"):
        opened_device(bench).reboot()
    assert [line.subject for line in bench.run_faults()] == ["reboot"]

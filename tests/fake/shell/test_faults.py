import pytest

from adbgate_fake import Fault, ProfileError, profile_from
from support.runs import BARE_PYTEST, CHECKOUT

WHOLE = b"\x01\x03\0\0\0hi\n\x03\x01\0\0\0\0"


def on_echo(kind, **keys):
    return {"faults": [{"command": "^echo", "kind": kind, **keys}]}


def test_an_error_fails_only_its_own_command(connect_to_fake):
    assert connect_to_fake(on_echo("error", stderr="no\n", status=3)).shell("id -u; echo hi") == (
        "2000\n",
        "no\n",
        3,
    )


def test_after_and_times_choose_the_matches(connect_to_fake):
    client = connect_to_fake(on_echo("error", after=1, times=2))
    assert [client.shell("echo")[2] for _ in range(4)] == [0, 1, 1, 0]


def test_a_drop_sends_the_output_but_no_status(connect_to_fake):
    assert connect_to_fake(on_echo("drop")).shell("echo hi; id") == ("hi\n", "", None)


@pytest.mark.parametrize("count", [0, 3, 8, 13, 14, 999])
def test_a_cut_answer_is_never_whole(connect_to_fake, count):
    with connect_to_fake(on_echo("drop", after_bytes=count)).start("echo hi") as reply:
        assert reply.read() == WHOLE[: min(count, 13)]


def test_a_reset_is_a_tcp_reset(connect_to_fake):
    with pytest.raises(ConnectionResetError):
        connect_to_fake(on_echo("reset")).shell("echo hi")


def test_a_hang_holds_up_no_other_command(connect_to_fake):
    client = connect_to_fake(on_echo("hang"))
    with client.start("echo hi") as reply:
        assert reply.read(8) == WHOLE[:8]
        assert client.out("id -u") == "2000\n"
        client.server.stop()
        assert reply.read() == b""


def test_endless_output_goes_on(connect_to_fake):
    with connect_to_fake(on_echo("endless")).start("echo hi") as reply:
        assert reply.read(3_000_000).count(b"hi\n") > 990_000


def test_a_delayed_answer_is_whole(connect_to_fake):
    assert connect_to_fake(on_echo("delay", delay=0.01)).out("echo hi") == "hi\n"


@pytest.mark.parametrize(
    ("kind", "state"), [("offline", "offline"), ("unauthorized", "unauthorized"), ("reboot", "device")]
)
def test_losing_the_transport_ends_every_query_on_it(connect_to_fake, kind, state):
    client = connect_to_fake(on_echo(kind))
    with client.start("sleep 9999") as other:
        assert client.shell("echo hi") == ("", "", None)
        assert other.read() == b""
    assert client.device.state == state
    assert client.ask("host:transport-id:1").startswith(b"FAIL")


def test_a_silent_reboot_keeps_the_transport(connect_to_fake):
    client = connect_to_fake(on_echo("silent-reboot"))
    before = client.device.boot_id
    assert client.out("echo hi") == "hi\n"
    assert client.device.transport_id == 1
    assert client.device.boot_id != before


def test_a_crash_appears_once_its_command_is_asked(connect_to_fake):
    client = connect_to_fake(on_echo("crash", logs=[{"at": 5, "message": "boom"}]))
    assert client.out("logcat -d") == ""
    assert client.out("echo; logcat -d").endswith("01-01 00:00:05.000  4321  4321 E AndroidRuntime: boom\n")


def test_a_restart_gives_a_new_pid_and_count(connect_to_fake):
    client = connect_to_fake()
    client.device.add_fault(Fault(command="^true", kind="restart"))
    assert client.out("true; pidof system_server; getprop sys.system_server.start_count") == "1424\n2\n"


START_COUNT = "getprop sys.system_server.start_count"


def test_a_fault_fires_once_at_the_nth_change_whatever_is_read_between(connect_to_fake):
    client = connect_to_fake({"faults": [{"step": "change", "nth": 3, "kind": "restart"}]})
    changes = ["setprop debug.a 1", "settings --user 0 put global a 1", "input tap 1 1", "input tap 1 1"]
    assert [client.out(f"{change}; {START_COUNT}") for change in changes] == ["1\n", "1\n", "2\n", "2\n"]


def test_a_fault_of_an_answer_meets_the_command_of_its_step(connect_to_fake):
    client = connect_to_fake({"faults": [{"step": "input", "kind": "error"}]})
    commands = ["setprop debug.a 1", "input tap 1 1", "true", "input tap 1 1"]
    assert [client.shell(command)[2] for command in commands] == [0, 1, 0, 0]


def test_a_reboot_at_a_step_comes_in_place_of_its_change(connect_to_fake):
    client = connect_to_fake({"faults": [{"step": "set_setting", "kind": "reboot"}]})
    assert client.shell("settings put global a 1") == ("", "", None)
    assert client.out("settings get global a") == "null\n"


def test_a_crash_at_the_reboot_step_is_in_the_new_boot(connect_to_fake):
    client = connect_to_fake({"faults": [{"step": "reboot", "kind": "crash"}]})
    client.ask("host:transport:fake-0", "reboot:")
    assert "FATAL EXCEPTION" in client.out("logcat -d")


def test_a_suite_or_a_test_announces_a_step_of_its_own(connect_to_fake):
    client = connect_to_fake({"faults": [{"step": step, "kind": "restart"} for step in ("opened", "closed")]})
    assert client.out(f"fake-step other; {START_COUNT}; fake-step opened; {START_COUNT}") == "1\n2\n"
    client.device.announce("closed")
    assert client.out(START_COUNT) == "3\n"


def test_a_timed_fault_is_stamped_with_its_own_second_however_far_the_clock_jumps(connect_to_fake, clock):
    faults = [{"after_seconds": 3600, "kind": "reboot"}, {"after_seconds": 7200, "kind": "crash"}]
    client = connect_to_fake({"faults": faults})
    made, boot_id = client.device.made_ns / 1e9, client.device.boot_id
    clock.sleep(3000)
    assert client.out("cat /proc/sys/kernel/random/boot_id; logcat -d") == f"{boot_id}\n"
    clock.sleep(9000)
    stamp = float(client.out("logcat -d -v epoch").splitlines()[1].split()[0])
    uptime, date = float(client.out("cat /proc/uptime").split()[0]), int(client.out("date +%s"))
    assert [round(seconds, -2) for seconds in (stamp - made, uptime, date - made)] == [7200, 8400, 12_000]


def test_a_timed_fault_reaches_a_client_that_asks_nothing(connect_to_fake, clock):
    client = connect_to_fake({"faults": [{"after_seconds": 3600, "kind": "offline"}]})
    with client.start("sleep 9999") as asleep:
        clock.sleep(3600)
        assert asleep.read() == b""


def test_a_fault_waits_for_its_step_then_its_seconds_then_its_command(connect_to_fake, clock):
    client = connect_to_fake(on_echo("error", step="input", after_seconds=3600))
    statuses = []
    for command in ("true", "input tap 1 1", "true", "true"):
        clock.sleep(3600)
        statuses.append(client.shell(f"{command} && echo")[2])
    assert statuses == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({}, "needs 'command', 'step' or 'after_seconds'"),
        ({"command": "a", "nth": 2}, "'nth' goes with 'step'"),
        ({"step": "input", "after": 2}, "'after' goes with 'command'"),
        ({"after_seconds": 1, "times": 2}, "'times' goes with 'command'"),
    ],
)
def test_a_fault_must_say_when_it_fires(keys, why):
    with pytest.raises(ProfileError, match=why):
        profile_from({"faults": [{"kind": "crash", **keys}]})


def test_a_fault_that_another_forestalls_has_not_fired(connect_to_fake):
    client = connect_to_fake(on_echo("crash", expect="unfired"))
    client.device.add_fault(Fault(command="^echo", kind="error"))
    assert (client.shell("echo")[2], client.out("logcat -d"), client.server.misfires()) == (1, "", [])


def test_a_test_fails_unless_each_fault_did_as_expected(project):
    project.write(
        {
            "test_a.py": """
                import pytest
                from adbgate_fake import FakeServer, profile_from

                @pytest.mark.parametrize("expect", [None, "unfired", "either"])
                @pytest.mark.parametrize("step", ["planted", "other"])
                def test(step, expect):
                    fault = {"step": "planted", "kind": "crash"} | ({"expect": expect} if expect else {})
                    FakeServer([profile_from({"faults": [fault]})]).devices[0].announce(step)
            """
        }
    )
    env = {"PYTHONPATH": str(CHECKOUT / "tests"), "COLUMNS": "200"}
    run = project.run(*BARE_PYTEST, "-p", "fake_fixtures", "--tb=short", env=env)
    assert [line.split()[1] for line in run.lines if line.startswith("FAILED")] == [
        "test_a.py::test[planted-unfired]",
        "test_a.py::test[other-None]",
    ]
    run.shows(
        "the crash fault on fake-0 (step = 'planted') never fired",
        "the crash fault on fake-0 (step = 'planted') fired, and was expected not to",
    )

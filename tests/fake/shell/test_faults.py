import pytest

from adbgate_fake import Fault

WHOLE = b"\x01\x03\0\0\0hi\n\x03\x01\0\0\0\0"


def on_echo(kind, **keys):
    return {"faults": [{"command": "^echo", "kind": kind, **keys}]}


def test_an_error_fails_only_its_own_command(serve):
    assert serve(on_echo("error", stderr="no\n", status=3)).shell("id -u; echo hi") == ("2000\n", "no\n", 3)


def test_after_and_times_choose_the_matches(serve):
    client = serve(on_echo("error", after=1, times=2))
    assert [client.shell("echo")[2] for _ in range(4)] == [0, 1, 1, 0]


def test_a_drop_sends_the_output_but_no_status(serve):
    assert serve(on_echo("drop")).shell("echo hi; id") == ("hi\n", "", None)


@pytest.mark.parametrize("count", [0, 3, 8, 13, 14, 999])
def test_a_cut_answer_is_never_whole(serve, count):
    with serve(on_echo("drop", after_bytes=count)).start("echo hi") as reply:
        assert reply.read() == WHOLE[: min(count, 13)]


def test_a_reset_is_a_tcp_reset(serve):
    with pytest.raises(ConnectionResetError):
        serve(on_echo("reset")).shell("echo hi")


def test_a_hang_holds_up_no_other_command(serve):
    client = serve(on_echo("hang"))
    with client.start("echo hi") as reply:
        assert reply.read(8) == WHOLE[:8]
        assert client.out("id -u") == "2000\n"
        client.server.stop()
        assert reply.read() == b""


def test_endless_output_goes_on(serve):
    with serve(on_echo("endless")).start("echo hi") as reply:
        assert reply.read(3_000_000).count(b"hi\n") > 990_000


def test_a_delayed_answer_is_whole(serve):
    assert serve(on_echo("delay", delay=0.01)).out("echo hi") == "hi\n"


@pytest.mark.parametrize(
    ("kind", "state"), [("offline", "offline"), ("unauthorized", "unauthorized"), ("reboot", "device")]
)
def test_losing_the_transport_ends_every_query_on_it(serve, kind, state):
    client = serve(on_echo(kind))
    with client.start("sleep 9999") as other:
        assert client.shell("echo hi") == ("", "", None)
        assert other.read() == b""
    assert client.device.state == state
    assert client.ask("host:transport-id:1").startswith(b"FAIL")


def test_a_silent_reboot_keeps_the_transport(serve):
    client = serve(on_echo("silent-reboot"))
    before = client.device.boot_id
    assert client.out("echo hi") == "hi\n"
    assert client.device.transport_id == 1
    assert client.device.boot_id != before


def test_a_crash_appears_once_its_command_is_asked(serve):
    client = serve(on_echo("crash", logs=[{"at": 5, "message": "boom"}]))
    assert client.out("logcat -d") == ""
    assert client.out("echo; logcat -d").endswith("01-01 00:00:05.000  4321  4321 E AndroidRuntime: boom\n")


def test_a_restart_gives_a_new_pid_and_count(serve):
    client = serve()
    client.device.add_fault(Fault(command="^true", kind="restart"))
    assert client.out("true; pidof system_server; getprop sys.system_server.start_count") == "1424\n2\n"

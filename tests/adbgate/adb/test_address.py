import pytest

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target, parse_target, server_from

SOCKET, ADDRESS, PORT = "ADB_SERVER_SOCKET", "ANDROID_ADB_SERVER_ADDRESS", "ANDROID_ADB_SERVER_PORT"


@pytest.mark.parametrize(
    ("environ", "server"),
    [
        ({}, "tcp:127.0.0.1:5037"),
        ({SOCKET: "", ADDRESS: "", PORT: ""}, "tcp:127.0.0.1:5037"),
        ({"ANDROID_ADB_SERVER_HOST": "only-adbutils.invalid"}, "tcp:127.0.0.1:5037"),
        ({PORT: "65535"}, "tcp:127.0.0.1:65535"),
        ({ADDRESS: "lab.invalid", PORT: "1"}, "tcp:lab.invalid:1"),
        ({ADDRESS: "::1"}, "tcp:[::1]:5037"),
        ({ADDRESS: "[::1]"}, "tcp:[::1]:5037"),
        ({SOCKET: "tcp:7", ADDRESS: "lab.invalid", PORT: "8"}, "tcp:127.0.0.1:7"),
        ({SOCKET: "tcp:localhost:7"}, "tcp:127.0.0.1:7"),
        ({SOCKET: "localfilesystem:/a:b"}, "localfilesystem:/a:b"),
        ({SOCKET: "local:/a"}, "localfilesystem:/a"),
        ({SOCKET: "localabstract:a"}, "localabstract:a"),
    ],
)
def test_the_server_is_the_one_that_adb_would_use(environ, server):
    assert str(server_from(environ)) == server


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(SOCKET, value) for value in ("7", "tcp:", "tcp:host", "vsock:1:2", "localabstract:")],
        *[(PORT, value) for value in ("0", "65536", "x", "-1", "\u0663")],
        (ADDRESS, "a b"),
    ],
)
def test_a_bad_address_is_refused_by_the_name_of_its_variable(name, value):
    with pytest.raises(Refused, match=name):
        server_from({name: value})


@pytest.mark.parametrize(
    "serial",
    [
        "a",
        "0.0.0.0:6520",
        "adb-X1._adb-tls-connect._tcp",
        "adb-X1 (12)._adb-tls-connect._tcp",
        "[fe80::1%eth0]:5555",
    ],
)
def test_a_serial_is_taken_as_it_is(serial):
    assert parse_target(serial, Server("h", 1)) == Target(serial, serial, Server("h", 1))


@pytest.mark.parametrize("serial", ["", "-s", "a b", "a\n", "a;b", "a ()", "a (id)", " (2)", "[::1]"])
def test_what_is_no_serial_is_refused(serial):
    with pytest.raises(Refused, match="is not a serial"):
        parse_target(serial, Server("h", 1))


def test_the_command_to_repeat_is_quoted_and_names_a_server_that_the_user_named():
    assert Target("a", "a", Server("h", 1)).shell_command("pidof x") == "adb -s a shell 'pidof x'"
    assert Target("a@h:1", "a", Server("h", 1)).shell_command("id") == "adb -L tcp:h:1 -s a shell id"
    assert Target("a (2)", "a (2)", Server("h", 1)).shell_command("id") == "adb -s 'a (2)' shell id"

import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from adbgate_fake import FakeServer

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        ("host:version", "0029"),
        ("host:devices", "fake-0\tdevice\n"),
        (
            "host:devices-l",
            "fake-0                 device product:fake_phone model:Fake_phone device:fake transport_id:1\n",
        ),
        ("host:features", "shell_v2,cmd"),
        ("host:host-features", "shell_v2,cmd"),
        ("host-serial:fake-0:features", "shell_v2,cmd"),
        ("host-serial:fake-0:get-state", "device"),
        ("host-transport-id:1:get-serialno", "fake-0"),
    ],
)
def test_host_questions_are_answered(serve, request_, text):
    assert serve().ask(request_).decode() == f"OKAY{len(text):04x}{text}"


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("host:transport:fake-0", b"OKAY"),
        ("host:transport-id:1", b"OKAY"),
        ("host:transport-any", b"OKAY"),
        ("host:tport:any", b"OKAY" + struct.pack("<Q", 1)),
        ("host:tport:serial:fake-0", b"OKAY" + struct.pack("<Q", 1)),
    ],
)
def test_every_way_of_choosing_a_transport_reaches_the_shell(serve, request_, reply):
    assert serve().ask(request_, "shell:echo a; echo b >&2; false") == reply + b"OKAYa\nb\n"


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("host:transport:fake", "device 'fake' not found"),
        ("host:transport:fake-1", "device offline"),
        ("host-serial:fake-2:get-state", "device unauthorized."),
        ("host:transport:fake-3", "device 'fake-3' not found"),
        ("host:transport-id:99", "no device with transport id '99'"),
        ("host:transport-any", "more than one device/emulator"),
        ("host:nonsense", "unknown host service"),
    ],
)
def test_a_request_that_cannot_be_served_says_why(serve, request_, message):
    reply = serve({}, {"state": "offline"}, {"state": "unauthorized"}, {"state": "absent"}).ask(request_)
    assert reply.startswith(b"FAIL%04x%s" % (len(reply) - 8, message.encode()))


def test_an_absent_device_is_not_listed(serve):
    assert serve({"state": "absent"}, {"state": "offline"}).ask("host:devices")[8:] == b"fake-1\toffline\n"


def test_a_serial_may_hold_colons(serve):
    assert serve({"serial": "[::1]:6520"}).ask("host-serial:[::1]:6520:get-state") == b"OKAY0006device"


def test_repeated_serials_are_made_distinct(serve):
    assert serve({"serial": "a"}, {"serial": "a"}, {}).server.serials == ["a", "a-1", "fake-2"]


def test_a_pty_merges_the_streams_and_adds_carriage_returns(serve):
    assert serve().shell("echo a; echo b >&2", options="v2,TERM=xterm,pty") == ("a\r\nb\r\n", "", 0)


def test_shell_v2_needs_its_feature(serve):
    assert serve({"features": []}).ask("host:transport-any", "shell,v2:true") == b"OKAYFAIL0006closed"


def test_unread_input_does_not_cost_the_client_its_answer(serve):
    client = serve({"commands": [{"run": "big", "stdout": "x" * 3_000_000}]})
    with socket.create_connection(("127.0.0.1", client.server.port), timeout=30) as connection:
        connection.sendall(b"0012host:transport-any0009shell:big" + struct.pack("<BI", 4, 0))
        with connection.makefile("rb") as reply:
            assert len(reply.read()) == 8 + 3_000_000


def test_wait_for_answers_when_the_device_arrives(serve):
    client = serve({"state": "absent"})
    with client.open("host-serial:fake-0:wait-for-any-device") as reply:
        assert reply.read(4) == b"OKAY"
        client.device.state = "device"
        assert reply.read() == b"OKAY"


def test_a_reboot_starts_a_new_boot_on_a_new_transport(serve):
    client = serve({"logs": [{"message": "old"}], "properties": {"sys.system_server.start_count": "3"}})
    before = client.out(BOOT_ID)
    with client.open("host-serial:fake-0:wait-for-any-disconnect") as waiting:
        assert waiting.read(4) == b"OKAY"
        assert client.ask("host:transport-id:1", "reboot:") == b"OKAYOKAY"
        assert waiting.read() == b"OKAY"
    assert client.ask("host:transport-id:1").startswith(b"FAIL")
    assert client.out(BOOT_ID) != before
    assert client.out("logcat -d; getprop sys.system_server.start_count") == "1\n"


def test_kill_is_refused_and_the_server_lives(serve):
    client = serve()
    assert client.ask("host:kill").startswith(b"FAIL")
    assert client.out("echo alive") == "alive\n"


def test_256_devices_answer_side_by_side(serve):
    client = serve(*[{}] * 256)
    with ThreadPoolExecutor(64) as pool:
        ids = list(pool.map(lambda serial: client.out(BOOT_ID, serial=serial), client.server.serials))
    assert ids == [f"{device.boot_id}\n" for device in client.server.devices]
    assert len(set(ids)) == 256
    assert client.ask("host:devices-l").count(b"transport_id:") == 256


def test_stop_ends_hung_connections_and_their_threads(serve):
    before = set(threading.enumerate())
    client = serve({"faults": [{"command": "true", "kind": "hang"}, {"command": "id", "kind": "endless"}]})
    with client.start("true") as hung, client.start("sleep 9999") as asleep, client.start("id"):
        client.server.stop()
        assert (hung.read(), asleep.read()) == (b"", b"")
    assert not [thread for thread in set(threading.enumerate()) - before if thread.name == "fake-adb"]


def test_the_real_servers_port_is_refused():
    with pytest.raises(ValueError, match="real adb server"):
        FakeServer([], port=5037)


def test_the_fake_loads_neither_the_library_nor_a_way_to_run_commands():
    code = (
        "import sys, adbgate_fake.shell.tools as tools; tools._load_tools();"
        "print([name for name in ('adbgate', 'adbutils', 'pytest') if name in sys.modules],"
        "[name for name, module in list(sys.modules.items())"
        " if name.startswith('adbgate_fake') and 'subprocess' in vars(module)])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] []\n"

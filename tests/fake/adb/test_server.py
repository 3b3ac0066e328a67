import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from adbgate_fake import FakeServer

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def test_repeated_serials_are_made_distinct(connect_to_fake):
    assert connect_to_fake({"serial": "a"}, {"serial": "a"}, {}).server.serials == ["a", "a-1", "fake-2"]


def test_unread_input_does_not_cost_the_client_its_answer(connect_to_fake):
    client = connect_to_fake({"commands": [{"run": "big", "stdout": "x" * 3_000_000}]})
    with socket.create_connection(("127.0.0.1", client.server.port), timeout=30) as connection:
        connection.sendall(b"0012host:transport-any0009shell:big" + struct.pack("<BI", 4, 0))
        with connection.makefile("rb") as reply:
            assert len(reply.read()) == 8 + 3_000_000


@pytest.mark.exhaustive
def test_256_devices_answer_side_by_side(connect_to_fake):
    client = connect_to_fake(*[{}] * 256)
    with ThreadPoolExecutor(64) as pool:
        ids = list(pool.map(lambda serial: client.out(BOOT_ID, serial=serial), client.server.serials))
    assert ids == [f"{device.boot_id}\n" for device in client.server.devices]
    assert len(set(ids)) == 256
    assert client.ask("host:devices-l").count(b"transport_id:") == 256


def test_stop_ends_hung_connections_and_their_threads(connect_to_fake):
    before = set(threading.enumerate())
    client = connect_to_fake(
        {"faults": [{"command": "true", "kind": "hang"}, {"command": "id", "kind": "endless"}]}
    )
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

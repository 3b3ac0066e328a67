import pytest

from adbgate.adb.address import Server, Target
from adbgate.lab.pool import down
from adbgate_fake import FakeServer, profile_from


@pytest.mark.parametrize("first", ["healthy", "offline"])
def test_a_serial_that_two_devices_have_is_down(first):
    profiles = {"serial": "A", "extends": first}, {"serial": "twin"}, {"serial": "spare"}
    with FakeServer([profile_from(one) for one in profiles]) as server:
        server.devices[1].serial = "A"
        pool = [Target(name, name, Server("127.0.0.1", server.port)) for name in ("A", "spare")]
        assert down(pool) == {pool[0]: "2 attached devices have this serial"}

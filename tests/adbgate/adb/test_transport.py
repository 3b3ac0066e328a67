import pytest

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import DeviceUnreachable, QueryFailed


@pytest.mark.parametrize(
    ("profile", "why"),
    [
        ({"state": "absent"}, r"not attached; attached: phone:5555 \(device\)"),
        ({"state": "offline"}, "its state is offline; also attached: phone:5555"),
        ({"state": "unauthorized"}, "its state is unauthorized"),
        ({"features": ["cmd", "not_shell_v2"]}, "it has no shell_v2"),
    ],
)
def test_no_other_device_stands_in_for_one_that_cannot_be_used(serve, profile, why):
    bench = serve({"serial": "phone", **profile}, {"serial": "phone:5555"})
    with pytest.raises(DeviceUnreachable, match=f"^{why}"):
        bench.transport.pin(10)
    with pytest.raises(DeviceUnreachable, match="never reached"):
        bench.transport.shell("true", ShellStream(), 10)
    assert [fake.commands for fake in bench.server.devices] == [[], []]


def test_a_device_that_takes_over_the_serial_gets_no_command(serve):
    bench = serve({}, {})
    device, usurper = bench.device(), bench.server.devices[1]
    bench.fake.state, usurper.serial = "absent", bench.fake.serial
    with pytest.raises(DeviceUnreachable, match="the connection to the device was lost"):
        device.shell("true")
    assert usurper.commands == []


def test_endless_output_ends_at_the_limit(serve):
    bench = serve({"faults": [{"command": "^echo", "kind": "endless"}]})
    bench.transport.pin(10)
    stream = ShellStream(limit=2**20)
    with pytest.raises(QueryFailed, match="longer than the limit of 1 MiB"):
        bench.transport.shell("echo y", stream, 10)
    assert 2**19 < len(stream.stdout) <= 2**20

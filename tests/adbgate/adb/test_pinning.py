"""No command reaches any device but the pinned one, whatever the adb server does."""

import io
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.adb.frames import ShellStream
from adbgate.model.errors import AnotherDevice, DeviceUnreachable, QueryFailed
from adbgate_fake import FakeServer, Fault, profile_from
from fakes import opened_device, served

WHO_IS_THIS = re.compile(r"cat( /proc/\S+)+|getprop ro\.\S+")
OURS = {"properties": {"ro.serialno": "OURS"}}
PAIRS = {
    "another serial number": (OURS, {"properties": {"ro.serialno": "OTHER"}}),
    "a lost serial number": (OURS, {}),
    "one serial number": (OURS, OURS),
    "no serial numbers": ({}, {}),
}
USES = {
    "shell": lambda way: way.shell("rm /data/local/tmp/a", ShellStream(), 10),
    "follow": lambda way: way.follow("logcat", 10).close(),
    "reboot": lambda way: way.reboot(10),
    "root": lambda way: way.restart_adbd("root", 10),
    "pull": lambda way: way.pull("/a", io.BytesIO(), 10),
    "pin": lambda way: way.pin(10),
}


def heard(fake):
    return [line for line in fake.commands if not WHO_IS_THIS.fullmatch(line)] + fake.steps


def take_over(bench, *, keeps_id):
    """A network device's transport keeps its id when another answers at its address."""
    ours, other = bench.server.devices
    ours.state, other.serial, other.state = "absent", ours.serial, "device"
    if keeps_id:
        other.transport_id = ours.transport_id
    return other


@given(
    st.sampled_from(sorted(PAIRS)),
    st.sampled_from(
        ["takes the serial", "takes the id too", "the server restarts", "it restarts without ours"]
    ),
    st.lists(st.sampled_from(sorted(USES)), min_size=1, max_size=5),
)
def test_a_stranger_is_asked_only_who_it_is(pair, upset, uses):
    with served(*PAIRS[pair]) as bench:
        bench.open()
        ours, other = bench.server.devices
        if upset.startswith("takes"):
            take_over(bench, keeps_id=upset.endswith("too"))
        else:
            bench.server.stop()
            ours.transport_id, other.transport_id = other.transport_id, ours.transport_id
            if upset.endswith("without ours"):
                ours.state, other.serial = "absent", ours.serial
            bench.server.start()
        for use in uses:
            with suppress(QueryFailed):
                USES[use](bench.transport)
        bench.monitored.close()
        assert heard(other) == []


@pytest.mark.parametrize("keeps_id", [True, False])
def test_the_line_blames_the_lab_and_names_both(serve, keeps_id):
    bench = serve(*PAIRS["another serial number"])
    bench.open()
    take_over(bench, keeps_id=keeps_id)
    bench.monitored.close()
    [line] = bench.run_faults()
    assert line.cause == "unreachable"
    assert line.message.endswith(
        "a fault of the lab: it has serial number OTHER, and the run's had serial number OURS"
    )


def test_a_device_that_does_not_say_who_it_is_gets_nothing_else(serve):
    device = opened_device(bench := serve(OURS, OURS))
    other = take_over(bench, keeps_id=True)
    other.boot_id = bench.fake.boot_id
    other.add_fault(Fault(command="^getprop", kind="drop"))
    with pytest.raises(DeviceUnreachable, match="who has its serial now is unknown"):
        device.shell("true")
    assert heard(other) == []


def test_a_break_before_the_device_said_who_it_is_is_not_mended(serve):
    bench = serve({}, {})
    bench.transport.pin(10)
    other = take_over(bench, keeps_id=True)
    with pytest.raises(DeviceUnreachable, match="before the device had said who it is"):
        bench.transport.pin(10)
    assert other.commands == []


def test_the_same_device_goes_on_after_a_break_and_is_asked_who_it_is_once(serve):
    device = opened_device(bench := serve(OURS))
    del bench.fake.commands[:]
    device.shell("true")
    assert bench.fake.commands == ["true"]
    bench.server.stop()
    bench.server.start()
    device.shell("true")
    device.shell("true")
    assert (len(bench.fake.commands), heard(bench.fake)) == (6, ["true"] * 3)


def test_values_go_back_to_the_device_when_it_returns_after_a_stranger(serve):
    device = opened_device(bench := serve(*PAIRS["another serial number"]))
    device.set_setting("global", "a", "1")
    other = take_over(bench, keeps_id=True)
    with pytest.raises(AnotherDevice):
        device.shell("true")
    other.state, bench.fake.state = "absent", "device"
    bench.monitored.restorer.close()
    assert (bench.fake.profile.settings, heard(other)) == ({}, [])


def test_a_new_server_on_the_port_is_not_trusted_for_its_ids(serve):
    device = opened_device(bench := serve(OURS))
    bench.server.stop()
    stranger = profile_from({"properties": {"ro.serialno": "OTHER"}})
    with FakeServer([stranger], port=bench.server.port) as second, pytest.raises(AnotherDevice):
        device.shell("true")
    assert heard(second.devices[0]) == []

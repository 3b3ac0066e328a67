import struct

import pytest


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
def test_host_questions_are_answered(connect_to_fake, request_, text):
    assert connect_to_fake().ask(request_).decode() == f"OKAY{len(text):04x}{text}"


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
def test_every_way_of_choosing_a_transport_reaches_the_shell(connect_to_fake, request_, reply):
    assert connect_to_fake().ask(request_, "shell:echo a; echo b >&2; false") == reply + b"OKAYa\nb\n"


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
def test_a_request_that_cannot_be_served_says_why(connect_to_fake, request_, message):
    reply = connect_to_fake({}, {"state": "offline"}, {"state": "unauthorized"}, {"state": "absent"}).ask(
        request_
    )
    assert reply.startswith(b"FAIL%04x%s" % (len(reply) - 8, message.encode()))


def test_an_absent_device_is_not_listed(connect_to_fake):
    assert (
        connect_to_fake({"state": "absent"}, {"state": "offline"}).ask("host:devices")[8:]
        == b"fake-1\toffline\n"
    )


def test_a_serial_may_hold_colons(connect_to_fake):
    assert (
        connect_to_fake({"serial": "[::1]:6520"}).ask("host-serial:[::1]:6520:get-state") == b"OKAY0006device"
    )


def test_wait_for_answers_when_the_device_arrives(connect_to_fake):
    client = connect_to_fake({"state": "absent"})
    with client.open("host-serial:fake-0:wait-for-any-device") as reply:
        assert reply.read(4) == b"OKAY"
        client.device.state = "device"
        assert reply.read() == b"OKAY"


def test_kill_is_refused_and_the_server_lives(connect_to_fake):
    client = connect_to_fake()
    assert client.ask("host:kill").startswith(b"FAIL")
    assert client.out("echo alive") == "alive\n"

"""A server that is named as `localhost` may listen on ::1."""

import socket
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import pytest

from adbgate.adb.address import DEFAULT_SERVER, parse_target
from adbgate.adb.pinning import Pin
from adbgate.model.errors import AnotherDevice, DeviceUnreachable
from adbgate_fake import FakeServer, profile_from


@pytest.fixture
def on_ipv6():
    """Yield a fake on ::1, and the socket that holds its port on 127.0.0.1 without listening."""
    with ExitStack() as cleanup:
        held = cleanup.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        try:
            listener = socket.create_server(("::1", held.getsockname()[1]), family=socket.AF_INET6)
        except OSError as error:
            pytest.skip(f"cannot listen on ::1: {error}")
        with patch("socket.create_server", return_value=listener):
            server = cleanup.enter_context(FakeServer([profile_from({})]))
        yield server, held


def pin_at(host, server):
    pin = Pin(parse_target(f"{server.serials[0]}@{host}:{server.port}", DEFAULT_SERVER))
    pin.attach(5)
    return pin


def test_localhost_falls_back_to_ipv6_and_an_address_does_not(on_ipv6):
    at = partial(pin_at, server=on_ipv6[0])
    assert at("localhost").identify(5).boot_id == at("[::1]").identify(5).boot_id
    with pytest.raises(DeviceUnreachable, match=r"no adb server answers at tcp:127\.0\.0\.1:"):
        at("127.0.0.1")


def test_a_server_that_comes_up_on_ipv4_gets_no_command_of_the_pinned_device(on_ipv6):
    server, held = on_ipv6
    pin = pin_at("localhost", server)
    held.listen()
    held.setblocking(False)
    assert pin.identify(5).boot_id
    with pytest.raises(BlockingIOError):
        held.accept()


def test_a_device_on_ipv6_does_not_take_the_place_of_the_pinned_one(on_ipv6):
    other, held = on_ipv6
    held.listen()
    with patch("socket.create_server", return_value=held.dup()), FakeServer([profile_from({})]) as first:
        pin = pin_at("localhost", first)
        pin.identify(5)
        held.close()
    assert first.serials == other.serials
    with pytest.raises(AnotherDevice), pin.service("reboot:", 5):
        pass


def test_a_repeat_line_keeps_the_name_that_reaches_both():
    assert parse_target("a@localhost:7", DEFAULT_SERVER).adb_command() == "adb -L tcp:localhost:7"

"""A client of its own, so that the fake is not tested through the library that it exists to test."""

import contextlib
import io
import socket
import struct

import pytest

from adbgate_fake import FakeServer, Profile, profile_from


class Client:
    def __init__(self, server):
        self.server = server
        self.device = server.devices[0]

    def open(self, *requests):
        connection = socket.create_connection(("127.0.0.1", self.server.port), timeout=30)
        for request in requests:
            data = request.encode()
            connection.sendall(b"%04x" % len(data) + data)
        with connection:
            return connection.makefile("rb")

    def ask(self, *requests):
        with self.open(*requests) as reply:
            return reply.read()

    def start(self, command, options="v2,raw", serial=None):
        reply = self.open(f"host:transport:{serial or self.device.serial}", f"shell,{options}:{command}")
        assert reply.read(8) == b"OKAYOKAY"
        return reply

    def shell(self, command, **how):
        """Gives stdout, stderr and the status, which is None when no exit packet came."""
        with self.start(command, **how) as reply:
            frames = io.BytesIO(reply.read())
        streams = {1: b"", 2: b"", 3: b""}
        while header := frames.read(5):
            kind, length = struct.unpack("<BI", header)
            streams[kind] += frames.read(length)
        return streams[1].decode(), streams[2].decode(), streams[3][0] if streams[3] else None

    def out(self, command, **how):
        stdout, stderr, status = self.shell(command, **how)
        assert (stderr, status) == ("", 0)
        return stdout


@pytest.fixture
def connect_to_fake():
    """Starts a server for the profiles, or dicts of changes, and gives a client of it."""
    with contextlib.ExitStack() as servers:

        def start(*profiles):
            built = [one if isinstance(one, Profile) else profile_from(one) for one in profiles or [{}]]
            return Client(servers.enter_context(FakeServer(built)))

        yield start

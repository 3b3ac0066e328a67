"""Servers that behave as the fake never would."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress

import pytest

from adbgate.adb.address import Server, server_from
from adbgate.adb.wire import Client, Connection, talk
from adbgate.model.errors import DeviceUnreachable, QueryFailed, QueryTimedOut


@contextmanager
def replying(pieces, listener=None, pause=0):
    """Answers one request, piece by piece."""
    listener = listener or socket.create_server(("127.0.0.1", 0))
    listener.settimeout(10)
    over = threading.Event()

    def reply():
        with suppress(OSError), listener.accept()[0] as client:
            client.recv(1024)
            for piece in pieces:
                client.sendall(piece)
                if over.wait(pause):
                    return

    thread = threading.Thread(target=reply)
    thread.start()
    with listener:
        try:
            yield listener.getsockname()
        finally:
            over.set()
            thread.join()


def ask(server, timeout=10):
    with talk(server, timeout) as client:
        return client.ask_server("host:devices-l")


def test_a_trickle_does_not_extend_the_deadline():
    # Each byte comes well within the deadline, and the whole answer well after it.
    trickle = replying([b"OKAY00c8", *[b"x"] * 200], pause=0.01)
    with trickle as address, pytest.raises(QueryTimedOut, match=r"^timed out after 0.2 s$"):
        ask(Server(*address), 0.2)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (b"", "closed before the answer was complete"),
        (b"OKAY0010short", "closed before the answer was complete"),
        (b"OKAY-001", "sent '-001' in place of a length"),
        (b"FAIL0004nope", "the adb server said: nope"),
        (b"FAIL0001\xff", r"the adb server said: \\xff"),
        (b"HTTP/1.1 400", "HTTP"),
        (b"\xff\xfe\xfd\xfc", "xff"),
    ],
)
def test_a_broken_reply_is_a_failed_query_that_says_why(reply, why):
    with replying([reply]) as address, pytest.raises(QueryFailed, match=why):
        ask(Server(*address))


@pytest.mark.parametrize("scheme", ["localfilesystem", *["localabstract"] * (sys.platform == "linux")])
def test_a_server_on_a_unix_socket_is_reached(scheme):
    # pytest's tmp_path can be too long for a socket's name.
    with tempfile.TemporaryDirectory() as folder:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind("\0" * (scheme == "localabstract") + f"{folder}/adb")
        listener.listen()
        with replying([b"OKAY0002hi"], listener):
            assert ask(server_from({"ADB_SERVER_SOCKET": f"{scheme}:{folder}/adb"})) == "hi"


def test_one_private_name_of_adbutils_is_overridden_and_it_has_not_moved():
    overridden = {
        name
        for ours in (Client, Connection)
        for name in vars(ours)
        if name.startswith("_") and not name.endswith("__") and hasattr(ours.__base__, name)
    }
    assert overridden == {"_safe_connect"}
    assert "_safe_connect" in Connection.__base__.__init__.__code__.co_names


def test_no_server_is_started_when_none_answers(tmp_path, monkeypatch):
    adb = tmp_path / "adb"
    adb.write_text('#!/bin/sh\n: > "$0.ran"\n')
    adb.chmod(0o755)
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(adb))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for server in (Server(*deaf.getsockname()), Server(str(tmp_path / "none"), 0)):
            with pytest.raises(DeviceUnreachable, match=f"^no adb server answers at {server} "):
                ask(server, 2)
    assert not (tmp_path / "adb.ran").exists()


def test_an_empty_port_variable_survives_loading_adbutils():
    code = "import os, adbgate.adb.wire; print(repr(os.environ['ANDROID_ADB_SERVER_PORT']))"
    environ = os.environ | {"ANDROID_ADB_SERVER_PORT": ""}
    assert subprocess.check_output([sys.executable, "-c", code], env=environ) == b"''\n"

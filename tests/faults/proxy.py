"""A loopback proxy in front of a fake adb server, which breaks one connection at one byte."""

import select
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

KINDS = ("cut", "reset", "stall")


@dataclass(frozen=True)
class Break:
    kind: str
    offset: int
    """How many of the server's bytes get through."""
    request: str = ""
    """Only connections on which the client has sent this text count."""
    skip: int = 0
    """How many such connections are left alone first."""


class Trap:
    """What the proxy does to connections, and what came of it."""

    def __init__(self, fault: Break | None = None) -> None:
        self.fault = fault
        self.sprung = False
        self.heard: list[bytearray] = []
        """What the server sent, for each connection that counts."""
        self._lock = threading.Lock()

    def enlist(self, heard: bytearray) -> Break | None:
        with self._lock:
            self.heard.append(heard)
            return self.fault if self.fault and len(self.heard) == self.fault.skip + 1 else None


class Proxy:
    def __init__(self, upstream_port: int) -> None:
        self.trap = Trap()
        self._upstream = ("127.0.0.1", upstream_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open = True
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Self:
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        socket.create_connection(("127.0.0.1", self.port)).close()
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while self._open:
            client = self._listener.accept()[0]
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(self._upstream) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(client, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        trap, fault, enlisted = self.trap, None, False
        wanted = trap.fault.request.encode() if trap.fault else b""
        asked, heard = b"", bytearray()
        while True:
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(65536)):
                return _hang_up(client)
            if source is client:
                asked += data
                if not enlisted and wanted in asked:
                    enlisted, fault = True, trap.enlist(heard)
                server.sendall(data)
            elif fault and len(heard) + len(data) > fault.offset:
                client.sendall(data[: max(0, fault.offset - len(heard))])
                trap.sprung = True
                return _ENDINGS[fault.kind](client)
            else:
                heard += data
                client.sendall(data)


def _stall(client: socket.socket) -> None:
    while client.recv(65536):
        pass


def _hang_up(client: socket.socket) -> None:
    # Closing with input unread would be a reset.
    client.shutdown(socket.SHUT_WR)
    _stall(client)


def _reset(client: socket.socket) -> None:
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


_ENDINGS = {"cut": _hang_up, "reset": _reset, "stall": _stall}

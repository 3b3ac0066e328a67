"""The transport to a live device, through its adb server."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO, Literal

from adbgate._util.text import decode, quote
from adbgate.adb import sync
from adbgate.adb.address import Target
from adbgate.adb.attached import Attached, parse_attached, transport_of
from adbgate.adb.frames import CLOSE_STDIN, ShellStream
from adbgate.adb.spool import SpooledStream
from adbgate.adb.transport import Stream, Transport
from adbgate.adb.wire import Client, Connection, talk
from adbgate.model.errors import DeviceUnreachable, QueryFailed

LARGE_ANSWER = 8 * 2**20
"""Past this size answers take turns, or a device that floods every query would cost 64 MiB for each."""
_LONGEST_TEXT = 4096


class AdbTransport(Transport):
    """Pinned to one transport id, so that a device that takes over the serial gets no command."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._id: int | None = None
        self._large_answer = threading.Lock()

    def pin(self, timeout: float) -> None:
        """Finds the serial's present transport, or raises DeviceUnreachable."""
        target = self._target
        if target.missing:
            raise DeviceUnreachable(target.missing)
        try:
            with talk(target.server, timeout) as client:
                attached = self._attached(client)
                online = {row.serial for row in attached if row.state == "device"}
                serial = next(
                    (s for s in (target.serial, *target.other_serials) if s in online), target.serial
                )
                found = transport_of(serial, attached)
                features = client.ask_server(f"host-transport-id:{found}:features")
        except QueryFailed as error:
            raise DeviceUnreachable(error.reason) from None
        if "shell_v2" not in features.strip().split(","):
            raise DeviceUnreachable("it has no shell_v2, so exit statuses cannot be read")
        self._id = found

    def give_up(self, why: str) -> None:
        self._target, self._id = replace(self._target, missing=why), None

    def _attached(self, client: Client) -> list[Attached]:
        """With --connect, a network device that is not online is connected first."""
        serial, attached = self._target.serial, parse_attached(client.ask_server("host:devices-l"))
        states = {row.state for row in attached if row.serial in (serial, *self._target.other_serials)}
        if not (self._target.connect and self._target.on_the_network and states <= {"offline"}):
            return attached
        if any(row.serial == serial for row in attached):
            # Or the server would only say that it is connected already.
            client.ask_server(f"host:disconnect:{serial}")
        said = client.ask_server(f"host:connect:{serial}").strip()
        attached = parse_attached(client.ask_server("host:devices-l"))
        if all(row.serial != serial for row in attached):
            raise DeviceUnreachable(f"adb connect said {quote(said)}")
        return attached

    def shell(self, command: str, stream: ShellStream, timeout: float) -> None:
        """Fills `stream` up to the exit packet, or raises QueryFailed and leaves what came."""
        send = partial(self._send, timeout=timeout)
        if not (stream.batch and stream.batch.fill(command, stream, send)):
            send(command, stream)

    def _send(self, command: str, stream: ShellStream, timeout: float) -> None:
        deadline, received = time.monotonic() + timeout, 0
        with self._started(command, timeout) as connection, ExitStack() as held:
            while stream.status is None:
                chunk = connection.recv(2**18)
                if not chunk:
                    raise QueryFailed("the connection closed before the command's exit status arrived")
                stream.feed(chunk)
                if stream.has_moved_on():
                    connection.renew(timeout)
                    deadline = time.monotonic() + timeout
                if received <= LARGE_ANSWER < received + len(chunk) and stream.status is None:
                    held.enter_context(self._turn(deadline))
                received += len(chunk)

    def follow(self, command: str, timeout: float) -> Stream:
        with self._started(command, timeout) as connection:
            return SpooledStream(connection.conn.dup())

    def reboot(self, timeout: float) -> None:
        """Only asks. The caller learns from the boot id whether it happened."""
        with self.service("reboot:", timeout) as connection, suppress(ConnectionError):
            connection.recv(1024)

    def restart_adbd(self, service: Literal["root", "unroot"], timeout: float) -> str:
        said = b""
        with self.service(f"{service}:", timeout) as connection, suppress(ConnectionError):
            while len(said) < _LONGEST_TEXT and (chunk := connection.recv(_LONGEST_TEXT)):
                said += chunk
        return decode(said).strip()

    def push(self, file: BinaryIO, remote: str, mode: int, timeout: float) -> str:
        with self.service("sync:", timeout) as connection:
            return sync.send(connection, file, remote, mode, timeout)

    def pull(self, remote: str, file: BinaryIO, timeout: float) -> str:
        with self.service("sync:", timeout) as connection:
            return sync.receive(connection, remote, file, timeout)

    @contextmanager
    def service(self, name: str, timeout: float) -> Iterator[Connection]:
        """One of adbd's services. Whatever goes wrong on the wire comes out as a QueryFailed."""
        with talk(self._target.server, timeout) as client:
            yield client.open_service(self._target.serial, self._pinned(), name)

    @contextmanager
    def _started(self, command: str, timeout: float) -> Iterator[Connection]:
        with self.service(f"shell,v2,raw:{command}", timeout) as connection:
            # Without this, a command that reads its input would wait. A quick one may be gone already.
            with suppress(ConnectionError):
                connection.conn.sendall(CLOSE_STDIN)
            yield connection

    @contextmanager
    def _turn(self, deadline: float) -> Iterator[None]:
        if not self._large_answer.acquire(timeout=max(0, deadline - time.monotonic())):
            raise TimeoutError
        try:
            yield
        finally:
            self._large_answer.release()

    def _pinned(self) -> int:
        if self._id is None:
            raise DeviceUnreachable(self._target.missing or "the device was never reached")
        return self._id

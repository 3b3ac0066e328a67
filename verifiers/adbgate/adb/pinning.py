"""Decides whether the far end is still the run's device. Every connection to a device is opened here.

A transport id alone does not name a device: a restarted server counts from 1 again, and a network device
keeps its id when another answers at its address. So one idle connection is held open on the transport.
The server closes it when it exits or loses the device, and until then the far end cannot have changed.
"""

import socket
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

from adbgate._util.text import decode, quote
from adbgate.adb.address import Server, Target
from adbgate.adb.attached import Attached, parse_attached, transport_of
from adbgate.adb.frames import ShellStream
from adbgate.adb.identity import Identity, ask_who
from adbgate.adb.wire import Client, Connection, talk
from adbgate.model.errors import AnotherDevice, DeviceUnreachable, NoShellV2, QueryFailed

_LOST = "the connection to the device was lost"
_LONGEST_ANSWER = 2**20
_KEEPALIVE_SECONDS = 5


class _Hold:
    """One unbroken attachment of one device to one server."""

    def __init__(self, server: Server, serial: str, transport_id: int, idle: socket.socket) -> None:
        self.server = server
        self.serial = serial
        self.transport_id = transport_id
        self._idle = idle
        weakref.finalize(self, idle.close)
        idle.setblocking(False)
        if idle.family != socket.AF_UNIX:
            # A server on a host that loses power closes nothing.
            idle.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
                if hasattr(socket, name):
                    idle.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEPALIVE_SECONDS)

    @property
    def is_broken(self) -> bool:
        try:
            self._idle.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True


class Pin:
    """Ties a run to one device, and opens every connection to it."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._hold: _Hold | None = None
        self._known: Identity | None = None
        self._answered_at = 0.0
        self._why_refused = ""
        """Why the device that last had the serial was turned away."""
        self._lock = threading.RLock()

    @property
    def serial(self) -> str:
        return self._hold.serial if self._hold else ""

    def attach(self, timeout: float, *, anew: bool = False) -> None:
        """Hold the device that has the serial now, or raise DeviceUnreachable. See `Transport.pin`."""
        with self._lock:
            if anew:
                self._hold, self._known, self._answered_at = None, None, 0
            found, held = self._find(timeout), self._hold
            if held is None or held.is_broken or held.transport_id != found.transport_id:
                self._accept(found, timeout)

    def remember(self, identity: Identity) -> None:
        self._known = identity

    def note_answer(self, asked_at: float) -> None:
        """Note that the device answered a command which was sent at this time."""
        self._answered_at = max(self._answered_at, asked_at)

    def identify(self, timeout: float) -> Identity:
        """Ask the held device who it is, and remember that."""
        self._known = ask_who(partial(self._output_of, self._unbroken(timeout), timeout))
        return self._known

    def prepare_for_break(self, timeout: float) -> None:
        """Make sure that the device can be recognised when it comes back."""
        if self._known is None or self._known.serial_number is None:
            self.identify(timeout)

    def service(self, name: str, timeout: float) -> AbstractContextManager[Connection]:
        """Open one of adbd's services. Whatever goes wrong on the wire comes out as a QueryFailed."""
        return self._open(self._unbroken(timeout), name, timeout)

    @contextmanager
    def _open(self, hold: _Hold, service: str, timeout: float) -> Iterator[Connection]:
        with talk(hold.server, timeout) as client:
            connection = client.select_transport(self._target.serial, hold.transport_id)
            # Only now: the hold then vouches for this very connection, on which nothing has been sent yet.
            if hold.is_broken:
                raise DeviceUnreachable(_LOST)
            connection.request(service)
            yield connection

    def _unbroken(self, timeout: float) -> _Hold:
        """Return the hold, renewed if it has broken, or raise DeviceUnreachable.

        It is renewed only if the transport id is the same. A new one may bring adbd other rights.
        """
        if self._hold and not self._hold.is_broken:
            return self._hold
        with self._lock:
            if self._hold is None:
                raise DeviceUnreachable(self._target.missing or "the device was never reached")
            if self._hold.is_broken:
                try:
                    found = self._find(timeout, may_connect=False)
                except DeviceUnreachable as error:
                    raise DeviceUnreachable(f"{_LOST}: {error.reason}") from None
                if found.transport_id != self._hold.transport_id:
                    why = f"{_LOST}: the adb server, adbd or the device has restarted"
                    raise AnotherDevice(self._why_refused) if self._why_refused else DeviceUnreachable(why)
                self._accept(found, timeout)
            return self._hold

    def _accept(self, found: _Hold, timeout: float) -> None:
        """Make `found` the hold, if it is the first or leads to the same device."""
        if self._hold or self._known:
            if self._known is None:
                raise DeviceUnreachable(f"{_LOST} before the device had said who it is")
            try:
                seen = ask_who(partial(self._output_of, found, timeout))
            except QueryFailed as error:
                raise DeviceUnreachable(
                    f"{_LOST}, and who has its serial now is unknown: {error.reason}"
                ) from None
            known = replace(self._known, seen_at=max(self._known.seen_at, self._answered_at))
            why = known.mismatch_with(seen)
            if why:
                self._why_refused = f"another device has taken its serial, which is a fault of the lab: {why}"
                raise AnotherDevice(self._why_refused, seen.boot_id if known.serial_number is None else None)
            self._known, self._why_refused = seen, ""
        self._hold = found

    def _find(self, timeout: float, *, may_connect: bool = True) -> _Hold:
        """Take hold of the serial's present transport. Only the server is asked."""
        target = self._target
        if target.missing:
            raise DeviceUnreachable(target.missing)
        try:
            with talk(target.server, timeout) as client:
                attached = self._attached(client, may_connect and target.connect)
                online = {row.serial for row in attached if row.state == "device"}
                serials = (target.serial, *target.other_serials)
                serial = next((one for one in serials if one in online), target.serial)
                found = transport_of(serial, attached)
                hold = _Hold(client.server, serial, found, client.select_transport(serial, found).conn.dup())
                if client.ask_server(f"host-transport-id:{found}:get-serialno") != serial:
                    raise QueryFailed("the adb server's list of devices changed as it was read")
                features = client.ask_server(f"host-transport-id:{found}:features")
        except QueryFailed as error:
            raise DeviceUnreachable(error.reason) from None
        if "shell_v2" not in features.strip().split(","):
            raise NoShellV2("it has no shell_v2, so exit statuses cannot be read")
        return hold

    def _attached(self, client: Client, connect: bool) -> list[Attached]:
        """List the server's devices. With `connect`, first connect a network device that is not online."""
        serial, attached = self._target.serial, parse_attached(client.ask_server("host:devices-l"))
        states = {row.state for row in attached if row.serial in (serial, *self._target.other_serials)}
        if not (connect and self._target.on_the_network and states <= {"offline"}):
            return attached
        if any(row.serial == serial for row in attached):
            # Or the server would only say that it is connected already.
            client.ask_server(f"host:disconnect:{serial}")
        said = client.ask_server(f"host:connect:{serial}").strip()
        attached = parse_attached(client.ask_server("host:devices-l"))
        if all(row.serial != serial for row in attached):
            raise DeviceUnreachable(f"adb connect said {quote(said)}")
        return attached

    def _output_of(self, hold: _Hold, timeout: float, command: str) -> str:
        stream = ShellStream(_LONGEST_ANSWER)
        with self._open(hold, f"shell,v2,raw:{command}", timeout) as connection:
            while stream.status is None:
                stream.feed(connection.more_output())
        if stream.status:
            raise QueryFailed(f"`{command}` ended with exit status {stream.status}")
        return decode(bytes(stream.stdout))

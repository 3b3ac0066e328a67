"""adbutils, held to one total deadline and kept from starting a server.

This is the only module that imports adbutils, which is slow to load: import it where it is used.
"""

import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from adbgate._util.text import decode
from adbgate.adb.address import Server
from adbgate.model.errors import DeviceUnreachable, QueryFailed, QueryTimedOut

# Importing adbutils calls int() on this variable. The adb command reads an empty one as unset.
_port = os.environ.pop("ANDROID_ADB_SERVER_PORT", None)
try:
    from adbutils import AdbClient, AdbConnection, AdbDevice
    from adbutils.errors import AdbError, AdbTimeout
finally:
    if _port is not None:
        os.environ["ANDROID_ADB_SERVER_PORT"] = _port


class Connection(AdbConnection):
    """A connection to the adb server, on which all reads and writes share one deadline."""

    def __init__(self, server: Server, deadline: float) -> None:
        self._server = server
        self._deadline = deadline
        super().__init__(server.host, server.port)

    def _safe_connect(self) -> socket.socket:
        """Connect to the server, or raise DeviceUnreachable.

        The original runs `adb start-server` when the connection is refused, and has no switch for that.
        This is the only private name of adbutils that is used. pyproject.toml holds adbutils below 3, and
        test_wire.py fails if the name moves.
        """
        server, left = self._server, self._time_left()
        try:
            if server.port:
                self._socket = socket.create_connection((server.host, server.port), left)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            else:
                with socket.socket(socket.AF_UNIX) as unix:
                    unix.settimeout(left)
                    unix.connect(server.host)
                    self._socket = unix.dup()
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", None) or error
            raise DeviceUnreachable(
                f"no adb server answers at {server} ({why}); adbgate never starts one"
            ) from None
        return self._socket

    def renew(self, seconds: float) -> None:
        """Move the deadline, for a transfer that is making progress."""
        self._deadline = time.monotonic() + seconds

    def _time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left

    @property
    def conn(self) -> socket.socket:
        """The socket, with the time that is left as its timeout. adbutils reaches it only through here."""
        self._socket.settimeout(self._time_left())
        return self._socket

    def send_command(self, cmd: str) -> None:
        request = cmd.encode()
        self.conn.sendall(b"%04x%b" % (len(request), request))

    def request(self, text: str) -> None:
        """Send a request, and raise unless it is granted."""
        self.send_command(text)
        AdbConnection.check_okay(self)

    def more_output(self) -> bytes:
        """Return the next bytes from a command that has not ended."""
        chunk = self.recv(2**18)
        if not chunk:
            raise QueryFailed("the connection closed before the command's exit status arrived")
        return chunk

    def read(self, n: int) -> bytes:
        """Read exactly `n` bytes. The original returns whatever came before the connection closed."""
        return self.read_exact(n)

    def read_string_block(self) -> str:
        length = self.read_exact(4)
        if not re.fullmatch(rb"[0-9A-Fa-f]{4}", length):
            raise QueryFailed(f"the adb server sent {decode(length)!r} in place of a length")
        return decode(self.read_exact(int(length, 16)))

    def close(self) -> None:
        """Close the socket at once. The original sleeps for 10 ms."""
        self._socket.close()


class Client(AdbClient):
    """A client of one adb server, whose connections share one deadline."""

    def __init__(self, server: Server, deadline: float) -> None:
        super().__init__(server.host, server.port or 1)
        self.server = server
        """From the first connection on, the one address that answered. Another may be another server."""
        self._deadline = deadline
        self.connections: list[Connection] = []

    def make_connection(self, timeout: float | None = None) -> Connection:
        errors = []
        for address in self.server.addresses():
            try:
                self.connections.append(Connection(address, self._deadline))
            except DeviceUnreachable as error:
                errors.append(error)
            except TimeoutError:
                if not errors:
                    raise
            else:
                self.server = address
                return self.connections[-1]
        raise errors[0]

    def ask_server(self, request: str) -> str:
        connection = self.make_connection()
        connection.request(request)
        return connection.read_string_block()

    def select_transport(self, serial: str, transport_id: int) -> Connection:
        """Open a connection whose next request goes to the device. Only `pinning.py` may call this."""
        try:
            connection: AdbConnection = AdbDevice(self, serial, transport_id).open_transport()
        except AdbTimeout:
            raise
        except AdbError as error:
            raise DeviceUnreachable(f"the connection to the device was lost: {error}") from None
        return cast(Connection, connection)


@contextmanager
def talk(server: Server, timeout: float) -> Iterator[Client]:
    """Yield a client for one exchange with the server. Whatever goes wrong in it raises QueryFailed."""
    client = Client(server, time.monotonic() + timeout)
    try:
        yield client
    except (TimeoutError, AdbTimeout):
        raise QueryTimedOut(f"timed out after {timeout:g} s") from None
    except EOFError:
        raise QueryFailed("the connection closed before the answer was complete") from None
    except OSError as error:
        raise QueryFailed(f"the connection broke ({error.strerror or error})") from None
    except AdbError as error:
        raise QueryFailed(f"the adb server said: {error}") from None
    finally:
        for connection in client.connections:
            connection.close()

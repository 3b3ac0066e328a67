"""The line to one device."""

from contextlib import suppress

from adbgate.adb.address import Target
from adbgate.adb.attached import parse_attached, transport_of
from adbgate.adb.frames import CLOSE_STDIN, ShellStream
from adbgate.adb.wire import talk
from adbgate.errors import DeviceUnreachable, QueryFailed


class Transport:
    """Pinned to one transport id, so that a device that takes over the serial gets no command."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._id: int | None = None

    def pin(self, timeout: float) -> None:
        """Finds the serial's present transport, or raises DeviceUnreachable."""
        try:
            with talk(self._target.server, timeout) as client:
                found = transport_of(self._target.serial, parse_attached(client.ask_server("host:devices-l")))
                features = client.ask_server(f"host-transport-id:{found}:features")
        except QueryFailed as error:
            raise DeviceUnreachable(error.reason) from None
        if "shell_v2" not in features.strip().split(","):
            raise DeviceUnreachable("it has no shell_v2, so exit statuses cannot be read")
        self._id = found

    def shell(self, command: str, stream: ShellStream, timeout: float) -> None:
        """Fills `stream` up to the exit packet, or raises QueryFailed and leaves what came."""
        with talk(self._target.server, timeout) as client:
            connection = client.open_service(self._target.serial, self._pinned(), f"shell,v2,raw:{command}")
            # Without this, a command that reads its input would wait. A quick one may be gone already.
            with suppress(ConnectionError):
                connection.conn.sendall(CLOSE_STDIN)
            while stream.status is None:
                chunk = connection.recv(2**18)
                if not chunk:
                    raise QueryFailed("the connection closed before the command's exit status arrived")
                stream.feed(chunk)

    def reboot(self, timeout: float) -> None:
        """Only asks. The caller learns from the boot id whether it happened."""
        with talk(self._target.server, timeout) as client:
            connection = client.open_service(self._target.serial, self._pinned(), "reboot:")
            with suppress(ConnectionError):
                connection.recv(1024)

    def _pinned(self) -> int:
        if self._id is None:
            raise DeviceUnreachable("the device was never reached")
        return self._id

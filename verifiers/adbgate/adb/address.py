"""Where a device is: its exact serial, and the adb server that knows it."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from adbgate._util.console import without_ci_commands
from adbgate._util.refusal import Refused

# mDNS adds " (2)" to a name that is taken.
_SERIAL = re.compile(
    r"[A-Za-z0-9](?:[A-Za-z0-9._:-]| \([0-9]+\))*|\[[0-9A-Fa-f:.]+(%[A-Za-z0-9._-]+)?\]:[0-9]{1,5}"
)
_HOST_AND_PORT = re.compile(r"(?:(\[[0-9A-Za-z:.%_-]+\]|[A-Za-z0-9._-]*):)?([0-9]{1,5})")


@dataclass(frozen=True)
class Server:
    """A TCP address, or, with port 0, the path of a Unix socket."""

    host: str
    port: int
    is_localhost: bool = field(default=False, compare=False)
    """It was named as `localhost`, or by its port alone. adb then tries 127.0.0.1, and after that ::1."""

    def addresses(self) -> list["Server"]:
        """Return the places where it may listen, in the order to try them."""
        return [Server(host, self.port) for host in (self.host, "::1")] if self.is_localhost else [self]

    def __str__(self) -> str:
        """Return the address as `adb -L` takes it."""
        if self.port:
            return f"tcp:[{self.host}]:{self.port}" if ":" in self.host else f"tcp:{self.host}:{self.port}"
        if self.host.startswith("\0"):
            return f"localabstract:{self.host[1:]}"
        return f"localfilesystem:{self.host}"


DEFAULT_SERVER = Server("127.0.0.1", 5037)


@dataclass(frozen=True)
class Target:
    """One device of a run: its name in the reports, its serial and its adb server."""

    name: str
    serial: str
    server: Server
    other_serials: tuple[str, ...] = ()
    """Further spellings that cvd's instance may be attached under."""
    missing: str = ""
    """Why it is known not to be there."""
    connect: bool = False
    """Whether adbgate may ask the server to connect to it."""

    @property
    def on_the_network(self) -> bool:
        return re.fullmatch(".+:[0-9]{1,5}", self.serial) is not None

    def adb_command(self, *words: str) -> str:
        """Return the adb command that a person types to reach the same server."""
        server = f"tcp:localhost:{self.server.port}" if self.server.is_localhost else str(self.server)
        elsewhere = ["-L", server] if "@" in self.name else []
        return shlex.join(["adb", *elsewhere, *words])

    def shell_command(self, command: str) -> str:
        """Return one line that runs exactly this on the device, when it is pasted into a POSIX shell."""
        return f"{self.adb_command('-s', self.serial, 'shell')} {_as_one_word(command)}"


def _as_one_word(text: str) -> str:
    """Quote text for a POSIX shell, in a form that survives every report."""
    # A report spells out control characters and the marks that CI servers obey, and a page joins spaces.
    if not text.isprintable() or without_ci_commands(text) != text or re.search(r"  |\[\[ATTACHMENT", text):
        escaped = re.sub(rb"[^ -~]|(?<= ) |[\\'!#:|]", _for_printf, text.encode(errors="surrogateescape"))
        return f"\"$(printf %b '{escaped.decode()}')\""
    # shlex would spell each inner quote '"'"', which nobody can read.
    return f'"{text}"' if "'" in text and not re.search(r'["$`\\!]', text) else shlex.quote(text)


def _for_printf(found: re.Match[bytes]) -> bytes:
    return {b"\n": rb"\n", b"\t": rb"\t"}.get(found[0], rb"\0%03o" % found[0][0])


def server_from(environ: Mapping[str, str]) -> Server:
    """Return the server that the adb command would use. adbutils reads other variables."""
    spec = environ.get("ADB_SERVER_SOCKET")
    if spec:
        scheme, _, place = spec.partition(":")
        if scheme == "tcp":
            return tcp_server(place, "ADB_SERVER_SOCKET")
        if scheme in ("localfilesystem", "local", "localabstract") and place:
            return Server("\0" + place if scheme == "localabstract" else place, 0)
        raise Refused(
            f"ADB_SERVER_SOCKET={spec!r} is not tcp:[HOST:]PORT, localfilesystem: or localabstract:"
        )
    host = environ.get("ANDROID_ADB_SERVER_ADDRESS", "")
    port = environ.get("ANDROID_ADB_SERVER_PORT") or DEFAULT_SERVER.port
    if ":" in host and not host.startswith("["):
        host = f"[{host}]"
    return tcp_server(f"{host}:{port}", "ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT")


def tcp_server(text: str, origin: str) -> Server:
    match = _HOST_AND_PORT.fullmatch(text)
    if not match or not 0 < int(match[2]) < 65536:
        raise Refused(f"{origin}: {text!r} is not the HOST:PORT of an adb server")
    host = (match[1] or "").strip("[]")
    is_localhost = host in ("", "localhost")
    return Server(DEFAULT_SERVER.host if is_localhost else host, int(match[2]), is_localhost)


def parse_target(text: str, server: Server) -> Target:
    """Parse `SERIAL`, or `SERIAL@HOST:PORT` for a device behind another adb server."""
    serial, elsewhere, place = text.partition("@")
    if elsewhere and not re.search(".:[0-9]+$", place):
        raise Refused(f"{text!r} is not a serial: after @ comes the HOST:PORT of an adb server")
    if not _SERIAL.fullmatch(serial):
        raise Refused(f"{text!r} is not a serial: use letters, digits and . _ : - or [IPV6]:PORT")
    return Target(text, serial, tcp_server(place, "--serial") if elsewhere else server)

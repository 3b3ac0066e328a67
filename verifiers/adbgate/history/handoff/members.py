"""What goes into a handoff's zip, and what could not."""

from dataclasses import dataclass, field
from pathlib import Path

from adbgate._util.credentials import is_credential_file
from adbgate._util.stored import open_regular, sha256_of
from adbgate.model.record import Record

PAGE = "HANDOFF.md"
NOTES = "left-out.txt"
SUITE = "suite"
RECORDING = "recording.json"
PROFILES = "fake"
WAIVERS = "waivers.toml"
CHAIN = "chain.json"
BUILD_LOG = "build.log"

CREDENTIAL = "looks like a credential"
_SEARCHED_BYTES = 2**20


@dataclass(frozen=True)
class HashedFile:
    """A file of the host, which is packed only with this content."""

    path: Path
    sha256: str

    def fault(self) -> str:
        """Return why it cannot be packed, in words that follow its name, or nothing if it can."""
        try:
            return "" if sha256_of(self.path) == self.sha256 else "has changed since the run"
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return "is missing"
        except OSError as error:
            return f"cannot be read: {error.strerror or error}"


@dataclass
class Handoff:
    record: Record
    members: dict[str, bytes | HashedFile] = field(default_factory=dict)
    """By their paths in the zip."""
    notes: list[str] = field(default_factory=list)
    """What is left out, or is not the run's own file, and why."""
    suite: list[str] = field(default_factory=list)
    """The suite as `adbgate verify` takes it: bundled names, and paths in the zip."""
    suite_is_whole: bool = True
    cwd: str = "."
    """The folder of the zip that stands for the run's working folder."""
    fakes: list[str] = field(default_factory=list)
    """What --fake-device takes: bundled names, or paths in the zip."""

    def add(self, name: str, file: HashedFile | bytes, *, of_the_host: bool = True) -> bool:
        """Pack a file, and return True. One that has changed, or looks like a credential, gets a note."""
        # On Windows a backslash would start a folder, and perhaps one outside the zip's.
        fault = "" if name.isprintable() and "\\" not in name else "has a name that no zip can carry"
        if isinstance(file, HashedFile):
            fault = fault or file.fault()
        if not fault and of_the_host and is_credential_file(name, _start_of(file)):
            fault = CREDENTIAL
        if fault:
            self.notes.append(f"left out: {name} {fault}")
        else:
            self.members[name] = file
        return not fault

    def holds(self, folder: str) -> bool:
        return any(name.startswith(f"{folder}/") for name in self.members)


def _start_of(file: HashedFile | bytes) -> bytes:
    if isinstance(file, bytes):
        return file
    with open_regular(file.path) as opened:
        return opened.read(_SEARCHED_BYTES)

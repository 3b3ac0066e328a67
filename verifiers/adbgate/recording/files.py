"""Reads and writes a recording's file. `document` is imported late, because pydantic loads slowly."""

import os
import tempfile
from pathlib import Path

from adbgate.errors import Refused
from adbgate.record import Record
from adbgate.recording.tape import SIZE_LIMIT, Recording, Tape

_TOO_LARGE = f"is larger than the limit of {SIZE_LIMIT // 2**20} MiB"


def free_path(name: str) -> str:
    """The absolute path for --record, since a test may change the working folder."""
    path = Path(name).absolute()
    try:
        path.lstat()
    except FileNotFoundError:
        pass
    except (OSError, ValueError) as error:
        raise Refused(f"--record={name} cannot be written: {_why(error)}") from None
    else:
        raise Refused(f"--record={name} exists already, and a recording replaces nothing")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise Refused(f"--record={name} cannot be written: {_why(error)}") from None
    return str(path)


def save(tape: Tape, record: Record) -> None:
    """The file appears whole or not at all. Raises OSError or ValueError."""
    from adbgate.recording.document import encode

    boots = {device.boot_ids[0]: device.name for device in record.devices if device.aliases}
    data = encode(Recording(tuple(tape.targets.values()), record.options, tuple(tape.exchanges), boots))
    if max(tape.size, len(data)) > SIZE_LIMIT:
        raise ValueError(f"it {_TOO_LARGE}")
    path = Path(tape.path)
    staged = path.with_name(f".adbgate-{os.urandom(8).hex()}.tmp")
    try:
        with staged.open("xb") as file:
            file.write(data)
        try:
            os.link(staged, path)  # Unlike a rename, this spares a file that appeared during the run.
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(f"{path} appeared during the run") from None
            staged.rename(path)  # Some file systems have no hard links.
    finally:
        staged.unlink(missing_ok=True)


def load(name: str) -> Recording:
    from adbgate.recording.document import decode

    try:
        if os.path.exists(name) and not os.path.isfile(name):
            raise ValueError("is not a regular file")
        if os.path.getsize(name) > SIZE_LIMIT:
            raise ValueError(_TOO_LARGE)
        return decode(Path(name).read_bytes())
    except OSError as error:
        raise Refused(f"--replay={name} cannot be read: {_why(error)}") from None
    except ValueError as error:
        raise Refused(f"--replay={name} {error}") from None


def _why(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)

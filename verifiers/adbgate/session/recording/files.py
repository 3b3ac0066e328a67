"""Reads and writes a recording's file. Every run imports this, so what loads slowly is imported late."""

from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import read_at_most, too_large
from adbgate._util.writing import create_file
from adbgate.model.record import Record
from adbgate.session.recording.contents import SIZE_LIMIT, Recording, RecordingBuffer


def free_path(name: str) -> str:
    """Return the path for --record, and refuse one that is taken or cannot be written.

    It is absolute, since a test may change the working folder.
    """
    import tempfile

    path = Path(name).absolute()
    try:
        with suppress(FileNotFoundError):
            path.lstat()
            raise Refused(f"--record={name} exists already, and a recording replaces nothing")
        tempfile.TemporaryFile(dir=path.parent).close()
    except (OSError, ValueError) as error:
        raise Refused(f"--record={name} cannot be written: {_why(error)}") from None
    return str(path)


def save(recording: RecordingBuffer, record: Record) -> None:
    """Write a recording, whole or not at all. Raise OSError or ValueError if it cannot be."""
    from adbgate.session.recording.document import encode

    boots = {device.boot_ids[0]: device.name for device in record.devices if device.aliases}
    data = encode(
        Recording(tuple(recording.targets.values()), record.options, tuple(recording.exchanges), boots)
    )
    if max(recording.size, len(data)) > SIZE_LIMIT:
        raise ValueError(f"it {too_large(SIZE_LIMIT)}")
    try:
        create_file(Path(recording.path), data)
    except FileExistsError:
        raise FileExistsError(f"{recording.path} appeared during the run") from None


def load(name: str) -> Recording:
    from adbgate.session.recording.document import decode

    try:
        return decode(read_at_most(Path(name), SIZE_LIMIT))
    except OSError as error:
        raise Refused(f"--replay={name} cannot be read: {_why(error)}") from None
    except ValueError as error:
        raise Refused(f"--replay={name} {error}") from None


def _why(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)

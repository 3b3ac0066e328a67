"""Keeps the files in `attachments/`. A mark in each name, from the content, shows that a run wrote it."""

import binascii
import hashlib
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from adbgate._util.stored import sha256_of
from adbgate._util.text import quote
from adbgate._util.writing import copy_file
from adbgate.model.record import (
    ATTACHMENTS,
    Attachment,
    AttachmentKind,
    CheckResult,
    DeviceRecord,
    Record,
    Result,
)
from adbgate.model.verdict import Verdict
from adbgate.session.events import Collected
from adbgate.session.staging import LeftOut, Staged, stage

_MARKED = re.compile(r".+\.([0-9a-f]{10})(\.\w+)?")
_LARGEST_PICTURE = 8 * 2**20
_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg", "image/svg+xml": "svg"}


def pictures_of(record: Record, verdict: Verdict) -> Iterator[Collected]:
    """Yield a file for each picture in the page, as a server may block those. A pass stays in one file."""
    for result in [] if verdict.result is Result.PASS else record.checks:
        pictures: list[tuple[str, AttachmentKind, str, str]] = []
        pictures += (("screenshot.png", "screenshot", "the screen", png) for png in result.screenshots)
        pictures += (
            (f"image.{_SUFFIXES[extra.mime_type]}", "file", extra.name, extra.content)
            for extra in result.extras
            if extra.format == "image" and extra.mime_type in _SUFFIXES
        )
        for name, kind, title, content in pictures:
            # The page still holds the picture, so nothing is lost.
            with suppress(LeftOut, binascii.Error):
                file = stage([b64decode(content)], name, kind, title, _LARGEST_PICTURE)
                yield Collected(result.device, (result.id,), (file,))


def add_attachments(record: Record, collected: Sequence[Collected], folders: Sequence[Path]) -> None:
    """Put each file into the folders and the record, or say in the record why it is left out."""
    owners: dict[tuple[str, str], CheckResult | DeviceRecord] = {(r.device, r.id): r for r in record.checks}
    owners |= {(device.name, ""): device for device in record.devices}
    for each in collected:
        keys = [(each.device, check_id) for check_id in each.check_ids or [""]]
        found = [owners[key] for key in keys if key in owners]
        if not found:
            continue
        attachments, left_out = [], list(each.left_out)
        for file in each.files:
            try:
                attachments.append(_placed(file, each.device, folders))
            except OSError as error:
                left_out.append(f"{_called(file)}: it could not be copied ({error.strerror or error})")
            file.discard()
        for owner in found:
            owner.attachments = list(dict.fromkeys([*owner.attachments, *attachments]))
            owner.left_out = list(dict.fromkeys([*owner.left_out, *left_out]))
            if isinstance(owner, CheckResult):
                owner.log_excerpt = [*owner.log_excerpt, *each.excerpt]


def give_up_attachments(record: Record, why: str) -> None:
    """Take every attachment out of the record, and say there why it is left out."""
    owners: list[CheckResult | DeviceRecord] = [*record.checks, *record.devices]
    for owner in owners:
        owner.left_out += (f"{_called(each)}: {why}" for each in owner.attachments)
        owner.attachments = []


def remove_attachments(folder: Path, *, but_for: Record) -> None:
    """Delete the attachments that the record does not name.

    Only files that a run wrote and nobody has changed since are deleted. The rest are the user's.
    """
    kept, removed = {each.path for each in but_for.all_attachments()}, False
    with suppress(OSError):
        for path in list((folder / ATTACHMENTS).iterdir()):
            marked = _MARKED.fullmatch(path.name)
            if marked and f"{ATTACHMENTS}/{path.name}" not in kept and not path.is_symlink():
                with suppress(OSError):
                    if _mark(sha256_of(path)) == marked[1]:
                        path.unlink()
                        removed = True
        if removed:
            (folder / ATTACHMENTS).rmdir()


def _placed(file: Staged, device: str, folders: Sequence[Path]) -> Attachment:
    """Copy a file into each report folder, and return its entry for the record."""
    given = PurePosixPath(file.name.replace("\\", "/"))
    suffix = given.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,9}", given.suffix) else ""
    stem = _plain(given.stem if suffix else given.name) or "file"
    path = f"{ATTACHMENTS}/{_plain(device) or 'device'}-{stem}.{_mark(file.sha256)}{suffix}"
    for folder in folders:
        (folder / ATTACHMENTS).mkdir(parents=True, exist_ok=True)
        copy_file(Path(file.path), folder / path, file.mode)
    return Attachment(path=path, sha256=file.sha256, size=file.size, kind=file.kind, title=file.title)


def _plain(text: str) -> str:
    """Return the text in characters that are safe in a file's name and in a link."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text)[:60].strip("._-")


def _mark(sha256: str) -> str:
    """Return the mark for a file's name. It is not the hash itself, after which other tools name files."""
    return hashlib.sha256(f"adbgate {sha256}".encode()).hexdigest()[:10]


def _called(file: Staged | Attachment) -> str:
    return quote(file.title) if file.kind == "file" else file.title

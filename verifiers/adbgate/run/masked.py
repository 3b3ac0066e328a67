"""Takes secrets out of a finished record. Ids stay as they are, since other fields point to them."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import cache
from typing import Any

from adbgate._util.masking import Masks
from adbgate.model.record import Record
from adbgate.session.events import Secret

_OF_A_CHECK = "message", "expected", "seen", "repeat", "details", "notes", "diagnosis", "incidents", "crashes"


def masks_for(secrets: Iterable[Secret], record: Record) -> Masks:
    """Return the masks for a run's secrets.

    Text that a waiver quotes is left out: the record holds it there, where the gate compares it.
    """
    masks = Masks()
    for secret in secrets:
        if not any(secret.text in waiver.fails_with for waiver in record.waivers):
            masks.add(secret.text, secret.stand_in)
    return masks


def masked(record: Record, masks: Masks) -> Record:
    """Return the record with each secret replaced. The one that was given stays as it is."""
    if not masks:
        return record
    record = deepcopy(record)
    # The cache keeps an output that many commands share as one string.
    in_text, in_a_repeat_line = cache(masks.apply), masks.but_plain_words().apply
    for part, names in _texts_of(record):
        for name in names:
            value, apply = getattr(part, name), in_a_repeat_line if name == "repeat" else in_text
            setattr(part, name, apply(value) if isinstance(value, str) else [*map(apply, value)])
    return record


def _texts_of(record: Record) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """Yield each part of the record that may hold a secret, with the names of those fields."""
    for result in record.all_results():
        yield result, _OF_A_CHECK
        yield from ((each, ("value",)) for each in result.properties)
        yield from ((each, ("content",)) for each in result.extras if not each.mime_type)
    yield from ((command, ("command", "stdout", "stderr", "error")) for command in record.commands)
    yield from ((change, ("what",)) for change in record.changes)
    yield from ((waiver, ("covered",)) for waiver in record.waivers)

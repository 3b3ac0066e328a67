"""Seeded damage to stored bytes."""

import random
from collections.abc import Iterator, Sequence

_MEANINGFUL = b'\0\xff\n "\\{}[],:<>019-Aa'


def damaged(data: bytes, times: int, seed: int, near: Sequence[bytes] = ()) -> Iterator[tuple[str, bytes]]:
    """Each with what was done to it. Every other round strikes inside one of the texts in `near`."""
    chance = random.Random(seed)
    spots = [at + n for text in near for at in _places(text, data) for n in range(len(text))]
    assert bool(spots) == bool(near)
    for turn in range(times):
        at = chance.choice(spots) if spots and turn % 2 else chance.randrange(len(data))
        head, span = data[:at], chance.choice((1, 8, 512))
        changed = {
            "cut": head,
            "bit flipped": head + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            "byte replaced": head + bytes([chance.choice(_MEANINGFUL)]) + data[at + 1 :],
            f"{span} zeroed": head + bytes(len(data[at : at + span])) + data[at + span :],
            f"{span} lost": head + data[at + span :],
            f"{span} repeated": data[: at + span] + data[at:],
        }
        yield from ((f"{how} at {at}, seed {seed}", new) for how, new in changed.items() if new != data)


def _places(text: bytes, data: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(text, at + 1)) >= 0:
        yield at

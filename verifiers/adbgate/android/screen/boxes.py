"""Rectangles on a display."""

import re
from collections.abc import Iterable

from adbgate._util.text import quote
from adbgate.model.errors import Garbled

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

BOUNDS = r"\[(-?[0-9]{1,10}),(-?[0-9]{1,10})\]" * 2


def parse_box(text: str) -> Box:
    bounds = re.fullmatch(BOUNDS, text)
    if not bounds:
        raise Garbled(f"expected bounds, got {quote(text)}")
    left, top, right, bottom = map(int, bounds.groups())
    return left, top, right, bottom


def area(box: Box) -> int:
    left, top, right, bottom = box
    return max(0, right - left) * max(0, bottom - top)


def common(one: Box, other: Box) -> Box:
    """Return the part that two boxes share, which may have no area."""
    return max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])


def is_inside(inner: Box, outer: Box) -> bool:
    return common(inner, outer) == inner


def middle(box: Box) -> Box:
    """Return the pixel in the middle of a box."""
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    return x, y, x + 1, y + 1


def uncovered(box: Box, covers: Iterable[Box]) -> list[Box]:
    """Return the parts of a box that lie under none of the covers. No two of them overlap."""
    parts = [box]
    for cover in covers:
        parts = [rest for part in parts for rest in _without(part, cover) if area(rest)]
    return parts


def _without(box: Box, cover: Box) -> list[Box]:
    hole = common(box, cover)
    if not area(hole):
        return [box]
    left, top, right, bottom = box
    return [
        (left, top, right, hole[1]),
        (left, hole[3], right, bottom),
        (left, hole[1], hole[0], hole[3]),
        (hole[2], hole[1], right, hole[3]),
    ]

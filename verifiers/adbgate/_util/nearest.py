"""Suggests what a mistyped name may have meant."""

from collections.abc import Iterable


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    from difflib import get_close_matches  # Only a failure needs it.

    by_folded = {other.casefold(): other for other in sorted(known) if other != name and len(other) < 300}
    return [by_folded[match] for match in get_close_matches(name.casefold(), by_folded, most, 0.7)]


def similar_names(name: str, known: Iterable[str]) -> list[str]:
    """Return one line of diagnosis that lists the closest names, or no line if none is close."""
    names = nearest(name, known)
    return [f"the nearest names on the device: {', '.join(names)}"] if names else []

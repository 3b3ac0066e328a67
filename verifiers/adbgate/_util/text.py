"""Puts values into messages. Text from a device or a user stays harmless, wherever it is shown."""

from collections.abc import Sequence

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def decode(data: bytes) -> str:
    """Decode UTF-8, spelling any other byte as \\xNN."""
    return data.decode("utf-8", "backslashreplace")


def as_text(value: object) -> str:
    """Convert any value to text with no lone surrogate, which strict readers refuse even when escaped."""
    return decode(value if isinstance(value, bytes) else str(value).encode("utf-8", "backslashreplace"))


def visible(text: str) -> str:
    """Return the text as one line, with every control, separator and direction character escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def visible_lines(text: str) -> str:
    """Escape as `visible` does, but keep newlines and tabs. For a block of output in a report."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "\n".join("\t".join(map(visible, line.split("\t"))) for line in text.split("\n"))


def shorten(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quote(text: str) -> str:
    """Shorten and quote a value for use inside a message."""
    return f'"{shorten(text, 120)}"'


def duration(seconds: float) -> str:
    """Format a time in whole seconds, such as `1h 30m`."""
    whole = int(seconds)
    parts = {"d": whole // 86_400, "h": whole // 3600 % 24, "m": whole // 60 % 60, "s": whole % 60}
    return " ".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, such as `1 file` or `2 files`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    """Return the first names and a count of the rest, such as `a, b, c and 2 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")

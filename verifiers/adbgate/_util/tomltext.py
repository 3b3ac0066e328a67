"""Writes TOML in which a device's text can be nothing but a value or a comment."""

from collections.abc import Mapping
from typing import Any

from adbgate._util.text import visible


def to_toml(document: Mapping[str, Any]) -> str:
    """Return the document as TOML that is safe to print: what is not printable becomes an escape."""
    import tomlkit  # The agent hook imports this module, and has 150 ms.

    text = tomlkit.dumps(document)
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08X}" for c in text)


def toml_comment(text: str) -> str:
    return f"# {visible(text)}\n"

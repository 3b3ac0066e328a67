"""Reads dumpsys, which exits 0 even when a service dies half way or runs out of time."""

from collections.abc import Iterator

from adbgate._util.text import quote
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


def whole_dump(answer: Answer) -> Iterator[str]:
    """Yield a dump's lines. Raise Garbled when it is cut short: what it lacks may still be on the device."""
    if b"while dumping" in answer.stderr_bytes:
        raise Garbled(answer.complaint())
    for line in answer.lines():
        if line.startswith("*** SERVICE "):
            raise Garbled(f"the dump is cut short: {quote(line)}")
        yield line

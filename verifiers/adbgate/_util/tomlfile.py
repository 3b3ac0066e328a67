"""Reads the TOML files that users write, and says what is wrong with one and where."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most, refuse_newer
from adbgate._util.text import quote, shorten

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

LARGEST = 2**20
MOST_PROBLEMS = 100

_PLAIN_WORDS = {
    "missing": "is required",
    "string_type": "should be text, in quotes",
    "model_type": "should be a table",
    "bool_type": "should be true or false, without quotes",
    "date_type": "should be a date such as 2027-03-01, without quotes",
}
# A string that is never closed matches too, or the search would start again at each of its quotes.
_STRING_OR_COMMENT = (
    r'"""(?:[^\\]|\\.?)*?(?:"{3,5}|\Z)|"(?:[^"\\\n]|\\.)*"?'
    r"|'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*'?|#[^\n]*"
)
_HEADER = r"""^[ \t]*\[\[[ \t]*["']?([\w-]+)["']?[ \t]*\]\]"""
_LIMITS = {
    # tomllib's time grows with the square of a key's parts.
    "a key of more than the limit of 32 dotted parts": r"(?:\.[\w \t-]*+){32}",
    "a key or number of more than the limit of 1000 characters": r"(?<![\w-])[\w-]{1001}",
}


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a BOM and with any line ends, or raise Refused."""
    try:
        content = read_at_most(path, LARGEST)
    except (FileNotFoundError, NotADirectoryError):
        raise Refused(f"{path}: no such file") from None
    except OSError as error:
        raise Refused(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise Refused(f"{path}: {error}") from None
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refused(f"{path}:{line}: is not UTF-8; save the file as UTF-8") from None


def parse(text: str, path: Path) -> dict[str, Any]:
    import tomllib  # The agent hook reads only text, and has 150 ms.

    if "\0" in text:
        raise Refused(f"{path}: holds NUL bytes, as UTF-16 does; save the file as UTF-8")
    bare = re.sub(_STRING_OR_COMMENT, "", text, flags=re.DOTALL)
    for what, pattern in _LIMITS.items():
        if re.search(pattern, bare):
            raise Refused(f"{path}: has {what}")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Refused(f"{path}: is nested too deeply") from None
    except ValueError as error:
        what, at, place = str(error).rpartition(" (at ")
        raise Refused(f"{path}: is not valid TOML: {shorten(what)}{at}{place}{_found(text, place)}") from None


def _found(text: str, place: str) -> str:
    """Describe the text at tomllib's error position. Pasted text may hold look-alike quotes and spaces."""
    found = re.match(r"line (\d+), column (\d+)", place)
    if not found:
        return ""
    rest = text.split("\n")[int(found[1]) - 1][int(found[2]) - 1 :]
    if rest[:1].isascii():
        return f": found {quote(rest[:40])}" if rest else ""
    return f": found a {unicodedata.name(rest[0], 'control character').lower()}"


def header_lines(text: str) -> dict[str, list[int]]:
    """Return the line numbers of each `[[name]]`. tomllib keeps neither those nor the order between names."""
    lines: dict[str, list[int]] = {}
    line, at = 1, 0
    # Strings and comments are matched only so that a header inside one is passed over.
    for token in re.finditer(f"{_HEADER}|{_STRING_OR_COMMENT}", text, re.MULTILINE | re.DOTALL):
        if token[1]:
            line, at = line + text.count("\n", at, token.start()), token.start()
            lines.setdefault(token[1], []).append(line)
    return lines


def check_format_version(document: dict[str, Any], path: Path, newest: int) -> None:
    try:
        refuse_newer(document.get("format_version", 1), newest)
    except Unusable as error:
        raise Refused(f"{path}: {error}") from None


def unknown(word: str, known: Iterable[str], what: str = "key") -> str:
    """Return the message for an unknown key, with the closest known one or else all of them."""
    from adbgate._util.nearest import nearest

    known = list(known)
    close = nearest(shorten(word), known, most=1)
    return f"unknown {what}; " + (f"did you mean '{close[0]}'?" if close else f"valid: {', '.join(known)}")


def problems(error: "ValidationError", model: "type[BaseModel]", more_keys: Iterable[str] = ()) -> list[str]:
    """Return pydantic's errors as `key: what is wrong`. A typo precedes the missing key that it causes."""
    found: dict[str, str] = {}
    for fault in sorted(error.errors(), key=lambda fault: fault["type"] == "missing")[:MOST_PROBLEMS]:
        place, keys = _follow(model, fault["loc"])
        if fault["type"] == "extra_forbidden":
            words = unknown(str(fault["loc"][-1]), keys if place else [*keys, *more_keys])
            place = [*place, str(fault["loc"][-1])]
        else:
            said = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
            words = _PLAIN_WORDS.get(fault["type"], said)
        found.setdefault(shorten(".".join(place), 80), shorten(words, 400))
    return [f"{place}: {words}" if place else words for place, words in found.items()]


def _follow(model: Any, steps: Sequence[str | int]) -> tuple[list[str], list[str]]:
    """Return the keys that lead to an error, less pydantic's names for union arms, and the valid ones."""
    place: list[str] = []
    for step in steps:
        if isinstance(step, int) and place:
            place[-1] += f" #{step + 1}"
        elif model is not None and step in model.model_fields:
            place.append(str(step))
            model = _table_in(model.model_fields[step].annotation)
    return place, list(model.model_fields) if model else []


def _table_in(annotation: Any) -> Any:
    """Return the pydantic model inside an annotation such as `list[Table] | None`, or None."""
    if hasattr(annotation, "model_fields"):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def key_line(text: str, key: str, table_line: int) -> int:
    """Return a key's line in the table that starts at `table_line` (0 for the top), or else `table_line`."""
    for number, line in enumerate(text.split("\n")[table_line:], table_line + 1):
        if re.match(rf"""\s*\[*["']?{re.escape(key)}["']?\s*[=.\]]""", line):
            return number
        if table_line and re.match(_HEADER, line):
            break
    return table_line

"""Checks and applies a suite's regular expressions, and tells when one misses only because of a slip.

Most slips are also good patterns: `\\|` is grep's "or", and Python's plain bar. So they are not refused. When
a pattern finds nothing, its other readings are tried. If one of those matches, the absence is unproven.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from adbgate._util.names import without_invisible

_POSIX_CLASS = r"\[:(?:alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]"
_TOKEN = r"(?s)\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?:|\{[0-9,]*\}|\\.|."
"""A set, the start of a plain group, a count, an escape, or one character."""
_GREPS_OWN = r"\\[|<>]|\\\{[0-9,]+\\\}|\\\)(?:\*|\\[+?1-9])|(?:[\].s]|\\\w)\\[+?]|\w\\[+?][\w ]"
_HIDES_PLAIN_TEXT = r"\\[\\xuUN0-9]|\(\?#"
"""An escape that takes the letters after it, or a comment. Text with a backslash may be a byte's escape."""
_FROM_GREP = {rf"\{sign}": sign for sign in "|(){}+?"} | {r"\<": r"\b", r"\>": r"\b"}


class NearMiss(NamedTuple):
    """A line that a pattern would match, but for a slip."""

    line: str
    slip: str


def check_pattern(text: str) -> str:
    """Return the text. Raise ValueError unless it is a regular expression that means what it seems to."""
    if not isinstance(text, str):
        raise ValueError(f"a pattern is one string, such as 'a|b', and {text!r} is not")
    if "\0" in text:
        raise ValueError("has a NUL, which no text of a device's holds")
    # Python would take it for a set of letters and a `]`, so a check for absence would always pass.
    posix = re.search(_POSIX_CLASS, text)
    if posix:
        raise ValueError(rf"has grep's {posix[0]}, which Python's patterns lack: use \d, \s, \w or a range")
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):
            compiled(text)
    except FutureWarning as warning:
        raise ValueError(f"is ambiguous, so escape the character with a backslash: {warning}") from None
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return text


def check_line_pattern(text: str) -> str:
    """Check a pattern as `check_pattern` does, and refuse one that needs more than one line."""
    tokens = ["(", *re.findall(_TOKEN, check_pattern(text).strip()), ")"]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_optional = after in ("?", "*") or (before in ("(", "(?:", "|") and after in ("|", ")"))
        if token in ("\n", r"\n") and not is_optional and not _is_verbose(text):
            raise ValueError("has a line break, but is tried on one line at a time: give one of its lines")
    return text


def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern, with ^ and $ at each line.

    In double quotes, TOML and Python make a backspace of `\\b`, and a control character of `\\1`. Undo that.
    """
    meant = pattern.translate({8: r"\b"} | {group: rf"\{group}" for group in range(1, 7) if "(" in pattern})
    return re.compile(meant, re.MULTILINE)


def _first_match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """Return the first match in a text. After a final newline there is no empty line for `^$` to match."""
    match = pattern.search(text)
    return None if match and match.start() == len(text) and text.endswith("\n") else match


def found(pattern: str, text: str) -> bool:
    """Return whether a pattern matches anywhere in the text."""
    return _first_match(compiled(pattern), text) is not None


def plain_parts(pattern: re.Pattern[str]) -> list[str]:
    """Return the longest plain ASCII of each alternative, so that every match holds one of these."""
    if pattern.flags & re.VERBOSE or re.search(_HIDES_PLAIN_TEXT, pattern.pattern):
        return [""]
    alternatives, depth = [[""]], 0
    for token in re.findall(_TOKEN, pattern.pattern):
        runs = alternatives[-1]
        depth += (token in ("(", "(?:")) - (token == ")")
        if not depth and token == "|":
            alternatives.append([""])
        elif not depth and re.fullmatch(r"[\w :=,/<>@#'-]|\\[^\w\s]", token, re.ASCII) and token.isascii():
            runs[-1] += token[-1]
        else:
            if token[0] in "?*{":
                runs[-1] = runs[-1][:-1]  # That character is optional.
            runs.append("")
    return [max(runs, key=len) for runs in alternatives]


def near_miss(pattern: str, text: str) -> NearMiss | None:
    """Return the first line that another reading of a pattern matches, if the pattern itself matches none."""
    if found(pattern, text):
        return None
    for slip, reading in other_readings(pattern):
        match = _first_match(reading, text)
        if match:
            return NearMiss(text[text.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0], slip)
    return None


def slip_for(pattern: str, text: str) -> str:
    """Return the slip that alone keeps a pattern from matching a text, or ""."""
    missed = near_miss(pattern, text)
    return missed.slip if missed else ""


@lru_cache
def other_readings(pattern: str) -> tuple[tuple[str, re.Pattern[str]], ...]:
    """Return what else the writer of a pattern may have meant, each with the slip that it assumes."""
    readings, tried = [], {pattern}
    for slip, text in _rewritten(pattern):
        with suppress(re.error, OverflowError, RecursionError), warnings.catch_warnings(action="ignore"):
            # One that matches the empty text matches all, and cannot be what a check meant.
            if text not in tried and not compiled(text).search(""):
                readings.append((slip, compiled(text)))
        tried.add(text)
    return tuple(readings)


def _rewritten(pattern: str) -> Iterator[tuple[str, str]]:
    """Yield each slip, and the pattern without it."""
    if _is_verbose(pattern):
        return
    text = without_invisible(pattern)
    yield "an invisible character in the pattern; type it anew", text
    if re.search(r"\A\s*[\r\n]|[\r\n]\s*\Z", text):
        text = text.strip()
        yield "a line break at an end of the pattern; take it out, or write ^ or $", text
    yield "a space at an end of the pattern; take it out, or write [ ]", _with_loose_ends(text)
    if re.search(_GREPS_OWN, text.replace("\\\\", "")):
        slip = r"grep's syntax; write \b, |, (), {}, + or ?, and put a sign that you mean as it is in [ ]"
        tokens = re.findall(_TOKEN, _sparing_tables(text))
        translated = "".join(_FROM_GREP.get(token, token) for token in tokens)
        yield slip, _with_loose_ends(translated)
    if re.search(r"\\\\[dwsb.(\[]", text):
        yield "a doubled backslash; in single quotes or a raw string, write one", text.replace("\\\\", "\\")
    if "\\" not in text and not text.startswith("^"):
        escaped = re.sub(r"[()\[\]{}+?*$^|]", r"\\\g<0>", text.strip(" "))
        if escaped != text.strip(" "):
            yield "signs that are special in a pattern; put a backslash before each", escaped
    if re.fullmatch(r"[\w .:/=*-]+", text):
        yield "a shell's wildcard; write .* for it", re.sub(r"(?<=[A-Za-z_:=/-])\*|(?<= )\*(?= )", ".*", text)


def _sparing_tables(pattern: str) -> str:
    """Keep an escaped bar between spaces from being grep's "or" where the text has such a bar."""
    space = r"((?: |\\s)[*+]?)"
    return re.sub(rf"{space}\\\|{space}", r"(?! *[|])\1\\|\2(?<![|] )", pattern)


def _with_loose_ends(pattern: str) -> str:
    """Let the spaces at each end of a pattern, or of an alternative, also stand for the end of a line."""
    tokens = "".join("\0" if token == "|" else token for token in re.findall(_TOKEN, pattern))
    loose = re.sub(r"(?:\A|(?<=\0))[ \t]++(?![*+?{])|(?<!\\)[ \t]+(?=\0|\Z)", r"(?:\g<0>|^|$)", tokens)
    return loose.replace("\0", "|")


def _is_verbose(pattern: str) -> bool:
    return bool(compiled(pattern).flags & re.VERBOSE)

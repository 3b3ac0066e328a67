"""Checks a search of the log, and finds the line that it missed because it was written as logcat prints."""

import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from adbgate._util.names import slip_in, without_invisible
from adbgate._util.patterns import check_line_pattern, compiled, other_readings
from adbgate.android.logs.search import NOT_PLAIN_TEXT, Search, search_for
from adbgate.android.logs.text import TAG_WIDTH, LogRecord

_TIME = r"(?:(?:\d{4}-)?\d\d-\d\d )?\d\d:\d\d:\d\d\\?\.\d{3,9}|\d{9,10}\\?\.\d{3,9}"
_PASTED_PREFIX = (
    rf"\^?\s*(?:(?:{_TIME})\s+(?:\d+[ -]+\d+ |[VDIWEF]/)|\d+ +\d+ [VDIWEF] \S[^:]*:"
    r"|(?!I/O )[VDIWEF]/[^:]+\( *\d+\\?\):)"
)
_FILTER = r"(?i):[VDIWEFS*](?= |,|$)"
_AROUND_A_TAG = rf"{_FILTER}|^[VDIWEF][/ ]|\( *\d+\):?$|:$|^[\^(\"']+|[$)\"']+$"
_IN_THE_TAG = "logcat's syntax or a wildcard in the tag; give one exact tag, and its level as priority"
_PASTED = "the tag in the pattern, which is tried on the message alone; give it as tag, or write [w]ord"


def check_matches(pattern: str) -> str:
    """Return the pattern. Raise ValueError unless it can match one line's message."""
    if re.match(_PASTED_PREFIX, check_line_pattern(pattern)):
        raise ValueError("starts with the time or the pid that logcat prints: give only the message")
    return pattern


def check_tag(tag: str) -> str:
    """Return the tag. Raise ValueError unless it is one line of text: any other sign may be in a real one."""
    if not isinstance(tag, str) or not tag.strip():
        raise ValueError(f"{tag!r} is not one tag")
    if min(tag) < " ":
        raise ValueError(f"{tag!r} is not a tag, because of {slip_in(tag)}")
    return tag


def _tags_meant(tag: str) -> list[str]:
    """Return the tags that this one may stand for, with `*` as a wildcard. A plain tag is only itself."""
    plain = without_invisible(tag).strip()
    is_filter = plain.startswith("-s ") or re.search(_FILTER, plain)
    words = re.split(r"[ ,|]+" if is_filter else r" *(?:,|\\?\|) *", plain.removeprefix("-s "))
    named = [word for word in words if word.upper() != "*:S"] or words
    bare = (re.sub(_AROUND_A_TAG, "", word).strip().replace(".*", "*") for word in named)
    whole = re.sub(_AROUND_A_TAG, "", plain.removesuffix(" *:S")).strip()
    return list(dict.fromkeys(filter(None, [plain, whole, *bare])))


class NearMisses:
    """Tries the other readings of a search that found nothing."""

    def __init__(self, matches: str, tag: str | None) -> None:
        self._tag = tag
        self.tags = [] if tag is None else _tags_meant(tag)
        self.has_wildcard = any("*" in one or "?" in one for one in self.tags)
        self._readings = [("", compiled(matches)), *other_readings(matches)]
        self._text = re.sub(r"\\[A-Za-z]", " ", without_invisible(matches)).replace("\\", "")

    def may_mean(self, tag: str) -> bool:
        """Return whether the search's tag may stand for this one."""
        return any(fnmatchcase(tag.strip(), one.replace("[", "[[]")) for one in self.tags)

    def searches(self, buffers: Collection[str]) -> Iterator[Search]:
        """Yield searches for the lines that the first search left out, and that a reading may match."""
        plain = tuple(buffer for buffer in buffers if buffer not in NOT_PLAIN_TEXT)
        if len(plain) < len(buffers):
            yield Search(tuple(buffer for buffer in buffers if buffer not in plain))
        has_odd_tag = self._tag is not None and (self.tags != [self._tag] or self.has_wildcard)
        for slip, reading in self._readings:
            if slip or self._tag is not None:
                yield search_for(reading, None if has_odd_tag else self._tag, plain)
        # The pattern may hold a tag, which a NUL follows in a record.
        ends = re.findall(r"\w+", self._text) + re.findall(r"[^\w\s](?= *[:(])", self._text)
        if ends and (self._tag is None or has_odd_tag or self._tag.lower() in self._text.lower()):
            needles = sorted({f"{end}\0".encode().lower() for end in ends})
            yield Search(plain, tuple(needles), any_case=True)

    def among(self, lines: Iterable[LogRecord]) -> Iterator[tuple[LogRecord, str]]:
        """Yield each line that was missed, and the slip."""
        for line in lines:
            if not line.priority:
                continue  # Its tag is unreadable too.
            if self._tag in (None, line.tag):
                of_the_tag = ""
            elif self.may_mean(line.tag):
                of_the_tag = self._slip_in_tag(line)
            else:
                continue
            for slip, reading in self._readings:
                if reading.search(line.message):
                    yield line, of_the_tag or slip
                elif self._matches_as_printed(reading, line):
                    yield line, _PASTED

    def _slip_in_tag(self, line: LogRecord) -> str:
        if line.tag.strip() != self.tags[0]:
            return _IN_THE_TAG
        return f"a space or an invisible character in the tag; write {line.tag!r}"

    def _matches_as_printed(self, reading: re.Pattern[str], line: LogRecord) -> bool:
        """Return whether a pattern spells out a line's tag, and matches it there in a format of logcat's."""
        tag = line.tag.strip()
        if not tag or tag.lower() not in self._text.lower():
            return False
        if self._tag is None and tag in self._text.split("|"):
            return True
        for before in ("", f"{line.priority}/", f"{line.pid:5} {line.pid:5} {line.priority} "):
            padding = " " * (TAG_WIDTH - len(tag))
            for after in ("", padding, f"{padding}({line.pid:5})"):
                start, end = len(before), len(before + tag)
                for match in reading.finditer(f"{before}{tag}{after}: {line.message}"):
                    if match.start() <= start and end <= match.end() and match.span() != (start, end):
                        return True
        return False

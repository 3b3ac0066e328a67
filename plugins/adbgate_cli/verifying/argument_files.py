"""Reads the arguments that pytest takes from `@FILE`, one on each line."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from adbgate._util.refusal import Refused

_MAY_BE_EMPTY = ("-k", "-m")


def expanded(words: Iterable[str], within: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the words, each file's lines in its place. Raise Refused for a file that pytest misreads."""
    for word in words:
        if not word.startswith("@"):
            yield word
        elif os.path.realpath(word[1:]) in within:
            raise Refused(f"{word} names itself: remove that line")
        elif not os.path.exists(word[1:]):
            raise Refused(f"{word}: no such file of arguments")
        elif os.path.isfile(word[1:]):
            yield from expanded(_lines_of(word), (*within, os.path.realpath(word[1:])))
        else:
            raise Refused(f"{word}: is no regular file, and pytest reads it more than once")


def _lines_of(word: str) -> Iterator[str]:
    try:
        lines = Path(word[1:]).read_text(encoding="utf-8").splitlines()
    except OSError as error:
        raise Refused(f"{word}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Refused(f"{word}: is not UTF-8: save the file as UTF-8") from None
    for number, line in enumerate(lines, 1):
        if line.startswith("\ufeff") or "\0" in line:
            raise Refused(f"{word}:{number}: save the file as UTF-8, without a byte order mark")
        if not line.strip() and lines[number - 2] not in _MAY_BE_EMPTY:
            raise Refused(f"{word}:{number}: pytest takes an empty line for an argument: remove it")
        yield line

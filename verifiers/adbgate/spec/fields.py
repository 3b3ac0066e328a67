"""The types of a spec's values."""

import re
import warnings
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from adbgate.android import properties
from adbgate.android.files import PATH_LIMIT
from adbgate.android.packages import PACKAGE_NAME
from adbgate.android.selinux import CONTEXT, TYPE

_POSIX_CLASS = re.compile(
    r"\[:(?:alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]"
)


class Table(BaseModel):
    """A TOML table: no unknown key, and no value converted from another type."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        self._refuse_bad_input()
        return self

    def _refuse_bad_input(self) -> None:
        """Raise ValueError for what no single key's type can refuse."""


def shaped(pattern: str, what: str) -> AfterValidator:
    """Return a validator for `Annotated[str, ...]`, which refuses as not `what` all but a whole match."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {what}")
        return text

    return AfterValidator(check)


def _pattern(text: str) -> str:
    """Return the text. Raise ValueError unless it is a regular expression that means what it seems to."""
    # Python would take it for a set of letters and a `]`, so a check for absence would always pass.
    posix = _POSIX_CLASS.search(text)
    if posix:
        raise ValueError(rf"has grep's {posix[0]}, which Python's patterns lack: use \d, \s, \w or a range")
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):
            pattern = re.compile(text, re.MULTILINE)
    except FutureWarning as warning:
        raise ValueError(f"is ambiguous, so escape the character with a backslash: {warning}") from None
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if all(pattern.search(sample) for sample in ("", "x", "0 ?")):
        raise ValueError(f"{text!r} matches any text, so it asserts nothing")
    return text


def found(pattern: str, text: str) -> bool:
    """Return whether a spec's Pattern matches anywhere in the text, with ^ and $ at each line."""
    match = re.search(pattern, text, re.MULTILINE)
    # After a final newline there is no further, empty line for `^$` to match.
    return match is not None and not (match.start() == len(text) and text.endswith("\n"))


Text = Annotated[str, Field(max_length=10_000), shaped(r"[^\x00]*", "text: it holds a NUL")]
OneLine = Annotated[Text, shaped(r"[^\S\n\r]*\S[^\n\r]*", "one line of text")]
Name = Annotated[Text, shaped(r"[^\s-]\S*", "a name: one word that does not start with -")]
PropertyName = Annotated[Text, shaped(properties.NAME, "a property name")]
ProcessName = Annotated[Name, shaped(r"[^/]+", "a process name: leave out the directory")]
PackageName = Annotated[str, shaped(PACKAGE_NAME, "a package name: letters, digits and _ .")]
DevicePath = Annotated[str, Field(max_length=PATH_LIMIT), shaped(r"/[^\x00]*", "an absolute path")]
Label = Annotated[Text, shaped(f"{TYPE}|{CONTEXT}", "a SELinux type, or a whole context such as u:r:logd:s0")]
Command = Annotated[Text, shaped(r"(?s).*\S.*", "a command")] | Annotated[list[Text], Field(min_length=1)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
Natural = Annotated[int, Field(ge=0, lt=2**31)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]

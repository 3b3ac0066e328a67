"""The types of a spec's values. One that is also a call's argument is checked by that call's function."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from adbgate._util.names import check_word
from adbgate._util.patterns import check_pattern, found
from adbgate._util.ranges import INT_LIMIT, LONGEST_WAIT
from adbgate.android.files import PATH_LIMIT, check_path
from adbgate.android.packages import check_package_name
from adbgate.android.processes import check_process_name
from adbgate.android.properties import check_property_name
from adbgate.android.selinux import check_label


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


def _asserts_something(pattern: str) -> str:
    """Return the pattern. Raise ValueError if it matches any text: a call may want that, but no table."""
    if all(found(pattern, sample) for sample in ("", "x", "0 ?")):
        raise ValueError(f"{pattern!r} matches any text, so it asserts nothing")
    return pattern


Text = Annotated[str, Field(max_length=10_000), shaped(r"[^\x00]*", "text: it holds a NUL")]
OneLine = Annotated[Text, shaped(r"[^\S\n\r]*\S[^\n\r]*", "one line of text")]
Name = Annotated[Text, AfterValidator(check_word)]
PropertyName = Annotated[Text, AfterValidator(check_property_name)]
ProcessName = Annotated[Text, AfterValidator(check_process_name)]
PackageName = Annotated[str, AfterValidator(check_package_name)]
DevicePath = Annotated[str, Field(max_length=PATH_LIMIT), AfterValidator(check_path)]
Label = Annotated[Text, AfterValidator(check_label)]
Command = Annotated[Text, shaped(r"(?s).*\S.*", "a command")] | Annotated[list[Text], Field(min_length=1)]
Pattern = Annotated[Text, AfterValidator(check_pattern), AfterValidator(_asserts_something)]
Natural = Annotated[int, Field(ge=0, lt=INT_LIMIT)]
Seconds = Annotated[float, Field(gt=0, le=LONGEST_WAIT)]

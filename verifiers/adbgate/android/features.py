"""Reads the system features that the package manager declares."""

import re
from dataclasses import dataclass

from adbgate._util.names import WORD, name_check
from adbgate.android.parsing import refuse_if_cut, rows
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

# A name is whatever a vendor's XML file says, spaces included.
_ROW = re.compile(r"feature:(.*?)(?:=([0-9]{1,10}))?")
GL_ES = "reqGlEsVersion"
check_feature_name = name_check(
    rf"(?!feature:|{GL_ES}$|.*=){WORD}", "a feature's name, without feature: or =VERSION"
)


@dataclass(frozen=True)
class Feature:
    """A system feature. It is true when the device declares it."""

    name: str
    version: int | None
    """0 for one that is declared without a version. None when it is not declared."""

    def __bool__(self) -> bool:
        return self.declared

    @property
    def declared(self) -> bool:
        """Whether the device declares it."""
        return self.version is not None


def parse_features(answer: Answer) -> dict[str, int]:
    """Return each feature's version, by name."""
    listed = rows(answer.lines(), _ROW, '"feature:NAME"')
    versions = {row[1]: int(row[2] or 0) for row in listed if not row[1].startswith(f"{GL_ES}=")}
    if not versions:
        raise Garbled(f"the list of features is empty, which no device's is; {answer.complaint()}")
    refuse_if_cut(answer, "the list of features")
    return versions


FEATURES = Query("pm list features", parse_features)


def feature(probe: Probe, name: str) -> Feature:
    check_feature_name(name)
    versions = probe.ask(FEATURES)
    if name not in versions:
        probe.suggest(name, versions)
    return Feature(name, versions.get(name))

"""SurfaceFlinger's layers."""

import re
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.nearest import similar_names
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.text import quote

_WRAPPER = "RequestedLayerState{"
_AFTER_NAME = re.compile(r"[0-9]+(?: .*)?")
_WINDOW_HASH = re.compile(r"\A[0-9a-f]{5,8} ")


@dataclass(frozen=True)
class Layer:
    name: str
    present: bool

    def __bool__(self) -> bool:
        return self.present


def parse_layers(answer: Answer) -> tuple[str, ...] | None:
    """The names without their #numbers. None when the shell may not dump them."""
    if answer.stdout_bytes.startswith(b"Permission Denial"):
        return None
    if answer.stderr_bytes.strip():
        raise Garbled(answer.complaint())
    names = []
    for line in filter(None, answer.lines()):
        wrapped = line.startswith(_WRAPPER)
        name, mark, rest = (line[len(_WRAPPER) : -1] if wrapped else line).rpartition("#")
        if not mark or not _AFTER_NAME.fullmatch(rest) or (wrapped and not line.endswith("}")):
            raise Garbled(f"expected a layer and its number, got {quote(line)}")
        names.append(name)
    if not names:
        raise Garbled("no layers are listed, which means that SurfaceFlinger did not answer")
    return tuple(names)


LAYERS = Query("dumpsys SurfaceFlinger --list", parse_layers)


def layers(probe: Probe) -> tuple[str, ...]:
    names = probe.ask(LAYERS)
    if names is None:
        raise probe.cannot_see("cannot be seen: the shell may not dump SurfaceFlinger")
    return names


def layer(probe: Probe, name: str) -> Layer:
    """`name` goes without the #number and the window's leading hash, which change from run to run."""
    if not name or re.search(r"#[0-9]+\Z", name):
        raise ValueError(f"not a layer's name without its #number: {name!r}")
    listed = layers(probe)
    names = {_WINDOW_HASH.sub("", one) for one in listed}
    if not (present := name in names or name in listed):
        probe.leads.append(lambda probe: similar_names(name, names))
    return Layer(name, present)

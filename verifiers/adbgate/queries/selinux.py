"""SELinux's mode, and its labels."""

import re
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.queries.truth import ambiguous

TYPE = r"[\w.-]+"
CONTEXT = rf"{TYPE}:{TYPE}:{TYPE}:s[0-9][\w.,:-]*"


@dataclass(frozen=True)
class SELinux:
    mode: str
    """enforcing, permissive or disabled."""

    __bool__ = ambiguous("enforcing", "mode")

    @property
    def enforcing(self) -> bool:
        return self.mode == "enforcing"


def context_in(text: str) -> str | None:
    """None for what tools print in place of a label, and for the labels of other security modules."""
    return text if re.fullmatch(CONTEXT, text, re.ASCII) else None


def type_of(context: str) -> str:
    return context.split(":")[2]


def spelled_like(expected: str, context: str) -> str:
    """The whole context, or only its type when `expected` is a bare type."""
    return context if ":" in expected else type_of(context)


def parse_mode(answer: Answer) -> str:
    """The mode, or "denied"."""
    if not answer.exit_code:
        return answer.one_line("Enforcing|Permissive|Disabled", "a SELinux mode").lower()
    if not answer.stdout_bytes and answer.stderr.rstrip().endswith("enforcing status: Permission denied"):
        return "denied"
    raise Garbled(answer.complaint())


MODE = Query("getenforce", parse_mode, exit_codes=(0, 1))


def selinux(probe: Probe) -> SELinux:
    if (mode := probe.ask(MODE)) == "denied":
        raise probe.cannot_see("has a mode that the shell may not read: Permission denied")
    return SELinux(mode)

"""One line of the doctor's account."""

from dataclasses import dataclass
from typing import Literal

from adbgate._util.console import safe_lines


@dataclass(frozen=True)
class Observation:
    level: Literal["ok", "note", "problem"]
    """A note is worth knowing, but is not in the way."""
    subject: str
    message: str
    remedy: str = ""


def ok(subject: str, message: str) -> Observation:
    return Observation("ok", subject, message)


def note(subject: str, message: str, remedy: str) -> Observation:
    return Observation("note", subject, message, remedy)


def problem(subject: str, message: str, remedy: str) -> Observation:
    return Observation("problem", subject, message, remedy)


def render(observation: Observation) -> str:
    lines = [f"{observation.level:<8} {observation.subject}: {observation.message}"]
    if observation.remedy:
        lines.append(f"{'':<8} remedy: {observation.remedy}")
    return safe_lines(lines, cut=True)

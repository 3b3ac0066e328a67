"""Sends taps, keys and text. Android confirms only that it took an event, so its effect needs a check."""

import re
import shlex
from dataclasses import replace

from adbgate.android.screen.keys import key_word
from adbgate.android.screen.ui import ui
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

LONGEST_TEXT = 1000
_NODES_NAMED = 3
TYPED = "TYPED-TEXT"
_TYPING = f"input text {TYPED}"
_SHORTEST_MASKED = 4


def tap(probe: Probe, *, id: str | None, text: str | None) -> None:
    """Tap the middle of the one node that matches. Raise ActionFailed when none does, or several."""
    nodes = ui(probe, id=id, text=text, timeout=None).nodes
    if not nodes:
        raise ActionFailed("no node on the screen matches")
    if len(nodes) > 1:
        named = ", ".join(f"{node.id or 'no id'} {node.text!r}" for node in nodes[:_NODES_NAMED])
        raise ActionFailed(f"{len(nodes)} nodes match, so nothing was tapped: {named}")
    left, top, right, bottom = nodes[0].bounds
    display = ["-d", str(nodes[0].display)] if nodes[0].display else []
    _inject(probe, tell("input", *display, "tap", str((left + right) // 2), str((top + bottom) // 2)))


def press(probe: Probe, key: str | int) -> None:
    """Send one key event."""
    _inject(probe, tell("input", "keyevent", key_word(key)))


def check_text(text: str) -> None:
    """Raise ValueError unless `input text` can type this."""
    if not isinstance(text, str) or not 0 < len(text) <= LONGEST_TEXT:
        raise ValueError(f"type_text takes from 1 to {LONGEST_TEXT} characters")
    other = re.search(r"[^ -~\t\n]", text)
    if other:
        raise ValueError(f"Android's virtual keyboard has no key for {other[0]!r}: it types only ASCII")


def type_text(probe: Probe, text: str) -> None:
    """Type text, and keep it out of the evidence."""
    for piece in _pieces(text):
        typing = tell("input", "text", piece)
        _inject(probe, replace(typing, shown=_TYPING, to_repeat="dumpsys window displays"))


def traces_of_typing(text: str) -> dict[str, str]:
    """Return the texts by which a report could give it away, each with its stand-in."""
    fields = {text, *re.split(r"[\t\n]", text), *_pieces(text)}
    commands = {shlex.join(["input", "text", piece]): _TYPING for piece in _pieces(text)}
    # Shorter ones would match all over a report.
    return commands | {field: TYPED for field in fields if len(field.strip()) >= _SHORTEST_MASKED}


def _pieces(text: str) -> list[str]:
    """Split text between each % and s. `input text` turns %s into a space, and has no escape for it."""
    return re.split("(?<=%)(?=s)", text)


def _inject(probe: Probe, query: Query[Answer]) -> None:
    """Run `input`, and raise ActionFailed unless it is silent, as it is when it works."""
    answer = probe.ask(query)
    if answer.exit_code or answer.stdout_bytes or answer.stderr_bytes:
        raise ActionFailed(f"input gave {answer.complaint()}")

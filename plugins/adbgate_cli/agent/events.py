"""Judges one hook event. Only the event at hand loads what it needs."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused
from adbgate._util.text import shorten
from adbgate_cli.agent.notes import Notes
from adbgate_cli.tree.layout import find_root

Event = dict[str, Any]

MOST_BLOCKS = 3
_SHELL_TOOLS = ("Bash", "shell", "local_shell", "exec_command")


def judge(event: Event, *, own_prefix: str) -> str:
    """Raises Refused to block. Returns what the agent is told, if anything."""
    name = event["hook_event_name"]
    if name == "PreToolUse":
        # Needs no tree: an agent that has left it must be able to run the command that takes it back.
        _check_tool(event)
        return ""
    from adbgate_cli.agent import duties

    root = _root(event)
    with Notes(root, _text(event, "session_id")) as notes:
        if name == "SessionStart":
            return duties.begin(root, notes, fresh=event.get("source", "startup") in ("startup", "clear"))
        if name == "Stop":
            duties.check_stop(root, notes)
        else:
            duties.check_prompt(root, notes)
        # Codex makes a Stop's reason the next prompt. That one must not hold the breaker off.
        if not str(event.get("prompt")).startswith(own_prefix):
            notes.set_blocks(0)
    return ""


def breaker_trips(event: Event) -> bool:
    """Counts a blocked Stop."""
    with Notes(_root(event), _text(event, "session_id")) as notes:
        # The hook writes no other count, and damage must not end the duty early.
        count = noted if 0 <= (noted := notes.blocks()) <= MOST_BLOCKS else 0
        trips = count == MOST_BLOCKS
        notes.set_blocks(0 if trips else count + 1)
    return trips


def audit(event: Event, decision: str, reason: str) -> None:
    name, session = (shorten(str(event.get(key, ""))) for key in ("hook_event_name", "session_id"))
    with suppress(Refused, OSError), Notes(_root(event), session) as notes:
        notes.audit(session=session, event=name, decision=decision, reason=reason)


def _check_tool(event: Event) -> None:
    from adbgate_cli.agent.guard import objection

    # apply_patch has a `command` too, but it is the text of a patch.
    if _text(event, "tool_name") not in _SHELL_TOOLS:
        return
    match event.get("tool_input"):
        case {"command": str(script)} | {"cmd": str(script)}:
            reason = objection(script)
        case {"command": list(words)} if all(isinstance(word, str) for word in words):
            reason = objection(shlex.join(words))
        case _:
            reason = "The event has no tool_input.command."
    if reason:
        raise Refused(reason)


def _root(event: Event) -> Path:
    folder = Path(_text(event, "cwd"))
    if not folder.is_absolute():
        raise Refused("The event's cwd is not an absolute path.")
    return find_root(folder.resolve())


def _text(event: Event, key: str) -> str:
    value = event.get(key)
    if not isinstance(value, str) or not value:
        raise Refused(f"The event has no {key}.")
    return value

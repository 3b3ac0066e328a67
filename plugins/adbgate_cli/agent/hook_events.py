"""Judges one hook event. Imports stand inside functions, so that each event loads only what it needs."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from adbgate._util.refusal import Refused
from adbgate._util.stored import is_locked
from adbgate._util.text import shorten
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.tree.layout import BUILD_LOCK, find_root

Event = dict[str, Any]

_SHELL_TOOLS = ("Bash", "shell", "local_shell", "exec_command")
_BUILD_COMMAND = re.compile(r"adbgate feature (build|deploy|verify)|(^|[;&|] *)(m|mm|mma|make)( |$)")


def judge(event: Event, *, own_prefix: str) -> str:
    """Raise Refused to block the event. Otherwise return the text for the agent, which may be empty."""
    name = event["hook_event_name"]
    if name == "PreToolUse":
        # Needs no tree: an agent that has left it must be able to run the command that takes it back.
        _check_tool(event)
        return ""
    from adbgate_cli.agent import session_checks

    root = _root(event)
    state = SessionState(root, _text(event, "session_id"))
    if name == "SessionStart":
        return session_checks.start_session(root, state, event.get("source", "startup"))
    if name == "Stop":
        session_checks.check_stop(root, state)
    else:
        session_checks.check_prompt(root, state)
    # Codex makes a Stop's reason the next prompt. That one must not reset the count.
    if not str(event.get("prompt")).startswith(own_prefix):
        state.reset_blocks()
    return ""


def count_blocked_stop(event: Event) -> bool:
    """Count a blocked Stop. Return True when there were enough, and the agent may stop unverified."""
    return SessionState(_root(event), _text(event, "session_id")).count_block()


def is_building(event: Event) -> bool:
    """Return whether a build is running, by its lock or by Claude Code's list of background tasks."""
    tasks = event.get("background_tasks")
    for task in tasks if isinstance(tasks, list) else ():
        is_running = isinstance(task, dict) and task.get("status", "running") == "running"
        if is_running and _BUILD_COMMAND.search(str(task.get("command", task.get("description")))):
            return True
    with suppress(Refused, OSError):
        return is_locked(_root(event) / BUILD_LOCK)
    return False


def audit(event: Event, decision: str, reason: str) -> None:
    name, session = (shorten(str(event.get(key, ""))) for key in ("hook_event_name", "session_id"))
    with suppress(Refused, OSError):
        SessionState(_root(event), session).audit(
            session=session, event=name, decision=decision, reason=reason
        )


def _check_tool(event: Event) -> None:
    """Raise Refused if a shell tool's command changes a device without naming it."""
    from adbgate_cli.agent.guard import why_blocked

    # apply_patch has a `command` too, but it is the text of a patch.
    if _text(event, "tool_name") not in _SHELL_TOOLS:
        return
    match event.get("tool_input"):
        case {"command": str(script)} | {"cmd": str(script)}:
            reason = why_blocked(script)
        case {"command": list(words)} if all(isinstance(word, str) for word in words):
            reason = why_blocked(shlex.join(words))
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

"""Adds adbgate's hooks to the JSON settings of an agent, and leaves the rest as it is."""

import json
import re
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any

from adbgate._util.stored import without_repeats

MATCHERS = {"SessionStart": None, "UserPromptSubmit": None, "PreToolUse": "Bash", "Stop": None}
TIMEOUT = 600
"""Seconds. A hook that its host times out blocks nothing, so the hook's own deadline must come first."""

_AS_MODULE = ["-P", "-m", "adbgate_cli"]
_DEADLINE = re.compile(r" --deadline[= ][0-9.]+$")


def this_adbgate() -> list[str]:
    """Return this adbgate's command, by absolute path: both agents ignore a hook that is not found."""
    script = Path(sysconfig.get_path("scripts")) / "adbgate"
    return [str(script)] if script.is_file() else [sys.executable, *_AS_MODULE]


def parse(data: bytes) -> dict[str, Any]:
    """Parse a settings file. Raise ValueError if it could not be written back without loss."""
    text = data.decode("utf-8-sig")
    try:
        settings = json.loads(text, object_pairs_hook=without_repeats) if text.strip() else {}
        json.dumps(settings, allow_nan=False, indent=1)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    events = settings.get("hooks", {})
    if not isinstance(events, dict):
        raise ValueError('"hooks" is not an object')
    for event in MATCHERS:
        if not isinstance(events.get(event, []), list):
            raise ValueError(f'"hooks.{event}" is not a list')
    return settings


def with_hooks(data: bytes, adbgate: list[str]) -> bytes:
    """Return the settings file with adbgate's hooks added; the same bytes if it has them already."""
    settings = parse(data)
    events = settings.setdefault("hooks", {})
    for event, matcher in MATCHERS.items():
        handler = _handler(adbgate, events.get(event, []))
        ours = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
        events[event] = _placed(events.get(event, []), ours)
    if settings == parse(data):
        return data
    indent = re.search(rb'\n([ \t]+)"', data)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    # backslashreplace spells a lone surrogate as JSON does.
    return text.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode("utf-8", "backslashreplace")


def replaced_entries(old: bytes, new: bytes) -> list[str]:
    """Return each adbgate entry of the old settings that the new ones lack, as its event and its JSON."""
    before, after = parse(old).get("hooks", {}), parse(new)["hooks"]
    return [
        f"{event} {json.dumps({**group, 'hooks': _own_handlers(group)}, ensure_ascii=False)}"
        for event in MATCHERS
        for group in before.get(event, [])
        if _own_handlers(group) and group not in after[event]
    ]


def hook_programs(settings: dict[str, Any], event: str) -> list[str]:
    """Return the program of each adbgate hook for this event."""
    groups = settings.get("hooks", {}).get(event, [])
    return [shlex.split(each["command"])[0] for group in groups for each in _own_handlers(group)]


def _handler(adbgate: list[str], groups: list[Any]) -> dict[str, Any]:
    """Return adbgate's hook entry, keeping a deadline and timeout that the user gave the older one."""
    command, timeout = shlex.join([*adbgate, "agent", "hook"]), TIMEOUT
    for older in (each for group in groups for each in _own_handlers(group)):
        deadline = _DEADLINE.search(older["command"])
        if deadline:
            command, timeout = command + deadline[0], older.get("timeout", TIMEOUT)
            break
    return {"type": "command", "command": command, "timeout": timeout}


def _placed(groups: list[Any], ours: dict[str, Any]) -> list[Any]:
    """Return the groups with ours in the place of an older one, so that the user's keep their positions."""
    placed = []
    for group in groups:
        own = _own_handlers(group)
        if not own:
            placed.append(group)
        elif own != group["hooks"]:
            placed.append({**group, "hooks": [each for each in group["hooks"] if each not in own]})
        elif ours not in placed:
            placed.append(ours)
    return placed if ours in placed else [*placed, ours]


def _own_handlers(group: Any) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return [each for each in handlers if _is_own(each)] if isinstance(handlers, list) else []


def _is_own(handler: Any) -> bool:
    """Return whether an entry only calls adbgate's hook. One that does anything more is the user's."""
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return False
    try:
        program, *words = shlex.split(_DEADLINE.sub("", handler["command"]))
    except ValueError:
        return False
    if words == ["agent", "hook"]:
        return Path(program).name == "adbgate"
    return words == [*_AS_MODULE, "agent", "hook"]

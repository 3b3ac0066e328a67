"""`adbgate agent hook`. Both hosts carry on when a hook fails, so every failure is answered as a block.

All that it needs to judge is imported inside the handlers, where a broken installation is caught too.
"""

import json
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from adbgate_cli.startup import loading

HELP = """\
usage: adbgate agent hook [--deadline=SECONDS]

Answers one Codex or Claude Code hook event, read as JSON from standard input. Always exits 0.

events:
  SessionStart      notes the active feature and its sources
  UserPromptSubmit  blocks when the feature or a repository's branch has changed
  PreToolUse        denies an adb or cvd command that changes a device without naming it
  Stop              blocks, three times at most, until changed sources and checks have a real device's PASS

options:
  --deadline=SECONDS  block if there is no answer by then; keep it below the host's timeout
                      (default: 300 for SessionStart and Stop, which read the whole tree, and else 25)
"""
PREFIX = "[adbgate] "
DEADLINE = 25.0
DEADLINE_FOR_THE_TREE = 300.0
"""With a cold disk cache, git takes minutes to read all of AOSP."""
BOOKKEEPING_SECONDS = 2.0
LARGEST_EVENT = 64 * 2**20
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")
# A block would mean something else on each of these.
OTHER_EVENTS = re.compile(
    r"SessionEnd|Notification|PermissionRequest|PostToolUse|(Pre|Post)Compact|Subagent(Start|Stop)"
)


class _Blocked(BaseException):
    """Blocks the event. It is no Exception, so that no inner handler can swallow the deadline."""


def run(args: list[str]) -> int:
    if args in (["-h"], ["--help"]):
        print(HELP, end="")
        return 0
    with loading():
        output = answer(args)
    if output:
        with suppress(OSError):
            print(json.dumps(output), flush=True)
    return 0


def answer(args: list[str], data: bytes | None = None) -> dict[str, Any]:
    """Return the JSON answer to the event in `data`, or else on standard input. An empty one allows it."""
    event: dict[str, Any] = {}
    seconds = _seconds(args)
    try:
        with _deadline(seconds or DEADLINE):
            _read(sys.stdin.buffer.read(LARGEST_EVENT + 1) if data is None else data, into=event)
            if OTHER_EVENTS.fullmatch(str(event.get("hook_event_name"))):
                return {}
            if event.get("hook_event_name") not in EVENTS:
                raise _Blocked(f"The event's hook_event_name is not one of {', '.join(EVENTS)}.")
            if not seconds:
                raise _Blocked("The hook's only option is --deadline=SECONDS, above 0 and below 10000.")
            if not args and event["hook_event_name"] in ("SessionStart", "Stop"):
                seconds = DEADLINE_FOR_THE_TREE
        with _deadline(seconds):
            from adbgate_cli.agent.hook_events import judge

            decision, text = "allow", judge(event, own_prefix=PREFIX)
    except BaseException as error:
        decision, text = "block", _reason(error)

    if decision == "block" and event.get("hook_event_name") == "Stop":
        if _is_building(event):
            text = f"A build is still running: wait for it to end, then go on. {text}"
        elif _gives_up(event):
            decision = "unverified"
    with suppress(BaseException), _deadline(BOOKKEEPING_SECONDS):
        from adbgate_cli.agent.hook_events import audit

        audit(event, decision, "" if decision == "allow" else text)
    return _output(event.get("hook_event_name"), decision, text)


def _seconds(args: list[str]) -> float:
    """Return the deadline that the arguments give, or 0 if they are not acceptable."""
    given = re.fullmatch(r"--deadline[= ]([0-9]{1,4}(\.[0-9]+)?)", " ".join(args))
    return float(given[1]) if given else 0 if args else DEADLINE


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise _Blocked(f"The hook had no answer after {seconds:g} s.")

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _read(data: bytes, *, into: dict[str, Any]) -> None:
    """Parse the event, or raise _Blocked after saving its name if that can still be read."""
    text = data.decode("utf-8-sig", "replace")
    with suppress(ValueError, RecursionError):
        event = json.loads(text) if len(data) <= LARGEST_EVENT else None
        if isinstance(event, dict):
            into.update(event)
            return
    # The form of a block depends on the event, which even a damaged one may still tell.
    name = re.search(r'"hook_event_name"\s*:\s*"(\w+)"', text)
    if name:
        into["hook_event_name"] = name[1]
    if len(data) > LARGEST_EVENT:
        raise _Blocked(f"The event is larger than the limit of {LARGEST_EVENT >> 20} MiB.")
    raise _Blocked("The event is not a JSON object.")


def _reason(error: BaseException) -> str:
    """Return an error as one short line, even if the rest of adbgate cannot be imported."""
    kind = type(error).__name__
    text = str(error) if kind in ("Refused", "_Blocked") else f"The hook failed: {kind}: {error}"
    try:
        from adbgate._util.text import shorten, visible
    except Exception:
        return ascii(text)[1:-1][:2000]
    return shorten(visible(text), 2000)


def _is_building(event: dict[str, Any]) -> bool:
    """Return whether a build is running. A block then is not counted, since the agent can only wait."""
    with suppress(BaseException), _deadline(BOOKKEEPING_SECONDS):
        from adbgate_cli.agent.hook_events import is_building

        return is_building(event)
    return False


def _gives_up(event: dict[str, Any]) -> bool:
    """Count a blocked Stop, and return whether the agent may now stop unverified."""
    try:
        with _deadline(BOOKKEEPING_SECONDS):
            from adbgate_cli.agent.hook_events import count_blocked_stop

            return count_blocked_stop(event)
    except BaseException:
        # With nowhere to count, the host's word that it has blocked already is all that ends the loop.
        return event.get("stop_hook_active") is True


def _output(name: object, decision: str, text: str) -> dict[str, Any]:
    said = PREFIX + text
    if decision == "unverified":
        return {"systemMessage": f"{PREFIX}The agent has stopped, but its work is UNVERIFIED. {text}"}
    if name == "SessionStart":
        context = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": said}}
        stop = {"continue": False, "stopReason": said, "systemMessage": said}
        return context if decision == "allow" else {**stop, **context}
    if decision == "allow":
        return {}
    if name == "PreToolUse":
        denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": said}
        return {"hookSpecificOutput": denial}
    return {"decision": "block", "reason": said}

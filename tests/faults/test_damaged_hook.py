"""Damage to an event or a stored file never lets the hook allow a Stop. `-s` prints the counts."""

import gc
import io
import json
import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache

import pytest

from adbgate_cli.agent import session_checks
from adbgate_cli.commands.agent import hook
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build
from faults.damage import damaged
from support.mini_tree import edit
from support.records import evidence_saying

pytestmark = pytest.mark.exhaustive


class Agent:
    """A session that has edited a source since it started."""

    def __init__(self, root):
        self.root, self.feature = root, Feature(root, "dev-sidebar")
        assert list(answered(self.event("SessionStart"))) == ["hookSpecificOutput"]
        (self.start,) = root.glob(".adbgate/agent/*.json")
        self.blocks = self.start.with_suffix(".blocks")
        edit(root)

    def event(self, name, **fields):
        return json.dumps(
            {"hook_event_name": name, "session_id": "s", "cwd": str(self.root), **fields}
        ).encode()

    def stop(self, data=None):
        """As a first Stop: the hook gives up on a fourth, whatever the damage."""
        for count in self.start.parent.glob("*.blocks"):
            count.unlink()
        return answered(self.event("Stop") if data is None else data)


def answered(data):
    """What `adbgate agent hook` prints."""
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as printed:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        # Freezing would keep all of this test process's garbage for ever.
        patch.setattr(gc, "freeze", lambda: None)
        assert hook.run([]) == 0
    return json.loads(printed.getvalue() or "{}")


def reason_of(answer):
    """Demands a block that says why, and not one for an error in the hook."""
    if "hookSpecificOutput" in answer:
        assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
        reason = answer["hookSpecificOutput"]["permissionDecisionReason"]
    else:
        assert answer == {"decision": "block", "reason": answer.get("reason")}
        reason = answer["reason"]
    assert reason.startswith("[adbgate] ")
    assert "The hook failed" not in reason
    return reason


@pytest.fixture
def agent(tree, monkeypatch):
    made = Agent(tree)
    # No repository changes from here on, and git would be nearly all of the time.
    for name in ("active_feature", "sources_of", "check_repos"):
        monkeypatch.setattr(session_checks, name, cache(getattr(session_checks, name)))
    return made


def sweep(name, whole, ask, times=40):
    before, reasons = reason_of(ask(whole)), Counter()
    for how, data in damaged(whole, times, seed=len(name)):
        try:
            reasons[reason_of(ask(data))] += 1
        except AssertionError as error:
            error.add_note(f"{name}: {how}: {data!r}")
            raise
    assert set(reasons) - {before}, "the damage was never read"
    print(f"\n{name}: {reasons.total()} damaged", end="")


def test_a_damaged_stop_is_blocked(agent):
    sweep("Stop event", agent.event("Stop", stop_hook_active=False), agent.stop, times=80)


def test_a_cut_tool_event_is_denied(agent):
    whole = agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "adb root"})
    for length in range(len(whole)):
        assert reason_of(answered(whole[:length])) == "[adbgate] The event is not a JSON object."
    print(f"\nPreToolUse event: {len(whole)} cut", end="")


@pytest.mark.parametrize("name", ["note", "record of other sources", "failed evidence", "evidence of a fake"])
def test_a_damaged_file_does_not_end_the_check(agent, passed_tree, name):
    evidence = passed_tree.give_records(agent.root)
    assert agent.stop() == {}
    if name in ("note", "record of other sources"):
        build = Build.load(agent.feature)
        at_start = {path: state.partition("+")[0] for path, state in build.sources.items()}
        replace(build, sources=at_start, edits={}).save(agent.feature)
        path = agent.start if name == "note" else Build.path(agent.feature)
    else:
        path = evidence
        path.write_text(
            evidence_saying("FAIL") if name == "failed evidence" else evidence_saying("PASS", "fake")
        )

    def ask(data):
        path.write_bytes(data)
        return agent.stop()

    sweep(name, path.read_bytes(), ask)
    for nested in (b"[" * 100_000, b'{"a":' * 100_000):
        assert "damaged" in reason_of(ask(nested))


def test_a_damaged_count_does_not_let_the_agent_stop(agent):
    before = reason_of(agent.stop())
    assert agent.blocks.read_bytes() == b"1"
    for data in (b"", b"\0", b"\xff", b"11", b"9", b"-1", b"1" * 5000):
        agent.blocks.write_bytes(data)
        assert reason_of(answered(agent.event("Stop"))) == before, data
        assert agent.blocks.read_bytes() == b"1", data

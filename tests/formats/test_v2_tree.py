"""A source tree in which commit 79e5bbc let an agent edit a service, pass it and stop."""

import json
import shutil
from pathlib import Path

import pytest

from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_checks import agent_status
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.commands import gate
from adbgate_cli.commands.agent.hook import answer
from adbgate_cli.commands.feature import build
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from support.mini_tree import DAEMON, commit, edit, make_tree

STORED = Path(__file__).with_name("v2") / "verified-tree"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-01-01T00:00:00Z")  # So that the commits are those of the records.
    root = make_tree(tmp_path.resolve() / "tree")
    monkeypatch.chdir(root)
    edit(root)
    shutil.copytree(STORED / "features", root / ".adbgate/features")
    shutil.copytree(STORED / "report", root / "report")
    for note in (STORED / "agent").iterdir():
        SessionState(root, "s").write(note.name, note.read_text())
    return root


def standing(root):
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "cwd": str(root)})
    is_blocked = "decision" in answer([], event.encode())
    return agent_status(root, LatestSession.load(SessionState(root, ""))).result, is_blocked


def test_its_pass_holds_also_after_a_commit_and_a_rebuild(root):
    assert standing(root) == ("VERIFIED", False)
    commit(root / "frameworks/base")
    assert standing(root) == ("VERIFIED", False)
    assert build.run([]) == 0
    assert standing(root) == ("VERIFIED", False)
    assert current_build(Feature(root, "dev-sidebar")).unproven == ""


@pytest.mark.parametrize("path", ["frameworks/base/New.java", DAEMON, "features/dev-sidebar/fan.toml"])
def test_a_later_edit_loses_it_and_the_report_gates_as_it_did(root, path):
    edit(root, path, '[[service]]\nname = "fan"\n')
    assert standing(root) == ("UNVERIFIED", True)
    assert gate.run(["report", "--suite=features/dev-sidebar/verify.toml", "--chain"]) == 0

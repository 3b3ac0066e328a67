import os

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_checks import (
    LAUNCHED,
    STEPS,
    agent_status,
    check_prompt,
    check_stop,
    start_session,
)
from adbgate_cli.agent.session_state import SessionState
from support.mini_tree import DAEMON, commit, edit, git
from support.records import evidence_saying

CHANGED = "The sources changed in frameworks/base, and"
NO_PASS = f"no real device has passed them. {STEPS}"


@pytest.fixture
def root(tree):
    return tree


@pytest.fixture
def state(root):
    return SessionState(root, "s")


def why_blocked(check, root, state):
    try:
        return check(root, state)
    except Refused as error:
        return str(error)


def test_only_a_fresh_start_takes_the_sources_as_they_are(root, state):
    assert why_blocked(check_stop, root, state) == (
        "No feature was noted when this session started. Start a new session."
    )
    start_session(root, state, "resume")
    assert why_blocked(check_stop, root, state) == (
        f"The sources at this session's start are not known, and {NO_PASS}"
    )
    told = start_session(root, state, "startup")
    assert why_blocked(check_stop, root, state) is None
    edit(root)
    assert start_session(root, state, "resume") == told
    assert why_blocked(check_stop, root, state) == f"{CHANGED} {NO_PASS}"


def test_a_stop_needs_a_real_pass_of_the_present_sources(root, state, passed_tree):
    start_session(root, state, "startup")
    edit(root)
    evidence = passed_tree.give_records(root)
    whole = evidence.read_text()
    evidence.unlink()
    damaged, unreal = (
        f"{CHANGED} {evidence} is {what}. {STEPS}"
        for what in ("missing or damaged", "not a real device's PASS")
    )
    assert why_blocked(check_stop, root, state) == damaged
    for text, said in [
        ("{", damaged),
        (evidence_saying("FAIL").replace('"result": "FAIL"', '"result": "PASS"'), damaged),
        (evidence_saying("PASS", "fake"), unreal),
        (evidence_saying("FAIL", "device"), unreal),
        (whole, None),
    ]:
        evidence.write_text(text)
        assert why_blocked(check_stop, root, state) == said
    edit(root)
    assert why_blocked(check_stop, root, state) == (
        f"{CHANGED} the last PASS is of other sources in frameworks/base. {STEPS}"
    )


def test_a_session_keeps_to_its_feature_and_its_branches(root, state):
    start_session(root, state, "startup")
    assert why_blocked(check_prompt, root, state) is None
    git(root / "system/sepolicy", "checkout", "--detach")
    drift = (
        "Not every repository is on the branch dev-sidebar: DRIFT   system/sepolicy: DETACHED, "
        "expected dev-sidebar. `adbgate feature repos` lists them."
    )
    assert (why_blocked(check_prompt, root, state), why_blocked(check_stop, root, state)) == (drift, None)
    edit(root)
    assert why_blocked(check_stop, root, state) == drift
    git(root / "frameworks/base", "checkout", "-b", "other")
    assert why_blocked(check_prompt, root, state) == (
        "This session started on the feature dev-sidebar, but the tree is now on other. "
        "Switch back, or start a new session."
    )


def test_evidence_that_is_a_pipe_is_not_waited_for(root, state, passed_tree):
    start_session(root, state, "startup")
    edit(root)
    evidence = passed_tree.give_records(root)
    evidence.unlink()
    os.mkfifo(evidence)
    assert "is missing or damaged" in why_blocked(check_stop, root, state)


def status(root, state):
    return agent_status(root, LatestSession.load(state))


def test_a_commit_of_earlier_edits_is_no_work_and_a_new_check_is(root, state):
    edit(root)
    start_session(root, state, "startup")
    commit(root / "frameworks/base")
    edit(root, "features/dev-sidebar/AGENTS.md")
    assert (why_blocked(check_stop, root, state), status(root, state).result) == (None, "UNCHANGED")
    edit(root, "features/dev-sidebar/verify.toml", '[[service]]\nname = "fan"\n')
    assert (
        why_blocked(check_stop, root, state) == f"The sources changed in features/dev-sidebar, and {NO_PASS}"
    )


def test_a_commit_between_sessions_does_not_clear_unverified_work(root, state):
    start_session(root, state, "startup")
    edit(root)
    assert why_blocked(check_stop, root, state)
    commit(root / "frameworks/base")
    start_session(root, state, "startup")
    assert status(root, state).result == "UNVERIFIED"


@pytest.mark.parametrize(
    ("source", "launched", "is_forgiven"),
    [("startup", "", True), ("startup", "dev-sidebar", False), ("clear", "", False), ("compact", "", False)],
)
def test_the_work_on_the_whole_tree_begins_when_the_agent_does(
    root, state, monkeypatch, source, launched, is_forgiven
):
    start_session(root, state, "startup")
    edit(root, DAEMON)
    monkeypatch.setenv(LAUNCHED, launched)
    start_session(root, state, source)
    why, lines = why_blocked(check_stop, root, state), status(root, state).lines
    if is_forgiven:
        note = "note: not in repos.tsv, and edited before the work began: hardware/panel"
        assert (why, lines[0], lines[-1]) == (None, note, "AGENT UNCHANGED")
    else:
        assert why.startswith("The work is not all listed: hardware/panel changed")
        assert lines == [why, "AGENT UNVERIFIED"]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_later_start_forgives_nothing_that_a_running_session_did(root, state, is_lost):
    start_session(root, state, "startup")
    edit(root, DAEMON)
    start_session(root, SessionState(root, "another"), "startup")
    if is_lost:
        (root / ".adbgate/features/dev-sidebar/start.json").unlink()
    assert why_blocked(check_stop, root, state).startswith("The work is not all listed: hardware/panel")


def test_an_edit_to_an_included_spec_outside_the_folder_is_work(root, state):
    edit(root, "features/common.toml", '[[process]]\nname = "system_server"\n')
    edit(root, "features/dev-sidebar/more.toml", 'include = ["../common.toml"]\n')
    start_session(root, state, "startup")
    assert why_blocked(check_stop, root, state) is None
    edit(root, "features/common.toml", '[[service]]\nname = "fan"\n')
    assert why_blocked(check_stop, root, state).startswith("The sources changed in the suite of dev-sidebar")

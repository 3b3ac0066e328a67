import json
import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from adbgate_cli.agent.session_checks import STEPS
from adbgate_cli.commands.agent.hook import EVENTS, answer
from adbgate_cli.tree.building import lock
from adbgate_cli.tree.layout import BUILD_LOCK
from support.mini_tree import edit, git
from support.records import evidence_saying
from support.runs import ADBGATE, PATIENCE

UNVERIFIED = "[adbgate] The agent has stopped, but its work is UNVERIFIED. "
CHANGED = "The sources changed in frameworks/base, and"
NO_PASS = f"{CHANGED} no real device has passed them. {STEPS}"
NO_NOTE = "No feature was noted when this session started. Start a new session."


def event(root, name, **fields):
    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(root), **tool, **fields})


def ask(root, name, **fields):
    return answer([], event(root, name, **fields).encode())


def block(reason, name="Stop"):
    said = f"[adbgate] {reason}"
    if name == "PreToolUse":
        denial = {"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": said}
        return {"hookSpecificOutput": denial}
    if name == "SessionStart":
        context = {"hookEventName": name, "additionalContext": said}
        return {"continue": False, "stopReason": said, "systemMessage": said, "hookSpecificOutput": context}
    return {"decision": "block", "reason": said}


def without(modules, text):
    """Runs the command where these modules cannot be imported."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules})); import adbgate_cli.__main__"
    command = [sys.executable, "-P", "-c", code, "agent", "hook"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def root(tree):
    assert list(ask(tree, "SessionStart", source="startup")) == ["hookSpecificOutput"]
    return tree


def test_stop_needs_a_pass_of_the_present_sources(root, passed_tree):
    assert ask(root / "frameworks/base", "Stop") == {}
    edit(root)
    assert ask(root, "Stop") == block(NO_PASS)
    passed_tree.give_records(root)
    assert ask(root, "Stop") == {}
    edit(root)
    assert ask(root, "Stop") == block(
        f"{CHANGED} the last PASS is of other sources in frameworks/base. {STEPS}"
    )


def test_the_evidence_must_still_be_a_real_pass(root, passed_tree):
    edit(root)
    evidence = passed_tree.give_records(root)
    for result, source in [("PASS", "fake"), ("FAIL", "device")]:
        evidence.write_text(evidence_saying(result, source))
        assert ask(root, "Stop") == block(f"{CHANGED} {evidence} is not a real device's PASS. {STEPS}")
    evidence.write_text(evidence_saying("PASS"))
    assert ask(root, "Stop") == block(f"{CHANGED} {evidence} is now of another run. {STEPS}")
    ask(root, "UserPromptSubmit")
    evidence.unlink()
    assert ask(root, "Stop") == block(f"{CHANGED} {evidence} is missing or damaged. {STEPS}")


def test_a_new_prompt_resets_the_count_but_not_the_check(root):
    edit(root)
    assert [ask(root, "Stop") for _ in range(2)] == [block(NO_PASS)] * 2
    assert ask(root, "UserPromptSubmit", prompt="go on") == {}
    for _ in range(3):
        assert ask(root, "Stop") == block(NO_PASS)
        assert ask(root, "UserPromptSubmit", prompt=block(NO_PASS)["reason"]) == {}
    assert ask(root, "Stop") == {"systemMessage": UNVERIFIED + NO_PASS}
    assert ask(root, "Stop") == block(NO_PASS)


def test_a_block_for_an_error_counts_towards_the_three(root, tmp_path):
    assert [ask(root, "Stop", session_id="other") for _ in range(4)] == [
        *[block(NO_NOTE)] * 3,
        {"systemMessage": UNVERIFIED + NO_NOTE},
    ]
    assert ask(tmp_path, "Stop")["decision"] == "block"
    assert ask(tmp_path, "Stop", stop_hook_active=True)["systemMessage"].startswith(UNVERIFIED)


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_going_on_keeps_the_note(root, source):
    edit(root)
    ask(root, "SessionStart", source=source)
    assert ask(root, "Stop") == block(NO_PASS)
    ask(root, "SessionStart", source=source, session_id="lost")
    assert ask(root, "Stop", session_id="lost") == block(
        f"The sources at this session's start are not known, and no real device has passed them. {STEPS}"
    )
    git(root / "frameworks/base", "checkout", "-b", "other")
    ask(root, "SessionStart", source=source)
    assert ask(root, "UserPromptSubmit") == block(
        "This session started on the feature dev-sidebar, but the tree is now on other. "
        "Switch back, or start a new session."
    )


def test_drift_in_any_listed_repository_blocks_a_prompt(root):
    git(root / "system/sepolicy", "checkout", "--detach")
    assert ask(root, "UserPromptSubmit") == block(
        "Not every repository is on the branch dev-sidebar: DRIFT   system/sepolicy: DETACHED, "
        "expected dev-sidebar. `adbgate feature repos` lists them."
    )


def test_state_is_private_and_old_state_goes(root):
    folder = root / ".adbgate/agent"
    (old,) = folder.glob("*.json")
    os.utime(old, (0, 0))
    ask(root, "SessionStart", session_id="../../a\0\ud800")
    (new,) = folder.glob("*.json")
    assert (len(new.stem), old.exists()) == (64, False)
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, *[0o600] * 3]
    old.symlink_to(new)
    assert ask(root, "UserPromptSubmit") == block(
        f"{old} is a link, or is not private to you. Remove it, and start a new session."
    )


def test_the_guard_reads_shell_tools_only_and_is_audited(root):
    denied = ask(root, "PreToolUse", tool_input={"command": ["sh", "-c", "adb root"]})
    assert denied["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert ask(root, "PreToolUse", tool_name="apply_patch", tool_input={"command": "adb root"}) == {}
    lines = map(json.loads, (root / ".adbgate/agent/audit.jsonl").read_text().splitlines())
    assert [(line["event"], line["decision"], line["reason"][:10]) for line in lines] == [
        ("SessionStart", "allow", ""),
        ("PreToolUse", "block", "`adb root`"),
        ("PreToolUse", "allow", ""),
    ]


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b"[" * 100_000], ids=range(4))
def test_bad_input_is_a_block(data):
    assert answer([], data) == block("The event is not a JSON object.")


@pytest.mark.parametrize("name", EVENTS)
def test_failures_take_the_form_of_their_event(root, name):
    assert answer([], event(root, name)[:-5].encode()) == block("The event is not a JSON object.", name)
    assert answer(["--what"], event(root, name).encode()) == block(
        "The hook's only option is --deadline=SECONDS, above 0 and below 10000.", name
    )
    assert json.loads(without(["adbgate._util.refusal"], event(root, name))) == block(
        "The hook failed: ModuleNotFoundError: import of adbgate._util.refusal halted; None in sys.modules",
        name,
    )


def test_input_that_never_ends_meets_the_deadline():
    command = [*ADBGATE, "agent", "hook", "--deadline=0.1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.wait(PATIENCE) == 0
        assert json.load(child.stdout) == block("The hook had no answer after 0.1 s.")


def test_only_the_judging_of_a_pass_needs_a_heavy_import(root, passed_tree):
    heavy = ["pytest", "adbutils", "filelock", "tree_sitter", "pydantic"]
    assert list(json.loads(without(heavy, event(root, "SessionStart")))) == ["hookSpecificOutput"]
    assert [without(heavy, event(root, name)) for name in EVENTS[1:]] == ["", "", ""]
    edit(root)
    passed_tree.give_records(root)
    assert without(heavy[:-1], event(root, "Stop")) == ""


def test_a_tool_call_asks_git_nothing(root):
    assert without(["adbgate_cli.tree.git", "subprocess"], event(root, "PreToolUse")) == ""


def test_a_command_that_needs_the_missing_grammar_is_denied(root):
    text = event(root, "PreToolUse", tool_input={"command": "adb devices"})
    assert json.loads(without(["tree_sitter"], text)) == block(
        "The hook failed: ModuleNotFoundError: import of tree_sitter halted; None in sys.modules",
        "PreToolUse",
    )


def test_a_git_that_hangs_meets_the_deadline(root, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert answer(["--deadline=0.2"], event(root, "Stop").encode()) == block(
        "The hook had no answer after 0.2 s."
    )


@pytest.mark.parametrize("told_by", ["lock", "event"])
def test_a_running_build_does_not_use_up_the_blocks(root, told_by):
    ask(root, "SessionStart")
    edit(root)
    task = {"type": "shell", "status": "running", "command": "cd . && adbgate feature build"}
    with lock(root / BUILD_LOCK, "a build") if told_by == "lock" else nullcontext():
        answers = [ask(root, "Stop", background_tasks=[task] * (told_by == "event")) for _ in range(5)]
    assert answers == [block(f"A build is still running: wait for it to end, then go on. {NO_PASS}")] * 5
    tail = [task | {"command": "adb logcat"}]
    assert [ask(root, "Stop", background_tasks=tail).get("decision") for _ in range(4)] == [
        *["block"] * 3,
        None,
    ]

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from adbgate import __version__
from forking import through_stand_in
from support.mini_tree import SOURCE, git, make_tree
from support.runs import ADBGATE, PATIENCE, Run

TARGET = "features/dev-sidebar/AGENTS.md"


@pytest.fixture
def root(tmp_path: Path) -> Path:
    """Beside it is the whole PATH: git, and stand-ins for the agents."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(str(shutil.which("git")))
    for name in ("codex", "claude"):
        (tmp_path / "bin" / name).write_text('#!/bin/sh\nprintf "%s\\n" "$(pwd -P)" "$@"\nexit 7\n')
        (tmp_path / "bin" / name).chmod(0o755)
    tree = make_tree(tmp_path / "tree")
    (tree / "AGENTS.md").symlink_to("old")
    return tree


def start(root: Path, *command: str, stdin: str = "") -> Run:
    env = {"PATH": str(root.parent / "bin"), "HOME": str(root.parent / "home")}
    env |= {name: text for name, text in os.environ.items() if name.startswith(("PYTHON", "LANG", "LC_"))}
    done = subprocess.run(
        command, cwd=root / "system", env=env, input=stdin, capture_output=True, text=True, timeout=PATIENCE
    )
    return Run(done.returncode, done.stdout, done.stderr)


def agent(root: Path, *words: str) -> Run:
    return start(root, *through_stand_in(ADBGATE), "agent", *words)


@pytest.mark.parametrize(("name", "link"), [("codex", "AGENTS.md"), ("claude", "CLAUDE.md")])
def test_becomes_the_agent_in_the_root(root: Path, name: str, link: str) -> None:
    run = agent(root, "run", name, "--", "--help", "a $b", "--", "--dry-run")
    assert (run.status, run.lines) == (7, [str(root), "--help", "a $b", "--", "--dry-run"])
    assert os.readlink(root / link) == TARGET
    assert f"run `adbgate agent install {name}`" in run.stderr


def test_a_dry_run_links_and_starts_nothing(root: Path) -> None:
    agent(root, "install", "codex").shows("created    .codex/hooks.json", "To do: trust this project")
    run = agent(root, "run", "codex", "--dry-run", "a b").shows("OK")
    assert (run.status, run.stderr, os.readlink(root / "AGENTS.md")) == (0, "", TARGET)
    assert run.lines[-1] == f"Would run in {root}: {root.parent}/bin/codex 'a b'"


def test_the_installed_command_answers_without_adbgate_on_path(root: Path) -> None:
    agent(root, "install", "claude").shows("To do: put adbgate on PATH")
    hook = json.loads((root / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
    run = start(root, "/bin/sh", "-c", hook["command"], stdin="not JSON")
    assert (run.status, json.loads(run.stdout)["decision"]) == (0, "block")


def test_a_detached_repository_stops_it_only_in_a_repo_tree(root: Path) -> None:
    git(root / "system/sepolicy", "checkout", "--detach")
    run = agent(root, "run", "codex")
    assert (run.status, run.stdout, os.readlink(root / "AGENTS.md")) == (1, "", "old")
    assert "\nDRIFT" in run.stderr
    shutil.rmtree(root / ".repo")
    assert agent(root, "run", "codex").status == 7


@pytest.mark.parametrize(("gone", "why"), [("../bin/codex", "not on PATH"), (TARGET, "AGENTS.md is missing")])
def test_something_missing_keeps_the_old_link(root: Path, gone: str, why: str) -> None:
    (root / gone).unlink()
    agent(root, "run", "codex").refused(why)
    assert os.readlink(root / "AGENTS.md") == "old"


def test_a_failed_start_brings_the_old_link_back(root: Path) -> None:
    (root.parent / "bin/codex").write_text("#!/no/such/node\n")
    agent(root, "run", "codex").refused("cannot start")
    assert os.readlink(root / "AGENTS.md") == "old"


@pytest.mark.parametrize(
    ("name", "link", "old", "words"),
    [("codex", "AGENTS.md", "-team's $(rules).md", ["--dry-run"]), ("claude", "CLAUDE.md", "/no/such", [])],
)
def test_says_where_a_link_led_and_how_to_get_it_back(root, name, link, old, words):
    (root / link).unlink(missing_ok=True)
    (root / link).symlink_to(old)
    run = agent(root, "run", name, *words)
    said, back = re.search("Replacing: (.*). To get that back: (.*)", run.stdout + run.stderr).groups()
    assert (said, os.readlink(root / link)) == (f"{link} led to {old}", TARGET)
    subprocess.run(["sh", "-c", back], check=True)
    assert os.readlink(root / link) == old


def test_keeps_a_link_that_the_features_instructions_lead_through(root):
    (root / "AGENTS.md").unlink()
    (root / "AGENTS.md").symlink_to("team\n\x1b.md")
    (root / TARGET).rename(root / "team\n\x1b.md")
    (root / TARGET).symlink_to("../../AGENTS.md")
    run = agent(root, "run", "codex")
    assert (run.status, os.readlink(root / "AGENTS.md")) == (2, "team\n\x1b.md")
    assert r"led to team\n\x1b.md." in run.stderr
    assert "leads back to the root's AGENTS.md" in run.stderr


def test_never_replaces_a_regular_file(root: Path) -> None:
    (root / "CLAUDE.md").write_text("mine")
    agent(root, "run", "claude").refused("is not a link")
    assert (root / "CLAUDE.md").read_text() == "mine"


def scripted(root: Path, *lines: str) -> None:
    """A stand-in agent. `hook EVENT` fires a hook, as its host would."""
    event = '{"hook_event_name": "%s", "session_id": "s", "cwd": "%s"}'
    hook = f"""hook() {{ printf '{event}' "$1" "$PWD" | adbgate agent hook >/dev/null; }}"""
    (root.parent / "bin/codex").write_text("\n".join(["#!/bin/sh", hook, *lines, "exit 0\n"]))


EDIT = f"echo edit >>{SOURCE}"


@pytest.mark.parametrize(
    ("script", "word", "why"),
    [
        ([], "UNVERIFIED", "hooks never fired"),
        (["hook SessionStart", "hook Stop"], "UNCHANGED", "as they were"),
        (["hook SessionStart", EDIT, *["hook Stop"] * 4], "UNVERIFIED", "no real device has passed them"),
        (["hook SessionStart", EDIT, "hook SessionStart"], "UNVERIFIED", "changed in frameworks/base"),
    ],
)
@pytest.mark.exhaustive
def test_a_run_and_a_later_status_say_how_the_work_stands(root: Path, script, word, why) -> None:
    assert agent(root, "status").lines[-1] == "AGENT UNVERIFIED"
    scripted(root, *script)
    run, status = agent(root, "run", "codex"), agent(root, "status")
    assert (run.status, status.status) == (word == "UNVERIFIED",) * 2
    assert run.stderr.splitlines()[-2:] == status.lines
    assert (why in status.lines[0], status.lines[1]) == (True, f"AGENT {word}")


def test_starting_again_does_not_verify_what_was_left_unverified(root: Path) -> None:
    for script in ([EDIT], [], []):
        scripted(root, "hook SessionStart", *script, "hook Stop")
        assert agent(root, "run", "codex").status == 1


def test_codex_exec_works_in_a_root_and_a_login_shell_finds_adbgate(root: Path) -> None:
    scripted(root, 'echo "$@"', "PATH=/nowhere /bin/bash -c 'adbgate --version'")
    assert agent(root, "run", "codex", "exec", "go").lines == [
        "exec --skip-git-repo-check go",
        f"adbgate {__version__}",
    ]

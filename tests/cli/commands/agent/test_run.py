import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from runs import ADBGATE, PATIENCE, Run
from trees import git, make_tree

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
    done = subprocess.run(
        command, cwd=root / "system", env=env, input=stdin, capture_output=True, text=True, timeout=PATIENCE
    )
    return Run(done.returncode, done.stdout, done.stderr)


def agent(root: Path, *words: str) -> Run:
    return start(root, *ADBGATE, "agent", *words)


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
    (root / ".repo").rmdir()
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


def test_never_replaces_a_regular_file(root: Path) -> None:
    (root / "CLAUDE.md").write_text("mine")
    agent(root, "run", "claude").refused("is not a link")
    assert (root / "CLAUDE.md").read_text() == "mine"

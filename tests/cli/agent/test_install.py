import json
import os
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate_cli.agent.hosts import HOSTS
from adbgate_cli.agent.install import install, sealed
from adbgate_cli.commands.agent import install as command

SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/adbgate-services/SKILL.md"
OURS = {"type": "command", "command": "'/my tools/$x/adbgate' agent hook", "timeout": 600}


@pytest.fixture
def root(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "tree/.claude").mkdir(parents=True)
    return tmp_path / "tree"


def outcomes(root: Path, agent: str = "claude") -> list[str]:
    return [change.outcome for change in install(root, HOSTS[agent], ["/my tools/$x/adbgate"])]


def files(root: Path) -> dict[str, int]:
    return {str(path.relative_to(root)): path.stat().st_ino for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("agent", "settings", "skills"),
    [("codex", ".codex/hooks.json", ".agents/skills"), ("claude", SETTINGS, ".claude/skills")],
)
def test_a_second_install_writes_nothing(root: Path, agent: str, settings: str, skills: str) -> None:
    assert outcomes(root, agent) == ["created"] * 5
    first = files(root)
    assert set(first) == {
        settings,
        *(f"{skills}/adbgate-{n}/SKILL.md" for n in ("services", "sepolicy", "native", "app")),
    }
    assert json.loads((root / settings).read_text())["hooks"] == {
        "SessionStart": [{"hooks": [OURS]}],
        "UserPromptSubmit": [{"hooks": [OURS]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [OURS]}],
        "Stop": [{"hooks": [OURS]}],
    }
    assert (outcomes(root, agent), files(root)) == (["unchanged"] * 5, first)


def test_replaces_only_its_own_entries_and_keeps_link_and_mode(root: Path) -> None:
    old = {"type": "command", "command": "/old/adbgate agent hook"}
    theirs = {"type": "command", "command": "lint && adbgate agent hook"}
    stop = [{"hooks": [old]}, {"hooks": [theirs, old]}, {"hooks": [{"type": "prompt"}]}]
    real = root / "mine.json"
    real.write_text(json.dumps({"env": {"A": "é\ud800"}, "hooks": {"Stop": stop}}))
    real.chmod(0o640)
    (root / SETTINGS).symlink_to("../mine.json")
    assert outcomes(root) == ["updated", *["created"] * 4]
    found = json.loads(real.read_text())
    assert found["hooks"]["Stop"] == [{"hooks": [OURS]}, {"hooks": [theirs]}, stop[2]]
    assert found["env"] == {"A": "é\ud800"}
    assert (os.readlink(root / SETTINGS), real.stat().st_mode & 0o777) == ("../mine.json", 0o640)


@pytest.mark.parametrize(
    "data",
    [b"{", b"[]", b"\xff", b'{"hooks":[]}', b'{"hooks":{"Stop":{}}}', b'{"a":1,"a":2}', b'{"a":1e999}'],
)
def test_settings_that_it_cannot_keep_whole_change_nothing(root: Path, data: bytes) -> None:
    (root / SETTINGS).write_bytes(data)
    with pytest.raises(Refused, match=f"cannot add hooks to {SETTINGS}"):
        outcomes(root)
    assert (list(files(root)), (root / SETTINGS).read_bytes()) == ([SETTINGS], data)


@pytest.mark.parametrize(
    ("target", "why"),
    [
        ("../build/make/settings.json", "the repository build/make"),
        (f"../../home/{SETTINGS}", "every project"),
        ("../build", "not a file"),
        ("settings.json", "cannot read"),
    ],
)
def test_refuses_a_link_to_the_wrong_place(root: Path, target: str, why: str) -> None:
    (root / "build/make/.git").mkdir(parents=True)
    (root / SETTINGS).symlink_to(target)
    with pytest.raises(Refused, match=why):
        outcomes(root)
    assert files(root.parent) == {}


def test_shows_an_entry_that_it_replaces(root, monkeypatch, capsys):
    (root / ".repo").mkdir()
    monkeypatch.chdir(root)
    widened = {"matcher": "Bash|mcp__shell", "hooks": [OURS]}
    (root / SETTINGS).write_text(json.dumps({"hooks": {"PreToolUse": [widened, {"hooks": [{"a": 1}]}]}}))
    assert (command.run(["claude"]), command.run(["claude"])) == (0, 0)
    shown = [line.strip() for line in capsys.readouterr().out.splitlines() if "in place of" in line]
    assert shown == [f"in place of PreToolUse {json.dumps(widened)}"]


def test_keeps_a_deadline_that_the_user_set(root: Path) -> None:
    old = {"type": "command", "command": "/old/adbgate agent hook --deadline=700", "timeout": 800}
    (root / SETTINGS).write_text(json.dumps({"hooks": {"Stop": [{"hooks": [old]}]}}))
    assert (outcomes(root)[0], outcomes(root)[0]) == ("updated", "unchanged")
    new = {**old, "command": f"{OURS['command']} --deadline=700"}
    assert json.loads((root / SETTINGS).read_text())["hooks"]["Stop"] == [{"hooks": [new]}]


def test_updates_an_older_skill_but_not_an_edited_one(root: Path) -> None:
    outcomes(root)
    current = (root / SKILL).read_bytes()
    (root / SKILL).write_bytes(sealed(b"older\n"))
    assert (outcomes(root)[1], (root / SKILL).read_bytes()) == ("updated", current)
    for edited in (current + b"mine\n", current.replace(b"SERIAL", b"mine"), b""):
        (root / SKILL).write_bytes(edited)
        assert (outcomes(root)[1], (root / SKILL).read_bytes()) == ("kept", edited)

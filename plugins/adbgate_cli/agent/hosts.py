"""The coding agents, and where each looks for its files in the root of a tree."""

from typing import NamedTuple


class Host(NamedTuple):
    program: str
    instructions: str
    settings: str
    skills: str
    trust: str
    """What the person must do before the host runs a project's hooks."""


HOSTS = {
    "codex": Host(
        "codex",
        "AGENTS.md",
        ".codex/hooks.json",
        ".agents/skills",
        "trust this project in Codex, then open /hooks there and trust each adbgate hook."
        " Codex skips a new or changed hook until you do",
    ),
    "claude": Host(
        "claude",
        "CLAUDE.md",
        ".claude/settings.json",
        ".claude/skills",
        "start a new Claude Code session, trust this folder if it asks, and look for adbgate in /hooks",
    ),
}

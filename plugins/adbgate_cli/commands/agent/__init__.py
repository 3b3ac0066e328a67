"""`adbgate agent`"""

COMMANDS = {
    "install": "add the hooks and skills for codex or claude",
    "run": "start codex or claude on the active feature",
    "status": "say whether the latest agent's work is verified",
    "hook": "answer one hook event from standard input",
}

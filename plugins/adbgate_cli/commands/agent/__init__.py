"""`adbgate agent`"""

COMMANDS = {
    "install": "add the hooks and skills for codex or claude",
    "run": "start codex or claude on the active feature",
    "hook": "answer one hook event from standard input",
}

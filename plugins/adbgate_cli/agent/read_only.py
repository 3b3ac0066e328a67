"""The adb and cvd commands that are known to be read-only. Any other counts as changing the device."""

import re

from adbgate_cli.agent.simple_commands import Unreadable, commands_in


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ADB = _set(
    "devices help version get-state get-serialno get-devpath features host-features pull ls bugreport jdwp"
    " track-devices connect disconnect pair mdns keygen start-server server-status"
)
READ_ONLY_CVD = _set("fleet ps status help version lint fetch logs")
_PROGRAMS = _set(
    "cat ls getprop getenforce pidof pgrep ps top id whoami uname uptime df du free stat readlink realpath"
    " head tail wc grep egrep fgrep cut tr echo printf pwd cd which true false test [ sleep printenv file"
    " md5sum sha1sum sha256sum sha512sum cmp diff lsof lsmod netstat nproc basename dirname strings"
)
_BY_FIRST_WORDS = {
    "pm": ("list", "path", "dump", "has-feature", "resolve-activity"),
    "service": ("list", "check"),
    "settings": ("get", "list"),
    "device_config": ("get", "list"),
    "am": ("get-current-user", "get-config", "stack list"),
    "aflags": ("list",),
    "cmd": ("-l", "package list", "package path", "overlay list", "app_function list-app-functions"),
    # Other arguments go to the service, and `battery set` or `deviceidle force-idle` changes it.
    "dumpsys": ("-l", "package", "meminfo", "activity activities", "activity services", "window windows"),
}
_UNLESS = {
    "logcat": re.compile(r"-[dDgLSpB]*[cGPf].*|--(clear|buffer-size=|prune=|file).*"),
    "dmesg": re.compile(r"-[a-zA-Z]*[cCn].*|--(read-)?clear"),
    "find": re.compile(r"-(delete|exec|ok|fprint).*"),
    "sort": re.compile(r"-[a-z]*o.*"),
    "date": re.compile(r"-s.*|[@\d].*"),
    "screencap": re.compile(r"(?!-).+"),
    "mount": re.compile(r".+"),
}


def is_read_only_adb(words: list[str]) -> bool:
    """Return whether an adb command is read-only. `words` start at its sub-command."""
    match words:
        case [] | ["forward" | "reverse", "--list"]:
            return True
        case ["logcat", *_]:
            return _is_read_only_program(words)
        case ["shell" | "exec-out", *rest]:
            while rest and re.fullmatch(r"-[ntTx]+|--", rest[0]):
                del rest[0]
            # adb joins the words unquoted, so the device's shell reads them anew.
            return _is_read_only_script(" ".join(rest))
    return words[0] in _ADB


def _is_read_only_script(script: str) -> bool:
    try:
        commands = commands_in(script)
    except Unreadable:
        return False
    return bool(commands) and all(
        set(command.writes) <= {"/dev/null"} and _is_read_only_program(command.words) for command in commands
    )


def _is_read_only_program(words: list[str]) -> bool:
    path, *rest = words or ["true"]
    program = path.removeprefix("/system/bin/")
    if program in _UNLESS:
        return not any(map(_UNLESS[program].fullmatch, rest))
    if (program == "dumpsys" and len(rest) <= 1) or words in (["wm", "size"], ["wm", "density"]):
        return True
    starts = [start.split() for start in _BY_FIRST_WORDS.get(program, ())]
    return program in _PROGRAMS or any(rest[: len(start)] == start for start in starts)

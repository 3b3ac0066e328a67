"""Finds an `adb` or `cvd` command that changes a device without naming it. For mistakes, not evasion."""

import re
import shlex
from collections.abc import Iterator

from adbgate._util.text import shorten, visible
from adbgate_cli.agent.read_only import READ_ONLY_CVD, is_read_only_adb
from adbgate_cli.agent.simple_commands import SimpleCommand, Unreadable, commands_in

_UNREADABLE = "This command mentions adb or cvd, and cannot be read: {}."
_QUOTING = re.compile(r"""\\\n|\$?['"]|\\""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)
_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "coproc"}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
# Programs that run the rest of their words, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "timeout": "-s -k --signal --kill-after",
    "flock": "-w -E --timeout",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "watch": "-n --interval",
    "exec": "-a",
    "command": "",
    "nohup": "",
    "setsid": "",
}


def why_blocked(script: str) -> str | None:
    """Return why the shell script must not run, or None if it may."""
    try:
        return next(_in_script(script, named=False), None)
    except RecursionError:
        return _UNREADABLE.format("it is nested too deeply")


def _in_script(script: str, *, named: bool) -> Iterator[str]:
    """Yield each reason to block a script. `named` says that an inline ANDROID_SERIAL reaches it."""
    # Most scripts end here, and the hook then never loads the grammar.
    if not re.search(r"(adb|cvd)\b", _QUOTING.sub("", script)):
        return
    try:
        commands = commands_in(script)
    except Unreadable as error:
        yield _UNREADABLE.format(error)
        return
    for command in commands:
        yield from _in_command(command, named=named)


def _in_command(command: SimpleCommand, *, named: bool) -> Iterator[str]:
    """Skip assignments, keywords and wrappers such as sudo, and yield the reasons to block what they run."""
    words = list(command.words)
    while words:
        word = words.pop(0)
        program = word.rpartition("/")[2].removesuffix(".exe")
        assignment = _ASSIGNMENT.fullmatch(word)
        if assignment:
            if assignment[1] == "ANDROID_SERIAL":
                named = bool(assignment[2].strip())
        elif word == "function":
            del words[:1]
        elif program in _WRAPPERS:
            options = _take_options(words, _WRAPPERS[program].split())
            if program == "command" and {"-v", "-V"} & set(options):
                return
            named = named and _keeps_serial(program, options)
            if program in ("timeout", "flock"):
                del words[:1]
            if program == "watch":
                words.insert(0, "eval")
        elif word not in _KEYWORDS:
            yield from _in_program(program, words, command.stdin, named=named)
            return


def _in_program(program: str, words: list[str], stdin: list[str], *, named: bool) -> Iterator[str]:
    """Yield the reasons to block adb or cvd, or the script that a shell, eval or find runs."""
    if program == "adb":
        yield from _in_adb(words, named=named)
    elif program == "cvd":
        yield from _in_cvd(words)
    elif program == "eval":
        yield from _in_script(" ".join(words), named=named)
    elif program == "find":
        for at, word in enumerate(words):
            if word in ("-exec", "-execdir"):
                end = words.index(";", at) if ";" in words[at:] else None
                yield from _in_command(SimpleCommand(words[at + 1 : end]), named=named)
    elif program in _SHELLS:
        options = _take_options(words, ["-o", "+o", "-O", "-eo", "-euo", "-euxo", "--rcfile"])
        inline = any(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", option) for option in options)
        for script in words[:1] if inline else stdin:
            yield from _in_script(script, named=named)


def _take_options(words: list[str], with_value: list[str]) -> list[str]:
    """Remove the leading options from `words`, and return them with their values."""
    taken: list[str] = []
    while words and (words[0].startswith("-") or words[0] in with_value) and taken[-1:] != ["--"]:
        count = 2 if words[0] in with_value else 1
        taken += words[:count]
        del words[:count]
    return taken


def _keeps_serial(wrapper: str, options: list[str]) -> bool:
    if wrapper in ("sudo", "doas"):
        return any(option == "-E" or option.startswith("--preserve-env") for option in options)
    return wrapper != "env" or not any(
        option in ("-", "-i", "--ignore-environment") or option.endswith("ANDROID_SERIAL")
        for option in options
    )


def _in_adb(words: list[str], *, named: bool) -> Iterator[str]:
    shown = _shown("adb", words)
    options = _take_options(words, ["-s", "-t", "-H", "-P", "-L", "--one-device"])
    targets = [
        option[2:] or following
        for option, following in zip(options, [*options[1:], ""], strict=False)
        if option.startswith(("-s", "-t"))
    ]
    if targets:
        named = bool(targets[-1].strip())
    elif {"-d", "-e"} & set(options):
        named = False  # With these, adb does not read ANDROID_SERIAL.
    if {"--help", "--version"} & set(options):
        return
    if words[:1] == ["kill-server"] or (words[:1] == ["disconnect"] and not "".join(words[1:]).strip()):
        yield (
            f"`{shown}` cuts off every device of the adb server, with or without -s. "
            "For one, write `adb -s SERIAL reconnect` or `adb disconnect HOST:PORT`."
        )
    elif not (named or is_read_only_adb(words)):
        yield (
            f"`{shown}` may change a device, and does not name one. "
            "Write `adb -s SERIAL ...`; `adb devices` lists the serials."
        )


def _in_cvd(words: list[str]) -> Iterator[str]:
    shown = _shown("cvd", words)
    group = ""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option = re.fullmatch(r"--?group_name(?:=(.*))?", word)
        if option:
            group = following if option[1] is None else option[1]
    if {"--help", "-help", "-h"} & set(words):
        return
    _take_options(words, [f"{dash}{name}_name" for dash in ("-", "--") for name in ("group", "instance")])
    if not words or words[0] in READ_ONLY_CVD:
        return
    if words[0] in ("reset", "clear"):
        yield f"`{shown}` acts on every group. Write `cvd --group_name=GROUP stop` for one."
    elif not group.strip() or group.startswith("-"):
        yield (
            f"`{shown}` may change a device, and does not name its group. "
            "Write `cvd --group_name=GROUP ...`; `cvd fleet` lists the groups."
        )


def _shown(program: str, words: list[str]) -> str:
    return visible(shorten(shlex.join([program, *words])))

"""Finds an `adb` or `cvd` command that changes a device which it does not name. For mistakes, not evasion."""

import re
import shlex
from collections.abc import Iterator

from adbgate._util.text import shorten, visible
from adbgate_cli.agent.read_only import READ_ONLY_CVD, is_read_only_adb
from adbgate_cli.agent.simple_commands import SimpleCommand, Unreadable, commands_in

_UNREADABLE = "This command mentions adb or cvd, and cannot be read: {}."
_CUTS_OFF = "cuts off every device. For one, write `adb -s SERIAL reconnect` or `adb disconnect HOST:PORT`."
_QUOTING = re.compile(r"""\\\n|\$?['"]|\\""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)
_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "coproc"}
_ADB_SERVER_WORDS = ("server", "nodaemon", "fork-server")
_CVD_FOR_ALL = ("reset", "clear", "kill-server", "server-kill", "restart-server")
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
    elif program in ("pkill", "killall") and "adb" in words:
        yield f"`{_shown(program, words)}` ends the adb server, and so {_CUTS_OFF}"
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
    """Yield the reason to block an adb command, if there is one."""
    shown = _shown("adb", words)
    options = _take_adb_options(words)
    if {"--help", "--version"} & options.keys():
        return
    if "server" in options:
        words = ["start-server"]
    elif words and words[0].startswith("wait-for-"):
        del words[0]
    if options.keys() & {"-s", "-d", "-e"}:
        named = bool(options.get("-s"))  # With any of these, adb does not read ANDROID_SERIAL.
    # To adb, transport 0 is none. `emu` goes to an emulator's console, which it finds by the serial alone.
    by_transport = options.get("-t", "") not in ("", "0") and words[:1] != ["emu"]
    harm = _harm_to_other_devices(options, words)
    if harm:
        yield f"`{shown}` ignores any serial, and {harm}"
    elif not (named or by_transport or is_read_only_adb(words)):
        yield (
            f"`{shown}` may change a device, and does not name one. "
            "Write `adb -s SERIAL ...`; `adb devices` lists the serials."
        )


def _take_adb_options(words: list[str]) -> dict[str, str]:
    """Remove what stands before adb's sub-command, and return each option with its last value."""
    options = {}
    while words and (words[0].startswith("-") or words[0] in _ADB_SERVER_WORDS):
        word = words.pop(0)
        if word in ("-s", "-t", "-H", "-P", "-L", "--one-device", "--reply-fd"):
            options[word] = words.pop(0).strip() if words else ""
        elif word.startswith(("-s", "-t", "-P")):
            options[word[:2]] = word[2:].strip()
        else:
            options[word] = ""
    return options


def _harm_to_other_devices(options: dict[str, str], words: list[str]) -> str | None:
    """Return what an adb command does to every device of the server, and what to write in its place."""
    match words:
        case ["kill-server", *_]:
            return _CUTS_OFF
        case ["disconnect", *address] if not "".join(address).strip():
            return _CUTS_OFF
        case ["reconnect", "offline", *_]:
            return "resets every USB device that is not online. Write `adb -s SERIAL reconnect` for one."
        case ["forward", "--remove-all", *_]:
            return (
                "removes the forwards of every device. Write `adb -s SERIAL forward --remove tcp:PORT`"
                " for each of yours; `adb forward --list` shows whose they are."
            )
        case ["start-server", *_] if "-a" in options:
            return "opens every device to the network. Write `adb start-server`."
        case ["start-server", *_] if "--one-device" in options and not options.keys() & {"-P", "-L"}:
            return "hides the other USB devices from all who use the usual server. Give it a port with -P."
        case ["keygen", file, *_] if file.endswith(".android/adbkey"):
            return "replaces the key that every device has authorised. Write the new key to another file."
        case ["raw", service, *_] if service.startswith("host"):
            return "goes to the server of every device. Write adb's own command for it."
    return None


def _in_cvd(words: list[str]) -> Iterator[str]:
    shown = _shown("cvd", words)
    group = ""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option = re.fullmatch(r"--?group_name(?:=(.*))?", word)
        if option:
            group = following if option[1] is None else option[1]
    if {"--help", "-help", "-h"} & set(words):
        return
    with_value = ("group_name", "instance_name", "verbosity")
    _take_options(words, [dash + name for dash in ("-", "--") for name in with_value])
    if not words or words[0] in READ_ONLY_CVD:
        return
    if words[0] in _CVD_FOR_ALL:
        yield f"`{shown}` acts on every group. Write `cvd --group_name=GROUP stop` for one."
    elif not group.strip() or group.startswith("-"):
        yield (
            f"`{shown}` may change a device, and does not name its group. "
            "Write `cvd --group_name=GROUP ...`; `cvd fleet` lists the groups."
        )


def _shown(program: str, words: list[str]) -> str:
    return visible(shorten(shlex.join([program, *words])))

"""The Android commands that Debian does not ship, answered from the device's state file."""

import json
import os
import struct
import sys
import time

STATE = "/rig/state.json"
PRIORITIES = "??VDIWEFS"
BUFFERS = ("main", "radio", "events", "system", "crash", "stats", "security", "kernel")
EVENT_TAGS = {"auditd": 1003, "watchdog": 2802, "am_anr": 30008, "am_crash": 30039}
HIDDEN_PROPERTIES = ("vendor.", "persist.vendor.", "init.svc.vendor.", "init.svc_debug_pid.")
HIDDEN_LABEL = "u:object_r:vendor_default_prop:s0"
PUBLIC_LABEL = "u:object_r:default_prop:s0"


def fail(message: str, status: int = 1) -> int:
    print(message, file=sys.stderr)
    return status


def unmodelled(*words: str) -> int:
    return fail(f"rig: not modelled: {' '.join(words)}", 99)


def property_label(name: str) -> str:
    return HIDDEN_LABEL if name.startswith(HIDDEN_PROPERTIES) else PUBLIC_LABEL


def getprop(state: dict, args: list[str]) -> int:
    props = {name: value for name, value in state["props"].items() if property_label(name) == PUBLIC_LABEL}
    if args[:1] == ["-Z"]:
        args = args[1:]
        props = {name: property_label(name) for name in args or props}
    if args:
        print(props.get(args[0]) or (args[1] if len(args) > 1 else ""))
    else:
        print("\n".join(f"[{name}]: [{props[name]}]" for name in sorted(props)))
    return 0


def service(state: dict, args: list[str]) -> int:
    services = state["services"]
    if args == ["list"]:
        print(f"Found {len(services)} services:")
        for index, name in enumerate(sorted(services)):
            print(f"{index}\t{name}: [{services[name]}]")
    elif len(args) == 2 and args[0] == "check":
        print(f"Service {args[1]}: {'found' if args[1] in services else 'not found'}")
    else:
        return unmodelled("service", *args)
    return 0


def pm(state: dict, args: list[str]) -> int:
    if "package" not in state["services"]:
        return fail("cmd: Can't find service: package", 20)
    if args[:2] != ["list", "packages"]:
        return unmodelled("pm", *args)
    args, users = args[2:], sorted({0, state["current_user"], *state["other_users"]})
    if "--user" in args:
        at = args.index("--user")
        wanted = args[at + 1]
        users = [state["current_user"] if wanted in ("cur", "current") else int(wanted)]
        del args[at : at + 2]
    if unknown := [a for a in args if a.startswith("-") and a not in ("-e", "-d", "-u")]:
        return unmodelled("pm list packages", *unknown)
    if locked := [user for user in users if user in state["locked_users"]]:
        error = f"java.lang.SecurityException: Shell does not have permission to access user {locked[0]}"
        return fail(f"\nException occurred while executing 'list':\n{error}", 255)
    substring = next((a for a in args if not a.startswith("-")), "")
    for name, package in state["packages"].items():
        enabled = package.get("enabled", True)
        filtered = ("-e" in args and not enabled) or ("-d" in args and enabled)
        known = "-u" in args or set(users) & set(package.get("users", users))
        if substring in name and not filtered and known:
            print(f"package:{name}")
    return 0


def cmd(state: dict, args: list[str]) -> int:
    if not args or args[0] not in state["services"]:
        return fail(f"cmd: Can't find service: {' '.join(args[:1])}", 20)
    if args[0] == "package":
        return pm(state, args[1:])
    if args == ["activity", "get-current-user"]:
        print(state["current_user"])
        return 0
    return unmodelled("cmd", *args)


def am(state: dict, args: list[str]) -> int:
    return cmd(state, ["activity", *args])


def getenforce(state: dict, args: list[str]) -> int:
    print(state["selinux"])
    return 0


def nanoseconds(stamp: str) -> int:
    seconds, _, fraction = stamp.partition(".")
    return int(seconds) * 10**9 + int(fraction.ljust(9, "0"))


def kept_by_logd(props: dict, record: dict) -> bool:
    for name in (f"log.tag.{record['tag']}", "log.tag"):
        if level := props.get(f"persist.{name}") or props.get(name):
            floor = PRIORITIES.find(level[0].upper().replace("A", "F"))
            return PRIORITIES.index(record["priority"]) >= floor
    return True


def as_binary(record: dict, text: bytes) -> bytes:
    """The record as `logcat -B` prints it."""

    def event_value(text: bytes) -> bytes:
        return struct.pack("<Bi", 0, int(text)) if text.isdigit() else struct.pack("<Bi", 2, len(text)) + text

    if record["buffer"] == "events":
        items = text[1:-1].split(b",", 4) if text.startswith(b"[") else []
        value = bytes([3, len(items)]) + b"".join(map(event_value, items)) if items else event_value(text)
        payload = struct.pack("<i", EVENT_TAGS[record["tag"]]) + value
    else:
        payload = b"%c%s\0%s\0" % (PRIORITIES.index(record["priority"]), record["tag"].encode(), text)
    pid, stamp, buffer = (
        record["pid"],
        divmod(nanoseconds(record["at"]), 10**9),
        BUFFERS.index(record["buffer"]),
    )
    return struct.pack("<HHiIIIII", len(payload), 28, pid, pid, *stamp, buffer, 1000) + payload


def logcat(state: dict, args: list[str]) -> int:
    """Selects records as logd does, and prints them with Android's own liblog."""
    import ctypes as c
    import getopt
    import glob

    try:
        options, filters = getopt.gnu_getopt(args, "b:dv:T:gsqB", ["buffer=", "format=", "dump"])
    except getopt.GetoptError:
        return unmodelled("logcat", *args)
    flags = {flag for flag, _ in options}

    def values(*names: str) -> list[str]:
        return [word for flag, value in options if flag in names for word in value.split(",")]

    if state["props"].get("init.svc.logd") != "running":
        return fail("Failed to wait for logd.ready to become true. logd not running?")
    buffers = values("-b", "--buffer") or ["main", "system", "crash"]
    if "-g" in flags:
        for name in buffers:
            print(
                f"{name}: ring buffer is 256 KiB (0 B consumed, 0 B readable), "
                "max entry is 5120 B, max payload is 4068 B"
            )
        return 0
    since = values("-T")
    if not flags & {"-d", "--dump"} or (since and "." not in since[0]):
        return unmodelled("logcat", *args)

    class Entry(c.Structure):
        _fields_ = [
            ("sec", c.c_long),
            ("nsec", c.c_long),
            ("priority", c.c_int),
            ("uid", c.c_int),
            ("pid", c.c_int),
            ("tid", c.c_int),
            ("tag", c.c_char_p),
            ("tag_len", c.c_size_t),
            ("message_len", c.c_size_t),
            ("message", c.c_char_p),
        ]

    liblog = c.CDLL(glob.glob("/usr/lib/*/android/liblog.so.0")[0])
    liblog.android_log_format_new.restype = liblog.android_log_formatLogLine.restype = c.c_void_p
    form = c.c_void_p(liblog.android_log_format_new())
    for word in [state["default_log_format"], *values("-v", "--format")]:
        if not (code := liblog.android_log_formatFromString(word.encode())):
            return fail(f"Invalid parameter '{word}' to -v.")
        liblog.android_log_setPrintFormat(form, code)
    rules = ["*:S"] * ("-s" in flags) + (filters or os.environ.get("ANDROID_LOG_TAGS", "").split())
    for rule in rules:
        liblog.android_log_addFilterString(form, rule.encode())

    announced = set()
    for record in state["logs"]:
        at, tag = nanoseconds(record["at"]), record["tag"].encode()
        priority = PRIORITIES.index(record["priority"])
        wanted = record["buffer"] in buffers or "all" in buffers
        if not wanted or (since and at <= nanoseconds(since[0])):
            continue
        if not kept_by_logd(state["props"], record) or not liblog.android_log_shouldPrintLine(
            form, tag, priority
        ):
            continue
        text = record["message"].encode() + bytes.fromhex(record.get("then_hex", ""))
        if "-B" in flags:
            sys.stdout.buffer.write(as_binary(record, text) * record.get("repeat", 1))
            continue
        if record["buffer"] not in announced and "-q" not in flags:
            announced.add(record["buffer"])
            sys.stdout.buffer.write(f"--------- beginning of {record['buffer']}\n".encode())
        entry = Entry(
            *divmod(at, 10**9), priority, 1000, record["pid"], record["pid"], tag, len(tag), len(text), text
        )
        length = c.c_size_t()
        lines = liblog.android_log_formatLogLine(form, None, c.c_size_t(0), c.byref(entry), c.byref(length))
        sys.stdout.buffer.write(c.string_at(lines, length.value) * record.get("repeat", 1))
    return 0


TOOLS = {tool.__name__: tool for tool in (am, cmd, getenforce, getprop, logcat, pm, service)}

if __name__ == "__main__":
    with open(STATE) as file:
        device = json.load(file)
    time.sleep(device["delay_ms"].get(sys.argv[1], 0) / 1000)
    sys.exit(TOOLS[sys.argv[1]](device, sys.argv[2:]))

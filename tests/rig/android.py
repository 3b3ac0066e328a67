"""The Android commands that Debian does not ship, answered from the device's state file."""

import json
import os
import struct
import sys
import time

STATE = "/rig/state.json"
JOURNAL = "/rig/journal"
PRIORITIES = "??VDIWEFS"
BUFFERS = ("main", "radio", "events", "system", "crash", "stats", "security", "kernel")
EVENT_TAGS = {"auditd": 1003, "watchdog": 2802, "am_anr": 30008, "am_crash": 30039}
HIDDEN_PROPERTIES = ("vendor.", "persist.vendor.", "init.svc.vendor.", "init.svc_debug_pid.")
HIDDEN_LABEL = "u:object_r:vendor_default_prop:s0"
PUBLIC_LABEL = "u:object_r:default_prop:s0"


def read_state() -> dict:
    with open(STATE) as file:
        return json.load(file)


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


def dumpsys(state: dict, args: list[str]) -> int:
    if args and not args[0].startswith("-") and args[0] not in state["services"]:
        return fail(f"Can't find service: {args[0]}", 0)
    if args == ["package", "packages"]:
        return dump_packages(state["packages"])
    if args[:1] != ["dropbox"]:
        return unmodelled("dumpsys", *args)
    print("Drop box contents: 0 entries\nMax entries: 1000\n\n(No entries found.)")
    return 0


def dump_packages(packages: dict) -> int:
    """Only where each copy lies. A package that is `updated` has one in /data too."""
    updated = [name for name, package in packages.items() if package.get("updated")]
    print("Packages:")
    for name in packages:
        partition = "data" if name in updated else "system"
        print(f"  Package [{name}] (1a2b3c):\n    codePath=/{partition}/app/{name}")
    if updated:
        print("\nHidden system packages:")
    for name in updated:
        print(f"  Package [{name}] (4d5e6f):\n    codePath=/system/app/{name}")
    return 0


def string16(text: str) -> bytes:
    body = text.encode("utf-16-le") + bytes(2)
    return struct.pack("<i", len(text)) + body + bytes(-len(body) % 4)


def print_parcel(data: bytes) -> None:
    rows = []
    for at in range(0, len(data), 16):
        words = "".join(f"{word:08x} " for (word,) in struct.iter_unpack("<I", data[at : at + 16]))
        rows.append(f"\n0x{at:08x}: {words:36}'{'.' * 16}'")
    print(f"Result: Parcel(\t{''.join(rows)})")


def service_call(services: dict, name: str, code: str) -> int:
    """Answers for a descriptor, and servicemanager's getServiceDebugInfo by its code from Android 16."""
    if not services.get(name):
        return fail(f"service: Service {name} does not exist", 10)
    if code == "1598968902":
        print_parcel(string16(services[name]))
    elif (name, code) == ("manager", "16"):
        entries = [
            struct.pack("<ii", 1, len(one) + 8) + one + bytes(4) for one in map(string16, sorted(services))
        ]
        print_parcel(struct.pack("<ii", 0, len(entries)) + b"".join(entries))
    else:
        return unmodelled("service", "call", name, code)
    return 0


def service(state: dict, args: list[str]) -> int:
    services = {"manager": "android.os.IServiceManager", **state["services"]}
    if args == ["list"]:
        print(f"Found {len(services)} services:")
        for index, name in enumerate(sorted(services)):
            print(f"{index}\t{name}: [{services[name]}]")
    elif len(args) == 2 and args[0] == "check":
        print(f"Service {args[1]}: {'found' if args[1] in services else 'not found'}")
    elif len(args) == 3 and args[0] == "call":
        return service_call(services, args[1], args[2])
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
    if "--apex-only" in args:
        return 0
    if unknown := [
        a for a in args if a.startswith("-") and a not in ("-e", "-d", "-u", "-a", "--match-libraries")
    ]:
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


def write_journal(entry: dict) -> None:
    with open(JOURNAL, "a") as file:
        file.write(json.dumps(entry) + "\n")


def log(state: dict, args: list[str]) -> int:
    import getopt

    options, words = getopt.getopt(args, "b:p:t:")
    given = dict(options)
    seconds, fraction = divmod(time.time_ns(), 10**9)
    write_journal(
        {
            "buffer": given.get("-b", "main"),
            "priority": given.get("-p", "i").upper(),
            "tag": given.get("-t", "log"),
            "pid": os.getpid(),
            "at": f"{seconds}.{fraction:09}",
            "message": " ".join(words),
        }
    )
    return 0


def records_written(state: dict) -> list[dict]:
    """Every record since boot, each with an `id`, and with `cleared` where logcat -c has removed it."""
    with open(JOURNAL) as file:
        journal = [json.loads(line) for line in file if line.endswith("\n")]
    records = []
    for number, entry in (*enumerate(state["logs"]), *enumerate(journal, start=10**6)):
        if "clear" in entry:
            records = [
                record | {"cleared": True} if record["buffer"] in entry["clear"] else record
                for record in records
            ]
        else:
            records.append(entry | {"id": number})
    return records


def message_of(record: dict) -> bytes:
    return record["message"].encode() + bytes.fromhex(record.get("then_hex", ""))


def as_binary(record: dict) -> bytes:
    def event_value(text: bytes) -> bytes:
        return struct.pack("<Bi", 0, int(text)) if text.isdigit() else struct.pack("<Bi", 2, len(text)) + text

    text = message_of(record)
    if record["buffer"] == "events":
        items = text[1:-1].split(b",", 4) if text.startswith(b"[") else []
        value = bytes([3, len(items)]) + b"".join(map(event_value, items)) if items else event_value(text)
        payload = struct.pack("<i", EVENT_TAGS[record["tag"]]) + value
    else:
        payload = (
            bytes([PRIORITIES.index(record["priority"])]) + record["tag"].encode() + b"\0" + text + b"\0"
        )
    return (
        struct.pack(
            "<HHiIIIII",
            len(payload),
            28,
            record["pid"],
            record["pid"],
            *divmod(nanoseconds(record["at"]), 10**9),
            BUFFERS.index(record["buffer"]),
            1000,
        )
        + payload
    )


def text_printer(formats: list[str], rules: list[str], dividers: bool):
    """A function that gives a record's lines, made by Android's own liblog."""
    import ctypes as c
    import glob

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
    for word in formats:
        if not (code := liblog.android_log_formatFromString(word.encode())):
            sys.exit(f"Invalid parameter '{word}' to -v.")
        liblog.android_log_setPrintFormat(form, code)
    for rule in rules:
        liblog.android_log_addFilterString(form, rule.encode())
    announced = set()

    def as_text(record: dict) -> bytes:
        tag, text, priority = record["tag"].encode(), message_of(record), PRIORITIES.index(record["priority"])
        if not liblog.android_log_shouldPrintLine(form, tag, priority):
            return b""
        if dividers and record["buffer"] not in announced:
            announced.add(record["buffer"])
            sys.stdout.buffer.write(f"--------- beginning of {record['buffer']}\n".encode())
        entry = Entry(
            *divmod(nanoseconds(record["at"]), 10**9),
            priority,
            1000,
            record["pid"],
            record["pid"],
            tag,
            len(tag),
            len(text),
            text,
        )
        length = c.c_size_t()
        lines = liblog.android_log_formatLogLine(form, None, c.c_size_t(0), c.byref(entry), c.byref(length))
        return c.string_at(lines, length.value)

    return as_text


def print_statistics(state: dict, buffers: list[str]) -> None:
    def row(title: str, records: list[dict], blank_when_empty: bool) -> str:
        columns = [[record for record in records if record["buffer"] == name] for name in buffers]
        cells = [
            f"{sum(len(as_binary(record)) - 28 for record in column)}/{len(column)}"
            for column in (*columns, [record for column in columns for record in column])
        ]
        shown = ["" if blank_when_empty and cell == "0/0" else cell for cell in cells[:-1]]
        return title.ljust(9) + "".join(cell.ljust(19) for cell in shown) + cells[-1]

    if state["props"].get("logd.statistics") == "true":
        written = records_written(state)
        held = [
            record for record in written if "cleared" not in record and kept_by_logd(state["props"], record)
        ]
        print("size/num " + "".join(name.ljust(19) for name in buffers) + "Total")
        print(row("Total", written, False), row("Now", held, True), sep="\n")
    print()


def logcat(state: dict, args: list[str]) -> int:
    """Selects records as logd does. Buffers never wrap, and a slow reader loses nothing."""
    import getopt

    try:
        options, filters = getopt.gnu_getopt(
            args, "b:dv:T:t:gsqcBS", ["buffer=", "format=", "dump", "binary"]
        )
    except getopt.GetoptError:
        return unmodelled("logcat", *args)
    flags = {flag for flag, _ in options}

    def values(*names: str) -> list[str]:
        return [word for flag, value in options if flag in names for word in value.split(",")]

    if state["props"].get("init.svc.logd") != "running":
        return fail("Failed to wait for logd.ready to become true. logd not running?")
    named = values("-b", "--buffer") or ["main", "system", "crash", "kernel"]
    buffers = [name for name in BUFFERS if name in named or "all" in named]
    if "-c" in flags:
        write_journal({"clear": buffers})
    elif "-S" in flags:
        print_statistics(state, buffers)
    elif "-g" in flags:
        used = {record["buffer"] for record in records_written(state) if kept_by_logd(state["props"], record)}
        for name in buffers:
            print(
                f"{name}: ring buffer is 256 KiB "
                f"({'64 KiB' if name in used else '0 B'} consumed, 0 B readable), "
                "max entry is 5120 B, max payload is 4068 B"
            )
    if flags & {"-c", "-S", "-g"}:
        return 0

    rules = (["*:S"] if "-s" in flags else []) + (filters or os.environ.get("ANDROID_LOG_TAGS", "").split())
    formats = [state["default_log_format"], *values("-v", "--format")]
    render = as_binary if flags & {"-B", "--binary"} else text_printer(formats, rules, "-q" not in flags)
    start = next(iter(values("-T", "-t")), "0.0")
    seen: set[int] = set()
    first_pass = True
    while True:
        new = [
            record
            for record in records_written(state)
            if record["buffer"] in buffers and record["id"] not in seen
        ]
        seen |= {record["id"] for record in new}
        new = [record for record in new if kept_by_logd(state["props"], record)]
        if first_pass:
            new = [record for record in new if "cleared" not in record]
            new = (
                [record for record in new if nanoseconds(record["at"]) > nanoseconds(start)]
                if "." in start
                else new[-int(start) :]
            )
        for record in new:
            sys.stdout.buffer.write(render(record) * record.get("repeat", 1))
        if flags & {"-d", "--dump", "-t"}:
            return 0
        sys.stdout.buffer.flush()
        time.sleep(0.05)
        state, first_pass = read_state(), False


TOOLS = {tool.__name__: tool for tool in (am, cmd, dumpsys, getenforce, getprop, log, logcat, pm, service)}

if __name__ == "__main__":
    device = read_state()
    time.sleep(device["delay_ms"].get(sys.argv[1], 0) / 1000)
    sys.exit(TOOLS[sys.argv[1]](device, sys.argv[2:]))

"""Writes HANDOFF.md: one page, however many checks failed on however many devices."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from adbgate._util.text import counted, shorten, visible
from adbgate.history.handoff import members
from adbgate.history.handoff.members import PROFILES, RECORDING, SUITE, WAIVERS, Handoff
from adbgate.lab.options import soak_words
from adbgate.model.record import ATTACHMENTS, CheckResult, Record, Result, RunOptions, Status
from adbgate.model.result_text import folded
from adbgate.model.verdict import blocks_a_pass, decide
from adbgate.reports.markdown import code
from adbgate.reports.rows import roots_of
from adbgate.reports.wording import first_few, headline, suspects, weaknesses

MOST_FAILURES = 4
MOST_OF_A_LIST = 3
TEXT_LENGTH = 160
_IN_THE_REPORT = " in `report.html`"
_PARTS = {
    ATTACHMENTS: "logs and other evidence",
    members.SUITE: "the checks",
    members.RECORDING: "the devices' answers",
    members.PROFILES: "the fake's profile",
    members.WAIVERS: "the run's waivers",
    members.CHAIN: "sources and artifacts",
    members.BUILD_LOG: "the end of the build's log",
}
WARNING = "Files that look like credentials are not packed. The rest may hold:"
_OF_ATTACHMENTS = {
    "log": "whatever any app logged, such as accounts, locations and tokens",
    "tombstone": "memory of crashed processes",
    "anr": "stacks of running apps",
    "dropbox": "the system's crash records",
    "screenshot": "whatever was on the screen",
    "bugreport": "a full bugreport, with accounts, networks and every app's state",
    "file": "whatever the tests attached",
}


def render_page(handoff: Handoff) -> str:
    record = handoff.record
    verdict = decide(record)
    problems = _problems(record)
    run = (
        f"{headline(verdict)} Suite {_text(record.suite.name or '(not collected)', 60)}: "
        f"{verdict.passed} passed, {verdict.failed} failed, {verdict.skipped} skipped. "
        f"Run {_text(record.run_id, 40)}, started {_text(record.started_at, 40)}, "
        f"by adbgate {_text(record.adbgate_version, 20)}."
    )
    failed = [_problem(checks, record) for checks in problems] or list(map(_text, verdict.reasons))
    sections = {
        "What failed": _list(first_few(failed, MOST_FAILURES, _IN_THE_REPORT) or ["Nothing."]),
        "Build and device": _list(list(_builds(record, problems))),
        "Likely cause": _list(_causes(record, problems)) if verdict.result is not Result.PASS else "",
        "Already ruled out": _list(list(_ruled_out(record, problems)) or ["Nothing."]),
        "Repeat it": _repeat(handoff),
        "In this zip": _contents(handoff),
        "Private data": f"{WARNING}\n{_list(private_data(handoff))}",
    }
    source = "" if record.source == "device" else f" ({record.source})"
    blocks = [f"## {title}\n{text}" for title, text in sections.items() if text]
    return "\n\n".join([f"# Handoff: {verdict.result}{source}\n{run}", *blocks]) + "\n"


def private_data(handoff: Handoff) -> list[str]:
    """Return a line on the private data in each part of the zip, for the page and the terminal."""
    lines = [
        "reports: serials, host names, adb servers' addresses, screenshots, and what the suite asked "
        "about, with the answers"
    ]
    kinds = {each.kind for each in handoff.record.all_attachments() if each.path in handoff.members}
    if kinds:
        lines.append(
            "attachments: " + "; ".join(text for kind, text in _OF_ATTACHMENTS.items() if kind in kinds)
        )
    if members.RECORDING in handoff.members:
        lines.append(
            "recording: every answer and all typed text, as --record kept them, perhaps with the whole log"
        )
    if handoff.holds(members.SUITE):
        lines.append("suite: your tests' source and data, and build outputs that they compare with")
    if members.BUILD_LOG in handoff.members or members.CHAIN in handoff.members:
        lines.append("build: the tree's paths and commits, and whatever the build printed")
    return lines


def _text(text: str, length: int = TEXT_LENGTH) -> str:
    return code(shorten(text, length))


def _list(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _problems(record: Record) -> list[list[CheckResult]]:
    """Return the results on all devices of each check that stands in the way of PASS. Causes come first."""
    roots = roots_of(record)
    results = folded([result for result in record.checks if blocks_a_pass(result, record)])
    results.sort(key=lambda check: (check.status is Status.SKIP, (check.device, check.id) in roots))
    by_check = defaultdict(list)
    for check in results:
        by_check[check.id, check.status].append(check)
    return list(by_check.values())


def _problem(checks: list[CheckResult], record: Record) -> str:
    check = checks[0]
    line = f"**{check.status}** {_text(f'{check.subject} {check.message}')}"
    if check.device and len(record.devices) > 1:
        others = (
            f", and on {len(checks) - 1} more of {len(record.devices)} devices" if checks[1:] else " only"
        )
        line += f" on {_text(check.device, 40)}{others}"
    facts = [
        f"{name} {_text(text, 80)}"
        for name, text in (("expected", check.expected), ("seen", check.seen))
        if text
    ]
    return f"{line}: {', '.join(facts)}" if facts else line


def _builds(record: Record, problems: list[list[CheckResult]]) -> Iterator[str]:
    """Yield the builds and their devices, those with a problem first, and what weakened the run."""
    troubled = {check.device for checks in problems for check in checks}
    builds = defaultdict(list)
    for device in sorted(record.devices, key=lambda device: device.name not in troubled):
        builds[device.fingerprint].append(device)
    lines = []
    for fingerprint, devices in builds.items():
        names = ", ".join(first_few([_text(device.name, 40) for device in devices], 2))
        model = devices[0].build.get("ro.product.model")
        build = _text(fingerprint) if fingerprint else "An unknown build"
        lines.append(f"{build} on {names}" + (f" ({_text(model, 40)})" if model else ""))
    yield from first_few(lines, 2, _IN_THE_REPORT) or ["No device was asked."]
    chain = record.chain
    if chain:
        yield f"Feature {_text(chain.feature, 60)}, build {_text(chain.build_id or '(none)', 60)}"
    weak = weaknesses(record)
    if weak:
        yield " ".join(first_few(list(map(_text, weak)), MOST_OF_A_LIST, _IN_THE_REPORT))


def _causes(record: Record, problems: list[list[CheckResult]]) -> list[str]:
    """Return the likely causes. The first line of each diagnosis comes before the second of any."""
    found = [checks[0].diagnosis or checks[0].crashes or checks[0].denials for checks in problems]
    lines = dict.fromkeys(each[n] for n in range(MOST_OF_A_LIST) for each in found if each[n:])
    shown = first_few([_text(line, 240) for line in lines], MOST_OF_A_LIST, _IN_THE_REPORT)
    return [" ".join([*suspects(record), *([] if shown else ["No diagnosis was found."])]), *shown]


def _ruled_out(record: Record, problems: list[list[CheckResult]]) -> Iterator[str]:
    """Yield what the record proves to be in order, on every device that has a problem."""
    troubled = {check.device for checks in problems for check in checks}
    devices = [device for device in record.devices if device.name in troubled] or record.devices
    names = {device.name for device in devices}
    asked = [command for command in record.commands if command.device in names and command.counts]
    if asked and all(device.closing_boot_id for device in devices):
        if not any(command.fails_the_run for command in asked):
            yield "A failed query: each one was answered."
        if all(device.boot_ids == [device.closing_boot_id] for device in devices):
            yield "A reboot: the run ended in the boot that it began in."
    waived = any(waiver.covered for waiver in record.waivers)
    passes = defaultdict(list)
    for check in record.checks:
        # A note says what a PASS could not rule out.
        if check.status is Status.PASS and check.device in names and check.commands and not check.notes:
            passes[check.id].append(check)
    passed = [checks[0] for checks in passes.values() if len(checks) == len(devices)]
    if passed:
        where = " on each device with a problem" if len(record.devices) > len(devices) or devices[1:] else ""
        lines = first_few([_text(f"{check.subject} {check.message}", 80) for check in passed], 5)
        how = ", with the help of waivers" if waived else ""
        yield f"Passed{where if problems else ''}{how}: {', '.join(lines)}"
    healthy = _healthy_twins(record, troubled)
    if problems and healthy:
        yield f"A fault on every device of this build: the whole suite passed on {counted(healthy, 'other')}."


def _healthy_twins(record: Record, troubled: set[str]) -> int:
    """Count the devices that passed everything, if they have the one build that the troubled ones have."""
    builds = {device.fingerprint for device in record.devices if device.name in troubled}
    if len(builds) != 1 or "" in builds or "" in troubled or not record.finished_at:
        return 0
    return sum(device.name not in troubled and device.fingerprint in builds for device in record.devices)


def _repeat(handoff: Handoff) -> str:
    record = handoff.record
    lines = ["From the unpacked zip, with adbgate installed. It runs the suite's Python, so read that first."]
    if not handoff.suite:
        lines.append("The zip lacks the suite: put in its path for `SUITE`.")
    elif not handoff.suite_is_whole:
        lines.append("First put back the suite's files that are left out.")
    if record.chain:
        lines.append("These leave out the chain, which takes `adbgate feature verify` in the source tree.")
    script = "".join(f"# {where}\n{command}\n" for where, command in _repeat_commands(handoff).items())
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", script))])
    return f"{' '.join(lines)}\n{fence}sh\n{script}{fence}"


def _contents(handoff: Handoff) -> str:
    parts = ["`report.html` (start here)", "`evidence.json`", "`junit.xml`"]
    for name, text in _PARTS.items():
        if name in handoff.members or handoff.holds(name):
            parts.append(f"`{name}{'/' if handoff.holds(name) else ''}` ({text})")
    notes = first_few(list(map(_text, handoff.notes)), MOST_OF_A_LIST, f" in `{members.NOTES}`")
    return "\n".join([", ".join(parts) + ".", *(f"- {note}" for note in notes)])


def _repeat_commands(handoff: Handoff) -> dict[str, str]:
    """Return each command, by where it takes its answers from."""
    record = handoff.record
    targets = {}
    if RECORDING in handoff.members:
        part = "; it is of a part: select the same checks and add --partial" if record.is_a_part else ""
        targets[f"From the recording, with no device{part}"] = f"--replay={_path(handoff, RECORDING)}"
    if handoff.fakes == ["demo"]:
        targets["On the same fake, given the same DEMO_* variables"] = "--demo"
    elif handoff.fakes:
        names = [_path(handoff, name) if name.startswith(f"{PROFILES}/") else name for name in handoff.fakes]
        targets["On the same fake"] = f"--fake-device={','.join(names)}"
    else:
        targets["On a device with this build; put in its serial"] = f"--serial={_serial(record)}"
    return {where: _command(handoff, target) for where, target in targets.items()}


def _serial(record: Record) -> str:
    """Return the name of the device that did worst."""
    if record.on_a_fake or not record.devices:
        return "SERIAL"
    worst = (c.device for status in (Status.FAIL, Status.SKIP) for c in record.checks if c.status is status)
    return next(filter(None, worst), record.devices[0].name)


def _command(handoff: Handoff, target: str) -> str:
    members = [_path(handoff, word) if word.partition("/")[0] == SUITE else word for word in handoff.suite]
    words = ["adbgate", "verify", *(members or ["SUITE"]), target, *_options(handoff)]
    command = shlex.join(map(visible, words))
    return command if handoff.cwd == "." else f"(cd {shlex.quote(visible(handoff.cwd))} && {command})"


def _options(handoff: Handoff) -> list[str]:
    options, usual = handoff.record.options, RunOptions()
    words = [f"--since={options.since}"] if options.since is not None else []
    # A replay would otherwise take the recording's number, which that run may have overridden.
    if options.allow_restarts or handoff.record.source == "replay":
        words.append(f"--allow-restarts={options.allow_restarts}")
    if options.wait != usual.wait:
        words.append(f"--wait={_seconds(options.wait)}")
    if options.query_timeout != usual.query_timeout:
        words.append(f"--query-timeout={_seconds(options.query_timeout)}")
    if WAIVERS in handoff.members:
        words.append(f"--waivers={_path(handoff, WAIVERS)}")
    if options.tags:
        words.append(f"--tags={','.join(options.tags)}")
    return words + soak_words(options)


def _seconds(seconds: float) -> str:
    return f"{seconds:f}".rstrip("0").rstrip(".")


def _path(handoff: Handoff, name: str) -> str:
    """Return the path of a file in the zip from the command's working folder.

    The ./ keeps it from being read as an option or a bundled name.
    """
    if handoff.cwd == ".":
        return name
    path = posixpath.relpath(f"/{name}", f"/{handoff.cwd}")
    return path if path.startswith(".") else f"./{path}"

"""Words what a reader must know beside the verdict, in the same way for every report."""

from collections.abc import Iterable, Iterator, Sequence

from adbgate._util.text import counted, quote, shorten
from adbgate.model.cause import BUILD_CAUSES, LAB_CAUSES, Cause
from adbgate.model.record import (
    SINCE_NOW,
    Change,
    CheckResult,
    DeviceTime,
    Measurement,
    Record,
    Result,
    RunOptions,
    Soak,
    Status,
    Waiver,
)
from adbgate.model.result_text import result_line, soak_progress
from adbgate.model.verdict import Verdict, is_done, waiver_of
from adbgate.model.waivers import is_ambiguous, is_meant_for
from adbgate.run.bundled import BASELINE, SELFTEST_ID
from adbgate.timestamps import readable_date

_LAB = "Possibly the lab, not the build: no usable answer came"


def headline(verdict: Verdict) -> str:
    if verdict.result is Result.PASS:
        waived = " or was waived" if verdict.skipped else ""
        known = f", but for {counted(verdict.known, 'known failure')}" if verdict.known else ""
        return f"Every required check ran and passed{waived}{known}."
    if verdict.result is Result.FAIL:
        return "Verification failed."
    if verdict.part_passed:
        return "The part that ran passed, and the rest was left out. This is not a pass."
    return "Nothing failed, but not every required check ran. This is not a pass."


def describe(result: CheckResult, record: Record) -> str:
    """Return a result's line, without its status, and with the waiver that covers it."""
    return result_line(result, record, waiver_of(result, record))


def first_few(texts: Sequence[str], most: int = 10, where: str = "") -> list[str]:
    """Return the first texts, and a last one that counts the rest."""
    return [*texts] if len(texts) <= most else [*texts[:most], f"and {len(texts) - most} more{where}"]


def soak_account(soak: Soak, options: RunOptions) -> str:
    first = f", first in round {soak.failed_rounds[0]}" if soak.failed_rounds else ""
    others = soak.rounds - soak.passed - soak.failed
    incomplete = f", {others} incomplete" if others > 0 else ""
    return f"{soak_progress(soak, options)}: {soak.passed} passed{incomplete}, {soak.failed} failed{first}"


def number(value: float) -> str:
    """Format a value to six digits. A count of bytes or nanoseconds keeps all of its own."""
    return f"{value:.0f}" if 10**5 <= abs(value) < 10**15 else f"{value:.6g}"


def measured(measurement: Measurement) -> str:
    value = f"{measurement.name} = {number(measurement.mean)} {measurement.unit}".rstrip()
    if measurement.count == 1:
        return value
    return f"{value} (mean of {measurement.count}, {number(measurement.least)} to {number(measurement.most)})"


def measurements(record: Record) -> list[str]:
    several = len(record.devices) > 1
    return [measured(each) + (f" [{each.device}]" if several else "") for each in record.measurements]


def caveats(record: Record) -> list[str]:
    """Return the run's weaknesses, and a line for each waiver."""
    return weaknesses(record) + [f"Waiver {account}" for account in waiver_accounts(record)]


def weaknesses(record: Record) -> list[str]:
    """Return each way in which the run proves less than a plain run on a real device."""
    options = record.options
    notes = []
    if record.on_a_fake:
        profile = f" ({options.fake_device})" if options.fake_device else ""
        notes.append(f"This run used a fake device{profile}. It proves nothing about a real one.")
    if record.source == "replay":
        notes.append("This run is a replay of a recording. No device was asked.")
    if options.since is not None:
        notes.append(f"Weakened by --since={options.since}: earlier crashes and restarts do not count.")
    if options.allow_restarts:
        notes.append(
            f"Weakened by --allow-restarts={options.allow_restarts}: "
            "that many restarts of system_server do not count."
        )
    if options.allow_skip:
        notes.append("Weakened by --allow-skip: the command can exit 0 although a check was skipped.")
    if options.waivers:
        notes.append(f"Weakened by --waivers={', '.join(options.waivers)}.")
    if options.tags:
        notes.append(f"Only the checks tagged {' or '.join(options.tags)} ran.")
    if record.has_remounted:
        notes.append("Weakened by a remount: the device's partitions may no longer be those of the build.")
    return notes


def status_word(result: CheckResult, record: Record) -> str:
    return "DONE" if is_done(result, record) else result.status


def change_account(change: Change, record: Record) -> str:
    where = f" [{change.device}]" if len(record.devices) > 1 else ""
    return f"{change.action} {change.what}".strip() + f": {outcome_in_words(change)}{where}"


def outcome_in_words(change: Change) -> str:
    words = {"begun": "begun, and not confirmed", "to put back": "NOT put back, as the run ended first"}
    outcome = words.get(change.outcome, change.outcome.replace("not", "NOT"))
    return f"{outcome} ({change.times} times)" if change.times > 1 else outcome


def waiver_accounts(record: Record) -> list[str]:
    warnings = [text for waiver in record.waivers for text in warnings_about(waiver, record.started_at)]
    return warnings + [waiver_account(waiver, record.started_at, record.checks) for waiver in record.waivers]


def warnings_about(waiver: Waiver, day: str) -> Iterator[str]:
    """Yield what lint and every report point out about a waiver. `day` starts with a date in ISO 8601."""
    if waiver.expires > f"{int(day[:4]) + 2:04}{day[4:10]}":
        yield f"{waiver.id} expires on {waiver.expires}, more than two years away: choose a nearer date"
    name = waiver.check or waiver.known_failure
    if name in BASELINE and not waiver.covered:
        yield f"{waiver.id} names {name}, and a baseline check cannot be waived"


def waived_thing(waiver: Waiver) -> str:
    if waiver.known_failure:
        return f"the known failure of {waiver.known_failure} with {quote(waiver.fails_with)}"
    if waiver.denials:
        return f"denials of {', '.join(waiver.denials)}"
    return f"crashes of {waiver.process}" if waiver.process else f"a SKIP of {waiver.check}"


def expiry_in_words(expires: str, days_left: int) -> str:
    return f"{expires}, " + ("EXPIRED" if days_left < 0 else f"{days_left} day(s) left")


def waiver_account(waiver: Waiver, day: str, checks: Sequence[CheckResult] = ()) -> str:
    state = waiver_state(waiver, day, checks)
    return f"{waiver.id}, for {waived_thing(waiver)} until {waiver.expires} ({waiver.reason}): {state}"


def waiver_state(waiver: Waiver, day: str, checks: Sequence[CheckResult]) -> str:
    """Say what a waiver covered in a run, or why it covered nothing."""
    results = [c for c in checks if is_meant_for(waiver, c.id, c.subject)] if waiver.known_failure else []
    passing = [result.device for result in results if result.status is Status.PASS]
    if results and len(passing) == len(results):
        return "the check PASSES now, so " + (
            "take the mark off it" if waiver.from_mark else "remove the waiver"
        )
    if waiver.expired_on(day):
        return "EXPIRED, so it waives nothing"
    if waiver.covered:
        elsewhere = f"; the check PASSES on {', '.join(first_few(passing, 3))}" if passing else ""
        return "covered " + shorten("; ".join(waiver.covered), 300) + elsewhere
    if waiver.checks and is_ambiguous(waiver):
        return (
            f"not applied, as it names several checks; name one of {', '.join(first_few(waiver.checks, 3))}"
        )
    if any(result.status is Status.FAIL for result in results):
        return "not applied, as the check failed in another way"
    if waiver.known_failure and checks and not results:
        return "unused, as no check of this run has that id"
    return "unused in this run; remove it if it is no longer needed"


def suspects(record: Record) -> list[str]:
    """Say where the failures point: at the build, a command, the recording, the suite or possibly the lab."""
    failed = [result for result in record.checks if result.status is Status.FAIL]
    causes: dict[str, set[str]] = {}
    for result in failed:
        causes.setdefault(_suspect(result, record), set()).add(in_words(result.cause))
    return [f"{text} ({', '.join(sorted(found))})." for text, found in causes.items()]


def may_be_the_lab(result: CheckResult, record: Record) -> bool:
    return _suspect(result, record) == _LAB


def _suspect(result: CheckResult, record: Record) -> str:
    if result.cause in BUILD_CAUSES:
        return "Points at the build"
    if result.cause not in LAB_CAUSES and result.id.startswith(SELFTEST_ID):
        return "Points at adbgate: a kind of check is blind or wrong on this build"
    if result.cause not in LAB_CAUSES:
        return "Points at the suite: a test itself broke"
    ids = set(result.commands)
    broken = next((each for each in record.commands if each.id in ids and each.fails_the_run), None)
    # A dropped connection or a timeout leaves no exit status. Android's tools often complain and exit 0.
    if broken and broken.status is not None and (broken.status or broken.stderr):
        return "A command ran to its end and failed: see what it said"
    if result.not_recorded:
        return "Points at the recording: it does not hold a question of this suite"
    return _LAB


def dates(times: Iterable[DeviceTime]) -> list[str]:
    """Return a line for each of the first three times. It keeps the number, which --since takes."""
    found = dict.fromkeys(("btime " if time.of == "boot" else "", time.epoch) for time in times)
    lines = [f"{name}{epoch} is {readable_date(epoch)} on the device's clock" for name, epoch in found]
    return lines[:3]


def dates_of_the_window(record: Record) -> list[str]:
    """Return the dates at which the devices booted, or the checks' windows opened."""
    since = record.options.since
    given = [] if since in (None, SINCE_NOW) else [DeviceTime(epoch=str(since), of="window")]
    return dates([*given, *(time for result in record.checks for time in result.times if time.of != "event")])


def notes_of(result: CheckResult) -> list[str]:
    return [f"note: {note}" for note in result.notes]


def repeat_within(result: CheckResult, length: int) -> str:
    """Return a result's `repeat` command whole or not at all, since a part may do something else."""
    return result.repeat if len(result.repeat) <= length else "# too long to show here: see report.html"


def in_words(cause: Cause) -> str:
    return cause.replace("_", " ")


def result_label(record: Record, result: Result) -> str:
    """Return the result, marked when it is a pass that no real device earned."""
    if result is Result.PASS and record.source != "device":
        return f"PASS-{record.source.upper()}"
    return result.value

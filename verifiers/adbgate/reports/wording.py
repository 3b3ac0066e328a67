"""What a reader must know beside the verdict, in the same words in every report."""

from collections.abc import Sequence

from adbgate._util.text import shorten
from adbgate.model.cause import LAB_CAUSES, Cause
from adbgate.model.record import Record, Result, Status, Waiver
from adbgate.model.verdict import Verdict
from adbgate.model.waivers import warnings_about

_REASONS_SHOWN = 10
_BUILD_CAUSES = frozenset({Cause.MISMATCH, Cause.MISSING, Cause.CRASHED, Cause.REBOOTED})


def headline(verdict: Verdict) -> str:
    if verdict.result is Result.PASS:
        return "Every required check ran and passed" + " or was waived" * bool(verdict.skipped) + "."
    if verdict.result is Result.FAIL:
        return "Verification failed."
    return "Nothing failed, but not every required check ran. This is not a pass."


def main_reasons(verdict: Verdict) -> list[str]:
    return first_reasons(verdict.reasons)


def first_reasons(reasons: Sequence[str]) -> list[str]:
    more = len(reasons) - _REASONS_SHOWN
    return [*reasons[:_REASONS_SHOWN], *([f"and {more} more"] if more > 0 else [])]


def caveats(record: Record) -> list[str]:
    return weaknesses(record) + [f"Waiver {account}" for account in waiver_accounts(record)]


def weaknesses(record: Record) -> list[str]:
    """Each way in which the run proves less than a plain run on a real device."""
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
    return notes


def waiver_accounts(record: Record) -> list[str]:
    warnings = [text for waiver in record.waivers for text in warnings_about(waiver, record.started_at)]
    return warnings + [waiver_account(waiver, record.started_at) for waiver in record.waivers]


def waiver_account(waiver: Waiver, day: str) -> str:
    what = f"crashes of {waiver.process}" if waiver.process else f"a SKIP of {waiver.check}"
    what = f"denials of {', '.join(waiver.denials)}" if waiver.denials else what
    if waiver.expired_on(day):
        state = "EXPIRED, so it waives nothing"
    elif waiver.covered:
        state = "covered " + shorten("; ".join(waiver.covered), 300)
    else:
        state = "unused in this run; remove it if it is no longer needed"
    return f"{waiver.id}, for {what} until {waiver.expires} ({waiver.reason}): {state}"


def suspects(record: Record) -> list[str]:
    """Where the failures point: at the build, possibly at the lab, or at the suite."""
    causes = {check.cause for check in record.checks if check.status is Status.FAIL}
    groups = (
        ("Points at the build", causes & _BUILD_CAUSES),
        ("Possibly the lab, not the build: no usable answer came", causes & LAB_CAUSES),
        ("Points at the suite: a test itself broke", causes & {Cause.TEST_ERROR}),
    )
    return [f"{text} ({', '.join(sorted(map(in_words, found)))})." for text, found in groups if found]


def in_words(cause: Cause) -> str:
    return cause.replace("_", " ")

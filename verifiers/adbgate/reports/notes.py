"""What a reader must know beside the verdict, in the same words in every report."""

from adbgate.record import LAB_CAUSES, Cause, Record, Result, Status
from adbgate.verdict import Verdict

_REASONS_SHOWN = 10
_BUILD_CAUSES = frozenset({Cause.MISMATCH, Cause.MISSING, Cause.CRASHED, Cause.REBOOTED})


def headline(verdict: Verdict) -> str:
    if verdict.result is Result.PASS:
        return "Every required check ran and passed."
    if verdict.result is Result.FAIL:
        return "Verification failed."
    return "Nothing failed, but not every required check ran. This is not a pass."


def main_reasons(verdict: Verdict) -> list[str]:
    more = len(verdict.reasons) - _REASONS_SHOWN
    return [*verdict.reasons[:_REASONS_SHOWN], *([f"and {more} more"] if more > 0 else [])]


def caveats(record: Record) -> list[str]:
    """Each way in which the run proves less than a plain run on a real device."""
    options = record.options
    notes = []
    if record.source == "fake":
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
    return notes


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

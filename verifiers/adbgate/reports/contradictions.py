"""Finds what no run of adbgate writes: the signs of a record that was damaged or edited."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime

from adbgate._util.text import quote
from adbgate.model.cause import BUILD_CAUSES, LAB_CAUSES, NOT_RUN_CAUSES, Cause
from adbgate.model.record import Record, Status
from adbgate.model.verdict import waiver_of
from adbgate.model.waivers import KNOWABLE
from adbgate.run.bundled import BY_LABEL
from adbgate.version import FIRST_RELEASE

_CAUSES = {
    Status.PASS: {Cause.OK},
    Status.FAIL: {*BUILD_CAUSES, *LAB_CAUSES, Cause.TEST_ERROR},
    Status.SKIP: {Cause.MISSING, Cause.UNOBSERVABLE, Cause.SKIPPED} | NOT_RUN_CAUSES,
    Status.KNOWN: set(KNOWABLE),
    Status.NOT_APPLICABLE: {Cause.NOT_APPLICABLE, Cause.MISSING},
}


def contradictions(record: Record) -> Iterator[str]:
    if record.source == "device" and record.options.fake_device is not None:
        yield "its source is a device, but its options name a fake"
    yield from _dates(record)
    yield from _names(record)
    yield from _checks(record)
    yield from _devices(record)
    yield from _chain(record)
    yield from _soak(record)


def _dates(record: Record) -> Iterator[str]:
    for key, text in (("started_at", record.started_at), ("finished_at", record.finished_at)):
        try:
            if text is not None and datetime.fromisoformat(text).tzinfo is None:
                yield f"{key} has no time zone"
        except ValueError:
            yield f"{key} is not a time"
    for waiver in record.waivers:
        try:
            # Expiry compares text, so another spelling of the day would compare wrongly.
            plain = date.fromisoformat(waiver.expires).isoformat() == waiver.expires
        except ValueError:
            plain = False
        if not plain:
            yield f"waiver {quote(waiver.id)} has no valid date"


def _names(record: Record) -> Iterator[str]:
    yield from _repeated("device", (device.name for device in record.devices))
    yield from _repeated("command", (command.id for command in record.commands))
    yield from _repeated("waiver", (waiver.id for waiver in record.waivers))
    yield from _repeated("required check", record.suite.required)
    for (device, check_id), times in Counter((result.device, result.id) for result in record.checks).items():
        if not check_id:
            yield "a check has no id"
        if times > 1:
            yield f"check {quote(check_id)} has {times} results on {quote(device)}"
    for check_id in sorted(set(record.suite.own) - set(record.suite.required)):
        yield f"check {quote(check_id)} is the suite's own, but is not required"


def _repeated(what: str, names: Iterable[str]) -> Iterator[str]:
    return (f"{what} {quote(name)} appears {n} times" for name, n in Counter(names).items() if n > 1)


def _checks(record: Record) -> Iterator[str]:
    commands = {command.id: command for command in record.commands}
    failures = {(result.device, result.id) for result in record.checks if result.status is Status.FAIL}
    own = set(record.suite.own)
    baseline = set(record.suite.required) - own
    for result in record.checks:
        name, passed = f"check {quote(result.id)}", result.status is Status.PASS
        if result.cause not in _CAUSES[result.status]:
            yield f"{name} is {result.status}, but its cause is {result.cause}"
        if result.same_cause_as and (result.device, result.same_cause_as) not in failures:
            yield f"{name} follows from {quote(result.same_cause_as)}, which did not fail"
        # The verdict goes by the stored role. 0.1.0 did let a waiver cover a baseline check.
        if waiver_of(result, record) and result.id not in own and record.adbgate_version != FIRST_RELEASE:
            yield f"{name} is waived, but is not the suite's own"
        # A user's own test may pass without asking the device anything.
        is_bundled = result.id in baseline or result.id.partition("::")[0] in BY_LABEL
        if passed and is_bundled and not result.commands:
            yield f"{name} passed, but rests on no command"
        for command_id in result.commands:
            command = commands.get(command_id)
            if command is None:
                yield f"{name} rests on command {quote(command_id)}, which is missing"
            elif passed and command.device != result.device:
                yield f"{name} passed on the answer of another device"
            elif passed and command.fails_the_run:
                yield f"{name} passed, but its command {quote(command_id)} failed"


def _chain(record: Record) -> Iterator[str]:
    chain = record.chain
    if chain is None:
        return
    if chain.checks != chain.links():
        yield "its chain does not list the checks of a whole chain"
    for result in record.checks:
        if result.status is Status.PASS and result.id in chain.checks:
            if result.id in chain.links_of_the_build() and not (chain.build_id and chain.sources):
                yield f"check {quote(result.id)} passed, but the chain has no build"
            if result.id in chain.links_on_the_device() and not result.commands:
                yield f"check {quote(result.id)} passed, but rests on no command"


def _soak(record: Record) -> Iterator[str]:
    soak = record.soak
    if soak is None:
        return
    if not record.options.soaks:
        yield "it holds a soak, but its options ask for none"
    statuses = {result.status for result in record.checks}
    if (soak.failed or soak.failed_rounds) and Status.FAIL not in statuses:
        yield "a round of its soak failed, but no check did"
    if soak.passed < soak.rounds and statuses.isdisjoint({Status.FAIL, Status.SKIP}):
        yield "a round of its soak did not pass, but every check did"


def _devices(record: Record) -> Iterator[str]:
    # A run that ends early has results for devices that it never got to describe, but none that passed.
    proofs = {result.device for result in record.checks if result.status is Status.PASS}
    asked = proofs | {command.device for command in record.commands}
    for name in sorted(asked - {device.name for device in record.devices}):
        yield f"device {quote(name)} has results, but is not among the devices"
    heard = proofs | {command.device for command in record.commands if command.status is not None}
    for device in record.devices:
        if record.finished_at and not device.answered and (device.boot_ids or device.name in heard):
            yield f"device {quote(device.name)} never answered, but has answers"

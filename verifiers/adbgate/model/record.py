"""What a run found. Every report, and the verdict, is made from one Record.

These are plain dataclasses, so that the process that runs the checks need not import pydantic.
A new field needs a default, since the reports of earlier releases lack it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NoReturn

from adbgate.model.cause import Cause
from adbgate.timestamps import format_epoch

Source = Literal["device", "fake", "replay"]

FORMAT_VERSION = 3
"""The format in which a record is stored. reports/evidence.py reads the earlier ones."""

SINCE_NOW = "now"
"""As `RunOptions.since`: the window opens at the first look at each device."""

SERIAL_HASH = "ro.serialno, hashed"
"""A key of `DeviceRecord.build`. It tells apart devices that give one boot id."""

WRITTEN = "written by the run"
"""Stands for the hash of a file that turned out to be a test's output. Only 0.2.0 stored it."""
CHANGED = "changed during the run"
"""In `Suite.files`, it stands for the hash of a file that was read with two contents. No gate matches it."""

ATTACHMENTS = "attachments"
"""The folder, in a report's folder, that holds every attachment."""
AttachmentKind = Literal["log", "tombstone", "anr", "dropbox", "screenshot", "bugreport", "file"]
"""`file` is what a test gave to `device.attach`."""
_ATTACHMENT_PATH = re.compile(rf"{ATTACHMENTS}(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+")


class Result(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    INCOMPLETE = "INCOMPLETE"


class Status(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    SKIP = "SKIP"
    NOT_APPLICABLE = "N/A"
    KNOWN = "KNOWN"
    """It failed, in the way that a waiver declares."""

    def __bool__(self) -> NoReturn:
        """Refuse to be a condition, since `assert finding.status` would hold for FAIL too."""
        __tracebackhide__ = True
        raise TypeError("a Status is neither true nor false: compare it, as in `status is Status.PASS`")


class Role(StrEnum):
    """Whose result it is."""

    BASELINE = "baseline"
    """One of the three checks that every suite gets."""
    OWN = "own"
    """A check or an action of the suite's own."""
    CHAIN = "chain"
    """A link from a feature's sources to the device."""
    RUN = "run"
    """A fault of the run, such as a crash found by the closing look. It has a result only when it happens."""


@dataclass(kw_only=True)
class Command:
    """One command sent to a device. Output that is not UTF-8 is kept as \\xNN escapes."""

    id: str
    device: str
    command: str
    started_at: str
    duration_ms: int
    status: int | None = None
    """None when no exit packet arrived."""
    stdout: str = ""
    stderr: str = ""
    output_bytes: int = 0
    cut: bool = False
    """Whether `stdout` or `stderr` holds only the two ends of what was received."""
    error: str = ""
    """Why the query failed; empty when it did not."""
    counts: bool = True
    """False for a poll's earlier attempts, and for a query made only to explain a failure."""
    same_output_as: str = ""
    """In evidence.json, in place of `stdout` and `stderr`: the id of an earlier command that has them."""

    @property
    def fails_the_run(self) -> bool:
        """Whether it counts, and gave no usable answer."""
        return self.counts and (bool(self.error) or self.status is None)


@dataclass(kw_only=True, frozen=True)
class DeviceTime:
    """A time on the device's clock that a result mentions. The reports add its date."""

    epoch: str
    """In seconds, as --since takes it."""
    of: Literal["boot", "window", "event"]
    """`window` is where a window opens or ends. `event` is the time of a crash or a log line."""

    @classmethod
    def at(cls, time_ns: int, of: Literal["boot", "window", "event"] = "event") -> "DeviceTime":
        return cls(epoch=format_epoch(time_ns), of=of)


@dataclass(kw_only=True)
class Property:
    """What a test gave to pytest's `record_property`, as text."""

    name: str
    value: str


@dataclass(kw_only=True)
class Extra:
    """One of the `extras` that a test gave to pytest-html."""

    name: str
    format: Literal["url", "text", "html", "image", "video"]
    content: str
    """In base64 for an image or a video."""
    mime_type: str = ""


@dataclass(kw_only=True, frozen=True)
class Attachment:
    """A file beside the reports. Several checks may name the same one."""

    path: str
    """Relative to the report's folder, and always under `attachments/`."""
    sha256: str
    size: int
    kind: AttachmentKind
    title: str
    """What it is, for a person: `the log since boot`, or the name that a test gave it."""

    def __post_init__(self) -> None:
        # So a stored path is safe as a link and as a file's name, whoever wrote the record.
        if not _ATTACHMENT_PATH.fullmatch(self.path):
            raise ValueError(f"not a plain path under {ATTACHMENTS}/: {self.path!r}")


@dataclass(kw_only=True)
class Tally:
    """In how many rounds of a soak a check ended in each way."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    not_applicable: int = 0
    known: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped + self.not_applicable + self.known


@dataclass(kw_only=True)
class CheckResult:
    """The result of a check on one device, or a fault of the whole run."""

    id: str
    """One of `Suite.required` or `Chain.checks`, or else `run:` and the name of a fault."""
    role: Role = Role.OWN
    """The result collector sets it, from what the run was to check."""
    device: str
    """A `DeviceRecord.name`; empty for a result that concerns no one device."""
    subject: str
    status: Status
    cause: Cause
    message: str
    """Follows the subject on the line: `sidebar service` `not registered`."""
    expected: str = ""
    seen: str = ""
    repeat: str = ""
    """A host command that asks the device again."""
    details: list[str] = field(default_factory=list)
    """Further lines of evidence, such as a crash's top frames or a failed assert."""
    notes: list[str] = field(default_factory=list)
    """What the check could not rule out. They never change the status."""
    times: list[DeviceTime] = field(default_factory=list)
    not_recorded: bool = False
    """In a replay: it failed because the recording does not hold one of its questions."""
    commands: list[str] = field(default_factory=list)
    """The ids of the commands behind it."""
    duration_ms: int = 0
    label: str = ""
    """A word that a kind puts beside the status, such as `stub`. It never changes the status."""
    diagnosis: list[str] = field(default_factory=list)
    """Likely causes that the device shows. They never change the status."""
    incidents: list[str] = field(default_factory=list)
    """The lines of `diagnosis` that name a crash or a denial. Failures that share one have one cause."""
    same_cause_as: str = ""
    """The id of the failed check, on the same device, from which this failure probably follows."""
    screenshots: list[str] = field(default_factory=list)
    """PNG files, in base64."""
    crashes: list[str] = field(default_factory=list)
    """The distinct crashes that failed it, each as `PROCESS: CAUSE`."""
    denials: list[str] = field(default_factory=list)
    """The denials that failed it, each as `DOMAIN TYPE:CLASS PERMISSION`."""
    known_by: list[str] = field(default_factory=list)
    """For KNOWN: the ids of the waivers that, between them, declare each of its faults."""
    properties: list[Property] = field(default_factory=list)
    extras: list[Extra] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """What was not attached, or only in part, each as `WHAT: WHY`."""
    log_excerpt: list[str] = field(default_factory=list)
    """The log's lines around the failure: those of the failing process, where one is known."""
    round: int = 0
    """In a soak, the round that this result is from: the first in which the check did worst."""
    tally: Tally | None = None


Outcome = Literal["begun", "failed", "refused", "done", "to put back", "put back", "not put back"]


@dataclass(kw_only=True)
class Change:
    """One thing that the run did to a device."""

    id: str
    device: str
    check: str
    """The id of the check or `[[do]]` that did it. Empty for what an earlier run had left."""
    action: str
    """The name of the call, such as `set_property`."""
    what: str
    """Follows the action: `persist.a = "1", which was unset`."""
    outcome: Outcome = "begun"
    commands: list[str] = field(default_factory=list)
    """The ids of the commands that made and confirmed it, and of those that put it back."""
    times: int = 1
    """How often a soak made it. `commands` are those of one time, if the report keeps that round."""


@dataclass(kw_only=True)
class Waiver:
    """Covers exactly one of: a process's crashes, a denial, a check's SKIP, or a check's known failure."""

    id: str
    """Its file and number, or its test's place and a hash of the mark."""
    from_option: bool
    """It came from --waivers, and is not part of the suite."""
    reason: str
    expires: str
    """The last day, in UTC, on which it holds."""
    process: str = ""
    denials: list[str] = field(default_factory=list)
    """`DOMAIN TYPE:CLASS PERMISSION`, one for each permission."""
    check: str = ""
    covered: list[str] = field(default_factory=list)
    """What it covered in this run."""
    known_failure: str = ""
    fails_with: str = ""
    checks: list[str] | None = field(default=None, compare=False)
    """The ids of the checks that `check` or `known_failure` fits. Formats 1 and 2 lack it."""
    from_mark: bool = False
    """It is a test's `known_failure` mark, and stands in no TOML file."""

    def expired_on(self, day: str) -> bool:
        """Tell whether the waiver's last day is before `day`, which starts with a date in ISO 8601."""
        return day[:10] > self.expires


@dataclass(kw_only=True)
class DeviceRecord:
    """One device of a run: how it was reached, its build and its boots."""

    name: str
    """The device as the user named it; unique in a run."""
    serial: str
    server: str
    """The adb server's address."""
    host: str
    """The machine that asked."""
    boot_ids: list[str] = field(default_factory=list)
    """The boot at the start, then one for each reboot made through `device`. Empty if it never answered."""
    closing_boot_id: str = ""
    """The boot after the last check; empty if the closing look did not finish."""
    answered: bool = False
    """False only when the device was unreachable before any command was sent to it."""
    aliases: list[str] = field(default_factory=list)
    """Other names in the run that turned out to be this device."""
    fingerprint: str = ""
    build: dict[str, str] = field(default_factory=dict)
    """A few descriptive properties, such as ro.product.model."""
    attachments: list[Attachment] = field(default_factory=list)
    """What belongs to no one check, such as a bugreport."""
    left_out: list[str] = field(default_factory=list)
    """What was not attached, each as `WHAT: WHY`."""

    @property
    def serial_hash(self) -> str:
        """The hash of the serial number. Empty if there is none, and in a report from before 0.3.0."""
        return self.build.get(SERIAL_HASH, "")

    @property
    def product(self) -> str:
        """ro.product.name. A report of 0.1.0 has it only in the fingerprint, as BRAND/PRODUCT/DEVICE:..."""
        return self.build.get("ro.product.name") or "".join(self.fingerprint.split("/")[1:2])


@dataclass(kw_only=True, frozen=True)
class CheckFile:
    """A file of the user's that holds checks."""

    label: str
    """Its key in `Suite.files`: its path from the common folder of what the run named."""
    is_from_top: bool
    """Whether its checks' ids have its path from the top of a project."""


@dataclass(kw_only=True)
class Suite:
    """What was to be checked."""

    name: str = ""
    required: list[str] = field(default_factory=list)
    """Every check id that must pass on every device."""
    own: list[str] = field(default_factory=list)
    """The required checks without the three that every suite gets."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each of its files; for a bundled file, its declared identity."""
    actions: list[str] = field(default_factory=list)
    """The ids in `own` of `[[do]]` tables. They must succeed, but are no checks and prove nothing."""
    loaded: list[str] | None = None
    """The labels in `files` that the run was seen to load, and that listing the suite does not find.

    None in a report from before 0.3.0.
    """
    included: dict[str, str] = field(default_factory=dict)
    """For each id of a check that an `include` brought, the SHA-256 of the file in which it is written."""
    check_files: dict[str, CheckFile] = field(default_factory=dict)
    """By what their checks' ids start with. Empty before 0.3.0, when an id started with the file's label."""

    def label_of(self, check_id: str) -> str:
        """Return the label of the file that holds a check."""
        file = check_id.partition("::")[0]
        return self.check_files[file].label if file in self.check_files else file

    def short_id(self, check_id: str) -> str:
        """Return an id with its file's label. That is the same in any checkout and any release."""
        return self.label_of(check_id) + "".join(check_id.partition("::")[1:])

    @property
    def short_ids(self) -> set[str]:
        """Those of the required checks."""
        return set(map(self.short_id, self.required))


@dataclass(kw_only=True)
class RunOptions:
    """The options that bear on the verdict."""

    since: str | None = None
    allow_restarts: int = 0
    wait: float = 0
    query_timeout: float = 30
    allow_skip: bool = False
    partial: bool = False
    """--partial: what the selection left out does not change the exit status. The verdict is the same."""
    fake_device: str | None = None
    waivers: list[str] = field(default_factory=list)
    """The files given to --waivers."""
    replay: str | None = None
    """The file given to --replay."""
    repeat: int = 0
    """The rounds that a soak was to run."""
    repeat_for: int = 0
    """The seconds for which a soak was to run."""
    tags: list[str] = field(default_factory=list)
    """Those of --tags, sorted. They are part of the suite's identity."""

    @property
    def soaks(self) -> bool:
        return bool(self.repeat or self.repeat_for)


@dataclass(kw_only=True)
class Chain:
    """What ties a run to a source tree. Only `adbgate feature verify` makes one."""

    feature: str
    build_id: str = ""
    """Empty when there is no successful build."""
    sources: dict[str, str] = field(default_factory=dict)
    """By repository, as built: its commit, then `+` and a digest of any uncommitted changes."""
    artifacts: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each, by its path in the tree."""
    device_paths: dict[str, str] = field(default_factory=dict)
    """Where an artifact lies on the device, by the same path. An image has no entry."""
    baseline: dict[str, str] = field(default_factory=dict)
    """By device name, its clock before the deployment changed anything."""
    checks: list[str] = field(default_factory=list)
    """The check ids that must pass on every device, beside the suite's."""

    def links(self) -> list[str]:
        """Return the ids that `checks` holds in a whole chain."""
        return ["chain:repos", *self.links_of_the_build()]

    def links_of_the_build(self) -> list[str]:
        """Return the ids of the links that cannot pass without a build."""
        return ["chain:build", "chain:deployed", *self.links_on_the_device()]

    def links_on_the_device(self) -> list[str]:
        """Return the ids of the links that cannot pass without asking the device."""
        return [*(f"chain:artifact:{path}" for path in self.device_paths), "chain:restarted"]


@dataclass(kw_only=True)
class Point:
    """A measurement's values in one round, or in several neighbouring rounds of a long soak."""

    first_round: int
    last_round: int
    count: int
    least: float
    mean: float
    most: float


@dataclass(kw_only=True)
class Measurement:
    """All the values that one check gave one name on one device."""

    device: str
    check: str
    """A `CheckResult.id`."""
    name: str
    unit: str
    count: int
    least: float
    mean: float
    most: float
    points: list[Point]
    """In the order of the rounds. A run that is no soak is round 1."""


@dataclass(kw_only=True)
class Round:
    """One round of a soak, whole."""

    number: int
    checks: list[CheckResult] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    """The ids of all that it sent, in the order in which they ended."""


@dataclass(kw_only=True)
class Soak:
    """How far a soak got. `RunOptions` has how far it was to go, and each check has its own tally."""

    rounds: int = 0
    """Those that ran to their end."""
    seconds: float = 0
    """From the start of the first round to the end of the last of them."""
    passed: int = 0
    failed: int = 0
    """It may include a last round that did not run to its end."""
    failed_rounds: list[int] = field(default_factory=list)
    """The numbers of the first hundred."""
    first_failing: Round | None = None
    """The first round with a FAIL or, if there is none, with a SKIP that is not waived."""


@dataclass(kw_only=True)
class Record:
    source: Source
    checks: list[CheckResult] = field(default_factory=list)
    run_id: str
    adbgate_version: str
    started_at: str
    """ISO 8601, in UTC, on the host's clock."""
    finished_at: str | None = None
    """None unless the run reached its own end."""
    suite: Suite = field(default_factory=Suite)
    options: RunOptions = field(default_factory=RunOptions)
    devices: list[DeviceRecord] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    chain: Chain | None = None
    soak: Soak | None = None
    measurements: list[Measurement] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    @property
    def on_a_fake(self) -> bool:
        """Whether the answers came from a fake, also by way of a recording."""
        return self.source == "fake" or self.options.fake_device is not None

    @property
    def products(self) -> set[str]:
        """The products that its devices named."""
        return {device.product for device in self.devices} - {""}

    @property
    def is_a_part(self) -> bool:
        """Whether the user's selection left a check out, with or without --partial."""
        return any(result.cause is Cause.LEFT_OUT for result in self.checks)

    @property
    def has_remounted(self) -> bool:
        return any(change.action == "remount" and change.outcome != "refused" for change in self.changes)

    @property
    def has_known_failures(self) -> bool:
        """Whether a check failed as a waiver declares, if only in some rounds of a soak."""
        return any(one.status is Status.KNOWN or (one.tally and one.tally.known) for one in self.checks)

    def all_results(self) -> list[CheckResult]:
        """Return the results, and those of the round that a soak kept whole."""
        failing_round = self.soak and self.soak.first_failing
        return [*self.checks, *(failing_round.checks if failing_round else ())]

    def all_attachments(self) -> Iterator[Attachment]:
        """Yield every attachment of the results and the devices, each file once."""
        owners: list[CheckResult | DeviceRecord] = [*self.checks, *self.devices]
        yield from {each.path: each for owner in owners for each in owner.attachments}.values()

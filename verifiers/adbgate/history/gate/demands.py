"""Lists what a gate asks for beyond passing checks.

A demand is one function that yields why it is not met, and a line in a table at the end of this file.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from adbgate._util.text import SECONDS_IN, duration, some_of
from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.expected import ExpectedSuite
from adbgate.model.record import SINCE_NOW, Record, Status
from adbgate.model.verdict import waiver_of
from adbgate.run.bundled import SELFTEST_ID

WEAKENINGS = ("since", "restarts", "waivers", "remount", "known-failures")
AGE = "[1-9][0-9]{0,7}[smhd]"
AN_AGE = "an age such as 30s, 90m, 24h or 7d"
CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True, kw_only=True)
class Demands:
    """The gate's options, or those of one cell of a policy."""

    suite: Callable[[Record], ExpectedSuite]
    now: datetime
    devices: int = 1
    fingerprint: str | None = None
    max_age: timedelta | None = None
    accept: frozenset[str] = frozenset()
    chain: bool = False
    product: str | None = None


def parse_age(text: str) -> timedelta:
    """Return the length of an age such as `90m`. `text` must match AGE."""
    return timedelta(seconds=int(text[:-1]) * SECONDS_IN[text[-1]])


def unmet_by_report(record: Record, demands: Demands) -> list[str]:
    return [why for demand in _OF_EACH_REPORT for why in demand(record, demands)]


def unmet_by_fleet(fleet: Fleet, demands: Demands) -> list[str]:
    return [why for demand in _OF_THE_FLEET for why in demand(fleet, demands)]


def _real(record: Record, demands: Demands) -> Iterator[str]:
    if record.source != "device":
        yield f"source is a {record.source}, not a real device"


def _finished(record: Record, demands: Demands) -> Iterator[str]:
    if record.finished_at is None:
        yield "the run did not finish"


def _same_suite(record: Record, demands: Demands) -> Iterator[str]:
    expected = demands.suite(record)
    if record.options.tags != expected.tags:
        ran, wanted = (
            f"--tags={','.join(t)}" if t else "no --tags" for t in (record.options.tags, expected.tags)
        )
        yield f"suite ran with {ran}, and the gate has {wanted}"
    else:
        yield from (f"suite {why} (see --suite)" for why in expected.differences(record))


def _fresh(record: Record, demands: Demands) -> Iterator[str]:
    times = [datetime.fromisoformat(text) for text in (record.started_at, record.finished_at) if text]
    age = demands.now - min(times)
    if max(times) - demands.now > CLOCK_SKEW:
        yield f"evidence is dated in the future, {max(times).isoformat()}: a clock is wrong"
    elif demands.max_age is not None and age > demands.max_age:
        old, most = duration(age.total_seconds()), duration(demands.max_age.total_seconds())
        yield f"evidence is {old} old, and --max-age is {most}"


def weakenings(record: Record) -> dict[str, str]:
    """Return what weakened the run, in words, by its name in WEAKENINGS."""
    options = record.options
    waived = bool(options.waivers) or any(waiver.from_option for waiver in record.waivers)
    is_selftest = record.suite.own and all(one.startswith(SELFTEST_ID) for one in record.suite.own)
    usual_since = (None, SINCE_NOW) if is_selftest else (None,)
    return {
        name: words
        for name, used, words in (
            ("since", options.since not in usual_since, f"--since={options.since}"),
            ("restarts", options.allow_restarts != 0, f"--allow-restarts={options.allow_restarts}"),
            ("waivers", waived, f"--waivers={','.join(options.waivers)}"),
            ("remount", record.has_remounted, "a remount, after which the device may not be the build"),
            ("known-failures", record.has_known_failures, "a known failure"),
        )
        if used
    }


def _at_full_strength(record: Record, demands: Demands) -> Iterator[str]:
    for name, words in weakenings(record).items():
        if name not in demands.accept:
            yield f"the run was weakened by {words}; --accept={name} allows that"


def _waivers_hold(record: Record, demands: Demands) -> Iterator[str]:
    used = {waiver.id for result in record.checks if (waiver := waiver_of(result, record))}
    today = demands.now.astimezone(UTC).date().isoformat()
    for waiver in record.waivers:
        if (waiver.covered or waiver.id in used) and waiver.expired_on(today):
            yield f"waiver {waiver.id} expired on {waiver.expires}, and the run relies on it"


def _known_build(record: Record, demands: Demands) -> Iterator[str]:
    for device in record.devices:
        if device.answered and not device.fingerprint.strip():
            yield f"fingerprint of {device.name} is unknown"


def _one_product(record: Record, demands: Demands) -> Iterator[str]:
    for device in record.devices:
        if device.answered and demands.product not in (None, device.product):
            yield f"{device.name} is of the product {device.product or '(unknown)'}, not {demands.product}"


def _whole_chain(record: Record, demands: Demands) -> Iterator[str]:
    # A report whose devices were all made good has none left, and does not count.
    if not (demands.chain and record.devices):
        return
    if record.chain is None:
        yield "the run has no chain, which --chain demands: run `adbgate feature verify`"
        return
    passed = {(result.device, result.id) for result in record.checks if result.status is Status.PASS}
    for device in record.devices:
        broken = [link for link in record.chain.links() if (device.name, link) not in passed]
        if broken:
            yield f"the chain is not whole on {device.name}: {broken[0]} did not pass"


def _one_chain(fleet: Fleet, demands: Demands) -> Iterator[str]:
    if demands.chain:
        yield from mixed_chains(report for report in fleet.reports if fleet.standing(report).devices)


def mixed_chains(reports: Iterable[Report]) -> Iterator[str]:
    """Yield a line for each report whose chain is of another build than the first one's."""
    builds = [
        (report.name, chain.build_id, (chain.feature, chain.sources, chain.artifacts, chain.device_paths))
        for report in reports
        if (chain := report.record.chain) and chain.build_id
    ]
    for name, *build in builds[1:]:
        first_name, *first = builds[0]
        if build != first:
            yield f"builds are mixed: {build[0]} in {name} is not {first[0]} in {first_name}"


def _enough_devices(fleet: Fleet, demands: Demands) -> Iterator[str]:
    if len(fleet.devices) < demands.devices:
        yield f"distinct real devices that answered: {len(fleet.devices)}, and --devices is {demands.devices}"


def _consistent_boots(fleet: Fleet, demands: Demands) -> Iterator[str]:
    yield from (f"boot id {boot} {why}" for boot, why in fleet.contradicted_boots.items())


def mixed_fingerprints(fleet: Fleet) -> list[str]:
    """Return a line for each of the fleet's fingerprints, if it has more than one."""
    builds = _builds(fleet)
    return [f"fingerprints are mixed: {build} on {where}" for build, where in builds] if builds[1:] else []


def _one_build(fleet: Fleet, demands: Demands) -> Iterator[str]:
    if demands.fingerprint is None:
        yield from mixed_fingerprints(fleet)
        return
    for build, where in _builds(fleet):
        if build != demands.fingerprint:
            yield f"fingerprint is {build} on {where}, not {demands.fingerprint}"


def _builds(fleet: Fleet) -> list[tuple[str, str]]:
    """Return each fingerprint in the fleet, with words for the devices that have it."""
    builds: dict[str, list[str]] = {}
    for attempts in fleet.devices:
        for build in dict.fromkeys(attempt.device.fingerprint for attempt in attempts):
            if build.strip():
                builds.setdefault(build, []).append(attempts[0].device.name)
    return [(build, some_of(names, 1)) for build, names in sorted(builds.items())]


def _same_checks(fleet: Fleet, demands: Demands) -> Iterator[str]:
    """Demand that all runs required the same checks.

    One Python file can make other tests on another host, so equal hashes do not settle this.
    """
    alike = [report for report in fleet.reports if not any(_same_suite(report.record, demands))]
    for report in alike[1:]:
        if report.record.suite.short_ids != alike[0].record.suite.short_ids:
            yield f"suite required other checks in {report.name} than in {alike[0].name}"


_OF_EACH_REPORT = (
    _real,
    _finished,
    _same_suite,
    _fresh,
    _at_full_strength,
    _waivers_hold,
    _known_build,
    _one_product,
    _whole_chain,
)
_OF_THE_FLEET = (_enough_devices, _consistent_boots, _one_build, _one_chain, _same_checks)

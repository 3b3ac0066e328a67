"""The chain from a feature's sources to what a device runs, as checks of a run."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.refusal import Refused
from adbgate.lab.opening import open_device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.model.record import Chain, CheckResult, Command, DeviceRecord, Record, Status
from adbgate.run.aliases import without_aliases
from adbgate.run.start import Run
from adbgate.session.events import Event, SecondName
from adbgate_cli.tree.device_links import judge_links, restarted, same_file
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import IMAGE_PROVEN, Build, Deployment
from adbgate_cli.tree.repos import check_repos, faults
from adbgate_cli.tree.sources import sources_of
from adbgate_cli.tree.unlisted import changed_since_the_build, look_at_unlisted

_SUBJECTS = {
    "chain:repos": "repositories",
    "chain:build": "build",
    "chain:deployed": "deployment",
    "chain:restarted": "system_server",
}


@dataclass(frozen=True)
class TreeState:
    """The tree at one moment."""

    on_branch: Finding
    fresh: Finding
    build: Build | None
    deployment: Deployment | None
    damage: str
    """Why the deployment's record cannot be read."""


def read_tree(feature: Feature) -> TreeState:
    """Read the feature's branches, build and deployment as they are now."""
    build, fresh = _build(feature)
    try:
        deployment, damage = Deployment.load(feature), ""
    except Refused as error:
        deployment, damage = None, str(error)
    return TreeState(_repos(feature), fresh, build, deployment, damage)


@contextmanager
def chain_checks(feature: Feature, run: Run) -> Iterator[None]:
    """Surround a run's checks: read the tree before them, and judge each link after the closing look."""
    before, chain = read_tree(feature), Chain(feature=feature.name)
    if before.build:
        chain.build_id, chain.sources = before.build.id, before.build.sources
        # A file that is kept from a verified build is known only by its path on the device.
        kept = before.build.kept
        chain.artifacts = before.build.artifacts | kept
        chain.device_paths = before.build.device_paths | {there: there for there in kept}
    chain.checks = chain.links()
    emit, seen = run.channel.emit, _SeenDevices()
    emit(chain)
    run.channel.listeners.append(seen.add)
    environ = dict(os.environ)
    yield
    os.environ.clear()  # A test may have changed what git goes by, such as PATH.
    os.environ.update(environ)
    devices = seen.all()
    reached = [device for device in devices if device.closing_boot_id]
    for asking in [in_background(partial(_check_device, device, run, chain, before)) for device in reached]:
        asking.result()
    of_the_tree = _of_the_tree(feature, before, read_tree(feature)) if reached else {}
    unseen = skipped("not run: the run did not see this device to its end", cause=Cause.STOPPED)
    for device in devices:
        findings = of_the_tree if device in reached else dict.fromkeys(chain.checks, unseen)
        for link, finding in findings.items():
            emit(_result(chain, device, link, finding))
        deployed = _deployed(device, before)[0]
        if deployed and device in reached:
            chain.baseline[device.name] = deployed.get("baseline", "")
    emit(chain)


def proven_build(feature: Feature, record: Record) -> Build | None:
    """Return the build that a run on real devices has shown to be of the present sources."""
    statuses = {result.status for result in record.checks if result.id == "chain:build"}
    if record.source != "device" or not record.chain or Status.PASS not in statuses:
        return None
    try:
        build = Build.load(feature)
    except Refused:
        return None
    return build if build and build.id == record.chain.build_id else None


class _SeenDevices:
    """Follows a run's events for its devices, which may be in the hands of pytest-xdist's workers."""

    def __init__(self) -> None:
        self._devices: dict[str, DeviceRecord] = {}
        self._same_as: dict[str, str] = {}

    def add(self, event: Event) -> None:
        """Take note of an event that describes a device."""
        if isinstance(event, DeviceRecord):
            self._devices[event.name] = event
        elif isinstance(event, SecondName):
            self._same_as[event.name] = event.same_as

    def all(self) -> list[DeviceRecord]:
        """Return each device once, with its other names."""
        return without_aliases(self._devices.values(), self._same_as, (), ())[0]


def _repos(feature: Feature) -> Finding:
    """Judge whether every listed repository is on the feature's branch."""
    expected = f"each on the branch {feature.name}"
    try:
        rows = check_repos(feature)
    except Refused as error:
        return failed(f"cannot be read: {error}", expected=expected, seen="")
    if not faults(rows):
        return passed(f"on {feature.name} ({len(rows)} listed)")
    wrong = [f"{row.path}: {row.detail}" for row in rows if row.status != "OK"] or ["none is listed"]
    message = f"are not all on {feature.name}: run `adbgate feature repos`"
    return failed(message, expected=expected, seen=wrong[0], details=tuple(wrong[1:]))


def _build(feature: Feature) -> tuple[Build | None, Finding]:
    """Return the feature's build, and the finding of whether it is of the present sources."""
    build = None
    try:
        build = Build.load(feature)
        if build is None:
            return None, _missing_link("is missing: run `adbgate feature build`")
        build = current_build(feature)
    except Refused as error:
        return build, failed(f"is not current: {error}", expected="", seen="")
    if build.unproven:
        return build, _missing_link(f"does not prove the change: {build.unproven}")
    return build, passed(f"{build.id} is of the present sources")


def _of_the_tree(feature: Feature, before: TreeState, after: TreeState) -> dict[str, Finding]:
    """Judge the links that must hold both before and after the run. The earlier fault is the one shown."""
    on_branch = after.on_branch if before.on_branch.status is Status.PASS else before.on_branch
    fresh = after.fresh if before.fresh.status is Status.PASS else before.fresh
    if fresh.status is Status.PASS and (before.build, before.deployment) != (after.build, after.deployment):
        message = "or its deployment was redone during the run: run `adbgate feature verify` again"
        fresh = failed(message, expected="", seen="")
    if on_branch.status is Status.PASS:
        on_branch = _with_unlisted(feature, after.build, on_branch)
    return {"chain:repos": on_branch, "chain:build": fresh}


def _with_unlisted(feature: Feature, build: Build | None, on_branch: Finding) -> Finding:
    """Return the passing finding of the listed repositories, unless one that is not listed has changed."""
    try:
        unlisted = look_at_unlisted(feature, sources_of(feature))
        stale = changed_since_the_build(feature, build, unlisted.sources) if build else ""
    except Refused as error:
        return _missing_link(f"cannot all be read: {error}")
    if unlisted.objection:
        return _missing_link(f"are not all listed: {unlisted.objection}")
    if stale:
        return _missing_link(f"are not all as built: {stale} changed; run `adbgate feature build`")
    return replace(on_branch, notes=tuple(unlisted.notes))


def _deployed(device: DeviceRecord, tree: TreeState) -> tuple[dict[str, str] | None, Finding]:
    """Return the deployment's entry for this device, and the finding of chain:deployed."""
    build, deployment = tree.build, tree.deployment
    if build is None:
        return None, _missing_link("is missing: run `adbgate feature build`, then `adbgate feature deploy`")
    how = "--full --cvd-group=GROUP" if build.full else shlex.quote(f"--serial={device.name}")
    again = f"run `adbgate feature deploy {how}`"
    if deployment is None:
        return None, _missing_link(
            f"cannot be read: {tree.damage}" if tree.damage else f"is missing: {again}"
        )
    if deployment.build_id != build.id:
        return None, failed(f"is of another build: {again}", expected=build.id, seen=deployment.build_id)
    entries = deployment.devices
    # The boot id knows a device under any name.
    found = [entry for entry in entries.values() if entry.get("boot_id") in device.boot_ids]
    found += [entries[name] for name in (device.name, *device.aliases) if name in entries]
    if not found:
        return None, _missing_link(f"did not go to this device: {again}")
    # A deployment of 0.1.0 has no `image`, and compared only the artifacts.
    image = found[0].get("image", IMAGE_PROVEN if build.device_paths else "no file of it was compared")
    if image != IMAGE_PROVEN:
        remedy = again if build.device_paths else "give an [[artifact]] a device_path"
        return found[0], _missing_link(f"may have booted an older image, as {image}: {remedy}")
    return found[0], passed(f"of {build.id} went to this device")


def _check_device(device: DeviceRecord, run: Run, chain: Chain, tree: TreeState) -> None:
    """Report the links that depend on this device."""
    emit = run.channel.emit
    entry, finding = _deployed(device, tree)
    emit(_result(chain, device, "chain:deployed", finding))
    judges = {
        f"chain:artifact:{path}": partial(
            same_file, there, chain.artifacts.get(path, ""), pushed=path != there
        )
        for path, there in chain.device_paths.items()
    }
    if entry is None:
        undeployed = _missing_link("has no deployment to have started after")
        emit(_result(chain, device, "chain:restarted", undeployed))
    else:
        judges["chain:restarted"] = partial(
            restarted, entry, device.boot_ids, hashed=bool(chain.device_paths)
        )
    links = [(link, _subject(chain, link), judge) for link, judge in judges.items()]

    def keep_commands(event: Event) -> None:
        """Leave the device's own record as the run closed it."""
        if isinstance(event, Command):
            emit(event)

    opened = open_device(run.lab.targets[device.name], run.options.run, keep_commands, asker="chain")
    for result in judge_links(opened.session, device.closing_boot_id, links):
        emit(result)


def _missing_link(message: str) -> Finding:
    """Return a SKIP that not even --allow-skip lets through."""
    return skipped(message, cause=Cause.NO_CHAIN)


def _subject(chain: Chain, link: str) -> str:
    of_artifacts = {f"chain:artifact:{path}": there for path, there in chain.device_paths.items()}
    return "chain: " + (_SUBJECTS | of_artifacts)[link]


def _result(chain: Chain, device: DeviceRecord, link: str, finding: Finding) -> CheckResult:
    return CheckResult(
        id=link,
        device=device.name,
        subject=_subject(chain, link),
        status=finding.status,
        cause=finding.cause,
        message=finding.message,
        expected=finding.expected,
        seen=finding.seen,
        details=list(finding.details),
        notes=list(finding.notes),
    )

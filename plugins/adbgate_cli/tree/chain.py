"""The chain from a feature's sources to what a device runs, as checks of a run."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.model.record import Chain, Check, DeviceRecord, RunOptions, Status
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Event
from adbgate_cli.tree.chain_on_device import DeviceLinks
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Deployment
from adbgate_cli.tree.repos import all_ok, check_repos

_SUBJECTS = {
    "chain:repos": "repositories",
    "chain:build": "build",
    "chain:deployed": "deployment",
    "chain:restarted": "system_server",
}


@dataclass(frozen=True)
class Look:
    """The tree at one moment."""

    on_branch: Finding
    fresh: Finding
    build: Build | None
    deployment: Deployment | None
    damage: str
    """Why the deployment's record cannot be read."""


def look_at(feature: Feature) -> Look:
    build, fresh = _build(feature)
    try:
        deployment, damage = Deployment.load(feature), ""
    except Refused as error:
        deployment, damage = None, str(error)
    return Look(_repos(feature), fresh, build, deployment, damage)


def add_chain(collector: ResultCollector, feature: Feature, before: Look, targets: Sequence[Target]) -> Chain:
    """After the suite has run. `before` is from before it started."""
    record, chain = collector.close("", ""), Chain(feature=feature.name)
    if build := before.build:
        chain.build_id, chain.sources = build.id, build.sources
        chain.artifacts, chain.device_paths = build.artifacts, build.device_paths
    chain.checks = chain.links()
    collector.chain = chain
    by_name = {target.name: target for target in targets}
    reached = [d for d in record.devices if d.closing_boot_id and d.name in by_name and record.finished_at]
    asked = [
        in_background(partial(_on_device, device, by_name[device.name], record.options, chain, before))
        for device in reached
    ]
    events = [event for future in asked for event in future.result()]
    tree = _of_the_tree(before, look_at(feature))
    for device in reached:
        events += (_line(chain, device, link, finding) for link, finding in tree.items())
        if deployed := _deployed(device, before)[0]:
            chain.baseline[device.name] = deployed.get("baseline", "")
    unseen = _not_run("not run: the run did not see this device to its end")
    for device in record.devices:
        if device not in reached:
            events += (_line(chain, device, link, unseen) for link in chain.checks)
    for event in events:
        collector.add(event)
    return chain


def _repos(feature: Feature) -> Finding:
    expected = f"each on the branch {feature.name}"
    try:
        rows = check_repos(feature)
    except Refused as error:
        return failed(f"cannot be read: {error}", expected=expected, seen="")
    if all_ok(rows):
        return passed(f"on {feature.name} ({len(rows)} listed)")
    wrong = [f"{row.path}: {row.detail}" for row in rows if row.status != "OK"] or ["none is listed"]
    message = f"are not all on {feature.name}: run `adbgate feature repos`"
    return failed(message, expected=expected, seen=wrong[0], details=tuple(wrong[1:]))


def _build(feature: Feature) -> tuple[Build | None, Finding]:
    build = None
    try:
        if (build := Build.load(feature)) is None:
            return None, _not_run("is missing: run `adbgate feature build`")
        build = current_build(feature)
    except Refused as error:
        return build, failed(f"is not current: {error}", expected="", seen="")
    return build, passed(f"{build.id} is of the present sources")


def _of_the_tree(before: Look, after: Look) -> dict[str, Finding]:
    fresh = _first_fault(before.fresh, after.fresh)
    if fresh.status is Status.PASS and (before.build, before.deployment) != (after.build, after.deployment):
        message = "or its deployment was redone during the run: run `adbgate feature verify` again"
        fresh = failed(message, expected="", seen="")
    return {"chain:repos": _first_fault(before.on_branch, after.on_branch), "chain:build": fresh}


def _first_fault(before: Finding, after: Finding) -> Finding:
    return after if before.status is Status.PASS else before


def _deployed(device: DeviceRecord, look: Look) -> tuple[dict[str, str] | None, Finding]:
    """What the deployment noted of this device."""
    build, deployment = look.build, look.deployment
    if build is None:
        return None, _not_run("is missing: run `adbgate feature build`, then `adbgate feature deploy`")
    how = "--full --cvd-group=GROUP" if build.full else shlex.quote(f"--serial={device.name}")
    again = f"run `adbgate feature deploy {how}`"
    if deployment is None:
        return None, _not_run(f"cannot be read: {look.damage}" if look.damage else f"is missing: {again}")
    if deployment.build_id != build.id:
        return None, failed(f"is of another build: {again}", expected=build.id, seen=deployment.build_id)
    for noted in _notes_on(device, deployment):
        return noted, passed(f"of {build.id} went to this device")
    return None, _not_run(f"did not go to this device: {again}")


def _notes_on(device: DeviceRecord, deployment: Deployment) -> Iterator[dict[str, str]]:
    whole = {
        name: noted
        for name, noted in deployment.devices.items()
        if isinstance(noted, dict) and all(isinstance(value, str) for value in noted.values())
    }
    # The boot id knows a device under any name.
    yield from (noted for noted in whole.values() if noted.get("boot_id") in device.boot_ids)
    yield from (whole[name] for name in (device.name, *device.aliases) if name in whole)


def _on_device(
    device: DeviceRecord, target: Target, options: RunOptions, chain: Chain, look: Look
) -> list[Event]:
    noted, finding = _deployed(device, look)
    links = DeviceLinks(device, target, options)
    lines = [_line(chain, device, "chain:deployed", finding)]
    for path, there in chain.device_paths.items():
        link = f"chain:artifact:{path}"
        lines.append(links.same_file(link, _subject(chain, link), there, chain.artifacts.get(path, "")))
    link = "chain:restarted"
    if noted is None:
        lines.append(_line(chain, device, link, _not_run("has no deployment to have started after")))
    else:
        lines.append(links.restarted(link, _subject(chain, link), noted, hashed=bool(chain.device_paths)))
    return [*links.commands, *lines]


def _not_run(message: str) -> Finding:
    """Not even --allow-skip lets this cause through."""
    return skipped(message, cause=Cause.NOT_RUN)


def _subject(chain: Chain, link: str) -> str:
    return "chain: " + (_SUBJECTS.get(link) or chain.device_paths[link.removeprefix("chain:artifact:")])


def _line(chain: Chain, device: DeviceRecord, link: str, finding: Finding) -> Check:
    line = Check(
        id=link,
        device=device.name,
        subject=_subject(chain, link),
        status=finding.status,
        cause=finding.cause,
        message=finding.message,
    )
    return replace(line, expected=finding.expected, seen=finding.seen, details=list(finding.details))
